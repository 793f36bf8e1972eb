// Folds branches and switches: removes infeasible edges and records the conditions of feasible ones.
import { getElement, type Instruction, IntegerPredicate, isConstant, Op, type Value } from "@lto-sim/ir";
import { foldInstOperands, isUndefOrPoison } from "../analysis/constant-folding.ts";
import {
  computeConvexHull,
  getSignedMax,
  getSignedMin,
  intersectRanges,
  makeSingleRange,
  type Range,
} from "../analysis/constant-range.ts";
import { MAX_CONSTRAINTS } from "../analysis/dom-conditions.ts";
import { hasConflictingBits } from "../analysis/known-bits.ts";
import { FoldLevel, type FoldState } from "./fold-state.ts";

export function visitTerminator(state: FoldState, terminator: Instruction): void {
  const { editor } = state;
  const op = editor.op(terminator);
  const count = editor.getOperandCount(terminator);
  if (op === Op.Ret && count === 1) state.options.onReturn?.(state.getLatticeValue(editor.operand(terminator, 0)));
  if (op === Op.Invoke || op === Op.CallBr) state.memory.invalidateAll();
  if (op !== Op.Switch && (op !== Op.Br || count !== 3)) return;
  const condition = editor.operand(terminator, 0);
  const isUndefinedBranch = isConstant(condition) && isUndefOrPoison(editor.context, condition);
  if (isUndefinedBranch && state.level > FoldLevel.Cloning) state.changeToUnreachable(terminator);
  else if (op === Op.Br) visitBranch(state, terminator, condition);
  else visitSwitch(state, terminator, condition);
}

function replaceTerminator(state: FoldState, terminator: Instruction, op: Op, operands: readonly Value[]): void {
  const { editor, cfg } = state;
  state.redefineInstruction(terminator, { op, type: editor.type(terminator), operands });
  const successors = editor.successors(terminator).map((label) => cfg.getBlock(label));
  state.edges.restrictSuccessors(state.block, successors);
}

/** Returns the block of `label`, if it has a single predecessor and the fold level tracks conditions. */
function getSinglePredecessorBlock({ cfg, level }: FoldState, label: Value): number | undefined {
  const block = cfg.getBlock(label as Instruction);
  return level > FoldLevel.Cloning && getElement(cfg.predecessors, block).length === 1 ? block : undefined;
}

function visitBranch(state: FoldState, branch: Instruction, condition: Value): void {
  const { editor } = state;
  const ifTrue = editor.operand(branch, 1);
  const ifFalse = editor.operand(branch, 2);
  const outcome =
    ifTrue === ifFalse ? -1 : (editor.getIntegerValue(condition) ?? evaluateZeroTripLoop(state, branch, condition));
  if (outcome !== undefined) replaceTerminator(state, branch, Op.Br, [outcome === 0 ? ifFalse : ifTrue]);
}

/** If only one feasible edge enters the current block or its loop, assumes that edge's condition in the block. */
export function assumeEntryCondition({ editor, cfg, edges, valueInfo, block, level }: FoldState): void {
  if (level === FoldLevel.Cloning) return;
  let source: number | undefined;
  for (const from of getElement(cfg.predecessors, block)) {
    if (cfg.isRetreating(from, block) ? cfg.dominates(block, from) : !edges.isFeasible(from, block)) continue;
    if (source !== undefined || !edges.isVisited(from)) return;
    source = from;
  }
  const branch = source === undefined ? undefined : cfg.terminator(source);
  if (branch === undefined || editor.op(branch) !== Op.Br || editor.getOperandCount(branch) !== 3) return;
  valueInfo.conditions.assumeCondition(
    editor.operand(branch, 0),
    editor.operand(branch, 1) === cfg.label(block),
    block,
  );
}

/**
 * Returns the value of a loop header's `condition` if the loop exits before its first iteration, as optimistic SCCP
 * finds.
 */
