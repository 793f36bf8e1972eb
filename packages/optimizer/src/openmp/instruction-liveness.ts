// AAIsDead for instructions: finds the instructions that are needed once known values are replaced. A store is needed
// only if a needed read may observe it, which eliminates the runtime's state.
import { type ConstantId, type Instruction, isCall, isConstant, Op, type Value } from "@lto-sim/ir";
import { makeAddress } from "../analysis/constant-folding-loads.ts";
import { getDeclaredMemoryEffects, MemoryEffects } from "../analysis/memory-effects.ts";
import type { Attributor } from "./attributor.ts";
import { getSingleConstant, isTracked } from "./potential-values.ts";
import {
  type Access,
  type Call,
  type FunctionState,
  type Pointer,
  type PotentialValues,
  type Site,
  SiteSet,
  ValueKind,
  type WriteSet,
} from "./program-graph.ts";
import { isParallelEntry } from "./runtime.ts";
import { VisibleWrites } from "./visible-writes.ts";

/**
 * AAMemoryLocation trusts `memory(argmem)`. If every pointer argument resolves to an LDS variable, it finds no argument
 * memory access either, and LLVM deletes the calls, including their writes.
 */
function isMisclassifiedAsPure(functionState: FunctionState): boolean {
  const { fn, body } = functionState;
  if (functionState.isOptNone || (getDeclaredMemoryEffects(fn.attributes.function) & ~MemoryEffects.Arguments) !== 0)
    return false;
  const parameters = Array.from({ length: body.argumentCount }, (_, index) => index as Instruction);
  return parameters
    .filter((parameter) => body.context.types.getAddressSpace(body.type(parameter)) !== undefined)
    .map((parameter) => functionState.getPotentialValues(parameter))
    .every((potential) => isTracked(potential) && potential.pointers.every(({ object }) => object.isLds));
}

/**
 * The parallel entry copies the captured values to an address that it gets from the runtime. As observed in LLVM, those
 * stores stay until the entry is inlined.
 */
function sharesCapturedValue({ fn, body }: FunctionState, store: Instruction): boolean {
  const value = body.operand(store, 0);
  return (
    isParallelEntry(fn.name) &&
    !isConstant(value) &&
    body.op(value) === Op.Load &&
    body.type(value) === body.context.types.pointer()
  );
}

/** The reads whose value the call of `llvm.assume` compares. */
function findAssumedReads({ functionState, instruction }: Site): Access[] {
  const { body } = functionState;
  const compared = body.getOperands(body.operand(instruction, 0) as Instruction);
  return compared.flatMap((operand) => (isConstant(operand) ? [] : functionState.getReads(operand)));
}

export class InstructionLiveness {
  readonly #attributor: Attributor;
  readonly #visible: VisibleWrites;
  readonly #needed: SiteSet;
  readonly #functionsWithEffects = new Set<FunctionState>();
  readonly #functionsWithNeededResult = new Set<FunctionState>();
  readonly #neededWrites = new Set<WriteSet>();
  /** Indexed by `FunctionState.index`: the needed instructions whose inputs are not marked yet. */
  readonly #pending: Instruction[][];
  /** The functions that have pending instructions. */
  readonly #pendingFunctions: FunctionState[] = [];

