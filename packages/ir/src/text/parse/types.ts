import type { DataLayout } from "../../model/data-layout.ts";
import type { TypeId } from "../../model/ids.ts";
import { FLOAT_BITS, type FloatFormat, type StructType, type Type, type TypeTable } from "../../model/types.ts";
import { MAX_ADDRESS_SPACE, MAX_INTEGER_BITS, MAX_NESTING_DEPTH } from "../../support/limits.ts";
import { verifyType } from "../../verify/types.ts";
import { TypePrinter } from "../print/types.ts";
import { type Lexer, Token } from "./lexer.ts";
import { getTokenKey, isLocalName, type Key, type Outline } from "./outline.ts";
import { WordTable } from "./word-table.ts";

const PLAIN_TYPES = ["void", "label", "metadata", "token", "x86_amx"] as const;

/** A node in the trie of call signatures, keyed by the result type and then by each parameter type. */
interface SignatureNode {
  type: TypeId | undefined;
  readonly children: Map<TypeId, SignatureNode>;
}

const createSignatureNode = (): SignatureNode => ({ type: undefined, children: new Map() });

export class TypeParser {
  readonly #lexer: Lexer;
  readonly #types: TypeTable;
  readonly #layout: DataLayout;
  readonly #definitions: Outline["types"];
  readonly #keywords = new WordTable((word) => this.#getKeywordType(word));
  readonly #typesByText = new Map<string, TypeId>();
  readonly #signatures = new Map<TypeId, SignatureNode>();
  /** The value is undefined while the definition is being parsed. */
  readonly #named = new Map<Key, { readonly type: TypeId; readonly end: number } | undefined>();

  constructor(lexer: Lexer, types: TypeTable, layout: DataLayout, outline: Outline) {
    this.#lexer = lexer;
    this.#types = types;
    this.#layout = layout;
    this.#definitions = outline.types;
  }

  /** Formats `type` for an error message. */
  formatType(type: TypeId): string {
    return `'${new TypePrinter(this.#types).printAbbreviated(type)}'`;
  }

  parse(): TypeId {
    const lexer = this.#lexer;
    let type = this.#parseBase();
    for (;;) {
      if (lexer.kind === Token.OpenParenthesis) type = this.#parseFunction(type);
      else if (this.#isAtPointerSuffix()) {
        // A typed pointer such as `i32*`, which LLVM still reads as `ptr`.
        type = this.#types.pointer(this.parseAddressSpace(0));
        lexer.expect(Token.Star);
      } else return type;
    }
  }

  /** Parses an optional `addrspace(N)`; returns `fallback` if it is absent. */
  parseAddressSpace(fallback: number): number {
    const lexer = this.#lexer;
    if (!lexer.acceptWord("addrspace")) return fallback;
    lexer.expect(Token.OpenParenthesis);
    const addressSpace =
      lexer.kind === Token.String ? this.#parseSymbolicAddressSpace() : lexer.parseUnsigned(MAX_ADDRESS_SPACE);
    lexer.expect(Token.CloseParenthesis);
    return addressSpace;
  }

