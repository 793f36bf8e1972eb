import type { ByteString } from "../../model/byte-string.ts";
import type { Context } from "../../model/context.ts";
import type { ConstantId, SymbolId, TypeId } from "../../model/ids.ts";
import { assignSymbol, type ReadOptions } from "../../model/module.ts";
import { isTerminator, type Op, OP_NAMES } from "../../model/opcodes.ts";
import { type Lexer, Token } from "./lexer.ts";
import { getTokenKey, isGlobalName, isLocalName, type Key, type Outline } from "./outline.ts";
import type { TypeParser } from "./types.ts";

interface Entry {
  readonly symbol: SymbolId;
  /** Set by the definition or the first use, whichever comes first. */
  type?: TypeId;
  firstOccurrence?: number;
}

/** The globals of one file, keyed by their names or numbers in the text. */
export class GlobalNames {
  /** Intrinsics that are called but not declared, each with the type of its first call. */
  readonly undeclared = new Map<ByteString, TypeId>();
  readonly #lexer: Lexer;
  readonly #context: Context;
  readonly #typeParser: TypeParser;
  readonly #definitions: Outline["globals"];
  readonly #entries = new Map<Key, Entry>();
  readonly #blocks = new Map<number, Map<Key, number>>();

  constructor(lexer: Lexer, context: Context, typeParser: TypeParser, outline: Outline, options: ReadOptions) {
    this.#lexer = lexer;
    this.#context = context;
    this.#typeParser = typeParser;
    this.#definitions = outline.globals;
    for (const [key, { isLocal }] of outline.globals) {
      this.#entries.set(key, { symbol: assignSymbol(context, options, typeof key === "string" ? key : "", isLocal) });
    }
  }

  /** Parses a global's name as a pointer constant of `type`. */
  parseAddress(type: TypeId): ConstantId {
    return this.#context.constants.global(this.parseSymbol(type), type);
  }

  parseSymbol(type: TypeId): SymbolId {
    const lexer = this.#lexer;
    if (!isGlobalName(lexer.kind)) lexer.failExpected("the name of a global");
    const symbol = this.recordOccurrence(getTokenKey(lexer), type, lexer.start);
    lexer.advance();
    return symbol;
  }

  /** Records a use or the definition of `key` at `position`, and checks that `type` is consistent. */
  recordOccurrence(key: Key, type: TypeId, position: number): SymbolId {
    const entry = this.#entries.get(key) ?? this.#fail(position, "is not defined");
    if (entry.type === undefined) [entry.type, entry.firstOccurrence] = [type, position];
    else if (entry.type !== type) {
      const isDefinition = this.#definitions.get(key)?.position === position;
      const [actualType, used] = (isDefinition ? [type, entry.type] : [entry.type, type]).map((each) =>
        this.#typeParser.formatType(each),
      );
      this.#fail(
        isDefinition ? (entry.firstOccurrence ?? position) : position,
        `has the type ${actualType}, but is used as ${used}`,
      );
    }
    return entry.symbol;
  }

  /** Records a call to `key` if it is an undeclared intrinsic. */
  recordCall(key: Key, functionType: TypeId, position: number): void {
    if (typeof key !== "string" || !key.startsWith("llvm.") || this.#definitions.has(key)) return;
    this.#entries.getOrInsertComputed(key, () => ({ symbol: this.#context.symbols.internExternal(key) }));
    if (this.undeclared.getOrInsertComputed(key, () => functionType) !== functionType) {
      this.#fail(position, "is not declared, and is called with two different types");
    }
  }

  /** Parses the label in `blockaddress(@function, %label)` and returns its block index. */
  parseBlockIndex(functionKey: Key): number {
    const lexer = this.#lexer;
    const position = this.#definitions.get(functionKey)?.position ?? lexer.start;
    const blocks = this.#blocks.getOrInsertComputed(position, () => lexer.readAt(position, () => findBlocks(lexer)));
    const block =
      (isLocalName(lexer.kind) ? blocks.get(getTokenKey(lexer)) : undefined) ??
      lexer.failExpected("a block of the function");
    lexer.advance();
    return block;
  }

  #fail(position: number, predicate: string): never {
    const lexer = this.#lexer;
    lexer.seek(position);
    return lexer.fail(`'${lexer.getSpelling()}' ${predicate}`);
  }
}

/** Scans from a function's name. A label's block index is the number of terminators before it. */
function findBlocks(lexer: Lexer): Map<Key, number> {
  const blocks = new Map<Key, number>();
  let terminators = 0;
  while (lexer.kind !== Token.End && lexer.word !== "define" && lexer.word !== "declare") {
    if (lexer.kind === Token.Label || lexer.kind === Token.LabelNumber) blocks.set(getTokenKey(lexer), terminators);
    else if (isTerminator(OP_NAMES.indexOf(lexer.word) as Op)) terminators++;
    if (lexer.kind === Token.OpenParenthesis) lexer.skipGroup();
    else lexer.advance();
  }
  return blocks;
}
