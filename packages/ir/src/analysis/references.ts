import { type Body, type InstructionView, memoizePerBody } from "../model/body.ts";
import { type ConstantTable, getConstantOperands } from "../model/constants.ts";
import type { Global, GlobalFunction } from "../model/globals.ts";
import { type ConstantId, type Instruction, isConstant, type SymbolId, type TypeId, type Value } from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import { Op } from "../model/opcodes.ts";

/** The global that a call references as its callee, and the call's function type. */
export interface Callee {
  readonly symbol: SymbolId;
  readonly type: TypeId;
}

/** The globals that a body references. Most whole-program analyses use this instead of visiting the instructions. */
export interface References {
  /** Every referenced global, including those nested in constants, in order of first use. */
  readonly symbols: readonly SymbolId[];
  /** Globals referenced other than as a direct callee. */
  readonly addressed: readonly SymbolId[];
  /** The instructions that reference `addressed`, without duplicates, in program order. */
  readonly addressUsers: readonly Instruction[];
  /** Every call, invoke and callbr, in order. */
  readonly calls: readonly Instruction[];
  /** The direct callees in order of first call. A global is repeated only if it is called with a different type. */
  readonly callees: readonly Callee[];
  /** Calls whose callee is not a global: indirect calls and inline assembly. */
  readonly unnamedCalls: readonly Instruction[];
}

const NONE: readonly never[] = [];

/** Calls `visit` for each global nested in `root`, left to right. Constants in `seen` are skipped. */
export function forEachSymbol(
  constants: ConstantTable,
  root: ConstantId,
  visit: (symbol: SymbolId) => void,
  seen = new Set<ConstantId>(),
): void {
  const pending = [root];
  for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
    if (!constants.referencesSymbol(id) || seen.has(id)) continue;
    seen.add(id);
    const constant = constants.get(id);
    if ("symbol" in constant) visit(constant.symbol);
    const operands = getConstantOperands(constant);
    for (let index = operands.length - 1; index >= 0; index--) pending.push(operands[index] as ConstantId);
  }
}

export function collectSymbols(constants: ConstantTable, root: ConstantId): SymbolId[] {
  const symbols: SymbolId[] = [];
  if (constants.referencesSymbol(root)) forEachSymbol(constants, root, (symbol) => symbols.push(symbol));
  return symbols;
}

/** False if `constant` references a global that was deleted from `module`. Only metadata can hold such a constant. */
export function hasNoDanglingReference(module: Module, constant: ConstantId): boolean {
  return collectSymbols(module.context.constants, constant).every((symbol) => module.get(symbol));
}

/** Returns the debug record operand to write: poison if `value` references a deleted global, otherwise `value`. */
export function resolveDebugValue(module: Module, value: Value): Value {
  const { constants } = module.context;
  return isConstant(value) && !hasNoDanglingReference(module, value)
    ? constants.poison(constants.get(value).type)
    : value;
}

/** Builds `References` from the operands that reference a global, in operand order. */
class ReferenceScanner {
  readonly symbols = new Set<SymbolId>();
  readonly addressed = new Set<SymbolId>();
  readonly addressUsers: Instruction[] = [];
  readonly callees: Callee[] = [];
  readonly unnamedCalls: Instruction[] = [];
  readonly #body: Body;
  readonly #slots: number[] = [];
  readonly #latestTypes = new Map<SymbolId, TypeId>();
  readonly #seen = new Set<ConstantId>();
  #next = 0;
  #user = 0 as Instruction;
  #userEnd = 0;

