import type { AttributeSet } from "../../model/attributes.ts";
import { CODE_MODELS, DLL_STORAGES, UNNAMED_ADDRESSES, VISIBILITIES } from "../../model/global-keywords.ts";
import { type Comdat, type Global, type GlobalFunction, type GlobalVariable, LINKAGES } from "../../model/globals.ts";
import type { ConstantId, TypeId } from "../../model/ids.ts";
import type { Attachment } from "../../model/metadata.ts";
import { makeAlias, makeFunction, makeVariable } from "../../model/stored-global.ts";
import * as keywords from "../keywords.ts";
import { printName } from "../print/names.ts";
import { parseAlignment, parseCallingConvention } from "./attributes.ts";
import type { BodyParser, Parameter } from "./body.ts";
import { type Lexer, Token } from "./lexer.ts";
import { getTokenKey, isGlobalName, isLocalName, type Key } from "./outline.ts";
import type { Parser } from "./parser.ts";

type Changes<G> = { -readonly [Field in keyof G]?: G[Field] };

/** Parses the linkage, preemption specifier, visibility and DLL storage class of a global. */
function parseVisibility(lexer: Lexer) {
  const linkage = lexer.acceptOneOf(LINKAGES) ?? "external";
  const dsoLocal = lexer.acceptOneOf(["dso_local", "dso_preemptable"]) === "dso_local";
  const visibility = lexer.acceptOneOf(VISIBILITIES) ?? "default";
  return { linkage, dsoLocal, visibility, dllStorage: lexer.acceptOneOf(DLL_STORAGES) } as const;
}

function parseThreadLocal(lexer: Lexer): Global["threadLocal"] {
  if (!lexer.acceptWord("thread_local")) return undefined;
  if (lexer.kind !== Token.OpenParenthesis) return "generaldynamic";
  return lexer.parseParenthesized(
    () => lexer.acceptOneOf(keywords.THREAD_LOCAL_MODELS) ?? lexer.failExpected("a thread-local model"),
  );
}

function resolveIdentity({ names, context, module }: Parser, key: Key, addressSpace: number, position: number) {
  const symbol = names.recordOccurrence(key, context.types.pointer(addressSpace), position);
  return { symbol, name: typeof key === "string" ? key : "", file: module.header.file, addressSpace };
}

function parseComdat({ lexer, outline }: Parser, defaultName: string): Comdat | undefined {
  const { start } = lexer;
  if (!lexer.acceptWord("comdat")) return undefined;
  const name =
    lexer.kind === Token.OpenParenthesis
      ? lexer.parseParenthesized(() => lexer.expectToken(Token.Comdat, "a comdat"))
      : defaultName;
  return outline.comdats.get(name) ?? lexer.fail(`use of undefined comdat '$${printName(name)}'`, start);
}

const parseStringAfter = (lexer: Lexer, word: string) =>
  lexer.acceptWord(word) ? lexer.parseString() || undefined : undefined;

/** The current token is the name in `@name = ...`. */
export function parseVariableOrAlias(parser: Parser): Global {
  const { lexer, types, constants } = parser;
  const key = getTokenKey(lexer);
  const { start } = lexer;
  lexer.advance();
  lexer.expect(Token.Equals);
  const isDeclaration = lexer.word === "external" || lexer.word === "extern_weak";
  const common = {
    ...parseVisibility(lexer),
    threadLocal: parseThreadLocal(lexer),
    unnamedAddress: lexer.acceptOneOf(UNNAMED_ADDRESSES) ?? "none",
  } as const;
  const kind = lexer.acceptOneOf(["alias", "ifunc"] as const);
  if (kind) {
    const valueType = types.parse();
    lexer.expect(Token.Comma);
    const target = parseAliasee(parser);
    const addressSpace = parser.context.types.getAddressSpace(parser.context.constants.get(target).type) ?? 0;
    const { partition } = parseProperties(parser, "");
    return makeAlias({
      ...resolveIdentity(parser, key, addressSpace, start),
      ...common,
      kind,
      valueType,
      target,
      partition,
    });
  }
  const identity = resolveIdentity(parser, key, types.parseAddressSpace(0), start);
  const externallyInitialized = lexer.acceptWord("externally_initialized");
  const constant =
    (lexer.acceptOneOf(["global", "constant"]) ?? lexer.failExpected("'global' or 'constant'")) === "constant";
  const valueType = types.parse();
  const initializer = isDeclaration ? undefined : constants.parse(valueType);
  const properties = parseProperties(parser, identity.name);
  const attributes = parser.attributes.parseFunctionAttributes().set;
  return makeVariable({
    ...identity,
    ...common,
    valueType,
    initializer,
    constant,
    externallyInitialized,
    ...properties,
    attributes,
  });
}

/** An aliasee expression has no type prefix: its type is the cast's destination type or that of the base pointer. */
function parseAliasee({ lexer, types, constants }: Parser): ConstantId {
  if (!["bitcast", "addrspacecast", "inttoptr", "getelementptr"].includes(lexer.word)) return constants.parseTyped();
  const type = lexer.readAt(lexer.start, (): TypeId => {
    const isAddress = lexer.word === "getelementptr";
    while (lexer.kind === Token.Word)
      if (lexer.acceptWord("inrange")) lexer.skipGroup();
      else lexer.advance();
    lexer.expect(Token.OpenParenthesis);
    if (isAddress) types.parse();
    else constants.parseTyped();
    lexer.advance();
    return types.parse();
  });
  return constants.parse(type);
}

