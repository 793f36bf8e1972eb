// The parts of SimplifyCFG that remove paths into `unreachable` and merge blocks.
import { type Body, BodyEditor, createLazy, getElement, type Instruction, type Module, Op } from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import type { AdjacencyList } from "../analysis/dominators.ts";
import { hasFnAttr, isVolatile } from "../analysis/memory-effects.ts";
import { changeToUnreachable } from "./basic-block-utils.ts";
import { removeDeadBlocks } from "./local.ts";

export function simplifyUnreachable(module: Module, body: Body): Body {
  const cfg = getCfg(body);
  if (!cfg.order.some((block) => body.op(cfg.terminator(block)) === Op.Unreachable)) return body;
  const getEditor = createLazy(() => new BodyEditor(body));
  const unreachableOnly = new Set<number>();
  let changed = false;
  for (const block of cfg.order.toReversed()) {
    const terminator = cfg.terminator(block);
    const op = body.op(terminator);
    if (op !== Op.Br && op !== Op.Switch && op !== Op.Unreachable) continue;
    const successors = getElement(cfg.successors, block);
    const [target, ...others] = successors.filter((successor) => !unreachableOnly.has(successor));
    if (target === undefined) {
      const start = findUnreachableStart(module, cfg, block);
      if (start === cfg.firstInstruction(block)) unreachableOnly.add(block);
      if (start === terminator && op === Op.Unreachable) continue;
      changeToUnreachable(getEditor(), start, terminator);
      changed = true;
    } else if (successors.length > 1 && others.every((other) => other === target)) {
      getEditor().redefine(terminator, { op: Op.Br, type: body.type(terminator), operands: [cfg.label(target)] });
      changed = true;
    }
  }
  return changed ? removeDeadBlocks(getEditor().finish()) : body;
}

/**
 * SimplifyCFGOpt::simplifyUnreachable: returns the first instruction of `block` that is guaranteed to reach its
 * terminator. All from there on is removed, including stores.
 */
function findUnreachableStart(module: Module, cfg: ControlFlowGraph, block: number): Instruction {
  const { body } = cfg;
  let start = cfg.terminator(block);
  for (; start > cfg.firstInstruction(block); start--) {
    const previous = (start - 1) as Instruction;
    const op = body.op(previous);
    const mayNotReturn =
      op === Op.Call ? !hasFnAttr(module, body, previous, "willreturn") : op === Op.Store && isVolatile(body, previous);
    if (mayNotReturn) break;
  }
  return start;
}

/**
 * Returns the blocks that branch unconditionally to a block with no other predecessor. `order` and `successors`
 * describe `cfg` or a subgraph of it.
 */
export function findMergeableBranches(
  cfg: ControlFlowGraph,
  order: readonly number[],
  successors: AdjacencyList,
): number[] {
  const predecessorCounts = new Int32Array(cfg.blockCount);
  for (const from of order) for (const to of successors[from] as number[]) (predecessorCounts[to] as number)++;
  return order.filter((from) => {
    const targets = successors[from] as number[];
    return targets.length === 1 && predecessorCounts[targets[0] as number] === 1 && endsInBranch(cfg, from);
  });
}

export function endsInBranch(cfg: ControlFlowGraph, block: number): boolean {
  const op = cfg.body.op(cfg.terminator(block));
  return op === Op.Br || op === Op.Switch;
}

/** MergeBlockIntoPredecessor for the successor of each block in `jumps`, which must be in reverse post-order. */
export function mergeBlocksIntoPredecessors(
  editor: BodyEditor,
  cfg: ControlFlowGraph,
  jumps: readonly number[],
  successors: AdjacencyList,
): void {
  for (const from of jumps) {
    const block = getElement(getElement(successors, from), 0);
    const jump = cfg.terminator(from);
    for (const phi of cfg.phis(block)) {
      editor.replaceAllUses(phi, editor.operand(phi, 0));
      editor.erase(phi);
    }
    if (editor.next(jump) !== cfg.label(block)) {
      for (let id = cfg.firstInstruction(block); id <= cfg.terminator(block); id++) {
        if (editor.isLinked(id)) editor.moveBefore(jump, id);
      }
    }
    editor.erase(jump);
    editor.replaceAllUses(cfg.label(block), cfg.label(from));
    editor.erase(cfg.label(block));
  }
}

/** `body` must have no unreachable blocks. */
export function mergeBlocks(body: Body): Body {
  const cfg = getCfg(body);
  const jumps = findMergeableBranches(cfg, cfg.order, cfg.successors);
  if (jumps.length === 0) return body;
  const editor = new BodyEditor(body);
  mergeBlocksIntoPredecessors(editor, cfg, jumps, cfg.successors);
  return editor.finish();
}
