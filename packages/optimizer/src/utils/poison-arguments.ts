// The model replaces a dead argument or result by poison where LLVM removes it. That is valid only without the
// attributes of AttributeFuncs::getUBImplyingAttributes, on the call and on the callee.
import {
  type AttributeList,
  type AttributeSet,
  type BodyEditor,
  getReferences,
  type Instruction,
  type Module,
  Op,
  type SymbolId,
} from "@lto-sim/ir";
import { getDefinition } from "../analysis/definitions.ts";
import { type ModuleEditor } from "./module-editor.ts";

/** Stands for the result where a parameter index is expected. */
export const RETURN_INDEX = -1;

/** `byval` is included because it copies from the pointer. */
const UB_IMPLYING_ATTRIBUTES = new Set(["noundef", "dereferenceable", "dereferenceable_or_null", "byval"]);

function forbidsPoison(list: AttributeList, index: number): boolean {
  const attributes = index === RETURN_INDEX ? list.result : list.parameters[index];
  return attributes?.some(({ name }) => UB_IMPLYING_ATTRIBUTES.has(name)) ?? false;
}

function removeUbImplyingAttributes(list: AttributeList, index: number): AttributeList {
  const filter = (attributes: AttributeSet = []) => attributes.filter(({ name }) => !UB_IMPLYING_ATTRIBUTES.has(name));
  return index === RETURN_INDEX
    ? { ...list, result: filter(list.result) }
    : { ...list, parameters: list.parameters.with(index, filter(list.parameters[index])) };
}

function allowPoisonAtCall(editor: BodyEditor, call: Instruction, index: number): void {
  const callSite = editor.getCallSite(call);
  if (!forbidsPoison(callSite.attributes, index)) return;
  const attributes = removeUbImplyingAttributes(callSite.attributes, index);
  editor.setDetail(call, editor.context.callSites.add({ ...callSite, attributes }));
}

/** Must follow any pending edit of `callee`, which would restore its attributes. */
export function allowPoisonInCallee(module: Module, callee: SymbolId, index: number): void {
  const fn = getDefinition(module, callee);
  if (forbidsPoison(fn.attributes, index))
    module.set({ ...fn, attributes: removeUbImplyingAttributes(fn.attributes, index) });
}

export function passPoison(editor: BodyEditor, call: Instruction, index: number): void {
  editor.setOperand(call, index, editor.context.constants.poison(editor.getValueType(editor.operand(call, index))));
  allowPoisonAtCall(editor, call, index);
}

/** Makes `callees`, whose results are unused, return poison. */
export function returnPoison(
  module: Module,
  moduleEditor: ModuleEditor,
  callees: ReadonlySet<SymbolId | undefined>,
): void {
  for (const fn of callees.size > 0 ? module.getDefinedFunctions() : []) {
    const body = fn.body();
    for (const exit of callees.has(fn.symbol) ? body.findByOpcode(Op.Ret) : []) {
      const poison = module.context.constants.poison(body.getValueType(body.operand(exit, 0)));
      if (body.operand(exit, 0) !== poison) moduleEditor.getRemovalEditor(fn).setOperand(exit, 0, poison);
    }
    if (!getReferences(body).callees.some(({ symbol }) => callees.has(symbol))) continue;
    for (const call of getReferences(body).calls) {
      if (callees.has(body.getCalleeSymbol(call)) && forbidsPoison(body.getCallSite(call).attributes, RETURN_INDEX))
        allowPoisonAtCall(moduleEditor.getRemovalEditor(fn), call, RETURN_INDEX);
    }
  }
}
