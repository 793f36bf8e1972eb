/** The type rules of the operations that both instructions and constant expressions have. */
import type { Context } from "../model/context.ts";
import { type ConstantId, isConstant, type TypeId, type Value } from "../model/ids.ts";
import { FloatPredicate, IntegerPredicate, isBinary, isCast, Op } from "../model/opcodes.ts";
import { getGepResultType, getIndexedType, getWithNewType } from "../model/result-types.ts";
import type { TypeTable } from "../model/types.ts";
import { isStorable, isValueType } from "./types.ts";

export interface Operation {
  readonly op: Op;
  readonly type: TypeId;
  readonly auxType: TypeId;
  readonly detail: number;
  readonly operands: readonly Value[];
  readonly operandTypes: readonly TypeId[];
}

const FLOAT_ARITHMETIC: readonly Op[] = [Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FRem];

/** The source and destination type kinds of each cast, and whether it widens (1) or narrows (-1). */
const CASTS: Partial<Record<Op, readonly [string, string, number?]>> = {
  [Op.Trunc]: ["integer", "integer", -1],
  [Op.ZExt]: ["integer", "integer", 1],
  [Op.SExt]: ["integer", "integer", 1],
  [Op.FPTrunc]: ["float", "float", -1],
  [Op.FPExt]: ["float", "float", 1],
  [Op.FPToUI]: ["float", "integer"],
  [Op.FPToSI]: ["float", "integer"],
  [Op.UIToFP]: ["integer", "float"],
  [Op.SIToFP]: ["integer", "float"],
  [Op.PtrToInt]: ["pointer", "integer"],
  [Op.PtrToAddr]: ["pointer", "integer"],
  [Op.IntToPtr]: ["integer", "pointer"],
  [Op.AddrSpaceCast]: ["pointer", "pointer"],
};

const getScalarKind = (types: TypeTable, id: TypeId): string => types.get(types.scalar(id)).kind;

/** The element count of a vector type; 0 for a scalar. */
function getVectorLength(types: TypeTable, id: TypeId): number {
  const type = types.get(id);
  return type.kind === "vector" ? type.length : 0;
}

/** CastInst::castIsValid. */
function isValidCast(types: TypeTable, op: Op, from: TypeId, to: TypeId): boolean {
  const rule = CASTS[op];
  if (!rule) {
    const getLaneCount = (id: TypeId): number => getVectorLength(types, id) || 1;
    if (types.getAddressSpace(from) !== types.getAddressSpace(to)) return types.isByte(from) || types.isByte(to);
    if (getScalarKind(types, from) === "pointer") return getLaneCount(from) === getLaneCount(to);
    return (
      from === to ||
      (types.getScalarBits(from) > 0 &&
        types.getScalarBits(from) * getLaneCount(from) === types.getScalarBits(to) * getLaneCount(to))
    );
  }
  const [source, target, growth] = rule;
  if (getScalarKind(types, from) !== source || getScalarKind(types, to) !== target) return false;
  if (getVectorLength(types, from) !== getVectorLength(types, to) || from === to) return false;
  return growth === undefined || Math.sign(types.getScalarBits(to) - types.getScalarBits(from)) === growth;
}

/** The value of an integer constant or an integer splat; -1 for any other value. */
function getConstantIndex({ constants }: Context, value: Value): number {
  if (!isConstant(value)) return -1;
  let constant = constants.get(value);
  if (constant.kind === "aggregate") constant = constants.get(constant.operands[0] ?? value);
  return constant.kind === "integer" ? Number(constant.value) : constant.kind === "null" ? 0 : -1;
}

