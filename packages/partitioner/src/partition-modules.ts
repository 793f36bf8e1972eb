import {
  type DefinedFunction,
  getComdat,
  getReferencedSymbols,
  type Global,
  type GlobalAlias,
  isDeclaration,
  isDeclarationForLinker,
  isLocal,
  type Module,
  PassRecordKey,
  type PassRun,
  type SymbolId,
  toDeclaration,
  withLinkage,
} from "@lto-sim/ir";
import { resolveAlias } from "./aliases.ts";
import { diagnoseSplit } from "./diagnostics.ts";
import { COPY_TO_USERS, COPY_WITH_TARGET, type SplitProposal } from "./splitter.ts";

/** On a partition that declares only what it references: all declarations, and the copies that it may have erased. */
const ALL_DECLARATIONS = new PassRecordKey<{ readonly declarations: Module; readonly copies: readonly Global[] }>(
  "all declarations",
);

/** CloneModule with every definition turned into a declaration: the part that all partitions have in common. */
function cloneAsDeclarations(module: Module): Module {
  const declarations = module.clone();
  for (const global of module.globals()) {
    if (isDeclaration(global)) continue;
    const declaration = toDeclaration(global, module.context.types);
    declarations.set(isLocal(global) ? { ...declaration, dsoLocal: true } : declaration);
  }
  return declarations;
}

/**
 * LLVM declares every global in every partition, as `withAllDeclarations` does for writing. That would make
 * time and memory grow with partitions times globals, so the returned function builds a module that declares just the globals
 * that `definitions` reference, `llvm.*` globals, and unnamed globals, which are identified by position. It is not used
 * for the first partition, which holds the constructor lists.
 */
function createMinimalModuleBuilder(declarations: Module): (definitions: readonly Global[]) => Module {
  const globals = [...declarations.globals()];
  const positions = new Int32Array(declarations.context.symbols.count);
  globals.forEach(({ symbol }, position) => (positions[symbol] = position));
  const alwaysDeclared = globals
    .filter(({ name }) => name === "" || name.startsWith("llvm."))
    .map(({ symbol }) => symbol);
  return (definitions) => {
    const kept = new Uint8Array(globals.length);
    const keepSymbol = (symbol: SymbolId): unknown => (kept[positions[symbol] as number] = 1);
    alwaysDeclared.forEach(keepSymbol);
    for (const global of definitions) {
      keepSymbol(global.symbol);
      getReferencedSymbols(declarations, global).forEach(keepSymbol);
    }
    const partition = declarations.cloneWithoutGlobals();
    for (let next = kept.indexOf(1); next >= 0; next = kept.indexOf(1, next + 1))
      partition.set(globals[next] as Global);
    return partition;
  };
}

/**
 * Returns the comdats that span several partitions, which must be removed. lld ignores comdats in its own LTO output,
 * but any other link would keep one partition's members and discard the rest.
 */
function findSplitComdats(contents: readonly (readonly Global[])[]): Set<string> {
  const partitionIndices = new Map<string, number>();
  const splitComdats = new Set<string>();
  contents.forEach((definitions, index) => {
    for (const global of definitions) {
      const name = getComdat(global)?.name;
      if (name === undefined) continue;
      if ((partitionIndices.get(name) ?? index) !== index) splitComdats.add(name);
      partitionIndices.set(name, index);
    }
  });
  return splitComdats;
}

/** LLVM erases in a single pass, so a copy is kept if its only user is a later unused copy. */
function eraseUnusedCopies(partition: Module, definitions: readonly Global[], copies: readonly Global[]): void {
  if (copies.length === 0) return;
  const uses = new Map<SymbolId, number>();
  const updateUseCounts = (user: Global, delta: number): void => {
    for (const symbol of getReferencedSymbols(partition, user)) uses.set(symbol, (uses.get(symbol) ?? 0) + delta);
  };
  for (const user of definitions) updateUseCounts(user, 1);
  for (const copy of copies) {
    if (uses.get(copy.symbol)) continue;
    partition.delete(copy.symbol);
    updateUseCounts(copy, -1);
  }
}

function withLocalCopies(partitions: SplitProposal["partitions"]): SplitProposal["partitions"] {
  const exported = new Set<SymbolId>();
  const localizeCopy = (fn: DefinedFunction): DefinedFunction => {
    if (isLocal(fn) || isDeclarationForLinker(fn)) return fn;
    if (exported.has(fn.symbol)) return withLinkage(fn, "internal");
    exported.add(fn.symbol);
    return fn;
  };
  return partitions.map((functions) => functions.map(localizeCopy));
}

/** Returns `module` as LLVM writes it. Only a result of `buildPartitionModules` differs from that. */
export function withAllDeclarations(module: Module): Module {
  const [record] = module.passRecords.get(ALL_DECLARATIONS);
  if (!record) return module;
  const copies = new Set(record.copies.map(({ symbol }) => symbol));
  const complete = module.cloneWithoutGlobals();
  for (const declaration of record.declarations.globals()) {
    const own = module.get(declaration.symbol);
    if (own || !copies.has(declaration.symbol)) complete.set(own ?? declaration);
  }
  return complete;
}

/** Builds the codegen input module of each partition, and reports the defects that the split introduces to `run`. */
export function buildPartitionModules(proposal: SplitProposal, run: PassRun): Module[] {
  const { module } = proposal;
  const data = [...module.variables(), ...module.aliases()].filter((global) => !isDeclaration(global));
  const dataByPartition = Map.groupBy(data, (global) => proposal.getPartitionIndex(global));
  const copies = dataByPartition.get(COPY_TO_USERS) ?? [];
  const functions = proposal.localizesCopies ? withLocalCopies(proposal.partitions) : proposal.partitions;
  const aliasesByTarget = Map.groupBy(dataByPartition.get(COPY_WITH_TARGET) ?? [], (alias) => {
    const { target } = resolveAlias(module, alias as GlobalAlias);
    return target?.kind === "function" ? target.symbol : "variable";
  });
  const contents = functions.map((ownFunctions, index): Global[] => [
    ...ownFunctions,
    ...ownFunctions.flatMap(({ symbol }) => aliasesByTarget.get(symbol) ?? []),
    ...(index === 0 ? (aliasesByTarget.get("variable") ?? []) : []),
    ...(dataByPartition.get(index) ?? []),
    ...copies,
  ]);
  const splitComdats = findSplitComdats(contents);
  const declarations = cloneAsDeclarations(module);
  const buildMinimalModule = createMinimalModuleBuilder(declarations);

  const modules = contents.map((definitions, index) => {
    const partition = index === 0 ? declarations.clone() : buildMinimalModule(definitions);
    if (index > 0 && module.context.preservesFullIr)
      partition.passRecords.add(ALL_DECLARATIONS, { declarations, copies });
    for (const global of definitions) {
      const leavesComdat = "comdat" in global && global.comdat && splitComdats.has(global.comdat.name);
      partition.set(leavesComdat ? { ...global, comdat: undefined } : global);
    }
    eraseUnusedCopies(partition, definitions, copies);
    return partition;
  });
  for (const diagnostic of diagnoseSplit(proposal, modules)) run.report(diagnostic);
  return modules;
}
