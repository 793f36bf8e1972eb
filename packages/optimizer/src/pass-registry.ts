// The optimizer's module passes, keyed by their names in LLVM's PassRegistry.def (the names of `opt -passes=`).
import { getReferences, isKernel, type Module, type OptimizationLevel, type SymbolId } from "@lto-sim/ir";
import { computePostOrderSccs } from "./analysis/call-graph-sccs.ts";
import { getDefinition } from "./analysis/definitions.ts";
import type { OptimizerTuning } from "./analysis/target-tuning.ts";
import { createAlwaysInlinerPass } from "./inline/always-inliner.ts";
import { Inliner } from "./inline/inliner.ts";
import { promoteArguments } from "./ipo/argument-promotion.ts";
import { annotateCallees } from "./ipo/called-value-propagation.ts";
import { eliminateDeadArguments } from "./ipo/dead-argument-elimination.ts";
import { createElimAvailExternPass } from "./ipo/elim-avail-extern.ts";
import { addIntrinsicAttributes, inferAttributes } from "./ipo/function-attrs.ts";
import { globalDce } from "./ipo/global-dce.ts";
import { optimizeVariables } from "./ipo/global-opt.ts";
import { createInternalizePass } from "./ipo/internalize.ts";
import { propagateConstants } from "./ipo/ipsccp.ts";
import { createOpenMpOptCgsccPass, createOpenMpOptPass } from "./openmp/index.ts";
import { runAdce } from "./scalar/adce.ts";
import { combineInstructions, runSroa, simplifyFunction, unrollAndFold } from "./scalar/function-simplification.ts";
import { inferAlignment } from "./scalar/infer-alignment.ts";
import { FunctionChangeTracker } from "./utils/function-change-tracker.ts";
import { removeDeadBlocks, removeDeadCode } from "./utils/local.ts";
import { createModulePass } from "./utils/module-pass.ts";

/** DevirtSCCRepeatedPass: the maximum number of times a function is revisited after an indirect call became direct. */
const MAX_DEVIRTUALIZATION_ITERATIONS = 4;

/** Applies `transform` to every item, without short-circuiting. Returns whether any call reported a change. */
function transformEach<T>(items: readonly T[], transform: (item: T) => boolean): boolean {
  return items.filter(transform).length > 0;
}

/**
 * Creates the passes of one pipeline. They share one change tracker, and skip the functions that it considers unchanged
 * since the compile step. Only `inferattrs` and `note-inputs` mark functions as unchanged, so any other pass that runs
 * alone skips none.
 */
