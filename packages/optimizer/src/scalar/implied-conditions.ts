import { getElement, type Instruction, isConstant, Op } from "@lto-sim/ir";
import { getInversePredicate } from "../analysis/constant-arithmetic.ts";
import { evaluateICmp } from "../analysis/constant-range.ts";
import { getBitWidth, getComparedConstant } from "../analysis/dom-conditions.ts";
import type { FoldState } from "./fold-state.ts";

/** isImpliedByDomCondition: returns the result of `comparison`, if the branch in the single predecessor implies it. */
export function evaluateImpliedCondition(
  { module, editor, cfg, edges, valueInfo, block }: FoldState,
  comparison: Instruction,
): boolean | undefined {
  if (editor.op(comparison) !== Op.ICmp || editor.type(comparison) !== module.context.types.i1) return undefined;
  const sources = getElement(cfg.predecessors, block).filter((from) => edges.mayBeFeasible(from, block));
  if (sources.length !== 1) return undefined;
  const from = getElement(sources, 0);
  const branch = cfg.terminator(from);
  if (editor.op(branch) !== Op.Br || editor.getOperandCount(branch) !== 3) return undefined;

  const [left, predicate, bound] = [
    editor.operand(comparison, 0),
    editor.detail(comparison),
    getComparedConstant(editor, comparison),
  ];
  if (bound !== undefined) {
    const range = valueInfo.conditions.narrowRangeOnEdge(left, undefined, from, block);
    return range && evaluateICmp(predicate, range, bound, getBitWidth(editor, left));
  }
  const condition = editor.operand(branch, 0);
  if (isConstant(condition) || editor.op(condition) !== Op.ICmp) return undefined;
  if (editor.operand(condition, 0) !== left || editor.operand(condition, 1) !== editor.operand(comparison, 1))
    return undefined;
  const edgePredicate =
    editor.operand(branch, 1) === cfg.label(block)
      ? editor.detail(condition)
      : getInversePredicate(editor.detail(condition));
  return edgePredicate === predicate ? true : edgePredicate === getInversePredicate(predicate) ? false : undefined;
}
