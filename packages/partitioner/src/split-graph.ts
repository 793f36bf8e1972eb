import {
  buildCallGraph,
  type CallGraph,
  type CallGraphNode,
  type DefinedFunction,
  findAddressTaken,
  findSccs,
  getElement,
  getReferences,
  hasAttribute,
  isDefinedFunction,
  isKernel,
  isLocal,
  type Module,
} from "@lto-sim/ir";
import type { ExternalizedModule } from "./externalize.ts";
import type { NonCopyableReason } from "./splitter.ts";

/** Returns the reason why `fn` cannot be copied, or undefined if it can. */
export type NonCopyableRule = (fn: DefinedFunction) => NonCopyableReason | undefined;

export const NONE = -1;

/**
 * One numbered node for each defined function, followed by `indirectCallNode`. That node has an edge to every possible
 * indirect call target, which avoids one edge for each pair of call and target.
 */
export interface SplitGraph {
  readonly functions: readonly DefinedFunction[];
  readonly indirectCallNode: number;
  /** Indexed by node, including `indirectCallNode`. */
  readonly callees: readonly (readonly number[])[];
  readonly nonCopyableReasons: readonly (NonCopyableReason | undefined)[];
  /** Indexed by node: a reachable function that makes an indirect call, or `NONE`. */
  readonly indirectCaller: Int32Array;
  /** The entry points, in node order. */
  readonly entries: readonly number[];
}

/** The AMDGPU shader calling conventions, which AMDGPU::isEntryFunctionCC accepts in addition to kernels. */
const SHADER_CONVENTIONS: readonly number[] = [87, 88, 89, 90, 93, 95, 96];

export function isEntryFunction(fn: DefinedFunction): boolean {
  return isKernel(fn) || SHADER_CONVENTIONS.includes(fn.callingConvention);
}

/** isNonCopyable in AMDGPUSplitModule.cpp. */
export function createLlvmNonCopyableRule({ addressUsers }: ExternalizedModule): NonCopyableRule {
  return (fn) => {
    if (isEntryFunction(fn)) return { kind: "kernel" };
    if (isLocal(fn)) return hasAttribute(fn.attributes.function, "nobuiltin") ? { kind: "nobuiltin" } : undefined;
    const takenBy = addressUsers.get(fn.symbol)?.[0];
    return takenBy ? { kind: "address-taken", takenBy } : { kind: "exported" };
  };
}

/**
 * canBeIndirectlyCalled. Unlike in externalization, a call with a mismatched type does not take the callee's address.
 */
export function findIndirectCallTargets(module: Module): DefinedFunction[] {
  const addressUsers = findAddressTaken(module, { ignoreUsedLists: true });
  const isAddressTaken = ({ symbol }: DefinedFunction): boolean =>
    (addressUsers.get(symbol) ?? []).some(
      (user) => !isDefinedFunction(user) || getReferences(user.body()).addressed.includes(symbol),
    );
  return module.getDefinedFunctions().filter((fn) => !isEntryFunction(fn) && (!isLocal(fn) || isAddressTaken(fn)));
}

/**
 * handleCalleesMD: returns the nodes in the `!callees` of `indirectCalls`, or undefined if a call has no valid list.
 */
function getListedCalleeNodes(
  module: Module,
  calls: CallGraph,
  { fn, indirectCalls }: CallGraphNode,
): number[] | undefined {
  const { constants, metadata } = module.context;
  const listed: number[] = [];
  for (const call of indirectCalls) {
    const list = fn.body().attachment(call, "callees");
    if (list === undefined) return undefined;
    const members = metadata.getConstantOperands(list);
    if (members.length < metadata.elements(list).length) return undefined;
    for (const member of members) {
      const symbol = constants.getUnderlyingSymbol(member);
      const node = symbol === undefined ? undefined : calls.nodeIndices.get(symbol);
      if (node !== undefined) listed.push(node);
    }
  }
  return listed;
}

