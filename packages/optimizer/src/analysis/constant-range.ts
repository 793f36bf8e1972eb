// Integer value ranges: the subset of ConstantRange that is needed to fold branches.
import { getElement, IntegerPredicate, Op } from "@lto-sim/ir";
import { getInversePredicate, isUnsignedPredicate } from "./constant-arithmetic.ts";

type Interval = readonly [low: number, high: number];
/** Sorted disjoint intervals of signed values, so `i1 true` is -1. Empty in unreachable code. */
export type Range = readonly Interval[];

const MAX_INTERVALS = 8;
/** The bounds of a wider integer type are represented as infinities. */
const MAX_EXACT_BITS = 53;

export const makeSingleRange = (value: number): Range => [[value, value]];

export function makeFullRange(bits: number): Range {
  return bits > MAX_EXACT_BITS ? [[-Infinity, Infinity]] : [[-(2 ** (bits - 1)), 2 ** (bits - 1) - 1]];
}

export const getSignedMin = (range: Range): number => range[0]?.[0] ?? Infinity;
export const getSignedMax = (range: Range): number => range.at(-1)?.[1] ?? -Infinity;

export function getSingleElement(range: Range | undefined): number | undefined {
  return range && getSignedMin(range) === getSignedMax(range) ? getSignedMin(range) : undefined;
}

export function intersectRanges(left: Range, right: Range): Range {
  const common: Interval[] = [];
  for (const [leftLow, leftHigh] of left) {
    for (const [rightLow, rightHigh] of right) {
      const [low, high] = [Math.max(leftLow, rightLow), Math.min(leftHigh, rightHigh)];
      if (low <= high) common.push([low, high]);
    }
  }
  return common;
}

export function computeConvexHull(left: Range | undefined, right: Range | undefined): Range | undefined {
  if (!left || !right) return undefined;
  if (left.length === 0 || right.length === 0) return left.length === 0 ? right : left;
  return [[Math.min(getSignedMin(left), getSignedMin(right)), Math.max(getSignedMax(left), getSignedMax(right))]];
}

/**
 * Preserves the gaps between up to `MAX_INTERVALS` intervals, to model LLVM's per-operand folds of selects and phis.
 */
export function uniteRanges(left: Range | undefined, right: Range | undefined): Range | undefined {
  if (!left || !right || left.length + right.length > MAX_INTERVALS) return computeConvexHull(left, right);
  const merged: Interval[] = [];
  for (const [low, high] of [...left, ...right].sort(([first], [second]) => (first < second ? -1 : 1))) {
    const last = merged.at(-1);
    if (last && low <= last[1] + 1) merged[merged.length - 1] = [last[0], Math.max(last[1], high)];
    else merged.push([low, high]);
  }
  return merged;
}

/** ConstantRange::makeExactICmpRegion: every x for which `x predicate bound` holds. */
export function makeExactICmpRegion(predicate: number, bound: number, bits: number): Range {
  return intersectRanges(makeFullRange(bits), makeUnboundedRegion(predicate, bound));
}

function makeUnboundedRegion(predicate: number, bound: number): Range {
  if (predicate === IntegerPredicate.eq) return makeSingleRange(bound);
  // oxfmt-ignore
  if (predicate === IntegerPredicate.ne) return [[-Infinity, bound - 1], [bound + 1, Infinity]];
  const kind = (predicate - IntegerPredicate.ugt) % 4;
  const isAbove = kind < 2;
  const edge = bound + getElement([1, 0, -1, 0], kind);
  if (!isUnsignedPredicate(predicate)) return [isAbove ? [edge, Infinity] : [-Infinity, edge]];
  // In unsigned order, negative values follow all non-negative values.
  // oxfmt-ignore
  if (isAbove) return bound < 0 ? [[edge, -1]] : [[-Infinity, -1], [edge, Infinity]];
  // oxfmt-ignore
  return bound < 0 ? [[-Infinity, edge], [0, Infinity]] : [[0, edge]];
}

/** Returns the result of `x predicate bound`, if it is the same for every x in `range`. */
export function evaluateICmp(predicate: number, range: Range, bound: number, bits: number): boolean | undefined {
  if (intersectRanges(range, makeExactICmpRegion(predicate, bound, bits)).length === 0) return false;
  return intersectRanges(range, makeExactICmpRegion(getInversePredicate(predicate), bound, bits)).length === 0
    ? true
    : undefined;
}

/** Returns `[low, high]`, or undefined if a bound overflows `bits` signed bits. */
function makeRangeIfFits(low: number, high: number, bits: number): Range | undefined {
  const limit = 2 ** (Math.min(bits, MAX_EXACT_BITS) - 1);
  return low >= -limit && high < limit ? [[low, high]] : undefined;
}

function toUnsignedInterval(range: Range | undefined, bits: number): Interval {
  return range && getSignedMin(range) >= 0 ? [getSignedMin(range), getSignedMax(range)] : [0, 2 ** bits - 1];
}

/**
 * ConstantRange::add of one interval to each interval of `range`. Overflow wraps if `mayWrap`, and is poison otherwise.
 */
