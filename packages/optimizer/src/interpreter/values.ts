// The values of the interpreter, and their representation in memory.
import { type DataLayout, type Module, type TypeId, type TypeTable } from "@lto-sim/ir";

/**
 * A scalar is its sign-extended bit pattern, also for a float or a pointer. `undefined` is poison, `undef`, or any
 * value that the interpreter cannot determine; an execution that depends on it stops.
 */
export type Scalar = bigint | undefined;

/** A vector, array or struct is the list of its elements. */
export type RuntimeValue = Scalar | readonly RuntimeValue[];

export type StopReason = "trapped" | "undefined-behavior" | "step-limit" | "unsupported";

/** Ends an execution. Not an `Error`, since capturing a stack trace would take longer than most executions. */
export class ExecutionStop {
  readonly reason: StopReason;
  readonly detail: string;

  constructor(reason: StopReason, detail: string) {
    this.reason = reason;
    this.detail = detail;
  }
}

export function stopExecution(reason: StopReason, detail: string): never {
  throw new ExecutionStop(reason, detail);
}

export function requireDefined(value: RuntimeValue, description: string): bigint {
  return typeof value === "bigint" ? value : stopExecution("undefined-behavior", `${description} is undefined`);
}

export const isComposite = (value: RuntimeValue): value is readonly RuntimeValue[] => typeof value === "object";

export const getElement = (value: RuntimeValue, index: number): RuntimeValue =>
  isComposite(value) ? value[index] : undefined;

export const fromBoolean = (value: boolean): bigint => (value ? -1n : 0n);

/** Applies `evaluate` to each lane of the vectors in `operands`; scalars are broadcast. Undefined lanes propagate. */
export function mapLanes(operands: readonly RuntimeValue[], evaluate: (...lanes: bigint[]) => Scalar): RuntimeValue {
  let vector: readonly RuntimeValue[] | undefined;
  let isDefined = true;
  for (let index = 0; index < operands.length; index++) {
    const operand = operands[index];
    if (typeof operand === "object") vector ??= operand;
    else if (operand === undefined) isDefined = false;
  }
  if (!vector) return isDefined ? evaluate(...(operands as bigint[])) : undefined;
  return vector.map((_, lane) =>
    mapLanes(
      operands.map((operand) => (isComposite(operand) ? operand[lane] : operand)),
      evaluate,
    ),
  );
}

// Views of one buffer. They assume a little-endian host, as the target is.
const int64View = new BigInt64Array(1);
const int32View = new Int32Array(int64View.buffer);
const int16View = new Int16Array(int64View.buffer);
const byteView = new Uint8Array(int64View.buffer);
const doubleView = new Float64Array(int64View.buffer);
const floatView = new Float32Array(int64View.buffer);
const halfView = new Float16Array(int64View.buffer);

/** Distinguishes the two 16-bit formats, and rejects the wider ones. */
function isHalf(types: TypeTable, type: TypeId): boolean {
  const scalar = types.get(types.scalar(type));
  const format = scalar.kind === "float" ? scalar.format : scalar.kind;
  if (format !== "half" && format !== "bfloat") stopExecution("unsupported", `arithmetic on ${format}`);
  return format === "half";
}

export function decodeFloat(types: TypeTable, type: TypeId, bits: bigint): number {
  const width = types.getScalarBits(type);
  int64View[0] = bits;
  if (width === 64) return doubleView[0] as number;
  if (width !== 32) {
    if (isHalf(types, type)) return halfView[0] as number;
    int64View[0] = bits << 16n;
  }
  return floatView[0] as number;
}

export function encodeFloat(types: TypeTable, type: TypeId, value: number): bigint {
  const width = types.getScalarBits(type);
  if (width === 64) {
    doubleView[0] = value;
    return int64View[0] as bigint;
  }
  floatView[0] = value;
  const bits = int32View[0] as number;
  if (width === 32) return BigInt(bits);
  if (isHalf(types, type)) halfView[0] = value;
  // Rounds to nearest, ties to even.
  else int16View[0] = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  return BigInt(int16View[0] as number);
}

/** Writes the `size` low bytes of `bits` to `bytes`, from the index `offset`. */
export function encodeBytes(bytes: unknown[], offset: number, size: number, bits: bigint): void {
  for (let index = 0; index < size; index++) {
    if (index % 8 === 0) int64View[0] = index === 0 ? bits : bits >> BigInt(8 * index);
    bytes[offset + index] = byteView[index % 8];
  }
}

/** Returns the scalar of `bitCount` bits that starts at `bytes[offset]`, or undefined if one of its bytes is. */
export function decodeBytes(bytes: readonly unknown[], offset: number, bitCount: number): Scalar {
  const size = (bitCount + 7) >> 3;
  let bits = 0n;
  for (let index = size - 1; index >= 0; index--) {
    const byte = bytes[offset + index];
    if (typeof byte !== "number") return undefined;
    byteView[index % 8] = byte;
    if (index % 8 === 0) bits = size <= 8 ? int64View[0]! : (bits << 64n) | BigInt.asUintN(64, int64View[0]!);
  }
  return bitCount === 64 ? bits : BigInt.asIntN(bitCount, bits);
}

/** Returns the bit width of a scalar of `type`, or of one lane. Unlike `getScalarBits`, it also covers pointers. */
export function getLaneBits({ context: { types }, layout }: Module, type: TypeId): number {
  return types.getScalarBits(type) || layout.getSizeInBits(types.scalar(type));
}

export interface Member {
  readonly type: TypeId;
  readonly offset: number;
}

/** Longer arrays are only accessed in parts, never as one value. */
const MAX_MEMBERS = 4096;

/** Returns the elements of a struct, array or vector with their byte offsets, and undefined for a scalar. */
export function getMembers(types: TypeTable, layout: DataLayout, id: TypeId): Member[] | undefined {
  const type = types.get(id);
  if (type.kind === "struct")
    return layout.getFieldOffsets(id).map((offset, index) => ({ type: type.elements[index] as TypeId, offset }));
  if (type.kind !== "array" && type.kind !== "vector") return undefined;
  if (type.length > MAX_MEMBERS) stopExecution("unsupported", `a value with ${type.length} elements`);
  const stride = type.kind === "array" ? layout.getAllocSize(type.element) : layout.getSizeInBits(type.element) / 8;
  return Array.from({ length: type.length }, (_, index) => ({ type: type.element, offset: index * stride }));
}

/** Builds a value of `type` from `getScalar`, which receives the type and byte offset of each scalar. */
export function buildValue(
  module: Module,
  type: TypeId,
  getScalar: (type: TypeId, offset: number) => Scalar,
  offset = 0,
): RuntimeValue {
  const members = getMembers(module.context.types, module.layout, type);
  if (!members) return getScalar(type, offset);
  return members.map((member) => buildValue(module, member.type, getScalar, offset + member.offset));
}

/** A 32-bit hash for choosing addresses and inputs reproducibly. */
export function hashString(text: string, seed = 0): number {
  let hash = Math.imul(seed + 1, 0x9e3779b1);
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return (hash ^ (hash >>> 13)) >>> 0;
}
