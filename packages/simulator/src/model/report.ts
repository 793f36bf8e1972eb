// The results as plain data, exactly as `--json` prints them. Strings are decoded text, and names are symbol names.

import type { Placement, SettingSources, SlowdownCause, VariableReport } from "@lto-sim/amdgpu-target";
import type { Diagnostic, OptimizationLevel, Release } from "@lto-sim/ir";
import type { LtoMode } from "@lto-sim/lto-driver";
import type { DisplayName } from "../names/display-names.ts";

/** `failed`: the actual link fails. `miscompiled`: it succeeds, but a kernel is incorrect. */
export type Status = "ok" | "failed" | "miscompiled";

export interface KernelReport {
  readonly name: string;
  /** A short source-level name that no other kernel of the link has. */
  readonly displayName: string;
  readonly file: string;
  readonly partition: number;
  /** `.group_segment_fixed_size` in the code object. */
  readonly ldsBytes: number;
  readonly ldsLimit: number;
  readonly dynamicLds: boolean;
  /** True if the bounds in `ldsRange` are equal. Otherwise `ldsBytes` is the best estimate. */
  readonly exact: boolean;
  /** The lower and upper bound of the actual size. */
  readonly ldsRange: readonly [number, number];
  /** The reasons why `exact` is false. */
  readonly doubts?: readonly string[];
  /** The size that `--dynamic-lds` gives it at launch. Not included in `ldsBytes`. */
  readonly dynamicLdsBytes?: number;
  /** The waves per SIMD that its static and dynamic LDS allow. Like the next two, absent only from older reports. */
  readonly ldsOccupancy?: number;
  /** A lower bound of `.private_segment_fixed_size`. Spills are not predicted. */
  readonly stackBytesMin?: number;
  /** True if the stack size is not known at link time. */
  readonly dynamicStack?: boolean;
  /** Sorted by offset. */
  readonly variables: readonly VariableReport[];
}

export interface PartitionReport {
  readonly index: number;
  /** Set for a ThinLTO backend: the input that it compiles. */
  readonly file?: string;
  /** Every function that it defines. */
  readonly functions: readonly string[];
  /** LLVM's code-size cost. */
  readonly cost: number;
  /** The part of `cost` from functions that other partitions also define. */
  readonly duplicatedCost: number;
  readonly predictedSeconds: number;
}

/** The simulated configuration. */
export interface LinkSummary {
  readonly llvm: Release;
  readonly optimization: OptimizationLevel;
  readonly optimizer: "model" | "llvm";
  readonly lto: LtoMode | "mixed";
  readonly placement: Placement;
  /** The requested count; some partitions may be empty. */
  readonly partitions: number;
  readonly internalize: boolean;
  readonly inputCount: number;
  /** Absent from the report of `split`. */
  readonly sources?: SettingSources | undefined;
  /** `--lds-budget`, in bytes. */
  readonly ldsBudget?: number;
}

/** A function, or a whole input file if `function` is absent. */
export interface PhaseContributor {
  readonly function?: string;
  readonly file: string;
  readonly seconds: number;
}

export interface PhaseReport {
  /** `merge`, `openmp-opt`, `inline`, `optimize` (the other passes), `split` or `codegen`. */
  readonly name: string;
  /** Its share of the wall time. */
  readonly seconds: number;
  /** The largest ones. For `codegen`, they are from the partition that finishes last. */
  readonly contributors: readonly PhaseContributor[];
}

export interface Prediction {
  /** The linker's peak resident memory. Absent, like `phases`, from the reports of earlier releases. */
  readonly peakBytes?: number;
  readonly phases?: readonly PhaseReport[];
  /** The time that does not run in parallel. */
  readonly serialSeconds: number;
  readonly wallSeconds: number;
  readonly cores: number;
  /** False if the times are for the reference machine. */
  readonly calibrated: boolean;
}

