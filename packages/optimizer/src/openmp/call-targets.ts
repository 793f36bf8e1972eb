// The functions that a kernel may call after optimization although it does not reference them in the input.
//
// openmp-opt replaces an indirect call in the runtime by a direct call of every function that any kernel passes for it.
// Inlining that runtime function leaves only the caller's own.
import {
  collectSymbols,
  type DefinedFunction,
  findReachableSymbols,
  getGlobalOperands,
  getReferencedSymbols,
  getReferences,
  type Global,
  hasAttribute,
  isConstant,
  isDefinedFunction,
  isInterposable,
  isKernel,
  isLocal,
  type Module,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { collectFunctionUses, findUserReferences, type FunctionUse } from "./function-uses.ts";
import { findInitialMode, Mode } from "./kernel-environment.ts";
import { isParallelEntry, isRuntimeName, Runtime } from "./runtime.ts";

export interface CallTargetOptions {
  /** The pipeline has an inliner. */
  readonly inlines: boolean;
  readonly parallelEntry: string;
  readonly isThin: boolean;
}

/**
 * What a function may call beyond those that its kernel references. A `callback` is a function that the compiler passes
 * to the runtime, such as a reduction's combiner. `unknown` adds every function whose address stays taken.
 */
export type CallKind = "known" | "callback" | "unknown";

const isUserFunction = ({ name }: DefinedFunction): boolean => !isRuntimeName(name);

export class CallTargets {
  /** The functions that any region reaches. */
  readonly parallelCode: ReadonlySet<SymbolId>;
  /** The parallel entry may stay a function that calls every region. */
  readonly mayKeepParallelEntry: boolean;
  /** A region is nested in one that is itself nested. */
  readonly hasDeepNesting: boolean;
  readonly callbacks = new Set<SymbolId>();
  /** The other functions whose address may stay taken if the parallel entry is inlined. */
  readonly addressTaken = new Set<SymbolId>();
  /** All regions and their wrappers. */
  readonly outlinedFunctions = new Set<SymbolId>();
  /** The members of `addressTaken` and `callbacks` in which an address may replace a load, as no parameter is known. */
  readonly addressReaders = new Set<SymbolId>();
  readonly #module: Module;
  readonly #options: CallTargetOptions;
  /** The functions that are passed to each runtime function, by its name. */
  readonly #passedFunctions = new Map<string, SymbolId[]>();
  readonly #inlinedEntries = new Map<string, boolean>();
  /** openmp-opt leaves an `optnone` kernel the runtime's state machine, which all kernels then share. */
  readonly #keepsGenericStateMachine: boolean;
  /** A ThinLTO module only calls the runtime: it gets no state machine, and its call graph ends at those calls. */
  readonly #isRuntimeExternal: boolean;

  /** `module` must not have been optimized by the link. `functions` are those that its kernels reach. */
  constructor(module: Module, functions: readonly DefinedFunction[], options: CallTargetOptions) {
    this.#module = module;
    this.#options = options;
    this.#keepsGenericStateMachine = !functions.every(isOptimizable);
    this.#isRuntimeExternal = options.isThin && functions.every(isUserFunction);
    const uses = collectFunctionUses(module, module.getDefinedFunctions().filter(isUserFunction));
    for (const [symbol, functionUses] of uses) {
      for (const { kind, calleeName } of functionUses)
        if (kind === "region" || (kind === "other" && isRuntimeName(calleeName)))
          this.#passedFunctions.getOrInsert(calleeName, []).push(symbol);
    }
    const entries = [...this.#passedFunctions.keys()].filter(isParallelEntry);
    const regions = entries.flatMap((name) => this.#passedFunctions.get(name) ?? []);
    this.parallelCode = findReachableSymbols(module, regions);
    this.mayKeepParallelEntry = !this.#isRuntimeExternal && !entries.every((name) => this.#isInlined(name));
    const isNested = (region: SymbolId) =>
      uses.get(region)?.some((use) => use.kind === "region" && this.parallelCode.has(use.user.symbol));
    this.hasDeepNesting = findReachableSymbols(module, regions.filter(isNested))
      .values()
      .some((symbol) => isParallelEntry(module.get(symbol)?.name ?? ""));
    for (const [symbol, functionUses] of uses) for (const use of functionUses) this.#addUse(symbol, use);
    for (const operand of [...module.globals()].flatMap(getGlobalOperands)) {
      for (const symbol of collectSymbols(module.context.constants, operand))
        if (isDefinedFunction(module.get(symbol)) && !isKernel(module.get(symbol))) this.addressTaken.add(symbol);
    }
    for (const symbol of this.addressTaken.union(this.callbacks))
      if (readsTrackedVariable(module, symbol)) this.addressReaders.add(symbol);
  }

  /** Classifies the calls of `fn`, provided that the parallel entry is inlined. */
  classifyCalls(fn: DefinedFunction): CallKind {
    const body = fn.body();
    const { unnamedCalls, callees } = getReferences(body);
    if (isUserFunction(fn)) {
      // A callee that openmp-opt cannot analyze gives a generic kernel's state machine an indirect call as a fallback.
      const isOpaque = (callee: Global | undefined): boolean =>
        isDefinedFunction(callee)
          ? isInterposable(callee) || (isParallelEntry(callee.name) && callee.name !== this.#options.parallelEntry)
          : !callee?.name.startsWith("llvm.");
      const hasOpaqueCallee =
        !this.#isRuntimeExternal && callees.some(({ symbol }) => isOpaque(this.#module.get(symbol)));
      return unnamedCalls.length > 0 || hasOpaqueCallee ? "unknown" : "known";
    }
    if (unnamedCalls.length === 0 || isParallelEntry(fn.name) || fn.name === Runtime.spmdParallelEntry) return "known";
    if (fn.name === Runtime.initializeKernel) return this.#keepsGenericStateMachine ? "unknown" : "known";
    const isParameter = (value: Value) => !isConstant(value) && value < body.argumentCount;
    if (!unnamedCalls.every((call) => isParameter(body.callee(call)))) return "unknown";
    return this.#isInlined(fn.name) ? "known" : "callback";
  }

  #addUse(symbol: SymbolId, use: FunctionUse): void {
    const { kind, calleeName, user } = use;
    if (kind === "callee") return;
    if (kind === "region" || kind === "wrapper") this.outlinedFunctions.add(symbol);
    if (this.#isRuntimeExternal) return void this.addressTaken.add(symbol);
    if (kind === "region" ? this.#isRegionRemoved(symbol, use) : kind === "wrapper" && this.#isWrapperRemoved(use))
      return;
    (kind === "other" && isRuntimeName(calleeName) ? this.callbacks : this.addressTaken).add(symbol);
    // A wrapper loads the captured values from LDS. Those that `optnone` code stores are unknown.
    if (kind === "wrapper" && isOptimizable(user)) this.addressReaders.add(symbol);
  }

  /**
   * The inlined entry passes every captured value as a pointer. If `region` has another parameter type, its address
   * stays taken until instcombine rewrites the call, which never happens in an `optnone` function.
   */
  #isRegionRemoved(region: SymbolId, { user }: FunctionUse): boolean {
    const { types } = this.#module.context;
    const { parameters } = types.signature((this.#module.get(region) as Global).valueType);
    return isOptimizable(user) || parameters.every((type) => type === types.pointer());
  }

  /** In a kernel's own body the execution mode is known, so the wrapper is either unused or replaced with an ID. */
  #isWrapperRemoved({ user, calleeName }: FunctionUse): boolean {
    return (
      isKernel(user) &&
      !this.#keepsGenericStateMachine &&
      (calleeName === this.#options.parallelEntry || findInitialMode(this.#module, user) !== Mode.generic)
    );
  }

  /** Whether every call of the runtime function `name` is inlined. Its direct calls can make it recursive. */
  #isInlined(name: string): boolean {
    return this.#inlinedEntries.getOrInsertComputed(name, () => {
      const module = this.#module;
      const entry = module.getByName(name);
      const passed = this.#passedFunctions.get(name);
      if (!this.#options.inlines || !passed || !isDefinedFunction(entry)) return false;
      if (!hasAttribute(entry.attributes.function, "alwaysinline")) return false;
      const reached = new Set(passed);
      for (const symbol of reached) {
        const global = module.get(symbol);
        if (!global) continue;
        for (const next of getReferencedSymbols(module, global)) reached.add(next);
        for (const next of this.#passedFunctions.get(global.name) ?? []) reached.add(next);
      }
      return !reached.has(entry.symbol);
    });
  }
}

/** Whether user code that `root` reaches names a variable whose stores LLVM may forward to its loads. */
function readsTrackedVariable(module: Module, root: SymbolId): boolean {
  return findUserReferences(module, root)
    .values()
    .map((symbol) => module.get(symbol))
    .some((global) => global?.kind === "variable" && !global.constant && isLocal(global));
}
