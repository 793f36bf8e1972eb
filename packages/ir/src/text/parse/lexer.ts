import { Buffer } from "node:buffer";
import { type ByteString, toText } from "../../model/byte-string.ts";
import type { SkippedFeatureTable } from "../../model/skipped-features.ts";
import { InputError } from "../../support/errors.ts";
import { MAX_NESTING_DEPTH } from "../../support/limits.ts";
import { NameCache, updateHash } from "./names.ts";

/** The kind of a punctuation token is its character code. `text` excludes sigils, quotes and a label's colon. */
// oxfmt-ignore
export const Token = {
  End: 0, Word: 1, Label: 2, LabelNumber: 3, String: 4, Integer: 5, Float: 6,
  Local: 7, LocalNumber: 8, Global: 9, GlobalNumber: 10, Comdat: 11, Metadata: 12, MetadataNumber: 13,
  AttributeGroup: 14, DebugRecord: 15, Summary: 16, Ellipsis: 17,
  Exclamation: 33, OpenParenthesis: 40, CloseParenthesis: 41, Star: 42, Comma: 44, Colon: 58, Less: 60, Equals: 61,
  Greater: 62, OpenBracket: 91, CloseBracket: 93, OpenBrace: 123, Bar: 124, CloseBrace: 125,
} as const;

// oxfmt-ignore
const Byte = {
  LineFeed: 10, Return: 13, Quote: 34, Hash: 35, Dollar: 36, Percent: 37, Minus: 45, Slash: 47, Zero: 48, Semicolon: 59, At: 64,
  Backslash: 92, Caret: 94,
} as const;

const Class = { Other: 0, Space: 1, Punctuation: 2, Sign: 3, Digit: 4, Letter: 5 } as const;

function classifyCharacter(character: string): number {
  if (/[a-zA-Z_.$-]/.test(character)) return Class.Letter;
  if (/\d/.test(character)) return Class.Digit;
  if (" \t\r\n".includes(character)) return Class.Space;
  if (character === "+") return Class.Sign;
  return "()*,:<=>[]{|}".includes(character) ? Class.Punctuation : Class.Other;
}

/** The class of each byte. Classes from `Digit` up are name characters. */
const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => classifyCharacter(String.fromCharCode(byte)));
const NUMBER =
  /[-+](?:inf|qnan|s?nan\(0x[\da-fA-F]+\))|[-+]?0x[\da-fA-F]+\.[\da-fA-F]*[pP][-+]?\d+|[-+]?\d+\.\d*(?:[eE][-+]?\d+)?|0x[KLMHR]?[\da-fA-F]+|[-+]?\d+/y;
const MAX_FLOAT_LENGTH = 1200;
const MAX_SPELLING_LENGTH = 80;
const MAX_CACHED_TEXT_LENGTH = 1000;
/** The bytes that `skipGroup` must inspect: brackets, quotes and comment starters. */
const DELIMITERS = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number('()[]{}";/'.includes(String.fromCharCode(byte))),
);

/** Unrolled four times, since it scans every byte of every body. */
function findNextDelimiter(bytes: Uint8Array, start: number): number {
  const delimiters = DELIMITERS;
  const last = (bytes.length - 4) | 0;
  let at = start | 0;
  while (
    at <= last &&
    !(delimiters[bytes[at]!]! | delimiters[bytes[at + 1]!]! | delimiters[bytes[at + 2]!]! | delimiters[bytes[at + 3]!]!)
  ) {
    at += 4;
  }
  while (at < bytes.length && delimiters[bytes[at]!] === 0) at++;
  return at;
}

function unescapeString(text: ByteString): ByteString {
  if (!text.includes("\\")) return text;
  return text.replace(/\\(\\|[\da-fA-F]{2})/g, (_, code: string) =>
    code === "\\" ? code : String.fromCharCode(parseInt(code, 16)),
  );
}