export interface Report {
  readonly schema: 1;
  /** The best prediction. */
  readonly status: Status;
  /** False if the actual link may have another status. The `uncertain` diagnostics say why. */
  readonly statusExact: boolean;
  /** False if LLVM may assign functions to other partitions. */
  readonly partitionsExact: boolean;
  readonly gpu: string;
  readonly link: LinkSummary;
  /** Sorted by severity, errors first. */
  readonly diagnostics: readonly Diagnostic[];
  readonly kernels: readonly KernelReport[];
  readonly partitions: readonly PartitionReport[];
  readonly predicted: Prediction;
}

/** From debug information. `file` is as the compiler named it. */
export interface SourceLine {
  readonly file: string;
  readonly line: number;
}

/** `runtime`: OpenMP's own state. `team-local`: a local of `function` that the threads of a team share. */
export type VariableOrigin = { readonly kind: "runtime" } | { readonly kind: "team-local"; readonly function: string };

/** One step of the path from a kernel to a variable. */
export interface PathStep {
  /**
   * The edge from the previous step. `kernel` starts the path and `use` ends it. `indirect-call`, `inline-asm` and
   * `external-call` may reach any address-taken function. `inlined` denotes a function that the optimizer inlined.
   */
  readonly via: "kernel" | "call" | "inlined" | "indirect-call" | "inline-asm" | "external-call" | "use";
  readonly name: string;
  readonly file: string;
  /** The definition of the kernel, or the call or use in the previous step's function. */
  readonly location?: SourceLine;
  /** For `external-call`, the declaration that is called. */
  readonly callee?: string;
  /** For `indirect-call`, `inline-asm` and `external-call`: the globals that take this function's address. */
  readonly addressTakenIn?: readonly { readonly name: string; readonly file: string }[];
}

export interface ExplainedVariable extends VariableReport {
  readonly alignment: number;
  readonly location?: SourceLine;
  /** Absent for a variable that the user declared in LDS. */
  readonly origin?: VariableOrigin;
  /** Empty if the kernel does not reach the variable and allocates it only as a member of the module struct. */
  readonly path: readonly PathStep[];
}

/** A program change, and the bytes and variables that it would remove from the kernel's frame. */
export interface LdsReduction {
  /**
   * What to remove from `name`: taking the address of `target`, calling `target`, its unknown calls, or using `target`.
   */
  readonly kind: "address" | "call" | "unknown-call" | "use";
  readonly name: string;
  readonly file: string;
  /** The line to change. */
  readonly location?: SourceLine;
  readonly target?: string;
  readonly freedBytes: number;
  readonly variables: readonly string[];
}

/** A dependency that forces `kernels` into the same partition. */
export interface NonCopyableDependencyReport {
  /** The non-copyable function. */
  readonly through: string;
  readonly reason: string;
  readonly kernels: readonly string[];
}

export interface StackExplanation {
  /** The most bytes that one work item may have. */
  readonly limit: number;
  /** The call path that needs `stackBytesMin`, with each function's part of it. */
  readonly path: readonly {
    readonly name: string;
    readonly file: string;
    readonly location?: SourceLine;
    readonly bytes: number;
  }[];
  /** Why `dynamicStack` is true. */
  readonly dynamicCause?: string;
}

export interface OccupancyExplanation {
  readonly waves: number;
  /** The occupancy without LDS. */
  readonly maxWaves: number;
  /** The largest workgroup that the kernel's launch bounds allow. */
  readonly workgroupSize: number;
  /** The next higher occupancy, and the most static and dynamic LDS that allows it. */
  readonly next?: { readonly waves: number; readonly ldsBytes: number };
}