export function createPassRegistry(level: OptimizationLevel, tuning: OptimizerTuning) {
  const changeTracker = new FunctionChangeTracker();
  const prepareInputs = (module: Module): boolean => {
    changeTracker.recordInputs(module);
    return addIntrinsicAttributes(module, tuning.pureIntrinsics);
  };
  const simplifyDefinition = (module: Module, symbol: SymbolId): boolean =>
    changeTracker.updateFunction(
      module,
      getDefinition(module, symbol),
      (fn) => simplifyFunction(module, fn, tuning),
      (fn) => runAdce(module, removeDeadBlocks(fn.body())),
    );
  // Only callers read the attributes, so a kernel keeps those of the compile step.
  const inferSccAttributes = (module: Module, scc: readonly SymbolId[]): boolean =>
    scc.map((symbol) => getDefinition(module, symbol)).some((fn) => !isKernel(fn) || !changeTracker.isOptimized(fn)) &&
    inferAttributes(module, scc);
  const runInliner = (module: Module, visitScc: (inliner: Inliner, scc: SymbolId[]) => boolean): boolean => {
    const inliner = new Inliner(module, level, tuning);
    const changed = transformEach(computePostOrderSccs(module), (scc) => {
      const inlinedMandatory = inliner.enterScc(scc);
      return visitScc(inliner, scc) || inlinedMandatory;
    });
    return changed;
  };
  const inlineCalls = (module: Module, inliner: Inliner, symbol: SymbolId): boolean => {
    const before = getDefinition(module, symbol).body();
    if (!inliner.inlineCalls(symbol)) return false;
    changeTracker.recordInlining(module, before, getDefinition(module, symbol).body());
    return true;
  };
  const inlineAndSimplify = (module: Module, inliner: Inliner, symbol: SymbolId): boolean => {
    const countIndirectCalls = (): number => getReferences(getDefinition(module, symbol).body()).unnamedCalls.length;
    let changed = false;
    for (let iteration = 0; iteration <= MAX_DEVIRTUALIZATION_ITERATIONS; iteration++) {
      changed = inlineCalls(module, inliner, symbol) || changed;
      const previousCount = countIndirectCalls();
      inliner.updateUseCounts(getDefinition(module, symbol).body(), -1);
      changed = simplifyDefinition(module, symbol) || changed;
      inliner.updateUseCounts(getDefinition(module, symbol).body(), 1);
      if (countIndirectCalls() >= previousCount) break;
    }
    return changed;
  };

  const llvmPasses = {
    "always-inline": createAlwaysInlinerPass(),
    argpromotion: createModulePass("argpromotion", "ArgumentPromotionPass", (module) =>
      promoteArguments(module, tuning),
    ),
    "called-value-propagation": createModulePass("called-value-propagation", "CalledValuePropagationPass", (module) =>
      annotateCallees(module, changeTracker),
    ),
    deadargelim: createModulePass("deadargelim", "DeadArgumentEliminationPass", (module) =>
      eliminateDeadArguments(module, changeTracker),
    ),
    "elim-avail-extern": createElimAvailExternPass(tuning.localCopies),
    "function-attrs": createModulePass("function-attrs", "PostOrderFunctionAttrsPass", (module) =>
      transformEach(computePostOrderSccs(module), (scc) => inferSccAttributes(module, scc)),
    ),
    globaldce: globalDce,
    globalopt: createModulePass("globalopt", "GlobalOptPass", (module) =>
      optimizeVariables(module, tuning, changeTracker),
    ),
    // Models the whole function simplification pipeline around GVN, followed by function-attrs.
    gvn: createModulePass("gvn", "GVNPass", (module) =>
      transformEach(computePostOrderSccs(module), (scc) => {
        const changed = transformEach(scc, (symbol) => simplifyDefinition(module, symbol));
        return inferSccAttributes(module, scc) || changed;
      }),
    ),
    "infer-alignment": createModulePass("infer-alignment", "InferAlignmentPass", inferAlignment),
    inferattrs: createModulePass("inferattrs", "InferFunctionAttrsPass", prepareInputs),
    inline: createModulePass("inline", "InlinerPass", (module) =>
      runInliner(module, (inliner, scc) =>
        transformEach(scc, (symbol) => inliner.isAlive(symbol) && inlineCalls(module, inliner, symbol)),
      ),
    ),
    // Includes the CGSCC pipeline that PassBuilder nests in the wrapper: function simplification and function-attrs.
    "inliner-wrapper": createModulePass("inliner-wrapper", "ModuleInlinerWrapperPass", (module) =>
      runInliner(module, (inliner, scc) => {
        const changed = transformEach(
          scc,
          (symbol) => inliner.isAlive(symbol) && inlineAndSimplify(module, inliner, symbol),
        );
        const liveSymbols = scc.filter((symbol) => inliner.isAlive(symbol));
        return inferSccAttributes(module, liveSymbols) || changed;
      }),
    ),
    instcombine: createModulePass("instcombine", "InstCombinePass", (module) =>
      changeTracker.updateAllFunctions(
        module,
        (fn) => combineInstructions(module, fn, tuning),
        (fn) => removeDeadCode(module, fn.body()),
      ),
    ),
    // As in `opt`, which preserves no symbol unless it is given a list. A target adds the pass with its own rule.
    internalize: createInternalizePass(() => () => false),
    ipsccp: createModulePass("ipsccp", "IPSCCPPass", (module) => propagateConstants(module, tuning, changeTracker)),
    // The pipelines run it as a part of `gvn` and `inliner-wrapper`.
    "loop-unroll-full": createModulePass("loop-unroll-full", "LoopFullUnrollPass", (module) =>
      changeTracker.updateAllFunctions(module, (fn) => unrollAndFold(module, fn, removeDeadBlocks(fn.body()), tuning)),
    ),
    "openmp-opt": createOpenMpOptPass(tuning.openMp),
    "openmp-opt-cgscc": createOpenMpOptCgsccPass(tuning.openMp),
    sroa: createModulePass("sroa", "SROAPass", (module) =>
      changeTracker.updateAllFunctions(module, (fn) => runSroa(module, fn.body())),
    ),
  };

  return {
    llvmPasses,
    /** The model's own pass for pipelines without `inferattrs`: it initializes the change tracker. */
    prepareInputsPass: createModulePass("note-inputs", "NoteInputsPass", prepareInputs),
  };
}

export type PassName = keyof ReturnType<typeof createPassRegistry>["llvmPasses"];
