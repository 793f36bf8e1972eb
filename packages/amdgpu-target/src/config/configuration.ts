import {
  getStringAttribute,
  getTripleGpuName,
  InputError,
  type Module,
  type OptimizationLevel,
  type Release,
  toText,
} from "@lto-sim/ir";
import { type Behaviours, getBehaviours } from "./behaviours.ts";
import { DEFAULT_GPU, findGpu, formatTargetFeatures, type Gpu } from "./gpus.ts";
import { isProcessorKnown } from "./processors.ts";
import type { Settings } from "./settings.ts";

/** `Settings` with all defaults resolved, as the target's passes and models require. */
export interface Configuration extends Omit<Settings, "behaviours" | "gpu" | "codegenOptimization" | "importTuning"> {
  readonly importTuning: Required<Omit<Settings["importTuning"], "instructionLimit">> & Settings["importTuning"];
  readonly behaviours: Behaviours;
  readonly gpu: Gpu;
  /** True if neither the settings nor the inputs specify a GPU. */
  readonly gpuAssumed: boolean;
  /** The features of the link's target ID, as `-mattr` has them. */
  readonly targetFeatures: string;
  readonly codegenOptimization: OptimizationLevel;
}

/** Returns the most frequent `"target-cpu"` among the functions of `modules`, or else in their triple. Device libraries specify none. */
export function detectGpuName(modules: readonly Module[]): string | undefined {
  const names = modules.flatMap((module) => {
    const tripleGpu = getTripleGpuName(module.header.triple);
    return module
      .getDefinedFunctions()
      .flatMap((fn) => getStringAttribute(fn.attributes.function, "target-cpu") || tripleGpu || []);
  });
  const [mostFrequent] = [...Map.groupBy(names, (name) => name).values()].sort(
    (left, right) => right.length - left.length,
  );
  return mostFrequent?.[0] && toText(mostFrequent[0]);
}

/** LLVM ignores a processor that it does not know. A development snapshot, such as ROCm's, may know newer ones. */
function resolveGpuInRelease(gpu: Gpu, release: Release, behaviours: Behaviours, modules: readonly Module[]): Gpu {
  if (isProcessorKnown(gpu.name, release) || modules.some(({ header }) => header.producer.includes("git"))) return gpu;
  return { ...(findGpu("generic", behaviours) as Gpu), name: gpu.name, isUnrecognized: true };
}

export function resolveConfiguration(settings: Settings, modules: readonly Module[]): Configuration {
  const behaviours = getBehaviours(settings.release, settings.behaviours);
  const name = settings.gpu ?? detectGpuName(modules);
  const gpu = findGpu(name ?? DEFAULT_GPU, behaviours);
  if (!gpu) {
    const file = modules.find((module) => detectGpuName([module]) === name)?.header.file;
    throw new InputError(`unknown GPU "${name}"; choose a known one with --mcpu`, file);
  }
  const codegenOptimization = settings.codegenOptimization ?? settings.optimization;
  const {
    forceImportAll = true,
    functionsBecomeLocal = behaviours.thinImportsBecomeLocal,
    ldsBecomesLocal = behaviours.thinImportedLdsBecomesLocal,
  } = settings.importTuning;
  const importTuning = { ...settings.importTuning, forceImportAll, functionsBecomeLocal, ldsBecomesLocal };
  return {
    ...settings,
    importTuning,
    behaviours,
    gpu: resolveGpuInRelease(gpu, settings.release, behaviours, modules),
    gpuAssumed: name === undefined,
    targetFeatures: formatTargetFeatures(settings.gpu),
    codegenOptimization,
  };
}
