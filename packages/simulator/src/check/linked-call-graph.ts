/**
 * The call graph of the linked program, across all objects. LLVM assumes that an unknown call reaches every
 * address-taken function of one module. The checks instead need all modules, but only the pointer's possible targets.
 */
import {
  buildCallGraph,
  type CallGraphNode,
  type DefinedFunction,
  findAddressTaken,
  getElement,
  getReferencedSymbols,
  type Global,
  isDeclarationForLinker,
  isDefinedFunction,
  isKernel,
  isLocal,
  isWeakForLinker,
  type Module,
  type SymbolId,
  type TypeId,
} from "@lto-sim/ir";
import { traceCallees } from "./call-targets.ts";

/** A definition in one object. A local function may have a copy in several. */
export interface Definition<G extends Global = Global> {
  readonly unit: number;
  readonly global: G;
}

/** A function, or the set of possible targets of a function pointer. */
export interface LinkedCallGraphNode {
  readonly fn: Definition<DefinedFunction> | undefined;
  /** True if the only evidence for the successors is that they are address-taken and have the matching type. */
  readonly speculative: boolean;
  readonly successors: number[];
}

export const CTOR_DTOR_LISTS = new Set(["llvm.global_ctors", "llvm.global_dtors"]);

export class LinkedCallGraph {
  readonly nodes: LinkedCallGraphNode[] = [];
  readonly #modules: readonly Module[];
  /** Indexed by unit. */
  readonly #nodesBySymbol: Map<SymbolId, number>[];
  /** The definition that each symbol resolves to. Several ThinLTO modules may emit the same weak definition. */
  readonly #prevailingDefinitions = new Map<SymbolId, Definition>();
  readonly #pointerNodes = new Map<string, number>();
  #addressTakenByType: Map<TypeId, { node: number; byCode: boolean }[]> | undefined;

