import type { Context } from "../../model/context.ts";
import {
  DWARF_ENCODINGS,
  DWARF_OPERATIONS,
  DWARF_VIRTUALITIES,
  type Enumeration,
  SUBPROGRAM_FLAGS,
} from "../../model/debug-names.ts";
import {
  type DebugField,
  type DebugNodeSchema,
  type DebugScalar,
  toDebugScalar,
} from "../../model/debug-node-schemas.ts";
import { createOperationExpression, DEBUG_OPERATION_KINDS, type DebugOperation } from "../../model/debug-operations.ts";
import { type ConstantId, type MetadataId, NO_METADATA, type TypeId } from "../../model/ids.ts";
import type { DebugNode } from "../../model/metadata.ts";
import { MAX_UINT32 } from "../../support/limits.ts";
import { isValueType } from "../../verify/types.ts";
import { POINTER_AUTHENTICATION_FIELDS, ROCM_FIELD_NAMES } from "../keywords.ts";
import { parseKeywordIndex, parseKeywordValue } from "./attributes.ts";
import { type Lexer, Token } from "./lexer.ts";

export interface DebugNodeSource {
  readonly lexer: Lexer;
  readonly context: Context;
  readonly parseOperand: () => MetadataId;
  readonly parseType: () => TypeId;
  readonly parseConstant: () => ConstantId;
}

interface PartialNode {
  readonly schema: DebugNodeSchema;
  readonly operands: MetadataId[];
  readonly scalars: DebugScalar[];
  /** Set once `spFlags` is parsed; it overrides the legacy fields that it replaced. */
  hasSubprogramFlags: boolean;
}

const UPSTREAM_FIELD_NAMES = new Map(Array.from(ROCM_FIELD_NAMES, ([upstream, rocm]) => [rocm, upstream]));

const OLD_SUBPROGRAM_FIELDS = new Map([
  ["isLocal", "DISPFlagLocalToUnit"],
  ["isDefinition", "DISPFlagDefinition"],
  ["isOptimized", "DISPFlagOptimized"],
]);

/** The current token is the `(` after the node's name. */
export function parseDebugNode(source: DebugNodeSource, schema: DebugNodeSchema, distinct: boolean): DebugNode {
  const { lexer } = source;
  const { name } = schema;
  lexer.expect(Token.OpenParenthesis);
  if (name === "DIExpression" && lexer.word.startsWith("DIOp")) {
    const operations = lexer.parseList(Token.CloseParenthesis, () => parseOperation(source));
    return createOperationExpression(source.context.metadata, operations.flat());
  }
  if (name === "DIExpression") {
    const scalars = lexer.parseList(Token.CloseParenthesis, () =>
      parseEnumValue(lexer, lexer.word.startsWith("DW_ATE_") ? DWARF_ENCODINGS : DWARF_OPERATIONS),
    );
    return { kind: "debug", name, distinct, operands: [], scalars };
  }
  const operands = Array<MetadataId>(schema.operandCount).fill(NO_METADATA);
  const node: PartialNode = { schema, operands, scalars: schema.fallbackScalars.slice(), hasSubprogramFlags: false };
  if (name === "DISubprogram") setSubprogramFlags(node, getSubprogramFlag("DISPFlagDefinition"), true);
  lexer.parseList(Token.CloseParenthesis, () => parseField(source, node));
  return { kind: "debug", name, distinct, operands, scalars: node.scalars };
}

/** Parses an operation of ROCm's fork, such as `DIOpArg(0, i32)`. Returns none if it is unknown. */
function parseOperation({ lexer, context, parseType, parseConstant }: DebugNodeSource): DebugOperation[] {
  const name = lexer.expectToken(Token.Word, "an operation such as 'DIOpArg'");
  const kind = DEBUG_OPERATION_KINDS.find((each) => each.name === name);
  if (!kind) {
    lexer.skipFeature(`the operation '${name}'`, { affectsCode: false });
    lexer.skipParentheses();
    return [];
  }
  return lexer.parseParenthesized(() => {
    const numbers = Array.from({ length: kind.numberCount }, (_, index) => {
      const number = lexer.parseUnsigned(MAX_UINT32);
      if (index + 1 < kind.numberCount || kind.operand) lexer.expect(Token.Comma);
      return number;
    });
    if (!kind.operand) return [{ kind, numbers }];
    const { start } = lexer;
    const constant = kind.operand === "type" ? context.constants.poison(parseType()) : parseConstant();
    const isValid =
      isValueType(context.types, context.constants.getType(constant)) && !context.constants.referencesSymbol(constant);
    return isValid ? [{ kind, numbers, constant }] : lexer.fail(`invalid operand for '${name}'`, start);
  });
}

/** Skips a field's value, up to the `,` or `)` after it. */
function skipValue(lexer: Lexer): void {
  while (lexer.kind !== Token.Comma && lexer.kind !== Token.CloseParenthesis && lexer.kind !== Token.End) {
    if (lexer.kind === Token.OpenParenthesis || lexer.kind === Token.OpenBrace) lexer.skipGroup();
    else lexer.advance();
  }
}

