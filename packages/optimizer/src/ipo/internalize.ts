import {
  collectUsedSymbols,
  getComdat,
  type Global,
  isDeclarationForLinker,
  isLocal,
  type Module,
  type Pass,
  withLinkage,
} from "@lto-sim/ir";
import { createModulePass } from "../utils/module-pass.ts";
import { groupComdatMembers } from "./global-dce.ts";

/** Returns a predicate that selects the definitions of `module` that must remain externally visible. */
export type PreserveRule = (module: Module) => (global: Global) => boolean;

/** InternalizePass::internalizeModule. `llvm.compiler.used` keeps a symbol live, but not externally visible. */
function internalizeModule(module: Module, rule: PreserveRule): boolean {
  const used = collectUsedSymbols(module, ["llvm.used"]);
  const mustPreserve = rule(module);
  const isPreserved = (global: Global): boolean =>
    isDeclarationForLinker(global) ||
    global.dllStorage === "dllexport" ||
    (global.kind === "variable" && global.externallyInitialized) ||
    (!isLocal(global) && (global.linkage === "appending" || used.has(global.symbol) || mustPreserve(global)));

  const singletons = [...module.globals()].filter((global) => !getComdat(global)).map((global) => [global]);
  let changed = false;
  for (const group of [...singletons, ...groupComdatMembers(module).values()]) {
    if (group.some(isPreserved)) continue;
    for (const global of group) {
      const comdat = getComdat(global);
      if (isLocal(global) && !comdat) continue;
      const local = isLocal(global) ? global : withLinkage(global, "internal");
      // A comdat with several members still groups them, but is no longer deduplicated against other files.
      const kept = comdat && group.length > 1 ? ({ ...comdat, selection: "nodeduplicate" } as const) : undefined;
      module.set(local.kind === "function" || local.kind === "variable" ? { ...local, comdat: kept } : local);
      changed = true;
    }
  }
  return changed;
}

export function createInternalizePass(rule: PreserveRule): Pass {
  return createModulePass("internalize", "InternalizePass", (module) => internalizeModule(module, rule));
}
