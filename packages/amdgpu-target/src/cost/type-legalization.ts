// Codegen value types (LLVM's EVT) and their legalization into register types.

import { type DataLayout, FLOAT_BITS, roundUpToPowerOfTwo, type TypeId, type TypeTable } from "@lto-sim/ir";
import type { Subtarget } from "./subtarget.ts";

export interface MachineType {
  /** A pointer is represented as an integer of the same width. */
  readonly kind: "i" | "f" | "bf";
  /** The width of one element. */
  readonly bits: number;
  /** 0 for a scalar. */
  readonly length: number;
  /** A scalar in the IR, and a vector in registers. */
  readonly isBufferPointer?: boolean;
}

export interface LegalizedType {
  readonly parts: number;
  readonly machineType: MachineType;
}

/** The fallback for an operand that has no machine type. */
export const I32_TYPE: MachineType = { kind: "i", bits: 32, length: 0 };

export const getScalarType = (machineType: MachineType): MachineType => ({ ...machineType, length: 0 });
export const isScalar = (machineType: MachineType): boolean =>
  machineType.length === 0 || machineType.isBufferPointer === true;
export const getLaneCount = (machineType: MachineType): number => machineType.length || 1;
export const getSizeInBits = (machineType: MachineType): number => machineType.bits * getLaneCount(machineType);
export const withIntegerBits = (machineType: MachineType, bits: number): MachineType => ({
  kind: "i",
  bits,
  length: machineType.length,
});
export const getElementTypeName = ({ kind, bits }: MachineType): string => `${kind}${bits}`;
/** Returns LLVM's name of the type, such as `i32` or `v4f16`. */
export const getMachineTypeName = (machineType: MachineType): string =>
  (machineType.length ? `v${machineType.length}` : "") + getElementTypeName(machineType);

/** Buffer pointers of 160 and 192 bits are represented as vectors. */
const VECTOR_POINTER_BITS = [160, 192];

/** Returns undefined if `id` has no machine type, such as a struct. */
export function getMachineType(types: TypeTable, layout: DataLayout, id: TypeId): MachineType | undefined {
  const type = types.get(id);
  const length = type.kind === "vector" ? type.length : 0;
  const element = types.get(types.scalar(id));
  switch (element.kind) {
    case "integer":
      return { kind: "i", bits: element.bits, length };
    case "float":
      return { kind: element.format === "bfloat" ? "bf" : "f", bits: FLOAT_BITS[element.format], length };
    case "pointer": {
      const bits = layout.getPointerBits(element.addressSpace);
      const inVector = length === 0 && VECTOR_POINTER_BITS.includes(bits);
      return inVector ? { kind: "i", bits: 32, length: bits / 32, isBufferPointer: true } : { kind: "i", bits, length };
    }
    default:
      return undefined;
  }
}

const LEGAL_LENGTHS: Readonly<Record<number, readonly number[]>> = {
  1: [0],
  16: [0, 2, 4, 8, 16, 32],
  32: [0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32],
  64: [0, 2, 3, 4, 8, 16],
};

function isTypeLegal({ features }: Subtarget, { bits, length }: MachineType): boolean {
  return (bits !== 16 || features.has("16-bit")) && LEGAL_LENGTHS[bits]?.includes(length) === true;
}

/** One step of TargetLoweringBase::getTypeConversion for an illegal type. `parts` is 2 if the type was split. */
function getTypeConversion(subtarget: Subtarget, machineType: MachineType): LegalizedType {
  const { kind, bits, length } = machineType;
  const rounded = Math.max(8, roundUpToPowerOfTwo(bits));
  if (length === 1) return { parts: 1, machineType: getScalarType(machineType) };
  if (length > 1) {
    const widened = roundUpToPowerOfTwo(length);
    if (widened !== length) return { parts: 1, machineType: { kind, bits, length: widened } };
    // Elements of a non-standard width are promoted if the resulting vector is legal.
    const promotions = bits === 1 || bits === rounded ? [] : [16, 32, 64].filter((wider) => wider > bits);
    const promoted = promotions
      .map((wider) => ({ kind, bits: wider, length }))
      .find((next) => isTypeLegal(subtarget, next));
    return promoted
      ? { parts: 1, machineType: promoted }
      : { parts: 2, machineType: { kind, bits, length: length / 2 } };
  }
  if (kind !== "i")
    return { parts: 1, machineType: { kind: bits === 16 ? "f" : "i", bits: bits === 16 ? 32 : bits, length } };
  if (bits === rounded && bits > 64) return { parts: 2, machineType: { kind, bits: bits / 2, length } };
  return { parts: 1, machineType: { kind, bits: bits === rounded ? bits * 2 : rounded, length } };
}

/** BasicTTIImplBase::getTypeLegalizationCost. */
export function legalizeType(subtarget: Subtarget, machineType: MachineType): LegalizedType {
  let parts = 1;
  while (!isTypeLegal(subtarget, machineType)) {
    const step = getTypeConversion(subtarget, machineType);
    parts *= step.parts;
    machineType = step.machineType;
  }
  return { parts, machineType };
}

/** GCNTTIImpl::getTypeLegalizationCost: target-specific costs add a penalty for types wider than 256 bits. */
export function legalizeTypeOnTarget(subtarget: Subtarget, machineType: MachineType): LegalizedType {
  const legal = legalizeType(subtarget, machineType);
  return getSizeInBits(machineType) <= 256
    ? legal
    : { ...legal, parts: legal.parts + Math.ceil(getSizeInBits(machineType) / 256) };
}

export function isSplitVector(subtarget: Subtarget, machineType: MachineType): boolean {
  return (
    machineType.length > 1 &&
    !isTypeLegal(subtarget, machineType) &&
    getTypeConversion(subtarget, machineType).parts === 2
  );
}
