import { type ByteString, toText } from "@lto-sim/ir";
import { INVALID_NAME, MAX_DEPTH } from "./nodes.ts";

export function isDigit(character: string): boolean {
  return character >= "0" && character <= "9";
}

/** A position in a mangled name, with the lexical productions of the grammar. */
export class Cursor {
  position = 0;
  readonly text: ByteString;
  #depth = 0;

  constructor(text: ByteString) {
    this.text = text;
  }

  fail(): never {
    throw INVALID_NAME;
  }

  /** Returns the empty string past the end. */
  peek(offset = 0): string {
    return this.text.charAt(this.position + offset);
  }

  /** Whether the character at `offset` is one of `characters`. */
  peekIsIn(characters: string, offset = 0): boolean {
    const character = this.peek(offset);
    return character !== "" && characters.includes(character);
  }

  accept(prefix: string): boolean {
    if (!this.text.startsWith(prefix, this.position)) return false;
    this.position += prefix.length;
    return true;
  }

  expect(prefix: string): void {
    if (!this.accept(prefix)) this.fail();
  }

  /** Consumes the next `length` characters if they are a key of `table`. */
  acceptKey<Value>(table: ReadonlyMap<string, Value>, length: number): Value | undefined {
    const value = table.get(this.text.slice(this.position, this.position + length));
    if (value !== undefined) this.position += length;
    return value;
  }

  /** `pattern` must be sticky. */
  acceptPattern(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text);
    if (match) this.position = pattern.lastIndex;
    return match;
  }

  /** Returns the empty string if no digit follows. */
  readDigits(): string {
    const start = this.position;
    while (isDigit(this.peek())) this.position++;
    return this.text.slice(start, this.position);
  }

  readSignedNumber(): string {
    return (this.accept("n") ? "-" : "") + (this.readDigits() || this.fail());
  }

  /** Reads an optional number in base `radix` and its `_`. An absent number is index 0, and `0` is index 1. */
  readIndex(radix: 10 | 36): number {
    const start = this.position;
    while (isDigit(this.peek()) || (radix === 36 && this.peek() >= "A" && this.peek() <= "Z")) this.position++;
    const digits = this.text.slice(start, this.position);
    this.expect("_");
    return digits === "" ? 0 : Number.parseInt(digits, radix) + 1;
  }

  /** Reads an identifier that is prefixed by its length in bytes. */
  readSourceName(): string {
    const length = Number(this.readDigits());
    if (length === 0 || this.position + length > this.text.length) this.fail();
    this.position += length;
    return toText(this.text.slice(this.position - length, this.position));
  }

  /** Calls `parseItem` until `terminator`, which it consumes. */
  readUntil<Item>(terminator: string, parseItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.accept(terminator)) items.push(parseItem());
    return items;
  }

  /** Enters a recursive production; `leave` must follow. */
  enter(): void {
    if (++this.#depth > MAX_DEPTH) this.fail();
  }

  leave<Result>(result: Result): Result {
    this.#depth--;
    return result;
  }
}
