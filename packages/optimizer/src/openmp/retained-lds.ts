// The lower bound of an OpenMP kernel's LDS. It uses no result of the model of openmp-opt.
//
// That pass forwards stores to loads across barriers, but only at constant offsets, or if every store writes zero. So
// an array stays if a witness indexes it, stores a non-zero value, and has an output that depends on its content.
import {
  BodyEditor,
  createLazy,
  type DefinedFunction,
  getReferences,
  getUseLists,
  type GlobalVariable,
  type Instruction,
  isDefinedFunction,
  isInterposable,
  isKernel,
  isLocal,
  type Module,
  Op,
  sumBy,
  type SymbolId,
  withBody,
} from "@lto-sim/ir";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import type { MemoryObject } from "../interpreter/environment.ts";
import { isLdsGlobal } from "../survival/variables.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { collectFunctionUses, findUserReferences, type FunctionUse } from "./function-uses.ts";
import { deglobalizeLocal, describeAllocation } from "./globalization.ts";
import { findInitialMode, Mode } from "./kernel-environment.ts";
import { RegionWitnesses } from "./region-witnesses.ts";
import {
  findParallelCalls,
  findRuntimeCalls,
  isRuntimeName,
  ParallelArgument,
  REDUCTION_BUFFER,
  Runtime,
} from "./runtime.ts";
import { type ExecutionOptions, ThreadRuntime } from "./thread-runtime.ts";

/** Smaller variables are mostly scalars, which openmp-opt may remove. */
const MIN_ARRAY_BYTES = 128;
/** A search costs about as much as simulating the kernel, so it needs arrays that matter for the limit or a budget. */
const MIN_SEARCHED_BYTES = 4096;
/** Sequential code may loop over a whole array, which is worth executing only if the verdict depends on it. */
const OVERFLOW_BUDGET_SCALE = 50;

export interface RetainedLdsOptions extends ExecutionOptions {
  readonly ldsLimit: number;
}

export class RetainedOpenMpLds {
  /** The input, in which each globalized local is either on the stack or certainly in LDS. */
  readonly #module: Module;
  readonly #options: RetainedLdsOptions;
  readonly #results = new Map<string, GlobalVariable[]>();
  readonly #regionWitnesses: RegionWitnesses;
  readonly #getUses: (symbol: SymbolId) => readonly FunctionUse[];

  /** `input` must not have been optimized by the link. */
  constructor(input: Module, options: RetainedLdsOptions) {
    const module = (this.#module = input.clone());
    this.#options = options;
    this.#regionWitnesses = new RegionWitnesses(input, options, new Set());
    const getUses = createLazy(() => collectFunctionUses(input, input.getDefinedFunctions()));
    this.#getUses = (symbol) => getUses().get(symbol) ?? [];
    for (const fn of module.getDefinedFunctions()) if (!isRuntimeName(fn.name)) this.#deglobalizeLocals(fn);
  }

  /**
   * Returns the variables that LLVM keeps whole for `kernel`, including those that openmp-opt creates. Without
   * `includesCallees`, only those that the kernel's own body references.
   */
  findVariables(kernel: SymbolId, includesCallees: boolean): GlobalVariable[] {
    return this.#results.getOrInsertComputed(`${kernel} ${includesCallees}`, () =>
      this.#searchVariables(kernel, includesCallees),
    );
  }

  /**
   * Without an inliner, the one parallel entry calls every region. Returns the variables that the regions of any kernel
   * certainly reference, if `kernel` certainly calls that entry.
   */
  findVariablesOfAllRegions(kernel: DefinedFunction): GlobalVariable[] {
    const variables = this.#getRegionVariables();
    return variables.length > 0 && this.#regionWitnesses.keepsCall(kernel, 0) ? variables : [];
  }