  constructor(attributor: Attributor) {
    this.#attributor = attributor;
    this.#visible = new VisibleWrites(attributor, { includesAssumptions: false });
    const { functionStates } = attributor;
    this.#needed = new SiteSet(functionStates.length);
    this.#pending = functionStates.map(() => []);
    for (const functionState of functionStates) this.#markRoots(functionState);
    for (const functionState of functionStates)
      if (isMisclassifiedAsPure(functionState)) this.#functionsWithEffects.delete(functionState);
    for (const { callers } of this.#functionsWithEffects) {
      for (const { functionState, instruction } of callers) {
        this.#functionsWithEffects.add(functionState);
        this.#markNeeded(functionState, instruction);
      }
    }
    for (let next = this.#pendingFunctions.pop(); next; next = this.#pendingFunctions.pop())
      this.#markPendingInputs(next);
    const setsWithDeadStores = this.#findSetsWithDeadStores();
    for (const functionState of functionStates)
      for (const call of functionState.assumeCalls)
        this.#retainValidAssumption(functionState, call, setsWithDeadStores);
  }

  /** Indexed by instruction or argument: 1 if it is needed. */
  getNeededFlags(functionState: FunctionState): Uint8Array {
    return this.#needed.getFlags(functionState);
  }

  /** The constant that `value` simplifies to, if any. */
  getConstant(functionState: FunctionState, value: Instruction): ConstantId | undefined {
    const potential = functionState.values[value] as PotentialValues;
    if (potential.kind & ValueKind.Unknown) return undefined;
    const { body } = functionState;
    const constant = getSingleConstant(potential);
    if (constant !== undefined) return body.getValueType(constant) === body.type(value) ? constant : undefined;
    if (!isTracked(potential) || potential.pointers.length !== 1) return undefined;
    const { object, offset } = potential.pointers[0] as Pointer;
    if (!("variable" in object.origin) || offset === undefined) return undefined;
    return makeAddress(this.#attributor.module, { symbol: object.origin.variable.symbol, offset }, body.type(value));
  }

  /** False for an argument that the callee does not need. */
  usesArgument({ properties, targets }: Call, index: number): boolean {
    const target = properties.directCallee && targets[0];
    return (
      !target ||
      target.hasUnknownCallers ||
      index >= target.body.argumentCount ||
      this.#needed.has(target, index as Instruction) ||
      properties.name.startsWith("__kmpc_")
    );
  }

  #markRoots(functionState: FunctionState): void {
    const { flow, isOptNone, sideEffects } = functionState;
    if (functionState.hasUnknownCallers || isOptNone) this.#functionsWithNeededResult.add(functionState);
    if (isOptNone || sideEffects.length > 0) this.#functionsWithEffects.add(functionState);
    for (const block of functionState.liveBlocks) {
      const last = flow.terminator(block);
      for (let id = isOptNone ? flow.firstInstruction(block) : last; id <= last; id++)
        this.#markNeeded(functionState, id);
    }
    for (const instruction of sideEffects) this.#markNeeded(functionState, instruction);
    for (const store of functionState.stores) this.#markStore(functionState, store);
    if (!isOptNone) for (const call of functionState.assumeCalls) this.#markAssumedValues(functionState, call);
  }

  /** A store to untracked memory is a root. Any store outside the function's own stack is an effect of the function. */
  #markStore(functionState: FunctionState, store: Instruction): void {
    const pointer = this.#attributor.getPotentialValues(functionState, functionState.body.operand(store, 1));
    const isKnown = isTracked(pointer) && !sharesCapturedValue(functionState, store);
    if (!isKnown || pointer.pointers.some(({ object }) => object.hasEscaped)) this.#markNeeded(functionState, store);
    if (!isKnown || pointer.pointers.some(({ object }) => object.owner !== functionState))
      this.#functionsWithEffects.add(functionState);
  }