function parseProperties(parser: Parser, name: string): Changes<GlobalVariable> {
  const { lexer, metadata } = parser;
  const attachments: Attachment[] = [];
  const properties: Changes<GlobalVariable> = { attachments };
  while (lexer.accept(Token.Comma)) {
    const { word } = lexer;
    if (lexer.kind === Token.Metadata) {
      const attachment = metadata.parseAttachment();
      if (metadata.shouldKeep(attachment)) attachments.push(attachment);
      if (attachment.kind === "dbg") properties.debugVariable ??= attachment.node;
    } else if (word === "section" || word === "partition") properties[word] = parseStringAfter(lexer, word);
    else if (word === "comdat") properties.comdat = parseComdat(parser, name);
    else if (lexer.acceptWord("align")) properties.alignment = parseAlignment(lexer);
    else if (lexer.acceptWord("code_model")) {
      properties.codeModel = CODE_MODELS.find((model) => model === lexer.text) ?? lexer.failExpected("a code model");
      lexer.parseString();
    } else if (lexer.acceptOneOf(keywords.SANITIZERS)) {
      properties.sanitizerBits = (properties.sanitizerBits ?? 0) | (1 << keywords.SANITIZERS.indexOf(word));
    } else lexer.failExpected("a property such as 'align' or 'section'");
  }
  return properties;
}

function parseAttachments({ lexer, metadata }: Parser): Attachment[] {
  const attachments: Attachment[] = [];
  while (lexer.kind === Token.Metadata) attachments.push(metadata.parseAttachment());
  return attachments;
}

function parseParameters({ lexer, types, attributes }: Parser) {
  const parameters: Parameter[] = [];
  const sets: AttributeSet[] = [];
  let variadic = false;
  lexer.expect(Token.OpenParenthesis);
  lexer.parseList(Token.CloseParenthesis, () => {
    if (variadic) lexer.failExpected("')' after '...'");
    variadic = lexer.accept(Token.Ellipsis);
    if (variadic) return;
    const type = types.parse();
    sets.push(attributes.parseValueAttributes().set);
    const key = isLocalName(lexer.kind) ? getTokenKey(lexer) : undefined;
    parameters.push({ key, type, position: lexer.start });
    if (key !== undefined) lexer.advance();
  });
  return { parameters, sets, variadic };
}

/** Parses the properties that follow a function's attributes. */
function parseFunctionProperties(parser: Parser, name: string): Changes<GlobalFunction> {
  const { lexer, constants } = parser;
  const parseConstantAfter = (word: string) => (lexer.acceptWord(word) ? constants.parseTyped() : undefined);
  return {
    section: parseStringAfter(lexer, "section"),
    partition: parseStringAfter(lexer, "partition"),
    comdat: parseComdat(parser, name),
    alignment: lexer.acceptWord("align") ? parseAlignment(lexer) : 0,
    preferredAlignment: lexer.acceptWord("prefalign")
      ? lexer.parseParenthesized(() => parseAlignment(lexer))
      : undefined,
    garbageCollector: parseStringAfter(lexer, "gc"),
    prefix: parseConstantAfter("prefix"),
    prologue: parseConstantAfter("prologue"),
    personality: parseConstantAfter("personality"),
  };
}

/** Called after `define` with `bodies`, or after `declare` without it. */
export function parseFunction(parser: Parser, bodies?: BodyParser): GlobalFunction {
  const { lexer, types, metadata, context, layout } = parser;
  const attachments = bodies ? [] : parseAttachments(parser).filter((attachment) => metadata.shouldKeep(attachment));
  const visibility = parseVisibility(lexer);
  const callingConvention = parseCallingConvention(lexer);
  const resultSet = parser.attributes.parseValueAttributes().set;
  const result = types.parse();
  if (!isGlobalName(lexer.kind)) lexer.failExpected("the function's name");
  const key = getTokenKey(lexer);
  const { start } = lexer;
  lexer.advance();
  const { parameters, sets, variadic } = parseParameters(parser);
  const valueType = types.intern(
    { kind: "function", result, parameters: parameters.map(({ type }) => type), variadic },
    start,
  );
  const unnamedAddress = lexer.acceptOneOf(UNNAMED_ADDRESSES) ?? "none";
  const identity = resolveIdentity(parser, key, types.parseAddressSpace(layout.programAddressSpace), start);
  const parsedAttributes = parser.attributes.parseFunctionAttributes().set;
  const properties = parseFunctionProperties(parser, identity.name);

  // An `align` that directly follows the attributes has been parsed as the last attribute.
  const align = parsedAttributes.find((attribute) => attribute.kind === "integer" && attribute.name === "align");
  if (align?.kind === "integer") properties.alignment = Number(align.value);
  const attributes = {
    function: align ? parsedAttributes.filter((each) => each !== align) : parsedAttributes,
    result: resultSet,
    parameters: sets,
  };
  if (bodies)
    Object.assign(properties, bodies.parse(context.types.signature(valueType), parameters, parseAttachments(parser)));
  // Object spread of this many objects would take as long as parsing a small body.
  const rest = { valueType, unnamedAddress, callingConvention, attributes, attachments };
  return makeFunction(Object.assign(rest, identity, visibility, properties));
}
