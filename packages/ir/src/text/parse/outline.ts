import type { ByteString } from "../../model/byte-string.ts";
import { COMDAT_SELECTIONS } from "../../model/global-keywords.ts";
import type { Comdat } from "../../model/globals.ts";
import { type Lexer, Token } from "./lexer.ts";

/** A name, or the number of an unnamed entity. */
export type Key = ByteString | number;

/**
 * Text allows forward references, but the model needs a type's body, a global's linkage and an attribute group's
 * members at the first use. A fast first pass, which skips bracketed text, therefore locates the definitions.
 */
export interface Outline {
  /** The source offset after `type` in each type definition. */
  readonly types: Map<Key, number>;
  /** The source offset of each attribute group's `{`. */
  readonly attributeGroups: Map<number, number>;
  readonly globals: Map<Key, { readonly isLocal: boolean; readonly position: number }>;
  /** Maps a metadata node's number to its index in `nodePositions`. */
  readonly nodeIndices: (number | undefined)[];
  /** The source offset after `=` in each numbered node. */
  readonly nodePositions: number[];
  readonly comdats: Map<ByteString, Comdat>;
  /** The strings assigned to `triple`, `datalayout` and `source_filename`. */
  readonly header: Map<string, ByteString>;
}

export function getTokenKey(lexer: Lexer): Key {
  const { kind } = lexer;
  const isNumber = kind === Token.LocalNumber || kind === Token.GlobalNumber || kind === Token.LabelNumber;
  return isNumber ? Number(lexer.number) : lexer.text;
}

export const isGlobalName = (kind: number): boolean => kind === Token.Global || kind === Token.GlobalNumber;
export const isLocalName = (kind: number): boolean => kind === Token.Local || kind === Token.LocalNumber;

const isLocalLinkage = (word: string): boolean => word === "internal" || word === "private";

export function readOutline(lexer: Lexer): Outline {
  const outline: Outline = {
    types: new Map(),
    attributeGroups: new Map(),
    globals: new Map(),
    nodeIndices: [],
    nodePositions: [],
    comdats: new Map(),
    header: new Map(),
  };
  lexer.seek(0);
  while (lexer.kind !== Token.End) {
    if (lexer.word === "define" || lexer.word === "declare") recordFunction(lexer, outline);
    else if (!skipBrackets(lexer)) recordAssignment(lexer, outline);
  }
  return outline;
}

function skipBrackets(lexer: Lexer): boolean {
  const { kind } = lexer;
  const opens = kind === Token.OpenParenthesis || kind === Token.OpenBracket || kind === Token.OpenBrace;
  if (opens) lexer.skipGroup();
  return opens;
}

function failRedefinition(lexer: Lexer, position: number): never {
  lexer.seek(position);
  lexer.fail(`'${lexer.getSpelling()}' is defined twice`);
}

function recordFunction(lexer: Lexer, { globals }: Outline): void {
  let isLocal = false;
  while (!isGlobalName(lexer.kind)) {
    if (lexer.kind === Token.End || lexer.kind === Token.Equals) return;
    isLocal ||= isLocalLinkage(lexer.word);
    if (!skipBrackets(lexer)) lexer.advance();
  }
  const key = getTokenKey(lexer);
  if (globals.has(key)) failRedefinition(lexer, lexer.start);
  globals.set(key, { isLocal, position: lexer.start });
}

/** Consumes at least one token. */
function recordAssignment(lexer: Lexer, outline: Outline): void {
  const { kind, start, word } = lexer;
  const key = getTokenKey(lexer);
  const number = Number(lexer.number);
  lexer.advance();
  if (!lexer.accept(Token.Equals)) return;
  if (isGlobalName(kind)) {
    if (outline.globals.has(key)) failRedefinition(lexer, start);
    outline.globals.set(key, { isLocal: isLocalLinkage(lexer.word), position: start });
  } else if (isLocalName(kind) && lexer.acceptWord("type")) {
    if (outline.types.has(key)) failRedefinition(lexer, start);
    outline.types.set(key, lexer.start);
  } else if (kind === Token.MetadataNumber) {
    if (outline.nodeIndices[number] !== undefined) failRedefinition(lexer, start);
    outline.nodeIndices[number] = outline.nodePositions.push(lexer.start) - 1;
  } else if (kind === Token.Comdat && lexer.acceptWord("comdat")) {
    const name = String(key);
    if (outline.comdats.has(name)) failRedefinition(lexer, start);
    outline.comdats.set(name, {
      name,
      selection: lexer.acceptOneOf(COMDAT_SELECTIONS) ?? lexer.failExpected("a comdat selection kind"),
    });
  } else if (kind === Token.AttributeGroup) outline.attributeGroups.set(number, lexer.start);
  else if (kind === Token.Word && lexer.kind === Token.String) outline.header.set(word, lexer.text);
}
