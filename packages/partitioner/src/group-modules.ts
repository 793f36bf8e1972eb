// Builds one module for each group of roots. A group defines every function that its kernels can execute, so calls,
// register counts and LDS tables never span groups. A variable with an identity is defined by exactly one group.
import {
  type ByteString,
  collectUsedSymbols,
  getElement,
  getReferencedSymbols,
  type Global,
  type GlobalVariable,
  isDeclarationForLinker,
  isInterposable,
  isKernel,
  isLocal,
  type Linkage,
  type Module,
  setUsedList,
  type SymbolId,
  toDeclaration,
  USED_LISTS,
  withAttachment,
  withBody,
  withLinkage,
} from "@lto-sim/ir";
import { computeClosure, type ProgramGraph } from "./program-graph.ts";

/** A larger constant is shared instead of copied, to limit the size of the code object. */
const MAX_COPIED_CONSTANT_BYTES = 16 * 1024;

export interface GroupModuleOptions {
  /** Whether each group may have its own copy of `variable`, because no two kernels share an instance. */
  readonly isPerKernel: (variable: GlobalVariable) => boolean;
}

function hasKnownContents(variable: GlobalVariable): boolean {
  return variable.constant && !variable.externallyInitialized && !isInterposable(variable);
}

export class GroupModuleBuilder {
  readonly #graph: ProgramGraph;
  readonly #options: GroupModuleOptions;
  /** For each group, the definitions and the imported variables that it needs. */
  readonly #contents: readonly ReadonlySet<Global>[];
  readonly #usedSymbols: ReadonlyMap<(typeof USED_LISTS)[number], ReadonlySet<SymbolId>>;
  readonly #pinnedSymbols: ReadonlySet<SymbolId>;
  /** The index of the group that has the original definition of each root and each non-copyable variable. */
  readonly #owners = new Map<Global, number>();
  /** The variables that a group other than their owner references, with their linkage in the owner. */
  readonly #sharedVariables = new Map<Global, Global>();
  readonly #positions: ReadonlyMap<Global, number>;
  readonly #reservedNames: Set<ByteString>;

