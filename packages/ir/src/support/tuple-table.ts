import { growArray } from "./collections.ts";

/** The words before each tuple in the pool. */
const Header = { Hash: 0, Index: 1, Length: 2, Size: 3 } as const;

function hashWords(words: Int32Array, start: number, end: number): number {
  let hash = end - start;
  for (let index = start; index < end; index++) {
    hash = Math.imul(hash ^ (words[index] as number), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** Numbers distinct tuples of 32-bit integers from 0. Unlike a `Map` with joined keys, a lookup allocates nothing. */
export class TupleTable {
  /** Open addressing. A slot holds the position of a tuple's words in `#pool`, or 0. */
  #slots = new Int32Array(256);
  #pool: Int32Array = new Int32Array(1024);
  #poolLength = 0;
  #count = 0;

  /** Returns the index of the tuple `words[start..end)`, which is added if it is new. */
  intern(words: Int32Array, start: number, end: number): number {
    const hash = hashWords(words, start, end);
    const mask = this.#slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const position = this.#slots[slot] as number;
      if (position === 0) return this.#add(slot, hash, words.subarray(start, end));
      if (this.#getField(position, Header.Hash) === hash && this.#matches(position, words, start, end))
        return this.#getField(position, Header.Index);
    }
  }

  #getField(position: number, field: number): number {
    return this.#pool[position - Header.Size + field] as number;
  }

  #matches(position: number, words: Int32Array, start: number, end: number): boolean {
    if (this.#getField(position, Header.Length) !== end - start) return false;
    while (start < end) if (this.#pool[position++] !== words[start++]) return false;
    return true;
  }

  #add(slot: number, hash: number, words: Int32Array): number {
    const header = this.#poolLength;
    this.#poolLength += Header.Size + words.length;
    if (this.#poolLength > this.#pool.length) this.#pool = growArray(this.#pool, this.#poolLength);
    this.#pool[header + Header.Hash] = hash;
    this.#pool[header + Header.Index] = this.#count;
    this.#pool[header + Header.Length] = words.length;
    this.#pool.set(words, (this.#slots[slot] = header + Header.Size));
    if (++this.#count > this.#slots.length / 2) this.#growSlots();
    return this.#count - 1;
  }

  #growSlots(): void {
    const slots = (this.#slots = new Int32Array(this.#slots.length * 4));
    const mask = slots.length - 1;
    for (let position: number = Header.Size; position <= this.#poolLength;) {
      let slot = this.#getField(position, Header.Hash) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = position;
      position += this.#getField(position, Header.Length) + Header.Size;
    }
  }
}
