/** The subset of LLVM's verifier that checks the body invariants that the passes rely on. */
import type { Body, DebugRecord } from "../model/body.ts";
import { type Instruction, isConstant, type TypeId, type Value } from "../model/ids.ts";
import * as opcodes from "../model/opcodes.ts";
import { isCall, isTerminator, Op, OP_NAMES } from "../model/opcodes.ts";
import type { FunctionType, TypeTable } from "../model/types.ts";
import { isValidOperation, type Operation } from "./operations.ts";
import { isStorable, isValueType } from "./types.ts";

export interface VerifierError {
  readonly instruction: Instruction;
  readonly cause: string;
  /** Set if the error concerns the operand types. */
  readonly operandTypes?: readonly TypeId[];
}

export function verifyBody(body: Body, signature: FunctionType): VerifierError | undefined {
  return verifyBlockStructure(body, signature) ?? verifyOperands(body, signature) ?? verifyEdges(body);
}

function verifyBlockStructure(body: Body, { parameters }: FunctionType): VerifierError | undefined {
  if (body.argumentCount !== parameters.length || body.size <= body.entry) {
    return {
      instruction: body.entry,
      cause: "function body must have one argument per parameter and at least one basic block",
    };
  }
  for (let instruction = 0 as Instruction; instruction < body.size; instruction++) {
    const op = body.op(instruction);
    const previous = instruction > body.entry ? body.op((instruction - 1) as Instruction) : Op.Ret;
    let cause: string | undefined;
    if (instruction < body.entry || op === Op.Argument) {
      if (op !== Op.Argument || body.type(instruction) !== parameters[instruction])
        cause = "an argument does not match the function's type";
    } else if ((op === Op.Label) !== isTerminator(previous) || (instruction === body.size - 1 && !isTerminator(op))) {
      cause = "every block must end with exactly one terminator, such as 'ret' or 'br'";
    } else if (op === Op.Phi && previous !== Op.Phi && previous !== Op.Label)
      cause = "PHI nodes must be grouped at the top of the basic block";
    if (cause !== undefined) return { instruction, cause };
  }
  return undefined;
}

/** Reused, since most instructions have few operands and a module has millions. */
const SHORT_LISTS = Array.from({ length: 8 }, (_, length) => createOperandLists(length));

function createOperandLists(length: number): { operands: Value[]; operandTypes: TypeId[] } {
  return {
    operands: Array.from({ length }, () => 0 as Value),
    operandTypes: Array.from({ length }, () => 0 as TypeId),
  };
}

function verifyOperands(body: Body, { result }: FunctionType): VerifierError | undefined {
  const { types, constants } = body.context;
  for (let instruction = 0 as Instruction; instruction < body.size; instruction++) {
    const start = body.getOperandStart(instruction);
    const count = body.getOperandEnd(instruction) - start;
    const { operands, operandTypes } = count < SHORT_LISTS.length ? SHORT_LISTS[count]! : createOperandLists(count);
    let hasValidOperands = true;
    for (let index = 0; index < count; index++) {
      const value = body.operands[start + index] as Value;
      if (value >= body.size) return { instruction, cause: "an operand is not defined" };
      const type = isConstant(value) ? constants.getType(value) : body.type(value);
      const isLabel = !isConstant(value) && body.op(value) === Op.Label;
      if (type === types.void || isLabel !== (type === types.label)) hasValidOperands = false;
      operands[index] = value;
      operandTypes[index] = type;
    }
    const op = body.op(instruction);
    const operation = {
      op,
      type: body.type(instruction),
      auxType: body.getAuxType(instruction),
      detail: body.detail(instruction),
      operands,
      operandTypes,
    };
    if (!hasValidOperands || !isValidInstruction(body, operation, result)) {
      return { instruction, cause: `invalid operands for '${OP_NAMES[op]}'`, operandTypes: [...operandTypes] };
    }
  }
  return undefined;
}