  constructor(body: Body) {
    this.#body = body;
    body.context.constants.findSymbolSlots(body.operands, this.#slots);
  }

  recordCalls(calls: readonly Instruction[]): void {
    const body = this.#body;
    for (let index = 0, latest = -1, latestType = -1; index < calls.length; index++) {
      const call = calls[index] as Instruction;
      const calleeSlot = body.getOperandEnd(call) - 1;
      const symbol = body.context.constants.getSymbol(body.operands[calleeSlot] as Value);
      if (symbol === undefined) {
        this.unnamedCalls.push(call);
        continue;
      }
      if (this.#slots[this.#next] !== calleeSlot) this.recordAddressesBefore(calleeSlot);
      this.#next++;
      const type = body.getAuxType(call);
      if (symbol !== latest || type !== latestType) this.#recordCallee(symbol, type);
      latest = symbol;
      latestType = type;
    }
  }

  recordAddressesBefore(end: number): void {
    const body = this.#body;
    for (const slots = this.#slots; this.#next < slots.length && (slots[this.#next] as number) < end; this.#next++) {
      const slot = slots[this.#next] as number;
      const constant = body.operands[slot] as ConstantId;
      if (!this.#seen.has(constant)) this.#recordConstant(constant);
      if (slot < this.#userEnd) continue;
      this.addressUsers.push((this.#user = body.findUser(slot, this.#user)));
      this.#userEnd = body.getOperandEnd(this.#user);
    }
  }

  #recordCallee(symbol: SymbolId, type: TypeId): void {
    if (this.#latestTypes.get(symbol) === type) return;
    this.#latestTypes.set(symbol, type);
    this.callees.push({ symbol, type });
    this.symbols.add(symbol);
  }

  #recordConstant(constant: ConstantId): void {
    const recordSymbol = (symbol: SymbolId): void => {
      this.symbols.add(symbol);
      this.addressed.add(symbol);
    };
    forEachSymbol(this.#body.context.constants, constant, recordSymbol, this.#seen);
  }
}

function findReferences(body: Body): References {
  const calls = body.findByOpcode(Op.Invoke, Op.Call);
  const scanner = new ReferenceScanner(body);
  scanner.recordCalls(calls);
  scanner.recordAddressesBefore(body.operands.length);
  const { symbols, addressed, addressUsers, callees, unnamedCalls } = scanner;
  return { symbols: [...symbols], addressed: [...addressed], addressUsers, calls, callees, unnamedCalls };
}

export const getReferences: (body: Body) => References = memoizePerBody(findReferences);

/** Like `References.symbols`, restricted to the instructions for which `isCounted` returns true. */
export function collectInstructionSymbols(body: Body, isCounted: (instruction: Instruction) => boolean): Set<SymbolId> {
  const { constants } = body.context;
  const symbols = new Set<SymbolId>();
  const seen = new Set<ConstantId>();
  const recordSymbol = (symbol: SymbolId): void => void symbols.add(symbol);
  const slots: number[] = [];
  constants.findSymbolSlots(body.operands, slots);
  let user = body.entry;
  for (const slot of slots) {
    const constant = body.operands[slot] as ConstantId;
    if (seen.has(constant)) continue;
    user = body.findUser(slot, user);
    if (isCounted(user)) forEachSymbol(constants, constant, recordSymbol, seen);
  }
  return symbols;
}

/** The constant operands of `global` itself: initializer, aliasee, personality, prefix and prologue. */
export function getGlobalOperands(global: Global): readonly ConstantId[] {
  if (global.kind === "variable") return global.initializer === undefined ? NONE : [global.initializer];
  if (global.kind !== "function") return [global.target];
  const { personality, prefix, prologue } = global;
  if ((personality ?? prefix ?? prologue) === undefined) return NONE;
  return [personality, prefix, prologue].filter((constant) => constant !== undefined);
}

/** Every global that the definition of `global` references, in order of first use. */
export function getReferencedSymbols(module: Module, global: Global): readonly SymbolId[] {
  const inBody = global.kind === "function" && global.body ? getReferences(global.body()).symbols : NONE;
  const { constants } = module.context;
  const operands = getGlobalOperands(global);
  if (!operands.some((operand) => constants.referencesSymbol(operand))) return inBody;
  return [...operands.flatMap((operand) => collectSymbols(constants, operand)), ...inBody];
}

/** CallBase::getCalledFunction: the callee, if it is a function whose type matches the call's function type. */
export function getCalledFunction(
  module: Module,
  view: InstructionView,
  call: Instruction,
): GlobalFunction | undefined {
  const symbol = view.getCalleeSymbol(call);
  return symbol === undefined ? undefined : getFunctionWithType(module, symbol, view.getAuxType(call));
}

export function getFunctionWithType(module: Module, symbol: SymbolId, type: TypeId): GlobalFunction | undefined {
  const global = module.get(symbol);
  return global?.kind === "function" && global.valueType === type ? global : undefined;
}

/** `getCalledFunction` for every call in `body`, in order of first call. */
export function getCalledFunctions(module: Module, body: Body): Set<GlobalFunction> {
  const called = new Set<GlobalFunction>();
  for (const { symbol, type } of getReferences(body).callees) {
    const callee = getFunctionWithType(module, symbol, type);
    if (callee) called.add(callee);
  }
  return called;
}

export function isInlineAsmCall(view: InstructionView, call: Instruction): boolean {
  const callee = view.callee(call);
  return isConstant(callee) && view.context.constants.get(callee).kind === "asm";
}

/** Returns `roots` and the globals that they reference transitively, in discovery order. */
export function findReachableSymbols(module: Module, roots: Iterable<SymbolId>): Set<SymbolId> {
  const reached = new Set(roots);
  for (const symbol of reached) {
    const global = module.get(symbol);
    if (global) for (const referenced of getReferencedSymbols(module, global)) reached.add(referenced);
  }
  return reached;
}
