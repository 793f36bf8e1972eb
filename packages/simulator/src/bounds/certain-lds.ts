// The lower bound's variables: those for which there is evidence that a kernel keeps them whole.
import { type DefinedFunction, type GlobalVariable } from "@lto-sim/ir";
import { type LdsVariable, mayCallBack } from "@lto-sim/lds-pass";
import { CallDepth, type SearchDepth, type Survival } from "@lto-sim/optimizer";
import type { PossibleLdsUses } from "./possible-lds.ts";

/** What LDS lowering certainly sees of a kernel's callees. */
export interface LoweringVisibility {
  readonly maxDepth: CallDepth;
  /** Whether an unknown call adds everything that the address-taken functions of the whole module reach. */
  readonly followsUnknownCalls: boolean;
  /** Set if lowering follows the split. A partition may then only declare a variable, which is not super-aligned. */
  readonly seesDeclarations?: boolean;
  /** Set if lowering runs at the end of full LTO. */
  readonly seesAllKernels?: boolean;
}

export class CertainLdsUses {
  readonly #survival: Survival;
  readonly #possible: PossibleLdsUses;
  readonly #keepsUnknownCall = new Map<DefinedFunction, boolean>();
  #addressTakenVariables: ReadonlySet<LdsVariable> | undefined;

  constructor(survival: Survival, possible: PossibleLdsUses) {
    this.#survival = survival;
    this.#possible = possible;
  }

  /** Lets a deeper search revise what an earlier one left unproven. */
  clearFailures(): void {
    for (const [kernel, isKept] of this.#keepsUnknownCall)
      if (!isKept && !this.#survival.isUnchanged(kernel)) this.#keepsUnknownCall.delete(kernel);
    this.#addressTakenVariables = undefined;
  }

  /** Searches for the evidence that `findVariables` uses. That of one kernel can complete that of another. */
  proveVariables(
    kernel: DefinedFunction,
    candidates: readonly LdsVariable[],
    visibility: LoweringVisibility,
    depth: SearchDepth,
  ): void {
    const goals = new Set(candidates).difference(new Set(this.findVariables(kernel, candidates, visibility)));
    if (goals.size === 0 || this.#survival.isUnchanged(kernel)) return;
    // A variable that only an unknown call adds is proven from the address-taken function instead.
    const index = this.#possible.uses.indexBySymbol.get(kernel.symbol) as number;
    const { hasIndirectCall } = this.#possible.getCallTree(kernel.symbol);
    const called = new Set(
      hasIndirectCall && depth === "deep" ? candidates : this.#possible.findCalledVariables([index]),
    );
    this.#survival.proveVariables(kernel, [...goals.intersection(called)].map(this.#getGlobal), visibility.maxDepth);
  }

  findVariables(
    kernel: DefinedFunction,
    candidates: readonly LdsVariable[],
    visibility: LoweringVisibility,
  ): LdsVariable[] {
    const isKept = (variable: LdsVariable): boolean =>
      this.#survival.keepsVariable(kernel, this.#getGlobal(variable), visibility.maxDepth);
    const unproven = candidates.filter((variable) => !isKept(variable));
    if (unproven.length === 0) return [...candidates];
    const added = visibility.followsUnknownCalls ? this.#findAddedByUnknownCall(kernel, unproven) : undefined;
    const missing = new Set(added ? unproven.filter((variable) => !added.has(variable)) : unproven);
    return candidates.filter((variable) => !missing.has(variable));
  }

  #findAddedByUnknownCall(
    kernel: DefinedFunction,
    unproven: readonly LdsVariable[],
  ): ReadonlySet<LdsVariable> | undefined {
    if (!this.#possible.getCallTree(kernel.symbol).hasUnknownCall) return undefined;
    const added = (this.#addressTakenVariables ??= this.#proveAddressTakenVariables());
    const isRelevant = unproven.some((variable) => added.has(variable));
    const proveCall = (): boolean => this.#survival.proveUnknownCall(kernel, mayCallBack);
    return isRelevant && this.#keepsUnknownCall.getOrInsertComputed(kernel, proveCall) ? added : undefined;
  }

  /** The arguments of a function are unknown while its address is taken, so a witness may start there. */
  #proveAddressTakenVariables(): Set<LdsVariable> {
    const proven = new Set<LdsVariable>();
    for (const [index, { fn, addressTakers }] of this.#possible.uses.functions.entries()) {
      if (addressTakers.length === 0) continue;
      const candidates = this.#possible.findCalledVariables([index]).filter((variable) => !proven.has(variable));
      if (candidates.length === 0 || !this.#survival.proveAddressTaken(fn, true)) continue;
      this.#survival.proveVariables(fn, candidates.map(this.#getGlobal), CallDepth.Indirect);
      for (const variable of candidates)
        if (this.#survival.keepsVariable(fn, this.#getGlobal(variable), CallDepth.Indirect)) proven.add(variable);
    }
    return proven;
  }

  readonly #getGlobal = ({ symbol }: LdsVariable): GlobalVariable =>
    this.#survival.module.get(symbol) as GlobalVariable;
}
