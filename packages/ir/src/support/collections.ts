/** Returns a function that calls `compute` on first use and caches the result. */
export function createLazy<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

export function sumBy<T>(items: Iterable<T>, getValue: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += getValue(item);
  return sum;
}

/** Returns a copy of `array` with capacity for at least `length` elements. */
export function growArray(array: Int32Array, length: number): Int32Array {
  const larger = new Int32Array(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}

/** A buffer that successive operations reuse. A new allocation would cause a page fault every 4 KB. */
export class ReusableBuffer {
  #storage = new Int32Array();

  /** Returns `length` uninitialized elements, valid until the next call. */
  take(length: number): Int32Array {
    if (this.#storage.length < length) this.#storage = new Int32Array(Math.max(length, 2 * this.#storage.length));
    return this.#storage.subarray(0, length);
  }
}

/** Returns a function that caches `compute` by its argument. Consecutive calls mostly repeat it, which skips the lookup. */
export function memoizeWeakly<Key extends object, T>(compute: (key: Key) => T): (key: Key) => T {
  const cache = new WeakMap<Key, T>();
  let latestKey: Key | undefined;
  let latestValue: T;
  return (key) => {
    if (key !== latestKey) latestValue = cache.get(key) ?? cache.getOrInsertComputed(key, compute);
    latestKey = key;
    return latestValue;
  };
}

const SLAB_LENGTH = 2 ** 14;
let slab = new Int32Array();
let slabUsed = 0;

/** Returns a zeroed array. Small arrays share a slab, since allocating and collecting a buffer takes microseconds. */
export function allocateTemporaryArray(length: number): Int32Array {
  if (length > SLAB_LENGTH / 8) return new Int32Array(length);
  if (slabUsed + length > slab.length) [slab, slabUsed] = [new Int32Array(SLAB_LENGTH), 0];
  return slab.subarray(slabUsed, (slabUsed += length));
}
