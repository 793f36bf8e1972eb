import type { Instruction, InstructionView } from "@lto-sim/ir";
import type { ControlFlowGraph } from "../analysis/cfg.ts";
import { areIdentical } from "../analysis/pointer-analysis.ts";

/** Value numbering for instructions without side effects, which must be visited in reverse post-order. */
export class ValueNumberTable {
  readonly #code: InstructionView;
  readonly #cfg: ControlFlowGraph;
  /**
   * Open-addressing hash table of instructions, with 0 for an empty slot. Its capacity is at least twice the body size.
   */
  readonly #table: Int32Array;

  constructor(code: InstructionView, cfg: ControlFlowGraph) {
    this.#code = code;
    this.#cfg = cfg;
    this.#table = new Int32Array(2 ** Math.ceil(Math.log2(2 * code.size)));
  }

  /**
   * Returns an identical instruction that dominates `instruction`. If there is none, adds `instruction` to the table.
   */
  findOrAdd(instruction: Instruction): Instruction | undefined {
    const mask = this.#table.length - 1;
    for (let slot = this.#computeHash(instruction) & mask; ; slot = (slot + 1) & mask) {
      const other = this.#table[slot] as Instruction;
      if (other !== 0 && !areIdentical(this.#code, other, instruction)) continue;
      if (other !== 0 && this.#cfg.dominates(this.#cfg.getBlock(other), this.#cfg.getBlock(instruction))) return other;
      this.#table[slot] = instruction;
      return undefined;
    }
  }

  #computeHash(instruction: Instruction): number {
    let hash: number = this.#code.op(instruction);
    for (let index = this.#code.getOperandCount(instruction) - 1; index >= 0; index--) {
      hash = Math.imul(hash ^ (hash >>> 15) ^ this.#code.operand(instruction, index), 0x9e3779b1);
    }
    return hash ^ (hash >>> 15);
  }
}
