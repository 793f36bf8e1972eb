// getInlineCost: decides whether to inline one call.
import {
  type AttributeSet,
  type Body,
  CallingConvention,
  type DefinedFunction,
  hasAttribute,
  type Instruction,
  isConstant,
  isInterposable,
  type Module,
  Op,
  type OptimizationLevel,
  sumBy,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import { hasFnAttr } from "../analysis/memory-effects.ts";
import type { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import type { InlinerTuning } from "../analysis/target-tuning.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import type { CloneBudget } from "./clone-budget.ts";
import { CALL_PENALTY, CalleeCost, computeSroaSavings, INSTRUCTION_COST } from "./inline-cost.ts";
import { cloneAndPruneFunction, type FunctionInliner } from "./inline-function.ts";
import { isInlineViable, isMandatoryInline } from "./inline-legality.ts";

// oxfmt-ignore
const Threshold = {
  Default: 225, Aggressive: 250, Hint: 325, Cold: 45, OptSize: 50, MinSize: 5, LocallyHot: 525,
} as const;
/** Thresholds for the frequency of the call's block relative to the function entry. */
const Frequency = { Hot: 60, Cold: 0.02 } as const;
const COLD_CONVENTION_PENALTY = 2000;
const MAX_RECURSIVE_CALLER_STACK_BYTES = 1024;

export interface InlineCandidate {
  readonly caller: DefinedFunction;
  readonly functionInliner: FunctionInliner;
  readonly pointers: PointerAnalysis;
  readonly call: Instruction;
  readonly callee: DefinedFunction;
  readonly getFrequency: () => number;
  readonly isLastCall: boolean;
  /** The call's block ends in `unreachable`. */
  readonly endsInUnreachable: boolean;
  readonly callerIsRecursive: boolean;
}

export class InlineAdvisor {
  readonly #module: Module;
  readonly #level: OptimizationLevel;
  readonly #tuning: InlinerTuning;
  readonly #budget: CloneBudget;
  readonly #viability = new WeakMap<Body, boolean>();
  /** Keyed by the callee's body, and then by the constant arguments. */
  readonly #clones = new WeakMap<Body, Map<string, Body>>();
  readonly #costs = new WeakMap<Body, CalleeCost>();
  /** Keyed by the caller's function attributes, and then by the callee. */
  readonly #compatibility = new Map<AttributeSet, Map<SymbolId, boolean>>();

  constructor(module: Module, level: OptimizationLevel, tuning: InlinerTuning, budget: CloneBudget) {
    this.#module = module;
    this.#level = level;
    this.#tuning = tuning;
    this.#budget = budget;
  }

  /** Returns the callee's body, cloned and pruned for this call, if the call is to be inlined. */
  getInlinedBody(site: InlineCandidate): Body | undefined {
    const { callee, call, functionInliner } = site;
    const isMandatory = isMandatoryInline(this.#module, functionInliner.editor, call);
    if ((isMandatory ? !this.#isViable(callee) : this.#isForbidden(site)) || this.#budget.isExhausted) return undefined;
    if (!isMandatory && this.#exceedsBlockLimit(site)) return undefined;
    const operands = functionInliner.getArguments(call);
    const body = this.#getClone(callee, operands);
    return isMandatory || this.#isProfitable(site, operands, this.#getCalleeCost(callee, body)) ? body : undefined;
  }

  #isViable(callee: DefinedFunction): boolean {
    return this.#viability.getOrInsertComputed(callee.body(), (body) => isInlineViable(this.#module, callee, body));
  }

  #getClone(callee: DefinedFunction, operands: readonly Value[]): Body {
    return this.#clones
      .getOrInsertComputed(callee.body(), () => new Map<string, Body>())
      .getOrInsertComputed(operands.map((operand) => (isConstant(operand) ? operand : "")).join(), () =>
        cloneAndPruneFunction(this.#module, callee, operands),
      );
  }

  #getCalleeCost(callee: DefinedFunction, clone: Body): CalleeCost {
    return this.#costs.getOrInsertComputed(clone, () => {
      this.#budget.consumeInstructions(callee.body().size);
      return new CalleeCost(this.#module, callee, clone, this.#tuning);
    });
  }

  #exceedsBlockLimit({ callee, functionInliner }: InlineCandidate): boolean {
    const blockCount = callee.body().labels().length;
    const isLimited = blockCount > 1 && !hasAttribute(callee.attributes.function, "inlinehint");
    return isLimited && functionInliner.blockCount + blockCount - 1 > this.#tuning.blockLimit;
  }

  #isProfitable(site: InlineCandidate, operands: readonly Value[], calleeCost: CalleeCost): boolean {
    const overflowsStack = site.callerIsRecursive && calleeCost.allocaBytes > MAX_RECURSIVE_CALLER_STACK_BYTES;
    if (overflowsStack || (calleeCost.hasNoDuplicateCall && !site.isLastCall)) return false;
    const { callCost, threshold } = this.#computeCallTerms(site, operands, calleeCost);
    return calleeCost.isBelow(threshold - callCost);
  }

  /** getAttributeBasedInliningDecision */
  #isForbidden({ caller, callee, call, functionInliner }: InlineCandidate): boolean {
    return (
      isInterposable(callee) ||
      hasFnAttr(this.#module, functionInliner.editor, call, "noinline") ||
      !this.#compatibility
        .getOrInsertComputed(caller.attributes.function, () => new Map<SymbolId, boolean>())
        .getOrInsertComputed(
          callee.symbol,
          () => isOptimizable(caller) && this.#tuning.areInlineCompatible(caller, callee),
        )
    );
  }

  /** The total size of the allocas that `operands` point into. */
  #countAllocaBytes({ functionInliner, pointers }: InlineCandidate, operands: readonly Value[]): number {
    const objects = operands.map((operand) => pointers.decomposePointer(operand).object);
    return sumBy(new Set(objects.filter((object) => pointers.isAlloca(object))), (alloca) =>
      this.#module.layout.getAllocSize(functionInliner.editor.getAuxType(alloca)),
    );
  }

  /** updateThreshold: returns the threshold before target adjustments, and whether bonuses apply. */
  #getBaseThreshold({ caller, callee }: InlineCandidate, frequency: number): [threshold: number, hasBonuses: boolean] {
    const hasFunctionAttribute = (fn: DefinedFunction, name: string): boolean =>
      hasAttribute(fn.attributes.function, name);
    if (hasFunctionAttribute(caller, "minsize")) return [Threshold.MinSize, true];
    const isOptSize = hasFunctionAttribute(caller, "optsize");
    if (this.#level === 3 && !isOptSize && frequency >= Frequency.Hot) return [Threshold.LocallyHot, true];
    if (frequency < Frequency.Cold || hasFunctionAttribute(callee, "cold")) return [Threshold.Cold, false];
    if (hasFunctionAttribute(callee, "inlinehint")) return [Threshold.Hint, true];
    return [isOptSize ? Threshold.OptSize : this.#level === 3 ? Threshold.Aggressive : Threshold.Default, true];
  }

  /** `callCost` is the part of the cost that depends on the call site. */
  #computeCallTerms(
    site: InlineCandidate,
    operands: readonly Value[],
    calleeCost: CalleeCost,
  ): { callCost: number; threshold: number } {
    const { caller, callee, functionInliner } = site;
    const tuning = this.#tuning;
    let cost = -INSTRUCTION_COST * (operands.length + 1) - CALL_PENALTY;
    if (callee.callingConvention === CallingConvention.Cold) cost += COLD_CONVENTION_PENALTY;
    if (site.endsInUnreachable) return { callCost: cost, threshold: 1 };

    const allocaBytes = this.#countAllocaBytes(site, operands);
    const [base, hasBonuses] = this.#getBaseThreshold(site, site.getFrequency());
    const hasSingleBlockBonus =
      hasBonuses && !calleeCost.hasBranches && !hasAttribute(caller.attributes.function, "minsize");
    const scale = tuning.thresholdMultiplier * (hasSingleBlockBonus ? 1.5 : 1);
    if (site.isLastCall && hasBonuses) cost -= tuning.lastCallBonus;
    operands.forEach((operand, index) => {
      // Only pointers that are still in the alloca address space are SROA candidates.
      const { base: alloca } = site.pointers.decomposePointer(operand);
      if (isConstant(alloca) || functionInliner.editor.op(alloca) !== Op.Alloca) return;
      if (
        functionInliner.editor.getValueType(operand) !== functionInliner.editor.type(alloca) ||
        index >= calleeCost.body.argumentCount
      )
        return;
      const sizeRatio =
        this.#module.layout.getAllocSize(functionInliner.editor.getAuxType(alloca)) / (allocaBytes || 1);
      const savings = computeSroaSavings(this.#module, calleeCost.body, index as Instruction);
      cost += savings === undefined ? Math.floor(tuning.getAllocaPenalty(allocaBytes) * scale * sizeRatio) : -savings;
    });
    return {
      callCost: cost,
      threshold: Math.floor((base + tuning.getThresholdBonus(this.#module, callee, allocaBytes)) * scale),
    };
  }
}
