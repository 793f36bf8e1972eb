// GCNTargetMachine::getSubtargetImpl: a function's attributes replace the linker's -mcpu and -mattr.
import { getStringAttribute, type GlobalFunction } from "@lto-sim/ir";
import type { Configuration } from "./configuration.ts";
import { findGpu, type Gpu } from "./gpus.ts";

export function getTargetFeatures(fn: GlobalFunction): string | undefined {
  return getStringAttribute(fn.attributes.function, "target-features");
}

/** Consecutive functions nearly always have the same feature string, so the last one stays parsed. */
let latest = { features: "", settings: new Map<string, boolean>() };

/** Returns `true` for `+name`, `false` for `-name`, and undefined if `features` has neither. The last one counts. */
export function getFeatureSetting(features: string | undefined, name: string): boolean | undefined {
  if (!features) return undefined;
  if (features !== latest.features) {
    const settings = new Map(features.split(",").map((feature) => [feature.slice(1), feature.startsWith("+")]));
    latest = { features, settings };
  }
  return latest.settings.get(name);
}

export function getFunctionGpu(fn: GlobalFunction, { gpu, behaviours }: Configuration): Gpu {
  const name = getStringAttribute(fn.attributes.function, "target-cpu") || gpu.name;
  return name === gpu.name ? gpu : (findGpu(name, behaviours) ?? gpu);
}

export function getWavefrontSize(fn: GlobalFunction, gpu: Gpu): number {
  const features = getTargetFeatures(fn);
  if (getFeatureSetting(features, "wavefrontsize64")) return 64;
  return getFeatureSetting(features, "wavefrontsize32") ? 32 : gpu.wavefrontSize;
}