/** Holds the current token in its fields, without allocating token objects. */
export class Lexer {
  kind: number = Token.End;
  /** The start offset of the current token. */
  start = 0;
  /** The end offset of the previous token. */
  previousEnd = 0;
  /** The keyword, if the token is one; otherwise empty. */
  word = "";
  text: ByteString = "";
  /** The hash of the last scanned name, and therefore of `word`. */
  hash = 0;
  /** A bigint only for an integer literal of more than 15 digits. */
  number: number | bigint = 0;
  readonly bytes: Buffer;
  readonly #file: string;
  readonly #skippedFeatures: SkippedFeatureTable;
  #position = 0;
  #depth = 0;
  readonly #names: NameCache;

  constructor(bytes: Uint8Array, file: string, skippedFeatures: SkippedFeatureTable) {
    this.#skippedFeatures = skippedFeatures;
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes = buffer.subarray(buffer.toString("utf8", 0, 3) === "\ufeff" ? 3 : 0);
    this.#file = file;
    this.#names = new NameCache(this.bytes);
  }

  fail(cause: string, position = this.start): never {
    const { bytes } = this;
    let line = 1;
    let lineStart = 0;
    for (let index = 0; index < position; index++) {
      if (bytes[index] === Byte.LineFeed || (bytes[index] === Byte.Return && bytes[index + 1] !== Byte.LineFeed)) {
        line++;
        lineStart = index + 1;
      }
    }
    throw new InputError(cause, `${this.#file}:${line}:${position - lineStart + 1}`);
  }

  /** Records that a part of the file is unknown to the parser and has been skipped. */
  skipFeature(description: ByteString, { affectsCode = true } = {}): void {
    const shortened = toText(description.slice(0, MAX_SPELLING_LENGTH)).replace(/\p{Cc}/gu, "?");
    this.#skippedFeatures.add({ file: this.#file, description: shortened, affectsCode });
  }

  failExpected(what: string): never {
    this.fail(`expected ${what}, found ${this.kind === Token.End ? "the end of the file" : `'${this.getSpelling()}'`}`);
  }

