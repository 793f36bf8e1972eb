// Applies a `KernelPlan`: inserts guards for SPMD mode, or a state machine for generic mode.
import {
  type BodyEditor,
  encodeAlignment,
  type GlobalFunction,
  type Instruction,
  type Module,
  Op,
  packMemoryDetail,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { createLabel, insertBranch, insertCall, insertICmpEq, splitBlockAfter } from "../utils/basic-block-utils.ts";
import { addLdsVariable } from "./globalization.ts";
import { getFunctionArgument, type KernelPlan } from "./kernel-info.ts";
import type { Site } from "./program-graph.ts";
import { ParallelArgument, Runtime } from "./runtime.ts";

function insertRuntimeCall(
  module: Module,
  editor: BodyEditor,
  position: Instruction,
  name: string,
  args?: readonly Value[],
): Value {
  const callee = module.getByName(name);
  return callee?.kind === "function"
    ? insertCall(module, editor, position, callee, args)
    : module.context.constants.i32(0);
}

function insertIsFirstThread(module: Module, editor: BodyEditor, position: Instruction): Instruction {
  return insertICmpEq(
    editor,
    position,
    insertRuntimeCall(module, editor, position, Runtime.threadInBlock),
    module.context.constants.i32(0),
  );
}

function insertLoad(
  module: Module,
  editor: BodyEditor,
  position: Instruction,
  type: TypeId,
  pointer: Value,
): Instruction {
  const detail = packMemoryDetail(encodeAlignment(module.layout.getAbiAlignment(type)));
  return editor.insertBefore(position, { op: Op.Load, type, detail, operands: [pointer] });
}

/** forceSingleThreadPerWorkgroupHelper: without parallel regions, all threads except the first return immediately. */
export function forceSingleThreadPerWorkgroup(module: Module, editor: BodyEditor, { instruction }: KernelPlan): void {
  const { jump, label } = splitBlockAfter(editor, instruction);
  const exit = createLabel(editor);
  editor.setOperands(jump, [insertIsFirstThread(module, editor, jump), label, exit]);
  editor.moveBefore(label, exit);
  editor.insertBefore(label, { op: Op.Ret, type: module.context.types.void });
}

/** insertInstructionGuardsHelper: the first thread executes the write and broadcasts any result through LDS. */
export function insertInstructionGuard(module: Module, editor: BodyEditor, { functionState, instruction }: Site): void {
  if (!editor.isLinked(instruction)) return;
  const { types } = module.context;
  const after = splitBlockAfter(editor, instruction);
  const before = splitBlockAfter(editor, editor.previous(instruction));
  editor.setOperands(before.jump, [insertIsFirstThread(module, editor, before.jump), before.label, after.label]);
  const rest = editor.next(after.label);
  insertRuntimeCall(module, editor, rest, Runtime.spmdBarrier);
  const type = editor.type(instruction);
  if (type === types.void || !functionState.users.isUsed(instruction)) return;
  const slot = addLdsVariable(module, {
    name: ".guarded.output.alloc",
    file: functionState.fn.file,
    valueType: type,
    alignment: 0,
  });
  const shape = {
    op: editor.op(instruction),
    type,
    auxType: editor.getAuxType(instruction),
    detail: editor.detail(instruction),
  };
  const result = editor.insertBefore(instruction, {
    ...shape,
    flags: editor.flags(instruction),
    operands: editor.getOperands(instruction),
  });
  const load = insertLoad(module, editor, rest, type, slot);
  editor.insertBefore(instruction, {
    op: Op.Store,
    type: types.void,
    detail: editor.detail(load),
    operands: [result, slot],
  });
  editor.replaceAllUses(instruction, load);
  editor.erase(instruction);
  insertRuntimeCall(module, editor, rest, Runtime.spmdBarrier);
}

/** buildCustomStateMachine: worker threads wait in a loop for a region's wrapper and call it directly. */
export function buildCustomStateMachine(
  module: Module,
  editor: BodyEditor,
  { functionState, instruction, code }: KernelPlan,
): void {
  const { types, constants } = module.context;
  const pointer = types.pointer();
  const slot = editor.insertBefore(editor.next(functionState.body.entry), {
    op: Op.Alloca,
    type: types.pointer(module.layout.allocaAddressSpace),
    auxType: pointer,
    detail: packMemoryDetail(encodeAlignment(module.layout.getAbiAlignment(pointer))),
    operands: [constants.i32(1)],
  });
  const { jump, label: end } = splitBlockAfter(editor, instruction);
  const [wait, exit, checkActive, dispatch, endParallel, done] = Array.from({ length: 6 }, () =>
    createLabel(editor),
  ) as Tuple6<Instruction>;
  editor.setOperands(jump, [insertICmpEq(editor, jump, instruction, constants.i32(-1)), end, wait]);

  editor.moveBefore(end, wait);
  insertRuntimeCall(module, editor, end, Runtime.genericBarrier);
  const flatSlot = editor.insertBefore(end, { op: Op.AddrSpaceCast, type: pointer, operands: [slot] });
  const isActive = insertRuntimeCall(module, editor, end, Runtime.beginWork, [flatSlot]);
  const workFunction = insertLoad(module, editor, end, pointer, flatSlot);
  insertBranch(editor, end, insertICmpEq(editor, end, workFunction, constants.zero(pointer)), exit, checkActive);
  editor.moveBefore(end, exit);
  editor.insertBefore(end, { op: Op.Ret, type: types.void });
  editor.moveBefore(end, checkActive);
  insertBranch(editor, end, isActive, dispatch, done);

  editor.moveBefore(end, dispatch);
  const args = [constants.zero(types.i16), instruction];
  const wrappers = new Set<GlobalFunction>(
    code.regions.flatMap((region) => getFunctionArgument(module, region, ParallelArgument.wrapper) ?? []),
  );
  for (const wrapper of wrappers) {
    const [taken, other] = [createLabel(editor), createLabel(editor)];
    insertBranch(editor, end, insertICmpEq(editor, end, workFunction, module.getAddress(wrapper)), taken, other);
    editor.moveBefore(end, taken);
    insertCall(module, editor, end, wrapper, args);
    insertBranch(editor, end, endParallel);
    editor.moveBefore(end, other);
  }
  if (code.hasUnknownRegion) {
    const auxType = types.function(types.void, [types.i16, types.i32]);
    editor.insertBefore(end, { op: Op.Call, type: types.void, auxType, operands: [...args, workFunction] });
  }
  insertBranch(editor, end, endParallel);

  editor.moveBefore(end, endParallel);
  insertRuntimeCall(module, editor, end, Runtime.endWork);
  insertBranch(editor, end, done);
  editor.moveBefore(end, done);
  insertRuntimeCall(module, editor, end, Runtime.genericBarrier);
  insertBranch(editor, end, wait);
}

type Tuple6<Item> = [Item, Item, Item, Item, Item, Item];