function evaluateZeroTripLoop(state: FoldState, branch: Instruction, condition: Value): number | undefined {
  const { module, editor, cfg, edges, block } = state;
  const predecessors = getElement(cfg.predecessors, block);
  if (predecessors.length < 2 || isConstant(condition) || editor.op(condition) !== Op.ICmp) return undefined;
  const [entering, ...others] = predecessors.filter((from) => edges.isFeasible(from, block));
  if (entering === undefined || others.length > 0) return undefined;
  const operands = editor.getOperands(condition).map((value) => {
    if (isConstant(value) || editor.op(value) !== Op.Phi || cfg.getBlock(value) !== block) return value;
    return editor.operand(value, editor.getOperands(value).indexOf(cfg.label(entering)) - 1);
  });
  const folded = operands.every(isConstant) ? foldInstOperands(module, editor, condition, operands) : undefined;
  const outcome = folded === undefined ? undefined : editor.getIntegerValue(folded);
  const skipped =
    outcome === undefined ? undefined : getSinglePredecessorBlock(state, editor.operand(branch, outcome === 0 ? 1 : 2));
  if (skipped === undefined) return undefined;
  return predecessors.every((from) => from === entering || cfg.dominates(skipped, from)) ? outcome : undefined;
}

/** SimplifyCFG threads a switch over a select of two constants. Of any other select, only the hull of the range is known. */
function getSwitchRange({ editor, valueInfo, block }: FoldState, condition: Value): Range | undefined {
  const range = valueInfo.getRangeAt(condition, block);
  const isOpaqueSelect =
    !isConstant(condition) &&
    editor.op(condition) === Op.Select &&
    !editor.getOperands(condition).slice(1).every(isConstant);
  return isOpaqueSelect ? valueInfo.conditions.narrowRange(condition, computeConvexHull(range, range), block) : range;
}

function visitSwitch(state: FoldState, terminator: Instruction, condition: Value): void {
  const { editor, valueInfo } = state;
  const isTracked = state.level > FoldLevel.Cloning || isConstant(condition);
  const range = isTracked ? getSwitchRange(state, condition) : undefined;
  const defaultLabel = editor.operand(terminator, 1);
  const kept: Value[] = [];
  const values: number[] = [];
  for (let index = 2; index < editor.getOperandCount(terminator); index += 2) {
    const [constant, label] = [editor.operand(terminator, index), editor.operand(terminator, index + 1)];
    if (constant === condition) return replaceTerminator(state, terminator, Op.Br, [label]);
    const value = editor.getIntegerValue(constant);
    if (value !== undefined && range && intersectRanges(range, makeSingleRange(value)).length === 0) continue;
    // eliminateDeadSwitchCases
    if (value !== undefined && state.level === FoldLevel.Gvn && hasConflictingBits(editor, condition, value)) continue;
    kept.push(constant, label);
    if (value === undefined) continue;
    values.push(value);
    const block = getSinglePredecessorBlock(state, label);
    if (block !== undefined) valueInfo.conditions.addConstraint(condition, block, IntegerPredicate.eq, value);
  }
  if (kept.length === 0) return replaceTerminator(state, terminator, Op.Br, [defaultLabel]);
  const isCovered = range !== undefined && getSignedMax(range) - getSignedMin(range) + 1 === values.length;
  if (isCovered && values.length === 1) return replaceTerminator(state, terminator, Op.Br, [getElement(kept, 1)]);
  const defaultBlock = isCovered ? undefined : getSinglePredecessorBlock(state, defaultLabel);
  if (defaultBlock !== undefined) {
    for (const value of values.slice(0, MAX_CONSTRAINTS / 2))
      valueInfo.conditions.addConstraint(condition, defaultBlock, IntegerPredicate.ne, value);
  }
  const operands = isCovered ? [condition, getElement(kept, 1), ...kept.slice(2)] : [condition, defaultLabel, ...kept];
  if (operands.length < editor.getOperandCount(terminator)) replaceTerminator(state, terminator, Op.Switch, operands);
}
