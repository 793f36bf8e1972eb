import {
  type Body,
  type Context,
  Field,
  fillSequence,
  getElement,
  type Instruction,
  type InstructionAnnotations,
  mapAnnotations,
  type NewInstruction,
  type Notes,
  Op,
  renumberOperands,
  ReusableBuffer,
  ROW_SIZE,
  RunCopier,
  sumBy,
  toInstructionIndex,
  type Value,
} from "@lto-sim/ir";
import { findLastIndexAtMost } from "./search.ts";

/** One operand of one instruction. */
export interface Use {
  readonly user: Instruction;
  readonly index: number;
}

interface Insertion extends NewInstruction {
  readonly operands: Value[];
  /** The original instruction before which it is inserted. */
  readonly anchor: Instruction;
}

const renumberingBuffer = new ReusableBuffer();

/**
 * Lowering inserts a few instructions into large functions and erases none. Unlike `BodyEditor`, which builds a linked
 * list of all instructions, this class only records the changes, and `finish` copies the unchanged ranges in bulk.
 */
export class InsertOnlyBodyEditor {
  readonly context: Context;
  readonly entry: Instruction;
  /** Set when LLVM would write a phi that its own verifier rejects. */
  brokenPhi = false;
  readonly #body: Body;
  /** Their ids start at `body.size`. */
  readonly #insertions: Insertion[] = [];
  readonly #insertionsByAnchor = new Map<Instruction, Instruction[]>();
  /** Operand changes to original instructions. Only `finish` reads them. */
  readonly #operandChanges: (Use & { readonly value: Value })[] = [];

  constructor(body: Body) {
    this.context = body.context;
    this.entry = body.entry;
    this.#body = body;
  }

  op(instruction: Instruction): Op {
    return this.#getInsertion(instruction)?.op ?? this.#body.op(instruction);
  }

  /** The operands of an inserted instruction. */
  getInsertedOperands(instruction: Instruction): readonly Value[] {
    return this.#getInsertion(instruction)?.operands ?? [];
  }

  setOperand(user: Instruction, index: number, value: Value): void {
    const insertion = this.#getInsertion(user);
    if (insertion) insertion.operands[index] = value;
    else this.#operandChanges.push({ user, index, value });
  }

