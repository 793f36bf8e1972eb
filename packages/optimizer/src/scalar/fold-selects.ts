import { type ConstantId, type Instruction, isConstant, Op, type Value } from "@lto-sim/ir";
import { isIntegerType } from "../analysis/constant-arithmetic.ts";
import { foldIntrinsic } from "../analysis/constant-folding-intrinsics.ts";
import { foldInstOperands } from "../analysis/constant-folding.ts";
import { getIntrinsicFamily } from "../analysis/memory-effects.ts";
import { FoldLevel, type FoldState } from "./fold-state.ts";

/**
 * FoldOpIntoSelect, for an `instruction` whose first operand is a select of two constants and whose other operands are
 * constants. Returns the result if it is the same for both. Otherwise `instruction` becomes a select and is returned
 * itself, except for integer arithmetic, which ranges already cover.
 */
export function foldOpIntoSelect(state: FoldState, instruction: Instruction): Value | undefined {
  const { module, editor } = state;
  const { types } = module.context;
  const select = editor.operand(instruction, 0);
  if (isConstant(select) || editor.op(select) !== Op.Select || state.level < FoldLevel.InstCombine) return undefined;
  const [condition, ...arms] = editor.getOperands(select) as [Value, Value, Value];
  const others = editor.getOperands(instruction).slice(1);
  if (editor.getValueType(condition) !== types.i1) return undefined;
  if (!arms.every(isConstant) || !others.every(isConstant)) return undefined;
  const op = editor.op(instruction);
  const foldArm = (arm: ConstantId): Value | undefined =>
    op === Op.Call
      ? foldIntrinsic(editor, instruction, getIntrinsicFamily(module, editor, instruction), arm)
      : foldInstOperands(module, editor, instruction, [arm, ...others]);
  const [ifTrue, ifFalse] = arms.map((arm) => foldArm(arm as ConstantId));
  if (ifTrue === undefined || ifFalse === undefined) return undefined;
  if (ifTrue === ifFalse) return ifTrue;
  if (isIntegerType(types, editor.type(select)) && op !== Op.IntToPtr) return undefined;
  if (editor.type(instruction) === types.i1 && editor.getIntegerValue(ifTrue) === -1) return condition;
  const operands = [condition, ifTrue, ifFalse];
  state.redefineInstruction(instruction, { op: Op.Select, type: editor.type(instruction), operands });
  return instruction;
}
