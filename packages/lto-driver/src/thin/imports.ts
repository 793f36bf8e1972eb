// Selects the definitions that each ThinLTO module imports (FunctionImport.cpp).

import {
  getReferencedSymbols,
  hasAttribute,
  isDeclaration,
  isDefinedFunction,
  isInterposable,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import type { Definition, SummaryIndex } from "../symbols/summary-index.ts";
import type { Summaries } from "./summaries.ts";
import { isWriteOnly, type VariableAccess } from "./variable-access.ts";

export interface ImportOptions {
  /** Imports every callee, regardless of its size and of `noinline`. */
  readonly forceImportAll: boolean;
  /** The maximum instruction count of an imported direct callee. */
  readonly instructionLimit: number;
}

export interface ImportScope {
  readonly index: SummaryIndex;
  readonly summaries: Summaries;
  readonly access: VariableAccess;
}

export type Imports = ReadonlyMap<SymbolId, Definition>;

/** The factor applied to the instruction limit at each call depth. */
const LIMIT_DECAY = Math.fround(0.7);

/** An alias is imported as a copy of its aliasee function with the alias's name. */
function toImportedFunction({ global, module }: Definition): Definition | undefined {
  if (isDefinedFunction(global)) return { global, module };
  const symbol = global.kind === "alias" ? module.context.constants.getUnderlyingSymbol(global.target) : undefined;
  const aliasee = symbol === undefined ? undefined : module.get(symbol);
  if (!isDefinedFunction(aliasee)) return undefined;
  const { name, linkage, visibility } = global;
  return { global: { ...aliasee, symbol: global.symbol, name, linkage, visibility }, module };
}

export function computeImports(
  module: Module,
  { index, summaries, access }: ImportScope,
  options: ImportOptions,
): Imports {
  const imports = new Map<SymbolId, Definition>();
  const limitsTried = new Map<SymbolId, number>();
  const pending: [Definition, number][] = [];

  const isDefinedInModule = (symbol: SymbolId): boolean => {
    const own = module.get(symbol);
    return own !== undefined && !isDeclaration(own);
  };
  const isNonPrevailingInterposable = (symbol: SymbolId): boolean => {
    const own = module.get(symbol);
    return (
      own !== undefined && isInterposable(own) && index.resolved.symbols.get(symbol)?.prevailing?.module !== module
    );
  };
  const getCandidates = (symbol: SymbolId): Definition[] =>
    index.isLive(symbol)
      ? index
          .getDefinitions(symbol)
          .filter((copy) => index.getLtoMode(copy.module) === "thin" && !isInterposable(copy.global))
      : [];

  const importVariables = (user: Definition): void => {
    const worklist = [...summaries.get(user).references];
    for (let symbol = worklist.pop(); symbol !== undefined; symbol = worklist.pop()) {
      if (imports.has(symbol) || (isDefinedInModule(symbol) && !isNonPrevailingInterposable(symbol))) continue;
      const variable = getCandidates(symbol).find((copy) => {
        if (copy.global.kind !== "variable") return false;
        const { importable, references } = summaries.get(copy);
        return importable && (references.length === 0 || copy.global.constant || access.has(copy.global.symbol));
      });
      if (!variable) continue;
      imports.set(symbol, variable);
      if (!isWriteOnly(access, symbol))
        for (const referenced of summaries.get(variable).references) worklist.push(referenced);
    }
  };

  const shouldImport = (callee: Definition, limit: number): boolean => {
    if (options.forceImportAll || callee.global.kind !== "function") return true;
    const attributes = callee.global.attributes.function;
    const fits = summaries.get(callee).instructionCount <= limit || hasAttribute(attributes, "alwaysinline");
    return fits && !hasAttribute(attributes, "noinline");
  };

  const importCallees = (caller: Definition, limit: number): void => {
    for (const symbol of summaries.get(caller).callees) {
      if (isDefinedInModule(symbol) || (limitsTried.get(symbol) ?? -1) >= limit) continue;
      limitsTried.set(symbol, options.forceImportAll ? Infinity : limit);
      const legal = getCandidates(symbol)
        .flatMap((copy) => toImportedFunction(copy) ?? [])
        .filter((copy) => summaries.get(copy).importable);
      const callee = imports.get(symbol) ?? legal.find((copy) => shouldImport(copy, limit));
      // With -force-import-all, LLVM skips the remaining callees of this caller after the first failure.
      if (!callee && options.forceImportAll && index.getDefinitions(symbol).length > 0) return;
      if (!callee) continue;
      imports.set(symbol, callee);
      pending.push([callee, Math.floor(Math.fround(limit * LIMIT_DECAY))]);
    }
  };

  for (const global of module.getDefinedFunctions().reverse()) {
    if (index.isLive(global.symbol)) pending.push([{ global, module }, options.instructionLimit]);
  }
  for (let next = pending.pop(); next; next = pending.pop()) {
    importVariables(next[0]);
    importCallees(...next);
  }
  return imports;
}

/** Returns the symbols to export: the imported definitions and the globals that they reference. */
export function findExports(everyImport: Iterable<Imports>, access: VariableAccess): Set<SymbolId> {
  const exported = new Set<SymbolId>();
  for (const imports of everyImport) {
    for (const { global, module } of imports.values()) {
      exported.add(global.symbol);
      if (!isWriteOnly(access, global.symbol))
        for (const symbol of getReferencedSymbols(module, global)) exported.add(symbol);
    }
  }
  return exported;
}