  insertBefore(position: Instruction, instruction: NewInstruction, notes?: InstructionAnnotations): Instruction {
    const id = (this.#body.size + this.#insertions.length) as Instruction;
    const anchor = this.#getAnchor(position);
    const { op, type, flags, auxType, detail, operands = [] } = instruction;
    this.#insertions.push({ op, type, flags, auxType, detail, operands: Array.from(operands), notes, anchor });
    const run = this.#insertionsByAnchor.getOrInsertComputed(anchor, () => []);
    run.splice(position === anchor ? run.length : run.lastIndexOf(position), 0, id);
    return id;
  }

  /** Inserts `instruction` before `position` with the debug location of `locatedAt`, as IRBuilder does. */
  buildInstruction(position: Instruction, instruction: NewInstruction, locatedAt = position): Instruction {
    const location = (this.#getInsertion(locatedAt)?.notes ?? this.#body.notes.get(locatedAt))?.location;
    return this.insertBefore(position, instruction, location === undefined ? undefined : { location });
  }

  next(instruction: Instruction): Instruction {
    const anchor = this.#getInsertion(instruction)?.anchor ?? ((instruction + 1) as Instruction);
    const run = this.#insertionsByAnchor.get(anchor);
    return run?.[run.indexOf(instruction) + 1] ?? anchor;
  }

  /** The inserted instructions, in creation order. */
  listInserted(): Instruction[] {
    return this.#insertions.map((_, index) => (this.#body.size + index) as Instruction);
  }

  getBlockIndex(instruction: Instruction): number {
    const labels = this.#body.labels();
    return findLastIndexAtMost(labels.length, (index) => labels[index] as number, this.#getAnchor(instruction));
  }

  comesBefore(first: Instruction, second: Instruction): boolean {
    const anchor = this.#getAnchor(first);
    if (anchor !== this.#getAnchor(second)) return anchor < this.#getAnchor(second);
    if (first === anchor || second === anchor) return first !== anchor;
    const run = this.#insertionsByAnchor.get(anchor) ?? [];
    return run.indexOf(first) < run.indexOf(second);
  }

  /** The first instruction after `label` whose opcode is neither phi nor `skippedOp`. */
  getFirstInsertionPoint(label: Instruction, skippedOp: Op = Op.Phi): Instruction {
    let position = this.next(label);
    while (this.op(position) === Op.Phi || this.op(position) === skippedOp) position = this.next(position);
    return position;
  }

  /** The insertion point for code that computes an operand: `user`, or for a phi the start of the incoming block. */
  getInsertionPoint({ user, index }: Use): Instruction {
    return this.op(user) === Op.Phi
      ? this.getFirstInsertionPoint(this.#body.operand(user, index + 1) as Instruction)
      : user;
  }

  /**
   * A phi may list a block twice only with the same value. Sets `brokenPhi` if separate code for this use violates
   * that.
   */
  checkDuplicatePhiEdge({ user, index }: Use): void {
    if (this.op(user) !== Op.Phi) return;
    const label = this.#body.operand(user, index + 1);
    this.brokenPhi ||= this.#body.getOperands(user).indexOf(label) !== index + 1;
  }

  /** `positions` maps each instruction to its id in the new body. It is valid until the next `finish` of any editor. */
  finish(): { body: Body; positions: Int32Array } {
    const body = this.#body;
    const table = renumberingBuffer.take(toInstructionIndex(body.size + this.#insertions.length));
    const positions = table.subarray(toInstructionIndex(0));
    const slotCount = body.operands.length + sumBy(this.#insertions, (added) => added.operands.length);
    const operands = this.context.arena.allocate(slotCount);
    const rows =
      this.#insertions.length > 0
        ? this.#mergeInsertions(operands, positions)
        : this.#copyUnchanged(operands, positions);
    for (const { user, index, value } of this.#operandChanges) {
      operands[(rows[(positions[user] as number) * ROW_SIZE + Field.FirstOperand] as number) + index] = value;
    }
    if (rows !== body.rows) renumberOperands(operands, table);
    return { body: body.with({ rows, operands, notes: this.#remapAnnotations(positions) }), positions };
  }

  #copyUnchanged(operands: Int32Array, positions: Int32Array): Int32Array {
    operands.set(this.#body.operands);
    fillSequence(positions, 0, positions.length, 0);
    return this.#body.rows;
  }

  /** Returns the new rows. */
  #mergeInsertions(operands: Int32Array, positions: Int32Array): Int32Array {
    const body = this.#body;
    const rows = this.context.arena.allocate(positions.length * ROW_SIZE);
    const copier = new RunCopier(body, { rows, operands }, positions);
    let start = 0 as Instruction;
    const copyUpTo = (end: Instruction, lastSlot: number): void => {
      copier.copy(start, end, body.getOperandStart(start), lastSlot);
      start = end;
    };
    for (const anchor of [...this.#insertionsByAnchor.keys()].sort((left, right) => left - right)) {
      copyUpTo(anchor, body.getOperandStart(anchor));
      for (const id of this.#insertionsByAnchor.get(anchor) ?? []) {
        const added = getElement(this.#insertions, id - body.size);
        writeRow(rows, copier.size, added, copier.used);
        positions[id] = copier.size++;
        for (const operand of added.operands) operands[copier.used++] = operand;
      }
    }
    copyUpTo(body.size as Instruction, body.operands.length);
    return rows;
  }

  #remapAnnotations(positions: Int32Array): Notes {
    const notes = new Map<Instruction, InstructionAnnotations>();
    const remapValue = (value: Value): Value => (value < 0 ? value : (positions[value] as Value));
    this.#body.notes.forEach((own, id) => notes.set(positions[id] as Instruction, mapAnnotations(own, remapValue)));
    for (const [index, added] of this.#insertions.entries()) {
      if (added.notes) notes.set(positions[this.#body.size + index] as Instruction, added.notes);
    }
    return notes;
  }

  #getInsertion(instruction: Instruction): Insertion | undefined {
    return instruction < this.#body.size ? undefined : this.#insertions[instruction - this.#body.size];
  }

  #getAnchor(instruction: Instruction): Instruction {
    return this.#getInsertion(instruction)?.anchor ?? instruction;
  }
}

function writeRow(rows: Int32Array, position: number, added: Insertion, firstOperand: number): void {
  const row = position * ROW_SIZE;
  rows[row + Field.Head] = added.op | ((added.flags ?? 0) << 8);
  rows[row + Field.Type] = added.type;
  rows[row + Field.AuxType] = added.auxType ?? 0;
  rows[row + Field.Detail] = added.detail ?? 0;
  rows[row + Field.FirstOperand] = firstOperand;
}
