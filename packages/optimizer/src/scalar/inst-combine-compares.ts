// InstCombine's canonicalization of comparisons with a constant.
import { Flag, getUseLists, type Instruction, IntegerPredicate, isConstant, Op } from "@lto-sim/ir";
import { FoldLevel, type FoldState } from "./fold-state.ts";

export function rewriteComparison(state: FoldState, comparison: Instruction): void {
  if (state.level === FoldLevel.InstCombine) foldICmpTruncConstant(state, comparison);
  if (state.level >= FoldLevel.InstCombine) foldICmpAddConstant(state, comparison);
}

/** foldICmpTruncConstant: `trunc x == c` becomes `(x & mask) == c`, which no longer constrains another `trunc x`. */
function foldICmpTruncConstant(state: FoldState, comparison: Instruction): void {
  const { editor, cfg, module } = state;
  const truncation = editor.operand(comparison, 0);
  if (editor.detail(comparison) > IntegerPredicate.ne || isConstant(truncation) || editor.op(truncation) !== Op.Trunc)
    return;
  const [source, value] = [editor.operand(truncation, 0), editor.getIntegerValue(editor.operand(comparison, 1))];
  const [type, bits] = [editor.getValueType(source), module.layout.getSizeInBits(editor.type(truncation))];
  const isLegalWidth = state.valueInfo.isInteger(source) && [32, 64].includes(module.layout.getSizeInBits(type));
  if (value === undefined || !isLegalWidth || bits > 32 || getUseLists(cfg.body).getSingleUse(truncation) === undefined)
    return;
  if (cfg.body.operand(comparison, 0) !== truncation) return;
  const { constants } = module.context;
  const size = 2 ** bits;
  editor.redefine(truncation, { op: Op.And, type, operands: [source, constants.integer(type, size - 1)] });
  state.setOperand(comparison, 1, constants.integer(type, (value + size) % size));
}

/** foldICmpAddConstant: `x + a < b` becomes `x < b - a`, if the sum cannot overflow. */
function foldICmpAddConstant(state: FoldState, comparison: Instruction): void {
  const { editor, module } = state;
  const sum = editor.operand(comparison, 0);
  if (editor.detail(comparison) < IntegerPredicate.sgt || isConstant(sum) || editor.op(sum) !== Op.Add) return;
  const [added, bound] = [sum, comparison].map((id) => editor.getIntegerValue(editor.operand(id, 1)));
  if (added === undefined || bound === undefined || (editor.flags(sum) & Flag.NoSignedWrap) === 0) return;
  const type = editor.type(sum);
  const isRepresentable =
    Math.abs(bound - added) < Math.min(2 ** (module.layout.getSizeInBits(type) - 1), Number.MAX_SAFE_INTEGER);
  if (!isRepresentable || !state.valueInfo.isInteger(sum)) return;
  state.setOperand(comparison, 0, editor.operand(sum, 0));
  state.setOperand(comparison, 1, module.context.constants.integer(type, bound - added));
}
