// An optimized function about which the link learns nothing. Its values have been simplified with all that is known
// about them. The link may still find code unreachable, so each kind of use must also be on a feasible path.
import {
  AddressSpace,
  type Body,
  collectSymbols,
  type DefinedFunction,
  getCalledFunctions,
  getReferences,
  type Global,
  type Instruction,
  isConstant,
  isDeclaration,
  isDefinedFunction,
  isLocal,
  isUsedList,
  type Module,
  Op,
  type SymbolId,
} from "@lto-sim/ir";
import { isReadAccess, isWriteAccess } from "../analysis/ptr-use-visitor.ts";
import { findSplitFragments } from "../ipo/global-sra.ts";
import { findVariableUses, getAccessedValue, type VariableUses } from "../ipo/global-status.ts";
import { isOptimizable, wasOptimized } from "../utils/function-change-tracker.ts";
import type { FeasiblePaths } from "./paths.ts";
import { hasReachableUses } from "./reachable-uses.ts";
import { isAggregateVariable, isLdsGlobal } from "./variables.ts";

export interface UnchangedCode {
  readonly functions: ReadonlySet<SymbolId>;
  /** The LDS variables whose uses in `functions` alone keep GlobalOpt from removing, folding or splitting them. */
  readonly intactVariables: ReadonlySet<SymbolId>;
}

const isLocalLds = (global: Global | undefined): boolean => isLdsGlobal(global) && isLocal(global);

/** Whether the compiler of `user` already knew everything about `global` that the link knows. */
function addsNoInformation(module: Module, global: Global | undefined, user: DefinedFunction): boolean {
  if (isDefinedFunction(global)) return isOnlyCalledToAbort(module, global, user.body());
  if (global?.kind === "function") return global.name !== "llvm.amdgcn.wavefrontsize";
  if (global?.kind !== "variable") return false;
  if (global.addressSpace === AddressSpace.Local || isDeclaration(global) || global.externallyInitialized) return true;
  return global.constant ? global.file === user.file : !isLocal(global);
}

/** A call that does not return, as for a failed assertion, has no result and no effect on the rest of `body`. */
function isOnlyCalledToAbort(module: Module, callee: DefinedFunction, body: Body): boolean {
  const { addressed, calls } = getReferences(body);
  const passesOnlyConstants = (call: Instruction): boolean =>
    body
      .getOperands(call)
      .every(
        (operand) =>
          isConstant(operand) &&
          !collectSymbols(body.context.constants, operand).some((symbol) => isLdsGlobal(module.get(symbol))),
      );
  return (
    !addressed.includes(callee.symbol) &&
    getReferences(callee.body()).calls.length > 0 &&
    calls.every(
      (call) =>
        body.getCalleeSymbol(call) !== callee.symbol ||
        (body.op((call + 1) as Instruction) === Op.Unreachable && passesOnlyConstants(call)),
    )
  );
}

/** IPSCCP may infer the range of a variable that is only assigned constants, unless it already could at compile time. */
function resistsGlobalOpt(module: Module, uses: VariableUses, wasLocal: (symbol: SymbolId) => boolean): boolean {
  const writes = uses.accesses.filter(isWriteAccess);
  const values = writes.map((write) =>
    write.kind === "store" && write.offset === 0 ? getAccessedValue(write) : undefined,
  );
  const hasUnknownContent =
    values.some((value) => value === undefined || !isConstant(value)) ||
    (new Set(values).size > 1 && wasLocal(uses.variable.symbol));
  return (
    hasUnknownContent &&
    uses.accesses.some(isReadAccess) &&
    !(isAggregateVariable(module, uses.variable) && findSplitFragments(module, uses))
  );
}

/** Returns the LDS variables that GlobalOpt could change if `functions` were their only users. */
function findChangeableVariables(
  module: Module,
  functions: Iterable<DefinedFunction>,
  variables: Iterable<SymbolId>,
  wasLocal: (symbol: SymbolId) => boolean,
) {
  const view = module.cloneWithoutGlobals();
  for (const fn of functions) {
    view.set(fn);
    for (const callee of getCalledFunctions(module, fn.body())) if (!callee.body) view.set(callee);
  }
  for (const symbol of variables) view.set(module.get(symbol) as Global);
  for (const list of module.variables().filter(isUsedList)) view.set(list);
  return findVariableUses(view, isLdsGlobal)
    .filter((uses) => !resistsGlobalOpt(view, uses, wasLocal))
    .map(({ variable }) => variable.symbol);
}

/** `roots` are the functions that certainly remain and whose arguments stay unknown, such as kernels. */
export function findUnchangedCode(
  module: Module,
  roots: readonly DefinedFunction[],
  paths: FeasiblePaths,
  wasLocal: (symbol: SymbolId) => boolean,
): UnchangedCode {
  const listVariables = (fn: DefinedFunction): SymbolId[] =>
    getReferences(fn.body()).addressed.filter((symbol) => isLocalLds(module.get(symbol)));
  const functions = new Set(
    roots.filter(
      (fn) =>
        isOptimizable(fn) &&
        wasOptimized(fn) &&
        getReferences(fn.body()).symbols.every((symbol) => addsNoInformation(module, module.get(symbol), fn)),
    ),
  );
  const users = new Map<SymbolId, DefinedFunction[]>();
  for (const fn of functions) for (const symbol of listVariables(fn)) users.getOrInsert(symbol, []).push(fn);
  const getUsers = (symbol: SymbolId) => users.get(symbol)?.filter((fn) => functions.has(fn)) ?? [];

  // A change to a variable changes its users, whose other variables then lose those uses as evidence.
  const intactVariables = new Set(users.keys());
  const removeChangeable = (variables: Iterable<SymbolId>): void => {
    for (let pending = new Set(variables); (pending = pending.intersection(intactVariables)).size > 0;) {
      const changeable = findChangeableVariables(module, new Set([...pending].flatMap(getUsers)), pending, wasLocal);
      const changedFunctions = changeable.flatMap(getUsers);
      for (const symbol of changeable) intactVariables.delete(symbol);
      for (const fn of changedFunctions) functions.delete(fn);
      pending = new Set(changedFunctions.flatMap(listVariables));
    }
  };
  removeChangeable(intactVariables);
  const unproven = [...functions].filter((fn) => !hasReachableUses(module, paths, fn, listVariables(fn), []));
  for (const fn of unproven) functions.delete(fn);
  removeChangeable(unproven.flatMap(listVariables));
  return { functions: new Set(functions.values().map(({ symbol }) => symbol)), intactVariables };
}
