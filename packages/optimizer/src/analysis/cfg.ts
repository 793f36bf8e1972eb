import { allocateTemporaryArray, type Body, type Instruction, memoizePerBody, Op, type Value } from "@lto-sim/ir";
import {
  type AdjacencyList,
  computeImmediateDominators,
  computeReversePostOrder,
  computeRpoIndices,
  DominatorTree,
  NO_BLOCK,
} from "./dominators.ts";

/** The CFG and dominator tree of a body. Blocks are numbered from 0 in layout order. */
export class ControlFlowGraph {
  readonly body: Body;
  readonly labels: readonly Instruction[];
  /** May contain duplicates, as for a switch. */
  readonly successors: AdjacencyList;
  /** Contains reachable predecessors only. */
  readonly predecessors: AdjacencyList;
  /** The reachable blocks in reverse post-order. */
  readonly order: readonly number[];
  /** The number of retreating edges. */
  readonly backEdgeCount: number;
  readonly #blocks: Int32Array;
  readonly #rpoIndices: Int32Array;
  #tree: DominatorTree | undefined;

  constructor(body: Body) {
    this.body = body;
    const labels = (this.labels = body.labels());
    const blocks = (this.#blocks = allocateTemporaryArray(body.size));
    labels.forEach((label, block) => blocks.fill(block, label, this.terminator(block) + 1));
    const successors = (this.successors = labels.map((_, block) => this.#findSuccessors(block)));
    this.order = computeReversePostOrder(successors, 0);
    this.#rpoIndices = computeRpoIndices(this.order, labels.length);
    const predecessors = (this.predecessors = labels.map((): number[] => []));
    let backEdgeCount = 0;
    for (const from of this.order) {
      for (const to of successors[from] as number[]) {
        (predecessors[to] as number[]).push(from);
        if (this.isRetreating(from, to)) backEdgeCount++;
      }
    }
    this.backEdgeCount = backEdgeCount;
  }

  get blockCount(): number {
    return this.labels.length;
  }

  /** Returns the block that contains `instruction`. Arguments belong to the entry block. */
  getBlock(instruction: Instruction): number {
    return this.#blocks[instruction] as number;
  }

  label(block: number): Instruction {
    return this.labels[block] as Instruction;
  }

  /** The instruction after the label. */
  firstInstruction(block: number): Instruction {
    return (this.label(block) + 1) as Instruction;
  }

  terminator(block: number): Instruction {
    return ((block + 1 < this.blockCount ? this.label(block + 1) : this.body.size) - 1) as Instruction;
  }

  phis(block: number): Instruction[] {
    const phis: Instruction[] = [];
    for (let phi = this.firstInstruction(block); this.body.op(phi) === Op.Phi; phi++) phis.push(phi);
    return phis;
  }

  /** Returns the value of `phi` on the edge from its predecessor `from`. */
  getIncomingValue(phi: Instruction, from: number): Value {
    return this.body.operand(phi, this.body.getOperands(phi).indexOf(this.label(from)) - 1);
  }

  /** Returns the index of `block` in `order`. */
  getRpoIndex(block: number): number {
    return this.#rpoIndices[block] as number;
  }

  isReachable(block: number): boolean {
    return this.getRpoIndex(block) !== NO_BLOCK;
  }

  /** True for an edge that closes a cycle, including an irreducible one. */
  isRetreating(from: number, to: number): boolean {
    return this.getRpoIndex(to) <= this.getRpoIndex(from);
  }

  hasCycle(): boolean {
    return this.backEdgeCount > 0;
  }

  /** Returns `NO_BLOCK` for the entry block. */
  getImmediateDominator(block: number): number {
    return this.#dominators.parents[block] as number;
  }

  /** A reachable block dominates itself. */
  dominates(dominator: number, block: number): boolean {
    return this.#dominators.dominates(dominator, block);
  }

  /** Whether `earlier` executes on every path to `later`. */
  dominatesInstruction(earlier: Instruction, later: Instruction): boolean {
    const [from, to] = [this.getBlock(earlier), this.getBlock(later)];
    return from === to ? earlier < later : this.dominates(from, to);
  }

  /**
   * Returns each block's immediate post-dominator with respect to `exits`: `blockCount` for the virtual exit, and
   * `NO_BLOCK` if the block reaches no exit.
   */
  computeImmediatePostDominators(exits: readonly number[]): Int32Array {
    const order = computeReversePostOrder([...this.predecessors, exits], this.blockCount);
    const successorsWithExit = this.successors.slice();
    for (const exit of exits) successorsWithExit[exit] = [this.blockCount];
    return computeImmediateDominators(order, computeRpoIndices(order, this.blockCount + 1), successorsWithExit);
  }

  get #dominators(): DominatorTree {
    return (this.#tree ??= new DominatorTree(this.order, this.#rpoIndices, this.predecessors));
  }

  #findSuccessors(block: number): number[] {
    const { body } = this;
    const terminator = this.terminator(block);
    const successors: number[] = [];
    for (let slot = body.getOperandStart(terminator), end = body.getOperandEnd(terminator); slot < end; slot++) {
      const operand = body.operands[slot] as Instruction;
      if (operand >= 0 && body.op(operand) === Op.Label) successors.push(this.getBlock(operand));
    }
    return successors;
  }
}

export const getCfg = memoizePerBody((body) => new ControlFlowGraph(body));
