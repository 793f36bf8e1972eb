// Executes the constant part of a loop, as ScalarEvolution::computeExitCountExhaustively does.
import {
  type ConstantId,
  getElement,
  type Instruction,
  isBinary,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import type { ControlFlowGraph } from "./cfg.ts";
import { foldInstOperands } from "./constant-folding.ts";
import { isExiting, type SimpleLoop } from "./loop-info.ts";

/** MaxConstantEvolvingDepth */
const MAX_DEPTH = 32;

const canEvolve = (op: Op): boolean =>
  isBinary(op) || (op >= Op.Trunc && op <= Op.SExt) || op === Op.ICmp || op === Op.Select;

/** One iteration of a loop, with the values that depend only on constants and on header phis with a constant start. */
export class LoopIteration {
  readonly #module: Module;
  readonly #cfg: ControlFlowGraph;
  readonly #loop: SimpleLoop;
  readonly #values: Map<Instruction, ConstantId | undefined>;

  /** Without `previous`, this is the first iteration. */
  constructor(module: Module, cfg: ControlFlowGraph, loop: SimpleLoop, previous?: LoopIteration) {
    this.#module = module;
    this.#cfg = cfg;
    this.#loop = loop;
    const getPhiValue = (phi: Instruction): ConstantId | undefined => {
      const value = cfg.getIncomingValue(phi, previous ? loop.latch : loop.predecessor);
      return previous ? previous.evaluate(value) : isConstant(value) ? value : undefined;
    };
    this.#values = new Map(cfg.phis(loop.header).map((phi) => [phi, getPhiValue(phi)]));
  }

  evaluate(value: Value, depth = MAX_DEPTH): ConstantId | undefined {
    if (isConstant(value)) return value;
    if (this.#values.has(value)) return this.#values.get(value);
    const { body } = this.#cfg;
    if (depth === 0 || !canEvolve(body.op(value)) || !this.#loop.blocks.has(this.#cfg.getBlock(value)))
      return undefined;
    const operands = body.getOperands(value).map((operand) => this.evaluate(operand, depth - 1));
    const result = operands.every((operand) => operand !== undefined)
      ? foldInstOperands(this.#module, body, value, operands)
      : undefined;
    this.#values.set(value, result);
    return result;
  }

  /** Returns the successor that the conditional branch of `block` takes, if its condition is known. */
  evaluateBranch(block: number): number | undefined {
    const { body } = this.#cfg;
    const branch = this.#cfg.terminator(block);
    if (body.op(branch) !== Op.Br || body.getOperandCount(branch) !== 3) return undefined;
    const condition = this.evaluate(body.operand(branch, 0));
    const outcome = condition === undefined ? undefined : body.getIntegerValue(condition);
    return outcome === undefined
      ? undefined
      : getElement(getElement(this.#cfg.successors, block), outcome === 0 ? 1 : 0);
  }
}

/** Returns the blocks that every iteration executes and whose branch may leave `loop` on a constant condition. */
export function findConstantExits(cfg: ControlFlowGraph, loop: SimpleLoop, first: LoopIteration): number[] {
  return [...loop.blocks].filter(
    (block) =>
      isExiting(cfg, loop, block) && first.evaluateBranch(block) !== undefined && cfg.dominates(block, loop.latch),
  );
}

/** Returns how often the header runs before one of `exits` is taken, unless that is more than `maxCount`. */
export function computeTripCount(
  module: Module,
  cfg: ControlFlowGraph,
  loop: SimpleLoop,
  exits: readonly number[],
  maxCount: number,
): number | undefined {
  let iteration: LoopIteration | undefined;
  for (let count = 1; count <= maxCount; count++) {
    const current = (iteration = new LoopIteration(module, cfg, loop, iteration));
    if (exits.some((block) => !loop.blocks.has(current.evaluateBranch(block) ?? loop.header))) return count;
  }
  return undefined;
}
