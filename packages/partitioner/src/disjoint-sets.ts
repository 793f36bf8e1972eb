import { getElement } from "@lto-sim/ir";

/** Union-find over 0 to `count - 1`. As in llvm::EquivalenceClasses, a union keeps the leader of its first argument. */
export class DisjointSets {
  readonly #parents: Int32Array;

  constructor(count: number) {
    this.#parents = Int32Array.from({ length: count }, (_, member) => member);
  }

  findLeader(member: number): number {
    const parents = this.#parents;
    while (parents[member] !== member) member = parents[member] = getElement(parents, getElement(parents, member));
    return member;
  }

  unionSets(first: number, second: number): void {
    this.#parents[this.findLeader(second)] = this.findLeader(first);
  }
}
