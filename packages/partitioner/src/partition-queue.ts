import { getElement } from "@lto-sim/ir";

interface HeapEntry {
  readonly partition: number;
  readonly size: number;
}

/** CompareClusters in SplitModule.cpp: orders by size, and by index only if both partitions are empty. */
function hasLowerPriority(left: HeapEntry, right: HeapEntry): boolean {
  return left.size > 0 || right.size > 0 ? left.size > right.size : left.partition > right.partition;
}

/** LLVM leaves ties to std::priority_queue, so this heap reproduces the element order of libstdc++ exactly. */
export class PartitionQueue {
  readonly #heap: HeapEntry[];

  constructor(count: number) {
    this.#heap = Array.from({ length: count }, (_, partition) => ({ partition, size: 0 }));
  }

  /** Adds `memberCount` to the size of the smallest partition, and returns that partition's index. */
  addToSmallestPartition(memberCount: number): number {
    const heap = this.#heap;
    const { partition, size } = getElement(heap, 0);
    const last = heap.length - 1;
    let hole = 0;
    for (let child = 1; child < last; child = 2 * hole + 1) {
      if (child + 1 < last && !hasLowerPriority(getElement(heap, child + 1), getElement(heap, child))) child++;
      heap[hole] = getElement(heap, child);
      hole = child;
    }
    this.#siftUp(hole, getElement(heap, last));
    this.#siftUp(last, { partition, size: size + memberCount });
    return partition;
  }

  #siftUp(hole: number, entry: HeapEntry): void {
    const heap = this.#heap;
    for (; hole > 0 && hasLowerPriority(getElement(heap, (hole - 1) >> 1), entry); hole = (hole - 1) >> 1) {
      heap[hole] = getElement(heap, (hole - 1) >> 1);
    }
    heap[hole] = entry;
  }
}
