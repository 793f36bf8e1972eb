import {
  type DefinedFunction,
  getComdat,
  getReferencedSymbols,
  hasAttribute,
  isDefinedFunction,
  isDiscardableIfUnused,
  type Module,
  type Pass,
  type SymbolId,
  withBody,
} from "@lto-sim/ir";
import { computePostOrderSccs } from "../analysis/call-graph-sccs.ts";
import { findCallsToDefinitions, getDefinedCallee } from "../analysis/call-sites.ts";
import { groupComdatMembers } from "../ipo/global-dce.ts";
import type { CloningOptions } from "../scalar/fold-state.ts";
import { createModulePass } from "../utils/module-pass.ts";
import { CloneBudget } from "./clone-budget.ts";
import { cloneAndPruneFunction, FunctionInliner } from "./inline-function.ts";
import { isInlineViable, isMandatoryInline } from "./inline-legality.ts";

function inlineMandatoryCalls(
  module: Module,
  caller: DefinedFunction,
  budget: CloneBudget,
  cloning: CloningOptions,
): boolean {
  const body = caller.body();
  let functionInliner: FunctionInliner | undefined;
  for (const call of findCallsToDefinitions(module, body)) {
    const callee = getDefinedCallee(module, body, call);
    if (!callee || !isMandatoryInline(module, body, call) || !isInlineViable(module, callee, callee.body())) continue;
    if (!budget.consumeInstructions(callee.body().size)) break;
    functionInliner ??= new FunctionInliner(module, body);
    functionInliner.inlineCall(
      call,
      callee,
      cloneAndPruneFunction(module, callee, functionInliner.getArguments(call), cloning),
    );
  }
  if (functionInliner) module.set(withBody(caller, functionInliner.finishBody()));
  return functionInliner !== undefined;
}

/** Deletes the unreferenced `candidates`. A comdat member is deleted only if the whole comdat is. */
function deleteUnusedCandidates(module: Module, candidates: ReadonlySet<SymbolId>): boolean {
  const live = new Set(
    Array.from(module.globals(), ({ symbol }) => symbol).filter((symbol) => !candidates.has(symbol)),
  );
  const comdats = groupComdatMembers(module);
  for (const symbol of live) {
    const global = module.get(symbol);
    if (!global) continue;
    for (const referenced of getReferencedSymbols(module, global)) live.add(referenced);
    for (const member of comdats.get(getComdat(global)?.name) ?? []) live.add(member.symbol);
  }
  const unused = [...candidates].filter((symbol) => !live.has(symbol));
  for (const symbol of unused) module.delete(symbol);
  return unused.length > 0;
}

/** AlwaysInlineImpl */
function runAlwaysInliner(module: Module, cloning: CloningOptions): boolean {
  const defined = module.getDefinedFunctions();
  const hasMandatoryCall = (fn: DefinedFunction): boolean => {
    const body = fn.body();
    return findCallsToDefinitions(module, body).some(
      (call) => getDefinedCallee(module, body, call) && isMandatoryInline(module, body, call),
    );
  };
  let changed = false;
  if (defined.some(hasMandatoryCall)) {
    const budget = new CloneBudget(module);
    for (const symbol of computePostOrderSccs(module).flat()) {
      const caller = module.get(symbol);
      if (isDefinedFunction(caller) && inlineMandatoryCalls(module, caller, budget, cloning)) changed = true;
    }
  }
  const marked = defined.filter(
    (fn) => hasAttribute(fn.attributes.function, "alwaysinline") && isDiscardableIfUnused(fn),
  );
  return (marked.length > 0 && deleteUnusedCandidates(module, new Set(marked.map((fn) => fn.symbol)))) || changed;
}

export function createAlwaysInlinerPass(cloning: CloningOptions = {}): Pass {
  return {
    ...createModulePass("always-inline", "AlwaysInlinerPass", (module) => runAlwaysInliner(module, cloning)),
    title: "Inliner for always_inline functions",
  };
}
