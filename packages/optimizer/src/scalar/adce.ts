// Removes dead values, and the branches and loops that control only dead values. One ADCE-style marking pass models the
// combined effect of DCE, SimplifyCFG and LoopDeletion.
import { type Body, BodyEditor, getElement, type Instruction, isTerminator, type Module, Op } from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { computeReversePostOrder, NO_BLOCK } from "../analysis/dominators.ts";
import { hasSideEffects } from "../analysis/memory-effects.ts";
import { endsInBranch, findMergeableBranches, mergeBlocksIntoPredecessors } from "../utils/cfg-simplification.ts";

/** Returns, for each block, the blocks that it is control-dependent on. */
function computeControlDependences(cfg: ControlFlowGraph, postDominators: Int32Array): (number[] | undefined)[] {
  const controlDependences = cfg.labels.map((): number[] | undefined => undefined);
  for (const block of cfg.order) {
    for (let runner of cfg.successors[block] as number[]) {
      for (; runner !== postDominators[block] && runner !== NO_BLOCK; runner = postDominators[runner] as number) {
        const controllingBlocks = (controlDependences[runner] ??= []);
        if (controllingBlocks.at(-1) === block) break;
        controllingBlocks.push(block);
      }
    }
  }
  return controlDependences;
}

/** Marks live instructions. A label is live if its block contains a live instruction. */
class LivenessMarker {
  readonly #marks: Uint8Array;
  readonly #cfg: ControlFlowGraph;
  readonly #postDominators: Int32Array;
  readonly #controlDependences: (number[] | undefined)[];
  readonly #pending: Instruction[] = [];
  /** The position of the reverse scan. Instructions before it will be visited anyway and need not be queued. */
  #scanPosition = 0;

  constructor(cfg: ControlFlowGraph, postDominators: Int32Array) {
    this.#marks = new Uint8Array(cfg.body.size).fill(1, 0, cfg.body.entry);
    this.#cfg = cfg;
    this.#postDominators = postDominators;
    this.#controlDependences = computeControlDependences(cfg, postDominators);
  }

  markLiveInstructions(module: Module): Uint8Array {
    const marks = this.#marks;
    const { size, entry } = this.#cfg.body;
    for (let id = (size - 1) as Instruction; id >= entry; id--) {
      if (marks[id] === 0 && !this.#isRoot(module, id)) continue;
      marks[id] = 1;
      this.#scanPosition = id;
      this.#markOperandsLive(id);
      while (this.#pending.length > 0) this.#markOperandsLive(this.#pending.pop() as Instruction);
    }
    return marks;
  }

  #isRoot(module: Module, id: Instruction): boolean {
    const cfg = this.#cfg;
    const op = cfg.body.op(id);
    if (op !== Op.Br && op !== Op.Switch) return op !== Op.Label && hasSideEffects(module, cfg.body, id);
    return this.#entersInfiniteLoop(cfg.getBlock(id));
  }

  /** An infinite loop is live, and so is a branch into it. */
  #entersInfiniteLoop(block: number): boolean {
    return getElement(this.#cfg.successors, block).some((to) => this.#postDominators[to] === NO_BLOCK);
  }

  #markLive(id: Instruction): void {
    if (id > this.#scanPosition && this.#marks[id] === 0) this.#pending.push(id);
    this.#marks[id] = 1;
  }

  #markOperandsLive(user: Instruction): void {
    const cfg = this.#cfg;
    const { body } = cfg;
    const op = body.op(user);
    if (op === Op.Label) return this.#markControllingBranchesLive(cfg.getBlock(user));
    this.#markLive(cfg.label(cfg.getBlock(user)));
    const hasLabels = op === Op.Phi || isTerminator(op);
    for (let slot = body.getOperandStart(user), end = body.getOperandEnd(user); slot < end; slot++) {
      const operand = body.operands[slot] as Instruction;
      if (operand < 0) continue;
      if (!hasLabels || body.op(operand) !== Op.Label) this.#markLive(operand);
      else if (op === Op.Phi) this.#markLive(cfg.terminator(cfg.getBlock(operand)));
    }
  }

  #markControllingBranchesLive(block: number): void {
    for (const controllingBlock of this.#controlDependences[block] ?? [])
      this.#markLive(this.#cfg.terminator(controllingBlock));
  }
}

/** `body` must have no unreachable blocks, and the result has none. */
export function runAdce(module: Module, body: Body): Body {
  const cfg = getCfg(body);
  const postDominators = cfg.computeImmediatePostDominators(
    cfg.order.filter((block) => cfg.successors[block]?.length === 0),
  );
  const live = new LivenessMarker(cfg, postDominators).markLiveInstructions(module);
  const hasDeadBranch = (block: number): boolean =>
    live[cfg.terminator(block)] === 0 && getElement(cfg.successors, block).length > 1 && endsInBranch(cfg, block);
  const deadBranchBlocks = cfg.order.filter(hasDeadBranch);
  const successors = cfg.successors.slice();
  for (const block of deadBranchBlocks) successors[block] = [getElement(postDominators, block)];
  const order = deadBranchBlocks.length > 0 ? computeReversePostOrder(successors, 0) : cfg.order;
  const jumps = findMergeableBranches(cfg, order, successors);

  const isRetained = new Uint8Array(cfg.blockCount);
  for (const block of order) isRetained[block] = 1;
  for (let block = 0; block < cfg.blockCount; block++)
    live[cfg.label(block)] = live[cfg.terminator(block)] = isRetained[block] as number;
  if (deadBranchBlocks.length + jumps.length === 0 && !live.includes(0)) return body;

  const editor = new BodyEditor(body);
  for (const block of deadBranchBlocks) {
    const operands = [cfg.label(getElement(postDominators, block))];
    editor.redefine(cfg.terminator(block), { op: Op.Br, type: body.context.types.void, operands });
  }
  for (let id = live.indexOf(0); id >= 0; id = live.indexOf(0, id + 1)) editor.erase(id as Instruction);
  mergeBlocksIntoPredecessors(editor, cfg, jumps, successors);
  return editor.finish();
}
