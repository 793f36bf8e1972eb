// GCNTTIImpl::getIntrinsicInstrCost and its two fallbacks in BasicTTIImplBase.

import { Op, sumBy } from "@lto-sim/ir";
import { getOperationAction } from "./actions.ts";
import { getCastCost } from "./casts.ts";
import { getMathLaneCost } from "./math.ts";
import { countPackedInstructions, getArithmeticCost, getCmpSelCost, getScalarizationOverhead } from "./operations.ts";
import { getReductionCost } from "./reductions.ts";
import { EXPENSIVE_COST, QUARTER_RATE, type Subtarget } from "./subtarget.ts";
import {
  getElementTypeName,
  getLaneCount,
  getMachineTypeName,
  getScalarType,
  legalizeType,
  legalizeTypeOnTarget,
  type MachineType,
  withIntegerBits,
} from "./type-legalization.ts";

export interface IntrinsicCall {
  /** Without the `llvm.` prefix and the type suffix. */
  readonly name: string;
  /** The result type, or the first member's type for a struct result. */
  readonly machineType: MachineType;
  /** The type of the first argument, or of the vector operand for a reduction. */
  readonly source: MachineType;
  /** The cost of extracting the elements of vector arguments and inserting those of the results. */
  readonly scalarizationCost: number;
  readonly allowsReassociation?: boolean;
  readonly isApproximate?: boolean;
  /** The exponent of `powi`, if constant. */
  readonly exponent?: number;
  readonly lastIsConstant?: boolean;
  /** True if the first two arguments are the same value. */
  readonly isRotate?: boolean;
}

const FREE_INTRINSICS =
  /^(allow\.(runtime|ubsan)\.check|(ptr\.|var\.)?annotation|assume|sideeffect|pseudoprobe|arithmetic\.fence|dbg\..*|invariant\.(start|end)|(launder|strip)\.invariant\.group|is\.constant|lifetime\..*|experimental\.(noalias\.scope\.decl|widenable\.condition)|objectsize|threadlocal\.address|ssa\.copy|fabs)$/;
const PRELOADED_INTRINSICS =
  /^amdgcn\.(work(item|group)\.id\.[xyz]|lds\.kernel\.id|dispatch\.(ptr|id)|implicitarg\.ptr|queue\.ptr)$/;
const TYPE_SUFFIX = /(\.(v\d+)?(i\d+|b?f\d+|p\d+))+$/;

export function getIntrinsicBaseName(symbol: string): string {
  return symbol.slice("llvm.".length).replace(TYPE_SUFFIX, "");
}

/** Returns the cost of the intrinsic `name` if it is type-independent. */
export function getFixedIntrinsicCost({ behaviours }: Subtarget, name: string): number | undefined {
  if (FREE_INTRINSICS.test(name) || (behaviours.costsPreloadsAsFree && PRELOADED_INTRINSICS.test(name))) return 0;
  if (name === "memcpy") return EXPENSIVE_COST;
  return name.startsWith("amdgcn.") || name.startsWith("r600.") ? 1 : undefined;
}

const INTEGER_EXPANSIONS = /^[su](min|max|\w+\.with\.overflow)$/;
const SATURATING_INTRINSICS = /^[su](add|sub)\.sat$/;

/** Returns the per-instruction cost of an intrinsic with a target-specific cost (intrinsicHasPackedVectorBenefit). */
function getPackedRate({ behaviours, wideCost, fastFloatFma }: Subtarget, name: string, element: string) {
  const baseRate = element === "f64" ? wideCost : 1;
  const isNarrowInteger = element === "i16" || element === "i32";
  if (name === "round") return QUARTER_RATE;
  if (SATURATING_INTRINSICS.test(name)) return isNarrowInteger ? 1 : QUARTER_RATE;
  if (name === "fma" || name === "fmuladd") {
    return element === "f64" || element === "f16" || (element === "f32" && fastFloatFma) ? baseRate : QUARTER_RATE;
  }
  if (name === "minimumnum" || name === "maximumnum")
    return behaviours.costsMinimumNumber === "three" ? 3 * baseRate : undefined;
  return name === "canonicalize" ? baseRate : name === "abs" ? QUARTER_RATE : name === "copysign" ? 1 : undefined;
}

function getLegacyPackedRate(name: string): number | undefined {
  return name === "fma" || name === "round" || SATURATING_INTRINSICS.test(name) ? QUARTER_RATE : undefined;
}

