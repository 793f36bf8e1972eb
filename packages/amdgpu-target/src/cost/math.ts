// The exp, log, sqrt, sin and cos cases of GCNTTIImpl::getIntrinsicInstrCost.

import { QUARTER_RATE, type Subtarget } from "./subtarget.ts";

export const MATH_INTRINSICS = /^(exp(2|10)?|log(2|10)?|sqrt|sin|cos)$/;

const DOUBLE_OPERATION_COUNTS: Readonly<Record<string, number>> = { exp: 21, exp2: 20, exp10: 23 };
/** The full-rate instructions that scale a denormal into the range of the hardware instruction. */
const DENORMAL_SCALING_COST = 5;
const TRANSCENDENTAL_COST = QUARTER_RATE;

/** Returns the cost of a `float` expansion, apart from one transcendental instruction. */
function getFloatExpansionCost(subtarget: Subtarget, name: string, isApproximate: boolean): number {
  const { fastFloatFma, flushesFloatDenormals, generation } = subtarget;
  const scaling = flushesFloatDenormals ? 0 : DENORMAL_SCALING_COST;
  switch (name) {
    case "exp":
    case "exp10":
      if (!isApproximate) return fastFloatFma ? 13 : 17;
      return scaling + (name === "exp" ? 1 : 3 + TRANSCENDENTAL_COST);
    case "log":
    case "log10":
      return scaling + (isApproximate ? 1 : fastFloatFma ? 8 : 11);
    case "sqrt":
      return isApproximate ? 0 : flushesFloatDenormals ? 16 : 17;
    case "sin":
    case "cos":
      // Before gfx9, the instruction accepts only a reduced range.
      return generation < 9 ? 2 : 1;
    default:
      return scaling;
  }
}

/** Returns the cost of one `element` of the intrinsic `name`, or undefined if the generic rules apply. */
export function getMathLaneCost(
  subtarget: Subtarget,
  name: string,
  element: string,
  isApproximate: boolean,
): number | undefined {
  if (!subtarget.behaviours.costsMathByExpansion || !MATH_INTRINSICS.test(name)) return undefined;
  if (element === "f32") return TRANSCENDENTAL_COST + getFloatExpansionCost(subtarget, name, isApproximate);
  const operationCount = element === "f64" ? DOUBLE_OPERATION_COUNTS[name] : undefined;
  return operationCount === undefined ? undefined : operationCount * subtarget.wideCost;
}
