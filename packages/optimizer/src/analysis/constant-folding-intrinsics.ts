import { type Instruction, type InstructionView, IntegerPredicate, isConstant, type Value } from "@lto-sim/ir";
import { compareIntegers, getFloatValue, makeFloat, makeInteger } from "./constant-arithmetic.ts";

const INTEGER_INTRINSICS: Readonly<Record<string, (values: bigint[], bits: number) => bigint>> = {
  smin: ([left = 0n, right = 0n]) => (left < right ? left : right),
  smax: ([left = 0n, right = 0n]) => (left > right ? left : right),
  umin: ([left = 0n, right = 0n], bits) => (compareIntegers(IntegerPredicate.ult, left, right, bits) ? left : right),
  umax: ([left = 0n, right = 0n], bits) => (compareIntegers(IntegerPredicate.ugt, left, right, bits) ? left : right),
  abs: ([value = 0n]) => (value < 0n ? -value : value),
  ctpop: ([value = 0n], bits) => BigInt(BigInt.asUintN(bits, value).toString(2).replaceAll("0", "").length),
  ctlz: ([value = 0n], bits) => BigInt(value === 0n ? bits : bits - BigInt.asUintN(bits, value).toString(2).length),
  cttz: ([value = 0n], bits) => BigInt(value === 0n ? bits : (value & -value).toString(2).length - 1),
};

const FLOAT_INTRINSICS: Readonly<Record<string, (...values: number[]) => number>> = {
  fabs: Math.abs,
  sqrt: Math.sqrt,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  minnum: Math.min,
  maxnum: Math.max,
};

/** ConstantFoldCall, for the intrinsics that commonly occur in branch conditions. `first` is the first argument. */
export function foldIntrinsic(
  code: InstructionView,
  call: Instruction,
  family: string,
  first = code.operand(call, 0),
): Value | undefined {
  if (family === "expect") return first;
  if (!isConstant(first)) return undefined;
  const operands = code.getOperands(call).with(0, first).slice(0, -1);
  if (Object.hasOwn(FLOAT_INTRINSICS, family)) {
    const values = operands.map(
      (operand) => (isConstant(operand) ? getFloatValue(code.context, operand) : undefined) ?? NaN,
    );
    const result = FLOAT_INTRINSICS[family]?.(...values) ?? NaN;
    return Number.isNaN(result) ? undefined : makeFloat(code.context, code.type(call), result);
  }
  if (!Object.hasOwn(INTEGER_INTRINSICS, family)) return undefined;
  const values = operands.map((operand) => code.getIntegerValue(operand));
  if (!values.every((value) => value !== undefined)) return undefined;
  const result = INTEGER_INTRINSICS[family]?.(values.map(BigInt), code.context.types.getScalarBits(code.type(call)));
  return result === undefined ? undefined : makeInteger(code.context, code.type(call), result);
}
