import { isKernel, type Module } from "@lto-sim/ir";
import { containsOpenMp } from "@lto-sim/optimizer";
import type { CostFunction } from "@lto-sim/partitioner";
import type { Configuration } from "../config/configuration.ts";
import { getFeatureCounts } from "./features.ts";
import { computeWeightedSum, getBodySize, isOptimized } from "./model.ts";
import FITTED_WEIGHTS from "./weights.json" with { type: "json" };
import type { FeatureVector } from "./weights.ts";
import { createCodegenEstimator } from "./workload.ts";

/**
 * Predicts the seconds to optimize and compile each function of the unoptimized module `merged`. It ignores
 * `timeScale`, so that a split by these costs is the same on every machine.
 */
export function createBackendCostFunction(merged: Module, configuration: Configuration): CostFunction {
  const { optimization: level } = configuration;
  const codegen = createCodegenEstimator(merged, { ...configuration, timeScale: undefined });
  const runsOpenMpOpt = level > 0 && containsOpenMp(merged);
  return (fn) => {
    const openMpFeatures: FeatureVector = runsOpenMpOpt
      ? { kernels: Number(isKernel(fn)), openMpInstructions: getBodySize(fn) }
      : {};
    const optimizeFeatures = level > 1 && isOptimized(fn, level) ? getFeatureCounts(fn.body()) : {};
    return (
      computeWeightedSum(FITTED_WEIGHTS.openMpOpt, openMpFeatures) +
      computeWeightedSum(FITTED_WEIGHTS.optimize, optimizeFeatures) +
      codegen.getSeconds(fn)
    );
  };
}
