import { growArray } from "../../support/collections.ts";

/** A list that keeps its capacity when cleared, so that all functions of a file can reuse it. */
export class IntegerList<Item extends number = number> {
  length = 0;
  #items: Int32Array = new Int32Array(16);

  /** Returns the item's index. */
  add(item: Item): number {
    if (this.length === this.#items.length) this.#items = growArray(this.#items, 0);
    this.#items[this.length] = item;
    return this.length++;
  }

  at(index: number): Item {
    return this.#items[index] as Item;
  }

  set(index: number, item: Item): void {
    this.#items[index] = item;
  }

  /** A view of the items without copying, valid until the next `add`. */
  view(): Int32Array {
    return this.#items.subarray(0, this.length);
  }
}
