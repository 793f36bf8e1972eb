import type { CondensedCallGraph } from "./condensed-call-graph.ts";

/**
 * An assignment of clusters to partitions. Each partition has a reference count for every shared supernode, so adding
 * or removing a cluster visits only the supernodes that enter or leave the partition.
 */
export class Packing {
  /** The cost of each partition. */
  readonly loads: Float64Array;
  /** Indexed by cluster: the partition that it was last added to. */
  readonly partitionIndices: Int32Array;
  /** The sum of `loads`. */
  totalLoad = 0;
  /** The total weight of the supernodes that are in no partition. */
  unassignedCost: number;
  /** The number of supernodes and edges visited so far. Callers use it to bound their work. */
  stepCount = 0;
  readonly #blocks: CondensedCallGraph;
  readonly #weights: Float64Array;
  readonly #references: (Int32Array | undefined)[];
  readonly #copies: Int32Array;
  readonly #pending: Int32Array;

  constructor(condensed: CondensedCallGraph, weights: Float64Array, count: number) {
    this.loads = new Float64Array(count);
    this.partitionIndices = new Int32Array(condensed.clusterCount);
    this.unassignedCost = weights.reduce((sum, weight) => sum + weight, 0);
    this.#blocks = condensed;
    this.#weights = weights;
    this.#references = Array.from({ length: count });
    this.#copies = new Int32Array(weights.length);
    this.#pending = new Int32Array(weights.length);
  }

  addCluster(cluster: number, partition: number): void {
    this.partitionIndices[cluster] = partition;
    this.#updateUseCounts(cluster, partition, 1);
  }

  removeCluster(cluster: number): void {
    this.#updateUseCounts(cluster, this.partitionIndices[cluster] as number, -1);
  }

  /** Returns the increase in the load of `partition` if the unassigned `cluster` were added. */
  computeAddedCost(cluster: number, partition: number): number {
    if (this.#blocks.successors[cluster]?.length === 0) return this.#weights[cluster] as number;
    const cost = this.#updateUseCounts(cluster, partition, 1);
    this.#updateUseCounts(cluster, partition, -1);
    return cost;
  }

  getMaxLoad(): number {
    let largest = 0;
    for (const load of this.loads) if (load > largest) largest = load;
    return largest;
  }

  /** Returns the weight of the supernodes that entered or left `partition`. */
  #updateUseCounts(cluster: number, partition: number, delta: 1 | -1): number {
    const { successors, clusterCount } = this.#blocks;
    const references = (this.#references[partition] ??= new Int32Array(successors.length - clusterCount));
    const pending = this.#pending;
    const countOnCrossing = delta === 1 ? 1 : 0;
    let changedWeight = 0;
    pending[0] = cluster;
    for (let size = 1; size > 0;) {
      const supernode = pending[--size] as number;
      const weight = this.#weights[supernode] as number;
      changedWeight += weight;
      this.stepCount += 1 + (successors[supernode] as number[]).length;
      if (((this.#copies[supernode] as number) += delta) === countOnCrossing) this.unassignedCost -= delta * weight;
      for (const next of successors[supernode] as number[]) {
        if (((references[next - clusterCount] as number) += delta) === countOnCrossing) pending[size++] = next;
      }
    }
    (this.loads[partition] as number) += delta * changedWeight;
    this.totalLoad += delta * changedWeight;
    return changedWeight;
  }
}
