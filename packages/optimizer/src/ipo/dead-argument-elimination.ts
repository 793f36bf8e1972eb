// DeadArgumentElimination. Signatures are unchanged: dead arguments and return values are replaced by poison.
import {
  type Body,
  type DefinedFunction,
  hasAttribute,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import { findCallsToDefinitions, getDefinedCallee } from "../analysis/call-sites.ts";
import { isPoison } from "../analysis/constant-folding.ts";
import { findArgumentTrackedFunctions, hasExactDefinition } from "../analysis/definitions.ts";
import type { FunctionChangeTracker } from "../utils/function-change-tracker.ts";
import { ModuleEditor } from "../utils/module-editor.ts";
import { allowPoisonInCallee, passPoison, RETURN_INDEX, returnPoison } from "../utils/poison-arguments.ts";

/** Identifies a parameter or the return value of a function. */
type RetOrArg = number;
const makeRetOrArg = (fn: DefinedFunction, index: number): RetOrArg =>
  (index - RETURN_INDEX) * fn.body().context.symbols.count + fn.symbol;

/** A use of a value as a call argument or as a return value. */
interface ForwardingUse {
  readonly fn: DefinedFunction;
  readonly user: Instruction;
  readonly index: number;
  readonly destination: RetOrArg;
  /** `destination` may be removed, so this use alone does not make the value live. */
  readonly isRemovable: boolean;
}

function findForwardingUses(
  module: Module,
  fn: DefinedFunction,
  trackedFunctions: ReadonlySet<SymbolId>,
  earlier: ReadonlySet<SymbolId>,
): ForwardingUse[] {
  const body = fn.body();
  const forwardingUses = findCallsToDefinitions(module, body).flatMap((user) => {
    const callee = getDefinedCallee(module, body, user);
    if (!callee || !hasExactDefinition(callee)) return [];
    // removeDeadArgumentsFromCallers visits untracked functions in module order, so a callee can make a later caller's
    // parameter dead.
    const isAfterCallee = earlier.has(callee.symbol) && !trackedFunctions.has(fn.symbol);
    // The copy that `byval` makes is a part of the signature, which only a tracked function can lose.
    const indices = Array.from({ length: callee.body().argumentCount }, (_, index) => index).filter(
      (index) => trackedFunctions.has(callee.symbol) || !hasAttribute(callee.attributes.parameters[index], "byval"),
    );
    return indices.map((index) => ({
      fn,
      user,
      index,
      destination: makeRetOrArg(callee, index),
      isRemovable:
        trackedFunctions.has(callee.symbol) || (isAfterCallee && body.operand(user, index) < body.argumentCount),
    }));
  });
  const { types } = module.context;
  if (!trackedFunctions.has(fn.symbol) || types.signature(fn.valueType).result === types.void) return forwardingUses;
  for (let user = body.entry; user < body.size; user++) {
    if (body.op(user) === Op.Ret && body.getOperandCount(user) === 1)
      forwardingUses.push({ fn, user, index: 0, destination: makeRetOrArg(fn, RETURN_INDEX), isRemovable: true });
  }
  return forwardingUses;
}

/** Maps the parameters of `fn` and the results of its calls to their `RetOrArg`. */
function findRetOrArgValues(module: Module, fn: DefinedFunction): Map<Value, RetOrArg> {
  const body = fn.body();
  const sources = new Map<Value, RetOrArg>();
  for (let index = 0; index < body.argumentCount; index++) sources.set(index as Value, makeRetOrArg(fn, index));
  for (const call of findCallsToDefinitions(module, body)) {
    const callee = getDefinedCallee(module, body, call);
    if (callee) sources.set(call, makeRetOrArg(callee, RETURN_INDEX));
  }
  return sources;
}

function computeUseCounts(body: Body): Int32Array {
  const { operands, size } = body;
  const counts = new Int32Array(size);
  for (let slot = 0; slot < operands.length; slot++) {
    const value = operands[slot] as number;
    if (value >= 0) (counts[value] as number)++;
  }
  return counts;
}

export function eliminateDeadArguments(module: Module, changeTracker: FunctionChangeTracker): boolean {
  const trackedFunctions = findArgumentTrackedFunctions(module);
  const live = new Set<RetOrArg>();
  const sourcesByDestination = new Map<RetOrArg, RetOrArg[]>();
  const allForwardingUses: ForwardingUse[] = [];
  const earlier = new Set<SymbolId>();
  const byFunction = module.getDefinedFunctions().map((fn) => {
    const forwardingUses = findForwardingUses(module, fn, trackedFunctions, earlier);
    earlier.add(fn.symbol);
    return { fn, forwardingUses };
  });
  const targets = new Set(
    byFunction.flatMap(({ forwardingUses }) => forwardingUses.map(({ destination }) => destination)),
  );
  for (const { fn, forwardingUses } of byFunction) {
    const sources = findRetOrArgValues(module, fn);
    for (const use of forwardingUses) allForwardingUses.push(use);
    if (!sources.values().some((source) => targets.has(source))) continue;
    const body = fn.body();
    const counts = computeUseCounts(body);
    for (const { user, index, destination, isRemovable } of forwardingUses) {
      const value = body.operand(user, index);
      const source = sources.get(value);
      if (source === undefined || !isRemovable) continue;
      counts[value] = (counts[value] as number) - 1;
      sourcesByDestination.getOrInsertComputed(destination, () => []).push(source);
    }
    for (const [value, source] of sources) if (counts[value] !== 0) live.add(source);
  }
  for (const alive of live) for (const source of sourcesByDestination.get(alive) ?? []) live.add(source);
  return replaceByPoison(
    module,
    changeTracker,
    allForwardingUses.filter(({ destination }) => !live.has(destination)),
  );
}

function replaceByPoison(
  module: Module,
  changeTracker: FunctionChangeTracker,
  deadUses: readonly ForwardingUse[],
): boolean {
  const moduleEditor = new ModuleEditor(module, changeTracker);
  const deadResults = new Set<SymbolId>();
  const deadParameters = new Map<RetOrArg, [callee: SymbolId, index: number]>();
  for (const { fn, user, index, destination } of deadUses) {
    const body = fn.body();
    const value = body.operand(user, index);
    if (isConstant(value) && isPoison(module.context, value)) continue;
    if (body.op(user) === Op.Ret) deadResults.add(fn.symbol);
    else {
      passPoison(moduleEditor.getRemovalEditor(fn), user, index);
      deadParameters.set(destination, [body.getCalleeSymbol(user) as SymbolId, index]);
    }
  }
  returnPoison(module, moduleEditor, deadResults);
  const changed = moduleEditor.commitEdits({ keepsDeadOperands: true });
  for (const callee of deadResults) allowPoisonInCallee(module, callee, RETURN_INDEX);
  for (const [callee, index] of deadParameters.values()) allowPoisonInCallee(module, callee, index);
  return changed;
}
