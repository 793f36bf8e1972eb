// ConstantFoldInstOperands: the result of an instruction whose operands are all constants.
import {
  type ConstantId,
  type Context,
  getElement,
  type Instruction,
  type InstructionView,
  IntegerPredicate,
  isBinary,
  isCast,
  type Module,
  Op,
  type TypeId,
} from "@lto-sim/ir";
import {
  compareFloats,
  compareIntegers,
  evaluateFloatOp,
  evaluateIntegerOp,
  getConstantBits,
  getFloatValue,
  getIntegerValue,
  makeBoolean,
  makeConstantFromBits,
  makeFloat,
  makeInteger,
} from "./constant-arithmetic.ts";
import {
  addOffset,
  computeIndexedOffset,
  type ConstantAddress,
  foldLoadFromConstant,
  foldLoadFromUniformValue,
  getConstantAddress,
  makeAddress,
} from "./constant-folding-loads.ts";

/** Does not fold loads and calls: see `foldLoad` and `foldIntrinsic`. */
export function foldInstOperands(
  module: Module,
  code: InstructionView,
  instruction: Instruction,
  operands: readonly ConstantId[],
): ConstantId | undefined {
  const { context } = module;
  const op = code.op(instruction);
  const type = code.type(instruction);
  const [first, second] = operands as [ConstantId, ConstantId];
  if (propagatesPoison(op) && operands.some((operand) => isPoison(context, operand))) {
    return context.constants.poison(type);
  }
  if (isBinary(op)) return foldBinary(context, op, type, first, second) ?? foldAlignmentMask(module, op, first, second);
  if (isCast(op)) return foldCast(module, op, type, first);
  switch (op) {
    case Op.FNeg: {
      const value = getFloatValue(context, first);
      return value === undefined ? undefined : makeFloat(context, type, -value);
    }
    case Op.ICmp:
    case Op.FCmp: {
      const outcome =
        type === context.types.i1 ? foldComparison(module, code.detail(instruction), first, second) : undefined;
      return outcome === undefined ? undefined : makeBoolean(context, outcome);
    }
    case Op.Select: {
      const condition = getIntegerValue(context, first);
      return condition === undefined ? undefined : operands[condition === 0n ? 2 : 1];
    }
    case Op.Freeze:
      return isUndefOrPoison(context, first) ? context.constants.zero(type) : first;
    case Op.GetElementPtr:
      return foldOffset(
        module,
        type,
        first,
        computeIndexedOffset(module, code.getAuxType(instruction), operands.slice(1)),
      );
    case Op.ExtractElement:
    case Op.ExtractValue:
      return foldExtraction(module, first, operands.slice(1));
    default:
      return undefined;
  }
}

export function propagatesPoison(op: Op): boolean {
  return isBinary(op) || isCast(op) || op === Op.FNeg || op === Op.ICmp || op === Op.FCmp || op === Op.GetElementPtr;
}

export function isPoison({ constants }: Context, id: ConstantId): boolean {
  return constants.getIntegerValue(id) === undefined && constants.get(id).kind === "poison";
}

export function isUndefOrPoison({ constants }: Context, id: ConstantId): boolean {
  const kind = constants.getIntegerValue(id) === undefined ? constants.get(id).kind : "integer";
  return kind === "undef" || kind === "poison";
}

function foldBinary(
  context: Context,
  op: Op,
  type: TypeId,
  left: ConstantId,
  right: ConstantId,
): ConstantId | undefined {
  const [leftInteger, rightInteger] = [getIntegerValue(context, left), getIntegerValue(context, right)];
  if (leftInteger !== undefined && rightInteger !== undefined) {
    const result = evaluateIntegerOp(op, leftInteger, rightInteger, context.types.getScalarBits(type));
    return result === undefined ? context.constants.poison(type) : makeInteger(context, type, result);
  }
  const [leftFloat, rightFloat] = [getFloatValue(context, left), getFloatValue(context, right)];
  if (leftFloat === undefined || rightFloat === undefined) return undefined;
  return makeFloat(context, type, evaluateFloatOp(op, leftFloat, rightFloat));
}

/** LLVM assumes this alignment of a function's address if the data layout states none. */
const FUNCTION_ALIGNMENT = 4;

/** The low bits of a global's address are zero. A call through a pointer to a member function tests bit 0. */
function foldAlignmentMask(module: Module, op: Op, left: ConstantId, right: ConstantId): ConstantId | undefined {
  const { constants } = module.context;
  const [cast, mask = -1] = [constants.get(left), constants.getIntegerValue(right)];
  if (op !== Op.And || mask < 0 || cast.kind !== "expression" || cast.op !== Op.PtrToInt) return undefined;
  const symbol = constants.getSymbol(getElement(cast.operands, 0));
  const global = symbol === undefined ? undefined : module.get(symbol);
  const alignment =
    global?.kind === "variable" ? global.alignment : global?.kind === "function" ? FUNCTION_ALIGNMENT : 1;
  return mask < alignment ? constants.zero(cast.type) : undefined;
}

