import { type DefinedFunction, getElement } from "@lto-sim/ir";
import { DisjointSets } from "./disjoint-sets.ts";
import { findNearestSources, needsIndirectTargets, NONE, type SplitGraph } from "./split-graph.ts";
import type { Group, NonCopyableDependency, NonCopyableReason } from "./splitter.ts";

export interface Cluster extends Group {
  /** The cluster contains these nodes and all nodes reachable from them. */
  readonly roots: readonly number[];
}

/** Traverses from each entry point. On reaching a node that another entry point visited, unites the two and stops. */
function findSharedDependencies(
  graph: SplitGraph,
  nearestNonCopyable: Int32Array,
  sets: DisjointSets,
): Map<number, Set<number>> {
  const entriesByDependency = new Map<number, Set<number>>();
  const firstVisitor = new Int32Array(graph.callees.length).fill(NONE);
  for (const entry of graph.entries) {
    const pending = needsIndirectTargets(graph, entry) ? [graph.indirectCallNode, entry] : [entry];
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      const visitor = getElement(firstVisitor, node);
      if (nearestNonCopyable[node] === NONE || visitor === entry) continue;
      if (visitor === NONE) {
        firstVisitor[node] = entry;
        for (const callee of getElement(graph.callees, node)) pending.push(callee);
      } else {
        sets.unionSets(entry, visitor);
        const sharedNode = node === graph.indirectCallNode ? node : getElement(nearestNonCopyable, node);
        entriesByDependency
          .getOrInsertComputed(sharedNode, () => new Set<number>())
          .add(visitor)
          .add(entry);
      }
    }
  }
  return entriesByDependency;
}

/** RecursiveSearchSplitting::setupWorkList in linear time: unites entry points that share a non-copyable dependency. */
export function findClusters(graph: SplitGraph): Cluster[] {
  const { functions, nonCopyableReasons, indirectCallNode } = graph;
  const getFunction = (node: number): DefinedFunction => getElement(functions, node);
  const nonCopyable = [...functions.keys()].filter((node) => nonCopyableReasons[node]);
  const nearestNonCopyable = findNearestSources(graph.callees, nonCopyable);
  const sets = new DisjointSets(indirectCallNode);

  const nonCopyableDependencies = new Map<number, NonCopyableDependency[]>();
  for (const [sharedNode, visitors] of findSharedDependencies(graph, nearestNonCopyable, sets)) {
    const entries = [...visitors];
    const dependency = getElement(nearestNonCopyable, sharedNode);
    const callers =
      sharedNode === indirectCallNode
        ? new Set(entries.map((entry) => getElement(graph.indirectCaller, entry)))
        : undefined;
    nonCopyableDependencies
      .getOrInsertComputed(sets.findLeader(getElement(entries, 0)), () => [])
      .push({
        dependency: getFunction(dependency),
        reason: nonCopyableReasons[dependency] as NonCopyableReason,
        indirectCallers: callers && Array.from(callers, getFunction),
        entries: entries.map(getFunction),
      });
  }

  return [...Map.groupBy(graph.entries, (entry) => sets.findLeader(entry))]
    .sort(([left], [right]) => left - right)
    .map(([leader, entries]) => ({
      entries: entries.map(getFunction),
      nonCopyableDependencies: nonCopyableDependencies.get(leader) ?? [],
      roots: entries.some((entry) => needsIndirectTargets(graph, entry)) ? [...entries, indirectCallNode] : entries,
    }));
}
