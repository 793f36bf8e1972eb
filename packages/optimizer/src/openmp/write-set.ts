import { type Access, type Leaf, WriteSet } from "./program-graph.ts";

/** Shared by all links, so it must never be mutated. */
export const NO_WRITES = new WriteSet([]);

export function createUnion(sets: readonly WriteSet[]): WriteSet {
  const parts = sets.filter((set) => set !== NO_WRITES);
  return parts.length > 1 ? new WriteSet(parts) : (parts[0] ?? NO_WRITES);
}

export function joinSets(first: WriteSet, second: WriteSet): WriteSet {
  return first === NO_WRITES ? second : second === NO_WRITES ? first : new WriteSet([first, second]);
}

export function getLeafWrite({ leaf }: WriteSet): Access {
  return (leaf as Leaf).write;
}