function isValidInstruction(body: Body, operation: Operation, result: TypeId): boolean {
  const { types } = body.context;
  const { op, type, operands, operandTypes } = operation;
  const count = operands.length;
  if (isCall(op)) return isValidCall(body, operation);
  if (isTerminator(op) && op !== Op.CatchSwitch)
    return type === types.void && isValidTerminator(types, operation, result);
  switch (op) {
    case Op.Argument:
      return count === 0;
    case Op.Label:
      return count === 0 && type === types.label;
    case Op.Phi:
      return (
        count % 2 === 0 &&
        isValueType(types, type) &&
        operandTypes.every((each, index) => each === (index % 2 ? types.label : type))
      );
    case Op.Alloca:
    case Op.Load:
    case Op.Store:
    case Op.Fence:
    case Op.CmpXchg:
    case Op.AtomicRmw:
      return isValidMemoryDetail(operation) && isValidMemoryAccess(types, operation);
    case Op.Va_Arg:
      return count === 1 && isValueType(types, type);
    case Op.LandingPad:
      return operands.every(isConstant) && isValueType(types, type);
    case Op.CatchSwitch:
      return (
        count > 1 && types.get(type).kind === "token" && operandTypes.slice(1).every((each) => each === types.label)
      );
    case Op.CatchPad:
    case Op.CleanupPad:
      return count > 0 && types.get(type).kind === "token";
    default:
      return isValidOperation(body.context, operation);
  }
}

function isValidTerminator(types: TypeTable, { op, operands, operandTypes }: Operation, result: TypeId): boolean {
  const count = operands.length;
  const first = operandTypes[0] ?? types.void;
  const hasOnlyLabelsAfterFirst = (): boolean =>
    operandTypes.every((type, index) => index === 0 || type === types.label);
  switch (op) {
    case Op.Ret:
      return count <= 1 && first === result;
    case Op.Br:
      return count === 1 ? first === types.label : count === 3 && first === types.i1 && hasOnlyLabelsAfterFirst();
    case Op.Switch: {
      const isValidOperand = (type: TypeId, index: number): boolean =>
        index % 2 ? type === types.label : type === first && (index === 0 || isConstant(operands[index] as Value));
      return count % 2 === 0 && types.get(first).kind === "integer" && operandTypes.every(isValidOperand);
    }
    case Op.IndirectBr:
      return types.get(first).kind === "pointer" && hasOnlyLabelsAfterFirst();
    case Op.Resume:
      return count === 1 && first !== types.label;
    case Op.Unreachable:
      return count === 0;
    default:
      return (
        types.get(first).kind === "token" &&
        hasOnlyLabelsAfterFirst() &&
        (count === 2 || (count === 1 && op === Op.CleanupRet))
      );
  }
}

function isValidMemoryDetail({ op, detail }: Operation): boolean {
  const alignCode = opcodes.getAlignCode(detail);
  const ordering = opcodes.getOrdering(detail);
  const mustBeAtomic = op === Op.Fence || op === Op.CmpXchg || op === Op.AtomicRmw;
  return (
    (op === Op.Fence || (alignCode >= 1 && alignCode <= 33)) &&
    (ordering > 1 || !mustBeAtomic) &&
    (opcodes.getFailureOrdering(detail) > 1 || op !== Op.CmpXchg) &&
    Math.max(ordering, opcodes.getFailureOrdering(detail)) < opcodes.ORDERINGS.length &&
    opcodes.getAtomicOperation(detail) < opcodes.ATOMIC_OPERATIONS.length
  );
}

