// Fits each phase only to the features that can affect its cost, to avoid overfitting.
import { computeWeightedSum, type FeatureVector, type Weights } from "@lto-sim/amdgpu-target";
import { sumBy } from "@lto-sim/ir";
import { fitWeights } from "./regression.ts";
import type { FittedComponent, JobProfile, ModelComponent } from "./samples.ts";
import { CODEGEN_PARTS } from "./trace.ts";

const SIZE_FEATURES = ["functions", "instructions", "debugInstructions"];
const EXPANSION_FEATURES = ["xors", "multiplications", "divisions", "longDivisions", "floatDivisions", "atomics"];

const FEATURES: Readonly<Record<FittedComponent, readonly string[]>> = {
  merge: ["links", "files", "symbols", "instructions", "debugInstructions"],
  optimizeModule: ["functions", "instructions", "inlinedInstructions", "kernels", "openMpInstructions"],
  openMpOpt: ["links", "kernels", "openMpInstructions", "reductionsTimesKernels"],
  inline: ["instructions", "clonedInstructions", "openMpInstructions", "instructionsTimesKernels"],
  memory: [
    "links",
    "symbols",
    "instructions",
    "debugInstructions",
    "openMpKernels",
    "largestFunctions",
    "partitions",
    "copiedInstructions",
    "copiedDebugInstructions",
  ],
  optimize: [
    ...SIZE_FEATURES,
    "blocks",
    "loops",
    "phis",
    "accesses",
    "multiplications",
    "xors",
    "conversions",
    "laneMoves",
  ],
  split: ["starts", "instructions", "debugInstructions", "partitions", "declarations", "searchSteps"],
  codegenO0: [...SIZE_FEATURES, ...EXPANSION_FEATURES, "blocks", "phis", "accesses", "calls"],
  selection: [
    ...SIZE_FEATURES,
    ...EXPANSION_FEATURES,
    "blocks",
    "loops",
    "phis",
    "accesses",
    "calls",
    "storePairs",
    "indexedPairs",
  ],
  scheduling: [
    ...SIZE_FEATURES,
    "blocks",
    "accesses",
    "xors",
    "floatDivisions",
    "blockSquares",
    "storePairs",
    "indexedPairs",
  ],
  coalescing: [...SIZE_FEATURES, "liveIntoBlocks", "laneJoins"],
  allocation: [...SIZE_FEATURES, "overflow", "evictions"],
};

const roundWeight = (value: number): number => Number(value.toPrecision(3));

function sumWeights(parts: readonly FeatureVector[]): FeatureVector {
  const byFeature = Map.groupBy(parts.flatMap(Object.entries<number>), ([feature]) => feature);
  return Object.fromEntries(
    Array.from(byFeature, ([feature, terms]) => [feature, roundWeight(sumBy(terms, ([, weight]) => weight))]),
  );
}

export function fitModel(profiles: readonly JobProfile[]): Weights {
  const getSamples = (requested: ModelComponent) =>
    profiles.flatMap(({ samples }) => samples.filter(({ component }) => component === requested));
  const fitComponents = (...components: readonly FittedComponent[]): FeatureVector =>
    sumWeights(components.map((component) => fitWeights(getSamples(component), FEATURES[component])));
  const fitRatio = (component: ModelComponent, scaled: FeatureVector): number => {
    const samples = getSamples(component);
    return roundWeight(
      sumBy(samples, ({ observed }) => observed) /
        sumBy(samples, ({ featureVector }) => computeWeightedSum(scaled, featureVector)),
    );
  };

  const optimize = fitComponents("optimize");
  const codegen = fitComponents(...CODEGEN_PARTS);
  const { starts: _, ...split } = fitComponents("split");
  return {
    merge: fitComponents("merge"),
    openMpOpt: fitComponents("openMpOpt"),
    inline: fitComponents("inline"),
    optimizeModule: fitComponents("optimizeModule"),
    optimize,
    split,
    codegen,
    codegenO0: fitComponents("codegenO0"),
    memory: fitComponents("memory"),
    ratios: { codegenO1: fitRatio("codegenO1", codegen), optimizeThin: fitRatio("optimizeThin", optimize) },
  };
}