  constructor(modules: readonly Module[]) {
    this.#modules = modules;
    this.#nodesBySymbol = modules.map(() => new Map());
    const callers = modules.flatMap((module, unit) => {
      for (const global of module.globals()) {
        if (isLocal(global) || isDeclarationForLinker(global)) continue;
        const previous = this.#prevailingDefinitions.get(global.symbol)?.global;
        if (!previous || (isWeakForLinker(previous) && !isWeakForLinker(global)))
          this.#prevailingDefinitions.set(global.symbol, { unit, global });
      }
      return buildCallGraph(module).nodes.map((calls) => {
        const node = this.#addNode({ fn: { unit, global: calls.fn }, speculative: false, successors: [] });
        getElement(this.#nodesBySymbol, unit).set(calls.fn.symbol, node);
        return { unit, node, calls };
      });
    });
    const firstNodes = new Map(callers.toReversed().map(({ unit, node }) => [unit, node]));
    for (const { unit, node, calls } of callers) this.#addCalls(unit, node, calls, firstNodes.get(unit) ?? 0);
  }

  /** Returns the node that `symbol` resolves to when referenced from `unit`. */
  getNode(unit: number, symbol: SymbolId): number | undefined {
    const definition = this.#resolveSymbol(unit, symbol);
    return definition && getElement(this.#nodesBySymbol, definition.unit).get(symbol);
  }

  /** Returns the nodes of the functions that `start` references, directly or transitively. */
  findReferencedFunctions(start: Definition): Set<number> {
    const functions = new Set<number>();
    for (const { unit, global } of this.#computeReferenceClosure([start], () => true)) {
      if (isDefinedFunction(global)) functions.add(getElement(this.#nodesBySymbol, unit).get(global.symbol) as number);
    }
    return functions;
  }

  #addNode(node: LinkedCallGraphNode): number {
    return this.nodes.push(node) - 1;
  }

  #resolveSymbol(from: number, symbol: SymbolId): Definition | undefined {
    const definition = getElement(this.#modules, from).get(symbol);
    return definition && isLocal(definition)
      ? { unit: from, global: definition }
      : this.#prevailingDefinitions.get(symbol);
  }

  #computeReferenceClosure(roots: readonly Definition[], shouldTraverse: (global: Global) => boolean): Definition[] {
    const found = new Map(roots.map((start) => [`${start.unit} ${start.global.symbol}`, start]));
    for (const { unit, global } of found.values()) {
      if (!shouldTraverse(global)) continue;
      for (const symbol of getReferencedSymbols(getElement(this.#modules, unit), global)) {
        const next = this.#resolveSymbol(unit, symbol);
        if (next) found.getOrInsertComputed(`${next.unit} ${symbol}`, () => next);
      }
    }
    return [...found.values()];
  }

  /** Returns the functions in `roots`, and those that `roots` reference through aliases and initializers. */
  #findPointeeFunctions(roots: readonly Definition[]): number[] {
    return this.#computeReferenceClosure(roots, (global) => global.kind !== "function").flatMap((found) =>
      this.#getCallableNodes(found),
    );
  }

  /** Returns the node of a callable function, or an empty array for a kernel or variable. */
  #getCallableNodes({ unit, global }: Definition): number[] {
    const node = isKernel(global) ? undefined : getElement(this.#nodesBySymbol, unit).get(global.symbol);
    return node === undefined ? [] : [node];
  }

  #addCalls(unit: number, node: number, calls: CallGraphNode, firstNode: number): void {
    const { successors } = getElement(this.nodes, node);
    const resolveSymbols = (symbols: Iterable<SymbolId>): Definition[] =>
      [...symbols].flatMap((symbol) => this.#resolveSymbol(unit, symbol) ?? []);
    const directTargets = resolveSymbols(calls.declaredCallees.map(({ symbol }) => symbol));
    for (const callee of calls.callees) {
      const { global } = getElement(this.nodes, firstNode + callee).fn as Definition;
      if (isLocal(global)) successors.push(firstNode + callee);
      else directTargets.push(...resolveSymbols([global.symbol]));
    }
    const body = calls.fn.body();
    for (const [type, group] of Map.groupBy(calls.indirectCalls, (call) => body.getAuxType(call))) {
      const origins = traceCallees(body, group);
      for (const definition of resolveSymbols(origins.directTargets)) directTargets.push(definition);
      for (const table of resolveSymbols(origins.tables)) successors.push(this.#getTableNode(table, type));
      if (origins.opaque) successors.push(this.#getSpeculativeNode(type, false));
    }
    const aliases: Definition[] = [];
    for (const definition of directTargets) {
      if (definition.global.kind !== "function") aliases.push(definition);
      else successors.push(...this.#getCallableNodes(definition));
    }
    if (aliases.length > 0) for (const callee of this.#findPointeeFunctions(aliases)) successors.push(callee);
  }

  #getTableNode(table: Definition, type: TypeId): number {
    return this.#pointerNodes.getOrInsertComputed(`${type} in ${table.unit} ${table.global.symbol}`, () => {
      const { global } = table;
      const successors = this.#findPointeeFunctions([table]).filter(
        (node) => getElement(this.nodes, node).fn?.global.valueType === type,
      );
      const isFixed = global.linkage === "appending" || (global.kind === "variable" && global.constant);
      if (!isFixed) successors.push(this.#getSpeculativeNode(type, true));
      return this.#addNode({ fn: undefined, speculative: false, successors });
    });
  }

  /**
   * Returns a node whose successors are the address-taken functions of `type`. With `storedByCode`, only those whose
   * address is taken in a function body rather than an initializer.
   */
  #getSpeculativeNode(type: TypeId, storedByCode: boolean): number {
    return this.#pointerNodes.getOrInsertComputed(`${type} ${storedByCode}`, () => {
      const addressTaken = (this.#addressTakenByType ??= this.#findAddressTakenFunctions()).get(type) ?? [];
      const successors = addressTaken.filter(({ byCode }) => byCode || !storedByCode).map(({ node }) => node);
      return this.#addNode({ fn: undefined, speculative: true, successors });
    });
  }

  #findAddressTakenFunctions(): Map<TypeId, { node: number; byCode: boolean }[]> {
    const addressTaken = this.#modules.flatMap((module, unit) =>
      [...findAddressTaken(module, { ignoreUsedLists: true })].flatMap(([symbol, takers]) => {
        const node = this.getNode(unit, symbol);
        const fn = node === undefined ? undefined : getElement(this.nodes, node).fn?.global;
        if (node === undefined || !fn || isKernel(fn)) return [];
        if (takers.every(({ name }) => CTOR_DTOR_LISTS.has(name))) return [];
        return [{ node, type: fn.valueType, byCode: takers.some(isDefinedFunction) }];
      }),
    );
    return Map.groupBy(addressTaken, ({ type }) => type);
  }
}
