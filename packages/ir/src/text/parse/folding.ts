/** Canonicalizes constants as LLVM does on construction. Bitcode is already canonical; text may not be. */
import { Buffer } from "node:buffer";
import type { Constant, ConstantExpression, ConstantTable } from "../../model/constants.ts";
import type { Context } from "../../model/context.ts";
import type { ConstantId, TypeId } from "../../model/ids.ts";
import { isCast, Op } from "../../model/opcodes.ts";

function isZero(constant: Constant): boolean {
  if (constant.kind === "float") return constant.words.every((word) => word === 0);
  return constant.kind === "null" || (constant.kind === "integer" && constant.value === 0);
}

export function getCanonicalData(constants: ConstantTable, type: TypeId, bytes: Uint8Array): ConstantId {
  return bytes.every((byte) => byte === 0) ? constants.zero(type) : constants.intern({ kind: "data", type, bytes });
}

/** ConstantArray::getImpl and its equivalents for structs and vectors. */
export function getCanonicalAggregate({ types, constants }: Context, type: TypeId, operands: ConstantId[]): ConstantId {
  const elements = operands.map((operand) => constants.get(operand));
  if (elements.length === 0 && types.get(type).kind === "array") return constants.poison(type);
  if (elements.every(isZero)) return constants.zero(type);
  for (const kind of ["poison", "undef"] as const) {
    if (elements.every((element) => element.kind === kind)) return constants.intern({ kind, type });
  }
  const typeInfo = types.get(type);
  const size = typeInfo.kind === "array" ? types.getScalarBits(typeInfo.element) / 8 : 0;
  if (![1, 2, 4, 8].includes(size) || !elements.every(({ kind }) => kind === "integer" || kind === "float")) {
    return constants.aggregate(type, operands);
  }
  const bytes = Buffer.alloc(elements.length * size);
  elements.forEach((element, index) => writeNumber(bytes, index * size, size, element));
  return constants.intern({ kind: "data", type, bytes });
}

function writeNumber(bytes: Buffer, offset: number, size: number, number: Constant): void {
  if (number.kind === "float") {
    number.words.forEach((word, index) => bytes.writeUIntLE(word, offset + 4 * index, Math.min(size, 4)));
  } else if (number.kind === "integer") {
    if (size === 8) bytes.writeBigInt64LE(BigInt(number.value), offset);
    else bytes.writeIntLE(Number(number.value), offset, size);
  }
}

/** The subset of ConstantFoldCastInstruction and ConstantFoldGetElementPtr that applies to addresses in text. */
export function foldExpression({ constants }: Context, expression: ConstantExpression): ConstantId {
  const { op, type, operands, inRange } = expression;
  const first = operands[0] as ConstantId;
  const source = constants.get(first);
  if (isCast(op) || op === Op.GetElementPtr) {
    if (source.kind === "poison") return constants.poison(type);
    const hasZeroOffset = !inRange && operands.slice(1).every((index) => isZero(constants.get(index)));
    if (hasZeroOffset && source.type === type) return first;
    if (isCast(op) && op !== Op.AddrSpaceCast && isZero(source)) return constants.zero(type);
  }
  return constants.intern(expression);
}
