// AMDGPURemoveIncompatibleFunctions: codegen deletes a function that has a feature which its GPU lacks, with only a
// remark, and replaces its address with null.
import { type DefinedFunction, type GlobalFunction } from "@lto-sim/ir";
import type { Configuration } from "../config/configuration.ts";
import { SubtargetTable } from "../config/operation-table.ts";
import { getFunctionGpu, getTargetFeatures } from "../config/function-target.ts";

function findIncompatibleFeature(
  fn: GlobalFunction,
  features: string,
  configuration: Configuration,
): string | undefined {
  const gpu = getFunctionGpu(fn, configuration);
  const table = new SubtargetTable(configuration.release, gpu, gpu.wavefrontSize, true);
  if (gpu.isUnrecognized) return undefined;
  const lacksWave64 = configuration.behaviours.removesUnsupportedWave64 && /^gfx12-?5/.test(gpu.name);
  return features
    .split(",")
    .find(
      (feature) =>
        feature.startsWith("+") &&
        (table.getRejection(`feature.${feature.slice(1)}`) === "removed" ||
          (lacksWave64 && feature === "+wavefrontsize64")),
    );
}

const resultsByConfiguration = new WeakMap<Configuration, Map<string, Map<string, string | undefined>>>();

/** Returns the feature for which codegen deletes `fn`, such as `+wavefrontsize32`. */
export function getIncompatibleFeature(fn: DefinedFunction, configuration: Configuration): string | undefined {
  const features = getTargetFeatures(fn);
  if (!features) return undefined;
  return resultsByConfiguration
    .getOrInsertComputed(configuration, () => new Map())
    .getOrInsertComputed(getFunctionGpu(fn, configuration).name, () => new Map())
    .getOrInsertComputed(features, () => findIncompatibleFeature(fn, features, configuration));
}
