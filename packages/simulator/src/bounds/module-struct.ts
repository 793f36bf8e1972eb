// Which variables may share the module struct. The hybrid strategy builds it around the root: the variable that most
// kernels reach through calls. A variable that certainly has many such kernels rules out the roots that have fewer.
import {
  createLazy,
  type DefinedFunction,
  getElement,
  getReferences,
  hasAttribute,
  isKernel,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import type { LdsOptions, LdsVariable } from "@lto-sim/lds-pass";
import { mayPassAddress } from "@lto-sim/optimizer";
import type { PossibleLdsUses } from "./possible-lds.ts";

/** Returns the functions that a call site forces inline, which overrides their `noinline`. */
function findForcedCallees({ uses }: PossibleLdsUses): Set<SymbolId | undefined> {
  const callers = uses.functions.filter(({ callees }) => callees.length > 0).map(({ fn }) => fn.body());
  return new Set(
    callers.flatMap((body) =>
      getReferences(body)
        .calls.filter((call) => hasAttribute(body.getCallSite(call).attributes.function, "alwaysinline"))
        .map((call) => body.getCalleeSymbol(call)),
    ),
  );
}

export class ModuleStructMembers {
  readonly #module: Module;
  readonly #possible: PossibleLdsUses;
  readonly #options: LdsOptions;
  readonly #keepsVariable: ((kernel: DefinedFunction, variable: LdsVariable) => boolean) | undefined;
  readonly #memberships = new Map<LdsVariable, boolean>();
  readonly #certainKernels = new Map<LdsVariable, number[]>();
  readonly #getForcedCallees = createLazy(() => findForcedCallees(this.#possible));
  readonly #getUsers = createLazy(() => {
    const users = new Map<LdsVariable, DefinedFunction[]>();
    for (const { fn, variables } of this.#possible.uses.functions)
      for (const variable of variables) users.getOrInsert(variable, []).push(fn);
    return users;
  });
  /** The variables that may be the root. */
  readonly #getRoots = createLazy(() => {
    const countKernels = (variable: LdsVariable): number => this.#possible.getKernels(variable).length;
    const roots = new Set<LdsVariable>();
    let minKernelCount = 2;
    for (const variable of [...this.#possible.calleeVariables].sort(
      (left, right) => countKernels(right) - countKernels(left),
    )) {
      if (countKernels(variable) < minKernelCount) break;
      roots.add(variable);
      minKernelCount = Math.max(minKernelCount, this.#getCertainKernels(variable).length);
    }
    return roots;
  });

  /** `keepsVariable` gives the evidence. It is absent unless one lowering run sees all kernels before any inlining of codegen. */
  constructor(
    module: Module,
    possible: PossibleLdsUses,
    options: LdsOptions,
    keepsVariable?: (kernel: DefinedFunction, variable: LdsVariable) => boolean,
  ) {
    this.#module = module;
    this.#possible = possible;
    this.#options = options;
    this.#keepsVariable = keepsVariable;
  }

  mayBeMember(variable: LdsVariable): boolean {
    const { strategy } = this.#options;
    if (strategy === "table" || strategy === "kernel" || !this.#possible.calleeVariables.has(variable)) return false;
    return strategy === "module" || this.#memberships.getOrInsertComputed(variable, () => this.#mayJoinRoot(variable));
  }

  /** Returns the other members that the module struct may have if it has one of `members`. */
  findOtherMembers(members: readonly LdsVariable[]): LdsVariable[] {
    const { strategy, ldsHybridRule } = this.#options;
    if (members.length === 0 || (strategy !== "module" && ldsHybridRule !== "subset")) return [];
    // Under the `subset` rule, a member's kernels all reach the root, which is one of `members`.
    const kernels = new Set(members.flatMap((variable) => this.#possible.getKernels(variable)));
    const sharesKernels = (variable: LdsVariable): boolean =>
      strategy === "module" || this.#possible.getKernels(variable).filter((kernel) => kernels.has(kernel)).length > 1;
    return [...this.#possible.calleeVariables.difference(new Set(members))].filter(
      (variable) => !variable.dynamic && this.mayBeMember(variable) && sharesKernels(variable),
    );
  }

  #mayJoinRoot(variable: LdsVariable): boolean {
    if (this.#possible.getKernels(variable).length < 2) return false;
    const roots = this.#getRoots();
    if (roots.has(variable) || this.#options.ldsHybridRule === "equal") return roots.has(variable);
    const kernels = new Set(this.#getCertainKernels(variable));
    return roots.values().some((root) => kernels.isSubsetOf(new Set(this.#possible.getKernels(root))));
  }

  /** Returns the kernels that certainly reach `variable` through a call. */
  #getCertainKernels(variable: LdsVariable): number[] {
    const { uses } = this.#possible;
    return this.#certainKernels.getOrInsertComputed(variable, () =>
      this.#keepsVariable && this.#staysInCallees(variable)
        ? this.#possible
            .getKernels(variable)
            .filter((kernel) => this.#keepsVariable?.(getElement(uses.functions, kernel).fn, variable))
        : [],
    );
  }

  /** Whether neither inlining nor the propagation of its address can move a use of `variable` into a kernel. */
  #staysInCallees(variable: LdsVariable): boolean {
    return (this.#getUsers().get(variable) ?? []).every(
      (fn) =>
        !isKernel(fn) &&
        hasAttribute(fn.attributes.function, "noinline") &&
        !this.#getForcedCallees().has(fn.symbol) &&
        getReferences(fn.body()).addressed.includes(variable.symbol) &&
        !mayPassAddress(this.#module, fn.body(), variable.symbol),
    );
  }
}
