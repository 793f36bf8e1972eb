import { sumBy } from "../../support/collections.ts";
import {
  type Abbreviation,
  ARRAY,
  BLOB,
  DEFINE_ABBREVIATION,
  END_BLOCK,
  ENTER_BLOCK,
  FIXED,
  LITERAL,
  TOP_LEVEL_ID_WIDTH,
  UNABBREVIATED,
  VBR,
} from "./format.ts";

/** An unsigned operand of up to 64 bits. A negative 32-bit number is interpreted as unsigned. */
export type Operand = number | bigint;

export type AbbreviationOp = readonly [encoding: number, value: number];
export const createLiteralOp = (value: number): AbbreviationOp => [LITERAL, value];
export const createFixedOp = (width: number): AbbreviationOp => [FIXED, width];
export const createVbrOp = (width: number): AbbreviationOp => [VBR, width];
export const createArrayOps = (element: AbbreviationOp): AbbreviationOp[] => [[ARRAY, 0], element];
export const createBlobOp = (): AbbreviationOp => [BLOB, 0];
export const createAbbreviation = (...fields: AbbreviationOp[]): Abbreviation => fields.flat();

/** VBR6 bit length of a 32-bit value, indexed by its count of leading zeros. */
const CHUNK_BITS = Uint8Array.from({ length: 33 }, (_, zeros) => 6 * Math.max(1, Math.ceil((32 - zeros) / 5)));

/** Splits `value`, which is below 2^20, into VBR6 chunks without continuation bits. */
const spreadVbr6Chunks = (value: number): number =>
  (value & 0x1f) | ((value & 0x3e0) << 1) | ((value & 0x7c00) << 2) | ((value & 0xf8000) << 3);

const OPERAND_BUFFER = new Int32Array(256);

/** Maximum `width` of `storeBits`, which must also hold up to 7 pending bits. */
const MAX_STORE_BITS = 24;

/**
 * Appends bits, records and blocks to a growable buffer. Each store writes a full word at the first incomplete byte,
 * which avoids an unpredictable branch on whether the word is full.
 */
export class BitWriter {
  private bytes = new Uint8Array(4096);
  private view = new DataView(this.bytes.buffer);
  private byteCount = 0;
  private pending = 0;
  private pendingBits = 0;
  private idWidth: number;

  /** `idWidth` is the abbreviation ID width of the block that the output will be appended to. */
  constructor(idWidth = TOP_LEVEL_ID_WIDTH) {
    this.idWidth = idWidth;
  }

  /** `value` must fit in `width` bits, and `width` must not exceed 32. */
  emitFixed(value: number, width: number): void {
    if (width <= MAX_STORE_BITS) return this.storeBits(value, width);
    this.storeBits(value & 0xffff, 16);
    this.storeBits(value >>> 16, width - 16);
  }

  private storeBits(value: number, width: number): void {
    this.reserve(0);
    const word = this.pending | (value << this.pendingBits);
    const bits = this.pendingBits + width;
    this.view.setInt32(this.byteCount, word, true);
    this.byteCount += bits >> 3;
    this.pending = word >> (bits & ~7);
    this.pendingBits = bits & 7;
  }

  /** Emits `value` as an unsigned 32-bit VBR with chunks of `width` bits. */
  emitVbr(value: number, width: number): void {
    const continuationBit = 1 << (width - 1);
    let rest = value | 0;
    while ((rest & -continuationBit) !== 0) {
      this.storeBits((rest & (continuationBit - 1)) | continuationBit, width);
      rest >>>= width - 1;
    }
    this.storeBits(rest, width);
  }

  /** Emits a record whose abbreviation `id` is a literal code and a VBR6 array. This is the writer's hot path. */
  emitAbbreviatedArray(id: number, values: Int32Array, length: number): void {
    if (length < 32) this.storeBits(id | (length << this.idWidth), this.idWidth + 6);
    else {
      this.emitAbbreviationId(id);
      this.emitVbr(length, 6);
    }
    this.emitVbr6Values(values, length);
  }

  /** Emits an unabbreviated record with the first `length` elements of `values`. */
  emitUnabbreviatedArray(code: number, values: Int32Array, length: number): void {
    this.emitUnabbreviatedHeader(code, length);
    this.emitVbr6Values(values, length);
  }

  private emitVbr6Values(values: Int32Array, length: number): void {
    // A 32-bit value needs at most 7 chunks, which fit in 6 bytes.
    this.reserve(6 * length);
    const { view } = this;
    let { byteCount, pending, pendingBits } = this;
    for (let index = 0; index < length; index++) {
      let rest = values[index]!;
      if (rest >>> 20 !== 0) {
        pending |= (spreadVbr6Chunks(rest) | 0x820820) << pendingBits;
        view.setInt32(byteCount, pending, true);
        byteCount += 3;
        pending >>= 24;
        rest >>>= 20;
      }
      const width = CHUNK_BITS[Math.clz32(rest)]!;
      pending |= (spreadVbr6Chunks(rest) | (0x20820 >> (24 - width))) << pendingBits;
      pendingBits += width;
      view.setInt32(byteCount, pending, true);
      byteCount += pendingBits >> 3;
      pending >>= pendingBits & ~7;
      pendingBits &= 7;
    }
    this.byteCount = byteCount;
    this.pending = pending;
    this.pendingBits = pendingBits;
  }

