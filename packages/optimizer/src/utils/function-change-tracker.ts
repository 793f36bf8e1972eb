import {
  type Body,
  type DefinedFunction,
  Flag,
  getCalledFunction,
  getCalledFunctions,
  getReferences,
  type Global,
  hasAttribute,
  type Instruction,
  isConstant,
  isDefinedFunction,
  type Module,
  Op,
  withBody,
} from "@lto-sim/ir";
import { clearAnalyses } from "../analysis/invalidation.ts";
import { getDeclaredMemoryEffects, MemoryEffects } from "../analysis/memory-effects.ts";

export const isOptimizable = (fn: DefinedFunction): boolean => !hasAttribute(fn.attributes.function, "optnone");

/** Heuristic: `local_unnamed_addr` and `tail` come from an optimizer, not from a front end or handwritten IR. */
export function wasOptimized(fn: DefinedFunction): boolean {
  const body = fn.body();
  return (
    fn.unnamedAddress === "local_unnamed_addr" || getReferences(body).calls.some((call) => body.flags(call) & Flag.Tail)
  );
}

const precedesUnreachable = (body: Body, call: Instruction): boolean =>
  body.op((call + 1) as Instruction) === Op.Unreachable;

const isConstantVariable = (global: Global | undefined): boolean => global?.kind === "variable" && global.constant;

function isCallToDeclaration(module: Module, body: Body, call: Instruction): boolean {
  const callee = getCalledFunction(module, body, call);
  return callee !== undefined && !callee.body;
}

type Transform = (fn: DefinedFunction) => Body;

/**
 * Tracks which functions need simplification. Most input is already optimized, and rerunning the same passes changes it
 * only if the link adds information.
 */
export class FunctionChangeTracker {
  /**
   * "unchanged": optimized input. "reduced": optimized, and has since only lost side effects or uses. Others are
   * absent.
   */
  readonly #states = new WeakMap<Body, "unchanged" | "reduced">();

  recordInputs(module: Module): void {
    for (const fn of module.getDefinedFunctions()) if (wasOptimized(fn)) this.#states.set(fn.body(), "unchanged");
  }

  /** For a `body` that is unchanged, but about whose parameters more is known. */
  recordNewFacts(body: Body): void {
    this.#states.delete(body);
  }

  recordRemovalOnly(before: Body, after: Body): void {
    if (this.#states.has(before)) this.#states.set(after, "reduced");
  }

  /**
   * Cloning already folds a callee whose arguments are constant. If it also never returns, as after a failed assertion,
   * the rest of the caller learns nothing from it.
   */
  recordInlining(module: Module, before: Body, after: Body): void {
    if (!this.#states.has(before)) return;
    const isAbort = (call: Instruction): boolean =>
      precedesUnreachable(before, call) && before.getOperands(call).every(isConstant);
    const added = new Set(getReferences(after).addressed).difference(new Set(getReferences(before).addressed));
    const isOnlyAbort =
      getReferences(before).calls.every((call) => isAbort(call) || isCallToDeclaration(module, before, call)) &&
      added.values().every((symbol) => isConstantVariable(module.get(symbol))) &&
      after.findByOpcode(Op.Alloca).length === before.findByOpcode(Op.Alloca).length;
    if (isOnlyAbort) this.#states.set(after, "reduced");
  }

  /** Whether `fn` is as the compile step optimized it, apart from removed code. */
  isOptimized(fn: DefinedFunction): boolean {
    return this.#states.has(fn.body());
  }

  /** Whether values in `fn` may fold now that did not at compile time. */
  mayFold(module: Module, fn: DefinedFunction): boolean {
    if (!isOptimizable(fn)) return false;
    const body = fn.body();
    if (!this.#states.has(body)) return true;
    return getReferences(body).symbols.some((symbol) => {
      const global = module.get(symbol);
      if (!global || global.file === fn.file) return false;
      if (global.kind === "variable") return global.constant;
      return (
        isDefinedFunction(global) &&
        hasAttribute(global.attributes.function, "noreturn") &&
        getReferences(body).calls.some(
          (call) => body.getCalleeSymbol(call) === symbol && !precedesUnreachable(body, call),
        )
      );
    });
  }

  /** Applies `fold` to `fn`, or `removeDead` if it can only contain dead code. Returns whether the body changed. */
  updateFunction(module: Module, fn: DefinedFunction, fold: Transform, removeDead?: Transform): boolean {
    if (this.mayFold(module, fn)) return replaceBody(module, fn, fold(fn));
    if (!removeDead || !isOptimizable(fn) || !this.#mayHaveDeadCode(module, fn.body())) return false;
    const reduced = removeDead(fn);
    if (reduced !== fn.body()) this.recordRemovalOnly(fn.body(), reduced);
    return replaceBody(module, fn, reduced);
  }

  updateAllFunctions(module: Module, fold: Transform, removeDead?: Transform): boolean {
    return module.getDefinedFunctions().filter((fn) => this.updateFunction(module, fn, fold, removeDead)).length > 0;
  }

  /** A callee may have been inferred not to write memory since `body` was compiled. */
  #mayHaveDeadCode(module: Module, body: Body): boolean {
    if (this.#states.get(body) === "reduced") return true;
    return [...getCalledFunctions(module, body)].some(
      (callee) =>
        isDefinedFunction(callee) &&
        (getDeclaredMemoryEffects(callee.attributes.function) & MemoryEffects.Writes) === 0,
    );
  }
}

export function replaceBody(module: Module, fn: DefinedFunction, body: Body): boolean {
  if (body === fn.body()) return false;
  clearAnalyses(fn.body());
  module.set(withBody(fn, body));
  return true;
}