/** Returns, for each node, the nearest of `sources` that it equals or reaches, or `NONE`. */
export function findNearestSources(callees: SplitGraph["callees"], sources: readonly number[]): Int32Array {
  const nearest = new Int32Array(callees.length).fill(NONE);
  if (sources.length === 0) return nearest;
  const callers = callees.map((): number[] => []);
  callees.forEach((list, caller) => list.forEach((callee) => getElement(callers, callee).push(caller)));
  const queue = sources.slice();
  for (const source of sources) nearest[source] = source;
  for (const node of queue) {
    for (const caller of getElement(callers, node)) {
      if (nearest[caller] !== NONE) continue;
      nearest[caller] = getElement(nearest, node);
      queue.push(caller);
    }
  }
  return nearest;
}

/** Only a kernel depends on indirect call targets, because its register count is the maximum over them. */
export function needsIndirectTargets(
  { functions, indirectCaller }: Omit<SplitGraph, "entries">,
  entry: number,
): boolean {
  return indirectCaller[entry] !== NONE && isEntryFunction(getElement(functions, entry));
}

function findReachableNodes(graph: Omit<SplitGraph, "entries">, entries: readonly number[]): Set<number> {
  const reached = new Set(entries);
  if (entries.some((entry) => needsIndirectTargets(graph, entry))) reached.add(graph.indirectCallNode);
  for (const node of reached) for (const callee of getElement(graph.callees, node)) reached.add(callee);
  return reached;
}

function findEntries(graph: Omit<SplitGraph, "entries">): number[] {
  const nodes = [...graph.functions.keys()];
  const isKernelNode = (node: number): boolean => graph.nonCopyableReasons[node]?.kind === "kernel";
  const called = new Uint8Array(graph.indirectCallNode);
  for (const node of nodes) for (const callee of getElement(graph.callees, node)) called[callee] = 1;
  const reachedByKernels = findReachableNodes(graph, nodes.filter(isKernelNode));
  return nodes.filter((node) => isKernelNode(node) || (!called[node] && !reachedByKernels.has(node)));
}

/** SplitGraph::buildGraph. Nodes are numbered as in LLVM, because the numbering breaks ties. */
export function buildSplitGraph(module: Module, getNonCopyableReason: NonCopyableRule): SplitGraph {
  const calls = buildCallGraph(module);
  const functions: DefinedFunction[] = [];
  const numbers = new Int32Array(calls.nodes.length).fill(NONE);
  const getNodeNumber = (index: number): number => {
    if (numbers[index] === NONE) numbers[index] = functions.push(getElement(calls.nodes, index).fn) - 1;
    return getElement(numbers, index);
  };
  const callees = calls.nodes.map((): number[] => []);
  const indirectCallers: number[] = [];
  calls.nodes.forEach((caller, index) => {
    const node = getNodeNumber(index);
    const listed = getListedCalleeNodes(module, calls, caller);
    if (!listed) indirectCallers.push(node);
    callees[node] = (listed?.length ? [...new Set(caller.callees.concat(listed))] : caller.callees).map(getNodeNumber);
  });
  const targets = indirectCallers.length > 0 ? findIndirectCallTargets(module) : [];
  const indirectCallNode =
    callees.push(targets.map((fn) => getNodeNumber(calls.nodeIndices.get(fn.symbol) as number))) - 1;
  const indirectCaller = findNearestSources(callees, indirectCallers);
  const graph = {
    functions,
    indirectCallNode,
    callees,
    nonCopyableReasons: functions.map(getNonCopyableReason),
    indirectCaller,
  };
  return { ...graph, entries: findEntries(graph) };
}

/** Adds one member of each otherwise unreachable call cycle as an entry point. LLVM finds none in such a cycle. */
export function withCycleEntries(graph: SplitGraph): SplitGraph {
  const reached = findReachableNodes(graph, graph.entries);
  if (graph.functions.every((_, node) => reached.has(node))) return graph;
  const entries = graph.entries.slice();
  const { members } = findSccs(graph.indirectCallNode, (node) => getElement(graph.callees, node));
  for (const component of members.toReversed()) {
    if (!reached.has(getElement(component, 0))) entries.push(getElement(component, 0));
    for (const member of component) for (const callee of getElement(graph.callees, member)) reached.add(callee);
  }
  return { ...graph, entries: entries.sort((left, right) => left - right) };
}
