// A linear time model: each phase's time is the dot product of its features and weights fitted to measured links.

import { type DefinedFunction, hasAttribute, type Module, type OptimizationLevel, sumBy } from "@lto-sim/ir";
import type { SplitProposal } from "@lto-sim/partitioner";
import type { Configuration } from "../config/configuration.ts";
import { getFeatureCounts } from "./features.ts";
import { computeEvictionFactors, getRegisterPressure } from "./register-pressure.ts";
import type { FeatureVector } from "./weights.ts";

export function computeWeightedSum(weights: FeatureVector, features: FeatureVector): number {
  let sum = 0;
  for (const feature in weights) sum += (weights[feature] as number) * (features[feature] ?? 0);
  return sum;
}

export type SlowdownCause = "size" | "long blocks" | "branches" | "spills";

/** Features that are not listed have the cause `size`. */
const CAUSES_BY_FEATURE: Readonly<Record<string, SlowdownCause>> = {
  blockSquares: "long blocks",
  storePairs: "long blocks",
  indexedPairs: "long blocks",
  liveIntoBlocks: "branches",
  laneJoins: "branches",
  overflow: "spills",
  evictions: "spills",
};

export function findMainCause(weights: FeatureVector, features: FeatureVector): SlowdownCause {
  const seconds = { size: 0, "long blocks": 0, branches: 0, spills: 0 };
  let main: SlowdownCause = "size";
  for (const feature in weights) {
    const cause = CAUSES_BY_FEATURE[feature] ?? "size";
    seconds[cause] += (weights[feature] as number) * (features[feature] ?? 0);
    if (seconds[cause] > seconds[main]) main = cause;
  }
  return main;
}

export function isOptimized(fn: DefinedFunction, level: OptimizationLevel): boolean {
  return level > 0 && !hasAttribute(fn.attributes.function, "optnone");
}

/** Returns a function that computes the features of a function in `module`, for code generation above -O0. */
export function createCodegenFeatureExtractor(
  module: Module,
  configuration: Configuration,
): (fn: DefinedFunction) => FeatureVector {
  const getEvictionFactor = computeEvictionFactors(module, configuration);
  return (fn) => {
    const pressure = getRegisterPressure(fn.body());
    const evictions = pressure.evictions && pressure.evictions * getEvictionFactor(fn);
    return Object.assign({}, getFeatureCounts(fn.body()), pressure, { evictions });
  };
}

export const getBodySize = (fn: DefinedFunction): number => fn.body().size;
export const getDebugBodySize = (fn: DefinedFunction): number => (fn.body().hasDebugInfo ? getBodySize(fn) : 0);

/** Each partition is cloned with every declaration, written as bitcode and read again. */
export function getSplitFeatures({ module, partitions, searchSteps = 0 }: SplitProposal): FeatureVector {
  return {
    instructions: sumBy(partitions, (functions) => sumBy(functions, getBodySize)),
    debugInstructions: sumBy(partitions, (functions) => sumBy(functions, getDebugBodySize)),
    partitions: partitions.length,
    declarations: partitions.length * module.size,
    searchSteps,
  };
}
