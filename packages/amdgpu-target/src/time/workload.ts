// The predicted time of each task of a link, scaled by `timeScale` if the machine is calibrated.

import { type DefinedFunction, type Module, sumBy, type SymbolId } from "@lto-sim/ir";
import { findEmittedSymbols, type PreSplitProgram } from "@lto-sim/lto-driver";
import type { CostFunction, SplitProposal } from "@lto-sim/partitioner";
import type { Configuration } from "../config/configuration.ts";
import { getFeatureCounts } from "./features.ts";
import { getMemoryFeatures } from "./memory.ts";
import {
  computeWeightedSum,
  createCodegenFeatureExtractor,
  findMainCause,
  getSplitFeatures,
  isOptimized,
  type SlowdownCause,
} from "./model.ts";
import {
  getModuleFeatures,
  listInlineItems,
  listMergeItems,
  listOpenMpItems,
  type PhaseItem,
} from "./serial-features.ts";
import FITTED_WEIGHTS from "./weights.json" with { type: "json" };
import type { FeatureVector, Weights } from "./weights.ts";

export interface Step {
  readonly name: string;
  readonly seconds: number;
}

export interface SerialPhase extends Step {
  readonly name: "merge" | "openmp-opt" | "inline" | "optimize";
  /** The files or functions that `seconds` is attributed to. */
  readonly items: readonly (Omit<PhaseItem, "features"> & { readonly seconds: number })[];
}

export interface TimeEstimator {
  readonly getSeconds: CostFunction;
  readonly getCause: (fn: DefinedFunction) => SlowdownCause;
}

/** The functions that one thread compiles. */
export interface Task extends Step, TimeEstimator {
  readonly functions: readonly DefinedFunction[];
}

export interface Workload {
  /** The steps before the split. */
  readonly serial: readonly SerialPhase[];
  /** The unsplit full-LTO module; undefined if every input uses ThinLTO. */
  readonly unsplitTask?: Task;
  readonly backends: readonly Task[];
  /** `tasks` run at the same time. */
  predictPeakBytes(tasks: readonly Task[]): number;
  createSplitTasks(plan: SplitProposal): { readonly seconds: number; readonly partitions: readonly Task[] };
}

/** Estimates code generation time for each function of `module`; 0 for a function that is not emitted. */
export function createCodegenEstimator(
  module: Module,
  configuration: Configuration,
  weights: Weights = FITTED_WEIGHTS,
): TimeEstimator {
  const { codegenOptimization: level, timeScale = 1 } = configuration;
  const emitted = findEmittedSymbols(module);
  const getFeatures = createCodegenFeatureExtractor(module, configuration);
  const getTerms = (fn: DefinedFunction): [weights: FeatureVector, features: FeatureVector, scale: number] =>
    isOptimized(fn, level)
      ? [weights.codegen, getFeatures(fn), level === 1 ? weights.ratios.codegenO1 : 1]
      : [weights.codegenO0, getFeatureCounts(fn.body()), 1];
  const cache = new Map<SymbolId, number>();
  return {
    getSeconds: (fn) =>
      cache.getOrInsertComputed(fn.symbol, (symbol) => {
        if (!emitted.has(symbol)) return 0;
        const [phase, features, scale] = getTerms(fn);
        return timeScale * scale * computeWeightedSum(phase, features);
      }),
    getCause(fn) {
      const [phase, features] = getTerms(fn);
      return findMainCause(phase, features);
    },
  };
}

function createTask(name: string, functions: readonly DefinedFunction[], estimator: TimeEstimator): Task {
  return { ...estimator, name, functions, seconds: sumBy(functions, estimator.getSeconds) };
}

/** The fitting tool passes its own `weights` to predict held-out jobs. */
export function buildWorkload(
  program: PreSplitProgram,
  configuration: Configuration,
  weights: Weights = FITTED_WEIGHTS,
): Workload {
  const { optimized, finished, thinModules } = program;
  const { optimization: level, timeScale = 1 } = configuration;
  const predictScaledSeconds = (phase: FeatureVector, features: FeatureVector): number =>
    timeScale * computeWeightedSum(phase, features);
  const getOptimizationSeconds: CostFunction = (fn) =>
    isOptimized(fn, level) ? predictScaledSeconds(weights.optimize, getFeatureCounts(fn.body())) : 0;

  const createPhase = (
    name: SerialPhase["name"],
    phaseWeights: FeatureVector,
    phaseItems: readonly PhaseItem[],
    otherSeconds = 0,
  ): SerialPhase => {
    const items = phaseItems.map(({ features, ...item }) => ({
      ...item,
      seconds: predictScaledSeconds(phaseWeights, features),
    }));
    return { name, seconds: otherSeconds + sumBy(items, ({ seconds }) => seconds), items };
  };

  // At -O1 the full-LTO pipeline has no significant function passes.
  const optimizeItems = (optimized && level > 1 ? optimized.getDefinedFunctions() : [])
    .filter((fn) => isOptimized(fn, level))
    .map((fn) => ({ name: fn.name, file: fn.file, features: getFeatureCounts(fn.body()) }));
  const moduleSeconds = predictScaledSeconds(weights.optimizeModule, getModuleFeatures(program, level));
  const serial = [
    createPhase("merge", weights.merge, listMergeItems(program)),
    createPhase("openmp-opt", weights.openMpOpt, listOpenMpItems(program, level)),
    createPhase("inline", weights.inline, listInlineItems(program, level)),
    createPhase("optimize", weights.optimize, optimizeItems, moduleSeconds),
  ].filter(({ seconds }) => seconds > 0);

  const backends = thinModules.map((module) => {
    const estimator = createCodegenEstimator(module, configuration, weights);
    const getSeconds: CostFunction = (fn) =>
      estimator.getSeconds(fn) + weights.ratios.optimizeThin * getOptimizationSeconds(fn);
    return createTask(module.header.file, module.getDefinedFunctions(), { ...estimator, getSeconds });
  });
  const unsplitTask =
    finished &&
    createTask("Partition 0", finished.getDefinedFunctions(), createCodegenEstimator(finished, configuration, weights));
  const createSplitTasks: Workload["createSplitTasks"] = (plan) => ({
    seconds: predictScaledSeconds(weights.split, getSplitFeatures(plan)),
    partitions: unsplitTask
      ? plan.partitions.map((functions, index) => createTask(`Partition ${index}`, functions, unsplitTask))
      : [],
  });
  const predictPeakBytes = (tasks: readonly Task[]): number => {
    const features = getMemoryFeatures(
      program,
      tasks.map(({ functions }) => functions),
    );
    return computeWeightedSum(weights.memory, features);
  };
  return { serial, unsplitTask, backends, createSplitTasks, predictPeakBytes };
}
