import { InputError } from "../support/errors.ts";

/** Equal to PATH_MAX. */
const MAX_NAME_BYTES = 4096;

/** Bounds-checked reader over a byte range of a file. Integers are little-endian. */
export class BinaryReader {
  readonly file: string;
  readonly bytes: Buffer;

  constructor(file: string, bytes: Uint8Array) {
    this.file = file;
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get length(): number {
    return this.bytes.length;
  }

  createError(message: string): InputError {
    return new InputError(message, this.file);
  }

  /** `magic` is a Latin-1 byte string. */
  startsWith(magic: string): boolean {
    return this.bytes.toString("latin1", 0, magic.length) === magic;
  }

  /** Returns a reader for `size` bytes at `offset`. `description` names the range in the out-of-bounds error. */
  slice(offset: number, size: number, description: string): BinaryReader {
    if (offset + size > this.length)
      throw this.createError(
        `truncated or corrupt: ${description} ends at offset ${offset + size} of ${this.length} bytes`,
      );
    return new BinaryReader(this.file, this.bytes.subarray(offset, offset + size));
  }

  sliceFrom(offset: number, description: string): BinaryReader {
    return this.slice(offset, Math.max(0, this.length - offset), description);
  }

  /** Callers read integers only from a `slice` of known size, which has checked the bounds. */
  readUint16(offset: number): number {
    return this.bytes.readUInt16LE(offset);
  }

  readUint32(offset: number): number {
    return this.bytes.readUInt32LE(offset);
  }

  /** Inexact above 2^53, which exceeds any valid offset or size. */
  readUint64(offset: number): number {
    return this.readUint32(offset) + this.readUint32(offset + 4) * 2 ** 32;
  }

  /** Reads the string from `offset` to `terminator`, which must occur within `MAX_NAME_BYTES`. */
  readString(offset: number, description: string, terminator = "\0"): string {
    const length = this.bytes.subarray(offset, offset + MAX_NAME_BYTES).indexOf(terminator);
    if (length < 0) throw this.createError(`corrupt: unterminated ${description} at offset ${offset}`);
    return this.bytes.toString("utf8", offset, offset + length);
  }
}
