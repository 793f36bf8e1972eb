// Builds the merged module of a full LTO link from the prevailing definitions: LTO::addRegularLTO and runRegularLTO.

import {
  getComdat,
  getElement,
  type Global,
  isDeclaration,
  isDeclarationForLinker,
  isLocal,
  joinAsmFragments,
  listAsmFragments,
  mergeTriples,
  type MetadataId,
  Module,
  MODULE_FLAGS,
  type PassRun,
  type SymbolId,
  withLinkage,
} from "@lto-sim/ir";
import { castAddressSpaceMismatches } from "../symbols/address-spaces.ts";
import { collectAliasees, markNonPrevailing, markPrevailing } from "../symbols/prevailing.ts";
import { getLinkerSymbols } from "../symbols/resolve.ts";
import type { SummaryIndex } from "../symbols/summary-index.ts";
import { mergeModuleFlags } from "./module-flags.ts";
import { type AppendingLists, finishAppendingLists, moveGlobals } from "./mover.ts";

/** A non-prevailing copy with equivalent semantics provides the body until the prevailing copy is linked. */
function isEquivalentToPrevailing({ kind, linkage }: Global): boolean {
  const hasOdrSemantics = linkage === "linkonce_odr" || linkage === "weak_odr" || linkage === "available_externally";
  return hasOdrSemantics && (kind === "function" || kind === "variable");
}

function selectDefinitions(merged: Module, source: Module, index: SummaryIndex): Map<SymbolId, Global> {
  const chosen: Global[] = source.variables().filter(({ linkage }) => linkage === "appending");
  const aliased = collectAliasees(source);
  const nonPrevailingComdats = new Set<string | undefined>();
  for (const global of getLinkerSymbols(source)) {
    if (index.resolved.symbols.get(global.symbol)?.prevailing?.module === source) chosen.push(markPrevailing(global));
    else if (isEquivalentToPrevailing(global) && !aliased.has(global.symbol)) {
      chosen.push(markNonPrevailing(global));
      nonPrevailingComdats.add(getComdat(global)?.name);
    }
  }
  nonPrevailingComdats.delete(undefined);

  const valuesToLink = new Map<SymbolId, Global>();
  for (const candidate of chosen) {
    // A comdat is kept or discarded as a whole.
    const global = nonPrevailingComdats.has(getComdat(candidate)?.name) ? markNonPrevailing(candidate) : candidate;
    if (index.hasSummary(source) && !index.isLive(global.symbol)) continue;
    const present = merged.get(global.symbol);
    if (global.linkage === "available_externally" && present && !isDeclaration(present)) continue;
    valuesToLink.set(global.symbol, global);
  }
  return valuesToLink;
}

/** lld's internalization, which happens at every optimization level. */
function internalizeUnshared(merged: Module, index: SummaryIndex): void {
  for (const [symbol, resolution] of index.resolved.symbols) {
    const global = merged.get(symbol);
    if (!resolution.prevailing || !global || isLocal(global) || isDeclarationForLinker(global)) continue;
    const resolvedGlobal: Global = {
      ...global,
      unnamedAddress: resolution.unnamedAddress ? "unnamed_addr" : "none",
      dsoLocal: global.dsoLocal || resolution.visibility !== "default",
    };
    merged.set(index.isShared(resolution) ? resolvedGlobal : withLinkage(resolvedGlobal, "internal"));
  }
}

function mergeNamedMetadata(merged: Module, modules: readonly Module[], run: PassRun): void {
  const lists = new Map<string, MetadataId[]>();
  for (const { namedMetadata } of modules) {
    for (const [name, nodes] of namedMetadata) {
      const list = lists.getOrInsertComputed(name, () => []);
      for (const node of nodes) list.push(node);
    }
  }
  if (lists.has(MODULE_FLAGS)) lists.set(MODULE_FLAGS, mergeModuleFlags(merged.context, modules, run));
  merged.namedMetadata = lists;
}

export function mergeModules(inputs: readonly Module[], index: SummaryIndex, run: PassRun): Module {
  // Modules with a summary are merged last, since LLVM defers them until it has computed liveness.
  const modules = inputs.toSorted((left, right) => Number(index.hasSummary(left)) - Number(index.hasSummary(right)));
  const { context, header } = getElement(modules, 0);
  const merged = new Module(context, {
    file: "ld-temp.o",
    sourceFileName: "ld-temp.o",
    triple: mergeTriples(modules.map((module) => module.header.triple)),
    dataLayout: header.dataLayout,
    producer: header.producer,
    ...joinAsmFragments(modules.flatMap((module) => listAsmFragments(module.header))),
  });
  const lists: AppendingLists = new Map();
  for (const source of modules) moveGlobals(merged, source, selectDefinitions(merged, source, index), lists);
  finishAppendingLists(merged, lists);
  castAddressSpaceMismatches(
    merged,
    modules.flatMap((module) => [...module.globals()]),
  );
  mergeNamedMetadata(merged, modules, run);
  internalizeUnshared(merged, index);
  return merged;
}
