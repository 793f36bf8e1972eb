// Executes a function as one work-item. An execution that ends without undefined behavior is a fact about the program
// that no correct optimizer can change, so it can prove that code is live, and it can test a pass against its input.
import {
  AddressSpace,
  type DefinedFunction,
  findAttribute,
  Flag,
  getAtomicOperation,
  getCalledFunction,
  type GlobalFunction,
  type Instruction,
  isConstant,
  isDefinedFunction,
  type Module,
  Op,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { evaluateAtomicOperation } from "./atomics.ts";
import { applyAttributes } from "./attributes.ts";
import { ConstantEvaluator } from "./constants.ts";
import type { ControlDependence } from "./control-dependence.ts";
import type { CallFrame, CallServices, Environment, MemoryAccess } from "./environment.ts";
import {
  callDeclaration,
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
import { Launch } from "./launch.ts";
import { LazyExecution, type PathGoals } from "./lazy-execution.ts";
import { Memory } from "./memory.ts";
import {
  ExecutionStop,
  fromBoolean,
  requireDefined,
  type RuntimeValue,
  stopExecution,
  type StopReason,
} from "./values.ts";

export interface InterpreterOptions {
  readonly wavefrontSize?: number;
  /** The maximum number of instructions in one execution. */
  readonly stepLimit?: number;
}

export interface Execution {
  readonly outcome: "returned" | StopReason;
  /** Why the execution stopped, unless it returned. */
  readonly detail?: string;
  readonly result: RuntimeValue;
  readonly stepCount: number;
  /** The calls with unknown side effects and the volatile stores, in order. */
  readonly effects: readonly string[];
  readonly memory: Memory;
}

interface ActiveFrame extends CallFrame {
  readonly registers: RuntimeValue[];
  readonly depth: number;
}

const DEFAULT_STEP_LIMIT = 100_000;
const MAX_CALL_DEPTH = 64;

/** Whether the execution has defined behavior from start to end. */
export const isComplete = ({ outcome }: Execution): boolean => outcome === "returned" || outcome === "trapped";

export class Interpreter {
  readonly module: Module;
  readonly constants: ConstantEvaluator;
  readonly #wavefrontSize: number;
  readonly #stepLimit: number;

  constructor(module: Module, options: InterpreterOptions = {}) {
    this.module = module;
    this.constants = new ConstantEvaluator(module);
    this.#wavefrontSize = options.wavefrontSize ?? 64;
    this.#stepLimit = options.stepLimit ?? DEFAULT_STEP_LIMIT;
  }

  /** Calls `fn`. Without `args`, `environment` chooses them. */
  run(
    fn: DefinedFunction,
    environment: Environment,
    args?: readonly RuntimeValue[],
    stepLimit = this.#stepLimit,
  ): Execution {
    return this.#runExecution(fn, environment, stepLimit, (state) => {
      const { parameters } = this.module.context.types.signature(fn.valueType);
      const values = args ?? parameters.map((type, index) => chooseInput(state, `argument ${index}`, type));
      return new Thread(state).callFunction(fn, values, undefined);
    });
  }

  /** Follows one path through `fn` towards `goals`. */
  runLazily(fn: DefinedFunction, environment: Environment, dependence: ControlDependence, goals: PathGoals): Execution {
    return this.#runExecution(fn, environment, this.#stepLimit, (state) => {
      new LazyExecution(state, fn, dependence).run(goals);
      return undefined;
    });
  }

  #runExecution(
    fn: DefinedFunction,
    environment: Environment,
    stepLimit: number,
    call: (state: ExecutionState) => RuntimeValue,
  ): Execution {
    const { module, constants } = this;
    const wavefrontSize = this.#wavefrontSize;
    const memory = new Memory(module, constants, environment);
    const launch = new Launch(fn, environment);
    const effects: string[] = [];
    const state = { module, constants, environment, memory, launch, wavefrontSize, effects, remainingSteps: stepLimit };
    const createExecution = (outcome: Execution["outcome"], result: RuntimeValue, detail?: string): Execution => {
      const stepCount = stepLimit - Math.max(state.remainingSteps, 0);
      return { outcome, detail, result, stepCount, effects, memory };
    };
    try {
      return createExecution("returned", call(state));
    } catch (error) {
      if (error instanceof ExecutionStop) return createExecution(error.reason, undefined, error.detail);
      throw error;
    }
  }
}

class Thread {
  readonly #state: ExecutionState;

  constructor(state: ExecutionState) {
    this.#state = state;
  }

