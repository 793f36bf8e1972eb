/** A seeded pseudorandom generator. The algorithm is fixed, so a seed generates the same program on every machine. */
export class SeededRandom {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x2c1b3c6d);
  }

  /** In [0, 1): a counter passed through an integer hash. */
  #nextFloat(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  nextBoolean(probability: number): boolean {
    return this.#nextFloat() < probability;
  }

  /** Returns an integer from `low` to `high`, inclusive. */
  nextInteger(low: number, high: number): number {
    return low + Math.floor(this.#nextFloat() * (high - low + 1));
  }

  pickItem<const Item>(items: readonly Item[]): Item {
    return items[this.nextInteger(0, items.length - 1)]!;
  }

  pickWeighted<Key extends string>(weights: Readonly<Record<Key, number>>): Key {
    const entries = Object.entries(weights) as [Key, number][];
    let remaining = this.#nextFloat() * entries.reduce((sum, [, weight]) => sum + weight, 0);
    return entries.find(([, weight]) => (remaining -= weight) < 0)![0];
  }

  generateList<Item>(low: number, high: number, generate: (index: number) => Item): Item[] {
    return Array.from({ length: this.nextInteger(low, high) }, (_, index) => generate(index));
  }
}
