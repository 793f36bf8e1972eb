// PassBuilder's LTO pipelines, restricted to the passes that affect calls, LDS uses and code size. The pass order is
// LLVM's and affects LDS sizes: a variable whose last load is removed after the last GlobalOpt keeps its stores, and
// is therefore still allocated.
import type { ExtensionPoint, OptimizationLevel, Pass } from "@lto-sim/ir";
import type { OptimizerTuning } from "./analysis/target-tuning.ts";
import { createElimAvailExternPass } from "./ipo/elim-avail-extern.ts";
import { isOpenMpDevice } from "./openmp/index.ts";
import { createPassRegistry } from "./pass-registry.ts";

/** Returns the passes that the target adds at the extension point `point`. */
export type ExtensionCallback = (point: ExtensionPoint) => readonly Pass[];

/** Runs `pass` only on OpenMP device modules. For passes that a later pass subsumes, and that only OpenMPOpt depends on. */
function restrictToOpenMp(pass: Pass): Pass {
  return { ...pass, run: (module, run) => (isOpenMpDevice(module) ? pass.run(module, run) : "all") };
}

/** buildLTODefaultPipeline, without the FullLinkTimeOptimizationLast callbacks. */
export function buildFullLtoPipeline(
  level: OptimizationLevel,
  tuning: OptimizerTuning,
  getExtensions: ExtensionCallback,
): Pass[] {
  if (level === 0) return [];
  const { llvmPasses: passes } = createPassRegistry(level, tuning);
  const initialPasses = [passes.inferattrs, passes["openmp-opt"], passes.globaldce];
  if (level === 1) return initialPasses;
  return [
    ...initialPasses,
    ...(tuning.promotesArgumentsEarly ? [passes["function-attrs"], passes.argpromotion, passes.sroa] : []),
    passes.ipsccp,
    passes["called-value-propagation"],
    passes.globalopt,
    passes.deadargelim,
    passes.instcombine,
    ...getExtensions("peephole"),
    // The inliner runs alone here: no function is simplified between one inlining and the next.
    passes.inline,
    ...(tuning.fullLinkRunsCgsccCallbacks ? getExtensions("cgscc-late") : []),
    passes.globalopt,
    passes["openmp-opt"],
    passes.globaldce,
    ...[passes.instcombine, passes.sroa].map(restrictToOpenMp),
    passes["openmp-opt-cgscc"],
    passes.argpromotion,
    passes.gvn,
    passes["infer-alignment"],
    ...getExtensions("scalar-late"),
    // Full LTO never converts available_externally definitions to local ones, whatever `tuning.localCopies` is.
    createElimAvailExternPass({ copiesFunctions: false }),
    passes.globaldce,
  ];
}

/** buildThinLTODefaultPipeline */
export function buildThinLtoPipeline(
  level: OptimizationLevel,
  tuning: OptimizerTuning,
  getExtensions: ExtensionCallback,
): Pass[] {
  const { llvmPasses: passes, prepareInputsPass } = createPassRegistry(level, tuning);
  if (level === 0) return [passes["elim-avail-extern"], passes.globaldce];
  return [
    prepareInputsPass,
    ...getExtensions("early-simplification"),
    passes.ipsccp,
    passes["called-value-propagation"],
    passes.globalopt,
    passes.instcombine,
    ...getExtensions("peephole"),
    passes["always-inline"],
    passes["inliner-wrapper"],
    ...(level === 3 ? [passes.argpromotion] : []),
    ...getExtensions("cgscc-late"),
    passes.deadargelim,
    passes.globalopt,
    passes.globaldce,
    passes["elim-avail-extern"],
    passes.gvn,
    passes["infer-alignment"],
    passes.globaldce,
    ...getExtensions("optimizer-last"),
    passes.globaldce,
  ];
}