function getTargetIntrinsicCost(
  subtarget: Subtarget,
  { name, machineType, isApproximate = false }: IntrinsicCall,
): number | undefined {
  const { parts, machineType: legal } = legalizeTypeOnTarget(subtarget, machineType);
  const mathLaneCost = getMathLaneCost(subtarget, name, getElementTypeName(legal), isApproximate);
  if (mathLaneCost !== undefined) return parts * getLaneCount(legal) * mathLaneCost;
  const isRefined = subtarget.behaviours.costsPackedIntrinsicsByRate;
  const rate = isRefined ? getPackedRate(subtarget, name, getElementTypeName(legal)) : getLegacyPackedRate(name);
  if (rate === undefined) return undefined;
  if (getElementTypeName(legal) === "f64" && !subtarget.behaviours.costsDoubleIntrinsicsByName) {
    return parts * getLaneCount(legal) * subtarget.wideCost;
  }
  const packsFloats = !(subtarget.behaviours.costsFloatMinimumByLane && /^m(in|ax)imumnum$/.test(name));
  const refinedPairs = subtarget.features.has("packed-16")
    ? ["f16", "i16", "bf16", ...(packsFloats ? ["f32"] : [])]
    : [];
  const instructionCount = countPackedInstructions(subtarget, legal, isRefined ? refinedPairs : ["f16", "f32"]);
  if (name === "copysign") return instructionCount;
  return (
    parts *
    rate *
    (SATURATING_INTRINSICS.test(name) && /^v[24]i16$/.test(getMachineTypeName(legal)) ? 1 : instructionCount)
  );
}

function getPowiCost(subtarget: Subtarget, machineType: MachineType, exponent: number): number {
  const digits = Math.abs(exponent).toString(2);
  const multiplications = (exponent === 0 ? 0 : digits.length) + digits.replaceAll("0", "").length - 2;
  const inversion = exponent < 0 ? getArithmeticCost(subtarget, Op.FDiv, machineType) : 0;
  return multiplications * getArithmeticCost(subtarget, Op.FMul, machineType) + inversion;
}

/** Returns the costs of the instructions that intrinsics on `machineType` expand to. */
function getExpansionCosts(subtarget: Subtarget, machineType: MachineType) {
  const compare = getCmpSelCost(subtarget, "compare", machineType);
  const select = getCmpSelCost(subtarget, "vector-select", machineType);
  const getOpsCost = (...ops: Op[]): number => sumBy(ops, (op) => getArithmeticCost(subtarget, op, machineType));
  return { compare, select, getOpsCost };
}

function getFunnelShiftCost(subtarget: Subtarget, { machineType, lastIsConstant, isRotate }: IntrinsicCall): number {
  const { compare, select, getOpsCost } = getExpansionCosts(subtarget, machineType);
  if (lastIsConstant && subtarget.behaviours.costsConstantFunnelShifts) return getOpsCost(Op.Or, Op.Shl, Op.LShr);
  const usesMask = subtarget.behaviours.costsFunnelShiftsByMask && Number.isInteger(Math.log2(machineType.bits));
  const modulo = lastIsConstant ? 0 : getOpsCost(usesMask ? Op.And : Op.URem);
  return getOpsCost(Op.Or, Op.Sub, Op.Shl, Op.LShr) + modulo + (isRotate ? 0 : compare + select);
}