function foldCast(module: Module, op: Op, type: TypeId, operand: ConstantId): ConstantId | undefined {
  const { context } = module;
  const { constants, types } = context;
  if (isUndefOrPoison(context, operand)) {
    const isBounded = op === Op.ZExt || op === Op.SExt || op === Op.UIToFP || op === Op.SIToFP;
    return isBounded ? constants.zero(type) : constants.intern({ kind: "undef", type });
  }
  if (op === Op.AddrSpaceCast) return foldOffset(module, type, operand, 0) ?? constants.cast(op, operand, type);
  if (op === Op.PtrToInt || op === Op.IntToPtr) {
    const source = constants.get(operand);
    const original =
      source.kind === "expression" && source.op === Op.PtrToInt ? getElement(source.operands, 0) : undefined;
    if (original !== undefined && constants.getType(original) === type) return original;
    return foldLoadFromUniformValue(module, operand, type) ?? constants.cast(op, operand, type);
  }
  if (types.get(type).kind === "vector") return undefined;
  if (op === Op.FPToUI || op === Op.FPToSI || op === Op.FPTrunc || op === Op.FPExt) {
    const value = getFloatValue(context, operand);
    if (value === undefined) return undefined;
    if (op === Op.FPTrunc || op === Op.FPExt) return makeFloat(context, type, value);
    return Number.isFinite(value) ? makeInteger(context, type, BigInt(Math.trunc(value))) : constants.poison(type);
  }
  if (op === Op.BitCast && types.get(constants.getType(operand)).kind === "vector")
    return foldVectorBitCast(context, operand, type);
  const value =
    op === Op.SExt || op === Op.SIToFP ? getIntegerValue(context, operand) : getConstantBits(context, operand);
  if (value === undefined) return undefined;
  return op === Op.UIToFP || op === Op.SIToFP
    ? makeFloat(context, type, Number(value))
    : makeConstantFromBits(context, type, value);
}

function foldVectorBitCast(context: Context, vector: ConstantId, type: TypeId): ConstantId | undefined {
  const constant = context.constants.get(vector);
  if (constant.kind !== "aggregate") return constant.kind === "null" ? context.constants.zero(type) : undefined;
  const lanes = constant.operands.map((lane) => getConstantBits(context, lane));
  if (!lanes.every((lane) => lane !== undefined)) return undefined;
  const width = BigInt(context.types.getScalarBits(constant.type));
  return makeConstantFromBits(
    context,
    type,
    lanes.reduceRight((high, lane) => (high << width) | lane, 0n),
  );
}

function foldOffset(
  module: Module,
  type: TypeId,
  base: ConstantId,
  offset: number | undefined,
): ConstantId | undefined {
  const address = getConstantAddress(module, base);
  if (!address || offset === undefined) return undefined;
  if (module.context.constants.get(base).type === type) return addOffset(module, base, offset);
  return makeAddress(module, { symbol: address.symbol, offset: address.offset + offset }, type);
}

function foldComparison(module: Module, predicate: number, left: ConstantId, right: ConstantId): boolean | undefined {
  const { context } = module;
  if (predicate < IntegerPredicate.eq) {
    const [leftFloat, rightFloat] = [getFloatValue(context, left), getFloatValue(context, right)];
    return leftFloat === undefined || rightFloat === undefined
      ? undefined
      : compareFloats(predicate, leftFloat, rightFloat);
  }
  if (left === right) return compareIntegers(predicate, 0n, 0n, 1);
  const [leftInteger, rightInteger] = [getIntegerValue(context, left), getIntegerValue(context, right)];
  if (leftInteger !== undefined && rightInteger !== undefined) {
    return compareIntegers(
      predicate,
      leftInteger,
      rightInteger,
      context.types.getScalarBits(context.constants.get(left).type),
    );
  }
  const [leftAddress, rightAddress] = [getConstantAddress(module, left), getConstantAddress(module, right)];
  if (leftAddress && leftAddress.symbol === rightAddress?.symbol) {
    return compareIntegers(predicate, BigInt(leftAddress.offset), BigInt(rightAddress.offset), 64);
  }
  const isNull = (id: ConstantId): boolean => context.constants.get(id).kind === "null";
  const areDistinct =
    (isUniqueNonNullAddress(module, leftAddress) && (isUniqueNonNullAddress(module, rightAddress) || isNull(right))) ||
    (isNull(left) && isUniqueNonNullAddress(module, rightAddress));
  return areDistinct && predicate <= IntegerPredicate.ne ? predicate === IntegerPredicate.ne : undefined;
}

/**
 * Whether `address` differs from null and from every other global. Outside address space 0, null is a valid address.
 */
function isUniqueNonNullAddress(module: Module, address: ConstantAddress | undefined): boolean {
  const global = address?.offset === 0 ? module.get(address.symbol) : undefined;
  return (
    global !== undefined && global.kind !== "alias" && global.linkage !== "extern_weak" && global.addressSpace === 0
  );
}

export function foldExtraction(
  module: Module,
  aggregate: ConstantId,
  indices: readonly ConstantId[],
): ConstantId | undefined {
  if (indices.length === 0) return aggregate;
  const { context } = module;
  const constant = context.constants.get(aggregate);
  const index = Number(getIntegerValue(context, getElement(indices, 0)));
  const type = Number.isNaN(index) ? undefined : context.types.member(constant.type, index);
  if (type === undefined) return undefined;
  const member =
    constant.kind === "aggregate"
      ? constant.operands[index]
      : constant.kind === "data"
        ? foldLoadFromConstant(module, aggregate, index * module.layout.getAllocSize(type), type)
        : foldLoadFromUniformValue(module, aggregate, type);
  return member === undefined ? undefined : foldExtraction(module, member, indices.slice(1));
}
