import type { TupleTable } from "../../support/tuple-table.ts";
import { throwMalformed } from "../errors.ts";
import {
  type Abbreviation,
  ARRAY,
  BLOB,
  BLOCK_INFO_SET_BLOCK,
  CHAR6,
  CHAR6_ALPHABET,
  DEFINE_ABBREVIATION,
  END_BLOCK,
  ENTER_BLOCK,
  FIRST_ABBREVIATION,
  FIXED,
  LITERAL,
  TOP_LEVEL_ID_WIDTH,
  UNABBREVIATED,
  VBR,
} from "./format.ts";

/** Sentinels that `next` returns instead of a record code. */
export const END = -1;
export const SUB_BLOCK = -2;

/** Literal fields consume no bits, so without this limit a small file could encode a huge number of operands. */
const MAX_ABBREVIATION_FIELDS = 256;
/** V8 allocates a typed array of up to 64 bytes on its heap, which is much cheaper. */
const INITIAL_CAPACITY = 16;
const BITS_IN_CHAR6 = 6;
/** Reusable buffer for decoding short strings. */
const STRING_BUFFER = Buffer.alloc(256);

/** The extent of a block's contents, in 32-bit words. A cursor can open it at any later time. */
export interface Block {
  readonly id: number;
  readonly idWidth: number;
  readonly start: number;
  readonly end: number;
}

/** The contents of one file and the state that its cursors share. */
export class Bitstream {
  readonly words: Int32Array;
  /** BLOCKINFO abbreviations, by block ID. */
  readonly blockInfo = new Map<number, Abbreviation[]>();

  constructor(bytes: Uint8Array) {
    const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
    this.words = new Int32Array(aligned.buffer, aligned.byteOffset, aligned.length >>> 2);
  }

  /** Returns a pseudo-block that spans the stream after the magic number. */
  getTopLevelBlock(): Block {
    return { id: -1, idWidth: TOP_LEVEL_ID_WIDTH, start: 1, end: this.words.length };
  }
}

/** Returns the 32 bits at `position`. Bits past the end read as zero, and `Cursor.next` then rejects the record. */
function peekWord(words: Int32Array, base: number, position: number): number {
  const index = base + (position >>> 5);
  const shift = position & 31;
  return (words[index]! >>> shift) | ((words[index + 1]! << 1) << (31 - shift));
}

// The VBR chunk count is unpredictable, so these two functions decode VBR6, the most common width, without branches.

/** Returns the bit length of the VBR6 value at the start of `window`, or 0 if it has more than five chunks. */
function getVbr6Length(window: number): number {
  const lastChunks = ~window & 0x20820820;
  return 32 - Math.clz32(lastChunks & ~(lastChunks - 1));
}

function decodeVbr6(window: number, length: number): number {
  const bits = window & ((1 << length) - 1);
  return (
    (bits & 0x1f) | ((bits >> 1) & 0x3e0) | ((bits >> 2) & 0x7c00) | ((bits >> 3) & 0xf8000) | ((bits >> 4) & 0x1f00000)
  );
}

/**
 * Reads the records of one block at a time into reusable buffers. Each operand is stored as two 32-bit words, so a
 * BigInt is allocated only on request.
 */
export class Cursor {
  /** Low 32 bits of each operand of the current record. The array is reallocated when it grows. */
  operands = new Int32Array(INITIAL_CAPACITY);
  length = 0;
  /** Whether any operand may have nonzero high 32 bits. */
  isWide = false;
  /** The block that `next` skipped when it last returned SUB_BLOCK. */
  subBlock: Block;

  private high = new Int32Array(INITIAL_CAPACITY);
  private readonly stream: Bitstream;
  private readonly words: Int32Array;
  /**
   * `position` is a bit offset from word `base`, which advances after each sub-block so that `position` stays a Smi.
   */
  private base = 0;
  private position = 0;
  private endWord = 0;
  private idWidth = 0;
  private abbreviations: readonly Abbreviation[] = [];
  private blobStart = 0;
  private blobLength = 0;
  private blockInfoAbbreviations: Abbreviation[] | undefined = undefined;

  constructor(stream: Bitstream, block: Block) {
    this.stream = stream;
    this.words = stream.words;
    this.subBlock = block;
    this.open(block);
  }

  open(block: Block): this {
    this.base = block.start;
    this.position = 0;
    this.endWord = block.end;
    this.idWidth = block.idWidth;
    this.abbreviations = this.stream.blockInfo.get(block.id) ?? [];
    return this;
  }

