import { getElement, type Instruction } from "@lto-sim/ir";
import type { ControlFlowGraph } from "./cfg.ts";

/** LoopInfo::getLoopDepth: returns the number of natural loops that contain each block. */
export function computeLoopDepths(cfg: ControlFlowGraph): Int32Array {
  const depths = new Int32Array(cfg.blockCount);
  for (const header of cfg.order) {
    const members = new Set(getElement(cfg.predecessors, header).filter((latch) => cfg.dominates(header, latch)));
    if (members.size > 0) members.add(header);
    for (const block of members) {
      depths[block] = getElement(depths, block) + 1;
      if (block !== header) for (const predecessor of getElement(cfg.predecessors, block)) members.add(predecessor);
    }
  }
  return depths;
}

/** An innermost natural loop with one entering edge and one back edge. */
export interface SimpleLoop {
  readonly predecessor: number;
  readonly header: number;
  readonly latch: number;
  readonly blocks: ReadonlySet<number>;
}

export function isExiting(cfg: ControlFlowGraph, { blocks }: SimpleLoop, block: number): boolean {
  return getElement(cfg.successors, block).some((successor) => !blocks.has(successor));
}

export function findSimpleLoops(cfg: ControlFlowGraph): SimpleLoop[] {
  const isHeader = (block: number): boolean =>
    getElement(cfg.predecessors, block).some((from) => cfg.isRetreating(from, block));
  return (cfg.hasCycle() ? cfg.order.filter(isHeader) : []).flatMap((header) => {
    // Predecessors are in reverse post-order, so the back edge is the last.
    const [predecessor, latch, ...others] = getElement(cfg.predecessors, header) as [number, number, ...number[]];
    if (others.length > 0 || !cfg.dominates(header, latch)) return [];
    const blocks = new Set([header, latch]);
    for (const block of blocks) {
      if (block === header) continue;
      if (isHeader(block)) return [];
      for (const from of getElement(cfg.predecessors, block)) blocks.add(from);
    }
    return { predecessor, header, latch, blocks };
  });
}

/** Includes labels and terminators, in layout order. */
export function listLoopInstructions(cfg: ControlFlowGraph, { blocks }: SimpleLoop): Instruction[] {
  return [...blocks]
    .sort((left, right) => left - right)
    .flatMap((block) => {
      const label = cfg.label(block);
      return Array.from({ length: cfg.terminator(block) + 1 - label }, (_, index) => (label + index) as Instruction);
    });
}