function getExpansionCost(subtarget: Subtarget, { name, machineType, source }: IntrinsicCall): number | undefined {
  const { compare, select, getOpsCost } = getExpansionCosts(subtarget, machineType);
  const getSyntheticCastCost = (op: Op, from: MachineType, to: MachineType): number =>
    getCastCost(subtarget, { op, from, to, synthetic: true });
  const conditionType = withIntegerBits(machineType, 1);
  const isSigned = name.startsWith("s") || name === "fptosi.sat";
  if (name === "fmuladd") return getOpsCost(Op.FMul, Op.FAdd);
  if (/^[su](min|max)$/.test(name)) return compare + select;
  if (name === "abs") return compare + select + getOpsCost(Op.Sub);
  if (/^[su](add|sub)\.with\.overflow$/.test(name)) {
    return (
      getOpsCost(Op.Add) + compare + (isSigned ? compare + getArithmeticCost(subtarget, Op.Xor, conditionType) : 0)
    );
  }
  if (/^[su]mul\.with\.overflow$/.test(name)) {
    const wide = withIntegerBits(machineType, 2 * machineType.bits);
    const casts =
      2 *
      (getSyntheticCastCost(isSigned ? Op.SExt : Op.ZExt, machineType, wide) +
        getSyntheticCastCost(Op.Trunc, wide, machineType));
    return (
      casts +
      getExpansionCosts(subtarget, wide).getOpsCost(Op.Mul, Op.LShr) +
      (isSigned ? getOpsCost(Op.AShr) : 0) +
      compare
    );
  }
  if (/^[su]cmp$/.test(name)) {
    return (
      2 * getCmpSelCost(subtarget, "compare", source) +
      2 * getSyntheticCastCost(Op.ZExt, conditionType, machineType) +
      getOpsCost(Op.Sub)
    );
  }
  if (!/^fpto[su]i\.sat$/.test(name)) return undefined;
  const clamp = 2 * getBinaryIntrinsicCost(subtarget, "minnum", source);
  const nanCheck = isSigned ? getCmpSelCost(subtarget, "compare", source) + select : 0;
  return clamp + getSyntheticCastCost(isSigned ? Op.FPToSI : Op.FPToUI, source, machineType) + nanCheck;
}

/** An intrinsic that the release's cost model does not handle costs one instruction per lane. */
function isModelledIntrinsic({ behaviours }: Subtarget, name: string): boolean {
  if (name === "minimumnum" || name === "maximumnum") return behaviours.costsMinimumNumber !== "unknown";
  if (name === "scmp" || name === "ucmp") return behaviours.costsThreeWayComparisons;
  return name !== "ldexp" || behaviours.costsExponentsByAction;
}

/** getTypeBasedIntrinsicInstrCost. */
function getTypeBasedIntrinsicCost(subtarget: Subtarget, call: IntrinsicCall): number {
  const { name, machineType, source } = call;
  const { parts, machineType: legal } = legalizeType(subtarget, machineType);
  const action = getOperationAction(
    subtarget,
    name === "trunc" ? "llvm.trunc" : name === "fmuladd" ? "fma" : name,
    legal,
  );
  const isAlwaysExpanded = INTEGER_EXPANSIONS.test(name) && !subtarget.behaviours.costsIntegerIntrinsicsByAction;
  if (isModelledIntrinsic(subtarget, name)) {
    if (action !== "expand" && !isAlwaysExpanded) return action === "legal" && parts === 1 ? 1 : 2 * parts;
    const expanded = getExpansionCost(subtarget, call);
    if (expanded !== undefined) return expanded;
  }
  if (machineType.length === 0) return name === "ctpop" ? EXPENSIVE_COST : 1;
  const lane = {
    name,
    machineType: getScalarType(machineType),
    source: getScalarType(source),
    scalarizationCost: 0,
    isApproximate: call.isApproximate,
  };
  const elementCost = getTargetIntrinsicCost(subtarget, lane) ?? getTypeBasedIntrinsicCost(subtarget, lane);
  return getLaneCount(machineType) * elementCost + call.scalarizationCost;
}

/** Returns the cost of a two-operand intrinsic that occurs in the expansion of another. */
function getBinaryIntrinsicCost(subtarget: Subtarget, name: string, machineType: MachineType): number {
  return getIntrinsicCost(subtarget, {
    name,
    machineType,
    source: machineType,
    scalarizationCost:
      getScalarizationOverhead(subtarget, "insert", machineType) +
      2 * getScalarizationOverhead(subtarget, "extract", machineType),
  });
}

export function getIntrinsicCost(subtarget: Subtarget, call: IntrinsicCall): number {
  const { name, machineType, source, exponent } = call;
  const targetSpecificCost = getTargetIntrinsicCost(subtarget, call);
  if (targetSpecificCost !== undefined) return targetSpecificCost;
  if (exponent !== undefined) return getPowiCost(subtarget, machineType, exponent);
  if ((name === "ctlz" || name === "cttz") && machineType.length === 0) return 1;
  if (name === "fshl" || name === "fshr") return getFunnelShiftCost(subtarget, call);
  if (name.startsWith("vector.reduce.")) {
    const operation = name.slice("vector.reduce.".length);
    const getStepCost = (step: string, part: MachineType): number => getBinaryIntrinsicCost(subtarget, step, part);
    return getReductionCost(subtarget, operation, source, call.allowsReassociation === true, getStepCost);
  }
  return getTypeBasedIntrinsicCost(subtarget, call);
}
