// The instructions that access no memory. A violated flag, such as `nsw` or `nnan`, makes the result poison.
import { Flag, isBinary, type Module, Op, type TypeId } from "@lto-sim/ir";
import { compareFloats, compareIntegers, evaluateFloatOp, evaluateIntegerOp } from "../analysis/constant-arithmetic.ts";
import { castAddressSpace } from "./address-space.ts";
import {
  buildValue,
  decodeFloat,
  encodeFloat,
  fromBoolean,
  getElement,
  getLaneBits,
  isComposite,
  mapLanes,
  requireDefined,
  type RuntimeValue,
  type Scalar,
  stopExecution,
} from "./values.ts";

/** The fields that an instruction and a constant expression have in common. */
export interface Operation {
  readonly op: Op;
  readonly flags: number;
  readonly type: TypeId;
  readonly detail: number;
  /** The type of the first operand. */
  readonly sourceType: TypeId;
}

const isDivision = (op: Op): boolean => op === Op.UDiv || op === Op.SDiv || op === Op.URem || op === Op.SRem;

function isInexact(op: Op, left: bigint, right: bigint, bits: number): boolean {
  if (op === Op.LShr || op === Op.AShr) return BigInt.asUintN(Number(right), left) !== 0n;
  return evaluateIntegerOp(op === Op.UDiv ? Op.URem : Op.SRem, left, right, bits) !== 0n;
}

export function evaluateInteger(op: Op, flags: number, bits: number, left: bigint, right: bigint): Scalar {
  if (isDivision(op)) {
    const overflows = (op === Op.SDiv || op === Op.SRem) && right === -1n && left === -1n << BigInt(bits - 1);
    if (right === 0n || overflows) stopExecution("undefined-behavior", "division by zero or with overflow");
  }
  const exact = evaluateIntegerOp(op, left, right, bits);
  if (exact === undefined) return undefined;
  const result = BigInt.asIntN(bits, exact);
  if (flags === 0) return result;
  if (flags & Flag.NoSignedWrap && result !== exact) return undefined;
  if (flags & Flag.NoUnsignedWrap) {
    const unsigned = evaluateIntegerOp(op, BigInt.asUintN(bits, left), BigInt.asUintN(bits, right), bits);
    if (unsigned !== BigInt.asUintN(bits, result)) return undefined;
  }
  if (flags & Flag.Disjoint && (left & right) !== 0n) return undefined;
  return flags & Flag.Exact && isInexact(op, left, right, bits) ? undefined : result;
}

export function violatesFastMath(flags: number, value: number): boolean {
  return !Number.isFinite(value) && (flags & (Number.isNaN(value) ? Flag.NoNaNs : Flag.NoInfs)) !== 0;
}

function convertFloatToInteger(value: number, bits: number, isSigned: boolean): Scalar {
  if (!Number.isFinite(value)) return undefined;
  const integer = BigInt(Math.trunc(value));
  return integer === (isSigned ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer))
    ? BigInt.asIntN(bits, integer)
    : undefined;
}

function evaluateLane(module: Module, operation: Operation, left: bigint, right: bigint): Scalar {
  const { op, flags, type, detail, sourceType } = operation;
  const { types } = module.context;
  if (op === Op.FAdd || op === Op.FMul || op === Op.FSub || op === Op.FDiv || op === Op.FRem || op === Op.FCmp) {
    const first = decodeFloat(types, sourceType, left);
    const second = decodeFloat(types, sourceType, right);
    if (violatesFastMath(flags, first) || violatesFastMath(flags, second)) return undefined;
    if (op === Op.FCmp) return fromBoolean(compareFloats(detail, first, second));
    const result = evaluateFloatOp(op, first, second);
    return violatesFastMath(flags, result) ? undefined : encodeFloat(types, type, result);
  }
  const bits = getLaneBits(module, type);
  if (isBinary(op)) return evaluateInteger(op, flags, bits, left, right);
  const sourceBits = getLaneBits(module, sourceType);
  switch (op) {
    case Op.FNeg:
      return left ^ (-1n << BigInt(bits - 1));
    case Op.ICmp:
      if (flags & Flag.SameSign && left < 0n !== right < 0n) return undefined;
      return fromBoolean(compareIntegers(detail, left, right, sourceBits));
    case Op.Trunc:
      if (flags & Flag.NoSignedWrap && BigInt.asIntN(bits, left) !== left) return undefined;
      return flags & Flag.NoUnsignedWrap && BigInt.asUintN(bits, left) !== left ? undefined : BigInt.asIntN(bits, left);
    case Op.SExt:
      return left;
    case Op.ZExt:
    case Op.PtrToInt:
    case Op.PtrToAddr:
    case Op.IntToPtr:
      return flags & Flag.NonNegative && left < 0n ? undefined : BigInt.asIntN(bits, BigInt.asUintN(sourceBits, left));
    case Op.UIToFP:
      if (flags & Flag.NonNegative && left < 0n) return undefined;
      return encodeFloat(types, type, Number(BigInt.asUintN(sourceBits, left)));
    case Op.SIToFP:
      return encodeFloat(types, type, Number(left));
    case Op.FPToUI:
    case Op.FPToSI:
      return convertFloatToInteger(decodeFloat(types, sourceType, left), bits, op === Op.FPToSI);
    case Op.FPTrunc:
    case Op.FPExt:
      return encodeFloat(types, type, decodeFloat(types, sourceType, left));
    default:
      return castAddressSpace(left, types.getAddressSpace(sourceType) ?? 0, types.getAddressSpace(type) ?? 0);
  }
}

