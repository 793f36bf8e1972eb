// AAIndirectCallInfo: replaces an indirect call whose targets are all known by comparisons and direct calls.
import {
  type BodyEditor,
  getElement,
  type GlobalFunction,
  type Instruction,
  type Module,
  Op,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { createLabel, insertBranch, insertICmpEq, splitBlockAfter } from "./basic-block-utils.ts";

/** The search for the block's terminator begins at `searchStart`, which must be in the block of `call`. */
export function promoteIndirectCall(
  module: Module,
  editor: BodyEditor,
  call: Instruction,
  targets: readonly GlobalFunction[],
  searchStart = call,
): void {
  if (editor.op(call) !== Op.Call) return;
  const callees = targets.filter((fn) => isLegalToPromote(module, editor, call, fn));
  const [first, second] = callees;
  if (first)
    editor.replaceAllUses(
      call,
      second
        ? insertCallCascade(module, editor, call, callees, searchStart)
        : insertDirectCall(module, editor, call, call, first),
    );
  editor.erase(call);
}

function insertCallCascade(
  module: Module,
  editor: BodyEditor,
  call: Instruction,
  callees: readonly GlobalFunction[],
  searchStart: Instruction,
): Value {
  const { jump, label: join } = splitBlockAfter(editor, call, searchStart);
  const results = callees.flatMap((callee) => {
    const [taken, other] = [createLabel(editor), createLabel(editor)];
    const isLast = callee === callees.at(-1);
    if (isLast) insertBranch(editor, jump, taken);
    else
      insertBranch(
        editor,
        jump,
        insertICmpEq(editor, jump, editor.callee(call), module.getAddress(callee)),
        taken,
        other,
      );
    editor.moveBefore(jump, taken);
    const result = insertDirectCall(module, editor, jump, call, callee);
    if (!isLast) {
      insertBranch(editor, jump, join);
      editor.moveBefore(jump, other);
    }
    return [result, taken];
  });
  const type = editor.type(call);
  return type === module.context.types.void
    ? getElement(results, 0)
    : editor.insertBefore(editor.next(join), { op: Op.Phi, type, operands: results });
}

/** isLegalToPromote. The OpenMP runtime passes every captured value as a pointer, even for an integer parameter. */
function isLegalToPromote(
  { context: { types }, layout }: Module,
  editor: BodyEditor,
  call: Instruction,
  callee: GlobalFunction,
): boolean {
  const { result, parameters } = types.signature(callee.valueType);
  const isCastable = (from: TypeId, to: TypeId) =>
    from === to ||
    (layout.getSizeInBits(from) === layout.getSizeInBits(to) &&
      [from, to]
        .map((type) => types.get(type).kind)
        .sort()
        .join() === "integer,pointer");
  return (
    result === editor.type(call) &&
    parameters.length === editor.getOperandCount(call) - 1 &&
    parameters.every((parameter, index) => isCastable(editor.getValueType(editor.operand(call, index)), parameter))
  );
}

function insertDirectCall(
  module: Module,
  editor: BodyEditor,
  position: Instruction,
  call: Instruction,
  callee: GlobalFunction,
): Instruction {
  const { types } = module.context;
  const callArguments = types.signature(callee.valueType).parameters.map((type, index) => {
    const value = editor.operand(call, index);
    const op = types.get(type).kind === "pointer" ? Op.IntToPtr : Op.PtrToInt;
    return editor.getValueType(value) === type ? value : editor.insertBefore(position, { op, type, operands: [value] });
  });
  const operands = [...callArguments, module.getAddress(callee)];
  return editor.insertBefore(position, {
    op: Op.Call,
    type: editor.type(call),
    auxType: callee.valueType,
    detail: editor.detail(call),
    operands,
  });
}
