import type { Op, TypeId } from "@lto-sim/ir";

/** Returned by `CostTable.get` for a missing key. */
export const UNKNOWN_COST = -(2 ** 31);

const SLOT_SIZE = 3;

/**
 * An open-addressed hash table of costs, keyed by opcode, type and `variant`. Nearly every instruction of a link is
 * looked up here, and a `Map` is several times slower.
 */
export class CostTable {
  #slots = new Int32Array(256 * SLOT_SIZE);
  #mask = 255;
  #count = 0;

  get(op: Op, type: TypeId, variant: number): number {
    const slot = this.#findSlot((type << 7) | op, variant);
    return this.#slots[slot] === 0 ? UNKNOWN_COST : (this.#slots[slot + 2] as number);
  }

  set(op: Op, type: TypeId, variant: number, cost: number): number {
    if (++this.#count > this.#mask >> 2) this.#growTable();
    const key = (type << 7) | op;
    this.#slots.set([key, variant, cost], this.#findSlot(key, variant));
    return cost;
  }

  /**
   * Returns the slot of `key`, or the empty slot for inserting it. Key 0 marks empty slots: no instruction has opcode
   * 0.
   */
  #findSlot(key: number, variant: number): number {
    const slots = this.#slots;
    for (let index = Math.imul(key + Math.imul(variant, 0x2c1b3c6d), 0x61c88647) >> 12; ; index++) {
      const slot = (index & this.#mask) * SLOT_SIZE;
      if ((slots[slot] === key && slots[slot + 1] === variant) || slots[slot] === 0) return slot;
    }
  }

  #growTable(): void {
    const oldSlots = this.#slots;
    this.#slots = new Int32Array(oldSlots.length * 4);
    this.#mask = this.#mask * 4 + 3;
    for (let slot = 0; slot < oldSlots.length; slot += SLOT_SIZE) {
      const key = oldSlots[slot] as number;
      if (key !== 0)
        this.#slots.set(oldSlots.subarray(slot, slot + SLOT_SIZE), this.#findSlot(key, oldSlots[slot + 1] as number));
    }
  }
}