  /** Frees what a long record needed, for a cursor that is retained. The current record is lost. */
  shrinkBuffers(): void {
    if (this.operands.length === INITIAL_CAPACITY) return;
    this.operands = new Int32Array(INITIAL_CAPACITY);
    this.high = new Int32Array(INITIAL_CAPACITY);
    this.length = 0;
  }

  get bitsLeft(): number {
    return (this.endWord - this.base) * 32 - this.position;
  }

  /** Bit offset for `seek`. Valid only in a block without sub-blocks. */
  get offset(): number {
    return this.position;
  }

  seek(offset: number): void {
    this.position = offset;
  }

  /** Advances to the next record and returns its code, END, or SUB_BLOCK after skipping a nested block. */
  next(): number {
    for (;;) {
      const id = this.readFixed(this.idWidth);
      let code: number;
      if (id >= FIRST_ABBREVIATION) code = this.readAbbreviated(id);
      else if (id === UNABBREVIATED) code = this.readUnabbreviated();
      else if (id === DEFINE_ABBREVIATION) {
        this.defineAbbreviation();
        continue;
      } else if (id === ENTER_BLOCK) return this.skipSubBlock();
      else if (id === END_BLOCK && this.bitsLeft >= 0 && this.bitsLeft < 32) return END;
      else throwMalformed("END_BLOCK does not match the declared block length");
      if (code < 0 || this.base + (this.position >>> 5) >= this.endWord)
        throwMalformed("record extends past its block");
      return code;
    }
  }

  /** Like `next`, but ignores sub-blocks. */
  nextRecord(): number {
    let code = this.next();
    while (code === SUB_BLOCK) code = this.next();
    return code;
  }

  /** Returns the low 32 bits of operand `index`; throws if the record is too short. */
  at(index: number): number {
    if (index >= this.length) throwMalformed("record has too few operands");
    return this.operands[index]!;
  }

  /** Returns operand `index`, or 0 if an older writer omitted it. */
  getOptional(index: number): number {
    return index < this.length ? this.operands[index]! : 0;
  }

  getHighWord(index: number): number {
    return this.isWide ? this.high[index]! : 0;
  }

  /** Returns the unsigned 64-bit operand `index` as a number, exact up to 2^53. */
  getNumber(index: number): number {
    return (this.at(index) >>> 0) + (this.getHighWord(index) >>> 0) * 2 ** 32;
  }

  getBigInt(index: number): bigint {
    const low = BigInt(this.at(index) >>> 0);
    return this.isWide ? (BigInt(this.high[index]! >>> 0) << 32n) | low : low;
  }

  /** Decodes operand `index`, whose lowest bit is the sign (decodeSignRotatedValue). */
  getSigned(index: number): bigint {
    const rotated = this.getBigInt(index);
    if (rotated === 1n) return -(1n << 63n);
    return rotated & 1n ? -(rotated >> 1n) : rotated >> 1n;
  }

  /** Returns the low 32 bits of the operands from `start` to `end`. */
  getOperands(start = 0, end = this.length): number[] {
    const list: number[] = [];
    for (let index = start; index < end; index++) list.push(this.operands[index]!);
    return list;
  }

  /** Returns an index into `table` that identifies the operands from `start` on. */
  internOperands(table: TupleTable, start: number): number {
    const low = table.intern(this.operands, start, this.length);
    const high = this.isWide ? table.intern(this.high, start, this.length) : -1;
    return table.intern(Int32Array.of(low, high), 0, 2);
  }

  /** Returns the operands from `start` to `end` as a byte string. */
  getString(start = 0, end = this.length): string {
    if (start > end || end > this.length) throwMalformed("string extends past its record");
    const bytes = end - start <= STRING_BUFFER.length ? STRING_BUFFER : Buffer.allocUnsafe(end - start);
    for (let index = start; index < end; index++) bytes[index - start] = this.operands[index]!;
    return bytes.toString("latin1", 0, end - start);
  }

  /** Returns the current record's blob without copying it. */
  getBlob(): Buffer {
    return Buffer.from(this.words.buffer, this.words.byteOffset + this.blobStart * 4, this.blobLength);
  }

  /** Reads the open block as BLOCKINFO, which defines abbreviations for other blocks. */
  readBlockInfo(): void {
    this.blockInfoAbbreviations = [];
    for (let code = this.nextRecord(); code !== END; code = this.nextRecord()) {
      if (code !== BLOCK_INFO_SET_BLOCK) continue;
      this.blockInfoAbbreviations = [];
      this.stream.blockInfo.set(this.at(0), this.blockInfoAbbreviations);
    }
    this.blockInfoAbbreviations = undefined;
  }