  callFunction(fn: DefinedFunction, args: readonly RuntimeValue[], caller: ActiveFrame | undefined): RuntimeValue {
    const { memory, environment } = this.#state;
    const body = fn.body();
    const depth = (caller?.depth ?? 0) + 1;
    if (depth > MAX_CALL_DEPTH) stopExecution("unsupported", "too many nested calls");
    // oxlint-disable-next-line no-new-array -- `Array.from` would initialize every element.
    const frame: ActiveFrame = { fn, body, caller, instruction: body.entry, registers: new Array(body.size), depth };
    const { stackDepth } = memory;
    for (let index = 0; index < body.argumentCount; index++)
      frame.registers[index] = this.#receiveArgument(frame, index, args[index]);

    for (let label = body.entry, previous = label; ;) {
      environment.onBlock?.(frame, label);
      const terminator = this.#executeBlock(frame, this.#executePhis(frame, label, previous));
      if (body.op(terminator) === Op.Ret) {
        memory.stackDepth = stackDepth;
        if (body.getOperandCount(terminator) === 0) return undefined;
        return applyAttributes(fn.attributes.result, this.#getOperand(frame, terminator, 0));
      }
      previous = label;
      const condition = body.getOperandCount(terminator) > 1 ? this.#getOperand(frame, terminator, 0) : undefined;
      label = selectSuccessor(body, terminator, condition, environment);
    }
  }

  #receiveArgument(frame: ActiveFrame, index: number, value: RuntimeValue): RuntimeValue {
    const { module, memory } = this.#state;
    const attributes = frame.fn.attributes.parameters[index];
    const byValue = findAttribute(attributes, "byval");
    if (byValue?.kind !== "type") return applyAttributes(attributes, value);
    const [size, type] = [module.layout.getAllocSize(byValue.type), frame.body.type(index as Instruction)];
    const copy = memory.allocateStack(size, module.context.types.getAddressSpace(type) ?? 0);
    const cells = memory.readCells(frame, memory.resolveAccess(value, type, size));
    memory.writeCells(frame, memory.resolveAccess(copy, type, size), cells);
    return copy;
  }

