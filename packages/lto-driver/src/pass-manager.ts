import type { Diagnostic, ExtensionPoint, Module, Pass, PassRun } from "@lto-sim/ir";
import { formatTraceLines } from "./pass-trace.ts";
import { computeStructuralHash } from "./structural-hash.ts";

/** The passes that a target has added at each extension point. */
export class PassRegistry {
  readonly #passes = new Map<ExtensionPoint, Pass[]>();

  add(point: ExtensionPoint, ...passes: Pass[]): void {
    this.#passes.getOrInsertComputed(point, () => []).push(...passes);
  }

  getAllPasses(): Pass[] {
    return [...this.#passes.values()].flat();
  }

  readonly getPasses = (point: ExtensionPoint): readonly Pass[] => this.#passes.get(point) ?? [];
}

export interface PassOptions {
  /** Detects a pass that changes the module but preserves all analyses, as `-verify-analysis-invalidation` does. */
  readonly expensiveChecks: boolean;
  /** Receives the lines of `-debug-pass-manager` and, for codegen, of `-debug-pass=Structure`. */
  readonly trace?: (line: string) => void;
}

/** Runs passes and collects their diagnostics. */
export class PassManager implements PassRun {
  readonly diagnostics: Diagnostic[];
  readonly #options: PassOptions;

  constructor(options: PassOptions, earlier: readonly Diagnostic[] = []) {
    this.#options = options;
    this.diagnostics = [...earlier];
  }

  report(diagnostic: Diagnostic): void {
    this.diagnostics.push(diagnostic);
  }

  run(passes: readonly Pass[], module: Module): void {
    const { trace } = this.#options;
    for (const pass of passes) {
      if (trace) for (const line of formatTraceLines(pass, module)) trace(line);
      this.#runChecked(pass, module);
    }
  }

  /** LLVM's codegen uses the legacy pass manager, which has a different trace format. */
  runCodegen(passes: readonly Pass[], module: Module): void {
    this.#options.trace?.("  ModulePass Manager");
    for (const pass of passes) {
      this.#options.trace?.(`    ${pass.title ?? pass.className}`);
      this.#runChecked(pass, module);
    }
  }

  #runChecked(pass: Pass, module: Module): void {
    const before = this.#options.expensiveChecks ? computeStructuralHash(module) : undefined;
    const preserved = pass.run(module, this);
    if (before === undefined || preserved !== "all" || computeStructuralHash(module) === before) return;
    this.report({
      severity: "error",
      code: "analyses-not-invalidated",
      message: `Module changed by ${pass.className} without invalidating analyses`,
      symbols: [],
      files: [],
    });
  }
}
