// The roots that LLVM 19's splitter assigns: kernels and uncalled functions, each with its dependencies.

import {
  compareNames,
  type DefinedFunction,
  findSccs,
  getCalledFunction,
  getElement,
  getReferences,
  type Module,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import { SparseNodeSet } from "./node-sets.ts";
import {
  findIndirectCallTargets,
  findNearestSources,
  isEntryFunction,
  type NonCopyableRule,
  NONE,
} from "./split-graph.ts";
import type { CostFunction } from "./splitter.ts";

/** Roots with the same callees share one instance. */
export interface Dependencies {
  /** Excludes indirect call targets, which would be repeated for every kernel that makes an indirect call. */
  readonly nodes: SparseNodeSet;
  readonly needsTargets: boolean;
  /** One non-copyable function among `nodes`, if any. */
  readonly nonCopyable: DefinedFunction | undefined;
  readonly cost: number;
}

export interface Root {
  readonly fn: DefinedFunction;
  readonly node: number;
  readonly dependencies: Dependencies;
  readonly cost: number;
}

/** Nodes are the defined functions, in module order. */
export interface Roots {
  readonly functions: readonly DefinedFunction[];
  /** The possible targets of indirect calls. */
  readonly targets: readonly number[];
  /** In assignment order. */
  readonly roots: readonly Root[];
}

/**
 * Returns each function's callees in first-call order. Node `functions.length` represents indirect calls and inline
 * asm.
 */
function findCalls(
  module: Module,
  functions: readonly DefinedFunction[],
  nodeBySymbol: Map<SymbolId, number>,
): number[][] {
  const calls = functions.map((fn) => {
    const body = fn.body();
    const nodes = getReferences(body).calls.map((call) => {
      const callee = getCalledFunction(module, body, call);
      return callee ? nodeBySymbol.get(callee.symbol) : functions.length;
    });
    return [...new Set(nodes)].filter((node) => node !== undefined);
  });
  return [...calls, []];
}

/**
 * addAllDependencies. A kernel's indirect call adds `targets` but not their callees, and later calls do not traverse
 * them.
 */
function createDependencyCollector(calls: readonly (readonly number[])[], targets: readonly number[]) {
  const unknown = calls.length - 1;
  const isTarget = new Uint8Array(unknown);
  for (const node of targets) isTarget[node] = 1;
  const lastRoot = new Int32Array(unknown).fill(NONE);
  return (root: number, isKernel: boolean): { nodes: number[]; needsTargets: boolean } => {
    const nodes: number[] = [];
    let needsTargets = false;
    const pending = [root];
    for (let caller = pending.pop(); caller !== undefined; caller = pending.pop()) {
      for (const callee of calls[caller] as number[]) {
        if (callee === unknown) needsTargets ||= isKernel;
        else if (lastRoot[callee] !== root && !(needsTargets && isTarget[callee])) {
          lastRoot[callee] = root;
          nodes.push(callee);
          pending.push(callee);
        }
      }
    }
    return { nodes: needsTargets ? nodes.filter((node) => !isTarget[node]) : nodes, needsTargets };
  };
}

export function findRoots(module: Module, getCost: CostFunction, getNonCopyableReason: NonCopyableRule): Roots {
  const functions = module.getDefinedFunctions();
  const nodeBySymbol = new Map(functions.map(({ symbol }, node) => [symbol, node]));
  const targets = findIndirectCallTargets(module).map(({ symbol }) => nodeBySymbol.get(symbol) as number);
  const calls = findCalls(module, functions, nodeBySymbol);
  const collectDependencies = createDependencyCollector(calls, targets);
  const costs = functions.map(getCost);
  const nonCopyableReasons = functions.map(getNonCopyableReason);
  const sumNodeCosts = (nodes: readonly number[]): number => sumBy(nodes, (node) => costs[node] as number);
  const targetsCost = sumNodeCosts(targets);
  const reachesUnknown = findNearestSources(calls, [functions.length]);
  const { sccIndices: componentOf } = findSccs(calls.length, (node) => getElement(calls, node));

  const dependencyCache = new Map<string, Dependencies>();
  const makeRoot = (fn: DefinedFunction): Root => {
    const node = nodeBySymbol.get(fn.symbol) as number;
    const callees = getElement(calls, node);
    // The node at which a traversal enters a cycle matters only if an indirect call can truncate the traversal.
    const isOrderDependent = isEntryFunction(fn) && reachesUnknown[node] !== NONE;
    const key = isOrderDependent ? `calls ${callees.join()}` : callees.map((callee) => componentOf[callee]).join();
    const dependencies = dependencyCache.getOrInsertComputed(key, () => {
      const { nodes, needsTargets } = collectDependencies(node, isEntryFunction(fn));
      const nonCopyable = functions[nodes.find((other) => nonCopyableReasons[other]) ?? NONE];
      const cost = sumNodeCosts(nodes) + (needsTargets ? targetsCost : 0);
      return { nodes: new SparseNodeSet(nodes), needsTargets, nonCopyable, cost };
    });
    return { fn, node, dependencies, cost: getElement(costs, node) + dependencies.cost };
  };

  const kernels = functions.filter(isEntryFunction).map(makeRoot);
  const covered = new Set<SymbolId>();
  for (const fn of functions) for (const { symbol } of getReferences(fn.body()).callees) covered.add(symbol);
  if (kernels.some(({ dependencies }) => dependencies.needsTargets)) {
    for (const node of targets) covered.add(getElement(functions, node).symbol);
  }
  const others = functions.filter((fn) => !isEntryFunction(fn) && !covered.has(fn.symbol)).map(makeRoot);
  const roots = [...kernels, ...others].sort(
    (left, right) => right.cost - left.cost || compareNames(left.fn.name, right.fn.name),
  );
  return { functions, targets, roots };
}
