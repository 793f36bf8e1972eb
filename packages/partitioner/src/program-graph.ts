// The reference graph of a merged module that has not been optimized yet.
import {
  collectUsedSymbols,
  getReferencedSymbols,
  getReferences,
  type Global,
  isDeclaration,
  isDeclarationForLinker,
  isDefinedFunction,
  isKernel,
  isLocal,
  isUsedList,
  type Module,
} from "@lto-sim/ir";

export interface ProgramGraphOptions {
  /** At -O0 nothing removes dead code, so it still takes part in LDS lowering. */
  readonly keepsDeadCode: boolean;
  /** Returns the definitions that LLVM's passes may make `global` reference. */
  readonly getImplicitReferences: (global: Global) => readonly Global[];
}

export class ProgramGraph {
  readonly module: Module;
  /** The definitions that are kept without a reference: exported symbols, used lists and constructor lists. */
  readonly roots: readonly Global[];
  /** The definitions that `roots` reach. */
  readonly live: ReadonlySet<Global>;
  readonly #getImplicitReferences: ProgramGraphOptions["getImplicitReferences"];
  readonly #dependencies = new Map<Global, Global[]>();
  readonly #users = new Map<Global, Global[]>();

  constructor(module: Module, { keepsDeadCode, getImplicitReferences }: ProgramGraphOptions) {
    this.module = module;
    this.#getImplicitReferences = getImplicitReferences;
    const used = collectUsedSymbols(module);
    const definitions = [...module.globals()].filter(
      (global) => !isDeclarationForLinker(global) && !isUsedList(global),
    );
    const exported = definitions.filter((global) => !isLocal(global) || used.has(global.symbol));
    const reached = this.findDependencies(exported);
    this.roots = keepsDeadCode ? [...exported, ...definitions.filter((global) => !reached.has(global))] : exported;
    this.live = keepsDeadCode ? this.findDependencies(this.roots) : reached;
    for (const user of this.live) {
      for (const global of this.getDependencies(user)) this.#users.getOrInsertComputed(global, () => []).push(user);
    }
  }

  /** The definitions that `global` references. The address of an exported kernel needs only a declaration. */
  getDependencies(global: Global): readonly Global[] {
    return this.#dependencies.getOrInsertComputed(global, () => {
      const isCalled = (callee: Global): boolean =>
        isDefinedFunction(global) &&
        getReferences(global.body()).callees.some(({ symbol }) => symbol === callee.symbol);
      const referenced = getReferencedSymbols(this.module, global)
        .flatMap((symbol) => this.module.get(symbol) ?? [])
        .filter((other) => !isDeclaration(other) && (!isKernel(other) || isLocal(other) || isCalled(other)));
      return [...referenced, ...this.#getImplicitReferences(global)];
    });
  }

  getUsers(global: Global): readonly Global[] {
    return this.#users.get(global) ?? [];
  }

  /** Returns `globals` and their transitive dependencies. */
  findDependencies(globals: Iterable<Global>): Set<Global> {
    return computeClosure(globals, (global) => this.getDependencies(global));
  }

  /** Returns `globals` and their transitive live users. */
  findUsers(globals: Iterable<Global>): Set<Global> {
    return computeClosure(globals, (global) => this.getUsers(global));
  }
}

export function computeClosure(start: Iterable<Global>, getNext: (global: Global) => readonly Global[]): Set<Global> {
  const reached = new Set(start);
  for (const global of reached) for (const next of getNext(global)) reached.add(next);
  return reached;
}
