import type { CallSite } from "../../model/context.ts";
import { NO_METADATA, type TypeId, type Value } from "../../model/ids.ts";
import { Op } from "../../model/opcodes.ts";
import { parseCallingConvention, type ParsedAttributes } from "./attributes.ts";
import type { InstructionBuilder } from "./instruction-builder.ts";
import { Token } from "./lexer.ts";
import { getTokenKey } from "./outline.ts";

/** Called after the opcode and its flags. */
export function parseCall(builder: InstructionBuilder, op: Op): TypeId {
  const { lexer, types, attributes, context, layout, callSites } = builder.parser;
  const callingConvention = parseCallingConvention(lexer);
  const result = attributes.parseValueAttributes();
  const addressSpace = types.parseAddressSpace(layout.programAddressSpace);
  const typePosition = lexer.start;
  const explicitType = types.parse();
  // The callee precedes the arguments, but the type of an intrinsic or inline assembly depends on them.
  const calleePosition = lexer.start;
  const isReadLater = lexer.word === "asm" || (lexer.kind === Token.Global && lexer.text.startsWith("llvm."));
  const earlyCallee = isReadLater
    ? skipCallee(builder)
    : builder.locals.parseValue(context.types.pointer(addressSpace));

  const parameters: TypeId[] = [];
  const parameterSets = parseArguments(builder, parameters);
  const functionAttributes = attributes.parseFunctionAttributes();
  const bundles = lexer.accept(Token.OpenBracket)
    ? lexer.parseList(Token.CloseBracket, () => parseBundle(builder))
    : [];
  const labelCount = parseTargets(builder, op);
  builder.auxType = types.getCallType(explicitType, parameters, typePosition);
  builder.operands.add(earlyCallee ?? lexer.readAt(calleePosition, () => parseLateCallee(builder, addressSpace)));

  let key = `${callingConvention} ${result.id} ${functionAttributes.id} ${labelCount}`;
  for (const { id } of parameterSets) key += ` ${id}`;
  builder.detail = callSites.getOrInsertComputed(bundles.length > 0 ? key + JSON.stringify(bundles) : key, () => {
    const list = {
      function: functionAttributes.set,
      result: result.set,
      parameters: parameterSets.map(({ set }) => set),
    };
    return context.callSites.add({ callingConvention, attributes: list, bundles, labelCount });
  });
  return context.types.signature(builder.auxType).result;
}

function skipCallee({ parser: { lexer, constants, context } }: InstructionBuilder): undefined {
  if (!lexer.acceptWord("asm")) lexer.advance();
  else constants.readInlineAsm(context.types.void);
  return undefined;
}

function parseLateCallee({ parser, auxType }: InstructionBuilder, addressSpace: number): Value {
  const { lexer, constants, names, context } = parser;
  if (lexer.acceptWord("asm")) return context.constants.intern(constants.readInlineAsm(auxType));
  names.recordCall(getTokenKey(lexer), auxType, lexer.start);
  return names.parseAddress(context.types.pointer(addressSpace));
}

function parseArguments(builder: InstructionBuilder, parameters: TypeId[]): ParsedAttributes[] {
  const { lexer, types, attributes } = builder.parser;
  const sets: ParsedAttributes[] = [];
  lexer.expect(Token.OpenParenthesis);
  lexer.parseList(Token.CloseParenthesis, () => {
    // A musttail call in a variadic function forwards the variadic arguments.
    if (lexer.accept(Token.Ellipsis)) return;
    const type = types.parse();
    parameters.push(type);
    sets.push(attributes.parseValueAttributes());
    parseArgument(builder, type);
  });
  while (sets.at(-1)?.id === 0) sets.pop();
  return sets;
}

function parseArgument(builder: InstructionBuilder, type: TypeId): void {
  const { lexer, metadata, context } = builder.parser;
  if (type !== context.types.metadata) return builder.parseOperand(type);
  const { start } = lexer;
  const id = metadata.parse();
  if (id === NO_METADATA) lexer.fail("a metadata argument cannot be null", start);
  builder.operands.add(context.constants.intern({ kind: "metadata", type, metadata: id }));
}

function parseBundle(builder: InstructionBuilder): CallSite["bundles"][number] {
  const { lexer, types } = builder.parser;
  const tag = lexer.parseString();
  lexer.expect(Token.OpenParenthesis);
  const { length } = lexer.parseList(Token.CloseParenthesis, () => parseArgument(builder, types.parse()));
  return { tag, operandCount: length };
}

/** Parses the destinations of an invoke or a callbr and returns the label count. */
function parseTargets(builder: InstructionBuilder, op: Op): number {
  if (op === Op.Call) return 0;
  builder.parser.lexer.expectWord("to");
  builder.parseTypedOperand();
  if (op === Op.CallBr) return 1 + builder.parseBracketedOperands();
  builder.parser.lexer.expectWord("unwind");
  builder.parseTypedOperand();
  return 2;
}
