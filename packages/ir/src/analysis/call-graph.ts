import { type DefinedFunction, type Global, type GlobalFunction, isDefinedFunction } from "../model/globals.ts";
import type { Instruction, SymbolId } from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import {
  collectSymbols,
  getCalledFunction,
  getCalledFunctions,
  getGlobalOperands,
  getReferences,
  isInlineAsmCall,
} from "./references.ts";
import { isUsedList } from "./used-lists.ts";

export interface CallGraphNode {
  readonly fn: DefinedFunction;
  /** Node indices of the defined direct callees, without duplicates, in order of first call. */
  readonly callees: readonly number[];
  /** Direct callees that are declarations, including intrinsics. */
  readonly declaredCallees: readonly GlobalFunction[];
  /** Calls through a pointer or an alias, and calls whose function type differs from the callee's. */
  readonly indirectCalls: readonly Instruction[];
  readonly callsAsm: boolean;
}

/** A snapshot of the defined functions, numbered in module order. */
export interface CallGraph {
  readonly nodes: readonly CallGraphNode[];
  readonly nodeIndices: ReadonlyMap<SymbolId, number>;
}

export function buildCallGraph(module: Module): CallGraph {
  const functions = module.getDefinedFunctions();
  const nodeIndices = new Map(functions.map((fn, index) => [fn.symbol, index]));
  const nodes = functions.map((fn): CallGraphNode => {
    const body = fn.body();
    const references = getReferences(body);
    const direct = getCalledFunctions(module, body);
    const others =
      direct.size === references.callees.length
        ? references.unnamedCalls
        : references.calls.filter((call) => !getCalledFunction(module, body, call));
    const indirectCalls = others.filter((call) => !isInlineAsmCall(body, call));
    const callsAsm = indirectCalls.length < others.length;
    const callees: number[] = [];
    const declaredCallees: GlobalFunction[] = [];
    for (const callee of direct) {
      if (callee.body) callees.push(nodeIndices.get(callee.symbol) as number);
      else declaredCallees.push(callee);
    }
    return { fn, callees, declaredCallees, indirectCalls, callsAsm };
  });
  return { nodes, nodeIndices };
}

/**
 * Function::hasAddressTaken for all functions. Maps each function that has a use other than as the callee of a call
 * with a matching type to the globals whose body or initializer contains such a use.
 */
export function findAddressTaken(module: Module, { ignoreUsedLists = false } = {}): Map<SymbolId, Global[]> {
  const usersBySymbol = new Map<SymbolId, Global[]>();
  const recordUse = (symbol: SymbolId, user: Global): void => {
    if (module.get(symbol)?.kind !== "function") return;
    const users = usersBySymbol.get(symbol);
    if (!users) usersBySymbol.set(symbol, [user]);
    else if (users.at(-1) !== user) users.push(user);
  };
  for (const user of module.globals()) {
    if (ignoreUsedLists && isUsedList(user)) continue;
    for (const constant of getGlobalOperands(user)) {
      for (const symbol of collectSymbols(module.context.constants, constant)) recordUse(symbol, user);
    }
    if (!isDefinedFunction(user)) continue;
    const { addressed, callees } = getReferences(user.body());
    for (const symbol of addressed) recordUse(symbol, user);
    for (const { symbol, type } of callees) if (module.get(symbol)?.valueType !== type) recordUse(symbol, user);
  }
  return usersBySymbol;
}
