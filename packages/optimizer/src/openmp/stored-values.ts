// Propagates stored values through the write sets to the reads that may observe them.
import { coversSameBytes } from "./byte-ranges.ts";
import { type Access, type Leaf, type PotentialValues, UNKNOWN, type WriteSet } from "./program-graph.ts";
import { NO_WRITES } from "./write-set.ts";

export interface ValueSource {
  getStoredValues(write: Access): PotentialValues;
  isOnlyZero(potential: PotentialValues): boolean;
  markEscaped(potential: PotentialValues): void;
  /** Returns `old` itself if it already includes `added`. */
  mergeValues(old: PotentialValues, added: PotentialValues): PotentialValues;
  /** Called when `read.loadedValues` has changed. */
  enqueueAccess(read: Access): void;
}

export class StoredValues {
  readonly #source: ValueSource;
  #queue: WriteSet[] = [];

  constructor(source: ValueSource) {
    this.#source = source;
  }

  /** Registers `read`, so that `propagateValues` gives it the values that the writes in `visible` store. */
  subscribeRead(read: Access, visible: WriteSet): void {
    read.visible = visible;
    if (visible === NO_WRITES) return;
    visible.readers.push(read);
    this.#updateRead(read, visible);
    if (visible.isSubscribed) return;
    visible.isSubscribed = true;
    const pending = [visible];
    for (let set = pending.pop(); set; set = pending.pop()) {
      if (set.leaf) {
        set.leaf.write.leaves.push(set);
        this.#updateLeaf(set, set.leaf);
      }
      for (const part of set.parts) {
        if (part === NO_WRITES || part.unions.at(-1) === set) continue;
        part.unions.push(set);
        this.#mergeIntoSet(set, part.potential, part.representative);
        if (!part.isSubscribed) pending.push(part);
        part.isSubscribed = true;
      }
    }
  }

  /** Call this when the value or the offset of `write` may have changed. */
  updateWrite(write: Access): void {
    for (const set of write.leaves) this.#updateLeaf(set, set.leaf as Leaf);
  }

  propagateValues(): void {
    while (this.#queue.length > 0) {
      const batch = this.#queue;
      this.#queue = [];
      for (const set of batch) {
        set.isQueued = false;
        for (const union of set.unions) this.#mergeIntoSet(union, set.potential, set.representative);
        for (const read of set.readers) this.#updateRead(read, set);
      }
    }
  }

  #updateLeaf(set: WriteSet, { write, bytes }: Leaf): void {
    const content = this.#source.getStoredValues(write);
    if (bytes.type !== undefined && write.type === bytes.type && coversSameBytes(write, bytes)) {
      return this.#mergeIntoSet(set, content, write);
    }
    // getPotentialCopiesOfMemoryValue accepts an inexact access if it writes zero.
    if (write.type === bytes.type && this.#source.isOnlyZero(content)) return this.#mergeIntoSet(set, content, "mixed");
    this.#source.markEscaped(content);
    this.#mergeIntoSet(set, UNKNOWN, "mixed");
  }

  #mergeIntoSet(set: WriteSet, added: PotentialValues, write: WriteSet["representative"]): void {
    const potential = this.#source.mergeValues(set.potential, added);
    const representative = mergeRepresentatives(set.representative, write);
    if (potential === set.potential && representative === set.representative) return;
    set.potential = potential;
    set.representative = representative;
    if (!set.isQueued) this.#queue.push(set);
    set.isQueued = true;
  }

  #updateRead(read: Access, { potential }: WriteSet): void {
    const loadedValues = this.#source.mergeValues(read.loadedValues, potential);
    if (loadedValues === read.loadedValues) return;
    read.loadedValues = loadedValues;
    this.#source.enqueueAccess(read);
  }
}

function mergeRepresentatives(
  old: WriteSet["representative"],
  added: WriteSet["representative"],
): WriteSet["representative"] {
  if (old === "none") return added;
  if (added === "none") return old;
  if (old === "mixed" || added === "mixed") return "mixed";
  return old.functionState === added.functionState && old.content === added.content ? old : "mixed";
}
