// Compares the outputs of two executions. Only a difference that every correct optimizer preserves counts: an undefined
// value may become any other, and fast-math flags let LLVM change the rounding and the sign of zero.
import { type Body, Flag, memoizePerBody, type Module, Op, type TypeId } from "@lto-sim/ir";
import type { MemoryCell, MemoryObject } from "../interpreter/environment.ts";
import { decodeFloat, getElement, isComposite, type RuntimeValue } from "../interpreter/values.ts";

/** The content of one object at a barrier, or at the end of an execution. */
export type Snapshot = Pick<MemoryObject, "writtenBytes" | "inputBytes">;

/** The scalar types of the floating-point values that were stored to one object, by offset. */
export type FloatTypes = ReadonlyMap<number, TypeId>;

const INEXACT_FLAGS = Flag.Reassoc | Flag.NoSignedZeros | Flag.AllowReciprocal;

/** By size in bytes. It is relative above 1 and absolute below, because cancellation leaves a small nonzero result. */
const FLOAT_TOLERANCES: Readonly<Record<number, number>> = { 2: 2 ** -6, 4: 2 ** -14, 8: 2 ** -36 };

const findInexactInstructions = memoizePerBody((body) =>
  [Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.Call].flatMap((op) =>
    body.findByOpcode(op).filter((id) => body.flags(id) & INEXACT_FLAGS),
  ),
);

export const hasInexactArithmetic = (body: Body): boolean => findInexactInstructions(body).length > 0;

export function hasDifferentValue(first: RuntimeValue, second: RuntimeValue): boolean {
  if (isComposite(first)) return first.some((element, index) => hasDifferentValue(element, getElement(second, index)));
  return first !== undefined && second !== undefined && first !== second;
}

/** Stands for initial content that the execution never read. */
const UNREAD_BYTE = -1;

function getCell(snapshot: Snapshot | undefined, offset: number): MemoryCell {
  if (snapshot?.writtenBytes.has(offset)) return snapshot.writtenBytes.get(offset);
  return snapshot?.inputBytes.get(offset) ?? UNREAD_BYTE;
}

function hasDifferentCell(first: MemoryCell, second: MemoryCell): boolean {
  if (typeof first === "object" && typeof second === "object")
    return first.object.base + first.offset !== second.object.base + second.offset;
  return first !== undefined && second !== undefined && first !== second;
}

function readBits(snapshot: Snapshot | undefined, offset: number, size: number): bigint | undefined {
  let bits = 0n;
  for (let index = size - 1; index >= 0; index--) {
    const cell = getCell(snapshot, offset + index);
    if (typeof cell !== "number" || cell === UNREAD_BYTE) return undefined;
    bits = (bits << 8n) | BigInt(cell);
  }
  return bits;
}

/** The values at the offsets of `inexactFloats` are compared with a tolerance. */
export function hasDifferentContent(
  { context: { types }, layout }: Module,
  first: Snapshot | undefined,
  second: Snapshot | undefined,
  inexactFloats: FloatTypes,
): boolean {
  const comparedOffsets = new Set<number>();
  for (const [offset, type] of inexactFloats) {
    const size = layout.getStoreSize(type);
    const [firstBits, secondBits] = [readBits(first, offset, size), readBits(second, offset, size)];
    const tolerance = FLOAT_TOLERANCES[size];
    if (firstBits === undefined || secondBits === undefined || tolerance === undefined) continue;
    const [left, right] = [decodeFloat(types, type, firstBits), decodeFloat(types, type, secondBits)];
    if (Math.abs(left - right) > tolerance * Math.max(1, Math.abs(left), Math.abs(right))) return true;
    for (let index = 0; index < size; index++) comparedOffsets.add(offset + index);
  }
  const isDifferent = (offset: number): boolean =>
    !comparedOffsets.has(offset) && hasDifferentCell(getCell(first, offset), getCell(second, offset));
  return [first, second].some((snapshot) => snapshot?.writtenBytes.keys().some(isDifferent));
}