  /** `codeGroups` lists the roots of each group. One more group, the last, has `dataRoots` and the shared variables. */
  constructor(
    graph: ProgramGraph,
    codeGroups: readonly (readonly Global[])[],
    dataRoots: readonly Global[],
    options: GroupModuleOptions,
  ) {
    const { module } = graph;
    this.#graph = graph;
    this.#options = options;
    this.#usedSymbols = new Map(USED_LISTS.map((list) => [list, collectUsedSymbols(module, [list])]));
    this.#pinnedSymbols = collectUsedSymbols(module);
    this.#positions = new Map(Array.from(module.globals(), (global, position) => [global, position]));
    const named = [...module.globals()].filter((global) => this.#keepsName(global));
    this.#reservedNames = new Set(named.map(({ name }) => name));
    this.#assignOwners([...codeGroups, dataRoots]);
    const ownedGlobals = Map.groupBy(this.#owners.keys(), (global) => this.#owners.get(global));
    this.#contents = Array.from({ length: codeGroups.length + 1 }, (_, index) =>
      computeClosure(ownedGlobals.get(index) ?? [], (global) =>
        this.#isDeclaredOnly(global, index) ? [] : graph.getDependencies(global),
      ),
    );
    this.#externalizeSharedVariables();
  }

  buildModule(index: number): Module {
    const { module: source } = this.#graph;
    const contents = getElement(this.#contents, index);
    const referenced = new Set(contents);
    for (const user of contents) {
      if (this.#isDeclaredOnly(user, index)) continue;
      for (const symbol of getReferencedSymbols(source, user)) referenced.add(source.get(symbol) as Global);
    }

    const module = source.cloneWithoutGlobals();
    const createName = createNameGenerator(this.#reservedNames);
    for (const global of this.#sortByPosition(referenced)) {
      const record = this.#sharedVariables.get(global) ?? global;
      const name = this.#keepsName(record) ? record.name : createName(record);
      const isDefined = contents.has(global) && !this.#isDeclaredOnly(global, index);
      const linkage = this.#getCopyLinkage(global, index);
      const definition = linkage ? withLinkage(record, linkage) : record;
      // lld ignores comdats in its own LTO output, but the final link would apply them to the groups' objects.
      module.set({
        ...(isDefined ? definition : toDeclaration(record, source.context.types)),
        name,
        comdat: undefined,
      });
    }
    this.#addUsedLists(module, index);
    retainUnreferencedLocals(module);
    return module;
  }

  #assignOwners(groups: readonly (readonly Global[])[]): void {
    const dataIndex = groups.length - 1;
    const userGroups = new Map<GlobalVariable, number[]>();
    groups.forEach((roots, index) => {
      for (const root of roots) this.#owners.set(root, index);
      for (const global of this.#graph.findDependencies(roots)) {
        if (global.kind !== "variable" || this.#isCopyable(global)) continue;
        userGroups.getOrInsertComputed(global, () => []).push(index);
      }
    });
    // GlobalOpt can evaluate a constructor only if its module defines the variables that it writes.
    const constructorList = this.#graph.module.getByName("llvm.global_ctors");
    const constructed = this.#graph.findDependencies(constructorList ? [constructorList] : []);
    for (const [variable, indices] of userGroups) {
      const [first = dataIndex, second = dataIndex] = indices;
      const constructorIndex = constructed.has(variable) ? this.#owners.get(constructorList as Global) : undefined;
      this.#owners.set(variable, constructorIndex ?? (second === dataIndex ? first : dataIndex));
    }
  }

  #externalizeSharedVariables(): void {
    const imported = this.#contents.flatMap((contents, index) =>
      [...contents].filter((global) => this.#isImported(global, index)),
    );
    const createName = createNameGenerator(this.#reservedNames);
    for (const variable of this.#sortByPosition(new Set(imported))) {
      const name = this.#keepsName(variable) ? variable.name : createName(variable);
      const shared = isLocal(variable)
        ? { ...withLinkage(variable, "external"), visibility: "hidden" as const }
        : variable;
      this.#sharedVariables.set(variable, { ...shared, name });
    }
    for (const { name } of this.#sharedVariables.values()) this.#reservedNames.add(name);
  }

  #isCopyable(variable: GlobalVariable): boolean {
    if (this.#options.isPerKernel(variable) || isDeclarationForLinker(variable)) return true;
    return (
      isLocal(variable) &&
      hasKnownContents(variable) &&
      variable.unnamedAddress !== "none" &&
      !variable.section &&
      !this.#pinnedSymbols.has(variable.symbol) &&
      this.#graph.module.layout.getAllocSize(variable.valueType) <= MAX_COPIED_CONSTANT_BYTES
    );
  }

  #isImported(global: Global, index: number): boolean {
    return global.kind === "variable" && !this.#isCopyable(global) && this.#owners.get(global) !== index;
  }

  /** The initializer of an imported constant stays available for folding. */
  #isDeclaredOnly(global: Global, index: number): boolean {
    return global.kind === "variable" && this.#isImported(global, index) && !hasKnownContents(global);
  }

  /** The name of any other local is arbitrary, and its `.N` suffix depends on the rest of the program. */
  #keepsName(global: Global): boolean {
    return !isLocal(global) || isKernel(global) || this.#pinnedSymbols.has(global.symbol);
  }

  /** Returns undefined if the group at `index` keeps the linkage of `global`. */
  #getCopyLinkage(global: Global, index: number): Linkage | undefined {
    if (global.kind === "variable") return this.#isImported(global, index) ? "available_externally" : undefined;
    return (this.#owners.get(global) ?? index) === index ? undefined : "internal";
  }

  #sortByPosition<G extends Global>(globals: Iterable<G>): G[] {
    return [...globals].sort((left, right) => (this.#positions.get(left) ?? 0) - (this.#positions.get(right) ?? 0));
  }

  /** Shared variables are listed so that `-amdgpu-internalize-symbols` preserves them in their owner. */
  #addUsedLists(module: Module, index: number): void {
    const owned = this.#sortByPosition(getElement(this.#contents, index)).filter(
      (global) => this.#getCopyLinkage(global, index) === undefined,
    );
    for (const [list, symbols] of this.#usedSymbols) {
      const members = owned.filter(
        (global) => symbols.has(global.symbol) || (list === "llvm.compiler.used" && this.#sharedVariables.has(global)),
      );
      setUsedList(module, list, members);
    }
  }
}

/** Returns a function that gives each global a new name without its numeric suffixes, avoiding `reservedNames`. */
function createNameGenerator(reservedNames: ReadonlySet<ByteString>): (global: Global) => ByteString {
  const counts = new Map<ByteString, number>();
  return (global) => {
    const base = global.name.replace(/(\.\d+)+$/, "") || "unnamed";
    for (;;) {
      const count = counts.get(base) ?? 0;
      counts.set(base, count + 1);
      const name = count === 0 ? base : `${base}.${count}`;
      if (!reservedNames.has(name)) return name;
    }
  };
}

export function findUnreferencedLocals(module: Module): Global[] {
  const globals = [...module.globals()];
  const referenced = new Set(globals.flatMap((global) => getReferencedSymbols(module, global)));
  return globals.filter((global) => isLocal(global) && !referenced.has(global.symbol));
}

/** IRMover links a local only if something references it. A metadata reference suffices, and is not a use. */
function retainUnreferencedLocals(module: Module): void {
  const { metadata } = module.context;
  const unreferenced = findUnreferencedLocals(module);
  const anchor = module.getDefinedFunctions().find((fn) => !isLocal(fn) && !isDeclarationForLinker(fn));
  if (unreferenced.length === 0 || !anchor) return;
  const node = metadata.tuple(unreferenced.map((global) => metadata.constant(module.getAddress(global))));
  const body = anchor.body();
  module.set(withBody(anchor, body.with({ attachments: withAttachment(body.attachments, "lto-sim.retained", node) })));
}