  /** The source text of the current token, truncated for a one-line message. */
  getSpelling(): string {
    const end = Math.min(this.#position, this.start + MAX_SPELLING_LENGTH);
    return toText(this.bytes.toString("latin1", this.start, end)).replace(/\p{Cc}/gu, "?");
  }

  /** The source text from `start` to the end of the previous token. */
  getTextSince(start: number): ByteString {
    return this.#names.getText(start, this.previousEnd);
  }

  seek(position: number): void {
    this.#position = position;
    this.advance();
  }

  /** Calls `read` at `position`, then restores the current token. */
  readAt<T>(position: number, read: () => T): T {
    const { start, previousEnd } = this;
    this.seek(position);
    const result = read();
    this.seek(start);
    this.previousEnd = previousEnd;
    return result;
  }

  /**
   * Calls `read` for the text up to the `close` that matches the next `open`, and caches the result in `known` by that
   * text. Code repeats a few vector types and constants very often.
   */
  readCached<T>(known: Map<ByteString, T>, open: number, close: number, read: () => T): T {
    const { bytes, start } = this;
    const limit = Math.min(bytes.length, start + MAX_CACHED_TEXT_LENGTH);
    let end = start;
    for (let depth = 0; end < limit;) {
      const byte = bytes[end++] as number;
      if (byte === open) depth++;
      else if (byte === close && --depth === 0) break;
    }
    if (end === limit) return read();
    const text = this.#names.getText(start, end);
    let result = known.get(text);
    if (result !== undefined) this.seek(end);
    else {
      result = read();
      if (this.previousEnd === end) known.set(text, result);
    }
    return result;
  }

  /** Tracks the nesting depth. Call `enter` and `leave` around each recursive parse. */
  enter(): void {
    if (++this.#depth > MAX_NESTING_DEPTH) this.failTooDeep();
  }

  leave(): void {
    this.#depth--;
  }

  failTooDeep(position = this.start): never {
    this.fail(`type, constant or metadata exceeds the maximum nesting depth of ${MAX_NESTING_DEPTH}`, position);
  }

  accept(kind: number): boolean {
    if (this.kind !== kind) return false;
    this.advance();
    return true;
  }

  expect(punctuation: number): void {
    if (!this.accept(punctuation)) this.failExpected(`'${String.fromCharCode(punctuation)}'`);
  }

  acceptWord(word: string): boolean {
    if (this.word !== word) return false;
    this.advance();
    return true;
  }

  expectWord(word: string): void {
    if (!this.acceptWord(word)) this.failExpected(`'${word}'`);
  }

  acceptOneOf<Word extends string>(words: readonly Word[]): Word | undefined {
    const found = words[words.indexOf(this.word as Word)];
    if (found !== undefined) this.advance();
    return found;
  }

  /** Consumes a token of `kind` and returns its text. `what` describes it in the error message. */
  expectToken(kind: number, what: string): ByteString {
    const { text } = this;
    if (!this.accept(kind)) this.failExpected(what);
    return text;
  }

  parseString(): ByteString {
    return this.expectToken(Token.String, "a quoted string");
  }

  parseInteger(): number | bigint {
    const { number } = this;
    if (!this.accept(Token.Integer)) this.failExpected("an integer");
    return number;
  }

  parseUnsigned(maximum = Number.MAX_SAFE_INTEGER): number {
    if (this.kind !== Token.Integer || this.number < 0 || this.number > maximum)
      this.failExpected(`a number from 0 to ${maximum}`);
    return Number(this.parseInteger());
  }

  /** Parses comma-separated items up to and including `close`. */
  parseList<T>(close: number, readItem: () => T): T[] {
    const items: T[] = [];
    if (this.accept(close)) return items;
    do items.push(readItem());
    while (this.accept(Token.Comma));
    if (!this.accept(close)) this.failExpected(`',' or '${String.fromCharCode(close)}'`);
    return items;
  }

  parseParenthesized<T>(read: () => T): T {
    this.expect(Token.OpenParenthesis);
    const result = read();
    this.expect(Token.CloseParenthesis);
    return result;
  }

  /** Skips from the current `(`, `[` or `{` past the matching bracket without tokenizing. */
  skipGroup(): void {
    const { bytes } = this;
    const { length } = bytes;
    const open: number[] = [];
    let position = this.start;
    do {
      position = findNextDelimiter(bytes, position);
      if (position >= length) this.#failUnterminated(open.pop() as number);
      const byte = bytes[position] as number;
      if (CLASSES[byte] === Class.Other) {
        if (byte === Byte.Quote) position = this.#findClosingQuote(position) + 1;
        else position = Math.max(this.#skipComment(position), position + 1);
        continue;
      }
      if (byte === Token.OpenParenthesis || byte === Token.OpenBracket || byte === Token.OpenBrace) open.push(position);
      else this.#checkBracketPair(open.pop() as number, position);
      position++;
    } while (open.length > 0);
    this.seek(position);
  }

  skipParentheses(): void {
    if (this.kind !== Token.OpenParenthesis) this.failExpected("'('");
    this.skipGroup();
  }

  advance(): void {
    const { bytes } = this;
    let position = (this.previousEnd = this.#position);
    this.word = "";
    for (;;) {
      if (position >= bytes.length) {
        this.start = position;
        return this.#finishToken(Token.End, position);
      }
      const byte = bytes[position] as number;
      const byteClass = CLASSES[byte];
      if (byteClass === Class.Space) {
        position++;
        continue;
      }
      this.start = position;
      if (byteClass === Class.Punctuation) return this.#finishToken(byte, position + 1);
      if (byteClass === Class.Letter && byte !== Byte.Dollar) return this.#scanWordOrLabel(position);
      if (byteClass === Class.Digit || byteClass === Class.Sign) return this.#scanNumberOrLabel(position);
      if (byte !== Byte.Semicolon && byte !== Byte.Slash) return this.#scanAfterSigil(byte, position + 1);
      position = this.#skipComment(position);
      if (position === this.start) this.#failUnexpectedByte();
    }
  }

  #finishToken(kind: number, end: number): void {
    this.kind = kind;
    this.#position = end;
  }

  #failUnexpectedByte(): never {
    const byte = this.bytes[this.start] as number;
    const isVisible = byte > 32 && byte < 127;
    this.fail(
      `unexpected ${isVisible ? `'${String.fromCharCode(byte)}'` : `byte 0x${byte.toString(16)}`} in LLVM IR text`,
    );
  }

  #checkBracketPair(opening: number, closing: number): void {
    // In ASCII, each closing bracket is one or two code points after its opening bracket.
    const distance = (this.bytes[closing] as number) - (this.bytes[opening] as number);
    if (distance === 1 || distance === 2) return;
    if (this.bytes[opening] !== Token.OpenBrace) this.#failUnterminated(opening);
    this.fail(`unmatched '${this.bytes.toString("latin1", closing, closing + 1)}'`, closing);
  }

  #failUnterminated(position: number): never {
    this.fail(`unterminated '${this.bytes.toString("latin1", position, position + 1)}'`, position);
  }

