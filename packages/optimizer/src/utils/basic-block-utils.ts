// BasicBlockUtils: helpers that edit a function's control flow.
import {
  type BodyEditor,
  END,
  type GlobalFunction,
  type Instruction,
  IntegerPredicate,
  isTerminator,
  type Module,
  Op,
  PLAIN_CALL,
  type Value,
} from "@lto-sim/ir";

export function createLabel(editor: BodyEditor): Instruction {
  return editor.create({ op: Op.Label, type: editor.context.types.label });
}

export function insertBranch(editor: BodyEditor, position: Instruction, ...operands: Value[]): Instruction {
  return editor.insertBefore(position, { op: Op.Br, type: editor.context.types.void, operands });
}

export function insertICmpEq(editor: BodyEditor, position: Instruction, left: Value, right: Value): Instruction {
  return editor.insertBefore(position, {
    op: Op.ICmp,
    type: editor.context.types.i1,
    detail: IntegerPredicate.eq,
    operands: [left, right],
  });
}

export function insertCall(
  module: Module,
  editor: BodyEditor,
  position: Instruction,
  callee: GlobalFunction,
  callArguments: readonly Value[] = [],
): Instruction {
  const { types, constants } = module.context;
  const { result, parameters } = types.signature(callee.valueType);
  const operands = [
    ...parameters.map((type, index) => callArguments[index] ?? constants.zero(type)),
    module.getAddress(callee),
  ];
  return editor.insertBefore(position, {
    op: Op.Call,
    type: result,
    auxType: callee.valueType,
    detail: PLAIN_CALL,
    operands,
  });
}

/** changeToUnreachable. The instructions from `first` up to the terminator must still be in their original order. */
export function changeToUnreachable(editor: BodyEditor, first: Instruction, terminator: Instruction): void {
  for (let dead = first; dead < terminator; dead++) editor.erase(dead);
  editor.redefine(terminator, { op: Op.Unreachable, type: editor.context.types.void });
}

/**
 * Moves the code after `instruction` to a new successor block. The search for the terminator begins at `searchStart`.
 */
export function splitBlockAfter(
  editor: BodyEditor,
  instruction: Instruction,
  searchStart = instruction,
): { jump: Instruction; label: Instruction } {
  let [oldLabel, terminator] = [instruction, searchStart];
  while (editor.op(oldLabel) !== Op.Label) oldLabel = editor.previous(oldLabel);
  while (!isTerminator(editor.op(terminator))) terminator = editor.next(terminator);
  const label = createLabel(editor);
  editor.moveBefore(editor.next(instruction), label);
  for (const successor of editor.successors(terminator)) {
    for (let phi = editor.next(successor); phi !== END && editor.op(phi) === Op.Phi; phi = editor.next(phi)) {
      editor.setOperands(
        phi,
        editor.getOperands(phi).map((operand) => (operand === oldLabel ? label : operand)),
      );
    }
  }
  return { jump: insertBranch(editor, label, label), label };
}
