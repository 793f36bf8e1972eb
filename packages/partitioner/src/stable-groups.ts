/**
 * Divides clusters into groups so that an edit changes few groups. The result depends only on the program and not on
 * earlier links, so a cached link equals a cold one.
 *
 * The clusters are sorted by their main shared callee and then by name, and the costliest range is
 * bisected repeatedly. As in content-defined chunking, a cut is made at the cluster whose name has the lowest hash,
 * among those near the middle. A change of cost therefore moves a cut only if it shifts the middle past that cluster.
 *
 * Neighbours by name are instances of one template. An edit to it then changes few groups, but the errors of their
 * predicted costs add up. Many small groups even that out; a requested count does not, so it sorts by a hash instead.
 */
import { hash } from "node:crypto";
import { compareNames, getElement, type Global, isDefinedFunction, sumBy } from "@lto-sim/ir";
import type { CostFunction } from "./splitter.ts";
import type { ProgramGraph } from "./program-graph.ts";
import type { RootCluster } from "./root-clusters.ts";

/** A cut is near the middle if its costlier side is within this factor of the best cut's. */
const CUT_TOLERANCE = 1.06;
/** Costs are rounded to powers of this factor, so that most edits leave them unchanged. */
const COST_QUANTUM = 1.25;
/** Without a requested count, a group of up to this cost is not bisected: each one costs a process and a module. */
const TARGET_GROUP_SECONDS = 0.5;
/** Nor is one whose halves would together cost more than this factor of it, because of copied callees. */
const MAX_DUPLICATION = 1.15;
const MAX_DEFAULT_GROUP_COUNT = 128;

interface Item {
  readonly cluster: RootCluster;
  readonly sortKey: string;
  readonly cutPriority: string;
}

interface Range {
  readonly items: readonly Item[];
  readonly cost: number;
}

function quantizeCost(seconds: number): number {
  return COST_QUANTUM ** Math.round(Math.log(seconds) / Math.log(COST_QUANTUM));
}

/** An OpenMP kernel's name ends with its line number, which every edit above it changes. */
function getStableName({ name }: Global): string {
  return name.replace(/^__omp_offloading_[\da-f]+_[\da-f]+_(.*)_l\d+(_\d+)?$/s, "$1");
}

class Bisector {
  readonly #graph: ProgramGraph;
  readonly #costs = new Map<Global, number>();

  constructor(graph: ProgramGraph, getCost: CostFunction) {
    this.#graph = graph;
    for (const global of graph.live)
      if (isDefinedFunction(global)) this.#costs.set(global, quantizeCost(getCost(global)));
  }

  createRange(clusters: readonly RootCluster[], isShuffled: boolean): Range {
    const items = clusters.map((cluster): Item => {
      const name = getElement(cluster.roots.map(getStableName).sort(compareNames), 0);
      const cutPriority = hash("sha1", name);
      const sortKey = [this.#findDominantCallee(cluster)?.name, isShuffled ? hash("sha1", cutPriority) : name].join(
        "\0",
      );
      return { cluster, sortKey, cutPriority };
    });
    items.sort((left, right) => compareNames(left.sortKey, right.sortKey));
    return { items, cost: this.#computePrefixCosts(items).at(-1) ?? 0 };
  }

  /** `range` has at least two items. */
  bisect({ items }: Range): [Range, Range] {
    const prefixCosts = this.#computePrefixCosts(items);
    const suffixCosts = this.#computePrefixCosts(items.toReversed()).reverse();
    const cuts = items.slice(1).map(({ cutPriority }, index) => {
      const [leftCost, rightCost] = [getElement(prefixCosts, index), getElement(suffixCosts, index + 1)];
      return { position: index + 1, cutPriority, leftCost, rightCost, maxCost: Math.max(leftCost, rightCost) };
    });
    const limit = CUT_TOLERANCE * cuts.reduce((lowest, { maxCost }) => Math.min(lowest, maxCost), Infinity);
    const { position, leftCost, rightCost } = cuts
      .filter(({ maxCost }) => maxCost <= limit)
      .reduce((best, cut) => (cut.cutPriority < best.cutPriority ? cut : best));
    return [
      { items: items.slice(0, position), cost: leftCost },
      { items: items.slice(position), cost: rightCost },
    ];
  }

  #getCost(global: Global): number {
    return this.#costs.get(global) ?? 0;
  }

  /** Returns the costliest callee with several users, if such callees are a significant part of the cluster's cost. */
  #findDominantCallee({ roots }: RootCluster): Global | undefined {
    const reached = [...this.#graph.findDependencies(roots)];
    const shared = reached.filter((global) => this.#graph.getUsers(global).length > 1);
    const sumCosts = (globals: readonly Global[]): number => sumBy(globals, (global) => this.#getCost(global));
    if (sumCosts(reached) <= MAX_DUPLICATION * (sumCosts(reached) - sumCosts(shared))) return undefined;
    return shared.reduce((best, global) => (this.#getCost(global) > this.#getCost(best) ? global : best));
  }

  /** Returns the cost of each non-empty prefix of `items`, in which every function counts once. */
  #computePrefixCosts(items: readonly Item[]): number[] {
    const seen = new Set<Global>();
    let total = 0;
    return items.map(({ cluster }) => {
      const pending = [...cluster.roots];
      for (let global = pending.pop(); global; global = pending.pop()) {
        if (seen.has(global)) continue;
        seen.add(global);
        total += this.#getCost(global);
        for (const dependency of this.#graph.getDependencies(global)) pending.push(dependency);
      }
      return total;
    });
  }
}

/** Returns at most `count` groups; by default, as many as are worth a process each. `getCost` returns seconds. */
export function createStableGroups(
  graph: ProgramGraph,
  clusters: readonly RootCluster[],
  getCost: CostFunction,
  count?: number,
): RootCluster[][] {
  if (clusters.length === 0) return [];
  const bisector = new Bisector(graph, getCost);
  const ranges = [bisector.createRange(clusters, count !== undefined)];
  const finished = new Set<Range>();
  while (ranges.length < (count ?? MAX_DEFAULT_GROUP_COUNT)) {
    const candidates = ranges.filter((range) => range.items.length > 1 && !finished.has(range));
    if (candidates.length === 0) break;
    const range = candidates.reduce((costliest, other) => (other.cost > costliest.cost ? other : costliest));
    const halves = bisector.bisect(range);
    const isWorthwhile =
      range.cost > TARGET_GROUP_SECONDS && sumBy(halves, ({ cost }) => cost) <= MAX_DUPLICATION * range.cost;
    if (count !== undefined || isWorthwhile) ranges.splice(ranges.indexOf(range), 1, ...halves);
    else finished.add(range);
  }
  return ranges.map(({ items }) => items.map(({ cluster }) => cluster));
}
