import type { IntegerRange } from "../../model/attributes.ts";
import { MAX_INTEGER_BITS } from "../../support/limits.ts";
import { throwMalformed } from "../errors.ts";
import type { Cursor } from "../stream/cursor.ts";

/** Reads an integer of `bits` bits from `count` sign-rotated 64-bit words, least significant first (readWideAPInt). */
export function readWideInteger(cursor: Cursor, start: number, count: number, bits: number): bigint {
  if (count === 1 && bits <= 64) return BigInt.asIntN(bits, cursor.getSigned(start));
  const words: string[] = [];
  for (let index = start; index < start + count; index++) {
    words.push(BigInt.asUintN(64, cursor.getSigned(index)).toString(16).padStart(16, "0"));
  }
  return BigInt.asIntN(bits, BigInt(`0x0${words.reverse().join("")}`));
}

/** Reads the operands of the current record sequentially. */
export class FieldReader {
  position: number;
  readonly cursor: Cursor;
  private text: string | undefined;

  constructor(cursor: Cursor, position = 0) {
    this.cursor = cursor;
    this.position = position;
  }

  get remaining(): number {
    return this.cursor.length - this.position;
  }

  next(): number {
    return this.cursor.at(this.position++);
  }

  /** Reads a length-prefixed string. */
  readCountedString(): string {
    const length = this.next() >>> 0;
    return this.cursor.getString(this.position, (this.position += length));
  }

  /** Reads a NUL-terminated string. A record holds many, so it is decoded once and sliced. */
  readCString(): string {
    this.text ??= this.cursor.getString();
    const start = this.position;
    const end = this.cursor.operands.indexOf(0, start);
    if (end < 0 || end >= this.cursor.length) throwMalformed(`unterminated string at operand ${start}`);
    this.position = end + 1;
    return this.text.slice(start, end);
  }

  readBitWidth(): number {
    const bits = this.next();
    return bits >= 1 && bits <= MAX_INTEGER_BITS ? bits : throwMalformed(`invalid range bit width ${bits}`);
  }

  /** As in LLVM's readConstantRange, bounds wider than 64 bits are preceded by their two word counts. */
  readConstantRange(bits: number): IntegerRange {
    const wordCountsIndex = this.position;
    if (bits > 64) this.next();
    const readBound = (count: number): bigint =>
      readWideInteger(this.cursor, (this.position += count) - count, count, bits);
    const lower = readBound(bits > 64 ? this.cursor.at(wordCountsIndex) >>> 0 : 1);
    return { lower, upper: readBound(bits > 64 ? this.cursor.getHighWord(wordCountsIndex) >>> 0 : 1) };
  }
}
