// The splits that full LTO certainly performs. Only IPSCCP precedes the first GlobalOpt, and the removal of accesses
// never prevents a split, so the fragments that LLVM creates are among these.
import { type DefinedFunction, type Module, withBody } from "@lto-sim/ir";
import { isUnorderedAccess } from "../analysis/memory-effects.ts";
import { isLeakCheckerRoot } from "../ipo/global-opt.ts";
import { createFragmentVariables } from "../ipo/global-sra.ts";
import { findVariableUses } from "../ipo/global-status.ts";
import { isAggregateVariable, isLdsGlobal } from "./variables.ts";

/** Replaces each LDS aggregate of `module` that is only accessed at constant offsets by its fragments. */
export function splitConstantOffsetVariables(module: Module): void {
  const candidates = findVariableUses(
    module,
    (variable) =>
      isLdsGlobal(variable) &&
      isAggregateVariable(module, variable) &&
      !variable.externallyInitialized &&
      // Such a variable stays whole if it loses its loads.
      !isLeakCheckerRoot(module, variable),
  );
  const operandsByFunction = new Map<DefinedFunction, Int32Array>();
  for (const uses of candidates) {
    if (!uses.accesses.every(({ fn, user }) => isUnorderedAccess(fn.body(), user))) continue;
    // The variable stays in `module` without an access, so it counts as removed.
    createFragmentVariables(module, uses, ({ fn, user }, index, pointer) => {
      const operands = operandsByFunction.getOrInsertComputed(fn, () => fn.body().operands.slice());
      operands[fn.body().getOperandStart(user) + index] = pointer;
    });
  }
  for (const [fn, operands] of operandsByFunction) module.set(withBody(fn, fn.body().with({ operands })));
}
