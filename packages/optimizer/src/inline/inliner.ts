// InlinerPass: visits callees first, their calls in order, and then the calls that inlining introduced.
import {
  type Body,
  collectSymbols,
  type DefinedFunction,
  getElement,
  getGlobalOperands,
  getReferences,
  type Instruction,
  isDefinedFunction,
  isDiscardableIfUnused,
  isLocal,
  memoizePerBody,
  type Module,
  Op,
  type OptimizationLevel,
  type SymbolId,
  withBody,
} from "@lto-sim/ir";
import { getBlockFrequencies } from "../analysis/block-frequency-info.ts";
import { findCallsToDefinitions, getDefinedCallee } from "../analysis/call-sites.ts";
import { getCfg } from "../analysis/cfg.ts";
import { getDefinition } from "../analysis/definitions.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import type { OptimizerTuning } from "../analysis/target-tuning.ts";
import { CloneBudget } from "./clone-budget.ts";
import { InlineAdvisor, type InlineCandidate } from "./inline-advisor.ts";
import { FunctionInliner } from "./inline-function.ts";
import { isMandatoryInline } from "./inline-legality.ts";
import { promoteVirtualCall } from "./promote-virtual-call.ts";

/** A queued call: an instruction of the caller, or a clone of `original` in the inlined `sourceBody`. */
interface WorklistEntry {
  readonly call: Instruction;
  readonly sourceBody: Body;
  readonly original: Instruction;
  /** The inline history: the inlined call that introduced this one. It prevents infinite inlining of recursion. */
  readonly origin?: { readonly entry: WorklistEntry; readonly callee: SymbolId };
}

function isInInlineHistory(entry: WorklistEntry, callee: SymbolId): boolean {
  for (let { origin } = entry; origin; { origin } = origin.entry) if (origin.callee === callee) return true;
  return false;
}

const countCallsByCallee = memoizePerBody((body) => {
  const counts = new Map<SymbolId | undefined, number>();
  for (const call of getReferences(body).calls) {
    const symbol = body.getCalleeSymbol(call);
    counts.set(symbol, (counts.get(symbol) ?? 0) + 1);
  }
  return counts;
});

export class Inliner {
  readonly #module: Module;
  readonly #budget: CloneBudget;
  readonly #advisor: InlineAdvisor;
  /** Use count by function: one for each call, and one for each body or initializer that takes its address. */
  readonly #useCounts = new Map<SymbolId, number>();
  /** The callees of the calls that became direct in the current caller. */
  readonly #resolvedCallees: SymbolId[] = [];

  constructor(module: Module, level: OptimizationLevel, tuning: OptimizerTuning) {
    this.#module = module;
    this.#budget = new CloneBudget(module);
    this.#advisor = new InlineAdvisor(module, level, tuning.inliner, this.#budget);
    for (const fn of module.getDefinedFunctions()) this.updateUseCounts(fn.body(), 1);
    for (const global of module.globals()) {
      for (const id of getGlobalOperands(global))
        for (const symbol of collectSymbols(module.context.constants, id)) this.#addUses(symbol, 1);
    }
  }

