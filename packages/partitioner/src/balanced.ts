/**
 * lto-sim's own splitter. It minimizes the maximum partition cost and keeps each kernel with all its possible callees,
 * so LDS usage equals that of an unsplit link and no callee is external.
 *
 * Clusters are assigned in descending cost order, each to the partition that minimizes `load + cohesion * added cost`.
 * Cohesion 1 only balances load; a high cohesion keeps kernels with their shared callees even in a more loaded
 * partition. Each of `COHESIONS` is tried, and local search with moves and swaps improves the best packing.
 */
import {
  type DefinedFunction,
  getElement,
  type GlobalAlias,
  type GlobalVariable,
  isInterposable,
  isLocal,
  type Module,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import { resolveAlias } from "./aliases.ts";
import { findClusters } from "./clusters.ts";
import {
  computeClusterCosts,
  computeSupernodeCosts,
  condenseCallGraph,
  groupFunctionsByPartition,
  listClusterFunctions,
} from "./condensed-call-graph.ts";
import { type ExternalizedModule, externalizeGlobal, externalizeSharedGlobals } from "./externalize.ts";
import { Packing } from "./packing.ts";
import { buildSplitGraph, isEntryFunction, type NonCopyableRule, withCycleEntries } from "./split-graph.ts";
import { COPY_TO_USERS, type CostFunction, type Group, type Split, type SplitProposal } from "./splitter.ts";

export interface BalancedOptions {
  /** Whether each partition may have its own copy of `variable`, because no two kernels share an instance. */
  readonly isPerKernel: (variable: GlobalVariable) => boolean;
  /** Another split of the module, whose assignment of kernels is kept unless this splitter's is clearly faster. */
  readonly baseline?: Split;
}

/** A smaller predicted gain over the baseline is within the error of the costs, and is often a loss in practice. */
const MIN_GAIN_OVER_BASELINE = 1.25;
const COHESIONS = [1, 2, 4, 8, 32, 256];
/** In units of `Packing.stepCount`; corresponds to tens of milliseconds. */
const MAX_LOCAL_SEARCH_STEPS = 1_000_000;
/** A smaller improvement is far below the error of any cost model. */
const IMPROVEMENT_RATIO = 0.998;

/** An exported function can be copied with local linkage, unless it is address-taken or interposable. */
function createBalancedNonCopyableRule({ addressUsers }: ExternalizedModule): NonCopyableRule {
  return (fn) => {
    if (isEntryFunction(fn)) return { kind: "kernel" };
    const takenBy = addressUsers.get(fn.symbol)?.[0];
    if (takenBy) return { kind: "address-taken", takenBy };
    return isInterposable(fn) ? { kind: "exported" } : undefined;
  };
}

/** Each cluster's cost including all reachable functions, and the cost of those that no other cluster reaches. */
interface ClusterCosts {
  readonly inclusive: readonly number[];
  readonly exclusive: Float64Array;
}

function packClusters(packing: Packing, order: readonly number[], costs: ClusterCosts, cohesion: number): Packing {
  const { loads } = packing;
  for (const cluster of order) {
    const minAddedScore = cohesion * getElement(costs.exclusive, cluster);
    let best = 0;
    let bestScore = Infinity;
    for (let partition = 0; partition < loads.length; partition++) {
      const load = loads[partition] as number;
      if (load + minAddedScore >= bestScore) continue;
      const added = load === 0 ? getElement(costs.inclusive, cluster) : packing.computeAddedCost(cluster, partition);
      if (load + cohesion * added < bestScore) [best, bestScore] = [partition, load + cohesion * added];
    }
    packing.addCluster(cluster, best);
  }
  return packing;
}

/**
 * Prefers the lower maximum load. Ties go to the lower sum of squared loads, in case the largest cost is overestimated.
 */
function selectBetterPacking(first: Packing, second: Packing): Packing {
  const sumSquaredLoads = ({ loads }: Packing): number => sumBy(loads, (load) => load * load);
  const ratio = second.getMaxLoad() / first.getMaxLoad();
  const isTie = ratio >= IMPROVEMENT_RATIO && ratio <= 1 / IMPROVEMENT_RATIO;
  return (isTie ? sumSquaredLoads(second) < sumSquaredLoads(first) : ratio < 1) ? second : first;
}

/** Moves `cluster` to `target`, and `other` the opposite way. Reverts both unless both loads end below `limit`. */
function tryExchange(packing: Packing, cluster: number, target: number, other: number | undefined, limit: number) {
  const source = getElement(packing.partitionIndices, cluster);
  const assignClusters = (clusterPartition: number, otherPartition: number): void => {
    packing.removeCluster(cluster);
    packing.addCluster(cluster, clusterPartition);
    if (other === undefined) return;
    packing.removeCluster(other);
    packing.addCluster(other, otherPartition);
  };
  assignClusters(target, source);
  const improved = getElement(packing.loads, source) < limit && getElement(packing.loads, target) < limit;
  if (!improved) assignClusters(source, target);
  return improved;
}

function* generateExchanges(packing: Packing, order: readonly number[]): Generator<[number, number, number?]> {
  const bottleneck = packing.loads.indexOf(packing.getMaxLoad());
  const byPartition = Map.groupBy(order, (cluster) => getElement(packing.partitionIndices, cluster));
  const bottleneckClusters = byPartition.get(bottleneck) ?? [];
  const targets = [...packing.loads.keys()].filter((partition) => partition !== bottleneck);
  for (const cluster of bottleneckClusters) for (const target of targets) yield [cluster, target];
  for (const cluster of bottleneckClusters) {
    for (const target of targets) for (const other of byPartition.get(target) ?? []) yield [cluster, target, other];
  }
}

function runLocalSearch(packing: Packing, order: readonly number[], lowerBound: number): void {
  const lastStep = packing.stepCount + MAX_LOCAL_SEARCH_STEPS;
  const tryImprove = (limit: number): boolean => {
    for (const [cluster, target, other] of generateExchanges(packing, order)) {
      if (packing.stepCount > lastStep) break;
      if (tryExchange(packing, cluster, target, other, limit)) return true;
    }
    return false;
  };
  for (let improved = true; improved;) {
    const limit = packing.getMaxLoad() * IMPROVEMENT_RATIO;
    improved = limit > lowerBound && tryImprove(limit);
  }
}

/** Puts each group into the partition in which `proposal` has its first entry point. */
function packAsProposed(packing: Packing, groups: readonly Group[], proposal: SplitProposal): Packing {
  const partitionIndices = mapSymbolsToPartitions(proposal.partitions);
  groups.forEach(({ entries }, cluster) =>
    packing.addCluster(cluster, partitionIndices.get(getElement(entries, 0).symbol) ?? 0),
  );
  return packing;
}

function mapSymbolsToPartitions(partitions: SplitProposal["partitions"]): Map<SymbolId, number> {
  return new Map(partitions.flatMap((functions, index) => functions.map(({ symbol }) => [symbol, index])));
}

/** Assigns an alias to the partition of its target, and every other non-local variable to the first partition. */
function createDataPartitionLookup(
  module: Module,
  partitions: readonly (readonly DefinedFunction[])[],
): SplitProposal["getPartitionIndex"] {
  const partitionBySymbol = mapSymbolsToPartitions(partitions);
  return (global: GlobalVariable | GlobalAlias) => {
    if (isLocal(global)) return COPY_TO_USERS;
    const target = global.kind === "variable" ? undefined : resolveAlias(module, global).target;
    return (target && partitionBySymbol.get(target.symbol)) ?? 0;
  };
}

export function splitBalanced(
  source: Module,
  getCost: CostFunction,
  { isPerKernel, baseline }: BalancedOptions,
): Split {
  const externalized = externalizeSharedGlobals(source, { externalizeGlobals: false });
  const { module } = externalized;
  const aliased = new Set(module.aliases().map((alias) => resolveAlias(module, alias).target?.symbol));
  for (const variable of module.variables()) {
    if (!isPerKernel(variable) || aliased.has(variable.symbol)) externalizeGlobal(module, variable);
  }
  for (const alias of module.aliases()) externalizeGlobal(module, alias);

  const graph = withCycleEntries(buildSplitGraph(module, createBalancedNonCopyableRule(externalized)));
  const groups = findClusters(graph);
  const condensed = condenseCallGraph(graph, groups);
  const weights = computeSupernodeCosts(condensed, getCost);
  const costs = computeClusterCosts(condensed, weights);
  const order = [...groups.keys()].sort((left, right) => getElement(costs, right) - getElement(costs, left));
  const cohesions = condensed.functions.length > groups.length ? COHESIONS : [1];

  const proposeSplit = (count: number): SplitProposal => {
    const usableCount = Math.max(1, Math.min(count, groups.length));
    const packing = cohesions
      .map((cohesion) =>
        packClusters(
          new Packing(condensed, weights, usableCount),
          order,
          { inclusive: costs, exclusive: weights },
          cohesion,
        ),
      )
      .reduce(selectBetterPacking);
    const meanLoad = weights.reduce((sum, weight) => sum + weight, 0) / usableCount;
    runLocalSearch(packing, order, Math.max(meanLoad, costs[order[0] ?? 0] ?? 0));
    const original =
      baseline && packAsProposed(new Packing(condensed, weights, count), groups, baseline.proposeSplit(count));
    const chosen =
      original && original.getMaxLoad() < MIN_GAIN_OVER_BASELINE * packing.getMaxLoad() ? original : packing;
    const all = groupFunctionsByPartition(condensed, chosen.partitionIndices, chosen.loads.length);
    const partitions = groups.length === 0 ? all : all.filter((functions) => functions.length > 0);
    return {
      module,
      groups,
      partitions,
      dropped: [],
      getPartitionIndex: createDataPartitionLookup(module, partitions),
      localizesCopies: true,
    };
  };
  return {
    groups,
    proposeSplit,
    listGroupFunctions: (group) => listClusterFunctions(condensed, [group]),
    computeGroupCosts: (getCost) => computeClusterCosts(condensed, computeSupernodeCosts(condensed, getCost)),
  };
}