  private readFixed(width: number): number {
    const value = peekWord(this.words, this.base, this.position) & (-1 >>> (32 - width));
    this.position += width;
    return value;
  }

  /** Reads a VBR value below 2^31 with chunks of `width` bits. */
  readVbr(width: number): number {
    const continuationBit = 1 << (width - 1);
    let value = 0;
    for (let shift = 0; shift < 31; shift += width - 1) {
      const chunk = this.readFixed(width);
      value |= (chunk & (continuationBit - 1)) << shift;
      if ((chunk & continuationBit) === 0 && value >= 0) return value;
    }
    return throwMalformed("VBR value exceeds 31 bits");
  }

  /** Reads a VBR value of up to 64 bits into operand `index`. */
  private readVbr64(width: number, index: number): void {
    const continuationBit = 1 << (width - 1);
    let low = 0;
    let high = 0;
    for (let shift = 0; shift < 64; shift += width - 1) {
      const chunk = this.readFixed(width);
      const bits = chunk & (continuationBit - 1);
      if (shift >= 32) high |= bits << (shift - 32);
      else {
        low |= bits << shift;
        high |= (bits >>> 1) >>> (31 - shift);
      }
      if ((chunk & continuationBit) !== 0) continue;
      this.operands[index] = low;
      if (high !== 0) {
        this.high[index] = high;
        this.isWide = true;
      }
      return;
    }
    throwMalformed("VBR value exceeds 64 bits");
  }

  /** Reads `count` VBR6 operands, the most common encoding. The fast path handles values within one 32-bit window. */
  private readVbr6Operands(start: number, count: number): void {
    const { words, base, operands } = this;
    let position = this.position;
    for (let index = start; index < start + count; index++) {
      const window = peekWord(words, base, position);
      const bitCount = getVbr6Length(window);
      if (bitCount !== 0) {
        operands[index] = decodeVbr6(window, bitCount);
        position += bitCount;
      } else {
        this.position = position;
        this.readVbr64(6, index);
        position = this.position;
      }
    }
    this.position = position;
  }

  private clearWide(): void {
    this.high.fill(0, 0, this.length + 1);
    this.isWide = false;
  }

  /** Reserves capacity for `count` operands after the first `retainedCount`; throws if the block cannot hold them. */
  private reserveOperands(retainedCount: number, count: number, bitsPerOperand: number): void {
    if (count * bitsPerOperand > this.bitsLeft) throwMalformed("record extends past its block");
    if (retainedCount + count < this.operands.length) return;
    const operands = new Int32Array((retainedCount + count) * 2);
    const high = new Int32Array(operands.length);
    operands.set(this.operands.subarray(0, retainedCount));
    high.set(this.high.subarray(0, retainedCount));
    this.operands = operands;
    this.high = high;
  }

  private readUnabbreviated(): number {
    if (this.isWide) this.clearWide();
    const code = this.readVbr6();
    const length = this.readVbr6();
    if (length >= this.operands.length) this.reserveOperands(0, length, 6);
    this.readVbr6Operands(0, length);
    this.length = length;
    return code;
  }

  /** Equivalent to `readVbr(6)`, with a fast path for up to five chunks. */
  readVbr6(): number {
    const window = peekWord(this.words, this.base, this.position);
    const bitCount = getVbr6Length(window);
    if (bitCount === 0) return this.readVbr(6);
    this.position += bitCount;
    return decodeVbr6(window, bitCount);
  }

  private readAbbreviated(id: number): number {
    const fields = this.abbreviations[id - FIRST_ABBREVIATION] ?? throwMalformed(`undefined abbreviation ID ${id}`);
    if (this.isWide) this.clearWide();
    if (fields.length >= this.operands.length) this.reserveOperands(0, fields.length, 0);
    let code = fields[1]!;
    if (fields[0] !== LITERAL) {
      this.readElements(fields[0]!, code, 0, 1);
      code = this.operands[0]!;
    }
    const { words, base, operands } = this;
    let position = this.position;
    let length = 0;
    for (let field = 2; field < fields.length; field += 2) {
      const encoding = fields[field]!;
      const width = fields[field + 1]!;
      const window = peekWord(words, base, position);
      const bitCount = encoding === VBR && width === 6 ? getVbr6Length(window) : 0;
      const value = window & (-1 >>> (32 - width));
      if (bitCount !== 0) {
        operands[length++] = decodeVbr6(window, bitCount);
        position += bitCount;
      } else if (encoding === FIXED || (encoding === VBR && value >>> (width - 1) === 0)) {
        // A single-chunk VBR value decodes like a fixed-width value.
        operands[length++] = value;
        position += width;
      } else if (encoding === LITERAL) operands[length++] = width;
      else {
        this.position = position;
        if (encoding === ARRAY) {
          this.readArray(fields[field + 2]!, fields[field + 3]!, length);
          return code;
        }
        if (encoding === BLOB) this.skipBlob();
        else this.readElements(encoding, width, length++, 1);
        position = this.position;
      }
    }
    this.position = position;
    this.length = length;
    return code;
  }