  /**
   * A pass that replaces a body between inliner steps must call this with -1 for the old body and 1 for the new one.
   */
  updateUseCounts(body: Body, delta: 1 | -1): void {
    const { addressed, callees } = getReferences(body);
    for (const symbol of addressed) this.#addUses(symbol, delta);
    if (callees.some(({ symbol }) => isDefinedFunction(this.#module.get(symbol))))
      countCallsByCallee(body).forEach((count, symbol) => this.#addUses(symbol, count * delta));
  }

  /** False once the function has been deleted after its last call was inlined. */
  isAlive(symbol: SymbolId): boolean {
    return this.#module.get(symbol) !== undefined;
  }

  /**
   * Must precede `inlineCalls` on the members of `scc`. As in LLVM, inlines the mandatory calls of all members first.
   */
  enterScc(scc: readonly SymbolId[]): boolean {
    return scc.filter((symbol) => this.isAlive(symbol) && this.inlineCalls(symbol, isMandatoryInline)).length > 0;
  }

  inlineCalls(symbol: SymbolId, isEligible: typeof isMandatoryInline = () => true): boolean {
    const caller = getDefinition(this.#module, symbol);
    const callerBody = caller.body();
    const calls = findCallsToDefinitions(this.#module, callerBody);
    const queue: WorklistEntry[] = calls
      .filter((call) => getDefinedCallee(this.#module, callerBody, call) && isEligible(this.#module, callerBody, call))
      .map((call) => ({ call, sourceBody: callerBody, original: call }));
    if (queue.length === 0) return false;
    const functionInliner = new FunctionInliner(this.#module, callerBody);
    const pointers = new PointerAnalysis(this.#module, functionInliner.editor);
    const callerIsRecursive = calls.some((call) => callerBody.getCalleeSymbol(call) === symbol);
    const copied: Body[] = [];
    const inlined: SymbolId[] = [];
    for (const entry of queue) {
      const site = this.#describeCandidate(entry, { caller, functionInliner, pointers, callerIsRecursive });
      const body = site && this.#advisor.getInlinedBody(site);
      if (!site || !body) continue;
      const callee = site.callee.symbol;
      this.#budget.consumeInstructions(body.size);
      for (const { call, original } of functionInliner.inlineCall(site.call, site.callee, body)) {
        if (body.getCalleeSymbol(original) === undefined) this.#resolveCall(functionInliner, pointers, call);
        if (
          getDefinedCallee(this.#module, functionInliner.editor, call) &&
          isEligible(this.#module, functionInliner.editor, call)
        )
          queue.push({ call, sourceBody: body, original, origin: { entry, callee } });
      }
      copied.push(body);
      inlined.push(callee);
      this.updateUseCounts(body, 1);
      this.#addUses(callee, -1);
      this.#deleteIfUnused(site.callee);
    }
    if (copied.length === 0) return false;
    const result = functionInliner.finishBody();
    // Replace the provisional use counts: a body counts once for each address taken, and dead blocks have been removed.
    for (const body of [callerBody, ...copied]) this.updateUseCounts(body, -1);
    for (const callee of inlined) this.#addUses(callee, 1);
    for (const callee of this.#resolvedCallees.splice(0)) this.#addUses(callee, -1);
    this.updateUseCounts(result, 1);
    this.#module.set(withBody(caller, result));
    return true;
  }

  /** Counts a use for a call that became direct, which the cloned body's counts do not include. */
  #resolveCall({ editor }: FunctionInliner, pointers: PointerAnalysis, call: Instruction): void {
    promoteVirtualCall(this.#module, editor, pointers, call);
    const callee = editor.getCalleeSymbol(call);
    if (callee !== undefined) this.#resolvedCallees.push(callee);
    this.#addUses(callee, 1);
  }

  #describeCandidate(
    entry: WorklistEntry,
    {
      caller,
      functionInliner,
      pointers,
      callerIsRecursive,
    }: Pick<InlineCandidate, "caller" | "functionInliner" | "pointers" | "callerIsRecursive">,
  ): InlineCandidate | undefined {
    const { call, sourceBody, original } = entry;
    const callee = getDefinedCallee(this.#module, functionInliner.editor, call);
    if (!callee || callee.symbol === caller.symbol || isInInlineHistory(entry, callee.symbol)) return undefined;
    const cfg = getCfg(sourceBody);
    return {
      caller,
      functionInliner,
      pointers,
      callerIsRecursive,
      call,
      callee,
      getFrequency: () => this.#computeFrequency(entry),
      isLastCall: isLocal(callee) && this.#useCounts.get(callee.symbol) === 1,
      endsInUnreachable: sourceBody.op(cfg.terminator(cfg.getBlock(original))) === Op.Unreachable,
    };
  }

  #computeFrequency(start: WorklistEntry): number {
    let frequency = 1;
    for (let entry: WorklistEntry | undefined = start; entry; entry = entry.origin?.entry) {
      const { sourceBody, original } = entry;
      frequency *= getElement(getBlockFrequencies(sourceBody), getCfg(sourceBody).getBlock(original));
    }
    return frequency;
  }

  #addUses(symbol: SymbolId | undefined, delta: number): void {
    if (symbol !== undefined) this.#useCounts.set(symbol, (this.#useCounts.get(symbol) ?? 0) + delta);
  }

  #deleteIfUnused(fn: DefinedFunction): void {
    if (this.#useCounts.get(fn.symbol) !== 0 || !isDiscardableIfUnused(fn) || (fn.comdat && !isLocal(fn))) return;
    this.updateUseCounts(fn.body(), -1);
    this.#module.delete(fn.symbol);
  }
}