  readonly #getRegionVariables = createLazy(() => {
    const module = this.#module;
    const isOutlined = (symbol: SymbolId) =>
      this.#getUses(symbol).some(({ kind }) => kind === "region" || kind === "wrapper");
    const functions = module.getDefinedFunctions();
    const outlined = new Set(functions.map(({ symbol }) => symbol).filter(isOutlined));
    return functions.filter(isKernel).flatMap(({ symbol }) => {
      const sequential = findUserReferences(module, symbol, outlined);
      return this.findVariables(symbol, true).filter((variable) => !sequential.has(variable.symbol));
    });
  });

  #searchVariables(kernel: SymbolId, includesCallees: boolean): GlobalVariable[] {
    const module = this.#module;
    const root = module.get(kernel) as DefinedFunction;
    // Otherwise the regions are in no call graph of this module.
    const hasRuntime = isDefinedFunction(module.getByName(Runtime.initializeKernel));
    const getSize = ({ valueType }: GlobalVariable) => module.layout.getAllocSize(valueType);
    const symbols =
      includesCallees && hasRuntime ? findUserReferences(module, kernel) : getReferences(root.body()).addressed;
    const arrays = Array.from(symbols, (symbol) => module.get(symbol))
      .filter((global): global is GlobalVariable => global?.kind === "variable" && isLdsGlobal(global))
      .filter((variable) => getSize(variable) >= MIN_ARRAY_BYTES && variable.name !== REDUCTION_BUFFER);
    if (sumBy(arrays, getSize) < MIN_SEARCHED_BYTES) return [];

    const { retained, hasReachedStepLimit } = this.#searchArrays(root, arrays, 1);
    const decidesVerdict =
      sumBy(arrays, getSize) > this.#options.ldsLimit && sumBy(retained, getSize) <= this.#options.ldsLimit;
    return hasReachedStepLimit && decidesVerdict
      ? this.#searchArrays(root, arrays, OVERFLOW_BUDGET_SCALE).retained
      : retained;
  }

  #searchArrays(root: DefinedFunction, arrays: readonly GlobalVariable[], budgetScale: number) {
    const isWrittenByOthers = ({ global }: MemoryObject) => arrays.includes(global as GlobalVariable);
    const runtime = new ThreadRuntime(this.#module, { isWrittenByOthers });
    const witnesses = runtime.createWitnesses(this.#options, budgetScale);
    const isRetained = (variable: GlobalVariable): boolean => {
      const evidence = witnesses.getEvidence(root)?.variables.get(variable);
      return (
        evidence !== undefined &&
        (evidence.isUnanalyzable || (witnesses.isIntact(variable) && runtime.nonZeroObjects.has(variable.name)))
      );
    };
    witnesses.search(root, () => arrays.every(isRetained));
    return { retained: arrays.filter(isRetained), hasReachedStepLimit: witnesses.hasReachedStepLimit };
  }

  #deglobalizeLocals(fn: DefinedFunction): void {
    const module = this.#module;
    const body = fn.body();
    const calls = findRuntimeCalls(module, body, Runtime.allocate);
    if (calls.length === 0) return;
    const editor = new BodyEditor(body);
    const mayConvert = !this.#options.isThin && this.#isOnlySequential(fn);
    for (const call of calls) {
      const allocation = describeAllocation(module, body, call);
      const isShared =
        mayConvert && allocation.size !== undefined && allocation.frees.length === 1 && isCaptured(module, fn, call);
      deglobalizeLocal(module, editor, fn, { ...allocation, storage: isShared ? "lds" : "stack" });
    }
    module.set(withBody(fn, editor.finish()));
  }

  /** Whether every call of `fn` comes from the sequential code of a generic kernel, as AAHeapToShared requires. */
  #isOnlySequential(fn: DefinedFunction): boolean {
    const callers = new Set([fn]);
    for (const callee of callers) {
      if (!isOptimizable(callee)) return false;
      if (isKernel(callee)) {
        if (findInitialMode(this.#module, callee) !== Mode.generic) return false;
        continue;
      }
      const uses = this.#getUses(callee.symbol);
      // The pass copies an exported function for its known callers, but the original still calls the local ones.
      const isKnownCall = ({ kind, user }: FunctionUse) =>
        kind === "callee" && user !== fn && (!isLocal(callee) || isLocal(user) || isKernel(user));
      if (isInterposable(callee) || uses.length === 0 || !uses.every(isKnownCall)) return false;
      for (const { user } of uses) callers.add(user);
    }
    return true;
  }
}

/** Whether a parallel region captures the address `local`. That keeps AAHeapToStack from moving it to the stack. */
function isCaptured(module: Module, fn: DefinedFunction, local: Instruction): boolean {
  const body = fn.body();
  const pointers = new PointerAnalysis(module, body);
  const arrays = findParallelCalls(module, body).map(
    (call) => pointers.decomposePointer(body.operand(call, ParallelArgument.captured)).object,
  );
  return getUseLists(body)
    .get(local)
    .some(
      (user) => body.op(user) === Op.Store && arrays.includes(pointers.decomposePointer(body.operand(user, 1)).object),
    );
}
