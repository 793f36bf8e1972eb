// The parts of SimplifyCFG that only reduce size: small diamonds become selects, and empty blocks are removed.
import {
  type Body,
  BodyEditor,
  createLazy,
  getElement,
  type Instruction,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { hasSideEffects } from "../analysis/memory-effects.ts";
import { mergeBlocks } from "../utils/cfg-simplification.ts";

/** TwoEntryPHINodeFoldingThreshold, and the maximum number of selects that one fold creates. */
const SPECULATION_LIMIT = 4;
const MAX_SELECTS = 3;

/** Returns the single successor of `block`, if it has one predecessor and no phis. */
function getForwardingTarget(cfg: ControlFlowGraph, block: number): number | undefined {
  const successors = getElement(cfg.successors, block);
  const isBranchWithoutPhis =
    cfg.body.op(cfg.terminator(block)) === Op.Br && cfg.body.op(cfg.firstInstruction(block)) !== Op.Phi;
  return isBranchWithoutPhis && successors.length === 1 && getElement(cfg.predecessors, block).length === 1
    ? successors[0]
    : undefined;
}

function isSafeToSpeculate(module: Module, body: Body, id: Instruction): boolean {
  const op = body.op(id);
  const isExpensive = op === Op.Load || op === Op.Call || op === Op.Alloca || (op >= Op.UDiv && op <= Op.FRem);
  return !isExpensive && !hasSideEffects(module, body, id);
}

/** foldTwoEntryPHINode. Returns the blocks that it removed. */
function foldTwoEntryPhi(module: Module, cfg: ControlFlowGraph, getEditor: () => BodyEditor, join: number): number[] {
  const { body } = cfg;
  const sources = getElement(cfg.predecessors, join);
  if (sources.length !== 2 || body.op(cfg.firstInstruction(join)) !== Op.Phi) return [];
  const head = cfg.getImmediateDominator(join);
  const branch = cfg.terminator(head);
  const arms = sources.filter((from) => from !== head);
  const isArm = (arm: number): boolean => getForwardingTarget(cfg, arm) === join && cfg.predecessors[arm]?.[0] === head;
  if (body.op(branch) !== Op.Br || arms.length === 0 || !arms.every(isArm)) return [];
  const phis = cfg.phis(join);
  if (
    phis.length > MAX_SELECTS ||
    arms.reduce((size, arm) => size + cfg.terminator(arm) - cfg.firstInstruction(arm), 0) > SPECULATION_LIMIT
  )
    return [];
  const code = arms.flatMap((arm) =>
    Array.from(
      { length: cfg.terminator(arm) - cfg.firstInstruction(arm) },
      (_, index) => (cfg.firstInstruction(arm) + index) as Instruction,
    ),
  );
  if (!code.every((id) => isSafeToSpeculate(module, body, id))) return [];

  for (const id of code) getEditor().moveBefore(branch, id);
  const whenTrue = body.operand(branch, 1) === cfg.label(join) ? cfg.label(head) : body.operand(branch, 1);
  for (const phi of phis) {
    const inputs = body.operand(phi, 1) === whenTrue ? [0, 2] : [2, 0];
    const operands = [body.operand(branch, 0), ...inputs.map((index) => body.operand(phi, index))];
    getEditor().redefine(phi, { op: Op.Select, type: body.type(phi), operands });
  }
  getEditor().redefine(branch, { op: Op.Br, type: body.type(branch), operands: [cfg.label(join)] });
  for (const arm of arms) for (const id of [cfg.label(arm), cfg.terminator(arm)]) getEditor().erase(id);
  return arms;
}

/** TryToSimplifyUncondBranchFromEmptyBlock, unless the successor's phis would get two entries for one predecessor. */
function removeEmptyBlock(
  cfg: ControlFlowGraph,
  getEditor: () => BodyEditor,
  block: number,
  modified: Set<number>,
): void {
  const { body } = cfg;
  const target = cfg.firstInstruction(block) === cfg.terminator(block) ? getForwardingTarget(cfg, block) : undefined;
  if (target === undefined) return;
  const from = getElement(getElement(cfg.predecessors, block), 0);
  if (modified.has(block) || modified.has(from) || modified.has(target) || body.op(cfg.terminator(from)) !== Op.Br)
    return;
  const phis = cfg.phis(target);
  if (phis.length > 0 && getElement(cfg.successors, from).includes(target)) return;
  const replaceLabel = (user: Instruction, label: Value): void =>
    getEditor().setOperand(user, body.getOperands(user).indexOf(cfg.label(block)), label);
  for (const phi of phis) replaceLabel(phi, cfg.label(from));
  replaceLabel(cfg.terminator(from), cfg.label(target));
  getEditor().erase(cfg.label(block));
  getEditor().erase(cfg.terminator(block));
  modified.add(block).add(from).add(target);
}

/** `body` must have no unreachable blocks. */
export function simplifyCfg(module: Module, body: Body): Body {
  const cfg = getCfg(body);
  const getEditor = createLazy(() => new BodyEditor(body));
  const modified = new Set<number>();
  for (const block of cfg.order) for (const arm of foldTwoEntryPhi(module, cfg, getEditor, block)) modified.add(arm);
  const hasFolded = modified.size > 0;
  for (const block of cfg.order) removeEmptyBlock(cfg, getEditor, block, modified);
  if (modified.size === 0) return body;
  return hasFolded ? mergeBlocks(getEditor().finish()) : getEditor().finish();
}
