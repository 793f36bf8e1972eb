import { AddressSpace, Op, OP_NAMES } from "@lto-sim/ir";
import { getOperationAction } from "./actions.ts";
import { getLaneMoveCost, getScalarizationOverhead } from "./operations.ts";
import { EXPENSIVE_COST, type Subtarget } from "./subtarget.ts";
import {
  getMachineTypeName,
  getScalarType,
  getSizeInBits,
  isScalar,
  isSplitVector,
  legalizeType,
  type MachineType,
} from "./type-legalization.ts";

export interface Cast {
  readonly op: Op;
  readonly from: MachineType;
  readonly to: MachineType;
  /** True if the operand is a load. */
  readonly operandIsLoad?: boolean;
  /** True if the cast is part of an intrinsic's expansion, so LLVM has no instruction to inspect. */
  readonly synthetic?: boolean;
}

const isNativeInteger = (bits: number): boolean => bits === 32 || bits === 64;
const isScalarInteger = ({ kind, length }: MachineType): boolean => kind === "i" && length === 0;

/** TargetTransformInfoImplBase::getCastInstrCost. */
function isFreeOnAllTargets({ op, from, to }: Cast): boolean {
  if (op === Op.IntToPtr) return isNativeInteger(from.bits) && from.bits <= to.bits;
  if (op === Op.PtrToInt) return isNativeInteger(to.bits) && to.bits >= from.bits;
  if (op === Op.PtrToAddr) return isNativeInteger(to.bits);
  if (op === Op.BitCast) return getMachineTypeName(from) === getMachineTypeName(to);
  return op === Op.Trunc && isNativeInteger(getSizeInBits(to));
}

/**
 * The extending loads that AMDGPUTargetLowering marks illegal. All others between simple types are legal by default.
 */
const ILLEGAL_VECTOR_LOADS = ["v2i8", "v4i8", "v2i16", "v3i16", "v4i16"];

/** TargetLoweringBase::isLoadExtLegal. */
function isLoadExtLegal({ behaviours }: Subtarget, from: MachineType, to: MachineType): boolean {
  const isSimple = ({ bits }: MachineType): boolean => [1, 8, 16, 32, 64].includes(bits);
  if (!isSimple(from) || !isSimple(to)) return false;
  if (getMachineTypeName(to) === "v3i8" && !behaviours.costsThreeBytesAsSimple) return false;
  if (from.length === 0) return from.bits > 1 && to.bits <= 32;
  const hasSimpleLength = from.length <= (to.bits === 64 ? 4 : 8) || Number.isInteger(Math.log2(from.length));
  return hasSimpleLength && !ILLEGAL_VECTOR_LOADS.includes(getMachineTypeName(from));
}

function isFreeOnTarget(subtarget: Subtarget, cast: Cast): boolean {
  const { op } = cast;
  const from = legalizeType(subtarget, cast.from);
  const to = legalizeType(subtarget, cast.to);
  const [fromSize, toSize] = [getSizeInBits(from.machineType), getSizeInBits(to.machineType)];
  if (op === Op.Trunc && toSize < fromSize && toSize % 32 === 0) return true;
  if (op === Op.Trunc || op === Op.BitCast) {
    return from.parts === to.parts && fromSize === toSize && isScalarInteger(cast.from) === isScalarInteger(cast.to);
  }
  if (op === Op.ZExt) {
    const pair = `${getMachineTypeName(from.machineType)} ${getMachineTypeName(to.machineType)}`;
    if (pair === "i16 i32" || pair === "i16 i64" || pair === "i32 i64") return true;
    const widensHalf = cast.from.bits === 16 && subtarget.features.has("16-bit") && cast.to.bits >= 32;
    if (!cast.synthetic && (widensHalf || (cast.from.bits === 32 && cast.to.bits === 64))) return true;
  }
  const extendsLoad = (op === Op.ZExt || op === Op.SExt) && cast.operandIsLoad === true;
  return extendsLoad && from.parts === to.parts && isLoadExtLegal(subtarget, cast.from, cast.to);
}

function getVectorCastCost(subtarget: Subtarget, cast: Cast): number {
  const { from, to } = cast;
  const isSplit = isSplitVector(subtarget, from) || isSplitVector(subtarget, to);
  if (isSplit && from.length % 2 === 0 && to.length % 2 === 0) {
    const halves = { from: { ...from, length: from.length / 2 }, to: { ...to, length: to.length / 2 } };
    return 2 * getCastCost(subtarget, { ...cast, ...halves });
  }
  const elementCost = getCastCost(subtarget, { ...cast, from: getScalarType(from), to: getScalarType(to) });
  return getLaneMoveCost(subtarget, to) + to.length * elementCost;
}

/** BasicTTIImplBase::getCastInstrCost. The caller handles free `addrspacecast` instructions. */
export function getCastCost(subtarget: Subtarget, cast: Cast): number {
  if (isFreeOnAllTargets(cast) || isFreeOnTarget(subtarget, cast)) return 0;
  const { op } = cast;
  const from = legalizeType(subtarget, cast.from);
  const to = legalizeType(subtarget, cast.to);
  const isNoOpCast = op === Op.PtrToInt || op === Op.IntToPtr || op === Op.PtrToAddr;
  const action = getOperationAction(subtarget, isNoOpCast ? "bitcast" : (OP_NAMES[op] ?? ""), to.machineType);
  if (from.parts === to.parts && action === "legal") return from.parts;
  if (isScalar(cast.from) && isScalar(cast.to)) return action === "expand" ? EXPENSIVE_COST : 1;
  if (cast.from.length === 0 || cast.to.length === 0) {
    return (
      getScalarizationOverhead(subtarget, "extract", cast.from) + getScalarizationOverhead(subtarget, "insert", cast.to)
    );
  }
  if (from.parts === to.parts && getSizeInBits(from.machineType) === getSizeInBits(to.machineType)) {
    if (op === Op.SExt) return 2 * from.parts;
    if (op === Op.ZExt || action !== "expand") return from.parts;
  }
  return getVectorCastCost(subtarget, cast);
}

/** AMDGPUTargetLowering::isFreeAddrSpaceCast: from flat, or between address spaces that use flat pointer values. */
export function isFreeAddressSpaceCast({ globalScratch }: Subtarget, from: number, to: number): boolean {
  const isFlatGlobal = (space: number): boolean =>
    space <= AddressSpace.Global || space === AddressSpace.Constant || space > AddressSpace.LastBuffer;
  if (from === 0) return !(globalScratch && to === AddressSpace.Private);
  return isFlatGlobal(from) && isFlatGlobal(to);
}
