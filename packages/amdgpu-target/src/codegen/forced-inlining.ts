/** The two inlining passes that codegen runs at every optimization level. They can expose new LDS uses to a kernel. */
import {
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  hasAttribute,
  isDefinedFunction,
  type Module,
  type Pass,
  replaceGlobals,
} from "@lto-sim/ir";
import { CODE_CHANGES, formatGlobalName, LOWERINGS } from "@lto-sim/lds-pass";
import { createAlwaysInlinerPass } from "@lto-sim/optimizer";
import type { Behaviours } from "../config/behaviours.ts";

/** AMDGPUAlwaysInline. With LDS lowering enabled, it only replaces internal function aliases with their aliasees. */
export const resolveFunctionAliasesPass: Pass = {
  name: "amdgpu-always-inline",
  className: "AMDGPUAlwaysInlinePass",
  title: "AMDGPU Inline All Functions",
  run(module) {
    const { constants } = module.context;
    const aliases = module.aliases().filter(({ kind, linkage, target }) => {
      const aliasee = constants.getSymbol(target);
      const isFunction = aliasee !== undefined && module.get(aliasee)?.kind === "function";
      return kind === "alias" && linkage === "internal" && isFunction;
    });
    if (aliases.length === 0) return "all";
    replaceGlobals(module, new Map(aliases.map((alias) => [module.getAddress(alias), alias.target])));
    for (const { symbol } of aliases) module.delete(symbol);
    return "none";
  },
};

function describeInlining(before: Module, caller: DefinedFunction): string {
  const body = caller.body();
  const callees = getReferences(body).calls.flatMap((call) => getCalledFunction(before, body, call) ?? []);
  const names = new Set(
    callees.filter((fn) => hasAttribute(fn.attributes.function, "alwaysinline")).map(formatGlobalName),
  );
  return `always-inline moved the code of ${[...names].join(", ") || "a callee"} into ${formatGlobalName(caller)}`;
}

/** Wraps the always-inliner to record in `CODE_CHANGES` which functions it changed after an LDS lowering run. */
export function createForcedInliningPass(behaviours: Behaviours): Pass {
  const inliner = createAlwaysInlinerPass({ foldsImpliedComparisons: behaviours.inlinerFoldsImpliedComparisons });
  return {
    ...inliner,
    run(module, run) {
      const before = module.passRecords.get(LOWERINGS).length > 0 ? module.clone() : undefined;
      const preserved = inliner.run(module, run);
      if (!before || preserved === "all") return preserved;
      for (const caller of before.getDefinedFunctions()) {
        const after = module.get(caller.symbol);
        if (!isDefinedFunction(after) || after.body() === caller.body()) continue;
        module.passRecords.add(CODE_CHANGES, { fn: caller.symbol, description: describeInlining(before, caller) });
      }
      return preserved;
    },
  };
}