  emitOperand(value: Operand): void {
    if (typeof value === "number" && value < 2 ** 32) return this.emitVbr(value, 6);
    let rest = BigInt(value);
    for (; rest >= 1n << 32n; rest >>= 5n) this.emitFixed(Number(rest & 31n) | 32, 6);
    this.emitVbr(Number(rest), 6);
  }

  /** Starts a record with abbreviation `id`; the caller emits its fields. */
  emitAbbreviationId(id: number): void {
    this.storeBits(id, this.idWidth);
  }

  private emitUnabbreviatedHeader(code: number, length: number): void {
    if ((code | length) < 32)
      return this.storeBits(UNABBREVIATED | ((code | (length << 6)) << this.idWidth), this.idWidth + 12);
    this.storeBits(UNABBREVIATED, this.idWidth);
    this.emitVbr(code, 6);
    this.emitVbr(length, 6);
  }

  emitRecord(code: number, operands: ArrayLike<Operand>): void {
    this.emitUnabbreviatedHeader(code, operands.length);
    // Operands that fit in 32 bits are batched for `emitVbr6Values`.
    let count = 0;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index]!;
      const isNarrow = typeof operand === "number" && operand < 2 ** 32;
      if (isNarrow) OPERAND_BUFFER[count++] = operand;
      if (isNarrow && count < OPERAND_BUFFER.length) continue;
      this.emitVbr6Values(OPERAND_BUFFER, count);
      count = 0;
      if (!isNarrow) this.emitOperand(operand);
    }
    this.emitVbr6Values(OPERAND_BUFFER, count);
  }

  /** Emits a record in which each byte of a string in `parts` is one operand. */
  emitStringRecord(code: number, parts: readonly (Operand | string)[]): void {
    this.emitUnabbreviatedHeader(
      code,
      sumBy(parts, (part) => (typeof part === "string" ? part.length : 1)),
    );
    for (const part of parts) {
      if (typeof part !== "string") this.emitOperand(part);
      else for (let index = 0; index < part.length; index++) this.emitCharacter(part.charCodeAt(index));
    }
  }

  private emitCharacter(code: number): void {
    if (code < 32) this.storeBits(code, 6);
    else this.storeBits(spreadVbr6Chunks(code) | 32, 12);
  }

  /** Emits `text` as an array field of fixed 8-bit elements. */
  emitByteArray(text: string): void {
    this.emitVbr(text.length, 6);
    this.reserve(text.length);
    const { bytes, byteCount, pendingBits } = this;
    let { pending } = this;
    for (let index = 0; index < text.length; index++) {
      pending |= text.charCodeAt(index) << pendingBits;
      bytes[byteCount + index] = pending;
      pending >>= 8;
    }
    this.byteCount += text.length;
    this.pending = pending;
  }

  emitBlob(bytes: Uint8Array): void {
    this.emitVbr(bytes.length, 6);
    this.alignToWord();
    this.appendBytes(bytes);
  }

  /** Appends `bytes` and pads to a word boundary. The stream must be word-aligned, as it is after a block. */
  appendBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.byteCount);
    this.byteCount += bytes.length;
    this.alignToWord();
  }

  emitAbbreviation(fields: Abbreviation): void {
    this.emitFixed(DEFINE_ABBREVIATION, this.idWidth);
    this.emitVbr(fields.length / 2, 5);
    for (let field = 0; field < fields.length; field += 2) {
      const encoding = fields[field]!;
      this.emitFixed(encoding === LITERAL ? 1 : 0, 1);
      if (encoding === LITERAL) this.emitVbr(fields[field + 1]!, 8);
      else this.emitFixed(encoding, 3);
      if (encoding === FIXED || encoding === VBR) this.emitVbr(fields[field + 1]!, 5);
    }
  }

  /** Emits block `id`, calling `writeContents` for its contents. */
  emitBlock(id: number, idWidth: number, writeContents: () => void): void {
    const outerIdWidth = this.idWidth;
    this.emitFixed(ENTER_BLOCK, outerIdWidth);
    this.emitVbr(id, 8);
    this.emitVbr(idWidth, 4);
    this.alignToWord();
    this.emitFixed(0, 32);
    const start = this.byteCount;
    this.idWidth = idWidth;
    writeContents();
    this.emitFixed(END_BLOCK, idWidth);
    this.alignToWord();
    this.view.setInt32(start - 4, (this.byteCount - start) / 4, true);
    this.idWidth = outerIdWidth;
  }

  /** Returns the output, padded to a word boundary. */
  finish(): Uint8Array {
    this.alignToWord();
    return this.bytes.subarray(0, this.byteCount);
  }

  private alignToWord(): void {
    this.emitFixed(0, -(8 * (this.byteCount & 3) + this.pendingBits) & 31);
  }

  /** Reserves capacity for `byteCount` more bytes plus one 32-bit store. */
  reserve(byteCount: number): void {
    if (this.byteCount + byteCount + 4 > this.bytes.length) this.growBuffer(byteCount);
  }

  private growBuffer(byteCount: number): void {
    const bytes = new Uint8Array(2 * this.bytes.length + byteCount);
    bytes.set(this.bytes.subarray(0, this.byteCount));
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }
}
