// The branches that decide whether a block executes. Every loop that has an exit is assumed to terminate.
import type { Body } from "@lto-sim/ir";
import { ControlFlowGraph } from "../analysis/cfg.ts";
import { NO_BLOCK } from "../analysis/dominators.ts";

export class ControlDependence {
  /** It is not cached on the body, since its tables have an entry for each instruction. */
  readonly cfg: ControlFlowGraph;
  readonly #postDominators: Int32Array;
  readonly #controllingBlocks = new Map<number, ReadonlySet<number>>();
  /** The post-dominance frontier of each block, computed on first use. */
  #frontiers: (number[] | undefined)[] | undefined;

  constructor(body: Body) {
    const cfg = (this.cfg = new ControlFlowGraph(body));
    const exits = cfg.order.filter((block) => cfg.successors[block]?.length === 0);
    this.#postDominators = cfg.computeImmediatePostDominators(exits);
  }

  /** Returns the first block that every path from `block` executes, if there is one. */
  findJoin(block: number): number | undefined {
    const join = this.#postDominators[block] as number;
    return join === NO_BLOCK || join === this.cfg.blockCount ? undefined : join;
  }

  /** Returns the blocks from which a path reaches one of `blocks` before their join. */
  findControllingBlocks(blocks: Iterable<number>): Set<number> {
    const frontiers = (this.#frontiers ??= this.#computeFrontiers());
    const controlling = new Set<number>();
    const pending = [...blocks];
    while (pending.length > 0) {
      const frontier = frontiers[pending.pop() as number];
      for (let index = 0; frontier && index < frontier.length; index++) {
        const branch = frontier[index] as number;
        if (controlling.has(branch)) continue;
        controlling.add(branch);
        pending.push(branch);
      }
    }
    return controlling;
  }

  /** Whether a path from `branch` reaches `block` before their join. */
  controls(branch: number, block: number): boolean {
    return this.#controllingBlocks.getOrInsertComputed(block, () => this.findControllingBlocks([block])).has(branch);
  }

  #computeFrontiers(): (number[] | undefined)[] {
    const { order, successors } = this.cfg;
    const frontiers = successors.map((): number[] | undefined => undefined);
    for (const branch of order) {
      const join = this.findJoin(branch);
      for (const successor of successors[branch] as number[]) {
        for (
          let block: number | undefined = successor;
          block !== undefined && block !== join;
          block = this.findJoin(block)
        ) {
          const frontier = (frontiers[block] ??= []);
          if (frontier.at(-1) === branch) break;
          frontier.push(branch);
        }
      }
    }
    return frontiers;
  }
}
