import { acquireArray, ensureArrayLength, releaseArray } from "../support/array-pool.ts";
import { ReusableBuffer } from "../support/collections.ts";
import {
  Body,
  type DebugRecord,
  Field,
  type InstructionAnnotations,
  InstructionView,
  mapAnnotations,
  ROW_SIZE,
} from "./body.ts";
import type { Context } from "./context.ts";
import { type Instruction, isConstant, toInstructionIndex, type TypeId, type Value } from "./ids.ts";
import {
  fillSequence,
  findLastInRun,
  Link,
  LINK_SIZE,
  linkInOrder,
  renumberOperands,
  RunCopier,
  shiftOperandStarts,
  UNRESOLVED,
} from "./instruction-list.ts";
import type { Attachment } from "./metadata.ts";
import { Op } from "./opcodes.ts";

export interface NewInstruction {
  readonly op: Op;
  readonly type: TypeId;
  readonly operands?: ArrayLike<Value>;
  readonly flags?: number;
  readonly auxType?: TypeId;
  readonly detail?: number;
  readonly notes?: InstructionAnnotations;
}

/** Sentinel for both ends of the list. Inserting before it appends. */
export const END = -1 as Instruction;
const DETACHED = -2;
/** Makes any use of a discarded editor throw. */
const DISCARDED = undefined as never;

const positionBuffer = new ReusableBuffer();
const tableBuffer = new ReusableBuffer();

/**
 * A mutable body, stored as a linked list. Instruction ids, including those of the original body, stay valid until
 * `finish` renumbers them. Labels are list nodes, so inserting one splits a block and erasing one merges two.
 */
export class BodyEditor extends InstructionView {
  rows: Int32Array;
  size: number;
  readonly notes: Map<Instruction, InstructionAnnotations>;
  attachments: readonly Attachment[];
  hasDebugInfo: boolean;
  #operands: Int32Array;
  #operandsUsed: number;
  #links: Int32Array;
  readonly #replaced: Instruction[] = [];
  #first = END;
  #last = END;