  #findClosingQuote(opening: number): number {
    const closing = this.bytes.indexOf(Byte.Quote, opening + 1);
    return closing >= 0 ? closing : this.#failUnterminated(opening);
  }

  /** Returns the end offset of the comment at `start`, or `start` if there is none. */
  #skipComment(start: number): number {
    const { bytes } = this;
    if (bytes[start] === Byte.Slash && bytes[start + 1] === Token.Star) {
      const end = bytes.indexOf("*/", start + 2);
      return end >= 0 ? end + 2 : this.fail("unterminated comment", start);
    }
    if (bytes[start] !== Byte.Semicolon) return start;
    let end = start;
    while (end < bytes.length && bytes[end] !== Byte.LineFeed && bytes[end] !== Byte.Return) end++;
    return end;
  }

  #getCharacterClass(position: number): number {
    return position < this.bytes.length ? (CLASSES[this.bytes[position] as number] as number) : Class.Other;
  }

  /** Scans name characters into `text` and returns the end offset. */
  #scanName(start: number): number {
    const { bytes } = this;
    const { length } = bytes;
    let end = start;
    let hash = 0;
    for (; end < length; end++) {
      const byte = bytes[end] as number;
      if ((CLASSES[byte] as number) < Class.Digit) break;
      hash = updateHash(hash, byte);
    }
    this.hash = hash;
    this.text = this.#names.getTextWithHash(start, end, hash);
    return end;
  }

  /** Scans digits into `number` and returns the end offset. */
  #scanDigits(start: number): number {
    const { bytes } = this;
    let end = start;
    let value = 0;
    for (; end < bytes.length; end++) {
      const digit = (bytes[end] as number) - Byte.Zero;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    this.number = end - start > 15 ? BigInt(this.bytes.toString("latin1", start, end)) : value;
    return end;
  }

  #scanWordOrLabel(start: number): void {
    const end = this.#scanName(start);
    const { text } = this;
    if (this.bytes[end] === Token.Colon) return this.#finishToken(Token.Label, end + 1);
    if (text.charCodeAt(0) < Byte.Zero)
      return text === "..." ? this.#finishToken(Token.Ellipsis, end) : this.#scanLiteral(start);
    if (text.charCodeAt(1) === Byte.Zero && /^[us]0x[\da-fA-F]+$/.test(text)) {
      const value = BigInt(text.slice(1));
      this.number = text.startsWith("u") ? value : BigInt.asIntN(value.toString(2).length, value);
      return this.#finishToken(Token.Integer, end);
    }
    if (text.charCodeAt(1) === Byte.Zero && /^f0x[\da-fA-F]+$/.test(text)) return this.#finishToken(Token.Float, end);
    this.word = text;
    this.#finishToken(Token.Word, end);
  }

  #scanNumberOrLabel(start: number): void {
    const digitsEnd = this.#scanDigits(start);
    if (this.#getCharacterClass(digitsEnd) < Class.Digit && digitsEnd > start) {
      if (this.bytes[digitsEnd] === Token.Colon) return this.#finishToken(Token.LabelNumber, digitsEnd + 1);
      return this.#finishToken(Token.Integer, digitsEnd);
    }
    const end = this.#scanName(start);
    if (this.bytes[end] === Token.Colon) this.#finishToken(Token.Label, end + 1);
    else this.#scanLiteral(start);
  }

  /** Scans a number with a sign, a decimal point or `0x`. Its name characters are already in `text`. */
  #scanLiteral(start: number): void {
    if (this.bytes[start] === Byte.Minus && this.text.length > 1) {
      const end = this.#scanDigits(start + 1);
      if (end === start + this.text.length) {
        this.number = -this.number || 0;
        return this.#finishToken(Token.Integer, end);
      }
    }
    const next = start + this.text.length;
    const mayContinue = this.#getCharacterClass(next) === Class.Sign || this.bytes[next] === Token.OpenParenthesis;
    const rest = mayContinue ? this.bytes.toString("latin1", start, start + MAX_FLOAT_LENGTH) : this.text;
    NUMBER.lastIndex = 0;
    this.text = NUMBER.exec(rest)?.[0] ?? this.#failUnexpectedByte();
    if (/[.xn]/.test(this.text)) return this.#finishToken(Token.Float, start + this.text.length);
    this.number = this.text.length > 15 ? BigInt(this.text) : Number(this.text) || 0;
    this.#finishToken(Token.Integer, start + this.text.length);
  }

  /** Scans a quoted string into `text` and returns the end offset. */
  #scanQuoted(opening: number): number {
    const closing = this.#findClosingQuote(opening);
    this.text = unescapeString(this.bytes.toString("latin1", opening + 1, closing));
    return closing + 1;
  }

  #scanAfterSigil(sigil: number, after: number): void {
    switch (sigil) {
      case Byte.Percent:
        return this.#scanReference(after, Token.Local, Token.LocalNumber);
      case Byte.At:
        return this.#scanReference(after, Token.Global, Token.GlobalNumber);
      case Token.Exclamation:
        return this.#scanMetadata(after);
      case Byte.Hash:
        return this.#scanReference(after, Token.DebugRecord, Token.AttributeGroup);
      case Byte.Caret:
        return this.#finishToken(Token.Summary, this.#scanDigits(after));
      case Byte.Dollar:
        if (this.bytes[this.#scanName(this.start)] === Token.Colon) return this.#scanWordOrLabel(this.start);
        return this.#scanReference(after, Token.Comdat, Token.Comdat);
      case Byte.Quote: {
        const end = this.#scanQuoted(this.start);
        return this.bytes[end] === Token.Colon
          ? this.#finishToken(Token.Label, end + 1)
          : this.#finishToken(Token.String, end);
      }
      default:
        this.#failUnexpectedByte();
    }
  }

  #scanReference(start: number, named: number, numbered: number): void {
    const byteClass = this.#getCharacterClass(start);
    if (byteClass === Class.Digit && named !== numbered) this.#finishToken(numbered, this.#scanDigits(start));
    else if (byteClass === Class.Letter) this.#finishToken(named, this.#scanName(start));
    else if (this.bytes[start] === Byte.Quote) this.#finishToken(named, this.#scanQuoted(start));
    else this.#failUnexpectedByte();
  }

  #scanMetadata(start: number): void {
    if (this.#getCharacterClass(start) === Class.Digit)
      return this.#finishToken(Token.MetadataNumber, this.#scanDigits(start));
    let end = this.#scanName(start);
    if (this.bytes[end] === Byte.Backslash) {
      while (this.bytes[end] === Byte.Backslash || this.#getCharacterClass(end) >= Class.Digit) end++;
      this.text = unescapeString(this.bytes.toString("latin1", start, end));
    }
    this.#finishToken(end > start ? Token.Metadata : Token.Exclamation, end);
  }
}