function isValidGetElementPtr(context: Context, { type, auxType, operands, operandTypes }: Operation): boolean {
  const { types } = context;
  if (operands.length === 0 || getScalarKind(types, type) !== "pointer" || !isStorable(types, auxType)) return false;
  let reached: TypeId | undefined = auxType;
  for (let index = 1; index < operands.length; index++) {
    const indexType = operandTypes[index] as TypeId;
    if (getScalarKind(types, indexType) !== "integer") return false;
    if (getVectorLength(types, indexType) !== 0 && getVectorLength(types, indexType) !== getVectorLength(types, type))
      return false;
    if (index > 1) reached = types.member(reached, getConstantIndex(context, operands[index] as Value));
    if (reached === undefined) return false;
  }
  return type === getGepResultType(types, operandTypes);
}

function isValidComparison(types: TypeTable, { op, type, detail }: Operation, left: TypeId): boolean {
  const kind = getScalarKind(types, left);
  const fits =
    op === Op.FCmp
      ? kind === "float" && detail >= FloatPredicate.false && detail <= FloatPredicate.true
      : (kind === "integer" || kind === "pointer") && detail >= IntegerPredicate.eq && detail <= IntegerPredicate.sle;
  return fits && type === getWithNewType(types, left, types.i1);
}

function isValidShuffle(context: Context, type: TypeId, input: TypeId, mask: ConstantId): boolean {
  const { types, constants } = context;
  const constant = constants.get(mask);
  if (getVectorLength(types, input) === 0 || getVectorLength(types, constant.type) === 0) return false;
  if (types.scalar(constant.type) !== types.i32 || type !== getWithNewType(types, constant.type, types.scalar(input)))
    return false;
  return (constant.kind === "aggregate" ? constant.operands : [mask]).every((lane) => {
    const { kind } = constants.get(lane);
    const index = getConstantIndex(context, lane);
    return kind === "undef" || kind === "poison" || (index >= 0 && index < 2 * getVectorLength(types, input));
  });
}

/** False also for an opcode that is not a pure operation on values. */
export function isValidOperation(context: Context, operation: Operation): boolean {
  const { types } = context;
  const { op, type, operands, operandTypes } = operation;
  const count = operands.length;
  const first = operandTypes[0] ?? types.void;
  const second = operandTypes[1] ?? types.void;
  const third = operandTypes[2] ?? types.void;
  if (isBinary(op)) {
    const kind = FLOAT_ARITHMETIC.includes(op) ? "float" : "integer";
    return count === 2 && first === type && second === type && getScalarKind(types, type) === kind;
  }
  if (isCast(op)) return count === 1 && isValidCast(types, op, first, type);
  switch (op) {
    case Op.GetElementPtr:
      return isValidGetElementPtr(context, operation);
    case Op.FNeg:
      return count === 1 && first === type && getScalarKind(types, type) === "float";
    case Op.Freeze:
      return count === 1 && first === type && isValueType(types, type);
    case Op.ICmp:
    case Op.FCmp:
      return count === 2 && first === second && isValidComparison(types, operation, first);
    case Op.Select: {
      const isCondition = first === types.i1 || first === getWithNewType(types, type, types.i1);
      return count === 3 && isCondition && second === type && third === type && isStorable(types, type);
    }
    case Op.ExtractElement:
      return count === 2 && first !== type && types.scalar(first) === type && types.get(second).kind === "integer";
    case Op.InsertElement:
      return (
        count === 3 &&
        first === type &&
        second !== type &&
        types.scalar(type) === second &&
        types.get(third).kind === "integer"
      );
    case Op.ShuffleVector: {
      const mask = operands[2] as Value;
      return count === 3 && first === second && isConstant(mask) && isValidShuffle(context, type, first, mask);
    }
    case Op.ExtractValue:
    case Op.InsertValue: {
      const indices = operands.slice(op === Op.ExtractValue ? 1 : 2);
      if (indices.length === 0 || operandTypes.slice(-indices.length).some((each) => each !== types.i32)) return false;
      const member = getIndexedType(
        types,
        first,
        indices.map((index) => getConstantIndex(context, index)),
      );
      return op === Op.ExtractValue ? member === type : member === second && first === type;
    }
    default:
      return false;
  }
}
