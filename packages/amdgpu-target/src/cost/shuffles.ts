import { sumBy } from "@lto-sim/ir";
import {
  improveShuffleKind,
  isIdentityMask,
  isReplicationMask,
  isReverseMask,
  isSelectMask,
  isSingleSourceMask,
  isTransposeMask,
  isZeroEltSplatMask,
  matchExtractSubvectorMask,
  matchInsertSubvectorMask,
  matchSpliceMask,
  type ShuffleKind,
  type ShuffleMask,
} from "./masks.ts";
import { getLaneMoveCost, getScalarizationOverhead, getVectorInstrCost } from "./operations.ts";
import type { Subtarget } from "./subtarget.ts";
import type { MachineType } from "./type-legalization.ts";

/** BasicTTIImplBase::getShuffleCost: the cost of moving each lane separately. */
function getScalarizedShuffleCost(subtarget: Subtarget, kind: ShuffleKind, source: MachineType): number {
  if (kind.name === "broadcast")
    return getVectorInstrCost(subtarget, "extract", source, 0) + getScalarizationOverhead(subtarget, "insert", source);
  if (kind.name !== "extract" && kind.name !== "insert") return getLaneMoveCost(subtarget, source);
  const subvector = { ...source, length: kind.length };
  return (
    getScalarizationOverhead(subtarget, kind.name, source, kind.index, kind.length) +
    getScalarizationOverhead(subtarget, kind.name === "extract" ? "insert" : "extract", subvector)
  );
}

/** Counts one permute per result register, plus the permutes' mask constants. */
function getPermuteCost(kind: ShuffleKind, mask: ShuffleMask, lanesPerRegister: number): number | undefined {
  const permutes = Math.ceil(mask.filter((source) => source >= 0).length / lanesPerRegister);
  if (kind.name === "transpose") return undefined;
  if (kind.name === "extract" || kind.name === "insert") return kind.index % 2 === 0 ? 0 : permutes;
  return permutes + (kind.name === "broadcast" || kind.name === "select" ? 1 : permutes);
}

/** A result register is free if it equals a source register; otherwise it costs one permute per additional source. */
function getGatherCost(mask: ShuffleMask, width: number, lanesPerRegister: number): number {
  let cost = 0;
  for (let start = 0; start < mask.length; start += lanesPerRegister) {
    const registerMask = mask.slice(start, start + lanesPerRegister);
    const getRegisterIndex = (source: number): number =>
      Math.floor((source % width) / lanesPerRegister) + (source < width ? 0 : width);
    const registers = new Set(registerMask.filter((source) => source >= 0).map(getRegisterIndex));
    const aligned = registerMask.every((source, lane) => source < 0 || (source % width) % lanesPerRegister === lane);
    cost += registers.size > 1 ? registers.size - 1 : Number(!aligned);
  }
  return cost;
}

function getPerRegisterCost(
  kind: ShuffleKind,
  mask: ShuffleMask,
  width: number,
  lanesPerRegister: number,
): number | undefined {
  const countRegisters = (count: number): number => Math.ceil(count / lanesPerRegister);
  switch (kind.name) {
    case "broadcast":
      return 1;
    case "reverse":
      return countRegisters(mask.length);
    case "extract":
      return kind.index % lanesPerRegister === 0 ? 0 : countRegisters(kind.length);
    case "insert": {
      const end = kind.index + kind.length;
      const shifted =
        kind.index % lanesPerRegister === 0 ? 0 : countRegisters(end) - Math.floor(kind.index / lanesPerRegister);
      return shifted + Number(end < mask.length && kind.index % lanesPerRegister < end % lanesPerRegister);
    }
    case "splice": {
      const fromLeft = mask.length - kind.index;
      if (kind.index % lanesPerRegister !== 0)
        return countRegisters(fromLeft % lanesPerRegister === 0 ? fromLeft : mask.length);
      return fromLeft % lanesPerRegister === 0
        ? 0
        : countRegisters(mask.length) - Math.floor(fromLeft / lanesPerRegister);
    }
    default:
      return mask.length > 0 ? getGatherCost(mask, width, lanesPerRegister) : undefined;
  }
}

