// Linkage changes for the prevailing and non-prevailing copies of a definition, shared by full LTO and ThinLTO.

import { collectSymbols, type Global, type Module, type SymbolId } from "@lto-sim/ir";

/** The prevailing copy must be emitted even if its module no longer uses it. */
export function markPrevailing(global: Global): Global {
  if (global.linkage === "linkonce") return { ...global, linkage: "weak" };
  return global.linkage === "linkonce_odr" ? { ...global, linkage: "weak_odr" } : global;
}

/** A non-prevailing copy may still be inlined, but is never emitted. */
export function markNonPrevailing(global: Global): Global {
  if (global.kind !== "function" && global.kind !== "variable") return global;
  return { ...global, linkage: "available_externally", comdat: undefined };
}

/** Returns the aliasees. An alias needs an emitted definition, so they cannot become `available_externally`. */
export function collectAliasees(module: Module): Set<SymbolId> {
  return new Set(module.aliases().flatMap(({ target }) => collectSymbols(module.context.constants, target)));
}
