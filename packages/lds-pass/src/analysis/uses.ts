import {
  buildCallGraph,
  type CallGraphNode,
  type DefinedFunction,
  findAddressTaken,
  getReferences,
  type Global,
  type GlobalFunction,
  hasAttribute,
  isIntrinsic,
  isKernel,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import type { LdsVariable } from "./variables.ts";

/** A call whose target LLVM's call graph does not know. It is assumed to reach every address-taken function. */
export type UnknownCall =
  | { readonly kind: "indirect" | "asm" }
  | { readonly kind: "declaration"; readonly callee: GlobalFunction };

export interface FunctionUses {
  readonly fn: DefinedFunction;
  /** The variables that its instructions use directly. */
  readonly variables: readonly LdsVariable[];
  readonly callees: readonly number[];
  readonly unknownCall: UnknownCall | undefined;
  /** The globals whose code or initializer takes its address. */
  readonly addressTakers: readonly Global[];
}

/** The uses and calls that lowering reads from the IR. Functions are indexed in module order. */
export interface UseGraph {
  readonly functions: readonly FunctionUses[];
  readonly indexBySymbol: ReadonlyMap<SymbolId, number>;
  readonly kernels: readonly number[];
}

/**
 * The intrinsics without `nocallback` in Intrinsics.td that occur in AMDGPU code. LLVM ignores their declared
 * attributes.
 */
const INTRINSICS_THAT_CALL_BACK = new RegExp(
  String.raw`^llvm\.(trap|debugtrap|ubsantrap|read_volatile_register|instrprof|mem(cpy|move|set)\.element|amdgcn\.(` +
    String.raw`swmmac|cs\.chain|(call|init)\.whole\.wave|s\.sleep\.var|s\.wait\.event\.export|` +
    String.raw`cluster\.workgroup\.(max\.)?flat|ds\.atomic\.(async\.)?barrier))(\.|$)`,
);

export function mayCallBack(declaration: GlobalFunction): boolean {
  if (isIntrinsic(declaration)) return INTRINSICS_THAT_CALL_BACK.test(declaration.name);
  return !hasAttribute(declaration.attributes.function, "nocallback");
}

function findUnknownCall(
  node: CallGraphNode,
  callbackDeclarations: ReadonlySet<GlobalFunction>,
): UnknownCall | undefined {
  if (node.indirectCalls.length > 0) return { kind: "indirect" };
  if (node.callsAsm) return { kind: "asm" };
  const callee = node.declaredCallees.find((declaration) => callbackDeclarations.has(declaration));
  return callee && { kind: "declaration", callee };
}

export function buildUseGraph(module: Module, variables: ReadonlyMap<SymbolId, LdsVariable>): UseGraph {
  const { nodes, nodeIndices: nodeOf } = buildCallGraph(module);
  const takers = findAddressTaken(module, { ignoreUsedLists: true });
  const callbackDeclarations = new Set(module.functions().filter((fn) => !fn.body && mayCallBack(fn)));
  const functions = nodes.map((node): FunctionUses => ({
    fn: node.fn,
    variables: getReferences(node.fn.body())
      .addressed.filter((symbol) => variables.has(symbol))
      .map((symbol) => variables.get(symbol) as LdsVariable),
    callees: node.callees,
    unknownCall: findUnknownCall(node, callbackDeclarations),
    addressTakers: (isKernel(node.fn) ? undefined : takers.get(node.fn.symbol)) ?? [],
  }));
  const kernels = [...nodes.keys()].filter((index) => isKernel(nodes[index]?.fn));
  return { functions, indexBySymbol: nodeOf, kernels };
}