  constructor(body: Body) {
    super(body.context, body.argumentCount);
    this.size = body.size;
    this.rows = acquireArray(body.rows.length);
    this.rows.set(body.rows);
    this.#operandsUsed = body.operands.length;
    this.#operands = acquireArray(body.operands.length);
    this.#operands.set(body.operands);
    this.notes = new Map(body.notes);
    this.attachments = body.attachments;
    this.hasDebugInfo = body.hasDebugInfo;
    this.#links = acquireArray(body.size * LINK_SIZE);
    const { size } = body;
    linkInOrder(body.rows, this.#links, 0, size, body.operands.length);
    if (size > 0) {
      this.#first = 0 as Instruction;
      this.#linkNodes((size - 1) as Instruction, END);
    }
  }

  /** Creates a body without blocks whose arguments have the types `parameters` and ids from 0. */
  static createEmpty(context: Context, parameters: readonly TypeId[]): BodyEditor {
    const rows = new Int32Array(parameters.length * ROW_SIZE);
    parameters.forEach((type, index) => (rows[index * ROW_SIZE + Field.Type] = type));
    return new BodyEditor(new Body(context, { argumentCount: parameters.length, rows, operands: new Int32Array() }));
  }

  /** The first argument, or the entry label if there is none. */
  get first(): Instruction {
    return this.#first;
  }

  get last(): Instruction {
    return this.#last;
  }

  next(instruction: Instruction): Instruction {
    return this.#links[instruction * LINK_SIZE + Link.Next] as Instruction;
  }

  previous(instruction: Instruction): Instruction {
    return this.#links[instruction * LINK_SIZE + Link.Previous] as Instruction;
  }

  isLinked(instruction: Instruction): boolean {
    return this.previous(instruction) !== DETACHED;
  }

  getOperandCount(instruction: Instruction): number {
    return this.#links[instruction * LINK_SIZE + Link.OperandCount] as number;
  }

  operand(instruction: Instruction, index: number): Value {
    return this.resolve(this.#operands[this.#getOperandStart(instruction) + index] as Value);
  }

  callee(call: Instruction): Value {
    return this.operand(call, this.getOperandCount(call) - 1);
  }

  /** Returns the final replacement of `value` after all `replaceAllUses` calls. */
  resolve(value: Value): Value {
    const isKept = isConstant(value) || this.#links[value * LINK_SIZE + Link.Replacement] === value;
    return isKept ? value : this.#followReplacements(value);
  }

  #followReplacements(value: Instruction): Value {
    const links = this.#links;
    let current: Value = value;
    while (!isConstant(current) && links[current * LINK_SIZE + Link.Replacement] !== current) {
      current = links[current * LINK_SIZE + Link.Replacement] as Value;
    }
    // Path compression keeps long replacement chains linear.
    for (let step: number = value; step !== current;) {
      const following = links[step * LINK_SIZE + Link.Replacement] as number;
      links[step * LINK_SIZE + Link.Replacement] = current;
      step = following;
    }
    return current;
  }

  /** Creates an instruction without inserting it, for example for a forward reference. */
  create(instruction: NewInstruction): Instruction {
    const id = this.size++ as Instruction;
    this.#ensureCapacity();
    this.#links[id * LINK_SIZE + Link.Previous] = DETACHED;
    this.#links[id * LINK_SIZE + Link.Next] = END;
    this.#links[id * LINK_SIZE + Link.OperandCount] = 0;
    this.#links[id * LINK_SIZE + Link.Replacement] = id;
    this.rows[id * ROW_SIZE + Field.FirstOperand] = 0;
    this.redefine(id, instruction);
    return id;
  }

  /** Overwrites instruction `id`, keeping its list position and, unless `notes` is given, its annotations. */
  redefine(id: Instruction, { op, type, operands = [], flags = 0, auxType, detail = 0, notes }: NewInstruction): void {
    const row = id * ROW_SIZE;
    this.rows[row + Field.Head] = op | (flags << 8);
    this.rows[row + Field.Type] = type;
    this.rows[row + Field.AuxType] = auxType ?? 0;
    this.rows[row + Field.Detail] = detail;
    this.setOperands(id, operands);
    if (notes) this.notes.set(id, notes);
  }

  insertBefore(position: Instruction, instruction: NewInstruction): Instruction {
    const id = this.create(instruction);
    this.moveBefore(position, id);
    return id;
  }

  /**
   * Copies the blocks of `body`, without annotations, before `position`, substituting `values` for its arguments.
   * Returns the mapping from original values to their copies.
   */
  insertCopyBefore(position: Instruction, body: Body, values: readonly Value[]): (original: Value) => Value {
    const first = this.size as Instruction;
    const firstSlot = this.#operandsUsed;
    this.size += body.size - body.entry;
    this.#operandsUsed += body.operands.length;
    this.#ensureCapacity();
    this.rows.set(body.rows.subarray(body.entry * ROW_SIZE), first * ROW_SIZE);
    shiftOperandStarts(this.rows, first, this.size, firstSlot);
    linkInOrder(this.rows, this.#links, first, this.size, this.#operandsUsed);
    this.#linkNodes(this.previous(position), first);
    this.#linkNodes((this.size - 1) as Instruction, position);

    const copies = new Int32Array(body.size + 1);
    copies.set(values, toInstructionIndex(0));
    fillSequence(copies, toInstructionIndex(body.entry), copies.length, first);
    this.#operands.set(body.operands, firstSlot);
    renumberOperands(this.#operands.subarray(firstSlot, this.#operandsUsed), copies);
    return (original) => (isConstant(original) ? original : (copies[toInstructionIndex(original)] as Value));
  }

  append(instruction: NewInstruction): Instruction {
    return this.insertBefore(END, instruction);
  }

  moveBefore(position: Instruction, id: Instruction): void {
    this.#unlink(id);
    this.#linkNodes(position === END ? this.#last : this.previous(position), id);
    this.#linkNodes(id, position);
  }

  /** Remaining uses of `id` become poison. `next(id)` stays valid, so erasing during iteration is safe. */
  erase(id: Instruction): void {
    if (!this.isLinked(id)) return;
    const records = this.notes.get(id)?.records;
    if (records) this.#transferDebugRecords(records, this.next(id));
    this.#unlink(id);
  }

  /** Takes constant time, and also redirects uses that are added later. */
  replaceAllUses(old: Instruction, replacement: Value): void {
    this.#links[old * LINK_SIZE + Link.Replacement] = this.resolve(replacement);
    this.#replaced.push(old);
  }

  setOperand(instruction: Instruction, index: number, value: Value): void {
    this.#operands[this.#getOperandStart(instruction) + index] = value;
  }

  setOperands(instruction: Instruction, operands: ArrayLike<Value>): void {
    if (operands.length > this.getOperandCount(instruction)) {
      this.rows[instruction * ROW_SIZE + Field.FirstOperand] = this.#operandsUsed;
      this.#operandsUsed += operands.length;
      this.#ensureCapacity();
    }
    this.#links[instruction * LINK_SIZE + Link.OperandCount] = operands.length;
    const start = this.#getOperandStart(instruction);
    for (let index = 0; index < operands.length; index++) this.#operands[start + index] = operands[index] as Value;
  }

  setFlags(instruction: Instruction, flags: number): void {
    this.rows[instruction * ROW_SIZE + Field.Head] = this.op(instruction) | (flags << 8);
  }

  setDetail(instruction: Instruction, detail: number): void {
    this.rows[instruction * ROW_SIZE + Field.Detail] = detail;
  }

  /**
   * Builds the immutable body, and discards the editor. Arguments may have been inserted or erased, but must be at the
   * start of the list.
   */
  finish(): Body {
    const positions = positionBuffer.take(toInstructionIndex(this.size)).fill(UNRESOLVED).fill(0, 0, 1);
    const { rows, operands } = this.#flatten(positions);

    const getFinalValue = (original: Value): Value => {
      const value = this.resolve(original);
      if (isConstant(value)) return value;
      const position = positions[toInstructionIndex(value)] as Value;
      return position === UNRESOLVED ? this.context.constants.poison(this.type(value)) : position;
    };
    const table = tableBuffer.take(positions.length);
    table.set(positions);
    for (const old of this.#replaced) table[toInstructionIndex(old)] = UNRESOLVED;
    for (
      let slot = renumberOperands(operands, table);
      slot < operands.length;
      slot = renumberOperands(operands, table, slot)
    ) {
      const value = operands[slot] as Instruction;
      table[toInstructionIndex(value)] = getFinalValue(value);
    }
    const notes = new Map<Instruction, InstructionAnnotations>();
    this.notes.forEach((annotations, id) => {
      const position = positions[toInstructionIndex(id)] as Instruction;
      if (position !== UNRESOLVED) notes.set(position, mapAnnotations(annotations, getFinalValue));
    });
    let argumentCount = 0;
    for (let id = this.#first; id !== END && this.op(id) === Op.Argument; id = this.next(id)) argumentCount++;
    const { attachments, hasDebugInfo } = this;
    this.discard();
    return new Body(this.context, { argumentCount, rows, operands, notes, attachments, hasDebugInfo });
  }

  /** Lets the next editor reuse the arrays. This one must not be used afterwards. */
  discard(): void {
    for (const array of [this.rows, this.#operands, this.#links]) releaseArray(array);
    this.rows = this.#operands = this.#links = DISCARDED;
  }

  /** Returns the rows and operands in list order; operands keep the old ids. Stores each new index in `positions`. */
  #flatten(positions: Int32Array): { rows: Int32Array; operands: Int32Array } {
    const runs = this.#findRuns();
    const flat = { rows: new Int32Array(runs.size * ROW_SIZE), operands: new Int32Array(runs.operandCount) };
    const from = { rows: this.rows, operands: this.#operands };
    const copier = new RunCopier(from, flat, positions.subarray(toInstructionIndex(0)));
    for (let index = 0; index < runs.bounds.length; index += 2) {
      const first = runs.bounds[index] as Instruction;
      const end = runs.bounds[index + 1] as Instruction;
      copier.copy(first, end, this.#getOperandStart(first), this.#getOperandEnd((end - 1) as Instruction));
    }
    return flat;
  }

  /** Finds contiguous runs of instructions that can be copied in bulk. `bounds` holds a [first, end) pair per run. */
  #findRuns(): { bounds: number[]; size: number; operandCount: number } {
    const runs = { bounds: [] as number[], size: 0, operandCount: 0 };
    for (let first = this.#first; first !== END;) {
      const last = findLastInRun(this.rows, this.#links, first) as Instruction;
      runs.bounds.push(first, last + 1);
      runs.size += last + 1 - first;
      runs.operandCount += this.#getOperandEnd(last) - this.#getOperandStart(first);
      first = this.next(last);
    }
    return runs;
  }

  #getOperandEnd(instruction: Instruction): number {
    return this.#getOperandStart(instruction) + this.getOperandCount(instruction);
  }

  #ensureCapacity(): void {
    this.#operands = ensureArrayLength(this.#operands, this.#operandsUsed);
    this.rows = ensureArrayLength(this.rows, this.size * ROW_SIZE);
    this.#links = ensureArrayLength(this.#links, this.size * LINK_SIZE);
  }

  #getOperandStart(instruction: Instruction): number {
    return this.rows[instruction * ROW_SIZE + Field.FirstOperand] as number;
  }

  /** Moves `records` to `successor`, since debug records belong to a position in the block, not to an instruction. */
  #transferDebugRecords(records: readonly DebugRecord[], successor: Instruction): void {
    if (successor === END || this.op(successor) === Op.Label) return;
    const notes = this.notes.get(successor);
    this.notes.set(successor, { ...notes, records: [...records, ...(notes?.records ?? [])] });
  }

  #unlink(id: Instruction): void {
    if (!this.isLinked(id)) return;
    this.#linkNodes(this.previous(id), this.next(id));
    this.#links[id * LINK_SIZE + Link.Previous] = DETACHED;
  }

  #linkNodes(before: Instruction, after: Instruction): void {
    if (before === END) this.#first = after;
    else this.#links[before * LINK_SIZE + Link.Next] = after;
    if (after === END) this.#last = before;
    else this.#links[after * LINK_SIZE + Link.Previous] = before;
  }
}