function addInterval(range: Range, [addedLow, addedHigh]: Interval, bits: number, mayWrap: boolean): Range | undefined {
  const fullRange = makeFullRange(bits);
  let result: Range | undefined = [];
  for (const [ownLow, ownHigh] of range) {
    const [low, high] = [ownLow + addedLow, ownHigh + addedHigh];
    if ([low, high].some((bound) => Number.isFinite(bound) && !Number.isSafeInteger(bound))) return undefined;
    const parts: Interval[] = [[low, high]];
    if (mayWrap && bits > MAX_EXACT_BITS) {
      if (high === Infinity && addedHigh > 0) parts.push([-Infinity, Number.MIN_SAFE_INTEGER]);
      if (low === -Infinity && addedLow < 0) parts.push([Number.MAX_SAFE_INTEGER, Infinity]);
    } else if (mayWrap && (low < getSignedMin(fullRange) || high > getSignedMax(fullRange))) {
      const period = getSignedMax(fullRange) - getSignedMin(fullRange) + 1;
      parts.push([low - period, high - period], [low + period, high + period]);
    }
    result = uniteRanges(result, intersectRanges(fullRange, parts));
  }
  return result?.length === 0 ||
    (result?.length === 1 &&
      getSignedMin(result) === getSignedMin(fullRange) &&
      getSignedMax(result) === getSignedMax(fullRange))
    ? undefined
    : result;
}

/** Divides the signed values from `low` to `high` by the positive `divisors`. */
function divideInterval(
  low: number,
  high: number,
  divisors: Interval,
  round: (quotient: number) => number,
  bits: number,
): Range | undefined {
  // A finite divisor keeps the sign of a quotient, and adding 0 turns -0 into 0.
  const divide = (value: number): number[] => divisors.map((divisor) => round(value / Math.min(divisor, 2 ** 64)) + 0);
  const range = intersectRanges(makeFullRange(bits), [[Math.min(...divide(low)), Math.max(...divide(high))]]);
  return Number.isFinite(low) || Number.isFinite(high) ? range : undefined;
}

export function computeCastRange(
  op: Op,
  source: Range | undefined,
  sourceBits: number,
  bits: number,
): Range | undefined {
  if (op === Op.ZExt) return makeRangeIfFits(...toUnsignedInterval(source, sourceBits), bits);
  const range = source ?? makeFullRange(sourceBits);
  return makeRangeIfFits(getSignedMin(range), getSignedMax(range), bits) && range;
}

export function computeBinaryRange(
  op: Op,
  left: Range | undefined,
  right: Range | undefined,
  bits: number,
  mayWrap: boolean,
): Range | undefined {
  if (left?.length === 0 || right?.length === 0 || (!left && !right)) return undefined;
  const [low, high] = left ? [getSignedMin(left), getSignedMax(left)] : [-Infinity, Infinity];
  const [rightLow, rightHigh] = right ? [getSignedMin(right), getSignedMax(right)] : [-Infinity, Infinity];
  const [unsignedLow, unsignedHigh] = toUnsignedInterval(left, bits);
  const areNonNegative = low >= 0 && rightLow >= 0;
  switch (op) {
    case Op.Add:
    case Op.Sub:
      if (!left || !right || !Number.isFinite(rightHigh - rightLow)) return undefined;
      return addInterval(left, op === Op.Add ? [rightLow, rightHigh] : [-rightHigh, -rightLow], bits, mayWrap);
    case Op.Mul:
      if (!areNonNegative) return undefined;
      return (
        makeRangeIfFits(low * rightLow, high * rightHigh, bits) ??
        (mayWrap ? undefined : [[0, getSignedMax(makeFullRange(bits))]])
      );
    case Op.Shl:
      return areNonNegative ? makeRangeIfFits(low * 2 ** rightLow, high * 2 ** rightHigh, bits) : undefined;
    case Op.And:
      return makeRangeIfFits(0, Math.min(unsignedHigh, toUnsignedInterval(right, bits)[1]), bits);
    case Op.Or:
    case Op.Xor: {
      const ceiling = 2 ** Math.ceil(Math.log2(Math.max(high, rightHigh) + 1)) - 1;
      return areNonNegative ? makeRangeIfFits(op === Op.Or ? Math.max(low, rightLow) : 0, ceiling, bits) : undefined;
    }
    case Op.URem:
      return rightLow > 0 ? makeRangeIfFits(0, Math.min(unsignedHigh, rightHigh - 1), bits) : undefined;
    case Op.SRem:
      return rightLow > 0 ? makeRangeIfFits(low >= 0 ? 0 : 1 - rightHigh, rightHigh - 1, bits) : undefined;
    case Op.SDiv:
      return rightLow > 0 ? divideInterval(low, high, [rightLow, rightHigh], Math.trunc, bits) : undefined;
    case Op.UDiv:
      if (rightLow <= 0) return undefined;
      return makeRangeIfFits(Math.floor(unsignedLow / rightHigh), Math.floor(unsignedHigh / rightLow), bits);
    case Op.AShr:
      return rightLow >= 0 ? divideInterval(low, high, [2 ** rightLow, 2 ** rightHigh], Math.floor, bits) : undefined;
    case Op.LShr:
      if (rightLow < 0) return undefined;
      return makeRangeIfFits(Math.floor(unsignedLow / 2 ** rightHigh), Math.floor(unsignedHigh / 2 ** rightLow), bits);
    default:
      return undefined;
  }
}
