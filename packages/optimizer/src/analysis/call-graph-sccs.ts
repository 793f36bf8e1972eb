import {
  collectSymbols,
  type DefinedFunction,
  findSccs,
  getElement,
  getGlobalOperands,
  getReferences,
  isDefinedFunction,
  isLocal,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";

/**
 * Returns the call graph's SCCs, callees first. As in LazyCallGraph, the search starts from exported functions, then
 * from functions referenced by initializers, and follows call edges before reference edges.
 */
export function computePostOrderSccs(module: Module): SymbolId[][] {
  const defined = module.getDefinedFunctions();
  const inInitializers = module
    .variables()
    .flatMap(getGlobalOperands)
    .flatMap((id) => collectSymbols(module.context.constants, id).map((symbol) => module.get(symbol)));
  const exported = defined.filter((fn) => !isLocal(fn));
  const functions = [...new Set(exported.concat(inInitializers.filter(isDefinedFunction), defined))];
  const sccs: SymbolId[][] = [];
  for (const outer of findFunctionSccs(functions, true)) {
    for (const scc of outer.length === 1 ? [outer] : findFunctionSccs(outer, false))
      sccs.push(scc.map(({ symbol }) => symbol));
  }
  return sccs;
}

function findFunctionSccs(functions: readonly DefinedFunction[], followsReferences: boolean): DefinedFunction[][] {
  const nodes = new Map<SymbolId, number>();
  functions.forEach(({ symbol }, node) => nodes.set(symbol, node));
  const getSuccessors = (node: number): number[] => {
    const { callees, addressed } = getReferences(getElement(functions, node).body());
    const successors: number[] = [];
    for (const { symbol } of callees) if (nodes.has(symbol)) successors.push(nodes.get(symbol) as number);
    if (!followsReferences) return successors;
    for (const symbol of addressed) if (nodes.has(symbol)) successors.push(nodes.get(symbol) as number);
    return successors;
  };
  // LLVM lists the members of an SCC in reverse discovery order.
  return findSccs(functions.length, getSuccessors).members.map((scc) =>
    scc.map((node) => getElement(functions, node)).reverse(),
  );
}
