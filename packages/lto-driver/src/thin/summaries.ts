// The parts of a ThinLTO summary that importing reads (ModuleSummaryAnalysis.cpp).

import {
  type Body,
  collectUsedSymbols,
  getReferencedSymbols,
  getReferences,
  type Global,
  isDefinedFunction,
  isInlineAsmCall,
  isIntrinsic,
  isLocal,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import type { Definition } from "../symbols/summary-index.ts";

export interface Summary {
  /** Globals referenced other than as a direct callee. */
  readonly references: readonly SymbolId[];
  readonly callees: readonly SymbolId[];
  readonly instructionCount: number;
  /** False if an imported copy would reference a local that cannot be renamed. */
  readonly importable: boolean;
}

/** Returns the locals that cannot be renamed, since inline assembly or a section name may depend on their names. */
function findNonRenamableLocals(module: Module): Set<SymbolId> {
  const used = collectUsedSymbols(module);
  const isNonRenamable = (global: Global): boolean =>
    used.has(global.symbol) || ("section" in global && Boolean(global.section));
  return new Set(
    [...module.globals()].filter((global) => isLocal(global) && isNonRenamable(global)).map(({ symbol }) => symbol),
  );
}

export function countInstructions(body: Body): number {
  return body.size - body.argumentCount - body.labels().length;
}

function computeSummary({ global, module }: Definition, nonRenamable: ReadonlySet<SymbolId>): Summary {
  const referenced = getReferencedSymbols(module, global);
  const importable = !nonRenamable.has(global.symbol) && !referenced.some((symbol) => nonRenamable.has(symbol));
  if (!isDefinedFunction(global)) return { references: referenced, callees: [], instructionCount: 0, importable };

  const body = global.body();
  const { addressed, callees, unnamedCalls } = getReferences(body);
  return {
    references: addressed,
    callees: [...new Set(callees.map(({ symbol }) => symbol))].filter((callee) => !isIntrinsic(module.get(callee))),
    instructionCount: countInstructions(body),
    importable: importable && !(nonRenamable.size > 0 && unnamedCalls.some((call) => isInlineAsmCall(body, call))),
  };
}

export class Summaries {
  readonly #summaries = new Map<Global, Summary>();
  readonly #nonRenamableLocals = new Map<Module, ReadonlySet<SymbolId>>();

  get(definition: Definition): Summary {
    return this.#summaries.getOrInsertComputed(definition.global, () =>
      computeSummary(
        definition,
        this.#nonRenamableLocals.getOrInsertComputed(definition.module, findNonRenamableLocals),
      ),
    );
  }
}
