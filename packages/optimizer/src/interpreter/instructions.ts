// The instructions whose meaning does not depend on whether their operands are evaluated eagerly or on demand.
import { type Body, type ConstantId, type Instruction, Op, type Value } from "@lto-sim/ir";
import { applyAttributes, applyRangeMetadata } from "./attributes.ts";
import type { CallFrame, Environment } from "./environment.ts";
import type { ExecutionState } from "./external-calls.ts";
import { evaluateOperation } from "./operations.ts";
import { requireDefined, type RuntimeValue, stopExecution } from "./values.ts";

/** Evaluates the current instruction of `frame`, which is not a terminator, phi, call or memory access. */
export function evaluatePureInstruction(
  { module, constants, memory, environment }: ExecutionState,
  frame: CallFrame,
  operands: readonly RuntimeValue[],
): RuntimeValue {
  const { body, instruction } = frame;
  const op = body.op(instruction);
  const type = body.type(instruction);
  const flags = body.flags(instruction);
  if (op === Op.GetElementPtr)
    return constants.evaluateGep(body.getAuxType(instruction), type, flags, operands, memory.getObjectSize);
  const sourceType = operands.length > 0 ? body.getValueType(body.operand(instruction, 0)) : type;
  const result = evaluateOperation(module, { op, flags, type, detail: body.detail(instruction), sourceType }, operands);
  if ((op === Op.ICmp || op === Op.FCmp) && typeof result === "bigint")
    environment.onCompare?.(operands[0] as bigint, operands[1] as bigint, result !== 0n);
  return result;
}

/** Returns `result`, or poison if it violates what the load or call `instruction` promises about it. */
export function applyResultConstraints(
  { body }: CallFrame,
  instruction: Instruction,
  result: RuntimeValue,
): RuntimeValue {
  const attributes = body.op(instruction) === Op.Call ? body.getCallSite(instruction).attributes.result : undefined;
  const constrained = applyAttributes(attributes, result);
  const range = typeof constrained === "bigint" ? body.attachment(instruction, "range") : undefined;
  return range === undefined ? constrained : applyRangeMetadata(body.context, range, constrained as bigint);
}

/** Returns the label to which `terminator` branches. `condition` is the value of its first operand, unless a label. */
export function selectSuccessor(
  body: Body,
  terminator: Instruction,
  condition: RuntimeValue,
  environment?: Environment,
): Instruction {
  const op = body.op(terminator);
  const count = body.getOperandCount(terminator);
  if (op === Op.Unreachable) stopExecution("undefined-behavior", "unreachable");
  if (op !== Op.Br && op !== Op.Switch) stopExecution("unsupported", `opcode ${op}`);
  if (count === 1) return body.operand(terminator, 0) as Instruction;
  const selector = requireDefined(condition, "a branch condition");
  if (op === Op.Br) return body.operand(terminator, selector === 0n ? 2 : 1) as Instruction;
  let successor = body.operand(terminator, 1);
  for (let index = 2; index < count; index += 2) {
    const constant = body.context.constants.get(body.operand(terminator, index) as ConstantId);
    const value = constant.kind === "integer" ? BigInt(constant.value) : 0n;
    environment?.onCompare?.(selector, value, value === selector);
    if (value === selector) successor = body.operand(terminator, index + 1);
  }
  return successor as Instruction;
}

/** Returns the operand of `phi` for the edge from the block `predecessor`. */
export function getIncomingOperand(body: Body, phi: Instruction, predecessor: Instruction): Value {
  let index = body.getOperandCount(phi) - 2;
  while (index > 0 && body.operand(phi, index + 1) !== predecessor) index -= 2;
  return body.operand(phi, index);
}
