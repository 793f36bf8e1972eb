import type { Context } from "../../model/context.ts";
import { DWARF_ENCODINGS, DWARF_OPERATIONS, type Enumeration } from "../../model/debug-names.ts";
import {
  DEBUG_NODE_SCHEMAS,
  type DebugField,
  type DebugNodeSchema,
  type DebugScalar,
} from "../../model/debug-node-schemas.ts";
import { listDebugOperations, OPERATION_EXPRESSION } from "../../model/debug-operations.ts";
import { type ConstantId, type MetadataId, NO_METADATA, type TypeId } from "../../model/ids.ts";
import type { DebugNode } from "../../model/metadata.ts";
import { getElement } from "../../support/errors.ts";
import { POINTER_AUTHENTICATION_FIELDS, ROCM_FIELD_NAMES, splitFlags } from "../keywords.ts";
import { quoteString } from "./names.ts";

type PrintOperand = (operand: MetadataId) => string;

const RATIONAL = 2;
/** DW_ATE_signed_fixed. */
const SIGNED_FIXED = 0x0d;
const VIRTUALITY_BITS = 3;

/** Prints the operands of debug nodes. */
export interface DebugOperandPrinter {
  readonly print: PrintOperand;
  readonly printConstant: (constant: ConstantId) => string;
  readonly printType: (type: TypeId) => string;
  /** Whether to use the field names of ROCm's fork. */
  readonly isRocm: boolean;
}

function printOperationExpression(
  { metadata, constants }: Context,
  node: DebugNode,
  printer: DebugOperandPrinter,
): string {
  const operations = listDebugOperations(metadata, node)!.map(({ kind, numbers, constant }) => {
    const parts: (string | DebugScalar)[] = [...numbers];
    if (constant !== undefined)
      parts.push(
        kind.operand === "type" ? printer.printType(constants.getType(constant)) : printer.printConstant(constant),
      );
    return `${kind.name}(${parts.join(", ")})`;
  });
  return `!DIExpression(${operations.join(", ")})`;
}

export function printDebugNode(context: Context, node: DebugNode, printer: DebugOperandPrinter): string {
  const { print, isRocm } = printer;
  if (node.name === OPERATION_EXPRESSION) return printOperationExpression(context, node, printer);
  if (node.name === "DIExpression") return `!DIExpression(${printExpression(node.scalars).join(", ")})`;
  const schema = DEBUG_NODE_SCHEMAS.get(node.name) as DebugNodeSchema;
  const getScalar = (name: string): number => Number(node.scalars[schema.fieldsByName.get(name)?.slot ?? -1] ?? 0);
  const parts: string[] = [];
  for (const field of schema.fields) {
    const isShown = shouldPrintField(field.name, getScalar);
    if (isShown === false) continue;
    if (field.kind === "pointerAuthentication") parts.push(...printPointerAuthentication(getScalar(field.name)));
    else {
      const always = field.always || isShown === true;
      const value = field.isOperand
        ? printOperand(context, field, getElement(node.operands, field.slot), print)
        : printScalar(field, node, always, getScalar);
      if (value !== undefined) parts.push(`${(isRocm && ROCM_FIELD_NAMES.get(field.name)) || field.name}: ${value}`);
    }
  }
  const rest = node.operands.slice(schema.operandCount);
  if (rest.length > 0) parts.push(`operands: {${rest.map(print).join(", ")}}`);
  return `!${node.name}(${parts.join(", ")})`;
}

/** Whether to print the field `name` if that depends on another field; undefined if the default rule applies. */
function shouldPrintField(name: string, getScalar: (name: string) => number): boolean | undefined {
  switch (name) {
    case "virtualIndex":
      return (getScalar("spFlags") & VIRTUALITY_BITS) !== 0 || undefined;
    case "language":
      return getScalar("sourceLanguageName") === 0;
    case "numerator":
    case "denominator":
      return getScalar("kind") === RATIONAL;
    case "factor":
      return getScalar("kind") === RATIONAL ? false : undefined;
    default:
      return undefined;
  }
}

function printOperand(
  { metadata, constants }: Context,
  { kind, always }: DebugField,
  id: MetadataId,
  print: PrintOperand,
): string | undefined {
  if (id === NO_METADATA) return always ? (kind === "string" ? '""' : "null") : undefined;
  if (kind === "node") return print(id);
  const operand = metadata.get(id);
  if (kind === "string" || kind === "text") {
    const value = operand.kind === "string" ? operand.value : "";
    return value !== "" || always || kind === "text" ? quoteString(value) : undefined;
  }
  if (kind === "expressionBound") {
    const [operation, value, ...rest] =
      operand.kind === "debug" && operand.name === "DIExpression" ? operand.scalars : [];
    const isNumber =
      operation === DWARF_OPERATIONS.values.get("DW_OP_consts") && value !== undefined && rest.length === 0;
    return isNumber ? String(BigInt.asIntN(64, BigInt(value))) : print(id);
  }
  const constant = operand.kind === "constant" ? constants.get(operand.constant) : undefined;
  if (constant?.kind !== "integer") return print(id);
  if (kind === "bound") return String(constant.value);
  return constant.value === 0 ? undefined : String(BigInt.asUintN(64, BigInt(constant.value)));
}

const printEnumValue = (names: Enumeration | undefined, value: DebugScalar): string =>
  names?.names.get(Number(value)) ?? String(value);

function printScalar(
  field: DebugField,
  { name, scalars }: DebugNode,
  always: boolean,
  getScalar: (name: string) => number,
): string | undefined {
  const value = getElement(scalars, field.slot);
  if (field.kind === "wide") {
    const isSigned = name === "DIEnumerator" ? getScalar("isUnsigned") === 0 : getScalar("encoding") === SIGNED_FIXED;
    const bits = BigInt(getElement(scalars, field.slot + 1));
    return String(isSigned ? BigInt.asIntN(Number(value), bits) : bits);
  }
  if (value === field.fallback && !always) return undefined;
  if (field.kind === "boolean") return String(value !== 0);
  if (field.kind !== "flags" || !field.names) return printEnumValue(field.names, value);
  const { names, rest } = splitFlags(Number(value), field.names.values);
  return (rest !== 0 || names.length === 0 ? [...names, rest] : names).join(" | ");
}

function printPointerAuthentication(packed: number): string[] {
  if (packed === 0) return [];
  return POINTER_AUTHENTICATION_FIELDS.flatMap(({ name, shift, bits }) => {
    const value = (packed >> shift) & (2 ** bits - 1);
    if (bits === 1) return [`${name}: ${value === 1}`];
    return value === 0 ? [] : [`${name}: ${value}`];
  });
}

// DIExpression::ExprOperand::getSize.
const TAKES_TWO = /^DW_OP_(bregx|LLVM_(convert|fragment|extract_bits_[sz]ext))$/;
const TAKES_ONE = /^DW_OP_(const[us]|deref_size|plus_uconst|regx|breg\d+|LLVM_(tag_offset|entry_value|arg))$/;

function printExpression(elements: readonly DebugScalar[]): (string | DebugScalar)[] {
  const parts: (string | DebugScalar)[] = elements.slice();
  for (let index = 0; index < elements.length;) {
    const name = printEnumValue(DWARF_OPERATIONS, getElement(elements, index));
    parts[index] = name;
    const encoding = elements[index + 2];
    if (name === "DW_OP_LLVM_convert" && encoding !== undefined)
      parts[index + 2] = printEnumValue(DWARF_ENCODINGS, encoding);
    index += TAKES_TWO.test(name) ? 3 : TAKES_ONE.test(name) ? 2 : 1;
  }
  return parts;
}
