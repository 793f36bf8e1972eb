import { compareNames, toByteString, toText } from "../../model/byte-string.ts";
import type { Context } from "../../model/context.ts";
import type { Global } from "../../model/globals.ts";
import { type AsmFragment, joinAsmFragments } from "../../model/module-asm.ts";
import { getIntegerModuleFlag } from "../../model/module-flags.ts";
import { Module, type ReadOptions } from "../../model/module.ts";
import { makeFunction } from "../../model/stored-global.ts";
import { InputError } from "../../support/errors.ts";
import { upgradeDataLayout } from "../../upgrade/data-layout.ts";
import { upgradeModule } from "../../upgrade/module.ts";
import { verifyGlobals } from "../../verify/globals.ts";
import { BodyParser, skipUseListOrder } from "./body.ts";
import { parseFunction, parseVariableOrAlias } from "./globals.ts";
import { Lexer, Token } from "./lexer.ts";
import { isGlobalName, isLocalName, readOutline } from "./outline.ts";
import { createParser, type Parser } from "./parser.ts";

const NOT_TEXT = "expected bitcode, an object, an archive or LLVM IR; compile source files with -fgpu-rdc -c";
const FIRST_WORDS = ["source_filename", "target", "module", "define", "declare", "attributes", "uselistorder"];
const FIRST_TOKENS: readonly number[] = [Token.End, Token.Comdat, Token.Metadata, Token.MetadataNumber, Token.Summary];

/** Parses textual IR, either printed by LLVM 18 to 23 or handwritten. Errors name the line and column. */
export function parseText(bytes: Uint8Array, context: Context, options: ReadOptions): Module {
  const lexer = new Lexer(bytes, options.file, context.skippedFeatures);
  if (!hasTextPrefix(lexer)) lexer.fail(NOT_TEXT);
  const outline = readOutline(lexer);
  const triple = options.triple ?? outline.header.get("triple") ?? "";
  const layout = outline.header.get("datalayout");
  const module = new Module(context, {
    file: options.file,
    sourceFileName: outline.header.get("source_filename") ?? toByteString(options.file),
    triple,
    dataLayout: layout ? upgradeDataLayout(layout, triple) : (options.defaultDataLayout?.(triple) ?? ""),
  });
  const parser = createParser(lexer, outline, module, options);
  const bodies = new BodyParser(parser);
  const positions = new Map<Global, number>();
  const asmFragments: AsmFragment[] = [];
  let hasSummary = false;
  lexer.seek(0);
  while (lexer.kind !== Token.End) {
    const { start, kind } = lexer;
    hasSummary ||= kind === Token.Summary;
    const global = parseEntity(parser, bodies, asmFragments);
    const removed = parser.constants.takeRemovedExpression();
    if (removed !== undefined) lexer.fail("LLVM 22 does not support this opcode in a constant expression", removed);
    if (global) positions.set(module.set(global), start);
  }
  module.header = { ...module.header, ...joinAsmFragments(asmFragments) };
  declareIntrinsics(parser);
  const error = verifyGlobals(module);
  if (error) lexer.fail(`'@${toText(error.global.name)}' ${error.predicate}`, positions.get(error.global));
  if (hasSummary) recordSummaryKind(module);
  upgradeModule(module);
  return module;
}

