// computeKnownBits, for the lowest 32 bits of an integer.
import { type Instruction, type InstructionView, isConstant, Op, type Value } from "@lto-sim/ir";
import { getBitWidth } from "./dom-conditions.ts";

export interface KnownBits {
  readonly zeros: number;
  readonly ones: number;
}

/** MaxAnalysisRecursionDepth */
const MAX_RECURSION_DEPTH = 6;
const UNKNOWN: KnownBits = { zeros: 0, ones: 0 };

const makeLowBitsMask = (count: number): number => (count >= 32 ? -1 : ~(-1 << count));
const countTrailingOnes = (bits: number): number => (bits === -1 ? 32 : 31 - Math.clz32(~bits & (bits + 1)));
const withTrailingZeros = (count: number): KnownBits => ({ zeros: makeLowBitsMask(count), ones: 0 });
const intersectKnownBits = (left: KnownBits, right: KnownBits): KnownBits => ({
  zeros: left.zeros & right.zeros,
  ones: left.ones & right.ones,
});

/** Result bits above the bit width of `value` are unspecified. */
export function computeKnownBits(code: InstructionView, value: Value, depth = MAX_RECURSION_DEPTH): KnownBits {
  if (isConstant(value)) {
    const integer = code.getIntegerValue(value);
    return integer === undefined ? UNKNOWN : { zeros: ~integer, ones: integer | 0 };
  }
  if (depth === 0) return UNKNOWN;
  const op = code.op(value);
  const computeOperandBits = (index: number): KnownBits =>
    computeKnownBits(code, code.operand(value, index), depth - 1);
  switch (op) {
    case Op.Add:
    case Op.Sub:
    case Op.And:
    case Op.Or:
    case Op.Xor:
    case Op.Mul: {
      const left = computeOperandBits(0);
      const factor =
        op === Op.Add ? findMultiplier(code, value, code.operand(value, 0), MAX_RECURSION_DEPTH) : undefined;
      if (factor === 2) return shiftLeft(left, 1);
      if (factor !== undefined) return withTrailingZeros(countTrailingOnes(left.zeros) + countTrailingOnes(~factor));
      const rightMayAddBits = op === Op.And || op === Op.Or || op === Op.Mul;
      return left === UNKNOWN && !rightMayAddBits ? UNKNOWN : computeBinaryKnownBits(op, left, computeOperandBits(1));
    }
    case Op.Shl:
      return shiftLeft(computeOperandBits(0), code.getIntegerValue(code.operand(value, 1)));
    case Op.Trunc:
    case Op.ZExt:
    case Op.SExt: {
      const mask = makeLowBitsMask(code.context.types.getScalarBits(code.getValueType(code.operand(value, 0))));
      const { zeros, ones } = computeOperandBits(0);
      return { zeros: op === Op.ZExt ? zeros | ~mask : zeros & mask, ones: ones & mask };
    }
    case Op.Select:
      return intersectKnownBits(computeOperandBits(1), computeOperandBits(2));
    case Op.Phi: {
      const recurrence = matchSimpleRecurrence(code, value);
      if (!recurrence)
        return code.getOperandCount(value) === 4
          ? intersectKnownBits(computeOperandBits(0), computeOperandBits(2))
          : UNKNOWN;
      const countKnownTrailingZeros = (part: Value): number =>
        countTrailingOnes(computeKnownBits(code, part, depth - 1).zeros);
      return withTrailingZeros(
        Math.min(countKnownTrailingZeros(recurrence.start), countKnownTrailingZeros(code.operand(recurrence.next, 1))),
      );
    }
    default:
      return UNKNOWN;
  }
}

/** Whether the known bits of `value` prove that it differs from `constant`. */
export function hasConflictingBits(code: InstructionView, value: Value, constant: number): boolean {
  const { zeros, ones } = computeKnownBits(code, value);
  return ((zeros & constant) | (ones & ~constant)) << Math.max(0, 32 - getBitWidth(code, value)) !== 0;
}

/** Returns n if `sum` is an addition tree of n copies of `base`, which InstCombine turns into a multiplication. */
function findMultiplier(code: InstructionView, sum: Value, base: Value, depth: number): number | undefined {
  if (sum === base) return 1;
  if (isConstant(sum) || depth === 0 || code.op(sum) !== Op.Add) return undefined;
  const [left, right] = [code.operand(sum, 0), code.operand(sum, 1)];
  const rightFactor = findMultiplier(code, right, base, depth - 1);
  if (rightFactor === undefined) return undefined;
  const leftFactor = left === right ? rightFactor : findMultiplier(code, left, base, depth - 1);
  return leftFactor === undefined ? undefined : leftFactor + rightFactor;
}

function shiftLeft({ zeros, ones }: KnownBits, count: number | undefined): KnownBits {
  if (count === undefined || count < 0 || count >= 32) return withTrailingZeros(countTrailingOnes(zeros));
  return { zeros: (zeros << count) | makeLowBitsMask(count), ones: ones << count };
}

function computeBinaryKnownBits(op: Op, left: KnownBits, right: KnownBits): KnownBits {
  if (op === Op.And) return { zeros: left.zeros | right.zeros, ones: left.ones & right.ones };
  if (op === Op.Or) return { zeros: left.zeros & right.zeros, ones: left.ones | right.ones };
  if (op === Op.Mul) return withTrailingZeros(countTrailingOnes(left.zeros) + countTrailingOnes(right.zeros));
  const knownInBoth = (left.zeros | left.ones) & (right.zeros | right.ones);
  // An unknown bit may carry, so every bit above it is unknown too.
  const known = op === Op.Xor ? knownInBoth : makeLowBitsMask(countTrailingOnes(knownInBoth));
  const result =
    op === Op.Xor ? left.ones ^ right.ones : op === Op.Add ? left.ones + right.ones : left.ones - right.ones;
  return { zeros: ~result & known, ones: result & known };
}

/** matchSimpleRecurrence: matches `phi = [start, next]` with `next = add phi, step`. */
export function matchSimpleRecurrence(
  code: InstructionView,
  phi: Instruction,
): { start: Value; next: Instruction } | undefined {
  if (code.getOperandCount(phi) !== 4) return undefined;
  for (const index of [0, 2]) {
    const next = code.operand(phi, index);
    if (!isConstant(next) && code.op(next) === Op.Add && code.operand(next, 0) === phi)
      return { start: code.operand(phi, 2 - index), next };
  }
  return undefined;
}
