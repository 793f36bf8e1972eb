import { type Module, sumBy } from "@lto-sim/ir";

const BASE_INSTRUCTIONS = 3_000_000;
const MODULE_SIZE_FACTOR = 4;

/**
 * Limits the number of cloned instructions, which is quadratic for a long call chain and exponential for a deep call
 * tree. The limit is far above what real programs need.
 */
export class CloneBudget {
  #remainingInstructions: number;

  constructor(module: Module) {
    this.#remainingInstructions =
      BASE_INSTRUCTIONS + MODULE_SIZE_FACTOR * sumBy(module.getDefinedFunctions(), (fn) => fn.body().size);
  }

  get isExhausted(): boolean {
    return this.#remainingInstructions < 0;
  }

  consumeInstructions(instructionCount: number): boolean {
    this.#remainingInstructions -= instructionCount;
    return !this.isExhausted;
  }
}