function evaluateBitCast(module: Module, { type, sourceType }: Operation, value: RuntimeValue): RuntimeValue {
  if (typeof value === "bigint" && module.context.types.scalar(type) === type) return value;
  const lanes = (isComposite(value) ? value : [value]) as readonly Scalar[];
  const [sourceBits, bits] = [getLaneBits(module, sourceType), getLaneBits(module, type)];
  const concatenate = (getBits: (lane: Scalar) => bigint): bigint =>
    lanes.reduceRight<bigint>(
      (high, lane) => (high << BigInt(sourceBits)) | BigInt.asUintN(sourceBits, getBits(lane)),
      0n,
    );
  const pattern = concatenate((lane) => lane ?? 0n);
  const undefinedMask = concatenate((lane) => fromBoolean(lane === undefined));
  return buildValue(module, type, (_, offset) => {
    const shift = BigInt(offset * 8);
    return BigInt.asUintN(bits, undefinedMask >> shift) === 0n ? BigInt.asIntN(bits, pattern >> shift) : undefined;
  });
}

function insertMember(
  module: Module,
  type: TypeId,
  aggregate: RuntimeValue,
  [index, ...path]: readonly RuntimeValue[],
  value: RuntimeValue,
): RuntimeValue {
  const members = (aggregate ?? buildValue(module, type, () => undefined)) as readonly RuntimeValue[];
  const position = Number(index);
  const memberType = module.context.types.member(type, position);
  if (memberType === undefined || !(position >= 0 && position < members.length)) return undefined;
  return members.with(
    position,
    path.length === 0 ? value : insertMember(module, memberType, members[position], path, value),
  );
}

function evaluateSelect(condition: RuntimeValue, ifTrue: RuntimeValue, ifFalse: RuntimeValue): RuntimeValue {
  if (isComposite(condition))
    return condition.map((lane, index) => evaluateSelect(lane, getElement(ifTrue, index), getElement(ifFalse, index)));
  return condition === undefined ? undefined : condition === 0n ? ifFalse : ifTrue;
}

function evaluateShuffle(module: Module, { sourceType }: Operation, [left, right, mask]: readonly RuntimeValue[]) {
  const { length } = module.context.types.get(sourceType) as { readonly length: number };
  const selectLane = (index: number) => (index < length ? getElement(left, index) : getElement(right, index - length));
  return isComposite(mask) ? mask.map((index) => selectLane(Number(index))) : undefined;
}

/** Evaluates any instruction that is not a terminator, phi, call, `getelementptr` or memory access. */
export function evaluateOperation(
  module: Module,
  operation: Operation,
  operands: readonly RuntimeValue[],
): RuntimeValue {
  const first = operands[0];
  const second = operands[1];
  switch (operation.op) {
    case Op.Select:
      return evaluateSelect(first, second, operands[2]);
    // An optimizer may choose any value for a frozen poison, so it stays undetermined.
    case Op.Freeze:
      return first;
    case Op.BitCast:
      return evaluateBitCast(module, operation, first);
    case Op.ExtractElement:
    case Op.ExtractValue:
      return operands.slice(1).reduce((value, index) => getElement(value, Number(index)), first);
    case Op.InsertElement:
    case Op.InsertValue:
      return insertMember(module, operation.type, first, operands.slice(2), second);
    case Op.ShuffleVector:
      return evaluateShuffle(module, operation, operands);
  }
  if (operation.op < Op.FNeg || operation.op > Op.FCmp) stopExecution("unsupported", `opcode ${operation.op}`);
  if (typeof first === "bigint" && (typeof second === "bigint" || operands.length === 1))
    return evaluateLane(module, operation, first, second as bigint);
  if (isDivision(operation.op)) for (const divisor of [second].flat()) requireDefined(divisor, "a divisor");
  return mapLanes(operands, (left, right) => evaluateLane(module, operation, left, right));
}
