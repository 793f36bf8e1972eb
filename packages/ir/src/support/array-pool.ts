// Recycles temporary arrays. A new one causes a page fault every 4 KB, and every 64 MB of them a full garbage collection.

const MIN_LENGTH = 256;
/** These limit the memory that the pool retains after a link to 64 MB. */
const MAX_POOLED_LENGTH = 2 ** 21;
const MAX_ARRAYS_PER_LENGTH = 4;

/** Indexed by the base-2 logarithm of the length. */
const freeLists = Array.from({ length: 32 }, (): Int32Array[] => []);

const getFreeList = (length: number): Int32Array[] => freeLists[32 - Math.clz32(length - 1)] as Int32Array[];

/** Returns an array of at least `length` uninitialized elements. */
export function acquireArray(length: number): Int32Array {
  const capacity = Math.max(length, MIN_LENGTH);
  return getFreeList(capacity).pop() ?? new Int32Array(2 ** (32 - Math.clz32(capacity - 1)));
}

/** `array` must come from `acquireArray`, and must not be used afterwards. */
export function releaseArray(array: Int32Array): void {
  const freeList = getFreeList(array.length);
  if (array.length <= MAX_POOLED_LENGTH && freeList.length < MAX_ARRAYS_PER_LENGTH) freeList.push(array);
}

/** Returns `array`, or a larger one with its content if it has fewer than `length` elements. */
export function ensureArrayLength(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array;
  const larger = acquireArray(length);
  larger.set(array);
  releaseArray(array);
  return larger;
}
