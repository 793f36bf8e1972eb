// The code-size cost of arithmetic, comparisons, vector elements and memory access: GCNTTIImpl and its base classes.

import { AddressSpace, Op } from "@lto-sim/ir";
import { getOperationAction } from "./actions.ts";
import { CONDITIONAL_BRANCH_COST, EXPENSIVE_COST, QUARTER_RATE, type Subtarget } from "./subtarget.ts";
import {
  getElementTypeName,
  getLaneCount,
  getScalarType,
  getSizeInBits,
  isScalar,
  legalizeType,
  legalizeTypeOnTarget,
  type MachineType,
} from "./type-legalization.ts";

/** The properties of a division instruction, besides its type, that affect its cost. */
export interface DivisionFlags {
  readonly isReciprocal?: boolean;
  readonly isApproximate?: boolean;
}

/** Returns the instruction count for the type `legal`. One instruction handles two elements of `packedElements`. */
export function countPackedInstructions(
  { features }: Subtarget,
  legal: MachineType,
  packedElements: readonly string[],
): number {
  const element = getElementTypeName(legal);
  const canPack =
    element === "f32" ? features.has("packed-float") : element !== "bf16" || features.has("packed-bfloat");
  return canPack && packedElements.includes(element) ? Math.ceil(getLaneCount(legal) / 2) : getLaneCount(legal);
}

function getDivisionCost(
  subtarget: Subtarget,
  element: string,
  { isReciprocal, isApproximate }: DivisionFlags,
): number {
  const { wideCost, generation, flushesFloatDenormals } = subtarget;
  if (element === "f64") return 7 * wideCost + 4 * QUARTER_RATE + (generation === 6 ? 3 : 0);
  if (isReciprocal && (element === "f16" || flushesFloatDenormals)) return QUARTER_RATE;
  if (element === "f16") return 4 + 2 * QUARTER_RATE;
  if (isApproximate) return 1 + QUARTER_RATE;
  return 10 + QUARTER_RATE + (flushesFloatDenormals ? 2 : 0);
}

/** GCNTTIImpl::getArithmeticInstrCost. */
export function getArithmeticCost(
  subtarget: Subtarget,
  op: Op,
  machineType: MachineType,
  division: DivisionFlags = {},
): number {
  const { parts, machineType: legal } = legalizeTypeOnTarget(subtarget, machineType);
  const element = getElementTypeName(legal);
  const instructionCount = parts * countPackedInstructions(subtarget, legal, ["i16", "f16", "bf16", "f32"]);
  switch (op) {
    case Op.Shl:
    case Op.LShr:
    case Op.AShr:
      return instructionCount * (element === "i64" ? subtarget.wideCost : 1);
    case Op.Add:
    case Op.Sub:
    case Op.And:
    case Op.Or:
    case Op.Xor:
      return instructionCount * (element === "i64" ? 2 : 1);
    case Op.Mul:
      return instructionCount * (element === "i64" ? 4 * QUARTER_RATE + 4 : QUARTER_RATE);
    case Op.FAdd:
    case Op.FSub:
    case Op.FMul:
      if (legal.kind === "i" || (legal.kind === "bf" && !subtarget.behaviours.costsBfloatByLane)) return 1;
      return instructionCount * (element === "f64" ? subtarget.wideCost : 1);
    case Op.FDiv:
    case Op.FRem:
      return legal.kind === "f"
        ? parts * getLaneCount(legal) * getDivisionCost(subtarget, element, division)
        : EXPENSIVE_COST;
    case Op.FNeg:
      return legal.kind === "f" || (legal.kind === "bf" && subtarget.behaviours.costsBfloatNegationAsFree)
        ? 0
        : getLaneCount(legal);
    default:
      return EXPENSIVE_COST;
  }
}

/** Returns true if an fmul and its only user, an addition, are fused even without the `contract` flag. */
export function isAlwaysFused(subtarget: Subtarget, machineType: MachineType): boolean {
  const element = getElementTypeName(legalizeType(subtarget, machineType).machineType);
  if (element === "f32") return subtarget.floatMad && subtarget.flushesFloatDenormals;
  return element === "f16" && subtarget.flushesOtherDenormals;
}

