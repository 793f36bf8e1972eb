import { type Constant, getConstantOperands } from "../model/constants.ts";
import type { Context } from "../model/context.ts";
import { isRemovedExpression } from "../upgrade/expressions.ts";
import { isValidOperation } from "./operations.ts";
import { isValueType } from "./types.ts";

/** Whether `constant` is valid for its type, assuming that its operands are valid. */
export function isValidConstant(context: Context, constant: Constant): boolean {
  const { types, constants } = context;
  const type = types.get(constant.type);
  const operandTypes = getConstantOperands(constant).map((operand) => constants.get(operand).type);
  switch (constant.kind) {
    case "integer":
      return type.kind === "integer" && BigInt.asIntN(type.bits, BigInt(constant.value)) === BigInt(constant.value);
    case "float": {
      const bits = types.getScalarBits(constant.type);
      const { words } = constant;
      return (
        type.kind === "float" &&
        words.length === Math.ceil(bits / 32) &&
        (words.at(-1) as number) < 2 ** (bits % 32 || 32)
      );
    }
    case "null":
      return isValueType(types, constant.type) && type.kind !== "integer" && type.kind !== "float";
    case "undef":
    case "poison":
      return isValueType(types, constant.type);
    case "aggregate": {
      const length = type.kind === "struct" ? type.elements.length : "length" in type ? type.length : undefined;
      return (
        operandTypes.length === length &&
        operandTypes.every((each, index) => each === types.member(constant.type, index))
      );
    }
    case "data": {
      if (type.kind !== "array" || types.scalar(type.element) !== type.element) return false;
      const size = types.getScalarBits(type.element) / 8;
      return [1, 2, 4, 8].includes(size) && constant.bytes.length === size * type.length;
    }
    case "ptrauth":
      return operandTypes[0] === constant.type && operandTypes.length >= 4 && operandTypes.length <= 5;
    case "metadata":
      return constant.type === types.metadata;
    case "expression":
      return !isRemovedExpression(constant.op) && isValidOperation(context, { ...constant, operandTypes });
    case "asm":
      return type.kind === "pointer" && types.get(constant.functionType).kind === "function";
    default:
      return type.kind === "pointer";
  }
}
