// Follows one work-item through a function that calls only declarations, towards some goal blocks. It skips from a
// branch that controls no goal to its join, and computes a value, or executes a skipped region, only when a condition
// needs it. So the cost depends on the conditions that guard the goals, and not on the size of the function.
import {
  AddressSpace,
  type Body,
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  type Instruction,
  isAlwaysAtomic,
  isConstant,
  Op,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { isUnorderedAccess } from "../analysis/memory-effects.ts";
import { toFlatAddress } from "./address-space.ts";
import { applyAttributes } from "./attributes.ts";
import type { ControlDependence } from "./control-dependence.ts";
import type { CallFrame } from "./environment.ts";
import {
  callDeclaration,
  type CalleeKind,
  callUnknownFunction,
  chooseInput,
  consumeSteps,
  type ExecutionState,
  getCalleeKind,
} from "./external-calls.ts";
import {
  applyResultConstraints,
  evaluatePureInstruction,
  getIncomingOperand,
  selectSuccessor,
} from "./instructions.ts";
import { fromBoolean, requireDefined, type RuntimeValue, stopExecution } from "./values.ts";

export interface PathGoals {
  /** Called for each executed block, with its values. Returns true to end the execution. */
  enterBlock(block: number, evaluate: (value: Value) => RuntimeValue): boolean;
  /** Whether the branch at the end of `block` decides if a goal is reached. */
  isControlling(block: number): boolean;
}

/** One execution of a basic block. */
interface BlockVisit {
  readonly block: number;
  previous: BlockVisit | undefined;
  /** Set while the region between `previous` and this block has not been executed. */
  followsSkip: boolean;
  values: Map<Instruction, RuntimeValue> | undefined;
}

/** An executed instruction that writes memory. */
interface Write {
  readonly visit: BlockVisit;
  readonly instruction: Instruction;
  readonly pointer: Value;
}

/** Limits the recursion of `#evaluateValue`. */
const MAX_EXPRESSION_DEPTH = 200;
/** After this many executions of a branch, the rest of its loop is skipped. */
const MAX_ITERATIONS = 8;
/** The number of instructions before a load that are searched for the write that it reads, as in MemDep. */
const WRITE_SCAN_LIMIT = 100;
/** That search executes a skipped region of at most this many blocks. */
const MAX_SCANNED_REGION_BLOCKS = 4;

export class LazyExecution implements CallFrame {
  readonly fn: DefinedFunction;
  readonly body: Body;
  readonly caller = undefined;
  instruction: Instruction;
  readonly #state: ExecutionState;
  readonly #dependence: ControlDependence;
  readonly #arguments: RuntimeValue[] = [];
  readonly #hasAssumptions: boolean;
  #depth = 0;

  constructor(state: ExecutionState, fn: DefinedFunction, dependence: ControlDependence) {
    this.#state = state;
    this.#dependence = dependence;
    this.fn = fn;
    this.body = fn.body();
    this.instruction = this.body.entry;
    const assume = state.module.getByName("llvm.assume");
    this.#hasAssumptions = assume !== undefined && getReferences(this.body).symbols.includes(assume.symbol);
  }

  run(goals: PathGoals): void {
    const { cfg } = this.#dependence;
    const iterationCounts = new Map<number, number>();
    let visit = createVisit(0, undefined, false);
    this.#state.environment.onBlock?.(this, this.body.entry);
    const evaluate = (value: Value): RuntimeValue => this.#evaluateValue(value, visit);
    for (;;) {
      const { block } = visit;
      if (this.#hasAssumptions) this.#checkAssumptions(visit);
      if (goals.enterBlock(block, evaluate)) return;
      const join = this.#dependence.findJoin(block);
      const isControlling = goals.isControlling(block);
      if (join === undefined && !isControlling) return;
      const count = isControlling ? (iterationCounts.get(block) ?? 0) + 1 : Infinity;
      if (isControlling) iterationCounts.set(block, count);
      if (join !== undefined && (count > MAX_ITERATIONS || this.#evaluateCondition(visit) === undefined)) {
        visit = this.#skipRegion(visit, join);
      } else {
        visit = this.#followBranch(visit);
        this.instruction = cfg.terminator(block);
        this.#state.environment.onBlock?.(this, cfg.label(visit.block));
      }
    }
  }

  /** Returns undefined for an unconditional branch. */
  #evaluateCondition(visit: BlockVisit): RuntimeValue {
    const terminator = this.#dependence.cfg.terminator(visit.block);
    if (this.body.getOperandCount(terminator) < 2) return undefined;
    return this.#evaluateValue(this.body.operand(terminator, 0), visit);
  }

  #followBranch(visit: BlockVisit): BlockVisit {
    const { cfg } = this.#dependence;
    consumeSteps(this.#state, 1);
    const condition = this.#evaluateCondition(visit);
    const label = selectSuccessor(this.body, cfg.terminator(visit.block), condition, this.#state.environment);
    return createVisit(cfg.getBlock(label), visit, false);
  }

  #skipRegion(visit: BlockVisit, join: number): BlockVisit {
    return createVisit(join, visit, this.#dependence.cfg.successors[visit.block]?.length !== 1);
  }

  /** Returns the visit of the predecessor of `visit`. It executes the outermost branches of a skipped region. */
  #getPredecessor(visit: BlockVisit): BlockVisit {
    while (visit.followsSkip) {
      let last = visit.previous as BlockVisit;
      let next = this.#followBranch(last);
      // The join of the region post-dominates each of its blocks.
      while (next.block !== visit.block) {
        last = next;
        next = this.#skipRegion(
          last,
          this.#dependence.findJoin(last.block) ?? stopExecution("unsupported", "an infinite loop"),
        );
      }
      visit.previous = last;
      visit.followsSkip = next.followsSkip;
    }
    return visit.previous ?? stopExecution("unsupported", "a use that its definition does not dominate");
  }

  /** A definition dominates its uses, so a use sees the latest execution of its block. */
  #findDefiningVisit(instruction: Instruction, from: BlockVisit): BlockVisit {
    const block = this.#dependence.cfg.getBlock(instruction);
    let visit = from;
    while (visit.block !== block) {
      const { previous, followsSkip } = visit;
      const isOutsideRegion = previous && followsSkip && !this.#dependence.controls(previous.block, block);
      visit = isOutsideRegion ? previous : this.#getPredecessor(visit);
    }
    return visit;
  }

  #checkAssumptions(visit: BlockVisit): void {
    const { cfg } = this.#dependence;
    for (let id = cfg.firstInstruction(visit.block); id < cfg.terminator(visit.block); id++)
      if (this.#getCalleeKind(id) === "assume") this.#evaluateValue(id, visit);
  }

  #getCalleeKind(instruction: Instruction): CalleeKind | undefined {
    const callee =
      this.body.op(instruction) === Op.Call && getCalledFunction(this.#state.module, this.body, instruction);
    return callee ? getCalleeKind(callee) : undefined;
  }

  /** Returns the value that `value` has during `visit`. */
  #evaluateValue(value: Value, visit: BlockVisit): RuntimeValue {
    if (isConstant(value)) return this.#state.constants.evaluate(value);
    if (value < this.body.entry)
      return (this.#arguments[value] ??= applyAttributes(
        this.fn.attributes.parameters[value],
        chooseInput(this.#state, `argument ${value}`, this.body.type(value)),
      ));
    const definingVisit = this.#findDefiningVisit(value, visit);
    const values = (definingVisit.values ??= new Map());
    let result = values.get(value);
    if (result !== undefined || values.has(value)) return result;
    consumeSteps(this.#state, 1);
    if (++this.#depth > MAX_EXPRESSION_DEPTH) stopExecution("step-limit", "an expression is too deep");
    values.set(value, (result = this.#computeValue(value, definingVisit)));
    this.#depth--;
    return result;
  }

  #computeValue(instruction: Instruction, visit: BlockVisit): RuntimeValue {
    const { body } = this;
    const op = body.op(instruction);
    switch (op) {
      case Op.Phi: {
        const predecessor = this.#getPredecessor(visit);
        const label = this.#dependence.cfg.label(predecessor.block);
        return this.#evaluateValue(getIncomingOperand(body, instruction, label), predecessor);
      }
      case Op.Alloca:
        return this.#state.memory.allocateVariable(
          body,
          instruction,
          this.#evaluateValue(body.operand(instruction, 0), visit),
        );
      case Op.Load:
      case Op.AtomicRmw:
        return applyResultConstraints(
          this,
          instruction,
          this.#evaluateLoad(instruction, visit, body.type(instruction)),
        );
      case Op.CmpXchg: {
        const expected = body.operand(instruction, 1);
        const stored = requireDefined(
          this.#evaluateLoad(instruction, visit, body.getValueType(expected)),
          "a cmpxchg value",
        );
        return [
          stored,
          fromBoolean(stored === requireDefined(this.#evaluateValue(expected, visit), "a cmpxchg operand")),
        ];
      }
    }
    const operands: RuntimeValue[] = [];
    const count = op === Op.Call ? body.getCallArgumentCount(instruction) : body.getOperandCount(instruction);
    for (let index = 0; index < count; index++)
      operands.push(this.#evaluateValue(body.operand(instruction, index), visit));
    this.instruction = instruction;
    if (op !== Op.Call) return evaluatePureInstruction(this.#state, this, operands);
    const callee = getCalledFunction(this.#state.module, body, instruction);
    const result = callee
      ? callDeclaration(this.#state, this, callee, operands)
      : callUnknownFunction(this.#state, this, String(body.callee(instruction)), operands);
    return applyResultConstraints(this, instruction, result);
  }

  /** `Memory` holds only the initial content, which stands for whatever an unknown write may have left. */
  #evaluateLoad(load: Instruction, from: BlockVisit, type: TypeId): RuntimeValue {
    const { body } = this;
    const { module, memory } = this.#state;
    const pointer = body.operand(load, 0);
    if (this.#evaluateValue(pointer, from) === undefined) return undefined;
    const size = module.layout.getStoreSize(type);
    const access = memory.resolveAccess(this.#evaluateValue(pointer, from), body.getValueType(pointer), size);
    for (const write of this.#listEarlierWrites(load, from)) {
      const { instruction, visit } = write;
      const start = access.object.base + access.offset - this.#getAddress(write);
      const writtenSize = this.#getSize(write);
      if (start + size <= 0 || start >= writtenSize) continue;
      // This also holds if `start` or `writtenSize` is NaN.
      if (!(start >= 0 && start + size <= writtenSize)) break;
      const isStore = body.op(instruction) === Op.Store;
      const value = body.operand(instruction, isStore ? 0 : 1);
      if (isStore)
        return memory.reinterpretValue(this.#evaluateValue(value, visit), body.getValueType(value), start, type);
      if (this.#getCalleeKind(instruction) !== "fill") break;
      const bytes = Array.from({ length: size }, () => this.#evaluateValue(value, visit));
      return memory.reinterpretValue(bytes, module.context.types.array(module.context.types.i8, size), 0, type);
    }
    if (access.object.kind === "stack") return chooseInput(this.#state, `${access.object.base}+${access.offset}`, type);
    return memory.load(this, access, type);
  }

  /** Yields the writes that LLVM may forward to `load`, latest first. It does not look past a barrier. */
  *#listEarlierWrites(load: Instruction, from: BlockVisit): Generator<Write> {
    const { body } = this;
    const { cfg } = this.#dependence;
    const addressSpace = this.#getAddressSpace(body.operand(load, 0));
    if (addressSpace === AddressSpace.Constant || !isUnorderedAccess(body, load)) return;
    let visit = from;
    for (let count = 0, instruction = load; count < WRITE_SCAN_LIMIT; count++) {
      if (--instruction === cfg.label(visit.block)) {
        if (!visit.previous) return;
        const regionSize = cfg.getRpoIndex(visit.block) - cfg.getRpoIndex(visit.previous.block);
        visit = regionSize <= MAX_SCANNED_REGION_BLOCKS ? this.#getPredecessor(visit) : visit.previous;
        instruction = cfg.terminator(visit.block);
      }
      const op = body.op(instruction);
      const kind = this.#getCalleeKind(instruction);
      if (isAlwaysAtomic(op) || kind === "barrier") return;
      if (op !== Op.Store && kind !== "fill" && kind !== "copy") continue;
      const pointer = body.operand(instruction, op === Op.Store ? 1 : 0);
      const written = this.#getAddressSpace(pointer);
      if (written === addressSpace || written === AddressSpace.Flat || addressSpace === AddressSpace.Flat)
        yield { visit, instruction, pointer };
    }
  }

  #getAddressSpace(pointer: Value): number {
    return this.body.context.types.getAddressSpace(this.body.getValueType(pointer)) ?? AddressSpace.Flat;
  }

  /** Returns NaN if the address is undetermined. */
  #getAddress({ pointer, visit }: Write): number {
    const value = this.#evaluateValue(pointer, visit);
    return typeof value === "bigint" ? toFlatAddress(value, this.#getAddressSpace(pointer)) : NaN;
  }

  /** Returns NaN if the size is undetermined. */
  #getSize({ instruction, visit }: Write): number {
    const { body } = this;
    if (body.op(instruction) === Op.Call) return Number(this.#evaluateValue(body.operand(instruction, 2), visit));
    return this.#state.module.layout.getStoreSize(body.getValueType(body.operand(instruction, 0)));
  }
}

function createVisit(block: number, previous: BlockVisit | undefined, followsSkip: boolean): BlockVisit {
  return { block, previous, followsSkip, values: undefined };
}
