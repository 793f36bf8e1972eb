import type { ByteString } from "./byte-string.ts";
import type { CallSite, Context } from "./context.ts";
import { type Instruction, isConstant, type MetadataId, type SymbolId, type TypeId, type Value } from "./ids.ts";
import { type Attachment, findAttachment, NO_ATTACHMENTS } from "./metadata.ts";
import { Op } from "./opcodes.ts";

/** The columns of an instruction's row. `Head` is `op | flags << 8`. */
export const Field = { Head: 0, Type: 1, AuxType: 2, Detail: 3, FirstOperand: 4 } as const;
export const ROW_SIZE = 5;

/** A debug record operand: one value, a `!DIArgList` of values, or a node such as `!{}`. */
export type DebugOperand =
  | { readonly kind: "value"; readonly value: Value }
  | { readonly kind: "list"; readonly values: readonly Value[] }
  | { readonly kind: "node"; readonly node: MetadataId };

/** A debug record such as `#dbg_value(...)`, with its operands in `.ll` order. */
export interface DebugRecord {
  readonly kind: "value" | "declare" | "declare_value" | "assign" | "label";
  readonly operands: readonly DebugOperand[];
}

/** Optional per-instruction data: rarely present, or kept only if `Context.preservesFullIr` is set. */
export interface InstructionAnnotations {
  readonly name?: ByteString;
  /** The `!dbg` attachment. */
  readonly location?: MetadataId;
  readonly attachments?: readonly Attachment[];
  /** The debug records that immediately precede the instruction. */
  readonly records?: readonly DebugRecord[];
}

/** The annotations by instruction, in no particular order. Few instructions have any unless IR will be written. */
export type Notes = ReadonlyMap<Instruction, InstructionAnnotations>;

export interface BodyData {
  readonly argumentCount: number;
  /** `ROW_SIZE` elements per instruction. An instruction's operands end where those of the next row begin. */
  readonly rows: Int32Array;
  readonly operands: Int32Array;
  readonly notes?: Notes;
  /** The function's attachments, as in `define ... !dbg !7`. */
  readonly attachments?: readonly Attachment[];
  /** Set even if the reader skipped the debug information. */
  readonly hasDebugInfo?: boolean;
}

const NO_NOTES: Notes = new Map();

/** Read access shared by a finished `Body` and a `BodyEditor`. `opcodes.ts` lists each instruction's operands. */
export abstract class InstructionView {
  readonly context: Context;
  readonly argumentCount: number;
  abstract readonly rows: Int32Array;
  abstract readonly notes: Notes;
  /** Exclusive upper bound of the instruction ids. */
  abstract readonly size: number;

  constructor(context: Context, argumentCount: number) {
    this.context = context;
    this.argumentCount = argumentCount;
  }

  abstract getOperandCount(instruction: Instruction): number;
  abstract operand(instruction: Instruction, index: number): Value;
  abstract callee(call: Instruction): Value;

  op(instruction: Instruction): Op {
    return ((this.rows[instruction * ROW_SIZE + Field.Head] as number) & 0xff) as Op;
  }

  flags(instruction: Instruction): number {
    return (this.rows[instruction * ROW_SIZE + Field.Head] as number) >> 8;
  }

  type(instruction: Instruction): TypeId {
    return this.rows[instruction * ROW_SIZE + Field.Type] as TypeId;
  }

  getAuxType(instruction: Instruction): TypeId {
    return this.rows[instruction * ROW_SIZE + Field.AuxType] as TypeId;
  }

  detail(instruction: Instruction): number {
    return this.rows[instruction * ROW_SIZE + Field.Detail] as number;
  }

  getValueType(value: Value): TypeId {
    return isConstant(value) ? this.context.constants.getType(value) : this.type(value);
  }

  /** Allocates an array; use `operand` in hot loops. */
  getOperands(instruction: Instruction): Value[] {
    const list: Value[] = [];
    for (let index = 0, count = this.getOperandCount(instruction); index < count; index++) {
      list.push(this.operand(instruction, index));
    }
    return list;
  }

  attachment(instruction: Instruction, kind: string): MetadataId | undefined {
    return findAttachment(this.notes.get(instruction)?.attachments, kind);
  }

  /** The value of an integer constant, if it is a safe integer. */
  getIntegerValue(value: Value): number | undefined {
    return isConstant(value) ? this.context.constants.getIntegerValue(value) : undefined;
  }

  getCallSite(call: Instruction): CallSite {
    return this.context.callSites.get(this.detail(call));
  }

  /**
   * The global that `call` references as its callee. It may be an alias or have a different function type; see
   * `getCalledFunction`.
   */
  getCalleeSymbol(call: Instruction): SymbolId | undefined {
    return this.context.constants.getSymbol(this.callee(call));
  }

  getCallArgumentCount(call: Instruction): number {
    const { bundles, labelCount } = this.getCallSite(call);
    let count = this.getOperandCount(call) - 1 - labelCount;
    for (const bundle of bundles) count -= bundle.operandCount;
    return count;
  }

  /** The label operands of `terminator`, including duplicates. */
  successors(terminator: Instruction): Instruction[] {
    return this.getOperands(terminator).filter(
      (value): value is Instruction => !isConstant(value) && this.op(value) === Op.Label,
    );
  }
}

