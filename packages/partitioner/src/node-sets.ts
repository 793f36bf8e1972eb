// Bit sets of graph nodes, 32 to a word, which make comparing every root with every partition cheap.

function countBits(word: number): number {
  word -= (word >>> 1) & 0x55555555;
  word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function forEachBit(index: number, word: number, visit: (node: number) => void): void {
  for (; word !== 0; word &= word - 1) visit(index * 32 + 31 - Math.clz32(word & -word));
}

/** An immutable bit set that stores only its non-zero words. */
export class SparseNodeSet {
  readonly size: number;
  /** Alternating word indices and word values. */
  readonly pairs: number[] = [];

  /** `nodes` must not contain duplicates. */
  constructor(nodes: readonly number[]) {
    this.size = nodes.length;
    const { pairs } = this;
    for (const node of Int32Array.from(nodes).sort()) {
      if (pairs[pairs.length - 2] !== node >> 5) pairs.push(node >> 5, 0);
      (pairs[pairs.length - 1] as number) |= 1 << node;
    }
  }

  forEach(visit: (node: number) => void): void {
    const { pairs } = this;
    for (let pair = 0; pair < pairs.length; pair += 2)
      forEachBit(pairs[pair] as number, pairs[pair + 1] as number, visit);
  }
}

export class DenseNodeSet {
  readonly #words: Int32Array;

  constructor(nodeCount: number) {
    this.#words = new Int32Array(Math.ceil(nodeCount / 32));
  }

  /** Calls `onAdded` for each node that was not yet in the set. */
  addAll({ pairs }: SparseNodeSet, onAdded: (node: number) => void): void {
    for (let pair = 0; pair < pairs.length; pair += 2) {
      const index = pairs[pair] as number;
      const added = (pairs[pair + 1] as number) & ~(this.#words[index] as number);
      (this.#words[index] as number) |= added;
      forEachBit(index, added, onAdded);
    }
  }

  countCommon({ pairs }: SparseNodeSet): number {
    let common = 0;
    for (let pair = 0; pair < pairs.length; pair += 2) {
      common += countBits((pairs[pair + 1] as number) & (this.#words[pairs[pair] as number] as number));
    }
    return common;
  }
}
