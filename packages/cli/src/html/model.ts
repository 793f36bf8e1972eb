// The input of the page's script. Names are already demangled and messages formatted; the script only does layout.

import type { VariableReport } from "@lto-sim/amdgpu-target";
import type { BenchRun, DisplaySeverity, KernelLdsUsage, KernelReport, TimelineSpan } from "@lto-sim/simulator";
import type { LabelledText } from "../render/format/kernels.ts";
import type { Verdict } from "../render/format/verdict.ts";

export interface PageStep {
  readonly verb: string;
  readonly name: string;
  readonly file: string;
  readonly remark?: string;
}

/**
 * A variable in a kernel's frame. `variable` and `path` index into `PageFrames`; `path` is absent if none was recorded.
 */
export type PageSlot = readonly [variable: number, offset: number, path?: readonly number[]];

export interface PageKernel
  extends KernelLdsUsage, Pick<KernelReport, "displayName" | "file" | "partition" | "dynamicLds" | "dynamicLdsBytes"> {
  readonly fullName: string;
  readonly symbol: string;
  /** The details of the expanded row. */
  readonly properties: readonly LabelledText[];
  /** For a kernel over the limit or the budget: the changes that would reduce its LDS. */
  readonly remedies?: readonly string[];
  readonly slots: readonly PageSlot[];
}

/** Kernels share `variables` and `steps` by index, because thousands of kernels can have the same call paths. */
export interface PageFrames {
  readonly kernels: readonly PageKernel[];
  readonly variables: readonly Omit<VariableReport, "offset">[];
  readonly steps: readonly PageStep[];
}

export interface PagePartition {
  readonly title: string;
  readonly index: number;
  readonly kernels: number;
  readonly seconds: number;
  readonly cost: number;
  readonly duplicatedCost: number;
  /** `copies` is the number of partitions that define the function. */
  readonly functions: readonly { readonly name: string; readonly copies: number }[];
}

export interface PageMessage {
  readonly severity: DisplaySeverity | "note";
  readonly label: string;
  readonly clauses: readonly string[];
}

/** A function or a variable, which the search resolves to the kernels that reach it. */
export interface PageSymbol {
  /** The display name, then the other names under which a command may print it. */
  readonly names: readonly string[];
  /** The symbols that reference it, as indices into `PageLink.kernels` followed by `PageLink.symbols`. */
  readonly users: readonly number[];
}

export interface PageLink extends PageFrames {
  readonly symbols: readonly PageSymbol[];
  /** The settings of this link, if the page covers several links. */
  readonly caption?: string;
  readonly partitions: readonly PagePartition[];
  readonly time: string;
  readonly ldsBudget?: number;
}

export interface PageCell {
  readonly setting: string;
  readonly partitions: number;
  readonly label: string;
  readonly severity: DisplaySeverity;
  readonly problems: readonly PageMessage[];
  readonly ldsChanges: readonly { readonly name: string; readonly before: string; readonly after: string }[];
}

export interface PageMatrix {
  readonly baseline: string;
  readonly rows: readonly { readonly title: string; readonly meaning: string; readonly cells: readonly PageCell[] }[];
  /** The link of `run --accelerate`. Its `partitions` are the groups. */
  readonly earlySplit?: PageCell;
  readonly safe: readonly string[];
  readonly noSafeNote: string;
}

export interface PageRanking {
  readonly title: string;
  readonly items: readonly { readonly name: string; readonly seconds: number; readonly detail: string }[];
}

export interface PageRun extends BenchRun {
  readonly safety: string;
}

export interface PageBench {
  readonly runs: readonly PageRun[];
  /** The link of `run --accelerate`, if it is possible. */
  readonly earlySplit?: PageRun;
  /** The recommended partition count; absent if no count is safe. */
  readonly recommended?: number;
  readonly serialSeconds: number;
  readonly minSeconds: number;
  readonly problems: readonly PageMessage[];
  readonly limits: readonly LabelledText[];
  readonly timeline: readonly (TimelineSpan & { readonly duplicated: boolean })[];
  readonly rankings: readonly PageRanking[];
  readonly nonCopyableDependencies: readonly string[];
  readonly caveats: string;
}

export interface GpuPage {
  readonly gpu: string;
  readonly verdict: Verdict;
  readonly settings: readonly string[];
  readonly nextStep?: string;
  readonly diagnostics: readonly PageMessage[];
  readonly matrix?: PageMatrix;
  readonly bench?: PageBench;
  readonly link?: PageLink;
}
