import type { DefinedFunction, GlobalFunction, Module } from "@lto-sim/ir";
import type { Range } from "./constant-range.ts";

/** The target hooks of function simplification. */
export interface SimplifierTuning {
  /** The address space whose pointers may alias those of any other. */
  readonly flatAddressSpace: number;
  /** The address spaces that nothing writes while a kernel runs. */
  readonly constantAddressSpaces: ReadonlySet<number | undefined>;
  /** Whether address spaces `left` and `right` may alias. Neither is the flat address space. */
  addressSpacesOverlap(left: number, right: number): boolean;
  /** Returns the result range of the target intrinsic `name` when it is called in `caller`. */
  getIntrinsicRange(name: string, caller: GlobalFunction): Range | undefined;
}

/** The TargetTransformInfo hooks that InlineCost uses. */
export interface InlinerTuning {
  readonly thresholdMultiplier: number;
  /** Subtracted from the cost of the only call to a local function. */
  readonly lastCallBonus: number;
  /**
   * Added to the threshold before `thresholdMultiplier`. `allocaBytes` is the size of the allocas passed as arguments.
   */
  getThresholdBonus(module: Module, callee: GlobalFunction, allocaBytes: number): number;
  /** The cost that offsets the threshold bonus if SROA cannot remove allocas of size `allocaBytes`. */
  getAllocaPenalty(allocaBytes: number): number;
  areInlineCompatible(caller: GlobalFunction, callee: GlobalFunction): boolean;
  /** The maximum block count of a caller, unless the callee has a single block or `inlinehint`. */
  readonly blockLimit: number;
  /** Indexed by instruction. The inliner only tests for zero cost; the loop unroller adds them up. */
  getInstructionCosts(module: Module, fn: DefinedFunction): ArrayLike<number>;
}

/** TargetTransformInfo::UnrollingPreferences, in units of `InlinerTuning.getInstructionCosts`. */
export interface UnrollTuning {
  readonly threshold: number;
  /** Added to `threshold` for each branch that depends on an induction variable. */
  readonly decisionBonus: number;
  /** The threshold of a loop that indexes an alloca of at most `maxPrivateArrayBytes`. */
  readonly privateArrayThreshold: number;
  readonly maxPrivateArrayBytes: number;
  /** The cost of the increment, the comparison and the branch, which the copies lose. */
  readonly backEdgeCost: number;
}

/** Selects the `available_externally` definitions that become local copies instead of declarations. */
export interface LocalCopyOptions {
  /** `-avail-extern-to-local` */
  readonly copiesFunctions: boolean;
  /** `-avail-extern-gv-in-addrspace-to-local` */
  readonly variableAddressSpace?: number;
}

export interface OptimizerTuning extends SimplifierTuning {
  readonly inliner: InlinerTuning;
  readonly unroll: UnrollTuning;
  readonly openMp: OpenMpOptions;
  /** The address space of the variables whose usage is simulated. They cannot have an initializer. */
  readonly sharedAddressSpace: number;
  /** Matches the names of the target's common intrinsics that have no side effects. */
  readonly pureIntrinsics: RegExp;
  /** isArgUnmodifiedByAllCalls */
  readonly promotesUnmodifiedArguments: boolean;
  /** Whether the full pipeline promotes arguments and runs SROA before it propagates constants. */
  readonly promotesArgumentsEarly: boolean;
  /** Whether IPSCCP adds `range` and `nonnull` to parameters. */
  readonly infersParameterRanges: boolean;
  /** Whether the full pipeline runs the CGSCCOptimizerLate callbacks after the inliner. */
  readonly fullLinkRunsCgsccCallbacks: boolean;
  readonly localCopies: LocalCopyOptions;
}

export const PARALLEL_ENTRIES = ["__kmpc_parallel_51", "__kmpc_parallel_60"] as const;

/** The function that starts a parallel region. A release treats the other entry point as an ordinary function. */
export type ParallelEntry = (typeof PARALLEL_ENTRIES)[number];

export interface OpenMpOptions {
  readonly parallelEntry: ParallelEntry;
  /** The target intrinsics that inspect a pointer and are declared not to capture it. */
  readonly pointerTests: ReadonlySet<string>;
}