  /**
   * InformationCache::isOnlyUsedByAssume. A load that only an assumption uses keeps no store alive. But LLVM checks the
   * unsimplified IR, where the runtime's disabled assertions still use each condition.
   */
  #markAssumedValues(functionState: FunctionState, call: Instruction): void {
    const { body, users } = functionState;
    const assumeOnlyValues = [call];
    for (const member of assumeOnlyValues) {
      for (const operand of body.getOperands(member)) {
        if (
          isConstant(operand) ||
          body.op(operand) === Op.Load ||
          this.getConstant(functionState, operand) !== undefined
        )
          continue;
        const isPlain = !isCall(body.op(operand)) && body.op(operand) !== Op.Phi;
        if (isPlain && users.getSingleUse(operand) !== undefined) assumeOnlyValues.push(operand);
        else this.#markValueNeeded(functionState, operand);
      }
    }
  }

  #markNeeded(functionState: FunctionState, instruction: Instruction): void {
    const flags = this.#needed.getFlags(functionState);
    if (flags[instruction] === 1) return;
    flags[instruction] = 1;
    this.#enqueue(functionState, instruction);
  }

  #enqueue(functionState: FunctionState, instruction: Instruction): void {
    if ((this.#pending[functionState.index] as Instruction[]).push(instruction) === 1)
      this.#pendingFunctions.push(functionState);
  }

  #markValueNeeded(functionState: FunctionState, value: Value): void {
    if (isConstant(value)) return;
    const op = functionState.body.op(value);
    if (op === Op.Label || this.getConstant(functionState, value) !== undefined) return;
    this.#markNeeded(functionState, value);
    const call = isCall(op) ? functionState.calls.get(value) : undefined;
    const target = call?.properties.directCallee && call.targets[0];
    if (!target || this.#functionsWithNeededResult.has(target)) return;
    this.#functionsWithNeededResult.add(target);
    for (const exit of target.returns) this.#enqueue(target, exit);
  }

  #markPendingInputs(functionState: FunctionState): void {
    const pending = this.#pending[functionState.index] as Instruction[];
    const needed = this.#needed.getFlags(functionState);
    const { body, values } = functionState;
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      const op = body.op(id);
      if (op === Op.Argument || op === Op.Ret || op === Op.Phi || isCall(op))
        this.#markUsedInputs(functionState, id, op);
      else {
        for (let slot = body.getOperandStart(id), end = body.getOperandEnd(id); slot < end; slot++) {
          const operand = body.operands[slot] as Value;
          if (isConstant(operand)) continue;
          // The common case of `#markValueNeeded`.
          if ((values[operand] as PotentialValues).kind !== ValueKind.Unknown || isCall(body.op(operand)))
            this.#markValueNeeded(functionState, operand);
          else if (needed[operand] === 0) {
            needed[operand] = 1;
            pending.push(operand);
          }
        }
      }
      if (op === Op.Load || op === Op.Call || op === Op.CmpXchg || op === Op.AtomicRmw)
        for (const read of functionState.getReads(id)) this.#markObservedWrites(read);
    }
  }

  /** For the opcodes that may need only some of their inputs. */
  #markUsedInputs(functionState: FunctionState, instruction: Instruction, op: Op): void {
    if (op === Op.Argument) {
      for (const { functionState: caller, instruction: call, properties } of functionState.callers) {
        if (properties.directCallee && this.#needed.has(caller, call))
          this.#markValueNeeded(caller, caller.body.operand(call, instruction));
      }
      return;
    }
    if (op === Op.Ret && !this.#functionsWithNeededResult.has(functionState)) return;
    const { body, flow } = functionState;
    const call = isCall(op) ? functionState.calls.get(instruction) : undefined;
    for (let index = 0, count = body.getOperandCount(instruction); index < count; index += op === Op.Phi ? 2 : 1) {
      const isUsed =
        op === Op.Phi
          ? functionState.isLiveEdge(
              flow.getBlock(body.operand(instruction, index + 1) as Instruction),
              flow.getBlock(instruction),
            )
          : !call || this.usesArgument(call, index);
      if (isUsed) this.#markValueNeeded(functionState, body.operand(instruction, index));
    }
  }

  /** The writes that `read` may observe, disregarding assumptions. */
  #findVisibleStores(read: Access): WriteSet {
    return read.object.hasAssumptions ? this.#visible.findVisibleWrites(read) : read.visible;
  }

  /** As observed in LLVM, a read outside kernels that may observe an assumption keeps the stores that make it true. */
  #markObservedWrites(read: Access): void {
    // The writes to an escaped object are already roots.
    if (read.object.hasEscaped) return;
    const pending = [this.#findVisibleStores(read)];
    if (!read.functionState.isKernel) pending.push(read.visible);
    for (let set = pending.pop(); set; set = pending.pop()) {
      if (this.#neededWrites.has(set)) continue;
      this.#neededWrites.add(set);
      const write = set.leaf?.write;
      if (write?.kind === "write") this.#markNeeded(write.functionState, write.instruction);
      else if (write) pending.push(...findAssumedReads(write).map((assumed) => this.#findVisibleStores(assumed)));
      for (const part of set.parts) pending.push(part);
    }
  }

  #findSetsWithDeadStores(): Set<WriteSet> {
    const sets = new Set<WriteSet>();
    for (const functionState of this.#attributor.functionStates) {
      functionState.writes.forEach((writes, instruction) => {
        if (this.#needed.has(functionState, instruction)) return;
        for (const { kind, leaves } of writes) if (kind === "write") for (const leaf of leaves) sets.add(leaf);
      });
    }
    for (const { unions } of sets) for (const union of unions) sets.add(union);
    return sets;
  }

  /**
   * Retains an assumption for later runs, unless the stores that it depends on are dead. One that this run folds stays
   * as `assume(true)`, which keeps function-attrs from inferring that the function only reads memory.
   */
  #retainValidAssumption(
    functionState: FunctionState,
    call: Instruction,
    setsWithDeadStores: ReadonlySet<WriteSet>,
  ): void {
    const { body } = functionState;
    if (isConstant(body.operand(call, 0))) return;
    const needed = this.#needed.getFlags(functionState);
    const slice = new Set([call]);
    for (const member of slice) {
      if (body.op(member) === Op.Phi || functionState.calls.get(member)?.properties.directCallee) return;
      for (const { object, visible } of functionState.getReads(member))
        if (!object.hasEscaped && setsWithDeadStores.has(visible)) return;
      for (const operand of body.getOperands(member)) {
        if (isConstant(operand) || needed[operand] || this.getConstant(functionState, operand) !== undefined) continue;
        if (body.op(operand) === Op.Argument) return;
        slice.add(operand);
      }
    }
    for (const member of slice) needed[member] = 1;
  }
}
