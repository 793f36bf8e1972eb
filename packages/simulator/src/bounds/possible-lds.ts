// The upper bound's variables: what each kernel reaches before any fold. Optimization removes uses and moves them
// along calls, which never lets a kernel reach more. The one exception, an address held by a global, is added here.
import {
  collectSymbols,
  getElement,
  getGlobalOperands,
  getReferences,
  isConstant,
  isUsedList,
  type Module,
  Op,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import {
  buildReachGraph,
  buildUseGraph,
  groupByReach,
  type LdsOptions,
  type LdsVariable,
  type UseGraph,
} from "@lto-sim/lds-pass";
import { mayPassAddress } from "@lto-sim/optimizer";

/** Returns, for each global that holds the address of LDS variables, those variables. A fold may turn them into uses. */
function findHeldVariables(
  module: Module,
  variables: ReadonlyMap<SymbolId, LdsVariable>,
): Map<SymbolId, LdsVariable[]> {
  const { constants } = module.context;
  const holdersBySymbol = new Map<SymbolId, SymbolId[]>();
  for (const holder of module.globals()) {
    if (holder.kind === "function" || isUsedList(holder)) continue;
    for (const symbol of getGlobalOperands(holder).flatMap((operand) => collectSymbols(constants, operand)))
      holdersBySymbol.getOrInsert(symbol, []).push(holder.symbol);
  }
  for (const fn of module.getDefinedFunctions()) {
    const body = fn.body();
    for (const user of getReferences(body).addressUsers) {
      if (body.op(user) !== Op.Store) continue;
      const [value, pointer] = [body.operand(user, 0), body.operand(user, 1)];
      if (!isConstant(value) || !isConstant(pointer) || !constants.referencesSymbol(value)) continue;
      for (const symbol of collectSymbols(constants, value))
        holdersBySymbol.getOrInsert(symbol, []).push(...collectSymbols(constants, pointer));
    }
  }
  const held = new Map<SymbolId, LdsVariable[]>();
  for (const variable of variables.values()) {
    const holders = new Set(holdersBySymbol.get(variable.symbol));
    for (const holder of holders) {
      held.getOrInsert(holder, []).push(variable);
      for (const outer of holdersBySymbol.get(holder) ?? []) holders.add(outer);
    }
  }
  return held;
}

function addHeldVariables(uses: UseGraph, held: ReadonlyMap<SymbolId, readonly LdsVariable[]>): UseGraph {
  if (held.size === 0) return uses;
  const functions = uses.functions.map((entry) => {
    const added = getReferences(entry.fn.body()).addressed.flatMap((symbol) => held.get(symbol) ?? []);
    return { ...entry, variables: [...new Set([...entry.variables, ...added])] };
  });
  return { ...uses, functions };
}

interface CallTree {
  readonly instructionCount: number;
  readonly hasUnknownCall: boolean;
  readonly hasIndirectCall: boolean;
}

export class PossibleLdsUses {
  readonly uses: UseGraph;
  /** By index in `uses.functions`. */
  readonly #variablesByKernel = new Map<number, LdsVariable[]>();
  readonly #kernelsByVariable = new Map<LdsVariable, number[]>();
  readonly #callTrees = new Map<SymbolId, CallTree>();
  /** The variables that a function other than a kernel uses, or may use after constant propagation. */
  readonly calleeVariables = new Set<LdsVariable>();

  constructor(module: Module, variables: ReadonlyMap<SymbolId, LdsVariable>, options: LdsOptions) {
    const uses = (this.uses = addHeldVariables(buildUseGraph(module, variables), findHeldVariables(module, variables)));
    // Inlining moves an unknown call into the kernel, so even the shallow rule may follow any of them.
    const graph = buildReachGraph(uses, { ...options, ldsReachability: "transitive" });
    const addUse = (kernel: number, variable: LdsVariable): void => {
      this.#variablesByKernel.getOrInsert(kernel, []).push(variable);
      this.#kernelsByVariable.getOrInsert(variable, []).push(kernel);
    };
    for (const { roots, items } of groupByReach(graph, uses.kernels)) {
      for (const variable of items) {
        this.calleeVariables.add(variable);
        for (const kernel of roots) addUse(kernel, variable);
      }
    }
    for (const kernel of uses.kernels) {
      const { fn, variables: direct, callees, unknownCall } = getElement(uses.functions, kernel);
      const reached = new Set(this.#variablesByKernel.get(kernel));
      for (const variable of direct) {
        if (!reached.has(variable)) addUse(kernel, variable);
        const isCalling = callees.length > 0 || unknownCall?.kind === "indirect";
        if (isCalling && !this.calleeVariables.has(variable) && mayPassAddress(module, fn.body(), variable.symbol))
          this.calleeVariables.add(variable);
      }
    }
  }

  /** A kernel that codegen creates calls the constructors or destructors through pointers. */
  getVariables(kernel: SymbolId): readonly LdsVariable[] {
    const index = this.uses.indexBySymbol.get(kernel);
    if (index !== undefined) return this.#variablesByKernel.get(index) ?? [];
    const addressTaken = [...this.uses.functions.keys()].filter(
      (fn) => getElement(this.uses.functions, fn).addressTakers.length > 0,
    );
    return this.findCalledVariables(addressTaken);
  }

  /** Returns the variables that the functions `roots` use themselves or through direct calls. */
  findCalledVariables(roots: Iterable<number>): LdsVariable[] {
    return [
      ...new Set(
        this.findCallees(roots)
          .values()
          .flatMap((fn) => getElement(this.uses.functions, fn).variables),
      ),
    ];
  }

  /** Returns `roots` and the functions that they call directly or transitively. */
  findCallees(roots: Iterable<number>): Set<number> {
    const reached = new Set(roots);
    for (const fn of reached) for (const callee of getElement(this.uses.functions, fn).callees) reached.add(callee);
    return reached;
  }

  /** Summarizes `root` and its direct and transitive callees. */
  getCallTree(root: SymbolId): CallTree {
    return this.#callTrees.getOrInsertComputed(root, () => {
      const indices = this.findCallees([this.uses.indexBySymbol.get(root) as number]);
      const functions = Array.from(indices, (index) => getElement(this.uses.functions, index));
      return {
        instructionCount: sumBy(functions, ({ fn }) => fn.body().size),
        hasUnknownCall: functions.some(({ unknownCall }) => unknownCall),
        hasIndirectCall: functions.some(({ unknownCall }) => unknownCall?.kind === "indirect"),
      };
    });
  }

  getKernels(variable: LdsVariable): readonly number[] {
    return this.#kernelsByVariable.get(variable) ?? [];
  }
}