/**
 * An immutable function body, shared between modules and partitions. The arguments come first. Each block is a label
 * followed by its instructions; the entry label has the id `argumentCount`.
 */
export class Body extends InstructionView implements BodyData {
  readonly rows: Int32Array;
  readonly operands: Int32Array;
  readonly size: number;
  readonly notes: Notes;
  readonly attachments: readonly Attachment[];
  readonly hasDebugInfo: boolean;
  /** The results that `memoizePerBody` has cached. */
  readonly analysisCache: unknown[] = [];

  constructor(context: Context, data: BodyData) {
    super(context, data.argumentCount);
    this.rows = data.rows;
    this.operands = data.operands;
    this.size = data.rows.length / ROW_SIZE;
    this.notes = data.notes?.size ? data.notes : NO_NOTES;
    this.attachments = data.attachments ?? NO_ATTACHMENTS;
    this.hasDebugInfo = data.hasDebugInfo ?? false;
  }

  get entry(): Instruction {
    return this.argumentCount as Instruction;
  }

  /** The index in `operands` of the first operand of `instruction`. */
  getOperandStart(instruction: Instruction): number {
    return this.rows[instruction * ROW_SIZE + Field.FirstOperand] as number;
  }

  getOperandEnd(instruction: Instruction): number {
    return instruction + 1 < this.size ? this.getOperandStart((instruction + 1) as Instruction) : this.operands.length;
  }

  getOperandCount(instruction: Instruction): number {
    return this.getOperandEnd(instruction) - this.getOperandStart(instruction);
  }

  operand(instruction: Instruction, index: number): Value {
    return this.operands[this.getOperandStart(instruction) + index] as Value;
  }

  callee(call: Instruction): Value {
    return this.operands[this.getOperandEnd(call) - 1] as Value;
  }

  /** Returns the instruction that owns `operands[slot]`. The search is fastest if it closely follows `near`. */
  findUser(slot: number, near: Instruction): Instruction {
    const { rows, size } = this;
    let user: number = this.getOperandStart(near) <= slot ? near : 0;
    // Exponential search: the step doubles until it overshoots, then halves.
    for (let step = 1, grows = true; step > 0; step = grows ? step << 1 : step >> 1) {
      if (user + step < size && (rows[(user + step) * ROW_SIZE + Field.FirstOperand] as number) <= slot) user += step;
      else grows = false;
    }
    return user as Instruction;
  }

  /** Returns the instructions whose opcode is in the inclusive range from `lowest` to `highest`. */
  findByOpcode(lowest: Op, highest = lowest): Instruction[] {
    const found: Instruction[] = [];
    collectOps(this.rows, lowest, highest - lowest, found);
    return found;
  }

  labels(): readonly Instruction[] {
    return getLabels(this);
  }

  /** Returns the entries of `notes` in program order. */
  listNotes(): [Instruction, InstructionAnnotations][] {
    return [...this.notes].sort((left, right) => left[0] - right[0]);
  }

  /** Returns a shallow copy with `changes` applied. */
  with(changes: Partial<BodyData>): Body {
    const { argumentCount, rows, operands, notes, attachments, hasDebugInfo } = this;
    return new Body(this.context, { argumentCount, rows, operands, notes, attachments, hasDebugInfo, ...changes });
  }
}

export interface BodyAnalysis<T> {
  (body: Body): T;
  /** Frees the cached result for `body`. Use it for large results that are unlikely to be needed again. */
  invalidate(body: Body): void;
}

let analysisCount = 0;

/**
 * Memoizes `compute` per body. Bodies are immutable, so no invalidation is needed. This is faster than a WeakMap,
 * especially for the garbage collector. Call it only at module scope: each call reserves a slot in every body.
 */
export function memoizePerBody<T extends object>(compute: (body: Body) => T): BodyAnalysis<T> {
  const slot = analysisCount++;
  return Object.assign((body: Body) => (body.analysisCache[slot] ??= compute(body)) as T, {
    invalidate(body: Body): void {
      if (slot < body.analysisCache.length) body.analysisCache[slot] = undefined;
    },
  });
}

const getLabels = memoizePerBody((body) => body.findByOpcode(Op.Label));

function collectOps(rows: Int32Array, lowest: number, span: number, found: Instruction[]): void {
  for (let row = 0, id = 0 as Instruction; row < rows.length; row += ROW_SIZE, id++) {
    if ((((rows[row + Field.Head] as number) - lowest) & 0xff) <= span) found.push(id);
  }
}

export function mapNotes(
  notes: Notes,
  convert: (annotations: InstructionAnnotations) => InstructionAnnotations,
): Notes {
  const converted = new Map<Instruction, InstructionAnnotations>();
  notes.forEach((annotations, id) => converted.set(id, convert(annotations)));
  return converted;
}

/** Returns `notes` with `translate` applied to the values in its debug records. */
export function mapAnnotations(
  notes: InstructionAnnotations,
  translate: (value: Value) => Value,
): InstructionAnnotations {
  if (!notes.records) return notes;
  const mapOperand = (operand: DebugOperand): DebugOperand => {
    if (operand.kind === "value") return { kind: "value", value: translate(operand.value) };
    return operand.kind === "list" ? { kind: "list", values: operand.values.map(translate) } : operand;
  };
  return {
    ...notes,
    records: notes.records.map(({ kind, operands }) => ({ kind, operands: operands.map(mapOperand) })),
  };
}
