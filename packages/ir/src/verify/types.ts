import type { TypeId } from "../model/ids.ts";
import type { Type, TypeTable } from "../model/types.ts";
import { MAX_ADDRESS_SPACE, MAX_INTEGER_BITS, MAX_PARAMETERS, MAX_VECTOR_LENGTH } from "../support/limits.ts";

/** Whether an instruction or a constant can have the type. */
export function isValueType(types: TypeTable, id: TypeId): boolean {
  const { kind } = types.get(id);
  return kind !== "void" && kind !== "function" && kind !== "label" && kind !== "metadata";
}

/** Whether a value of type `id` can be stored in memory. */
export function isStorable(types: TypeTable, id: TypeId): boolean {
  return isValueType(types, id) && types.get(id).kind !== "token";
}

/** Returns an error message if `type` is invalid in LLVM, assuming that its subtypes are valid. */
export function verifyType(types: TypeTable, type: Type): string | undefined {
  switch (type.kind) {
    case "integer":
      return type.bits >= 1 && type.bits <= MAX_INTEGER_BITS
        ? undefined
        : `integer bit width must be from 1 to ${MAX_INTEGER_BITS}`;
    case "pointer":
      return type.addressSpace <= MAX_ADDRESS_SPACE
        ? undefined
        : `address space ${type.addressSpace} exceeds the maximum of ${MAX_ADDRESS_SPACE}`;
    case "array":
      return isStorable(types, type.element) ? undefined : "invalid array element type";
    case "struct":
      return type.elements.every((element) => isStorable(types, element)) ? undefined : "invalid struct element type";
    case "vector":
      if (type.length < 1 || type.length > MAX_VECTOR_LENGTH)
        return `vector length must be from 1 to ${MAX_VECTOR_LENGTH}`;
      return ["integer", "float", "pointer", "target"].includes(types.get(type.element).kind)
        ? undefined
        : "invalid vector element type";
    case "function": {
      const isParameter = (id: TypeId): boolean => id === types.metadata || isValueType(types, id);
      if (type.result !== types.void && !isValueType(types, type.result)) return "invalid function return type";
      if (type.parameters.length > MAX_PARAMETERS)
        return `function has ${type.parameters.length} parameters; the maximum is ${MAX_PARAMETERS}`;
      return type.parameters.every(isParameter) ? undefined : "invalid function parameter type";
    }
    default:
      return undefined;
  }
}
