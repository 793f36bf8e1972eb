// AMDGPUTargetMachine: pass registration. A placement of LowerModuleLDS is defined solely by its registrations here.

import { AddressSpace, type Global, isDefinedFunction, type Pass, upgradeNvvmAnnotations } from "@lto-sim/ir";
import { PassRegistry, type Target } from "@lto-sim/lto-driver";
import { type CodeObject, emitCode } from "./codegen/emit.ts";
import {
  createExecSyncLoweringPass,
  createLowerLdsPass,
  createPreLoweringPasses,
  createSoftwareLdsPasses,
} from "./codegen/index.ts";
import { createKernargPreloadPass } from "./codegen/kernarg-preload.ts";
import { isDroppedBySelection } from "./codegen/selection.ts";
import { getIncompatibleFeature } from "./codegen/incompatible-functions.ts";
import { createStdparPasses } from "./codegen/stdpar.ts";
import type { Configuration } from "./config/configuration.ts";
import { getOptimizerCallbacks } from "./optimize/callbacks.ts";
import { createOptimizerTuning } from "./optimize/tuning.ts";
import { createPromoteAllocaPass } from "./promote-alloca/index.ts";
import { createSplitter } from "./split.ts";

export function lowersAtEndOfLto({ placement, behaviours }: Configuration): boolean {
  return placement === "lto-last" || (placement === "both" && behaviours.ldsAtEndOfLto);
}

export function lowersAtCodegen({ placement }: Configuration): boolean {
  return placement !== "lto-last";
}

function createPostLoweringPasses(configuration: Configuration): Pass[] {
  if (configuration.codegenOptimization === 0) return [];
  const preload = configuration.behaviours.preloadIsModulePass ? [createKernargPreloadPass(configuration)] : [];
  return [createPromoteAllocaPass(configuration), ...preload];
}

function registerPasses(configuration: Configuration): PassRegistry {
  const registry = new PassRegistry();

  if (configuration.hipStdPar) {
    for (const point of ["early-simplification", "full-lto-last"] as const)
      registry.add(point, ...createStdparPasses(configuration.behaviours));
  }
  registry.add("full-lto-last", ...createSoftwareLdsPasses(configuration));
  // Lowering precedes AMDGPU's internalization, so it still sees the exported functions that are removed afterwards.
  if (lowersAtEndOfLto(configuration)) registry.add("full-lto-last", createLowerLdsPass(configuration));
  // LLVM always runs amdgpu-lower-exec-sync just before lowering, but its effect is observable only without lowering.
  else if (configuration.behaviours.execSyncAtEndOfLto)
    registry.add("full-lto-last", createExecSyncLoweringPass(configuration));
  for (const [point, pass] of getOptimizerCallbacks(configuration)) registry.add(point, pass);

  registry.add("codegen", ...createPreLoweringPasses(configuration), ...createSoftwareLdsPasses(configuration));
  if (lowersAtCodegen(configuration)) registry.add("codegen", createLowerLdsPass(configuration, { verified: false }));
  registry.add("codegen", ...createPostLoweringPasses(configuration));
  return registry;
}

/** LDS has no relocations, and lld itself defines the bounds of the constructor arrays. */
function needsDefinition({ addressSpace, name }: Global): boolean {
  return addressSpace !== AddressSpace.Local && !/^__(init|fini)_array_(start|end)$/.test(name);
}

export function createAmdgpuTarget(configuration: Configuration): Target<CodeObject> {
  return {
    passes: registerPasses(configuration),
    tuning: createOptimizerTuning(configuration),
    splitter: createSplitter(configuration),
    applyReaderUpgrades: (module) =>
      configuration.behaviours.annotatedKernelsBecomePtx ? upgradeNvvmAnnotations(module) : module,
    emit: (module, emitted, run) => emitCode(module, emitted, configuration, run),
    needsDefinition,
    isRelocated: (user, symbol) =>
      !isDefinedFunction(user) ||
      (getIncompatibleFeature(user, configuration) === undefined &&
        !isDroppedBySelection(user.body(), symbol, configuration.codegenOptimization > 0)),
  };
}
