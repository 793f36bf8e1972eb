/**
 * SplitProposal::findCheapestPartition in logarithmic time: tracks the minimum of `loads`. Ties go to the highest
 * index.
 */
export class TournamentTree {
  readonly #loads: Float64Array;
  /**
   * A binary tree with its root at 1 and one leaf for each load. A node holds the index of the minimum in its subtree.
   */
  readonly #winners: Int32Array;

  /** All `loads` must be equal initially. */
  constructor(loads: Float64Array) {
    const count = loads.length;
    this.#loads = loads;
    const minIndices = (this.#winners = new Int32Array(2 * count));
    for (let node = 2 * count - 1; node > 0; node--) {
      minIndices[node] = node >= count ? node - count : Math.max(...minIndices.subarray(2 * node, 2 * node + 2));
    }
  }

  get minIndex(): number {
    return this.#winners[1] as number;
  }

  /** Must be called after `loads[index]` changes. */
  updateLeaf(index: number): void {
    const loads = this.#loads;
    const minIndices = this.#winners;
    for (let node = (index + loads.length) >> 1; node > 0; node >>= 1) {
      const left = minIndices[2 * node] as number;
      const right = minIndices[2 * node + 1] as number;
      const difference = (loads[right] as number) - (loads[left] as number);
      minIndices[node] = difference > 0 || (difference === 0 && left > right) ? left : right;
    }
  }
}
