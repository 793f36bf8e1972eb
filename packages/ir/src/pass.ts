import type { Module } from "./model/module.ts";

/** Strings here are text, not byte strings. */
export interface Diagnostic {
  readonly severity: "error" | "warning" | "note";
  /** Identifies the cause, such as `lds-limit`. */
  readonly code: string;
  /** LLVM's message if it has one, followed by the variable, function and file. */
  readonly message: string;
  readonly symbols: readonly string[];
  readonly files: readonly string[];
  /** Set on an error that LLVM does not diagnose: the link succeeds and a kernel is miscompiled. */
  readonly silent?: boolean;
  /**
   * Set if the actual link may or may not have this error. The severity is the prediction: `error` if it is expected
   * to occur, and `warning` if not. `message` names the decision that it depends on.
   */
  readonly uncertain?: boolean;
}

/** The cached analyses that a pass declares still valid. `all` asserts that the module is unchanged. */
export type Preserved = "all" | "none";

export interface PassRun {
  /** A pass continues even after reporting a fatal error, so that a failing link gets a complete report. */
  report(diagnostic: Diagnostic): void;
}

export interface Pass {
  /** As in `-passes=`. */
  readonly name: string;
  /** As `-debug-pass-manager` prints it, such as `AMDGPULowerModuleLDSPass`. */
  readonly className: string;
  /** As codegen's `-debug-pass=Structure` prints it. */
  readonly title?: string;
  run(module: Module, run: PassRun): Preserved;
}

/** Where a target may add passes. All but `codegen` are PassBuilder's extension points. */
export type ExtensionPoint =
  | "early-simplification"
  | "peephole"
  | "cgscc-late"
  | "scalar-late"
  | "optimizer-last"
  | "full-lto-last"
  | "codegen";

export type OptimizationLevel = (typeof OPTIMIZATION_LEVELS)[number];

export const OPTIMIZATION_LEVELS = [0, 1, 2, 3] as const;
