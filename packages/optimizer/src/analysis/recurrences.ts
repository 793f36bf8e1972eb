// The ranges of loop-carried phis, as ScalarEvolution derives them for IndVarSimplify.
import {
  Flag,
  type Instruction,
  type InstructionView,
  IntegerPredicate,
  isBinary,
  isConstant,
  Op,
  type Value,
} from "@lto-sim/ir";
import type { ControlFlowGraph } from "./cfg.ts";
import { getInversePredicate } from "./constant-arithmetic.ts";
import {
  computeConvexHull,
  getSignedMax,
  getSignedMin,
  intersectRanges,
  makeFullRange,
  type Range,
} from "./constant-range.ts";
import { getBitWidth } from "./dom-conditions.ts";

/** A phi of a loop header, with one value from before the loop and one from the previous iteration. */
export interface Recurrence {
  readonly phi: Instruction;
  readonly start: Range;
  readonly next: Instruction;
  readonly latch: number;
}

type RangeGetter = (value: Value) => Range | undefined;

const DIVIDING_OPS: readonly Op[] = [Op.LShr, Op.AShr, Op.UDiv, Op.SDiv];

/** `getRange` returns the range of a value in the loop header. */
export function computeRecurrenceRange(
  code: InstructionView,
  cfg: ControlFlowGraph,
  recurrence: Recurrence,
  getRange: RangeGetter,
): Range | undefined {
  const { phi, start, next } = recurrence;
  const op = code.op(next);
  if (op === Op.Phi && cfg.getBlock(next) === cfg.getBlock(phi)) return computeConvexHull(start, getRange(next));
  if (!isBinary(op) || code.operand(next, 0) !== phi) return undefined;
  const step = code.getIntegerValue(code.operand(next, 1)) ?? -1;
  if (step <= 0) return undefined;
  // getRangeForUnknownRecurrence
  if (DIVIDING_OPS.includes(op)) return getSignedMin(start) >= 0 ? [[0, getSignedMax(start)]] : undefined;
  if (op !== Op.Add) return undefined;
  const high = Math.max(getSignedMax(start), findLoopLimit(code, cfg, recurrence, step, getRange) - 1);
  const fullRange = makeFullRange(getBitWidth(code, phi));
  const mayWrap = (code.flags(next) & Flag.NoSignedWrap) === 0 && high + step > getSignedMax(fullRange);
  return mayWrap ? undefined : intersectRanges(fullRange, [[getSignedMin(start), high]]);
}

/** Returns a value that the increasing `next` is below whenever the back edge is taken, or `Infinity`. */
function findLoopLimit(
  code: InstructionView,
  cfg: ControlFlowGraph,
  { phi, start, next, latch }: Recurrence,
  step: number,
  getRange: RangeGetter,
): number {
  const [branch, header] = [cfg.terminator(latch), cfg.getBlock(phi)];
  if (code.op(branch) !== Op.Br || code.getOperandCount(branch) !== 3) return Infinity;
  const [condition, ifTrue, ifFalse] = code.getOperands(branch) as [Value, Value, Value];
  if (isConstant(condition) || code.op(condition) !== Op.ICmp || ifTrue === ifFalse) return Infinity;
  const bound = code.operand(condition, 1);
  const isInvariant = isConstant(bound) || cfg.dominatesInstruction(bound, cfg.label(header));
  const limit = isInvariant && code.operand(condition, 0) === next ? getRange(bound) : undefined;
  if (!limit) return Infinity;
  const predicate = ifTrue === cfg.label(header) ? code.detail(condition) : getInversePredicate(code.detail(condition));
  const isBelow =
    predicate === IntegerPredicate.slt ||
    (predicate === IntegerPredicate.ult && getSignedMin(limit) >= 0) ||
    (predicate === IntegerPredicate.ne && step === 1 && getSignedMin(limit) > getSignedMax(start));
  return isBelow ? getSignedMax(limit) : Infinity;
}