  /** Parses `%name = type ...`. */
  parseDefinition(): void {
    const lexer = this.#lexer;
    const key = getTokenKey(lexer);
    const { start } = lexer;
    lexer.advance();
    lexer.expect(Token.Equals);
    lexer.expectWord("type");
    lexer.seek(this.#resolve(key, start).end);
  }

  intern(type: Type, position: number): TypeId {
    const known = this.#types.count;
    const id = this.#types.intern(type);
    if (id < known) return id;
    if (this.#types.depth(id) > MAX_NESTING_DEPTH) this.#lexer.failTooDeep(position);
    const error = verifyType(this.#types, type);
    return error === undefined ? id : this.#lexer.fail(error, position);
  }

  /** Returns a call's function type. `explicitType` is either that type or only the result type. */
  getCallType(explicitType: TypeId, parameters: readonly TypeId[], position: number): TypeId {
    if (this.#types.get(explicitType).kind === "function") return explicitType;
    let signature = this.#signatures.getOrInsertComputed(explicitType, createSignatureNode);
    for (const parameter of parameters)
      signature = signature.children.getOrInsertComputed(parameter, createSignatureNode);
    return (signature.type ??= this.intern(
      { kind: "function", result: explicitType, parameters, variadic: false },
      position,
    ));
  }

  #isAtPointerSuffix(): boolean {
    return this.#lexer.kind === Token.Star || this.#lexer.word === "addrspace";
  }

  #parseSymbolicAddressSpace(): number {
    const { allocaAddressSpace: A, globalsAddressSpace: G, programAddressSpace: P } = this.#layout;
    const addressSpace = new Map(Object.entries({ A, G, P })).get(this.#lexer.text);
    if (addressSpace === undefined) this.#lexer.failExpected(`an address space: a number, "A", "G" or "P"`);
    this.#lexer.advance();
    return addressSpace;
  }

  #parseBase(): TypeId {
    const lexer = this.#lexer;
    const { kind, word, start } = lexer;
    if (lexer.acceptWord("ptr")) return this.#types.pointer(this.parseAddressSpace(0));
    if (kind === Token.Word && word !== "target") {
      const type = this.#keywords.get(lexer) as TypeId;
      lexer.advance();
      return type;
    }
    if (isLocalName(kind)) {
      const key = getTokenKey(lexer);
      lexer.advance();
      return this.#isAtPointerSuffix() ? this.#types.i8 : this.#resolve(key, start).type;
    }
    return this.#parseBracketed();
  }

  #parseBracketed(): TypeId {
    const lexer = this.#lexer;
    const { kind, start } = lexer;
    const read = (): TypeId => this.intern(this.#parseComposite(), start);
    if (kind === Token.Less) return lexer.readCached(this.#typesByText, kind, Token.Greater, read);
    return kind === Token.OpenBracket ? lexer.readCached(this.#typesByText, kind, Token.CloseBracket, read) : read();
  }

  #getKeywordType(word: string): TypeId {
    return this.intern(lookupTypeKeyword(word) ?? this.#lexer.failExpected("a type"), this.#lexer.start);
  }

  #parseNested(): TypeId {
    this.#lexer.enter();
    const type = this.parse();
    this.#lexer.leave();
    return type;
  }

  #parseComposite(): Type {
    const lexer = this.#lexer;
    if (lexer.accept(Token.OpenBracket)) return { kind: "array", ...this.#parseSequence(Token.CloseBracket) };
    if (lexer.accept(Token.OpenBrace)) return this.#parseStruct(false);
    if (lexer.acceptWord("target")) return this.#parseTarget();
    if (!lexer.accept(Token.Less)) lexer.failExpected("a type");
    if (lexer.accept(Token.OpenBrace)) return this.#parseStruct(true);
    const scalable = lexer.acceptWord("vscale");
    if (scalable) lexer.expectWord("x");
    return { kind: "vector", ...this.#parseSequence(Token.Greater), scalable };
  }

  #parseSequence(close: number): { element: TypeId; length: number } {
    const length = this.#lexer.parseUnsigned();
    this.#lexer.expectWord("x");
    const element = this.#parseNested();
    this.#lexer.expect(close);
    return { element, length };
  }

  #parseStruct(packed: boolean): StructType {
    const elements = this.#lexer.parseList(Token.CloseBrace, () => this.#parseNested());
    if (packed) this.#lexer.expect(Token.Greater);
    return { kind: "struct", elements, packed };
  }

  #parseTarget(): Type {
    const lexer = this.#lexer;
    const types: TypeId[] = [];
    const integers: number[] = [];
    lexer.expect(Token.OpenParenthesis);
    const name = lexer.parseString();
    while (lexer.accept(Token.Comma)) {
      if (lexer.kind === Token.Integer || integers.length > 0) integers.push(lexer.parseUnsigned(2 ** 32 - 1));
      else types.push(this.#parseNested());
    }
    lexer.expect(Token.CloseParenthesis);
    return { kind: "target", name, types, integers };
  }

  #parseFunction(result: TypeId): TypeId {
    const lexer = this.#lexer;
    const { start } = lexer;
    const parameters: TypeId[] = [];
    let variadic = false;
    lexer.advance();
    lexer.parseList(Token.CloseParenthesis, () => {
      if (variadic) lexer.failExpected("')' after '...'");
      variadic = lexer.accept(Token.Ellipsis);
      if (!variadic) parameters.push(this.#parseNested());
    });
    return this.intern({ kind: "function", result, parameters, variadic }, start);
  }

  #resolve(key: Key, use: number): { readonly type: TypeId; readonly end: number } {
    const known = this.#named.get(key);
    if (known) return known;
    const lexer = this.#lexer;
    const position = this.#definitions.get(key);
    if (position === undefined || this.#named.has(key)) {
      lexer.seek(use);
      return lexer.fail(
        `the type '${lexer.getSpelling()}' ${position === undefined ? "is not defined" : "contains itself"}`,
      );
    }
    this.#named.set(key, undefined);
    const resolved = lexer.readAt(position, () => ({ type: this.#parseBody(key), end: lexer.start }));
    this.#named.set(key, resolved);
    return resolved;
  }

  /** A definition that is not a struct is a type alias. */
  #parseBody(key: Key): TypeId {
    const lexer = this.#lexer;
    const { kind, start } = lexer;
    const identity = typeof key === "number" ? { name: "", serial: key } : { name: key };
    if (lexer.acceptWord("opaque")) {
      return this.intern({ kind: "struct", elements: [], packed: false, opaque: true, ...identity }, start);
    }
    if (kind !== Token.OpenBrace && kind !== Token.Less) return this.#parseNested();
    const type = this.#parseComposite();
    return this.intern(type.kind === "struct" ? { ...type, ...identity } : type, start);
  }
}

export function lookupTypeKeyword(word: string): Type | undefined {
  const kind = PLAIN_TYPES.find((plain) => plain === word);
  if (kind) return { kind };
  if (Object.hasOwn(FLOAT_BITS, word)) return { kind: "float", format: word as FloatFormat };
  if (!/^[ib]\d+$/.test(word)) return undefined;
  const bits = Math.min(Number(word.slice(1)), MAX_INTEGER_BITS + 1);
  return word.startsWith("b") ? { kind: "integer", bits, isByte: true } : { kind: "integer", bits };
}