function isValidMemoryAccess(types: TypeTable, { op, type, auxType, operandTypes }: Operation): boolean {
  const count = operandTypes.length;
  const first = operandTypes[0] ?? types.void;
  const second = operandTypes[1] ?? types.void;
  const isPointer = (id: TypeId): boolean => types.get(id).kind === "pointer";
  switch (op) {
    case Op.Alloca:
      return count === 1 && types.get(first).kind === "integer" && isPointer(type) && isStorable(types, auxType);
    case Op.Load:
      return count === 1 && isPointer(first) && isStorable(types, type);
    case Op.Store:
      return count === 2 && isStorable(types, first) && isPointer(second) && type === types.void;
    case Op.AtomicRmw:
      return count === 2 && isPointer(first) && second === type && isStorable(types, type);
    case Op.CmpXchg:
      return count === 3 && isPointer(first) && second === operandTypes[2] && type === types.struct([second, types.i1]);
    default:
      return count === 0 && type === types.void;
  }
}

function isValidCall({ context }: Body, { op, type, auxType, detail, operandTypes }: Operation): boolean {
  const { types } = context;
  const signature = types.get(auxType);
  const { bundles, labelCount } = context.callSites.get(detail);
  const firstLabel = operandTypes.length - 1 - labelCount;
  const argumentCount = bundles.reduce((left, bundle) => left - bundle.operandCount, firstLabel);
  if (signature.kind !== "function" || signature.result !== type) return false;
  const { parameters, variadic } = signature;
  return (
    (op === Op.CallBr ? labelCount > 0 : labelCount === (op === Op.Invoke ? 2 : 0)) &&
    (variadic ? argumentCount >= parameters.length : argumentCount === parameters.length) &&
    types.get(operandTypes.at(-1) as TypeId).kind === "pointer" &&
    parameters.every((parameter, index) => parameter === operandTypes[index]) &&
    operandTypes.every(
      (each, index) => (each === types.label) === (index >= firstLabel && index < firstLabel + labelCount),
    )
  );
}

/** Returns the predecessor blocks of each label, in program order and including duplicates. */
export function findPredecessors(body: Body): (Instruction[] | undefined)[] {
  const predecessors = Array<Instruction[] | undefined>(body.size);
  for (let instruction = body.entry, block = body.entry; instruction < body.size; instruction++) {
    const op = body.op(instruction);
    if (op === Op.Label) block = instruction;
    if (!isTerminator(op)) continue;
    for (let slot = body.getOperandStart(instruction), end = body.getOperandEnd(instruction); slot < end; slot++) {
      const target = body.operands[slot] as Value;
      if (!isConstant(target) && body.op(target) === Op.Label) (predecessors[target] ??= []).push(block);
    }
  }
  return predecessors;
}

function verifyEdges(body: Body): VerifierError | undefined {
  const predecessors = findPredecessors(body);
  if (predecessors[body.entry]) return { instruction: body.entry, cause: "entry block must not have predecessors" };
  /** Indexed by label: the number of its edges that the phi has not listed yet. All zero between phis. */
  const pendingEdgeCounts = new Int32Array(body.size);
  for (let instruction = body.entry, block = body.entry; instruction < body.size; instruction++) {
    if (body.op(instruction) === Op.Label) block = instruction;
    if (body.op(instruction) !== Op.Phi) continue;
    const expected = predecessors[block] ?? [];
    let isValid = body.getOperandCount(instruction) === 2 * expected.length;
    for (const label of expected) pendingEdgeCounts[label]!++;
    for (let index = 0; isValid && index < expected.length; index++) {
      isValid = pendingEdgeCounts[body.operand(instruction, 2 * index + 1)]!-- > 0;
    }
    if (!isValid) return { instruction, cause: "PHI node must have one entry for each predecessor" };
  }
  return undefined;
}

const RECORD_SIZES = { value: 4, declare: 4, declare_value: 4, assign: 7, label: 2 };

/** Only the variable location (operand 0) and an assignment's address (operand 4) may be values. */
export function isValidRecord({ kind, operands }: DebugRecord): boolean {
  const isLocationOperand = (index: number): boolean => kind !== "label" && (index === 0 || index === 4);
  return (
    operands.length === RECORD_SIZES[kind] &&
    operands.every((operand, index) => operand.kind === "node" || isLocationOperand(index))
  );
}
