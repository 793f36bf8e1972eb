import type { Global } from "@lto-sim/ir";
import { DisjointSets } from "./disjoint-sets.ts";
import type { ProgramGraph } from "./program-graph.ts";

/** Requires a set of roots to be in one group. */
export interface GroupingConstraint {
  /** Completes the sentence "These kernels share a group because ...". */
  readonly reason: string;
  /** Every root that reaches one of these globals is in the set. */
  readonly reached: readonly Global[];
  /** Roots that are in the set without their users, which may have copies of them. Other globals are ignored. */
  readonly roots?: readonly Global[];
}

/** Roots that are in one group for every group count. */
export interface RootCluster {
  readonly roots: readonly Global[];
  readonly constraints: readonly GroupingConstraint[];
}

/** Runs in linear time: a global that reaches any constraint is united with its users, instead of listing its roots. */
export function findRootClusters(graph: ProgramGraph, constraints: readonly GroupingConstraint[]): RootCluster[] {
  // Each global has one element for the roots that reach it, and one for itself as a root.
  const symbolCount = graph.module.context.symbols.count;
  const sets = new DisjointSets(2 * symbolCount + constraints.length);
  const getRootElement = ({ symbol }: Global): number => symbolCount + symbol;
  const getConstraintElement = (index: number): number => 2 * symbolCount + index;

  const roots = new Set(graph.roots);
  constraints.forEach((constraint, index) => {
    for (const { symbol } of constraint.reached) sets.unionSets(getConstraintElement(index), symbol);
    for (const root of constraint.roots ?? []) {
      if (roots.has(root)) sets.unionSets(getConstraintElement(index), getRootElement(root));
    }
  });
  for (const global of graph.findUsers(constraints.flatMap(({ reached }) => reached))) {
    for (const user of graph.getUsers(global)) sets.unionSets(global.symbol, user.symbol);
    if (roots.has(global)) sets.unionSets(global.symbol, getRootElement(global));
  }

  const constraintsByLeader = Map.groupBy(constraints, (_, index) => sets.findLeader(getConstraintElement(index)));
  return Array.from(
    Map.groupBy(roots, (root) => sets.findLeader(getRootElement(root))),
    ([leader, members]) => ({ roots: members, constraints: constraintsByLeader.get(leader) ?? [] }),
  );
}
