// AMDGPU's splitter since LLVM 20: RecursiveSearchSplitting in AMDGPUSplitModule.cpp.

import { getElement, InputError, isLocal, type Module, sumBy } from "@lto-sim/ir";
import { type Cluster, findClusters } from "./clusters.ts";
import {
  computeClusterCosts,
  computeSupernodeCosts,
  condenseCallGraph,
  type CondensedCallGraph,
  groupFunctionsByPartition,
  listClusterFunctions,
} from "./condensed-call-graph.ts";
import { type ExternalizeOptions, externalizeSharedGlobals } from "./externalize.ts";
import { Packing } from "./packing.ts";
import { buildSplitGraph, createLlvmNonCopyableRule, NONE } from "./split-graph.ts";
import {
  COPY_TO_USERS,
  COPY_WITH_TARGET,
  type CostFunction,
  findUnassignedFunctions,
  type Split,
  type SplitProposal,
} from "./splitter.ts";
import { TournamentTree } from "./tournament-tree.ts";

export interface SearchOptions extends ExternalizeOptions {
  readonly maxDepth?: number;
  readonly largeThreshold?: number;
  readonly mergeThreshold?: number;
  readonly dropsEmptyPartitions: boolean;
}

const MAX_SEARCH_DEPTH = 16;
/**
 * LLVM does not bound the branches that large clusters create past the depth limit, so it can take exponential time.
 */
const MAX_BRANCHES_PAST_LIMIT = 20_000;

interface WorkItem {
  readonly cluster: number;
  readonly cost: number;
  /** The cost of its functions that other clusters also depend on. */
  readonly sharedCost: number;
  /** The cost and the number of its functions that are not entry points. */
  readonly helperCost: number;
  readonly helperCount: number;
  readonly entryCount: number;
}

interface SearchParameters {
  readonly moduleCost: number;
  readonly maxDepth: number;
  readonly largeCost: number;
  readonly mergeRatio: number;
}

/** A branch point whose second alternative has not been explored yet. */
interface Branch {
  readonly position: number;
  readonly partition: number;
  readonly depth: number;
}

/** Returns the cost above which a cluster counts as large. LLVM multiplies in 32-bit floats. */
export function computeLargeCostThreshold(moduleCost: number, count: number, factor = 2): number {
  if (factor === 0) return Infinity;
  return Math.trunc(Math.fround(Math.fround(Math.floor(moduleCost / count)) * Math.fround(factor)));
}

function buildWorkList(
  clusters: readonly Cluster[],
  condensed: CondensedCallGraph,
  weights: Float64Array,
  getCost: CostFunction,
) {
  const costs = computeClusterCosts(condensed, weights);
  const sizes = computeClusterCosts(
    condensed,
    computeSupernodeCosts(condensed, () => 1),
  );
  const items = clusters.map(({ entries }, cluster): WorkItem => ({
    cluster,
    cost: getElement(costs, cluster),
    sharedCost: getElement(costs, cluster) - getElement(weights, cluster),
    helperCost: getElement(costs, cluster) - sumBy(entries, getCost),
    helperCount: getElement(sizes, cluster) - entries.length,
    entryCount: entries.length,
  }));
  return items.sort(
    (left, right) =>
      right.cost - left.cost ||
      right.helperCost - left.helperCost ||
      right.helperCount - left.helperCount ||
      right.entryCount - left.entryCount,
  );
}

/** pickPartition, with an explicit stack of pending branches instead of recursion. */
class RecursiveSearch {
  best: Int32Array;
  isTruncated = false;
  /** The number of branch points on the path to the first proposal. */
  readonly firstDepth: number;
  readonly #items: readonly WorkItem[];
  readonly #packing: Packing;
  readonly #leastLoaded: TournamentTree;
  /** The maximum load, indexed by the number of assigned clusters. */
  readonly #maxLoads: Float64Array;
  readonly #parameters: SearchParameters;
  readonly #branches: Branch[] = [];
  #branchesPastLimit = 0;
  #bestBottleneck = Infinity;
  #bestSize = Infinity;

  constructor(items: readonly WorkItem[], packing: Packing, parameters: SearchParameters) {
    this.#items = items;
    this.#packing = packing;
    this.#leastLoaded = new TournamentTree(packing.loads);
    this.#maxLoads = new Float64Array(items.length + 1);
    this.#parameters = parameters;
    this.best = packing.partitionIndices;
    let assignedCount = this.#searchBranch(0, 0);
    this.firstDepth = this.#branches.length;
    for (let branch = this.#branches.pop(); branch; branch = this.#branches.pop()) {
      while (assignedCount > branch.position) this.#remove(items[--assignedCount] as WorkItem);
      this.#add(assignedCount, branch.partition);
      assignedCount = this.#searchBranch(assignedCount + 1, branch.depth);
    }
  }

