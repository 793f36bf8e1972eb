// Classifies how instructions use functions, with the roles that the runtime's parallel entry gives its arguments.
import {
  collectSymbols,
  type DefinedFunction,
  getReferencedSymbols,
  getReferences,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
} from "@lto-sim/ir";
import { getCalleeName } from "../analysis/memory-effects.ts";
import { isParallelEntry, isRuntimeName, ParallelArgument } from "./runtime.ts";

export interface FunctionUse {
  readonly user: DefinedFunction;
  readonly instruction: Instruction;
  readonly kind: "callee" | "comparison" | "region" | "wrapper" | "other";
  /** Empty unless `instruction` is a direct call. */
  readonly calleeName: string;
}

/** The uses in `users` of each function that they reference. */
export function collectFunctionUses(module: Module, users: readonly DefinedFunction[]): Map<SymbolId, FunctionUse[]> {
  const uses = new Map<SymbolId, FunctionUse[]>();
  for (const user of users) {
    const body = user.body();
    const { calls, addressUsers } = getReferences(body);
    for (const instruction of new Set([...calls, ...addressUsers])) {
      const calleeName = getCalleeName(module, body, instruction);
      const classifyUse = (index: number): FunctionUse["kind"] => {
        if (body.op(instruction) === Op.ICmp) return "comparison";
        if (calleeName !== "" && index === body.getOperandCount(instruction) - 1) return "callee";
        if (!isParallelEntry(calleeName)) return "other";
        return index === ParallelArgument.wrapper ? "wrapper" : "region";
      };
      body.getOperands(instruction).forEach((operand, index) => {
        if (!isConstant(operand) || !module.context.constants.referencesSymbol(operand)) return;
        for (const symbol of collectSymbols(module.context.constants, operand)) {
          if (module.get(symbol)?.kind !== "function") continue;
          uses.getOrInsertComputed(symbol, () => []).push({ user, instruction, kind: classifyUse(index), calleeName });
        }
      });
    }
  }
  return uses;
}

/** The globals that `root` references transitively, other than through the runtime or a member of `excluded`. */
export function findUserReferences(module: Module, root: SymbolId, excluded?: ReadonlySet<SymbolId>): Set<SymbolId> {
  const symbols = new Set([root]);
  for (const symbol of symbols) {
    const global = module.get(symbol);
    if (global && !isRuntimeName(global.name) && !excluded?.has(symbol))
      for (const next of getReferencedSymbols(module, global)) symbols.add(next);
  }
  return symbols;
}
