// The features of the serial phases of a link, attributed to the files or functions that cause them.
import {
  type ByteString,
  type DefinedFunction,
  getReferences,
  isDefinedFunction,
  isKernel,
  type Module,
  type OptimizationLevel,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import type { OptimizedProgram } from "@lto-sim/lto-driver";
import { computePostOrderSccs, containsOpenMp } from "@lto-sim/optimizer";
import { getBodySize, getDebugBodySize } from "./model.ts";
import type { FeatureVector } from "./weights.ts";

/** An input file, which has no `name`, or a function. */
export interface PhaseItem {
  readonly name?: ByteString;
  readonly file: string;
  readonly features: FeatureVector;
}

export function sumFeatures(items: readonly PhaseItem[]): FeatureVector {
  const sums: Record<string, number> = {};
  for (const { features } of items)
    for (const key in features) sums[key] = (sums[key] ?? 0) + (features[key] as number);
  return sums;
}

/** The definitions that prevail in symbol resolution. */
export function listLinkedFunctions({ merged, thinModules }: OptimizedProgram): DefinedFunction[] {
  return (merged ? [merged, ...thinModules] : thinModules).flatMap((module) => module.getDefinedFunctions());
}

export function isOpenMpLink({ inputs }: OptimizedProgram): boolean {
  return inputs.some(containsOpenMp);
}

/** Linker startup, reading the inputs and merging the prevailing definitions. */
export function listMergeItems(program: OptimizedProgram): PhaseItem[] {
  const functionsByFile = Map.groupBy(listLinkedFunctions(program), ({ file }) => file);
  return Array.from(
    Map.groupBy(program.inputs, ({ header }) => header.file),
    ([file, modules]) => {
      const functions = functionsByFile.get(file) ?? [];
      const features = {
        links: modules.length / program.inputs.length,
        files: modules.length,
        symbols: sumBy(modules, ({ size }) => size),
        instructions: sumBy(functions, getBodySize),
        debugInstructions: sumBy(functions, getDebugBodySize),
      };
      return { file, features };
    },
  );
}

function countReductions(module: Module, fn: DefinedFunction): number {
  const body = fn.body();
  const isReduction = (symbol: SymbolId | undefined): boolean =>
    symbol !== undefined && (module.get(symbol)?.name.includes("_reduce_nowait") ?? false);
  const { callees, calls } = getReferences(body);
  if (!callees.some(({ symbol }) => isReduction(symbol))) return 0;
  return calls.filter((call) => isReduction(body.getCalleeSymbol(call))).length;
}

/**
 * One item for each file with kernels, which excludes the runtime. A reduction accesses the runtime's state, which
 * openmp-opt then compares with the accesses of every kernel.
 */
export function listOpenMpItems(program: OptimizedProgram, level: OptimizationLevel): PhaseItem[] {
  const { merged } = program;
  if (!merged || level === 0 || !isOpenMpLink(program)) return [];
  const functions = merged.getDefinedFunctions();
  const kernelCount = functions.filter(isKernel).length;
  return [...Map.groupBy(functions, ({ file }) => file)].flatMap(([file, own]) => {
    const kernels = own.filter(isKernel).length;
    if (kernels === 0) return [];
    const instructions = sumBy(own, getBodySize);
    const features = {
      links: kernels / kernelCount,
      kernels,
      openMpInstructions: instructions,
      instructionsTimesKernels: instructions * kernelCount,
      reductionsTimesKernels: sumBy(own, (fn) => countReductions(merged, fn)) * kernelCount,
    };
    return { file, features };
  });
}

/** A function that the optimizer removed counts as inlined into each of its callers, once. */
export function listInlineItems(program: OptimizedProgram, level: OptimizationLevel): PhaseItem[] {
  const { merged, optimized } = program;
  if (!merged || !optimized || level < 2) return [];
  // openmp-opt folds most of the runtime before it is inlined, but folds less of it in a link with many kernels.
  if (isOpenMpLink(program)) return listOpenMpItems(program, level);
  const maxSize = sumBy(merged.getDefinedFunctions(), getBodySize);
  const removedSizes = new Map<SymbolId, number>();
  const items: PhaseItem[] = [];
  for (const symbol of computePostOrderSccs(merged).flat()) {
    const fn = merged.get(symbol) as DefinedFunction;
    const { callees } = getReferences(fn.body());
    const clonedInstructions = Math.min(
      maxSize,
      sumBy(callees, (callee) => removedSizes.get(callee.symbol) ?? 0),
    );
    const result = optimized.get(symbol);
    if (!isDefinedFunction(result)) {
      removedSizes.set(symbol, getBodySize(fn) + clonedInstructions);
      continue;
    }
    items.push({ name: fn.name, file: fn.file, features: { instructions: getBodySize(result), clonedInstructions } });
  }
  return items;
}

/** The module passes other than openmp-opt and the inliner. The verifier and LDS lowering also run at -O0. */
export function getModuleFeatures(program: OptimizedProgram, level: OptimizationLevel): FeatureVector {
  const functions = program.optimized?.getDefinedFunctions() ?? [];
  const instructions = sumBy(functions, getBodySize);
  return {
    ...sumFeatures(listOpenMpItems(program, level)),
    functions: functions.length,
    instructions,
    inlinedInstructions: level > 1 ? instructions : 0,
  };
}
