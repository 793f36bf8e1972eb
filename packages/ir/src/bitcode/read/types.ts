import type { TypeId } from "../../model/ids.ts";
import type { Type } from "../../model/types.ts";
import { MAX_INTEGER_BITS, MAX_PARAMETERS, MAX_VECTOR_LENGTH } from "../../support/limits.ts";
import { PRIMITIVE_TYPES, TypeCode } from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import { type Cursor, END } from "../stream/cursor.ts";
import { FLOAT, FUNCTION, INTEGER, POINTER, type TypeInfoTable, VALUE } from "./type-info.ts";

/** Appends the types of a type block to `types`. Typed pointers are upgraded to opaque pointers, as in LLVM. */
export function readTypes(cursor: Cursor, types: TypeInfoTable): void {
  let name = "";
  for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
    if (code === TypeCode.Count) continue;
    if (code === TypeCode.Name) name = cursor.getString();
    else if (code === TypeCode.Pointer) types.typeList.push(types.getPointerType(cursor.at(0)));
    else if (code === TypeCode.TypedPointer) types.typeList.push(types.getPointerType(cursor.getOptional(1)));
    else {
      types.typeList.push(types.intern(PRIMITIVE_TYPES.get(code) ?? readType(cursor, code, name, types)));
      name = "";
    }
  }
}

function readType(cursor: Cursor, code: number, name: string, types: TypeInfoTable): Type {
  const readTypeIds = (start: number, end = cursor.length): TypeId[] =>
    cursor.getOperands(start, end).map((index) => types.at(index).id);
  const readElementTypes = (): TypeId[] => cursor.getOperands(1).map((index) => types.getWithTraits(VALUE, index).id);
  const serial = name === "" ? types.typeList.length : undefined;
  switch (code) {
    case TypeCode.Integer:
    case TypeCode.Byte: {
      const bits = cursor.getNumber(0);
      if (bits < 1 || bits > MAX_INTEGER_BITS) throwMalformed(`invalid integer bit width ${bits}`);
      return code === TypeCode.Byte ? { kind: "integer", bits, isByte: true } : { kind: "integer", bits };
    }
    case TypeCode.Array:
      return { kind: "array", element: types.getWithTraits(VALUE, cursor.at(1)).id, length: cursor.getNumber(0) };
    case TypeCode.Vector:
      return readVector(cursor, types);
    case TypeCode.LiteralStruct:
      return { kind: "struct", elements: readElementTypes(), packed: cursor.at(0) !== 0 };
    case TypeCode.NamedStruct:
      return { kind: "struct", elements: readElementTypes(), packed: cursor.at(0) !== 0, name, serial };
    case TypeCode.Opaque:
      return { kind: "struct", elements: [], packed: false, name, serial, opaque: true };
    case TypeCode.Function: {
      const result = types.at(cursor.at(1));
      const parameters = readTypeIds(2);
      if (parameters.length > MAX_PARAMETERS) throwUnsupported(`a function has more than ${MAX_PARAMETERS} parameters`);
      const isValidArgumentType = (id: TypeId): boolean => id !== types.void.id && !types.get(id).hasTrait(FUNCTION);
      if (!(result.hasTrait(VALUE) || result === types.void) || !parameters.every(isValidArgumentType)) {
        throwMalformed("invalid return or parameter type in function type");
      }
      return { kind: "function", result: result.id, parameters, variadic: cursor.at(0) !== 0 };
    }
    case TypeCode.Target: {
      const end = 1 + cursor.getNumber(0);
      if (end > cursor.length)
        throwMalformed(`target type record has ${cursor.length} operands; expected at least ${end}`);
      const integers = cursor.getOperands(end).map((value) => value >>> 0);
      return { kind: "target", name, types: readTypeIds(1, end), integers };
    }
    default:
      return throwUnsupported(`type record ${code} is unknown`);
  }
}

function readVector(cursor: Cursor, types: TypeInfoTable): Type {
  const length = cursor.getNumber(0);
  const element = types.at(cursor.at(1));
  if (length === 0 || !element.isScalar(INTEGER | FLOAT | POINTER))
    throwMalformed("invalid vector length or element type");
  if (length > MAX_VECTOR_LENGTH) throwUnsupported(`a vector has more than ${MAX_VECTOR_LENGTH} elements`);
  return { kind: "vector", element: element.id, length, scalable: cursor.getOptional(2) !== 0 };
}
