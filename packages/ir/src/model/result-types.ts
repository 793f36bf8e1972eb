/** Computes the result types that text and bitcode omit because they follow from the operands. */
import type { TypeId } from "./ids.ts";
import type { TypeTable } from "./types.ts";

/** Type::getWithNewType: `element`, or a vector of `element` with the length of `model` if `model` is a vector. */
export function getWithNewType(types: TypeTable, model: TypeId, element: TypeId): TypeId {
  const typeInfo = types.get(model);
  return typeInfo.kind === "vector" ? types.intern({ ...typeInfo, element }) : element;
}

/** The result type of a getelementptr: a vector of pointers if any operand is a vector. */
export function getGepResultType(types: TypeTable, operandTypes: readonly TypeId[]): TypeId {
  const pointer = operandTypes[0] as TypeId;
  const vector = operandTypes.find((type) => types.get(type).kind === "vector");
  return vector === undefined ? pointer : getWithNewType(types, vector, types.scalar(pointer));
}

/** ExtractValueInst::getIndexedType: the member of `aggregate` at `indices`, or undefined if they are invalid. */
export function getIndexedType(types: TypeTable, aggregate: TypeId, indices: readonly number[]): TypeId | undefined {
  let member: TypeId | undefined = aggregate;
  for (const index of indices) {
    const type = types.get(member);
    if (type.kind !== "struct" && !(type.kind === "array" && index >= 0 && index < type.length)) return undefined;
    member = types.member(member, index);
    if (member === undefined) return undefined;
  }
  return member;
}