  /** An array is always the last field of its record. */
  private readArray(encoding: number, width: number, start: number): void {
    const count = this.readVbr6();
    if (start + count >= this.operands.length) this.reserveOperands(start, count, width);
    this.readElements(encoding, width, start, count);
    this.length = start + count;
  }

  private readElements(encoding: number, width: number, start: number, count: number): void {
    if (encoding === VBR && width === 6) return this.readVbr6Operands(start, count);
    const end = start + count;
    if (encoding === VBR) {
      for (let index = start; index < end; index++) this.readVbr64(width, index);
      return;
    }
    const { words, base, operands } = this;
    const mask = -1 >>> (32 - width);
    let position = this.position;
    for (let index = start; index < end; index++, position += width) {
      const value = peekWord(words, base, position) & mask;
      operands[index] = encoding === CHAR6 ? CHAR6_ALPHABET.charCodeAt(value) : value;
    }
    this.position = position;
  }

  private getNextWordIndex(): number {
    return this.base + ((this.position + 31) >>> 5);
  }

  private skipBlob(): void {
    this.blobLength = this.readVbr(6);
    this.blobStart = this.getNextWordIndex();
    const end = this.blobStart + Math.ceil(this.blobLength / 4);
    if (end > this.endWord) throwMalformed(`blob of ${this.blobLength} bytes extends past its block`);
    this.position = (end - this.base) * 32;
  }

  private skipSubBlock(): number {
    const id = this.readVbr(8);
    const idWidth = this.readVbr(4);
    const start = this.getNextWordIndex() + 1;
    const end = start + (this.words[start - 1]! >>> 0);
    if (end > this.endWord)
      throwMalformed(end > this.words.length ? "unexpected end of file" : `block ${id} extends past its parent`);
    if (idWidth < TOP_LEVEL_ID_WIDTH || idWidth > 31) throwMalformed(`invalid abbreviation ID width ${idWidth}`);
    this.subBlock = { id, idWidth, start, end };
    this.base = end;
    this.position = 0;
    return SUB_BLOCK;
  }

  private defineAbbreviation(): void {
    const count = this.readVbr(5);
    if (count === 0 || count > MAX_ABBREVIATION_FIELDS) throwMalformed(`invalid abbreviation operand count ${count}`);
    const fields: number[] = [];
    while (fields.length < count * 2) this.readField(fields);
    checkAbbreviation(fields);
    if (this.blockInfoAbbreviations) this.blockInfoAbbreviations.push(fields);
    else if (this.abbreviations.length < 2 ** Math.min(this.idWidth, 10)) {
      this.abbreviations = [...this.abbreviations, fields];
    }
  }

  private readField(fields: number[]): void {
    if (this.readFixed(1) === 1) {
      fields.push(LITERAL, this.readVbr(8));
      return;
    }
    const encoding = this.readFixed(3);
    if (encoding < FIXED || encoding > BLOB) throwMalformed(`invalid abbreviation encoding ${encoding}`);
    const hasWidth = encoding === FIXED || encoding === VBR;
    const width = hasWidth ? this.readVbr(5) : BITS_IN_CHAR6;
    if (width > 32 || (encoding === VBR && width === 1)) throwMalformed(`invalid abbreviation operand width ${width}`);
    // A zero-width field is a literal zero.
    fields.push(width === 0 ? LITERAL : encoding, width);
  }
}

/** Checks that the record code is scalar, and that an array is followed only by a non-literal element encoding. */
function checkAbbreviation(fields: Abbreviation): void {
  for (let field = 0; field < fields.length; field += 2) {
    const encoding = fields[field];
    if (encoding !== ARRAY && encoding !== BLOB) continue;
    const element = fields[field + 2];
    const hasElement = field + 4 === fields.length && (element === FIXED || element === VBR || element === CHAR6);
    if (field === 0 || (encoding === ARRAY && !hasElement))
      throwMalformed("invalid array or blob operand in abbreviation");
  }
}
