// InstructionSimplify: folds instructions to one of their operands or to a constant by algebraic identities.
import {
  type BodyEditor,
  type ConstantId,
  Flag,
  type Instruction,
  type InstructionView,
  IntegerPredicate,
  isBinary,
  isCast,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { compareIntegers, getSwappedPredicate, isIntegerType, makeBoolean } from "./constant-arithmetic.ts";
import { isPoison, isUndefOrPoison, propagatesPoison } from "./constant-folding.ts";

/** The maximum length of an insertion chain that is searched for an extracted element. */
const MAX_INSERTION_DEPTH = 64;

const isCommutative = (op: Op): boolean => op === Op.Add || op === Op.Mul || (op >= Op.And && op <= Op.Xor);

/** Canonicalizes a constant operand to the right, as InstCombine does, so that folds need to match only that form. */
export function moveConstantRight(editor: BodyEditor, instruction: Instruction): void {
  const op = editor.op(instruction);
  if (op !== Op.ICmp && !isCommutative(op)) return;
  const left = editor.operand(instruction, 0);
  const right = editor.operand(instruction, 1);
  if (!isConstant(left) || isConstant(right)) return;
  editor.setOperands(instruction, [right, left]);
  if (op === Op.ICmp) editor.setDetail(instruction, getSwappedPredicate(editor.detail(instruction)));
}

export function simplifyByIdentity(module: Module, code: InstructionView, instruction: Instruction): Value | undefined {
  const { context } = module;
  const op = code.op(instruction);
  const first = code.operand(instruction, 0);
  const last = code.operand(instruction, code.getOperandCount(instruction) - 1);
  if (first !== last && isBinary(op) && !isConstant(first) && !isConstant(last)) return undefined;
  const isPoisoned = (isConstant(first) && isPoison(context, first)) || (isConstant(last) && isPoison(context, last));
  if (isPoisoned && propagatesPoison(op)) return context.constants.poison(code.type(instruction));
  if (isBinary(op)) return simplifyBinary(code, instruction, first, last);
  if (isCast(op)) return simplifyCast(code, instruction, first);
  switch (op) {
    case Op.ICmp:
      return simplifyComparison(code, instruction, first, last);
    case Op.Select:
      return simplifySelect(code, first, code.operand(instruction, 1), last);
    case Op.GetElementPtr: {
      const isZeroOffset = code.getIntegerValue(last) === 0 && code.getOperandCount(instruction) === 2;
      return isZeroOffset && code.getValueType(first) === code.type(instruction) ? first : undefined;
    }
    case Op.ExtractElement:
    case Op.ExtractValue:
      return findInsertedValue(code, instruction);
    default:
      return undefined;
  }
}

function isUndefinedValue(code: InstructionView, value: Value): value is ConstantId {
  return isConstant(value) && isUndefOrPoison(code.context, value);
}

function simplifyBinary(code: InstructionView, instruction: Instruction, left: Value, right: Value): Value | undefined {
  const { constants, types } = code.context;
  const op = code.op(instruction);
  const type = code.type(instruction);
  if (!isIntegerType(types, type)) return undefined;
  if (isUndefinedValue(code, left) || isUndefinedValue(code, right)) {
    if (op === Op.Add || op === Op.Sub || op === Op.Xor) return constants.intern({ kind: "undef", type });
    if (op === Op.Or) return constants.integer(type, -1);
    return isCommutative(op) || !isUndefinedValue(code, right) ? constants.zero(type) : constants.poison(type);
  }
  if (left === right) {
    if (op === Op.And || op === Op.Or) return left;
    if (op === Op.Sub || op === Op.Xor || op === Op.URem || op === Op.SRem) return constants.zero(type);
  }
  if ((op === Op.URem || op === Op.SRem) && isMultipleOf(code, left, right, op)) return constants.zero(type);
  if (op >= Op.UDiv && op <= Op.AShr && code.getIntegerValue(left) === 0) return left;
  switch (code.getIntegerValue(right)) {
    case 0:
      return op === Op.Mul || op === Op.And ? right : op >= Op.UDiv && op <= Op.SRem ? constants.poison(type) : left;
    case 1:
      if (op === Op.URem || op === Op.SRem) return constants.zero(type);
      return op === Op.Mul || op === Op.UDiv || op === Op.SDiv ? left : undefined;
    case -1:
      return op === Op.And ? left : op === Op.Or ? right : undefined;
    default:
      return undefined;
  }
}

/** simplifyRem: whether `value` is a product that does not wrap, with a constant factor that `divisor` divides. */
function isMultipleOf(code: InstructionView, value: Value, divisor: Value, remainderOp: Op): boolean {
  if (isConstant(value) || code.op(value) !== Op.Mul) return false;
  const [factor = 0, modulus = 0] = [code.operand(value, 1), divisor].map((operand) => code.getIntegerValue(operand));
  const noWrapFlag = remainderOp === Op.SRem ? Flag.NoSignedWrap : Flag.NoUnsignedWrap;
  return (code.flags(value) & noWrapFlag) !== 0 && factor > 0 && modulus > 0 && factor % modulus === 0;
}

/** Whether the cast `outer` is the inverse of the cast `inner`. */
function isInverseCast(outer: Op, inner: Op): boolean {
  if (outer === Op.Trunc) return inner === Op.ZExt || inner === Op.SExt;
  if (outer === Op.IntToPtr || outer === Op.PtrToInt)
    return inner === (outer === Op.IntToPtr ? Op.PtrToInt : Op.IntToPtr);
  return outer === inner && (outer === Op.BitCast || outer === Op.AddrSpaceCast);
}

function simplifyCast(code: InstructionView, cast: Instruction, source: Value): Value | undefined {
  if (code.getValueType(source) === code.type(cast)) return source;
  if (isConstant(source) || !isInverseCast(code.op(cast), code.op(source))) return undefined;
  const original = code.operand(source, 0);
  return code.getValueType(original) === code.type(cast) ? original : undefined;
}

function simplifyComparison(
  code: InstructionView,
  comparison: Instruction,
  left: Value,
  right: Value,
): Value | undefined {
  const { context } = code;
  const predicate = code.detail(comparison);
  if (code.type(comparison) !== context.types.i1) return undefined;
  if (isUndefinedValue(code, left) || isUndefinedValue(code, right)) {
    if (predicate <= IntegerPredicate.ne) return context.constants.intern({ kind: "undef", type: context.types.i1 });
  } else if (left !== right) return undefined;
  return makeBoolean(context, compareIntegers(predicate, 0n, 0n, 1));
}

function simplifySelect(code: InstructionView, condition: Value, ifTrue: Value, ifFalse: Value): Value | undefined {
  const constantCondition = code.getIntegerValue(condition);
  if (constantCondition !== undefined) return constantCondition === 0 ? ifFalse : ifTrue;
  if (isUndefinedValue(code, condition)) return isConstant(ifFalse) ? ifFalse : ifTrue;
  if (ifTrue === ifFalse || isUndefinedValue(code, ifFalse)) return ifTrue;
  if (isUndefinedValue(code, ifTrue)) return ifFalse;
  const isCondition = code.getValueType(ifTrue) === code.context.types.i1 && code.getIntegerValue(ifTrue) === -1;
  return isCondition && code.getIntegerValue(ifFalse) === 0 ? condition : undefined;
}

function findInsertedValue(code: InstructionView, extraction: Instruction): Value | undefined {
  const insertion = code.op(extraction) === Op.ExtractValue ? Op.InsertValue : Op.InsertElement;
  const extractedIndices = code
    .getOperands(extraction)
    .slice(1)
    .map((index) => code.getIntegerValue(index));
  let aggregate = code.operand(extraction, 0);
  for (
    let steps = 0;
    steps < MAX_INSERTION_DEPTH && !isConstant(aggregate) && code.op(aggregate) === insertion;
    steps++
  ) {
    const insertedIndices = code
      .getOperands(aggregate)
      .slice(2)
      .map((index) => code.getIntegerValue(index));
    if (insertedIndices.includes(undefined) || extractedIndices.includes(undefined)) return undefined;
    if (extractedIndices.every((index, depth) => depth >= insertedIndices.length || insertedIndices[depth] === index)) {
      return insertedIndices.length === extractedIndices.length ? code.operand(aggregate, 1) : undefined;
    }
    aggregate = code.operand(aggregate, 0);
  }
  return undefined;
}
