// The features of a link's peak memory. lld holds the merged module until every partition is compiled.
import { type DefinedFunction, isKernel, sumBy } from "@lto-sim/ir";
import type { OptimizedProgram } from "@lto-sim/lto-driver";
import { getBodySize, getDebugBodySize } from "./model.ts";
import { isOpenMpLink, listLinkedFunctions } from "./serial-features.ts";
import type { FeatureVector } from "./weights.ts";

const getMaxBodySize = (functions: readonly DefinedFunction[]): number =>
  functions.reduce((largest, fn) => Math.max(largest, getBodySize(fn)), 0);

/** A sweep asks for the memory of one program at many partition counts. */
const programFeatures = new WeakMap<OptimizedProgram, FeatureVector>();

function computeProgramFeatures(program: OptimizedProgram): FeatureVector {
  const linked = listLinkedFunctions(program);
  return {
    links: 1,
    symbols: sumBy(program.inputs, ({ size }) => size),
    instructions: sumBy(linked, getBodySize),
    debugInstructions: sumBy(linked, getDebugBodySize),
    openMpKernels: isOpenMpLink(program) ? linked.filter(isKernel).length : 0,
  };
}

/** `concurrentUnits` lists the functions of each partition or ThinLTO module that is compiled at the same time. */
export function getMemoryFeatures(
  program: OptimizedProgram,
  concurrentUnits: readonly (readonly DefinedFunction[])[],
): FeatureVector {
  // An unsplit module is compiled in place, while each partition is read into a context of its own.
  const copies = concurrentUnits.length > 1 ? concurrentUnits : [];
  return {
    ...programFeatures.getOrInsertComputed(program, computeProgramFeatures),
    largestFunctions: sumBy(concurrentUnits, getMaxBodySize),
    partitions: copies.length,
    copiedInstructions: sumBy(copies, (functions) => sumBy(functions, getBodySize)),
    copiedDebugInstructions: sumBy(copies, (functions) => sumBy(functions, getDebugBodySize)),
  };
}
