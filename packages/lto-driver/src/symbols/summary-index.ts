// The information that LLVM takes from the inputs' LTO summaries before it loads any code. It is computed from the IR
// instead of read from the summaries, which also lets a link override the LTO mode of its inputs.

import { getReferencedSymbols, type Global, isDeclaration, type Module, type SymbolId } from "@lto-sim/ir";
import { isPreserved, type Resolution, type ResolvedSymbols } from "./resolve.ts";

export const LTO_MODES = ["full", "thin"] as const;
export type LtoMode = (typeof LTO_MODES)[number];

export interface Definition {
  readonly global: Global;
  readonly module: Module;
}

export class SummaryIndex {
  readonly resolved: ResolvedSymbols;
  readonly #forcedMode: LtoMode | undefined;
  readonly #definitions = new Map<SymbolId, Definition[]>();
  readonly #live: ReadonlySet<SymbolId> | undefined;

  constructor(resolved: ResolvedSymbols, forcedMode: LtoMode | undefined) {
    this.resolved = resolved;
    this.#forcedMode = forcedMode;
    for (const module of resolved.modules) {
      if (!this.hasSummary(module)) continue;
      for (const global of module.globals()) {
        if (!isDeclaration(global))
          this.#definitions.getOrInsertComputed(global.symbol, () => []).push({ global, module });
      }
    }
    this.#live = this.#markLive();
  }

  getLtoMode(module: Module): LtoMode {
    return this.#forcedMode ?? (module.header.summary === "thin" ? "thin" : "full");
  }

  hasSummary(module: Module): boolean {
    return this.#forcedMode === "thin" || module.header.summary !== "none";
  }

  /** Every definition of `symbol` in a module with a summary, including non-prevailing ones, in link order. */
  getDefinitions(symbol: SymbolId): readonly Definition[] {
    return this.#definitions.get(symbol) ?? [];
  }

  isLive(symbol: SymbolId): boolean {
    return !this.#live || this.#live.has(symbol) || !this.#definitions.has(symbol);
  }

  /** Whether the symbol may have a use that no summary describes. */
  isRoot(resolution: Readonly<Resolution> | undefined): boolean {
    if (!resolution?.prevailing) return false;
    return isPreserved(resolution) || resolution.modules.some((module) => !this.hasSummary(module));
  }

  /** Whether the symbol is needed outside its defining unit, which is the merged module or one ThinLTO module. */
  isShared(resolution: Readonly<Resolution>): boolean {
    const { modules } = resolution;
    return (
      isPreserved(resolution) || (modules.length > 1 && modules.some((module) => this.getLtoMode(module) === "thin"))
    );
  }

  /**
   * computeDeadSymbolsAndUpdateIndirectCalls. Returns undefined, meaning that all symbols are live, if there is no
   * root.
   */
  #markLive(): Set<SymbolId> | undefined {
    if (this.#definitions.size === 0) return undefined;
    const live = new Set<SymbolId>();
    for (const [symbol, resolution] of this.resolved.symbols) if (this.isRoot(resolution)) live.add(symbol);
    if (live.size === 0) return undefined;
    for (const [symbol, [first]] of this.#definitions) if (first?.global.linkage === "appending") live.add(symbol);
    for (const symbol of live) {
      for (const { global, module } of this.getDefinitions(symbol)) {
        for (const referenced of getReferencedSymbols(module, global)) live.add(referenced);
      }
    }
    return live;
  }
}