/** Every input without a magic number reaches this check, including source code and images. */
function hasTextPrefix(lexer: Lexer): boolean {
  try {
    lexer.seek(0);
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
  const { kind, word } = lexer;
  return isGlobalName(kind) || isLocalName(kind) || FIRST_TOKENS.includes(kind) || FIRST_WORDS.includes(word);
}

/** Reads one top-level entity, and returns it if it is a global. */
function parseEntity(parser: Parser, bodies: BodyParser, asmFragments: AsmFragment[]): Global | undefined {
  const { lexer } = parser;
  const { kind } = lexer;
  if (isGlobalName(kind)) return parseVariableOrAlias(parser);
  if (lexer.acceptWord("define")) return parseFunction(parser, bodies);
  if (lexer.acceptWord("declare")) return parseFunction(parser);
  if (kind === Token.MetadataNumber) parser.metadata.parseDefinition();
  else if (kind === Token.Metadata) parseNamedMetadata(parser);
  else if (isLocalName(kind)) parser.types.parseDefinition();
  else if (lexer.acceptWord("attributes")) {
    lexer.expectToken(Token.AttributeGroup, "a group such as '#0'");
    lexer.expect(Token.Equals);
    parser.attributes.parseGroup();
  } else if (lexer.acceptWord("module")) asmFragments.push(parseModuleAsm(lexer));
  else if (!skipOutlined(lexer) && !skipUseListOrder(parser)) lexer.failExpected("a definition or a declaration");
  return undefined;
}

/** Called after `module`. Since LLVM 23, properties and any number of lines may follow `asm`. */
function parseModuleAsm(lexer: Lexer): AsmFragment {
  lexer.expectWord("asm");
  const parseProperty = () => ({
    key: lexer.expectToken(Token.Label, "a property such as 'target_cpu:'"),
    value: lexer.parseString(),
  });
  const properties = lexer.accept(Token.OpenParenthesis) ? lexer.parseList(Token.CloseParenthesis, parseProperty) : [];
  let text = "";
  do text += lexer.parseString().replace(/(?<!\n)$/, "\n");
  while (lexer.kind === Token.String);
  return { text, properties };
}

/** Checks the syntax of an entity that the outline has already parsed, or of a summary entry, and skips it. */
function skipOutlined(lexer: Lexer): boolean {
  if (lexer.accept(Token.Comdat)) {
    lexer.expect(Token.Equals);
    lexer.expectWord("comdat");
    lexer.advance();
  } else if (lexer.accept(Token.Summary)) {
    lexer.expect(Token.Equals);
    lexer.expectToken(Token.Label, "a summary entry such as 'gv:'");
    if (lexer.kind === Token.OpenParenthesis) lexer.skipGroup();
    else lexer.parseInteger();
  } else {
    if (!lexer.acceptWord("target")) {
      if (!lexer.acceptWord("source_filename")) return false;
    } else if (!lexer.acceptOneOf(["triple", "datalayout"])) lexer.failExpected("'triple' or 'datalayout'");
    lexer.expect(Token.Equals);
    lexer.parseString();
  }
  return true;
}

function parseNamedMetadata({ lexer, metadata, module }: Parser): void {
  const name = lexer.expectToken(Token.Metadata, "a name");
  lexer.expect(Token.Equals);
  lexer.expect(Token.Exclamation);
  lexer.expect(Token.OpenBrace);
  const nodes = lexer.parseList(Token.CloseBrace, () => metadata.parseNode());
  if (name === "llvm.dbg.cu" && !module.context.preservesFullIr) return;
  module.namedMetadata.set(name, (module.namedMetadata.get(name) ?? []).concat(nodes));
}

/** Declares the undeclared intrinsics in name order, as LLParser::validateEndOfModule does. */
function declareIntrinsics({ names, module, context }: Parser): void {
  for (const [name, valueType] of [...names.undeclared].sort(([left], [right]) => compareNames(left, right))) {
    module.set(
      makeFunction({ symbol: context.symbols.internExternal(name), name, valueType, file: module.header.file }),
    );
  }
}

/** ModuleBitcodeWriterBase::writePerModuleGlobalValueSummary: a summary is thin unless the `ThinLTO` flag is 0. */
function recordSummaryKind(module: Module): void {
  const summary = getIntegerModuleFlag(module, "ThinLTO") === 0 ? "full" : "thin";
  module.header = { ...module.header, summary, unified: getIntegerModuleFlag(module, "UnifiedLTO") === 1 };
}
