// Pairs the features of a job's simulated link with the timings of its LLVM link.
import {
  createCodegenFeatureExtractor,
  DEFAULT_SETTINGS,
  type FeatureVector,
  getFeatureCounts,
  getMemoryFeatures,
  getModuleFeatures,
  getSplitFeatures,
  isOpenMpLink,
  isOptimized,
  listInlineItems,
  listMergeItems,
  listOpenMpItems,
  type Phase,
  sumFeatures,
  type Weights,
} from "@lto-sim/amdgpu-target";
import { Context, type Module, readBitcode, sumBy } from "@lto-sim/ir";
import { findEmittedSymbols } from "@lto-sim/lto-driver";
import { prepareLink } from "@lto-sim/simulator";
import type { FitJob } from "./jobs.ts";
import { getTimings, type Timings } from "./measure.ts";
import type { RegressionSample } from "./regression.ts";
import { CODEGEN_PARTS, type CodegenPart } from "./trace.ts";

export type FittedComponent = Exclude<Phase, "codegen"> | CodegenPart | "memory";
/** Samples for a ratio use the features of the phase that the ratio scales. */
export type ModelComponent = FittedComponent | keyof Weights["ratios"];

export interface JobProfile {
  readonly job: FitJob;
  readonly timings: Timings;
  readonly prepared: ReturnType<typeof prepareLink>;
  readonly samples: readonly (RegressionSample & { readonly component: ModelComponent })[];
}

type Row = readonly [ModelComponent, FeatureVector, observed: number];

export const sumSeconds = (times: Readonly<Record<string, number>> = {}): number => sumBy(Object.values(times), Number);

function* generateCodegenRows(
  module: Module,
  { configuration }: JobProfile["prepared"],
  { codegen }: Timings,
): Generator<Row> {
  const level = configuration.codegenOptimization;
  const getFeatures = createCodegenFeatureExtractor(module, configuration);
  const emitted = findEmittedSymbols(module);
  for (const fn of module.getDefinedFunctions()) {
    const parts = codegen[fn.name];
    if (!parts || fn.name === "" || !emitted.has(fn.symbol)) continue;
    if (!isOptimized(fn, level)) yield ["codegenO0", getFeatureCounts(fn.body()), sumSeconds(parts)];
    else if (level === 1) yield ["codegenO1", getFeatures(fn), sumSeconds(parts)];
    else for (const part of CODEGEN_PARTS) yield [part, getFeatures(fn), parts[part]];
  }
}

function* generateRows({ level }: FitJob, prepared: JobProfile["prepared"], timings: Timings): Generator<Row> {
  const { program } = prepared;
  const { optimized, finished, thinModules } = program;
  const getOptimizationRows = (component: ModelComponent, module: Module): Row[] =>
    module
      .getDefinedFunctions()
      .filter((fn) => level > 1 && isOptimized(fn, level) && fn.name in timings.optimize)
      .map((fn) => [component, getFeatureCounts(fn.body()), timings.optimize[fn.name] ?? 0]);

  // Each thread has its own CPU clock, so the start of a ThinLTO backend is not the end of the merge.
  if (thinModules.length === 0) yield ["merge", sumFeatures(listMergeItems(program)), timings.merge];
  for (const [count, bytes] of Object.entries(timings.peakBytes)) {
    const plan = count === "1" ? undefined : program.split?.().proposeSplit(Number(count));
    if (finished)
      yield ["memory", getMemoryFeatures(program, plan?.partitions ?? [finished.getDefinedFunctions()]), bytes];
  }
  // The trace does not distinguish the copies of a function that several ThinLTO modules import.
  if (thinModules.length === 1) yield* thinModules.flatMap((module) => getOptimizationRows("optimizeThin", module));
  if (!optimized || !finished) return;

  const functionRows = getOptimizationRows("optimize", optimized);
  yield* functionRows;
  if (timings.openMpOpt > 0 && isOpenMpLink(program))
    yield ["openMpOpt", sumFeatures(listOpenMpItems(program, level)), timings.openMpOpt];
  if (level > 1) yield ["inline", sumFeatures(listInlineItems(program, level)), timings.inline];
  const remainingSeconds =
    timings.serial -
    timings.merge -
    timings.openMpOpt -
    timings.inline -
    sumBy(functionRows, ([, , seconds]) => seconds);
  yield ["optimizeModule", getModuleFeatures(program, level), Math.max(0, remainingSeconds)];
  for (const [count, seconds] of Object.entries(timings.split)) {
    const plan = program.split?.().proposeSplit(Number(count));
    // The feature `starts` absorbs llvm-split's process startup time, which an in-process split does not have.
    if (plan) yield ["split", { ...getSplitFeatures(plan), starts: 1 }, seconds];
  }
  yield* generateCodegenRows(finished, prepared, timings);
}

export function profileJob(job: FitJob): JobProfile {
  const timings = getTimings(job);
  const context = new Context();
  const inputs = job.inputs.map(({ name, bytes }) => ({ module: readBitcode(bytes, context, { file: name }) }));
  const prepared = prepareLink(inputs, {
    ...DEFAULT_SETTINGS,
    optimization: job.level,
    release: job.release,
    internalize: job.internalize,
  });
  // A link's total weight grows with the square root of its time, so that a few long links do not dominate the fit.
  const sampleWeight = 1 / Math.sqrt(Math.max(1, sumBy(Object.values(timings.codegen), sumSeconds)));
  const samples = Array.from(generateRows(job, prepared, timings), ([component, featureVector, observed]) => ({
    component,
    featureVector,
    observed: component === "memory" ? observed : observed * timings.toReference,
    sampleWeight,
  }));
  return { job, timings, prepared, samples };
}