  #getValue({ registers }: ActiveFrame, value: Value): RuntimeValue {
    return isConstant(value) ? this.#state.constants.evaluate(value) : registers[value];
  }

  #getOperand(frame: ActiveFrame, instruction: Instruction, index: number): RuntimeValue {
    return this.#getValue(frame, frame.body.operand(instruction, index));
  }

  /** Evaluates the first `count` operands of `instruction`. */
  #getOperands({ body, registers }: ActiveFrame, instruction: Instruction, count: number): RuntimeValue[] {
    const values: RuntimeValue[] = [];
    for (let slot = body.getOperandStart(instruction), end = slot + count; slot < end; slot++) {
      const value = body.operands[slot] as Value;
      values.push(isConstant(value) ? this.#state.constants.evaluate(value) : registers[value]);
    }
    return values;
  }

  /** Returns the first instruction after the phis. They read their operands before any of them is assigned. */
  #executePhis(frame: ActiveFrame, label: Instruction, predecessor: Instruction): Instruction {
    const { body, registers } = frame;
    const values: RuntimeValue[] = [];
    let phi = (label + 1) as Instruction;
    for (; body.op(phi) === Op.Phi; phi++)
      values.push(this.#getValue(frame, getIncomingOperand(body, phi, predecessor)));
    for (let index = 0; index < values.length; index++) registers[label + 1 + index] = values[index];
    return phi;
  }

  /** Returns the terminator. */
  #executeBlock(frame: ActiveFrame, first: Instruction): Instruction {
    const { body, registers } = frame;
    for (let instruction = first; ; instruction++) {
      frame.instruction = instruction;
      const op = body.op(instruction);
      if (op < Op.Call) {
        consumeSteps(this.#state, instruction - first + 1);
        return instruction;
      }
      registers[instruction] = this.#executeInstruction(frame, instruction, op);
    }
  }

  #executeInstruction(frame: ActiveFrame, instruction: Instruction, op: Op): RuntimeValue {
    if (op === Op.Call) return this.#executeCall(frame, instruction);
    if (op === Op.Fence) {
      this.#state.memory.synchronize();
      return undefined;
    }
    const operands = this.#getOperands(frame, instruction, frame.body.getOperandCount(instruction));
    return op >= Op.Alloca && op <= Op.AtomicRmw && op !== Op.GetElementPtr
      ? this.#accessMemory(frame, instruction, operands)
      : evaluatePureInstruction(this.#state, frame, operands);
  }

  /** Checks an access of `type` through `pointer`, which is the operand `index` of the current instruction. */
  #resolveOperand(
    { body, instruction }: ActiveFrame,
    index: number,
    pointer: RuntimeValue,
    type: TypeId,
  ): MemoryAccess {
    const { memory, module } = this.#state;
    const pointerType = body.getValueType(body.operand(instruction, index));
    return memory.resolveAccess(pointer, pointerType, module.layout.getStoreSize(type));
  }

  #accessMemory(frame: ActiveFrame, instruction: Instruction, operands: readonly RuntimeValue[]): RuntimeValue {
    const { module, memory, effects } = this.#state;
    const { body } = frame;
    const op = body.op(instruction);
    if (op === Op.Alloca) return memory.allocateVariable(body, instruction, operands[0]);
    if (op === Op.Store) {
      const type = body.getValueType(body.operand(instruction, 0));
      const access = this.#resolveOperand(frame, 1, operands[1], type);
      if (body.flags(instruction) & Flag.Volatile && access.object.kind !== "stack")
        effects.push(`store ${access.object.name}+${access.offset} ${String(operands[0])}`);
      memory.store(frame, access, type, operands[0]);
      return undefined;
    }
    const type = op === Op.Load ? body.type(instruction) : body.getValueType(body.operand(instruction, 1));
    const access = this.#resolveOperand(frame, 0, operands[0], type);
    const stored = memory.load(frame, access, type);
    if (op === Op.Load) return applyResultConstraints(frame, instruction, stored);
    if (op === Op.AtomicRmw) {
      const operation = getAtomicOperation(body.detail(instruction));
      memory.store(frame, access, type, evaluateAtomicOperation(module, operation, type, [stored, operands[1]]));
      return stored;
    }
    const succeeds = requireDefined(stored, "a cmpxchg value") === requireDefined(operands[1], "a cmpxchg operand");
    if (succeeds) memory.store(frame, access, type, operands[2]);
    return [stored, fromBoolean(succeeds)];
  }

  #executeCall(frame: ActiveFrame, call: Instruction): RuntimeValue {
    const { module, environment } = this.#state;
    const { body } = frame;
    const { attributes, callingConvention } = body.getCallSite(call);
    const args = this.#getOperands(frame, call, body.getCallArgumentCount(call));
    for (let index = 0; index < attributes.parameters.length && index < args.length; index++)
      args[index] = applyAttributes(attributes.parameters[index], args[index]);
    const direct = getCalledFunction(module, body, call);
    if (direct && getCalleeKind(direct) === "pure")
      return applyResultConstraints(frame, call, callDeclaration(this.#state, frame, direct, args));
    const operand = body.callee(call);
    const constant = isConstant(operand) ? module.context.constants.get(operand) : undefined;
    const pointer = this.#getOperand(frame, call, body.getOperandCount(call) - 1);
    const callee = constant?.kind === "asm" ? undefined : this.#resolveCallee(pointer);
    if (callee?.body && (callee.valueType !== body.getAuxType(call) || callee.callingConvention !== callingConvention))
      stopExecution("undefined-behavior", `a call does not match the signature of ${callee.name}`);
    environment.onCall?.(frame, callee);
    const result = callee
      ? this.#invokeFunction(frame, callee, args)
      : callUnknownFunction(this.#state, frame, constant?.kind === "asm" ? constant.text : String(pointer), args);
    return applyResultConstraints(frame, call, result);
  }

  /** Returns undefined for a pointer of unknown origin. */
  #resolveCallee(pointer: RuntimeValue): GlobalFunction | undefined {
    const address = Number(requireDefined(pointer, "a callee"));
    const global = this.#state.constants.findGlobal(address);
    if (address === 0 || (global && global.kind !== "function")) stopExecution("undefined-behavior", "invalid callee");
    return global;
  }

  #createServices(frame: ActiveFrame): CallServices {
    const { module, memory, launch } = this.#state;
    const resolvePointer = (pointer: RuntimeValue, type: TypeId): MemoryAccess =>
      memory.resolveAccess(pointer, module.context.types.pointer(), module.layout.getStoreSize(type));
    return {
      invoke: (pointer, values) =>
        this.#invokeFunction(
          frame,
          this.#resolveCallee(pointer) ?? stopExecution("unsupported", "an unknown callee"),
          values,
        ),
      load: (pointer, type) => memory.load(frame, resolvePointer(pointer, type), type),
      store: (pointer, type, value) => memory.store(frame, resolvePointer(pointer, type), type, value),
      allocateStack: (size) => memory.allocateStack(size, AddressSpace.Flat),
      synchronize: (isWrittenByOthers) => memory.synchronize(isWrittenByOthers),
      getWorkItemId: () => BigInt(launch.getWorkItemId(0)),
    };
  }

  #invokeFunction(frame: ActiveFrame, callee: GlobalFunction, args: readonly RuntimeValue[]): RuntimeValue {
    const intercepted = this.#state.environment.interceptCall?.(frame, callee, args, this.#createServices(frame));
    if (intercepted) return intercepted.result;
    return isDefinedFunction(callee)
      ? this.callFunction(callee, args, frame)
      : callDeclaration(this.#state, frame, callee, args);
  }
}
