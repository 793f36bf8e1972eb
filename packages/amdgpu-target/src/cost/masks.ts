// Shuffle mask classification: the is...Mask functions of ShuffleVectorInst.

/** For each result lane, an index into the concatenation of the two sources, or -1 for poison. */
export type ShuffleMask = readonly number[];

export type ShuffleKind =
  | { readonly name: "broadcast" | "reverse" | "transpose" | "select" | "one-source" | "two-sources" }
  | { readonly name: "splice"; readonly index: number }
  | { readonly name: "extract" | "insert"; readonly index: number; readonly length: number };

/** Returns true if each defined lane selects `getExpectedLane(lane)` from either source. */
function matchesLanes(mask: ShuffleMask, width: number, getExpectedLane: (lane: number) => number): boolean {
  return mask.every((source, lane) => source < 0 || source % width === getExpectedLane(lane));
}

export function isSingleSourceMask(mask: ShuffleMask, width: number): boolean {
  return mask.some((source) => source >= width) !== mask.some((source) => source >= 0 && source < width);
}

export const isIdentityMask = (mask: ShuffleMask, width: number): boolean =>
  isSingleSourceMask(mask, width) && matchesLanes(mask, width, (lane) => lane);

export const isReverseMask = (mask: ShuffleMask, width: number): boolean =>
  mask.length === width &&
  width > 1 &&
  isSingleSourceMask(mask, width) &&
  matchesLanes(mask, width, (lane) => width - 1 - lane);

export const isZeroEltSplatMask = (mask: ShuffleMask, width: number): boolean =>
  mask.length === width && isSingleSourceMask(mask, width) && matchesLanes(mask, width, () => 0);

export const isSelectMask = (mask: ShuffleMask, width: number): boolean =>
  mask.length === width && !isSingleSourceMask(mask, width) && matchesLanes(mask, width, (lane) => lane);

export function isTransposeMask(mask: ShuffleMask, width: number): boolean {
  const [first = -1] = mask;
  if (mask.length !== width || width < 2 || !Number.isInteger(Math.log2(width)) || first < 0 || first > 1) return false;
  return mask.every((source, lane) => source === first + lane + (lane % 2) * (width - 1));
}

export function matchSpliceMask(mask: ShuffleMask, width: number): ShuffleKind | undefined {
  const firstDefined = mask.findIndex((source) => source >= 0);
  const index = (mask[firstDefined] ?? -1) - firstDefined;
  if (mask.length !== width || index < 0 || index >= width) return undefined;
  return mask.every((source, lane) => source < 0 || source === index + lane) ? { name: "splice", index } : undefined;
}

export function matchExtractSubvectorMask(mask: ShuffleMask, width: number): ShuffleKind | undefined {
  if (mask.length >= width || !isSingleSourceMask(mask, width)) return undefined;
  // LLVM treats a negative index as unset, so only the indices from the first non-negative one must agree.
  let index = -1;
  for (const [lane, source] of mask.entries()) {
    if (source < 0) continue;
    if (index >= 0 && index !== (source % width) - lane) return undefined;
    index = (source % width) - lane;
  }
  return index >= 0 && index + mask.length <= width ? { name: "extract", index, length: mask.length } : undefined;
}

export function matchInsertSubvectorMask(mask: ShuffleMask, width: number): ShuffleKind | undefined {
  if (mask.length < width || isSingleSourceMask(mask, width)) return undefined;
  for (const base of [0, 1]) {
    const isInserted = (source: number): boolean => source >= 0 && Math.floor(source / width) !== base;
    if (!mask.every((source, lane) => source < 0 || isInserted(source) || source % width === lane)) continue;
    const index = mask.findIndex(isInserted);
    const inserted = mask.slice(index, mask.findLastIndex(isInserted) + 1);
    if (isIdentityMask(inserted, width)) return { name: "insert", index, length: inserted.length };
  }
  return undefined;
}

/** Returns true if `mask` repeats each lane of the first source the same number of times. */
export function isReplicationMask(mask: ShuffleMask, width: number): boolean {
  const factor = mask.length / width;
  return Number.isInteger(factor) && mask.every((source, lane) => source < 0 || source === Math.floor(lane / factor));
}

/** BasicTTIImplBase::isSplatMask: at least two lanes are defined, and all select the same source lane. */
function isSplatMask(mask: ShuffleMask): boolean {
  const defined = mask.filter((source) => source >= 0);
  return defined.length > 1 && defined.every((source) => source === defined[0]);
}

/** BasicTTIImplBase::improveShuffleKindFromMask. */
export function improveShuffleKind(
  kind: ShuffleKind,
  mask: ShuffleMask,
  width: number,
  detectsAnySplat: boolean,
): ShuffleKind {
  if (kind.name === "one-source" || (kind.name === "two-sources" && mask.every((source) => source < width))) {
    if (isReverseMask(mask, width)) return { name: "reverse" };
    if (isZeroEltSplatMask(mask, width) || (detectsAnySplat && isSplatMask(mask))) return { name: "broadcast" };
    return matchExtractSubvectorMask(mask, width) ?? { name: "one-source" };
  }
  if (kind.name !== "two-sources") return kind;
  const insertion = mask.length > 2 ? matchInsertSubvectorMask(mask, width) : undefined;
  if (insertion?.name === "insert") return insertion.index + insertion.length > width ? kind : insertion;
  if (isSelectMask(mask, width)) return { name: "select" };
  return isTransposeMask(mask, width) ? { name: "transpose" } : (matchSpliceMask(mask, width) ?? kind);
}
