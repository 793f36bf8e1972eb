// Reverse post-order and dominators of a graph of numbered blocks.
import { allocateTemporaryArray } from "@lto-sim/ir";

export const NO_BLOCK = -1;

/** The targets of each block's edges, indexed by block. */
export type AdjacencyList = readonly (readonly number[])[];

export function computeReversePostOrder(successors: AdjacencyList, root: number): number[] {
  const order: number[] = [];
  /** Indexed by block: 0 if undiscovered, otherwise 1 plus the number of edges followed. */
  const nextEdges = allocateTemporaryArray(successors.length);
  nextEdges[root] = 1;
  for (const path = [root]; path.length > 0;) {
    const block = path[path.length - 1] as number;
    const edges = successors[block] as readonly number[];
    const index = (nextEdges[block] as number)++ - 1;
    if (index === edges.length) order.push(path.pop() as number);
    else if (nextEdges[edges[index] as number] === 0) {
      nextEdges[edges[index] as number] = 1;
      path.push(edges[index] as number);
    }
  }
  return order.reverse();
}

/** Returns each block's index in `order`, or `NO_BLOCK` if it is absent. */
export function computeRpoIndices(order: readonly number[], count: number): Int32Array {
  const rpoIndices = allocateTemporaryArray(count).fill(NO_BLOCK);
  for (let rpoIndex = 0; rpoIndex < order.length; rpoIndex++) rpoIndices[order[rpoIndex] as number] = rpoIndex;
  return rpoIndices;
}

/** The Cooper-Harvey-Kennedy algorithm. The root and unreachable blocks map to `NO_BLOCK`. */
export function computeImmediateDominators(
  order: readonly number[],
  rpoIndices: Int32Array,
  predecessors: AdjacencyList,
): Int32Array {
  const dominators = allocateTemporaryArray(rpoIndices.length).fill(NO_BLOCK);
  const findCommonDominator = (left: number, right: number): number => {
    while (left !== right) {
      if ((rpoIndices[left] as number) > (rpoIndices[right] as number)) left = dominators[left] as number;
      else right = dominators[right] as number;
    }
    return left;
  };
  for (let changed = true; changed;) {
    changed = false;
    for (let rpoIndex = 1; rpoIndex < order.length; rpoIndex++) {
      const block = order[rpoIndex] as number;
      const sources = predecessors[block] as readonly number[];
      let dominator = NO_BLOCK;
      // Visiting predecessors in reverse keeps a long chain of early exits linear.
      for (let index = sources.length - 1; index >= 0; index--) {
        const from = sources[index] as number;
        if (rpoIndices[from] === 0 || dominators[from] !== NO_BLOCK)
          dominator = dominator === NO_BLOCK ? from : findCommonDominator(dominator, from);
      }
      changed ||= dominators[block] !== dominator;
      dominators[block] = dominator;
    }
  }
  return dominators;
}

export class DominatorTree {
  readonly parents: Int32Array;
  /** A block dominates the `#subtreeSizes[block]` blocks whose preorder indices start at its own. */
  readonly #preorderIndices: Int32Array;
  readonly #subtreeSizes: Int32Array;

  constructor(order: readonly number[], rpoIndices: Int32Array, predecessors: AdjacencyList) {
    const parents = (this.parents = computeImmediateDominators(order, rpoIndices, predecessors));
    const preorderIndices = (this.#preorderIndices = allocateTemporaryArray(rpoIndices.length).fill(NO_BLOCK));
    const subtreeSizes = (this.#subtreeSizes = allocateTemporaryArray(rpoIndices.length));
    for (let rpoIndex = order.length - 1; rpoIndex >= 0; rpoIndex--) {
      const block = order[rpoIndex] as number;
      (subtreeSizes[block] as number)++;
      if (rpoIndex > 0) (subtreeSizes[parents[block] as number] as number) += subtreeSizes[block] as number;
    }
    const nextFree = allocateTemporaryArray(rpoIndices.length);
    for (const block of order) {
      const parent = parents[block] as number;
      preorderIndices[block] = parent === NO_BLOCK ? 0 : (nextFree[parent] as number);
      if (parent !== NO_BLOCK) (nextFree[parent] as number) += subtreeSizes[block] as number;
      nextFree[block] = (preorderIndices[block] as number) + 1;
    }
  }

  dominates(dominator: number, block: number): boolean {
    const distance = (this.#preorderIndices[block] as number) - (this.#preorderIndices[dominator] as number);
    return distance >= 0 && distance < (this.#subtreeSizes[dominator] as number);
  }
}