export interface Explanation {
  readonly gpu: string;
  readonly kernel: KernelReport;
  /** The kernel's definition. */
  readonly location?: SourceLine;
  /** Sorted by offset; the gaps are padding. */
  readonly variables: readonly ExplainedVariable[];
  /** Sorted by descending `freedBytes`. */
  readonly cuts: readonly LdsReduction[];
  readonly stack: StackExplanation;
  readonly occupancy: OccupancyExplanation;
  readonly partition: {
    readonly index: number;
    /** `Report.partitionsExact`. If false, `index` and `kernels` are estimates; `welds` holds for any costs. */
    readonly exact: boolean;
    /** The other kernels in the partition. Those not listed in `welds` were assigned only for load balancing. */
    readonly kernels: readonly string[];
    readonly welds: readonly NonCopyableDependencyReport[];
  };
}

export interface ComparedRun {
  readonly placement: Placement;
  readonly lto: LtoMode;
  readonly partitions: number;
  readonly report: Report;
}

export interface Comparison {
  /** The link of `run --accelerate`. Absent if it would run the unchanged command. */
  readonly earlySplit?: ComparedRun;
  /** The first is the baseline: LLVM as shipped, in the first LTO mode, with the fewest partitions. */
  readonly runs: readonly ComparedRun[];
}

export interface TimelineSpan {
  readonly name: string;
  readonly kind: "serial" | "partition" | "function";
  /** Zero-based; serial work runs on core 0. */
  readonly core: number;
  readonly startSeconds: number;
  readonly seconds: number;
}

export interface BenchRun {
  readonly partitions: number;
  readonly predictedSeconds: number;
  readonly measuredSeconds?: number;
  /** The linker's predicted peak resident memory. */
  readonly peakBytes: number;
  /** The serial time to compute the split and clone the partitions. Not included in `Bench.serialSeconds`. */
  readonly splitSeconds: number;
  readonly slowestPartitionSeconds: number;
  /** Code generation spent on second and later copies of functions. */
  readonly duplicatedSeconds: number;
  readonly status: Status;
  /** False if the actual link may have another status. */
  readonly statusExact: boolean;
  /** Why this partition count is unsafe for the program. */
  readonly problem?: string;
}

export interface CostlyItem {
  readonly name: string;
  readonly seconds: number;
}

export interface CostlyFunction extends CostlyItem, DisplayName {
  readonly file: string;
  /** Read only for the costliest functions. */
  readonly location?: SourceLine;
  /** The largest contributor to `seconds`. */
  readonly cause: SlowdownCause;
}

export interface FloorFunction extends CostlyItem {
  /** `indirect-call`: in the group only as a possible target of an indirect call, or as a callee of one. */
  readonly via: "kernel" | "call" | "indirect-call";
}

export interface Floor extends CostlyItem {
  /** Sorted by descending `seconds`. */
  readonly functions: readonly FloorFunction[];
}

/** The slowest set of kernels that must be optimized together, identified by its first kernel. */
export interface EarlySplitFloor extends CostlyItem {
  readonly kernelCount: number;
  /** Why they cannot be separated, if there are several. */
  readonly reason?: string;
}

/** A link that is split before optimization, with an empty cache. Its partitions are the groups. */
export interface EarlySplitRun extends BenchRun {
  /** Replaces `Bench.serialSeconds`. */
  readonly serialSeconds: number;
  readonly floor: EarlySplitFloor;
}

export interface Bench {
  readonly gpu: string;
  readonly link: LinkSummary;
  readonly cores: number;
  readonly calibrated: boolean;
  readonly runs: readonly BenchRun[];
  readonly recommended: number;
  /** The link of `run --accelerate`, or the reason why it would run the unchanged command. */
  readonly earlySplit?: EarlySplitRun | { readonly obstacle: string };
  readonly serialSeconds: number;
  /** The slowest indivisible group of functions, identified by its slowest kernel. */
  readonly floor: Floor;
  /** Every function, sorted by descending `seconds`. */
  readonly functions: readonly CostlyFunction[];
  readonly files: readonly CostlyItem[];
  readonly welds: readonly NonCopyableDependencyReport[];
  /** For the `recommended` partition count. */
  readonly phases: readonly PhaseReport[];
  /** The schedule for the `recommended` partition count. */
  readonly timeline: readonly TimelineSpan[];
}
