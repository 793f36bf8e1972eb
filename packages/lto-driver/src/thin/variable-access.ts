// ModuleSummaryIndex::propagateAttributes. A variable that is read-only or write-only in the whole program needs no
// single definition: every module that uses it gets an internal copy.

import {
  type Body,
  Flag,
  forEachSymbol,
  getReferencedSymbols,
  type Global,
  type Instruction,
  isConstant,
  isDefinedFunction,
  isInterposable,
  Op,
  type SymbolId,
} from "@lto-sim/ir";
import type { SummaryIndex } from "../symbols/summary-index.ts";
import type { Summaries } from "./summaries.ts";

const Access = { Reads: 1, Writes: 2, Any: 3 } as const;

/** Maps each read-only or write-only variable to its `Access` bits; 0 if it is never accessed. */
export type VariableAccess = ReadonlyMap<SymbolId, number>;

/** LLVM follows a store's operands transitively, so a load that a store depends on also counts as a write. */
function findStoreDependencies(body: Body): Set<Instruction> {
  const found = new Set<Instruction>();
  for (let instruction = body.entry; instruction < body.size; instruction++) {
    if (body.op(instruction) === Op.Store && !(body.flags(instruction) & Flag.Volatile)) found.add(instruction);
  }
  for (const user of found) for (const operand of body.getOperands(user)) if (!isConstant(operand)) found.add(operand);
  return found;
}

function visitAccesses(body: Body, recordAccess: (symbol: SymbolId, access: number) => void): void {
  const { constants } = body.context;
  const stored = findStoreDependencies(body);
  for (let instruction = body.entry; instruction < body.size; instruction++) {
    for (let index = 0, count = body.getOperandCount(instruction); index < count; index++) {
      const operand = body.operand(instruction, index);
      if (!isConstant(operand) || !constants.referencesSymbol(operand)) continue;
      const op = body.flags(instruction) & Flag.Volatile ? undefined : body.op(instruction);
      const onlyReads = op === Op.Load && !stored.has(instruction);
      const access = onlyReads ? Access.Reads : op === Op.Store && index === 1 ? Access.Writes : Access.Any;
      forEachSymbol(constants, operand, (symbol) => recordAccess(symbol, access));
    }
  }
}

function canBeCopied(global: Global): boolean {
  if (global.kind !== "variable" || global.comdat || isInterposable(global)) return false;
  return global.linkage !== "appending" && global.linkage !== "available_externally";
}

export function findVariableAccess(index: SummaryIndex, summaries: Summaries): VariableAccess {
  const candidates = new Map<SymbolId, number>();
  const modules = index.resolved.modules.filter((module) => index.hasSummary(module));
  for (const { symbol, constant } of modules.flatMap((module) => module.variables())) {
    const movable = index
      .getDefinitions(symbol)
      .some(
        (copy) =>
          index.getLtoMode(copy.module) === "thin" && canBeCopied(copy.global) && summaries.get(copy).importable,
      );
    if (movable && !index.isRoot(index.resolved.symbols.get(symbol))) {
      candidates.set(symbol, constant ? Access.Reads : 0);
    }
  }

  const recordAccess = (symbol: SymbolId, access: number): void => {
    const known = candidates.get(symbol);
    if (known === undefined) return;
    if ((known | access) === Access.Any) candidates.delete(symbol);
    else candidates.set(symbol, known | access);
  };
  for (const module of modules) {
    for (const global of module.globals()) {
      if (!index.isLive(global.symbol)) continue;
      const referenced = getReferencedSymbols(module, global);
      if (!referenced.some((symbol) => candidates.has(symbol))) continue;
      if (isDefinedFunction(global)) visitAccesses(global.body(), recordAccess);
      else for (const symbol of referenced) recordAccess(symbol, Access.Any);
    }
  }
  return candidates;
}

export function isWriteOnly(access: VariableAccess, symbol: SymbolId): boolean {
  return ((access.get(symbol) ?? Access.Reads) & Access.Reads) === 0;
}
