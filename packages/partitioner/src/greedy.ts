// AMDGPU's splitter in LLVM 19: doPartitioning in that release's AMDGPUSplitModule.cpp.

import { type DefinedFunction, getElement, isLocal, type Module, sumBy } from "@lto-sim/ir";
import { type ExternalizeOptions, externalizeSharedGlobals } from "./externalize.ts";
import { type Dependencies, findRoots, type Root } from "./greedy-roots.ts";
import { DenseNodeSet, SparseNodeSet } from "./node-sets.ts";
import { computeLargeCostThreshold } from "./recursive-search.ts";
import { createLlvmNonCopyableRule, isEntryFunction, type NonCopyableRule, NONE } from "./split-graph.ts";
import {
  COPY_TO_USERS,
  type CostFunction,
  findUnassignedFunctions,
  type Group,
  type Split,
  type SplitProposal,
} from "./splitter.ts";

export interface GreedyOptions extends ExternalizeOptions {
  readonly largeThreshold?: number;
  readonly mergeThreshold?: number;
}

/** Data shared by all partitions of one proposal. `functions` and `costs` are indexed by node. */
interface SharedNodeData {
  readonly functions: readonly DefinedFunction[];
  readonly costs: readonly number[];
  readonly targets: SparseNodeSet;
}

class Partition {
  readonly functions: DefinedFunction[] = [];
  cost = 0;
  #helperCount = 0;
  readonly #sharedData: SharedNodeData;
  readonly #nodes: DenseNodeSet;

  constructor(shared: SharedNodeData) {
    this.#sharedData = shared;
    this.#nodes = new DenseNodeSet(shared.functions.length);
  }

  addRoot({ node, dependencies }: Root): void {
    this.#nodes.addAll(new SparseNodeSet([node]), this.#count);
    this.#nodes.addAll(dependencies.nodes, this.#count);
    if (dependencies.needsTargets) this.#nodes.addAll(this.#sharedData.targets, this.#count);
  }

  /** Whether calculateOverlap, the intersection over the union of the non-entry functions, exceeds `ratio`. */
  exceedsOverlap({ nodes }: Dependencies, ratio: number): boolean {
    const exceedsRatio = (common: number): boolean =>
      Math.fround(common / (nodes.size + this.#helperCount - common)) > ratio;
    return exceedsRatio(Math.min(nodes.size, this.#helperCount)) && exceedsRatio(this.#nodes.countCommon(nodes));
  }

  readonly #count = (node: number): void => {
    const fn = this.#sharedData.functions[node] as DefinedFunction;
    this.functions.push(fn);
    this.cost += this.#sharedData.costs[node] as number;
    if (!isEntryFunction(fn)) this.#helperCount++;
  };
}

const needsFirstPartition = ({ dependencies }: Root): boolean =>
  dependencies.needsTargets || dependencies.nonCopyable !== undefined;

/** All roots with a non-copyable dependency go to the first partition, so they form one group. */
function makeGroup(
  roots: readonly Root[],
  anyTarget: DefinedFunction | undefined,
  getNonCopyableReason: NonCopyableRule,
): Group {
  const entries = roots.map(({ fn }) => fn);
  const dependency = roots.find(({ dependencies }) => dependencies.nonCopyable)?.dependencies.nonCopyable ?? anyTarget;
  const reason = dependency && getNonCopyableReason(dependency);
  return { entries, nonCopyableDependencies: reason && entries.length > 1 ? [{ dependency, reason, entries }] : [] };
}

export function splitGreedily(source: Module, getCost: CostFunction, options: GreedyOptions): Split {
  const externalized = externalizeSharedGlobals(source, options);
  const { module } = externalized;
  const getNonCopyableReason = createLlvmNonCopyableRule(externalized);
  const { functions, targets, roots } = findRoots(module, getCost, getNonCopyableReason);
  const shared: SharedNodeData = { functions, costs: functions.map(getCost), targets: new SparseNodeSet(targets) };
  const moduleCost = sumBy(shared.costs, (cost) => cost);
  const mergeRatio = Math.fround(options.mergeThreshold ?? 0.8);
  const firstPartitionRoots = roots.filter(needsFirstPartition);
  const independentRoots = roots.filter((root) => !needsFirstPartition(root));
  const groups: Group[] = independentRoots.map(({ fn }) => ({ entries: [fn], nonCopyableDependencies: [] }));
  if (firstPartitionRoots.length > 0)
    groups.push(makeGroup(firstPartitionRoots, functions[targets[0] ?? NONE], getNonCopyableReason));

  const selectPartitions = (root: Root, partitions: readonly Partition[], largeCost: number): Partition[] => {
    if (needsFirstPartition(root)) return [getElement(partitions, 0)];
    const isLarge = root.cost > largeCost && root.dependencies.nodes.size > 0;
    const similar = isLarge ? partitions.filter((other) => other.exceedsOverlap(root.dependencies, mergeRatio)) : [];
    return similar.length > 0 ? similar : [partitions.reduce((best, next) => (next.cost <= best.cost ? next : best))];
  };

  const proposeSplit = (count: number): SplitProposal => {
    const partitionStates = Array.from({ length: count }, () => new Partition(shared));
    const largeCost = computeLargeCostThreshold(moduleCost, count, options.largeThreshold);
    for (const root of roots)
      for (const partition of selectPartitions(root, partitionStates, largeCost)) partition.addRoot(root);
    const partitions = partitionStates.map((partition) => partition.functions);
    return {
      module,
      groups,
      partitions,
      dropped: findUnassignedFunctions(module, partitions),
      getPartitionIndex: (global) => (global.kind === "variable" && isLocal(global) ? COPY_TO_USERS : 0),
    };
  };

  const computeGroupCosts = (getCost: CostFunction): number[] => {
    const costs = functions.map(getCost);
    const sums = new Map<Dependencies, number>();
    const sumDependencyCosts = ({ nodes }: Dependencies): number => {
      let sum = 0;
      nodes.forEach((node) => (sum += costs[node] as number));
      return sum;
    };
    const weights = independentRoots.map(
      ({ node, dependencies }) => getElement(costs, node) + sums.getOrInsertComputed(dependencies, sumDependencyCosts),
    );
    const first = new Partition({ ...shared, costs });
    for (const root of firstPartitionRoots) first.addRoot(root);
    return firstPartitionRoots.length > 0 ? [...weights, first.cost] : weights;
  };
  const listGroupFunctions = (group: number): readonly DefinedFunction[] => {
    const partition = new Partition(shared);
    const root = independentRoots[group];
    for (const member of root ? [root] : firstPartitionRoots) partition.addRoot(member);
    return partition.functions;
  };
  return { groups, proposeSplit, computeGroupCosts, listGroupFunctions };
}
