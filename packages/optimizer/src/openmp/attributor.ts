// The subset of LLVM's Attributor that eliminates the OpenMP runtime's code and state.
//
// It is an optimistic fixpoint iteration. Initially no block is live and every set of potential values is empty. A
// block becomes live when a live branch may take it, and a load gets the values of the live writes that reach it. So it
// also proves cyclic facts, such as that a flag stays clear if only code guarded by the flag sets it.
import {
  collectSymbols,
  type ConstantId,
  createLazy,
  type DefinedFunction,
  Flag,
  getElement,
  getGlobalOperands,
  getOrdering,
  type Instruction,
  isAlwaysAtomic,
  isCall,
  isConstant,
  isDefinedFunction,
  isInterposable,
  isLocal,
  isTerminator,
  type Module,
  Op,
  ORDERINGS,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import { getSuccessorIndex } from "../analysis/taken-successor.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import type { OpenMpOptions } from "../analysis/target-tuning.ts";
import { CallPropertyCache } from "./call-properties.ts";
import { ExecutionDomain } from "./execution-domain.ts";
import type { Scope } from "./interference.ts";
import { Memory, type Propagator } from "./memory.ts";
import {
  computePotentialValues,
  foldSelfComparison,
  getAbsorbingElement,
  preservesUnderlyingObject,
} from "./operations.ts";
import { fromConstant, isEmptySet, isEnumerated, joinValues, MAX_POTENTIAL_VALUES } from "./potential-values.ts";
import {
  type Call,
  EMPTY_VALUES,
  FunctionState,
  type PotentialValues,
  type Site,
  UNKNOWN,
  ValueKind,
} from "./program-graph.ts";
import { findRuntimeCalls, Runtime } from "./runtime.ts";

const MONOTONIC = ORDERINGS.indexOf("monotonic");

export class Attributor implements Propagator {
  readonly module: Module;
  readonly scope: Scope;
  readonly options: OpenMpOptions;
  readonly callProperties: CallPropertyCache;
  readonly domain: ExecutionDomain;
  readonly memory: Memory;
  /** The live functions, in discovery order. */
  readonly functionStates: FunctionState[] = [];
  readonly callbacks: FunctionState[] = [];
  readonly opaqueCalls: Call[] = [];
  readonly #bySymbol = new Map<SymbolId, FunctionState>();
  readonly #constants = new Map<ConstantId, PotentialValues>();
  /** The instructions to revisit, the arguments that changed, and the labels of the blocks that have not had their first visit. */
  #queue: Site[] = [];
  #hasChanged = false;

  constructor(module: Module, scope: Scope, options: OpenMpOptions) {
    this.options = options;
    this.module = module;
    this.scope = scope;
    this.callProperties = new CallPropertyCache(module);
    this.domain = new ExecutionDomain(module);
    this.memory = new Memory(module, this);
    for (const global of module.globals()) {
      if (!isLocal(global) || scope === "function") this.markExternallyCallable(global.symbol);
      for (const constant of getGlobalOperands(global)) this.#markReferencedFunctions(constant);
    }
  }

  /**
   * `updateAssumptions` runs whenever the values converge. It may mark functions callable or change assumed constants.
   */
  runToFixpoint(updateAssumptions?: () => void): void {
    do {
      this.#processWorklist();
      this.#hasChanged = false;
      this.domain.updateDomains(this.functionStates);
      updateAssumptions?.();
      this.memory.invalidateVisibleWrites();
      this.#processWorklist();
    } while (this.#hasChanged || this.#resolveUndefinedLoads());
  }

  getFunctionState(symbol: SymbolId | undefined): FunctionState | undefined {
    return symbol === undefined ? undefined : this.#bySymbol.get(symbol);
  }

  /** Marks the function `symbol` as having unknown callers and unknown arguments. */
  markExternallyCallable(symbol: SymbolId): void {
    const fn = this.module.get(symbol);
    const functionState = isDefinedFunction(fn) ? this.#getOrCreateState(fn) : undefined;
    if (!functionState || functionState.hasUnknownCallers) return;
    functionState.hasUnknownCallers = this.#hasChanged = true;
    if (!functionState.isKernel) this.callbacks.push(functionState);
    for (let argument = 0 as Instruction; argument < functionState.body.argumentCount; argument++)
      this.#mergeInValue(functionState, argument, UNKNOWN);
    this.memory.markEscaped(functionState.returned);
  }

  getPotentialValues(functionState: FunctionState, value: Value): PotentialValues {
    if (!isConstant(value)) return functionState.values[value] as PotentialValues;
    return this.#constants.get(value) ?? this.#addConstant(value);
  }

  enqueueInstruction(functionState: FunctionState, instruction: Instruction): void {
    if (functionState.isQueued[instruction]) return;
    functionState.isQueued[instruction] = 1;
    this.#queue.push({ functionState, instruction });
  }

  #addConstant(constant: ConstantId): PotentialValues {
    this.#markReferencedFunctions(constant);
    const potential = this.memory.getConstantValues(constant);
    this.#constants.set(constant, potential);
    return potential;
  }

  #markReferencedFunctions(constant: ConstantId): void {
    const { constants } = this.module.context;
    if (constants.referencesSymbol(constant))
      for (const symbol of collectSymbols(constants, constant)) this.markExternallyCallable(symbol);
  }

  #getOrCreateState(fn: DefinedFunction): FunctionState {
    let functionState = this.#bySymbol.get(fn.symbol);
    if (functionState) return functionState;
    this.#bySymbol.set(fn.symbol, (functionState = new FunctionState(fn, this.functionStates.length)));
    this.functionStates.push(functionState);
    this.#markBlockLive(functionState, 0);
    return functionState;
  }

  #markBlockLive(functionState: FunctionState, block: number): void {
    functionState.predecessors[block] = [];
    functionState.successors[block] = [];
    functionState.liveBlocks.push(block);
    this.#queue.push({ functionState, instruction: functionState.flow.label(block) });
  }

  #markEdgeLive(functionState: FunctionState, from: number, to: number): void {
    if (functionState.isLiveEdge(from, to)) return;
    const { body, flow } = functionState;
    this.#hasChanged = true;
    if (!functionState.isLiveBlock(to)) this.#markBlockLive(functionState, to);
    functionState.predecessors[to]?.push(from);
    functionState.successors[from]?.push(to);
    for (let phi = flow.firstInstruction(to); body.op(phi) === Op.Phi; phi++)
      this.enqueueInstruction(functionState, phi);
  }

  /** Returns whether the potential values of `value` changed. */
  #updateValue(functionState: FunctionState, value: Instruction, added: PotentialValues): boolean {
    const old = functionState.values[value] as PotentialValues;
    if (functionState.isOptNone) this.memory.markEscaped(added);
    const potential = functionState.isOptNone ? UNKNOWN : this.memory.mergeValues(old, added);
    functionState.values[value] = potential;
    return potential !== old;
  }

  #mergeInValue(functionState: FunctionState, value: Instruction, added: PotentialValues): void {
    if (!this.#updateValue(functionState, value, added)) return;
    // Many callers may change an argument in one batch.
    if (value < functionState.body.argumentCount) this.enqueueInstruction(functionState, value);
    else this.#enqueueUsers(functionState, value);
  }

  #enqueueUsers(functionState: FunctionState, value: Instruction): void {
    this.#hasChanged = true;
    const users = functionState.users.get(value);
    for (let index = 0; index < users.length; index++)
      this.enqueueInstruction(functionState, users[index] as Instruction);
  }

  /** Records that `select` equals `source`, or retracts that if `source` is undefined. */
  #updateCopy(functionState: FunctionState, select: Instruction, source: Value | undefined): void {
    const { copies } = functionState;
    if (source !== undefined) copies.set(select, source);
    else if (copies.delete(select)) this.#enqueueUsers(functionState, select);
  }

  #processWorklist(): void {
    do {
      while (this.#queue.length > 0) this.#processBatch();
      this.memory.propagateValues();
    } while (this.#queue.length > 0);
  }

  #processBatch(): void {
    const batch = this.#queue;
    this.#queue = [];
    for (let index = 0; index < batch.length; index++) {
      const { functionState, instruction } = batch[index] as Site;
      const op = functionState.body.op(instruction);
      functionState.isQueued[instruction] = 0;
      if (op === Op.Label) this.#visitBlock(functionState, functionState.flow.getBlock(instruction));
      else if (op === Op.Argument) this.#enqueueUsers(functionState, instruction);
      else
        this.#mergeInValue(functionState, instruction, this.#visitInstruction(functionState, instruction, op, false));
    }
  }

  /** The first visit need not notify users: they come later, or are phis, which a new edge revisits. */
  #visitBlock(functionState: FunctionState, block: number): void {
    const { body, flow, isQueued, values, isOptNone } = functionState;
    this.#hasChanged = true;
    if (block === 0) isQueued.fill(0, 0, body.argumentCount);
    for (let id = flow.firstInstruction(block), last = flow.terminator(block); id <= last; id++) {
      isQueued[id] = 0;
      const potential = this.#visitInstruction(functionState, id, body.op(id), true);
      if (potential.kind < ValueKind.Pointers && !isOptNone) values[id] = potential;
      else this.#updateValue(functionState, id, potential);
    }
  }

  /** A load that no write reaches is undefined. Resolving it to zero lets propagation continue through its users. */
  #resolveUndefinedLoads(): boolean {
    const { constants } = this.module.context;
    for (const functionState of this.functionStates) {
      for (const read of functionState.reads.keys()) {
        if (isEmptySet(functionState.getPotentialValues(read)))
          this.#mergeInValue(functionState, read, fromConstant(constants.zero(functionState.body.type(read))));
      }
    }
    return this.#hasChanged;
  }

  /** Returns the values to add to those of `instruction`. */
  #visitInstruction(functionState: FunctionState, instruction: Instruction, op: Op, isFirst: boolean): PotentialValues {
    if (op <= Op.Call) {
      const result = isCall(op) ? this.#visitCall(functionState, instruction, isFirst) : EMPTY_VALUES;
      if (isTerminator(op)) this.#visitTerminator(functionState, instruction, op, isFirst);
      return result;
    }
    if (op === Op.Phi) return this.#visitPhi(functionState, instruction);
    if (op === Op.Select) return this.#visitSelect(functionState, instruction);
    if (op === Op.Alloca) return this.memory.getAllocatedObject({ functionState, instruction }).getAddress(0);
    if (op === Op.Load || op === Op.Store || isAlwaysAtomic(op))
      return this.#visitAccess(functionState, instruction, op, isFirst);
    if (isFirst && (op === Op.Va_Arg || op === Op.LandingPad)) functionState.sideEffects.push(instruction);
    return this.#visitOperation(functionState, instruction, op);
  }

  #getOperandValues(functionState: FunctionState, instruction: Instruction, index: number): PotentialValues {
    return this.getPotentialValues(functionState, functionState.body.operand(instruction, index));
  }

  #visitOperation(functionState: FunctionState, instruction: Instruction, op: Op): PotentialValues {
    const { body } = functionState;
    if (op === Op.ICmp) {
      this.memory.updateAssumptions(functionState, instruction);
      const folded = foldSelfComparison(functionState, instruction);
      if (folded) return isEmptySet(this.#getOperandValues(functionState, instruction, 0)) ? EMPTY_VALUES : folded;
    }
    const start = body.getOperandStart(instruction);
    const end = body.getOperandEnd(instruction);
    let kinds = 0;
    let hasEmptyOperand = false;
    for (let slot = start; slot < end; slot++) {
      const { kind } = this.getPotentialValues(functionState, body.operands[slot] as Value);
      kinds |= kind;
      if (kind === ValueKind.Empty) hasEmptyOperand = true;
    }
    if (kinds < ValueKind.Pointers) {
      // Most instructions end here. An empty operand may yet be absorbing, a pointer, or a copy of the other one.
      const mayBeAbsorbed = getAbsorbingElement(op) !== undefined;
      const mayBeKnown = mayBeAbsorbed || op === Op.GetElementPtr || op === Op.ICmp || !(kinds & ValueKind.Unknown);
      if (hasEmptyOperand && mayBeKnown) return EMPTY_VALUES;
      if (kinds & ValueKind.Unknown && !(mayBeAbsorbed && kinds & ValueKind.Constants)) return UNKNOWN;
    }
    const operands: PotentialValues[] = [];
    const escapes = op !== Op.ICmp && !preservesUnderlyingObject(op);
    for (let slot = start; slot < end; slot++) {
      const operand = this.getPotentialValues(functionState, body.operands[slot] as Value);
      if (escapes) this.memory.markEscaped(operand);
      operands.push(operand);
    }
    return computePotentialValues(this.module, body, instruction, operands);
  }

  #visitAccess(functionState: FunctionState, instruction: Instruction, op: Op, isFirst: boolean): PotentialValues {
    const { body } = functionState;
    if (isFirst) {
      const isVolatile = (body.flags(instruction) & Flag.Volatile) !== 0;
      if (isVolatile || getOrdering(body.detail(instruction)) > MONOTONIC) functionState.hasOrderedAccess = true;
      if (isVolatile || isAlwaysAtomic(op)) functionState.sideEffects.push(instruction);
      else if (op === Op.Store) functionState.stores.push(instruction);
    }
    if (op === Op.Fence) return UNKNOWN;
    const pointer = this.#getOperandValues(functionState, instruction, op === Op.Store ? 1 : 0);
    if (op === Op.Load) return this.memory.evaluateLoad(functionState, instruction, pointer);
    if (op === Op.Store) {
      this.memory.recordStore(functionState, instruction, pointer);
      return EMPTY_VALUES;
    }
    const size = this.module.layout.getStoreSize(body.getValueType(body.operand(instruction, 1)));
    this.memory.markEscaped(this.#getOperandValues(functionState, instruction, body.getOperandCount(instruction) - 1));
    this.memory.recordUntrackedCopy(functionState, instruction, pointer, pointer, size);
    return UNKNOWN;
  }

  #visitSelect(functionState: FunctionState, select: Instruction): PotentialValues {
    const outcomes = this.#getConditionOutcomes(functionState, select);
    if (outcomes?.length === 0) return EMPTY_VALUES;
    const mayBeTrue = !outcomes || outcomes.some(Boolean);
    const mayBeFalse = !outcomes || outcomes.includes(0);
    const source = mayBeTrue && mayBeFalse ? undefined : functionState.body.operand(select, mayBeTrue ? 1 : 2);
    this.#updateCopy(functionState, select, source);
    return source === undefined
      ? joinValues(this.#getOperandValues(functionState, select, 1), this.#getOperandValues(functionState, select, 2))
      : this.getPotentialValues(functionState, source);
  }

  #visitPhi(functionState: FunctionState, phi: Instruction): PotentialValues {
    const { body, flow } = functionState;
    const block = flow.getBlock(phi);
    let result = functionState.getPotentialValues(phi);
    let isInLoop = false;
    for (let slot = body.getOperandStart(phi), end = body.getOperandEnd(phi); slot < end; slot += 2) {
      const from = flow.getBlock(body.operands[slot + 1] as Instruction);
      if (!functionState.isLiveEdge(from, block)) continue;
      const value = body.operands[slot] as Value;
      const isUndefined = isConstant(value) && isUndefOrPoison(this.module.context, value);
      isInLoop ||= flow.isRetreating(from, block);
      result = joinValues(result, isUndefined ? UNKNOWN : this.getPotentialValues(functionState, value));
    }
    // A value that changes between iterations is almost always an induction variable.
    return result.constants.length > (isInLoop ? 1 : MAX_POTENTIAL_VALUES) ? joinValues(result, UNKNOWN) : result;
  }

  /** The potential integer values of the first operand of `instruction`, or undefined if they are unknown. */
  #getConditionOutcomes(functionState: FunctionState, instruction: Instruction): number[] | undefined {
    const potential = this.#getOperandValues(functionState, instruction, 0);
    if (!isEnumerated(potential)) return undefined;
    const integers = potential.constants.map((constant) => functionState.body.getIntegerValue(constant));
    return integers.includes(undefined) ? undefined : (integers as number[]);
  }

  #visitTerminator(functionState: FunctionState, instruction: Instruction, op: Op, isFirst: boolean): void {
    if (op === Op.Ret) return this.#visitReturn(functionState, instruction, isFirst);
    const { flow } = functionState;
    const block = flow.getBlock(instruction);
    const successors = flow.successors[block] as readonly number[];
    const isConditional = successors.length > 1 && (op === Op.Br || op === Op.Switch) && !functionState.isOptNone;
    const outcomes = isConditional ? this.#getConditionOutcomes(functionState, instruction) : undefined;
    const taken = outcomes?.map((outcome) =>
      getElement(successors, getSuccessorIndex(functionState.body, instruction, outcome)),
    );
    for (const to of taken ?? successors) this.#markEdgeLive(functionState, block, to);
  }

  #visitReturn(functionState: FunctionState, instruction: Instruction, isFirst: boolean): void {
    if (isFirst) functionState.returns.push(instruction);
    if (functionState.body.getOperandCount(instruction) === 0) return;
    const returned = joinValues(
      functionState.returned,
      functionState.isOptNone ? UNKNOWN : this.#getOperandValues(functionState, instruction, 0),
    );
    if (returned === functionState.returned) return;
    functionState.returned = returned;
    if (functionState.hasUnknownCallers) this.memory.markEscaped(returned);
    for (const call of functionState.callers) this.enqueueInstruction(call.functionState, call.instruction);
  }

  #visitCall(functionState: FunctionState, instruction: Instruction, isFirst: boolean): PotentialValues {
    const { body } = functionState;
    const properties = this.callProperties.getProperties(body, instruction);
    if (isFirst && properties.hasSideEffect) functionState.sideEffects.push(instruction);
    if (isFirst && properties.isAssumption) functionState.assumeCalls.push(instruction);
    const isInert = properties.isIntrinsic && properties.isNoSync && !properties.mayCallBack;
    const call = isInert
      ? undefined
      : isFirst
        ? functionState.addCall(instruction, properties)
        : functionState.calls.get(instruction);
    if (call && properties.directCallee) return this.#visitDirectCall(call, properties.directCallee);
    if (properties.isMemIntrinsic) this.#visitMemIntrinsic(functionState, instruction);
    else if (!properties.isAssumeLike) this.#markArgumentsEscaped(functionState, instruction, properties.name);
    if (call && properties.isIndirect) this.#visitIndirectCall(call);
    else if (call && properties.mayCallBack) this.#markOpaque(call);
    return UNKNOWN;
  }

  #markArgumentsEscaped(functionState: FunctionState, call: Instruction, calleeName: string): void {
    for (let index = 0, count = functionState.body.getCallArgumentCount(call); index < count; index++) {
      const argument = this.#getOperandValues(functionState, call, index);
      if (argument.pointers.length > 0 && !this.options.pointerTests.has(calleeName)) this.memory.markEscaped(argument);
    }
  }

  #visitDirectCall(call: Call, callee: DefinedFunction): PotentialValues {
    const { functionState, instruction } = call;
    const target = call.targets[0] ?? this.#addCallEdge(call, callee);
    const isFreed = callee.name === Runtime.free;
    for (let index = 0, count = functionState.body.getCallArgumentCount(instruction); index < count; index++) {
      const argument = this.#getOperandValues(functionState, instruction, index);
      // Of the arguments that `optnone` code passes, most addresses are not tracked.
      const isUntracked = functionState.isOptNone && this.#mayBeUntrackedAddress(argument);
      // AAInstanceInfo: an object passed to a recursive call is indistinguishable from the callee's instance of it.
      const isAmbiguous = target === functionState && argument.pointers.some(({ object }) => object.owner === target);
      const isVariadic = index >= target.body.argumentCount;
      if (isVariadic || isAmbiguous || isUntracked) this.memory.markEscaped(argument);
      if (!isVariadic) this.#mergeInValue(target, index as Instruction, isFreed || isUntracked ? UNKNOWN : argument);
    }
    if (callee.name !== Runtime.allocate) return target.returned;
    // A globalized local may be relocated, so it is a separate object regardless of how the runtime allocates and frees
    // it.
    this.memory.markEscaped(target.returned);
    return joinValues(this.memory.getAllocatedObject(call).getAddress(0), UNKNOWN);
  }

  #mayBeUntrackedAddress({ pointers, constants }: PotentialValues): boolean {
    const table = this.module.context.constants;
    const isTrackedFunction = (symbol: SymbolId | undefined) =>
      symbol !== undefined && this.module.get(symbol)?.kind === "function" && this.#getModuleFeatures().hasWrappers;
    return (
      pointers.length > 0 ||
      constants.some((id) => table.referencesSymbol(id) && !isTrackedFunction(table.getSymbol(id)))
    );
  }

  /**
   * As observed in LLVM, a parallel entry that only `optnone` code calls is analyzed only if the module has a region's
   * wrapper, which is never `optnone` and reads what the entry stores.
   */
  readonly #getModuleFeatures = createLazy(() => ({
    hasWrappers: this.module
      .getDefinedFunctions()
      .some((fn) => findRuntimeCalls(this.module, fn.body(), Runtime.getSharedVariables).length > 0),
  }));

  /** AACallEdges. The targets are address-taken, so no arguments are propagated from this call. */
  #visitIndirectCall(call: Call): void {
    const pointer = this.getPotentialValues(call.functionState, call.functionState.body.callee(call.instruction));
    if (!isEnumerated(pointer)) this.#markOpaque(call);
    const known = new Set(call.targets.map(({ fn }) => fn.symbol));
    for (const constant of pointer.constants) {
      const symbol = this.module.context.constants.getUnderlyingSymbol(constant);
      const target = symbol === undefined || known.has(symbol) ? undefined : this.module.get(symbol);
      if (!target) continue;
      known.add(target.symbol);
      if (isDefinedFunction(target) && !isInterposable(target)) this.#addCallEdge(call, target);
      else this.#markOpaque(call);
    }
  }

  #addCallEdge(call: Call, callee: DefinedFunction): FunctionState {
    const target = this.#getOrCreateState(callee);
    call.targets.push(target);
    target.callers.push(call);
    this.#hasChanged = true;
    return target;
  }

  #markOpaque(call: Call): void {
    if (call.isOpaque) return;
    call.isOpaque = this.#hasChanged = true;
    this.opaqueCalls.push(call);
    call.functionState.opaqueCalls.push(call);
  }

  #visitMemIntrinsic(functionState: FunctionState, call: Instruction): void {
    const { body } = functionState;
    this.memory.recordUntrackedCopy(
      functionState,
      call,
      this.#getOperandValues(functionState, call, 1),
      this.#getOperandValues(functionState, call, 0),
      body.getIntegerValue(body.operand(call, 2)) ?? Infinity,
    );
  }
}
