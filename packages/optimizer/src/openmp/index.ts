// OpenMPOptPass. A device link contains the whole OpenMP runtime, with about 2 KB of state in LDS. This pass determines
// each kernel's execution mode, which removes most of the runtime's code and state.
import { type BodyEditor, getIntegerModuleFlag, type Module, type Pass, withBody } from "@lto-sim/ir";
import type { OpenMpOptions } from "../analysis/target-tuning.ts";
import { removeDeadGlobals } from "../ipo/global-dce.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { createModulePass } from "../utils/module-pass.ts";
import { Attributor } from "./attributor.ts";
import { removeRedundantBarriers } from "./barriers.ts";
import { buildCustomStateMachine, forceSingleThreadPerWorkgroup, insertInstructionGuard } from "./execution-mode.ts";
import { deglobalizeLocal, findGlobalizedLocals } from "./globalization.ts";
import { InstructionLiveness } from "./instruction-liveness.ts";
import { createEnvironmentInitializer } from "./kernel-environment.ts";
import { hasParallelRegions, isConvertedToSpmd, KernelInfo, needsStateMachine } from "./kernel-info.ts";
import { internalizeFunctions, removeRuntimeNoInline } from "./preparation.ts";
import type { FunctionState } from "./program-graph.ts";
import { inheritAssumptions, manifestFunction } from "./rewrite.ts";
import { replaceWrappersWithIds } from "./wrapper-ids.ts";

export type { OpenMpOptions };

export function createOpenMpOptPass(options: OpenMpOptions): Pass {
  return createModulePass(
    "openmp-opt",
    "OpenMPOptPass",
    (module) => isOpenMpDevice(module) && optimizeModule(module, options),
  );
}

/** omp::containsOpenMP */
export function containsOpenMp(module: Module): boolean {
  return getIntegerModuleFlag(module, "openmp") !== undefined;
}

/** omp::isOpenMPDevice */
export function isOpenMpDevice(module: Module): boolean {
  return getIntegerModuleFlag(module, "openmp-device") !== undefined;
}

/** OpenMPOptCGSCCPass: repeats the analysis after inlining and its cleanup, with function scope. */
export function createOpenMpOptCgsccPass(options: OpenMpOptions): Pass {
  return createModulePass("openmp-opt-cgscc", "OpenMPOptCGSCCPass", (module) => {
    if (!isOpenMpDevice(module)) return false;
    const attributor = new Attributor(module, "function", options);
    attributor.runToFixpoint();
    commitEdits(module, rewriteFunctions(attributor));
    removeDeadGlobals(module);
    // LLVM does this in every run. It only affects code size, so one run suffices.
    for (const fn of module.getDefinedFunctions().filter(isOptimizable))
      module.set(withBody(fn, removeRedundantBarriers(module, attributor.callProperties, fn)));
    return true;
  });
}

function rewriteFunctions(attributor: Attributor): Map<FunctionState, BodyEditor> {
  const liveness = new InstructionLiveness(attributor);
  return new Map(
    attributor.functionStates.map((functionState) => [
      functionState,
      manifestFunction(attributor, liveness, functionState),
    ]),
  );
}

function commitEdits(module: Module, editors: ReadonlyMap<FunctionState, BodyEditor>): void {
  for (const [{ fn }, editor] of editors) module.set(withBody(fn, editor.finish()));
}

function optimizeModule(module: Module, options: OpenMpOptions): boolean {
  removeRuntimeNoInline(module);
  internalizeFunctions(module);
  const attributor = new Attributor(module, "module", options);
  const kernels = new KernelInfo(attributor);
  attributor.runToFixpoint(() => kernels.updatePlans());

  const locals = findGlobalizedLocals(attributor);

  const editors = rewriteFunctions(attributor);
  const getEditor = (functionState: FunctionState) => editors.get(functionState) as BodyEditor;
  for (const functionState of new Set(kernels.plans.flatMap(({ code }) => [...code.functionStates])))
    inheritAssumptions(getEditor(functionState), functionState);
  const guardedFunctions = new Set(
    kernels.plans
      .filter((plan) => isConvertedToSpmd(plan) && hasParallelRegions(plan))
      .flatMap(({ code }) => [...code.functionStates]),
  );
  for (const functionState of guardedFunctions)
    for (const site of kernels.findGuardedWrites(functionState))
      insertInstructionGuard(module, getEditor(functionState), site);
  for (const local of locals) deglobalizeLocal(module, getEditor(local.functionState), local.functionState.fn, local);
  for (const plan of kernels.plans) {
    const { functionState, environment, configuration } = plan;
    module.set({
      ...environment.variable,
      initializer: createEnvironmentInitializer(module, environment, configuration),
    });
    if (needsStateMachine(plan)) buildCustomStateMachine(module, getEditor(functionState), plan);
    else if (isConvertedToSpmd(plan) && !hasParallelRegions(plan))
      forceSingleThreadPerWorkgroup(module, getEditor(functionState), plan);
  }
  commitEdits(module, editors);
  removeDeadGlobals(module);
  if (kernels.plans.some(needsStateMachine)) replaceWrappersWithIds(module);
  return true;
}