export type ElementAccess = "insert" | "extract";

/** GCNTTIImpl::getVectorInstrCost for one insertion or extraction. `index` is undefined if it is not constant. */
export function getVectorInstrCost(
  { features, behaviours }: Subtarget,
  access: ElementAccess,
  { bits, length }: MachineType,
  index: number | undefined,
): number {
  if (index === undefined) return bits >= 32 || behaviours.costsSmallElementsByIndex ? 2 : 1;
  const fillsRegisters = bits === 8 && length >= 4 && Number.isInteger(Math.log2(length));
  if (bits >= 32 || (access === "extract" && fillsRegisters && behaviours.costsSmallElementsByIndex)) return 0;
  return bits === 16 && index === 0 && features.has("16-bit") ? 0 : 1;
}

/** getScalarizationOverhead: the cost of inserting or extracting `count` lanes from `first`; 0 for a scalar. */
export function getScalarizationOverhead(
  subtarget: Subtarget,
  access: ElementAccess,
  machineType: MachineType,
  first = 0,
  count = machineType.length,
): number {
  return count === 0
    ? 0
    : getVectorInstrCost(subtarget, access, machineType, first) +
        (count - 1) * getVectorInstrCost(subtarget, access, machineType, 1);
}

/** The cost of extracting and inserting every lane of `machineType`. */
export function getLaneMoveCost(subtarget: Subtarget, machineType: MachineType): number {
  return (
    getScalarizationOverhead(subtarget, "extract", machineType) +
    getScalarizationOverhead(subtarget, "insert", machineType)
  );
}

/** BasicTTIImplBase::getCmpSelInstrCost. A `vector-select` has a condition for each lane. */
export function getCmpSelCost(
  subtarget: Subtarget,
  operation: "compare" | "select" | "vector-select",
  machineType: MachineType,
): number {
  if (!subtarget.behaviours.costsComparisonsByType) return 1;
  const { parts, machineType: legal } = legalizeType(subtarget, machineType);
  const isScalarized = machineType.length > 0 && legal.length === 0;
  if (!isScalarized && getOperationAction(subtarget, operation, legal) !== "expand") return parts;
  if (isScalar(machineType)) return 1;
  return (
    getScalarizationOverhead(subtarget, "insert", machineType) +
    machineType.length * getCmpSelCost(subtarget, operation, getScalarType(machineType))
  );
}

/** getLoadStoreVecRegBitWidth. */
function getMaxAccessBits({ flatScratch }: Subtarget, addressSpace: number): number {
  if (addressSpace === AddressSpace.Private) return flatScratch ? 128 : 32;
  return addressSpace === AddressSpace.Global ||
    (addressSpace >= AddressSpace.Constant && addressSpace <= AddressSpace.LastBuffer)
    ? 512
    : 128;
}

/** GCNTTIImpl::getMemoryOpCost. `machineType` is undefined for an aggregate. */
export function getMemoryOpCost(
  subtarget: Subtarget,
  machineType: MachineType | undefined,
  addressSpace: number,
): number {
  if (!machineType) return EXPENSIVE_COST;
  if (machineType.length > 0 && machineType.bits === 8 && subtarget.behaviours.costsBytesByRegister) {
    return Math.ceil((getSizeInBits(machineType) - 1) / getMaxAccessBits(subtarget, addressSpace));
  }
  return legalizeType(subtarget, machineType).parts;
}

/** getCommonMaskedMemoryOpCost: each lane costs a mask bit extraction, a branch and an access. */
export function getMaskedMemoryOpCost(subtarget: Subtarget, access: ElementAccess, vector: MachineType): number {
  const branch = subtarget.behaviours.costsMaskedLanesAsBranches ? CONDITIONAL_BRANCH_COST : 1;
  const lane = 1 + branch + legalizeType(subtarget, getScalarType(vector)).parts;
  return vector.length * lane + getScalarizationOverhead(subtarget, access, vector);
}
