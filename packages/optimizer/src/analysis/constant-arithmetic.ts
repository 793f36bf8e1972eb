// Arithmetic on scalar constants, as in ConstantFold.cpp. Wrap flags are ignored: a wrapped result refines poison.
import { Buffer } from "node:buffer";
import {
  type ConstantId,
  type Context,
  getElement,
  IntegerPredicate,
  Op,
  type TypeId,
  type TypeTable,
} from "@lto-sim/ir";

/** Whether `type` is a scalar integer type. Avoids fetching the type record, which is slow in hot loops. */
export function isIntegerType(types: TypeTable, type: TypeId): boolean {
  const bits = types.getScalarBits(type);
  return bits > 0 && types.integer(bits) === type;
}

/** Returns the sign-extended value of an integer constant. */
export function getIntegerValue({ constants }: Context, id: ConstantId): bigint | undefined {
  const constant = constants.get(id);
  return constant.kind === "integer" ? BigInt(constant.value) : undefined;
}

/** Truncates `value` to the bit width of `type`. */
export function makeInteger({ constants, types }: Context, type: TypeId, value: bigint): ConstantId {
  return constants.integer(type, BigInt.asIntN(types.getScalarBits(type), value));
}

export function makeBoolean({ constants, types }: Context, value: boolean): ConstantId {
  return constants.integer(types.i1, value ? -1 : 0);
}

/** Returns the unsigned bit pattern of an integer or floating-point constant. */
export function getConstantBits({ constants, types }: Context, id: ConstantId): bigint | undefined {
  const constant = constants.get(id);
  if (constant.kind === "integer") return BigInt.asUintN(types.getScalarBits(constant.type), BigInt(constant.value));
  if (constant.kind !== "float") return undefined;
  return constant.words.reduceRight((high, word) => (high << 32n) | BigInt(word), 0n);
}

export function makeConstantFromBits(context: Context, type: TypeId, bits: bigint): ConstantId | undefined {
  const { kind } = context.types.get(type);
  if (kind === "integer") return makeInteger(context, type, bits);
  if (kind !== "float") return bits === 0n ? context.constants.zero(type) : undefined;
  const length = Math.ceil(context.types.getScalarBits(type) / 32);
  const words = Array.from({ length }, (_, index) => Number(BigInt.asUintN(32, bits >> BigInt(32 * index))));
  return context.constants.intern({ kind: "float", type, words });
}

/** Returns the value of the scalar `type` that a `memset` with `byte` writes. */
export function makeSplatConstant(context: Context, type: TypeId, byte: number): ConstantId | undefined {
  const size = Math.ceil(context.types.getScalarBits(type) / 8) || 1;
  return makeConstantFromBits(context, type, (BigInt(byte & 0xff) * ((1n << BigInt(8 * size)) - 1n)) / 0xffn);
}

function getFloatFormat({ types }: Context, id: TypeId): string | undefined {
  const type = types.get(id);
  return type.kind === "float" ? type.format : undefined;
}

/** Supports only `float` and `double`, the formats that JavaScript implements. */
export function getFloatValue(context: Context, id: ConstantId): number | undefined {
  const constant = context.constants.get(id);
  if (constant.kind !== "float") return undefined;
  const format = getFloatFormat(context, constant.type);
  const bytes = Buffer.from(Uint32Array.from(constant.words).buffer);
  return format === "float" ? bytes.readFloatLE() : format === "double" ? bytes.readDoubleLE() : undefined;
}

export function makeFloat(context: Context, type: TypeId, value: number): ConstantId | undefined {
  const format = getFloatFormat(context, type);
  if (format !== "float" && format !== "double") return undefined;
  const { buffer } = format === "float" ? Float32Array.of(value) : Float64Array.of(value);
  return context.constants.intern({ kind: "float", type, words: [...new Uint32Array(buffer)] });
}

/** Returns undefined if the result is poison. */
export function evaluateIntegerOp(op: Op, left: bigint, right: bigint, bits: number): bigint | undefined {
  const [unsignedLeft, unsignedRight] = [BigInt.asUintN(bits, left), BigInt.asUintN(bits, right)];
  if (op >= Op.UDiv && op <= Op.SRem && right === 0n) return undefined;
  if (op >= Op.Shl && op <= Op.AShr && unsignedRight >= bits) return undefined;
  // oxfmt-ignore
  switch (op) {
    case Op.Add: return left + right;
    case Op.Sub: return left - right;
    case Op.Mul: return left * right;
    case Op.UDiv: return unsignedLeft / unsignedRight;
    case Op.SDiv: return left / right;
    case Op.URem: return unsignedLeft % unsignedRight;
    case Op.SRem: return left % right;
    case Op.Shl: return left << unsignedRight;
    case Op.LShr: return unsignedLeft >> unsignedRight;
    case Op.AShr: return left >> unsignedRight;
    case Op.And: return left & right;
    case Op.Or: return left | right;
    default: return left ^ right;
  }
}

export function evaluateFloatOp(op: Op, left: number, right: number): number {
  if (op === Op.FAdd) return left + right;
  if (op === Op.FSub) return left - right;
  if (op === Op.FMul) return left * right;
  return op === Op.FDiv ? left / right : left % right;
}

export const isUnsignedPredicate = (predicate: number): boolean =>
  predicate >= IntegerPredicate.ugt && predicate <= IntegerPredicate.ule;

/** Returns the predicate that gives the same result with swapped operands. */
export function getSwappedPredicate(predicate: number): number {
  return predicate <= IntegerPredicate.ne ? predicate : ((predicate - IntegerPredicate.ugt) ^ 2) + IntegerPredicate.ugt;
}

export function getInversePredicate(predicate: number): number {
  return predicate <= IntegerPredicate.ne
    ? predicate ^ 1
    : ((predicate - IntegerPredicate.ugt) ^ 3) + IntegerPredicate.ugt;
}

export function compareIntegers(predicate: number, left: bigint, right: bigint, bits: number): boolean {
  if (predicate <= IntegerPredicate.ne) return (left === right) === (predicate === IntegerPredicate.eq);
  if (isUnsignedPredicate(predicate)) [left, right] = [BigInt.asUintN(bits, left), BigInt.asUintN(bits, right)];
  return getElement([left > right, left >= right, left < right, left <= right], (predicate - IntegerPredicate.ugt) % 4);
}

/** `predicate` is a bit mask of the accepted outcomes: equal, greater, less and unordered. */
export function compareFloats(predicate: number, left: number, right: number): boolean {
  const outcome = left === right ? 1 : left > right ? 2 : left < right ? 4 : 8;
  return (predicate & outcome) !== 0;
}
