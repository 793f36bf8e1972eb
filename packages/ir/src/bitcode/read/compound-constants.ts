import type { ConstantExpression } from "../../model/constants.ts";
import type { ConstantId } from "../../model/ids.ts";
import { Op } from "../../model/opcodes.ts";
import { isRemovedExpression } from "../../upgrade/expressions.ts";
import { ConstantCode, decodeFlags } from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import type { Cursor } from "../stream/cursor.ts";
import { FieldReader } from "./field-reader.ts";
import {
  decodeBinaryOpcode,
  decodeCastOpcode,
  decodeCompareOpcode,
  getGepResultType,
  getShuffleResultType,
  getStructFieldIndex,
} from "./operations.ts";
import type { ReaderState } from "./reader-state.ts";
import { ARRAY, FLOAT, INTEGER, POINTER, SIZED, STRUCT, type TypeInfo, VECTOR } from "./type-info.ts";

/** A constant whose `operands` are value numbers and may be forward references. */
export interface CompoundConstant {
  readonly operands: readonly number[];
  readonly build: (operands: readonly ConstantId[], operandTypes: readonly TypeInfo[]) => ConstantId;
}

type Operation = Pick<ConstantExpression, "op"> & Partial<Omit<ConstantExpression, "kind" | "type">>;

function throwTypeMismatch(): never {
  return throwMalformed("constant type mismatch");
}

export function readCompound(source: ReaderState, cursor: Cursor, code: number, type: TypeInfo): CompoundConstant {
  switch (code) {
    case ConstantCode.Aggregate:
      return {
        operands: cursor.getOperands(),
        build: (operands, types) => buildAggregate(source, type, operands, types),
      };
    case ConstantCode.SignedPointer:
    case ConstantCode.SignedPointerWithSymbol:
      if (cursor.length !== (code === ConstantCode.SignedPointer ? 4 : 5) || !type.isScalar(POINTER))
        throwTypeMismatch();
      return {
        operands: cursor.getOperands(),
        build: (operands) => source.context.constants.intern({ kind: "ptrauth", type: type.id, operands }),
      };
    case ConstantCode.BlockAddress:
    case ConstantCode.DsoLocalEquivalent:
    case ConstantCode.NoCfi:
      return readGlobalReference(source, cursor, code, type);
    case ConstantCode.Gep:
    case ConstantCode.GepWithRange:
    case ConstantCode.PlainGep:
    case ConstantCode.InBoundsGep:
    case ConstantCode.GepWithRangeIndex:
      return readGep(source, new FieldReader(cursor), code, type);
    default:
      return readExpression(source, cursor, code, type);
  }
}

function buildAggregate(
  { context }: ReaderState,
  type: TypeInfo,
  operands: readonly ConstantId[],
  operandTypes: readonly TypeInfo[],
): ConstantId {
  const length = type.hasTrait(STRUCT) ? type.members.length : type.hasTrait(ARRAY | VECTOR) ? type.length : -1;
  if (operands.length !== length || operandTypes.some((operand, index) => operand !== type.getMemberType(index)))
    throwTypeMismatch();
  return context.constants.aggregate(type.id, operands);
}

function readGlobalReference({ context }: ReaderState, cursor: Cursor, code: number, type: TypeInfo): CompoundConstant {
  const block = code === ConstantCode.BlockAddress ? cursor.at(2) >>> 0 : undefined;
  const kind = code === ConstantCode.NoCfi ? "no_cfi" : "dso_local_equivalent";
  const build = ([target]: readonly ConstantId[]): ConstantId => {
    const symbol = context.constants.getUnderlyingSymbol(target!);
    if (symbol === undefined || !type.isScalar(POINTER)) throwTypeMismatch();
    if (block === undefined) return context.constants.intern({ kind, type: type.id, symbol });
    return context.constants.intern({ kind: "blockaddress", type: type.id, symbol, block });
  };
  return { operands: [cursor.at(1)], build };
}

function buildExpression(
  source: ReaderState,
  type: TypeInfo,
  operands: readonly ConstantId[],
  operation: Operation,
): ConstantId {
  const { op, flags = 0, auxType = source.types.void.id, detail = 0, inRange } = operation;
  if (isRemovedExpression(op)) source.hasRemovedExpressions = true;
  const constant = { kind: "expression", type: type.id, op, flags, auxType, detail, operands, inRange } as const;
  return source.context.constants.intern(constant);
}

