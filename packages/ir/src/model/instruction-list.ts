// The linked list of a BodyEditor, and the loops that build and flatten it. Each loop is a small function over typed
// arrays, so V8 optimizes it early and only once.
import { type Body, Field, ROW_SIZE } from "./body.ts";
import { toInstructionIndex } from "./ids.ts";

/** The columns that an editor keeps for each instruction, besides its row. */
export const Link = { Previous: 0, Next: 1, OperandCount: 2, Replacement: 3 } as const;
export const LINK_SIZE = 4;

type Columns = Pick<Body, "rows" | "operands">;

/** Links the rows in [`first`, `end`), whose operands end at `lastSlot`. The caller links both ends into the list. */
export function linkInOrder(rows: Int32Array, links: Int32Array, first: number, end: number, lastSlot: number): void {
  for (let id = end - 1; id >= first; id--) {
    const start = rows[id * ROW_SIZE + Field.FirstOperand] as number;
    links[id * LINK_SIZE + Link.Previous] = id - 1;
    links[id * LINK_SIZE + Link.Next] = id + 1;
    links[id * LINK_SIZE + Link.OperandCount] = lastSlot - start;
    links[id * LINK_SIZE + Link.Replacement] = id;
    lastSlot = start;
  }
}

export function shiftOperandStarts(rows: Int32Array, first: number, end: number, distance: number): void {
  for (let id = first; id < end; id++) (rows[id * ROW_SIZE + Field.FirstOperand] as number) += distance;
}

/** Returns the last instruction of the run from `first` that is contiguous in the list, the rows and the operands. */
export function findLastInRun(rows: Int32Array, links: Int32Array, first: number): number {
  let slot = rows[first * ROW_SIZE + Field.FirstOperand] as number;
  for (let id = first; ; id++) {
    slot += links[id * LINK_SIZE + Link.OperandCount] as number;
    if (links[id * LINK_SIZE + Link.Next] !== id + 1 || rows[(id + 1) * ROW_SIZE + Field.FirstOperand] !== slot)
      return id;
  }
}

/** Up to this length, a loop is faster than creating the subarray that `set` needs. */
const MAX_LOOP_COPY_LENGTH = 48;

function copyRange(from: Int32Array, start: number, end: number, to: Int32Array, at: number): void {
  if (end - start > MAX_LOOP_COPY_LENGTH) to.set(from.subarray(start, end), at);
  else while (start < end) to[at++] = from[start++] as number;
}

/** Appends runs of instructions to the arrays of a new body. Operands keep the old ids. */
export class RunCopier {
  /** `size` counts the rows copied so far, and `used` the operands. */
  size = 0;
  used = 0;
  readonly #from: Columns;
  readonly #to: Columns;
  readonly #positions: Int32Array;

  /** `positions` receives each instruction's new id, indexed by its old id. */
  constructor(from: Columns, to: Columns, positions: Int32Array) {
    this.#from = from;
    this.#to = to;
    this.#positions = positions;
  }

  /** Copies the instructions in [`first`, `end`), whose operands are in [`firstSlot`, `endSlot`). */
  copy(first: number, end: number, firstSlot: number, endSlot: number): void {
    const { size, used } = this;
    copyRange(this.#from.rows, first * ROW_SIZE, end * ROW_SIZE, this.#to.rows, size * ROW_SIZE);
    copyRange(this.#from.operands, firstSlot, endSlot, this.#to.operands, used);
    shiftOperandStarts(this.#to.rows, size, size + end - first, used - firstSlot);
    fillSequence(this.#positions, first, end, size);
    this.size += end - first;
    this.used += endSlot - firstSlot;
  }
}

/** In a table for `renumberOperands`, marks an instruction whose new value the caller has not computed yet. */
export const UNRESOLVED = 2 ** 31 - 1;

/**
 * Replaces each operand from index `start` with `table[toInstructionIndex(operand)]`. `table[0]` must be 0, which
 * leaves constants unchanged. Returns the first slot whose entry is `UNRESOLVED`, or `operands.length`.
 */
export function renumberOperands(operands: Int32Array, table: Int32Array, start = 0): number {
  let slot = start;
  for (; slot < operands.length; slot++) {
    const value = operands[slot] as number;
    const moved = table[toInstructionIndex(value)] as number;
    if (moved === UNRESOLVED) break;
    operands[slot] = moved + (value & (value >> 31));
  }
  return slot;
}

/** Fills `table` in [`start`, `end`) with consecutive numbers from `first`. */
export function fillSequence(table: Int32Array, start: number, end: number, first: number): void {
  for (let index = start; index < end; index++) table[index] = first + index - start;
}
