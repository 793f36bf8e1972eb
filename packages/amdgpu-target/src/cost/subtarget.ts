import type { Behaviours } from "../config/behaviours.ts";
import type { Gpu } from "../config/gpus.ts";

/** The properties of a function's GPU that LLVM's cost model queries. */
export interface Subtarget {
  readonly behaviours: Behaviours;
  readonly generation: number;
  /** The features that select rows of the legalization action table. */
  readonly features: ReadonlySet<SubtargetFeature>;
  readonly fastFloatFma: boolean;
  readonly floatMad: boolean;
  readonly flatScratch: boolean;
  /** True if private memory is globally addressable through flat pointers. */
  readonly globalScratch: boolean;
  readonly flatOffsetBug: boolean;
  /** The cost of a 64-bit operation. */
  readonly wideCost: number;
  readonly flushesFloatDenormals: boolean;
  readonly flushesOtherDenormals: boolean;
}

export type SubtargetFeature =
  | "no-16-bit"
  | "16-bit"
  | "packed-16"
  | "packed-float"
  | "packed-bfloat"
  | "bfloat-conversion"
  | "split-minimum"
  | "minimum3"
  | "ieee-minimum"
  | "no-double-rounding"
  | "more-native"
  | "packed-saturation";

export const QUARTER_RATE = 2;
export const EXPENSIVE_COST = 4;
export const CONDITIONAL_BRANCH_COST = 5;

function getSubtargetFeatures({ name, generation }: Gpu, behaviours: Behaviours): Set<SubtargetFeature> {
  const present: Record<SubtargetFeature, boolean> = {
    "no-16-bit": generation < 8,
    "16-bit": generation >= 8,
    "packed-16": generation >= 9,
    "packed-float": /^gfx(90a|94|95|9-4|125)/.test(name),
    "packed-bfloat": name.startsWith("gfx125"),
    "bfloat-conversion": /^gfx(95|125)/.test(name),
    "split-minimum": generation >= 9 && behaviours.costsMinimumNumber === "three",
    minimum3: name.startsWith("gfx95"),
    "ieee-minimum": generation >= 12,
    "no-double-rounding": generation === 6,
    "more-native": behaviours.costsMoreOperationsAsNative,
    "packed-saturation": behaviours.costsMoreOperationsAsNative && generation >= 11,
  };
  return new Set((Object.keys(present) as SubtargetFeature[]).filter((feature) => present[feature]));
}

/** `floatMode` and `otherMode` are the values of the attributes `denormal-fp-math-f32` and `denormal-fp-math`. */
export function createSubtarget(gpu: Gpu, behaviours: Behaviours, floatMode: string, otherMode: string): Subtarget {
  const { name, generation } = gpu;
  const isFlushMode = (mode: string): boolean => /^preserve-sign(,preserve-sign)?$/.test(mode);
  const isCdna3 = /^gfx(94|95|9-4)/.test(name);
  const isRdna1 = /^gfx(101|10-1)/.test(name);
  return {
    behaviours,
    generation,
    features: getSubtargetFeatures(gpu, behaviours),
    fastFloatFma: generation >= 9 || /^(gfx600|gfx70[12]|gfx801|tahiti|hawaii|carrizo)$/.test(name),
    floatMad: (generation <= 9 && !isCdna3) || isRdna1,
    flatScratch: generation >= 11 || isCdna3,
    globalScratch: name.startsWith("gfx125"),
    flatOffsetBug: isRdna1,
    wideCost: name === "gfx90a" || isCdna3 ? 1 : 2,
    flushesFloatDenormals: isFlushMode(floatMode),
    flushesOtherDenormals: isFlushMode(otherMode),
  };
}