  #add(position: number, partition: number): void {
    this.#packing.addCluster((this.#items[position] as WorkItem).cluster, partition);
    this.#maxLoads[position + 1] = Math.max(
      this.#maxLoads[position] as number,
      this.#packing.loads[partition] as number,
    );
    this.#leastLoaded.updateLeaf(partition);
  }

  #remove({ cluster }: WorkItem): void {
    this.#packing.removeCluster(cluster);
    this.#leastLoaded.updateLeaf(this.#packing.partitionIndices[cluster] as number);
  }

  /**
   * Assigns items from `position` until all are assigned or the branch is pruned. Returns the number of assigned items.
   */
  #searchBranch(position: number, depth: number): number {
    for (; position < this.#items.length; position++) {
      if (!this.#canImproveBest(position)) return position;
      const item = this.#items[position] as WorkItem;
      const [first, second] = this.#candidates(item, depth);
      if (second !== undefined) this.#branches.push({ position, partition: second, depth: ++depth });
      this.#add(position, first);
    }
    if (this.#canImproveBest(position)) {
      this.#bestBottleneck = this.#lowestBottleneck(position);
      this.#bestSize = this.#lowestSize();
      this.best = this.#packing.partitionIndices.slice();
    }
    return position;
  }

  #candidates(item: WorkItem, depth: number): [number, number?] {
    const { maxDepth, largeCost, mergeRatio } = this.#parameters;
    const cheapest = this.#leastLoaded.minIndex;
    const pastLimit = depth >= maxDepth;
    if (item.sharedCost === 0 || (pastLimit && item.helperCost <= largeCost)) return [cheapest];
    const [similar, commonCost] = this.#findMostSimilar(item);
    if (similar === NONE || similar === cheapest) return [cheapest];
    if (!pastLimit) return [cheapest, similar];
    if (commonCost / item.helperCost > mergeRatio) return [similar];
    this.isTruncated = ++this.#branchesPastLimit > MAX_BRANCHES_PAST_LIMIT;
    return this.isTruncated ? [cheapest] : [cheapest, similar];
  }

  /** findMostSimilarPartition: ties go to the highest index. */
  #findMostSimilar({ cluster, cost, sharedCost }: WorkItem): [partition: number, commonCost: number] {
    const packing = this.#packing;
    let best = NONE;
    let bestCommon = 0;
    for (let partition = packing.loads.length - 1; partition >= 0 && bestCommon < sharedCost; partition--) {
      if ((packing.loads[partition] as number) <= bestCommon) continue;
      const common = cost - packing.computeAddedCost(cluster, partition);
      if (common > bestCommon) [best, bestCommon] = [partition, common];
    }
    return [best, bestCommon];
  }

  /** Lower bounds on the scores of SplitProposal::calculateScores. They are exact once all clusters are assigned. */
  #lowestBottleneck(assignedCount: number): number {
    const { totalLoad, unassignedCost, loads } = this.#packing;
    return this.#toPercentage(
      Math.max(this.#maxLoads[assignedCount] as number, (totalLoad + unassignedCost) / loads.length),
    );
  }

  #lowestSize(): number {
    return this.#toPercentage(this.#packing.totalLoad + this.#packing.unassignedCost);
  }

  #toPercentage(cost: number): number {
    return Math.ceil((cost / this.#parameters.moduleCost) * 100);
  }

  /** Scores are integer percentages and ties go to the earliest proposal, so most branches are pruned immediately. */
  #canImproveBest(assignedCount: number): boolean {
    const margin = this.#bestBottleneck - this.#lowestBottleneck(assignedCount);
    return margin > 0 || (margin === 0 && this.#lowestSize() < this.#bestSize);
  }
}

export function splitBySearch(source: Module, getCost: CostFunction, options: SearchOptions): Split {
  const { maxDepth = 8, largeThreshold, mergeThreshold = 0.7, dropsEmptyPartitions } = options;
  if (maxDepth > MAX_SEARCH_DEPTH)
    throw new InputError(`[amdgpu-split-module] search depth of ${maxDepth} is too high!`);
  const externalized = externalizeSharedGlobals(source, options);
  const { module } = externalized;
  const aliasPartition = options.keepsAliasesWithTargets ? COPY_WITH_TARGET : COPY_TO_USERS;
  const graph = buildSplitGraph(module, createLlvmNonCopyableRule(externalized));
  const groups = findClusters(graph);
  const condensed = condenseCallGraph(graph, groups);
  const weights = computeSupernodeCosts(condensed, getCost);
  const items = buildWorkList(groups, condensed, weights, getCost);
  const moduleCost = sumBy(graph.functions, getCost);

  const proposeSplit = (count: number): SplitProposal => {
    if (graph.functions.length === 0)
      return { module, groups, partitions: [[]], dropped: [], getPartitionIndex: () => 0 };
    // Partitions fill from the highest index down, so those in excess of the cluster count stay empty.
    const usableCount = Math.min(count, groups.length + 1);
    const largeCost = computeLargeCostThreshold(moduleCost, count, largeThreshold);
    const parameters = { moduleCost, maxDepth, largeCost, mergeRatio: Math.fround(mergeThreshold) };
    const { best, isTruncated, firstDepth } = new RecursiveSearch(
      items,
      new Packing(condensed, weights, usableCount),
      parameters,
    );
    const partitionIndices = best.map((partitionIndex) => partitionIndex + count - usableCount);
    const all = groupFunctionsByPartition(condensed, partitionIndices, count);
    const partitions = dropsEmptyPartitions ? all.filter((functions) => functions.length > 0) : all;
    return {
      module,
      groups,
      partitions,
      dropped: findUnassignedFunctions(module, partitions),
      getPartitionIndex: (global) =>
        global.kind === "alias" ? aliasPartition : global.kind === "variable" && isLocal(global) ? COPY_TO_USERS : 0,
      isTruncated,
      searchSteps: 2 ** Math.min(firstDepth, MAX_SEARCH_DEPTH) * groups.length * graph.functions.length,
    };
  };
  return {
    groups,
    proposeSplit,
    listGroupFunctions: (group) => listClusterFunctions(condensed, [group]),
    computeGroupCosts: (getCost) => computeClusterCosts(condensed, computeSupernodeCosts(condensed, getCost)),
  };
}