function parseField(source: DebugNodeSource, node: PartialNode): void {
  const { lexer } = source;
  const name = lexer.expectToken(Token.Label, "a field such as 'name:'");
  const field = node.schema.fieldsByName.get(UPSTREAM_FIELD_NAMES.get(name) ?? name);
  if (name === "spFlags") node.hasSubprogramFlags = true;
  if (field?.isOperand) node.operands[field.slot] = parseOperand(source, field);
  else if (field?.kind === "wide") setWide(node, field.slot, BigInt(lexer.parseInteger()));
  else if (field) node.scalars[field.slot] = parseScalar(lexer, field);
  else if (!parseIrregularField(source, node, name)) {
    lexer.skipFeature(`the field '${name}' of ${node.schema.name}`, { affectsCode: false });
    skipValue(lexer);
  }
}

function parseOperand(source: DebugNodeSource, { kind }: DebugField): MetadataId {
  const { lexer } = source;
  const { metadata, constants, types } = source.context;
  if (kind === "string" || kind === "text") {
    const value = lexer.parseString();
    return value === "" && kind === "string" ? NO_METADATA : metadata.string(value);
  }
  if (kind === "node" || lexer.kind !== Token.Integer) return source.parseOperand();
  const value = BigInt(lexer.parseInteger());
  if (kind !== "expressionBound") return metadata.constant(constants.integer(types.i64, BigInt.asIntN(64, value)));
  const scalars = [DWARF_OPERATIONS.values.get("DW_OP_consts") as number, toDebugScalar(BigInt.asUintN(64, value))];
  return metadata.add({ kind: "debug", name: "DIExpression", distinct: false, operands: [], scalars });
}

function parseUnsigned(lexer: Lexer): DebugScalar {
  const { number } = lexer;
  if (number < 0 || number >= 2 ** 64) lexer.failExpected("an unsigned 64-bit number");
  lexer.parseInteger();
  return typeof number === "number" ? number : toDebugScalar(number);
}

function parseEnumValue(lexer: Lexer, names: Enumeration): DebugScalar {
  if (lexer.kind === Token.Integer) return parseUnsigned(lexer);
  if (!/^(DW_|DI|CSK_)/.test(lexer.word) || names.values.has(lexer.word)) {
    return parseKeywordValue(lexer, names.values, "an integer or a named constant");
  }
  lexer.skipFeature(`the constant '${lexer.word}'`, { affectsCode: false });
  lexer.advance();
  return 0;
}

const parseBoolean = (lexer: Lexer): number => parseKeywordIndex(lexer, ["false", "true"], "'true' or 'false'");

function parseScalar(lexer: Lexer, { kind, names }: DebugField): DebugScalar {
  if (kind === "boolean") return parseBoolean(lexer);
  if (kind === "signed") return toDebugScalar(BigInt.asIntN(64, BigInt(lexer.parseInteger())));
  if (!names) return parseUnsigned(lexer);
  if (kind === "enumeration") return parseEnumValue(lexer, names);
  let flags = 0;
  do flags |= Number(parseEnumValue(lexer, names));
  while (lexer.accept(Token.Bar));
  return flags >>> 0;
}

/**
 * Stores `value` with the minimum width that includes a sign bit, so that it is valid for signed and unsigned nodes.
 */
function setWide({ scalars }: PartialNode, slot: number, value: bigint): void {
  const width = (value < 0n ? ~value : value).toString(2).length + 1;
  scalars[slot] = width;
  scalars[slot + 1] = toDebugScalar(BigInt.asUintN(width, value));
}

const getSubprogramFlag = (name: string): number => SUBPROGRAM_FLAGS.values.get(name) as number;

function setSubprogramFlags({ schema, scalars, hasSubprogramFlags }: PartialNode, bits: number, isSet: boolean): void {
  const { slot } = schema.fieldsByName.get("spFlags") as DebugField;
  if (!hasSubprogramFlags) scalars[slot] = isSet ? Number(scalars[slot]) | bits : Number(scalars[slot]) & ~bits;
}

/** Parses a field that has no slot of its own. Returns false if `name` is not such a field. */
function parseIrregularField(source: DebugNodeSource, node: PartialNode, name: string): boolean {
  const { lexer } = source;
  const { schema, operands, scalars } = node;
  const oldFlag = OLD_SUBPROGRAM_FIELDS.get(name);
  const packed = POINTER_AUTHENTICATION_FIELDS.find((field) => field.name === name);
  if (schema.name === "DISubprogram" && oldFlag !== undefined) {
    setSubprogramFlags(node, getSubprogramFlag(oldFlag), parseBoolean(lexer) === 1);
  } else if (schema.name === "DISubprogram" && name === "virtuality") {
    setSubprogramFlags(node, Number(parseEnumValue(lexer, DWARF_VIRTUALITIES)) & 3, true);
  } else if (schema.name === "GenericDINode" && name === "operands") {
    lexer.expect(Token.OpenBrace);
    lexer.parseList(Token.CloseBrace, () => operands.push(source.parseOperand()));
  } else if (schema.name === "DIDerivedType" && packed) {
    const { slot } = schema.fieldsByName.get("ptrAuth") as DebugField;
    const value = packed.bits === 1 ? parseBoolean(lexer) : lexer.parseUnsigned(2 ** packed.bits - 1);
    scalars[slot] = Number(scalars[slot]) | (value << packed.shift);
  } else return false;
  return true;
}
