// Builds the module that each ThinLTO backend optimizes. The steps are those of lto::thinBackend: promotion, prevailing
// symbol resolution, internalization and importing.

import {
  getComdat,
  getReferencedSymbols,
  type Global,
  isDeclaration,
  isInterposable,
  isLocal,
  isWeakForLinker,
  type Module,
  type OptimizationLevel,
  type SymbolId,
  toDeclaration,
  withLinkage,
} from "@lto-sim/ir";
import { castAddressSpaceMismatches } from "../symbols/address-spaces.ts";
import { collectAliasees, markNonPrevailing, markPrevailing } from "../symbols/prevailing.ts";
import { getStricterVisibility, isOmittable } from "../symbols/resolve.ts";
import type { SummaryIndex } from "../symbols/summary-index.ts";
import { computeImports, findExports, type ImportOptions, type Imports, type ImportScope } from "./imports.ts";
import { Summaries } from "./summaries.ts";
import { findVariableAccess, isWriteOnly } from "./variable-access.ts";

export interface ThinOptions extends ImportOptions {
  readonly optimization: OptimizationLevel;
  /** Every module emits its own copy of a weak definition, and the native link selects one. */
  readonly keepsNonPrevailingCopies: boolean;
}

interface ThinLink extends ImportScope {
  readonly keepsNonPrevailingCopies: boolean;
  readonly exported: ReadonlySet<SymbolId>;
  /** The index of each input. It replaces the module hash in LLVM's promoted names and is equally unique. */
  readonly positions: ReadonlyMap<Module, number>;
}

/** Promotes `global` to a hidden external symbol if it is a local that another module needs. */
function promoteLocal(global: Global, sourceModule: Module, link: ThinLink): Global {
  if (!isLocal(global) || !link.exported.has(global.symbol)) return global;
  const name = `${global.name || `anon.${global.symbol}`}.llvm.${link.positions.get(sourceModule)}`;
  return { ...global, name, linkage: "external", visibility: "hidden" };
}

/** thinLTOResolvePrevailingInIndex and thinLTOInternalizeAndPromoteInIndex, for one non-local definition. */
function resolveDefinition(
  global: Global,
  module: Module,
  aliased: ReadonlySet<SymbolId>,
  { index, exported, keepsNonPrevailingCopies }: ThinLink,
): Global {
  const resolution = index.resolved.symbols.get(global.symbol);
  if (!resolution) return global;
  const copies = index.getDefinitions(global.symbol).map((copy) => copy.global);
  const visibility = copies.map((copy) => copy.visibility).reduce(getStricterVisibility, global.visibility);
  if (resolution.prevailing?.module !== module) {
    if (keepsNonPrevailingCopies || global.kind === "alias" || aliased.has(global.symbol))
      return { ...global, visibility };
    return isInterposable(global)
      ? toDeclaration(global, module.context.types)
      : { ...markNonPrevailing(global), visibility };
  }
  const isNeededElsewhere = exported.has(global.symbol) || index.isShared(resolution);
  if (!isNeededElsewhere && (!isWeakForLinker(global) || copies.length === 1)) return withLinkage(global, "internal");
  const hides = !index.isRoot(resolution) && copies.every((copy) => isOmittable(copy));
  return { ...markPrevailing(global), visibility: hides ? "hidden" : visibility };
}

/** A comdat is kept or discarded as a whole, so its local members follow the comdat's leader. */
function dropNonPrevailingComdats(module: Module): void {
  for (const global of module.globals()) {
    const comdat = getComdat(global);
    if (comdat && module.getByName(comdat.name)?.linkage === "available_externally")
      module.set(markNonPrevailing(global));
  }
}

function appendKeepingName(module: Module, global: Global): void {
  const existing = module.getByName(global.name);
  if (existing && existing.symbol !== global.symbol)
    module.set({ ...existing, name: module.makeUniqueName(existing.name) });
  module.delete(global.symbol);
  module.set(global);
}

function addImports(module: Module, imports: Imports, link: ThinLink): void {
  const inputGlobals = [...module.globals()];
  for (const { global, module: sourceModule } of imports.values())
    appendKeepingName(module, markNonPrevailing(promoteLocal(global, sourceModule, link)));
  for (const { global, module: sourceModule } of imports.values()) {
    if (isWriteOnly(link.access, global.symbol)) continue;
    for (const symbol of getReferencedSymbols(sourceModule, global)) {
      const referenced = sourceModule.get(symbol);
      if (!referenced) continue;
      inputGlobals.push(referenced);
      if (!module.get(symbol))
        appendKeepingName(module, toDeclaration(promoteLocal(referenced, sourceModule, link), module.context.types));
    }
  }
  castAddressSpaceMismatches(module, inputGlobals);
}

/** internalizeGVsAfterImport. A write-only variable is never read, so its initializer is zeroed. */
function internalizeVariables(module: Module, { access }: ThinLink): void {
  for (const variable of module.variables()) {
    if (isDeclaration(variable) || isInterposable(variable) || !access.has(variable.symbol)) continue;
    const writeOnly = isWriteOnly(access, variable.symbol);
    const initializer = writeOnly ? module.context.constants.zero(variable.valueType) : variable.initializer;
    module.set({ ...withLinkage(variable, "internal"), initializer });
  }
}

function prepareBackend(input: Module, imports: Imports, link: ThinLink): Module {
  const module = input.clone();
  const aliased = collectAliasees(input);
  for (const global of input.globals()) {
    // A declaration's prologue may reference a global that is about to be deleted.
    if (isDeclaration(global)) module.set(toDeclaration(global, module.context.types));
    else if (!link.index.isLive(global.symbol)) module.delete(global.symbol);
    else
      module.set(isLocal(global) ? promoteLocal(global, input, link) : resolveDefinition(global, input, aliased, link));
  }
  dropNonPrevailingComdats(module);
  addImports(module, imports, link);
  internalizeVariables(module, link);
  return module;
}

export function prepareThinBackends(inputs: readonly Module[], index: SummaryIndex, options: ThinOptions): Module[] {
  if (inputs.length === 0) return [];
  const importing = options.optimization > 0;
  const summaries = new Summaries();
  const scope = { index, summaries, access: importing ? findVariableAccess(index, summaries) : new Map() };
  const imports = new Map(
    inputs.map((input) => [input, importing ? computeImports(input, scope, options) : new Map()]),
  );
  const positions = new Map(inputs.map((input, position) => [input, position]));
  const link = { ...scope, ...options, positions, exported: findExports(imports.values(), scope.access) };
  return Array.from(imports, ([input, own]) => prepareBackend(input, own, link));
}
