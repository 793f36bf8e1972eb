// Type rules shared by instructions and constant expressions. Each function rejects invalid operand types.
import type { ConstantTable } from "../../model/constants.ts";
import { isConstant, type Value } from "../../model/ids.ts";
import { FloatPredicate, IntegerPredicate, Op } from "../../model/opcodes.ts";
import { FLOAT_OPS, INTEGER_OPS } from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import {
  ARRAY,
  BYTE,
  FLOAT,
  INTEGER,
  POINTER,
  SIZED,
  STRUCT,
  type TypeInfo,
  type TypeInfoTable,
  VECTOR,
} from "./type-info.ts";

export function decodeBinaryOpcode(code: number, type: TypeInfo): Op {
  const op = type.hasTrait(INTEGER) ? INTEGER_OPS[code] : type.hasTrait(FLOAT) ? FLOAT_OPS[code] : undefined;
  return op ?? throwMalformed(`binary opcode ${code} is invalid for its operand type`);
}

export function decodeCompareOpcode(predicate: number, type: TypeInfo): Op {
  if (type.hasTrait(INTEGER | POINTER) && predicate >= IntegerPredicate.eq && predicate <= IntegerPredicate.sle)
    return Op.ICmp;
  if (type.hasTrait(FLOAT) && predicate >>> 0 <= FloatPredicate.true) return Op.FCmp;
  return throwMalformed(`comparison predicate ${predicate} is invalid for its operand type`);
}

/** Returns the getelementptr result type after applying `index` to `pointer`; a vector index yields a vector. */
export function getGepResultType(types: TypeInfoTable, pointer: TypeInfo, index: TypeInfo): TypeInfo {
  if (index.isScalar(INTEGER)) return pointer;
  if (!index.hasTrait(INTEGER) || (pointer.hasTrait(VECTOR) && pointer.length !== index.length)) {
    throwMalformed("invalid getelementptr index type");
  }
  return types.getWithNewElementType(index, pointer.inner);
}

/** Returns the struct field that a getelementptr `index` selects, or -1 unless it is a constant integer or splat. */
export function getStructFieldIndex(constants: ConstantTable, index: Value): number {
  if (!isConstant(index)) return -1;
  let constant = constants.get(index);
  if (constant.kind === "aggregate") constant = constants.get(constant.operands[0]!);
  return constant.kind === "integer" ? Number(constant.value) : constant.kind === "null" ? 0 : -1;
}

export function getShuffleResultType(types: TypeInfoTable, operand: TypeInfo, mask: TypeInfo): TypeInfo {
  if (!operand.hasTrait(VECTOR) || !mask.hasTrait(VECTOR) || mask.inner.id !== types.table.i32) {
    throwMalformed("invalid shufflevector operand types");
  }
  return mask.length === operand.length ? operand : types.getWithNewElementType(mask, operand.inner);
}

/** Required source and destination traits of each cast, indexed by opcode minus `Op.Trunc`. */
// oxfmt-ignore
const CAST_TRAITS = [
  [INTEGER, INTEGER], [INTEGER, INTEGER], [INTEGER, INTEGER], [FLOAT, INTEGER], [FLOAT, INTEGER], [INTEGER, FLOAT],
  [INTEGER, FLOAT], [FLOAT, FLOAT], [FLOAT, FLOAT], [POINTER, INTEGER], [INTEGER, POINTER], [SIZED, SIZED],
  [POINTER, POINTER], [POINTER, INTEGER],
] as const;

/** Decodes cast opcode `code` and checks that it is valid for `from` and `to` (CastInst::castIsValid). */
export function decodeCastOpcode(code: number, from: TypeInfo, to: TypeInfo): Op {
  const traits = CAST_TRAITS[code] ?? throwUnsupported(`cast ${code} is unknown`);
  const op = (Op.Trunc + code) as Op;
  if (!from.hasTrait(traits[0]) || !to.hasTrait(traits[1]) || !hasValidCastSizes(op, from, to))
    throwMalformed(`invalid types for cast ${code}`);
  return op;
}

function hasValidCastSizes(op: Op, from: TypeInfo, to: TypeInfo): boolean {
  if (op === Op.BitCast) {
    if (from.hasTrait(ARRAY | STRUCT) || to.hasTrait(ARRAY | STRUCT)) return false;
    if (from.hasTrait(POINTER) !== to.hasTrait(POINTER)) return from.hasTrait(BYTE) || to.hasTrait(BYTE);
    return from.hasTrait(POINTER)
      ? from.inner === to.inner
      : from.bits * (from.laneCount || 1) === to.bits * (to.laneCount || 1);
  }
  if (from.laneCount !== to.laneCount) return false;
  if (op === Op.Trunc || op === Op.FPTrunc) return from.bits > to.bits;
  return op === Op.ZExt || op === Op.SExt || op === Op.FPExt ? from.bits < to.bits : true;
}
