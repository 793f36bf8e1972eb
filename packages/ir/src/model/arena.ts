/** Below this total length, each array has its own buffer, so freed memory can be reused. */
const SMALL_TOTAL_LENGTH = 2 ** 27;
const MAX_SLAB_LENGTH = 2 ** 28;
const MAX_CHUNK_LENGTH = 2 ** 18;

/**
 * Allocator for code that lives as long as the link. V8 marks the whole heap after every 64 MB of new buffers, which
 * makes a large link quadratic. Slabs that double the total size trigger few such collections, and their untouched
 * pages use no memory.
 */
export class Arena {
  /** The unused ends of the chunks that bodies are decoded into, one body at a time. */
  freeChunks: { readonly rows: Int32Array; readonly operands: Int32Array } = {
    rows: new Int32Array(),
    operands: new Int32Array(),
  };
  #total = 0;
  #slab = new Int32Array();
  #used = 0;

  /** Returns a larger copy of `chunk`, with at least `length` elements. Chunks grow with the link. */
  growChunk(chunk: Int32Array, length: number): Int32Array {
    const larger = this.allocate(Math.max(length, 2 * chunk.length, Math.min(this.#total, MAX_CHUNK_LENGTH)));
    larger.set(chunk);
    return larger;
  }

  /** Returns a zeroed array of `length` elements. */
  allocate(length: number): Int32Array {
    this.#total += length;
    if (this.#total < SMALL_TOTAL_LENGTH) return new Int32Array(length);
    if (this.#used + length > this.#slab.length) {
      this.#slab = new Int32Array(Math.max(length, Math.min(this.#total, MAX_SLAB_LENGTH)));
      this.#used = 0;
    }
    return this.#slab.subarray(this.#used, (this.#used += length));
  }
}
