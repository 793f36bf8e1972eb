// Executions that prove that LLVM keeps a kernel's call of the parallel entry.
import { type DefinedFunction, isDefinedFunction, type Module, type SymbolId } from "@lto-sim/ir";
import { findUserReferences } from "./function-uses.ts";
import { findParallelCalls, ParallelArgument } from "./runtime.ts";
import { type ExecutionOptions, ThreadRuntime } from "./thread-runtime.ts";

export class RegionWitnesses {
  readonly #module: Module;
  readonly #options: ExecutionOptions;
  readonly #excludedCallers: ReadonlySet<SymbolId>;
  readonly #capturedCounts = new Map<SymbolId, number>();

  /** The calls in `excludedCallers` are ignored. */
  constructor(module: Module, options: ExecutionOptions, excludedCallers: ReadonlySet<SymbolId>) {
    this.#module = module;
    this.#options = options;
    this.#excludedCallers = excludedCallers;
  }

  /** Whether `kernel` certainly keeps a call of the parallel entry that passes at least `count` defined values. */
  keepsCall(kernel: DefinedFunction, count: number): boolean {
    const maxCount = this.#findMaxCapturedCount(kernel);
    return (
      maxCount >= count &&
      this.#capturedCounts.getOrInsertComputed(kernel.symbol, () => this.#search(kernel, maxCount)) >= count
    );
  }

  /** Returns -1 if `kernel` has no call. */
  #findMaxCapturedCount(kernel: DefinedFunction): number {
    let maxCount = -1;
    for (const symbol of findUserReferences(this.#module, kernel.symbol).difference(this.#excludedCallers)) {
      const fn = this.#module.get(symbol);
      if (!isDefinedFunction(fn)) continue;
      const body = fn.body();
      for (const call of findParallelCalls(this.#module, body))
        maxCount = Math.max(maxCount, body.getIntegerValue(body.operand(call, ParallelArgument.count)) ?? 0);
    }
    return maxCount;
  }

  /** The entry may not return, so undefined behavior after the call cannot remove it. */
  #search(kernel: DefinedFunction, maxCount: number): number {
    let capturedCount = -1;
    const runtime = new ThreadRuntime(this.#module, {
      isWrittenByOthers: () => false,
      onRegion: (caller, captured) => {
        const definedCount = captured.includes(undefined) ? captured.indexOf(undefined) : captured.length;
        if (!this.#excludedCallers.has(caller.symbol)) capturedCount = Math.max(capturedCount, definedCount);
      },
    });
    runtime.createWitnesses(this.#options).search(kernel, () => capturedCount >= maxCount);
    return capturedCount;
  }
}
