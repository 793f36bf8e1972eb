import type { Buffer } from "node:buffer";
import type { ByteString } from "../../model/byte-string.ts";

const MAX_SLOTS = 2 ** 13;

export const updateHash = (hash: number, byte: number): number => (Math.imul(hash, 31) + byte) & 0x3fffffff;

/** Caches recent names by hash, since creating a string costs far more than comparing a few bytes. */
export class NameCache {
  readonly #bytes: Buffer;
  readonly #names: ByteString[];
  /** The source offset of each cached name. */
  readonly #starts: Int32Array;

  constructor(bytes: Buffer) {
    const slots = Math.min(MAX_SLOTS, 2 ** (32 - Math.clz32(bytes.length >> 2)));
    this.#bytes = bytes;
    this.#names = Array<ByteString>(slots).fill("");
    this.#starts = new Int32Array(slots);
  }

  getText(start: number, end: number): ByteString {
    let hash = 0;
    for (let position = start; position < end; position++) hash = updateHash(hash, this.#bytes[position] as number);
    return this.getTextWithHash(start, end, hash);
  }

  /** Like `getText`, for a caller that has already computed `hash`. */
  getTextWithHash(start: number, end: number, hash: number): ByteString {
    const bytes = this.#bytes;
    const slot = (hash ^ (hash >> 13)) & (this.#starts.length - 1);
    const name = this.#names[slot] as ByteString;
    if (name.length === end - start) {
      let offset = start;
      for (
        let cachedOffset = this.#starts[slot] as number;
        offset < end && bytes[offset] === bytes[cachedOffset];
        cachedOffset++
      )
        offset++;
      if (offset === end) return name;
    }
    this.#starts[slot] = start;
    return (this.#names[slot] = bytes.toString("latin1", start, end));
  }
}
