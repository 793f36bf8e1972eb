/**
 * Computes which roots of a graph reach which items. Listing the items per root is quadratic when thousands of kernels
 * reach one indirect call. Instead, root sets propagate along the edges and are shared until they merge, and items with
 * equal root sets form one group.
 */
import { findSccs, getElement } from "@lto-sim/ir";

export interface FlowGraph<Item> {
  readonly successors: readonly (readonly number[])[];
  /** Indexed by node. */
  readonly items: readonly (readonly Item[])[];
}

export interface ReachGroup<Item> {
  /** Node indices, in the order of the `roots` argument. */
  readonly roots: readonly number[];
  readonly items: readonly Item[];
}

/** A bit set of root indices, without leading and trailing zero words. */
interface RootSet {
  readonly firstWord: number;
  readonly words: Int32Array;
}

function unionRootSets(sets: readonly RootSet[]): RootSet {
  const first = getElement(sets, 0);
  if (sets.every((set) => set === first)) return first;
  const distinct = new Set(sets);
  let firstWord = Infinity;
  let endWord = 0;
  for (const set of distinct) {
    firstWord = Math.min(firstWord, set.firstWord);
    endWord = Math.max(endWord, set.firstWord + set.words.length);
  }
  const words = new Int32Array(endWord - firstWord);
  for (const set of distinct) {
    for (let from = 0, to = set.firstWord - firstWord; from < set.words.length; from++, to++) {
      words[to] = (words[to] as number) | (set.words[from] as number);
    }
  }
  // Reuse an equal input set, so that successors keep sharing it.
  const equal = sets.find(
    (set) => set.words.length === words.length && set.words.every((word, i) => word === words[i]),
  );
  return equal ?? { firstWord, words };
}

function listRootIndices({ firstWord, words }: RootSet): number[] {
  const indices: number[] = [];
  words.forEach((word, index) => {
    for (let rest = word; rest !== 0; rest &= rest - 1) {
      indices.push((firstWord + index) * 32 + 31 - Math.clz32(rest & -rest));
    }
  });
  return indices;
}

function propagateRootSets<Item>(graph: FlowGraph<Item>, roots: readonly number[]): Map<Item, RootSet[]> {
  const { members, sccIndices: componentOf } = findSccs(graph.successors.length, (node) =>
    getElement(graph.successors, node),
  );
  const incomingSets = new Map<number, RootSet[]>();
  const propagateSet = (node: number, set: RootSet): void => {
    incomingSets.getOrInsertComputed(getElement(componentOf, node), () => []).push(set);
  };
  roots.forEach((root, rootIndex) =>
    propagateSet(root, { firstWord: rootIndex >> 5, words: Int32Array.of(1 << rootIndex) }),
  );

  const setsByItem = new Map<Item, RootSet[]>();
  for (let component = members.length - 1; component >= 0; component--) {
    const sets = incomingSets.get(component);
    if (!sets) continue;
    const set = unionRootSets(sets);
    for (const node of getElement(members, component)) {
      for (const item of getElement(graph.items, node)) setsByItem.getOrInsertComputed(item, () => []).push(set);
      for (const successor of getElement(graph.successors, node)) propagateSet(successor, set);
    }
    incomingSets.delete(component);
  }
  return setsByItem;
}

/** Groups items by the set of `roots` that reach them. Unreachable items are omitted. */
export function groupByReach<Item>(graph: FlowGraph<Item>, roots: readonly number[]): ReachGroup<Item>[] {
  if (graph.items.every((items) => items.length === 0)) return [];
  const byContent = new Map<string, { roots: number[]; items: Item[] }>();
  const byIdentity = new Map<RootSet, Item[]>();
  const getGroupItems = (set: RootSet): Item[] =>
    byContent.getOrInsertComputed(`${set.firstWord} ${set.words.join()}`, () => ({
      roots: listRootIndices(set).map((rootIndex) => getElement(roots, rootIndex)),
      items: [],
    })).items;
  for (const [item, sets] of propagateRootSets(graph, roots))
    byIdentity.getOrInsertComputed(unionRootSets(sets), getGroupItems).push(item);
  return [...byContent.values()];
}

/** Shortest paths from one root. */
export class PathFinder<Item> {
  readonly #predecessors = new Map<number, number>();
  readonly #nodeByItem = new Map<Item, number>();

  constructor(graph: FlowGraph<Item>, root: number) {
    this.#predecessors.set(root, root);
    for (const node of this.#predecessors.keys()) {
      for (const item of getElement(graph.items, node))
        if (!this.#nodeByItem.has(item)) this.#nodeByItem.set(item, node);
      for (const next of getElement(graph.successors, node))
        if (!this.#predecessors.has(next)) this.#predecessors.set(next, node);
    }
  }

  /** The reachable items, by increasing distance from the root. */
  listItems(): Item[] {
    return [...this.#nodeByItem.keys()];
  }

  /** The nodes from the root to the nearest node that has `item`. Empty if `item` is unreachable. */
  findPath(item: Item): number[] {
    const path: number[] = [];
    for (let node = this.#nodeByItem.get(item); node !== undefined && node !== path.at(-1);) {
      path.push(node);
      node = this.#predecessors.get(node);
    }
    return path.reverse();
  }
}
