import type { ControlFlowGraph } from "./cfg.ts";

/** Tracks executable blocks and feasible edges during a reverse post-order traversal. */
export class FeasibleEdges {
  readonly #cfg: ControlFlowGraph;
  readonly #isVisited: Uint8Array;
  /** The remaining successors of each block that has lost one. */
  readonly #remainingSuccessors = new Map<number, ReadonlySet<number>>();

  constructor(cfg: ControlFlowGraph) {
    this.#cfg = cfg;
    this.#isVisited = new Uint8Array(cfg.blockCount);
  }

  get hasInfeasibleEdges(): boolean {
    return this.#remainingSuccessors.size > 0;
  }

  markVisited(block: number): void {
    this.#isVisited[block] = 1;
  }

  isVisited(block: number): boolean {
    return this.#isVisited[block] === 1;
  }

  restrictSuccessors(block: number, successors: readonly number[]): void {
    this.#remainingSuccessors.set(block, new Set(successors));
  }

  isFeasible(from: number, to: number): boolean {
    return this.isVisited(from) && (this.#remainingSuccessors.get(from)?.has(to) ?? true);
  }

  /** Also true for a retreating edge, whose source has not been visited yet. */
  mayBeFeasible(from: number, to: number): boolean {
    return this.#cfg.isRetreating(from, to) || this.isFeasible(from, to);
  }

  /** An irreducible cycle may be entered from a block that has not been visited yet. */
  mayExecute(block: number): boolean {
    const cfg = this.#cfg;
    for (const from of cfg.predecessors[block] as number[]) {
      if (cfg.isRetreating(from, block) ? !cfg.dominates(block, from) : this.isFeasible(from, block)) return true;
    }
    return block === 0;
  }
}
