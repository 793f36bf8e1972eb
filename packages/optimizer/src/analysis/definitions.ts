import {
  type DefinedFunction,
  findAddressTaken,
  type Global,
  hasAttribute,
  isLocal,
  type Module,
  Op,
  type SymbolId,
} from "@lto-sim/ir";

/** GlobalValue::hasExactDefinition: the definition cannot be replaced, so callers may rely on its behaviour. */
export function hasExactDefinition(global: Global): boolean {
  return isLocal(global) || global.linkage === "external";
}

/** The interprocedural passes follow only `call` instructions, so they do not see the uses that an `invoke` makes. */
function findInvokedFunctions(module: Module): Set<SymbolId | undefined> {
  const bodies = module.getDefinedFunctions().flatMap((fn) => (fn.personality === undefined ? [] : fn.body()));
  return new Set(bodies.flatMap((body) => body.findByOpcode(Op.Invoke).map((invoke) => body.getCalleeSymbol(invoke))));
}

/** canTrackArgumentsInterprocedurally: returns the local functions that are only called directly. */
export function findArgumentTrackedFunctions(module: Module): Set<SymbolId> {
  const untracked = findInvokedFunctions(module).union(findAddressTaken(module));
  const canTrackArguments = (fn: DefinedFunction): boolean =>
    isLocal(fn) && !untracked.has(fn.symbol) && !hasAttribute(fn.attributes.function, "naked");
  return new Set(
    module
      .getDefinedFunctions()
      .filter(canTrackArguments)
      .map((fn) => fn.symbol),
  );
}

export function getDefinition(module: Module, symbol: SymbolId): DefinedFunction {
  return module.get(symbol) as DefinedFunction;
}