function readGep(source: ReaderState, fields: FieldReader, code: number, type: TypeInfo): CompoundConstant {
  const { constants } = source.context;
  const sourceElementType = source.types.getWithTraits(SIZED, fields.next());
  let flagBits = code === ConstantCode.InBoundsGep ? 1 : 0;
  if (code === ConstantCode.Gep || code === ConstantCode.GepWithRange) flagBits = fields.next();
  // LLVM discards the legacy `inrange` encoding, which marked an index.
  if (code === ConstantCode.GepWithRangeIndex) flagBits = fields.next() & 1;
  const bits = code === ConstantCode.GepWithRange ? fields.readBitWidth() : 0;
  const inRange = bits === 0 ? undefined : { ...fields.readConstantRange(bits), bits };
  const numbers: number[] = [];
  do {
    fields.next();
    numbers.push(fields.next());
  } while (fields.remaining > 0);

  const build: CompoundConstant["build"] = (operands, operandTypes) => {
    let result = operandTypes[0]!;
    if (!result.hasTrait(POINTER)) throwTypeMismatch();
    for (let index = 1, indexedType = sourceElementType; index < operands.length; index++) {
      result = getGepResultType(source.types, result, operandTypes[index]!);
      if (index > 1)
        indexedType = indexedType.getMemberType(
          indexedType.hasTrait(STRUCT) ? getStructFieldIndex(constants, operands[index]!) : 0,
        );
    }
    if (result !== type) throwTypeMismatch();
    // Typed pointers needed all-zero GEPs to address an array's first element; LLVM folds them to the base pointer.
    const hasAllZeroIndices = operands.every(
      (id, index) => index === 0 || id === constants.zero(operandTypes[index]!.id),
    );
    if (hasAllZeroIndices && !inRange && result === operandTypes[0]) return operands[0]!;
    const flags = decodeFlags(Op.GetElementPtr, flagBits);
    return buildExpression(source, type, operands, {
      op: Op.GetElementPtr,
      flags,
      auxType: sourceElementType.id,
      inRange,
    });
  };
  return { operands: numbers, build };
}

function readExpression(source: ReaderState, cursor: Cursor, code: number, type: TypeInfo): CompoundConstant {
  const first = cursor.at(0);
  const fourth = cursor.getOptional(3);
  /** `getOperation` returns false if the operand types are invalid. */
  const createCompound = (
    positions: readonly number[],
    getOperation: (...operandTypes: TypeInfo[]) => Operation | false,
  ): CompoundConstant => ({
    operands: positions.map((position) => cursor.at(position)),
    build: (operands, operandTypes) => {
      const operation = getOperation(...operandTypes) || throwTypeMismatch();
      if (operation.op === Op.BitCast && operandTypes[0] === type) return operands[0]!;
      return buildExpression(source, type, operands, operation);
    },
  });
  const { types } = source;
  switch (code) {
    case ConstantCode.Cast:
      return createCompound([2], (operand) => ({ op: decodeCastOpcode(first, operand, type) }));
    case ConstantCode.Binary: {
      const op = decodeBinaryOpcode(first, type);
      return createCompound(
        [1, 2],
        (left, right) => left === type && right === type && { op, flags: decodeFlags(op, fourth) },
      );
    }
    case ConstantCode.Unary:
      return createCompound([1], (operand) => operand === type && type.hasTrait(FLOAT) && { op: Op.FNeg });
    case ConstantCode.Compare:
      return createCompound([1, 2], (left, right) => {
        return (
          left === right &&
          types.getCmpResultType(left) === type && { op: decodeCompareOpcode(fourth, left), detail: fourth }
        );
      });
    case ConstantCode.Select:
      return createCompound([0, 1, 2], (condition, ifTrue, ifFalse) => {
        const isCondition = condition === types.i1 || condition === types.getCmpResultType(type);
        return isCondition && ifTrue === type && ifFalse === type && { op: Op.Select };
      });
    case ConstantCode.ExtractElement:
      return createCompound([1, 3], (vector, index) => {
        return vector.hasTrait(VECTOR) && vector.inner === type && index.isScalar(INTEGER) && { op: Op.ExtractElement };
      });
    case ConstantCode.InsertElement:
      return createCompound([0, 1, 3], (vector, element, index) => {
        const isValid = vector === type && type.hasTrait(VECTOR) && element === type.inner && index.isScalar(INTEGER);
        return isValid && { op: Op.InsertElement };
      });
    case ConstantCode.Shuffle:
    case ConstantCode.ResizingShuffle:
      return createCompound(code === ConstantCode.Shuffle ? [0, 1, 2] : [1, 2, 3], (left, right, mask) => {
        return left === right && getShuffleResultType(types, left, mask) === type && { op: Op.ShuffleVector };
      });
    default:
      return throwUnsupported(`constant record ${code} is unknown`);
  }
}
