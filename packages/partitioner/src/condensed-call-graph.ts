/**
 * Listing every function of every cluster costs kernels times callees in space and time. Functions that the same
 * clusters reach are always in the same partitions, so they are merged into one supernode. A call chain below a shared
 * callee becomes one supernode, as do all functions exclusive to one cluster. The supernodes form a small DAG.
 */
import { type DefinedFunction, findSccs, getElement, sumBy } from "@lto-sim/ir";
import type { Cluster } from "./clusters.ts";
import type { SplitGraph } from "./split-graph.ts";
import type { CostFunction } from "./splitter.ts";

/** Supernode `n < clusterCount` holds the functions exclusive to cluster `n`. Every edge leads to a higher index. */
export interface CondensedCallGraph {
  readonly clusterCount: number;
  readonly functions: readonly (readonly DefinedFunction[])[];
  readonly successors: readonly (readonly number[])[];
}

export function condenseCallGraph(graph: SplitGraph, clusters: readonly Cluster[]): CondensedCallGraph {
  const { members, sccIndices: componentOf } = findSccs(graph.callees.length, (node) =>
    getElement(graph.callees, node),
  );
  const functions = clusters.map((): DefinedFunction[] => []);
  const successors = clusters.map((): number[] => []);
  const callersByComponent = new Map<number, Set<number>>();
  const addCaller = (node: number, supernode: number): unknown =>
    callersByComponent.getOrInsertComputed(getElement(componentOf, node), () => new Set<number>()).add(supernode);

  const supernodesByCallers = new Map<string, number>();
  const getSupernode = (callers: number[]): number => {
    if (callers.length === 1) return getElement(callers, 0);
    return supernodesByCallers.getOrInsertComputed(callers.sort((left, right) => left - right).join(), () => {
      for (const caller of callers) getElement(successors, caller).push(functions.length);
      successors.push([]);
      return functions.push([]) - 1;
    });
  };

  clusters.forEach(({ roots }, cluster) => roots.forEach((root) => addCaller(root, cluster)));
  for (let component = members.length - 1; component >= 0; component--) {
    const callers = callersByComponent.get(component);
    if (!callers) continue;
    const supernode = getSupernode([...callers]);
    for (const node of getElement(members, component)) {
      if (node !== graph.indirectCallNode) getElement(functions, supernode).push(getElement(graph.functions, node));
      for (const callee of getElement(graph.callees, node)) addCaller(callee, supernode);
    }
  }
  return { clusterCount: clusters.length, functions, successors };
}

export function computeSupernodeCosts({ functions }: CondensedCallGraph, getCost: CostFunction): Float64Array {
  return Float64Array.from(functions, (members) => sumBy(members, getCost));
}

/** Returns, for each cluster, the total weight of the supernodes that it reaches. */
export function computeClusterCosts({ clusterCount, successors }: CondensedCallGraph, weights: Float64Array): number[] {
  const lastVisitor = new Int32Array(successors.length).fill(-1);
  const sumReachableWeights = (start: number): number => {
    let total = 0;
    const pending = [start];
    for (let supernode = pending.pop(); supernode !== undefined; supernode = pending.pop()) {
      total += weights[supernode] as number;
      for (const next of successors[supernode] as number[]) {
        if (lastVisitor[next] !== start) pending.push(next);
        lastVisitor[next] = start;
      }
    }
    return total;
  };
  // A supernode with one successor needs no traversal: its total is its weight plus the successor's total.
  const needed = new Uint8Array(successors.length).fill(1, 0, clusterCount);
  successors.forEach((list, supernode) => {
    if (needed[supernode] && list.length === 1) needed[getElement(list, 0)] = 1;
  });
  const totals = new Float64Array(successors.length);
  for (let supernode = successors.length - 1; supernode >= 0; supernode--) {
    const list = getElement(successors, supernode);
    if (needed[supernode])
      totals[supernode] =
        list.length === 1
          ? getElement(weights, supernode) + getElement(totals, getElement(list, 0))
          : sumReachableWeights(supernode);
  }
  return [...totals.subarray(0, clusterCount)];
}

/** Returns the functions of each of `count` partitions. `partitionIndices` is indexed by cluster. */
export function groupFunctionsByPartition(
  condensed: CondensedCallGraph,
  partitionIndices: Int32Array,
  count: number,
): DefinedFunction[][] {
  const contents = Array.from({ length: count }, (): number[] => []);
  partitionIndices.forEach((partitionIndex, cluster) => getElement(contents, partitionIndex).push(cluster));
  return contents.map((clusters) => listClusterFunctions(condensed, clusters));
}

/** Returns the functions that `clusters` reach. */
export function listClusterFunctions(condensed: CondensedCallGraph, clusters: readonly number[]): DefinedFunction[] {
  const supernodes = new Set(clusters);
  const functions: DefinedFunction[] = [];
  for (const supernode of supernodes) {
    for (const fn of getElement(condensed.functions, supernode)) functions.push(fn);
    for (const next of getElement(condensed.successors, supernode)) supernodes.add(next);
  }
  return functions;
}