/** GCNTTIImpl::getShuffleCost. `mask` is empty for the shuffles in a reduction's expansion. */
export function getShuffleKindCost(
  subtarget: Subtarget,
  initialKind: ShuffleKind,
  source: MachineType,
  mask: ShuffleMask,
): number {
  const { features, behaviours } = subtarget;
  const kinds = behaviours.costsShuffleKinds;
  const kind =
    mask.length > 0
      ? improveShuffleKind(initialKind, mask, source.length, kinds === "splats" || kinds === "insertions")
      : initialKind;
  const isPacked = source.bits === 16 || (source.bits === 8 && behaviours.costsBytesByRegister);
  if (!isPacked || !features.has("16-bit")) return getScalarizedShuffleCost(subtarget, kind, source);
  const isSwizzle = kind.name === "broadcast" || kind.name === "reverse" || kind.name === "one-source";
  if (isSwizzle && features.has("packed-16") && source.bits === 16 && source.length === 2) return 0;
  if (kinds === "basic") return getScalarizedShuffleCost(subtarget, kind, source);
  const lanesPerRegister = 32 / source.bits;
  const cost = behaviours.costsShufflesByRegister
    ? getPerRegisterCost(kind, mask, source.length, lanesPerRegister)
    : getPermuteCost(kind, mask, lanesPerRegister);
  return cost ?? getScalarizedShuffleCost(subtarget, kind, source);
}

function classifySameLengthMask({ behaviours }: Subtarget, mask: ShuffleMask, width: number): ShuffleKind {
  if (isReverseMask(mask, width)) return { name: "reverse" };
  if (isTransposeMask(mask, width)) return { name: "transpose" };
  if (isZeroEltSplatMask(mask, width)) return { name: "broadcast" };
  if (isSingleSourceMask(mask, width)) return { name: "one-source" };
  const select: ShuffleKind | undefined = isSelectMask(mask, width) ? { name: "select" } : undefined;
  if (select && behaviours.costsShuffleKinds !== "insertions") return select;
  return matchInsertSubvectorMask(mask, width) ?? select ?? matchSpliceMask(mask, width) ?? { name: "two-sources" };
}

function getReplicationCost(subtarget: Subtarget, source: MachineType, mask: ShuffleMask): number {
  const read = new Set(mask.filter((lane) => lane >= 0));
  const written = [...mask.keys()].filter((lane) => mask[lane] !== -1);
  return (
    sumBy([...read], (lane) => getVectorInstrCost(subtarget, "extract", source, lane)) +
    sumBy(written, (lane) => getVectorInstrCost(subtarget, "insert", source, lane))
  );
}

/** The ShuffleVector case of getInstructionCost. `isUnary` means that the second source is undef or poison. */
export function getShuffleCost(subtarget: Subtarget, source: MachineType, mask: ShuffleMask, isUnary: boolean): number {
  const width = source.length;
  if (mask.every((lane) => lane < 0) || (mask.length >= width && isIdentityMask(mask, width))) return 0;
  if (mask.length === width)
    return getShuffleKindCost(subtarget, classifySameLengthMask(subtarget, mask, width), source, mask);
  const part = matchExtractSubvectorMask(mask, width) ?? matchInsertSubvectorMask(mask, width);
  if (part) return getShuffleKindCost(subtarget, part, source, mask);
  if (isReplicationMask(mask, width)) return getReplicationCost(subtarget, source, mask);
  if (subtarget.behaviours.costsShuffleKinds === "basic") return 1;

  // Otherwise LLVM pads the shorter of the source and the mask, and shuffles at the longer length.
  const permute: ShuffleKind = { name: isUnary ? "one-source" : "two-sources" };
  if (mask.length > width) {
    const widened = mask.map((lane) => (lane >= width ? lane + mask.length - width : lane));
    return getShuffleKindCost(subtarget, permute, { ...source, length: mask.length }, widened);
  }
  const padded = Array.from({ length: width }, (_, lane) => mask[lane] ?? -1);
  const start: ShuffleKind = { name: "extract", index: 0, length: mask.length };
  return (
    getShuffleKindCost(subtarget, permute, source, padded) +
    getShuffleKindCost(subtarget, start, source, [...mask.keys()])
  );
}
