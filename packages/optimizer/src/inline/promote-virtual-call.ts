// tryPromoteCall: a virtual call on an alloca becomes direct once inlining puts it in the same block as the vtable
// pointer store, so it can be inlined too.
import {
  type BodyEditor,
  type ConstantId,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import {
  foldLoadFromConstant,
  getConstantAddress,
  getConstantInitializer,
} from "../analysis/constant-folding-loads.ts";
import { getCallMemoryEffects, hasSideEffects, isUnorderedAccess, MemoryEffects } from "../analysis/memory-effects.ts";
import type { PointerAnalysis } from "../analysis/pointer-analysis.ts";

/** Bounds the backward scan. LLVM scans the whole block. */
const SCAN_LIMIT = 1000;

/** FindAvailableLoadedValue without alias analysis: skips only stores to other allocas. */
function findStoredConstant(
  module: Module,
  editor: BodyEditor,
  pointers: PointerAnalysis,
  load: Instruction,
): ConstantId | undefined {
  const { base, offset } = pointers.decomposePointer(editor.operand(load, 0));
  if (offset !== 0 || !pointers.isAlloca(base)) return undefined;
  let id = editor.previous(load);
  for (let steps = 0; steps < SCAN_LIMIT && editor.op(id) !== Op.Label; steps++, id = editor.previous(id)) {
    if (editor.op(id) === Op.Store) {
      const [value, written] = [editor.operand(id, 0), pointers.decomposePointer(editor.operand(id, 1))];
      if (written.base === base && written.offset === 0) return isConstant(value) ? value : undefined;
      if (!pointers.isAlloca(written.base)) return undefined;
    } else if (
      editor.op(id) === Op.Call
        ? getCallMemoryEffects(module, editor, id) & MemoryEffects.Writes
        : hasSideEffects(module, editor, id)
    ) {
      return undefined;
    }
  }
  return undefined;
}

export function promoteVirtualCall(
  module: Module,
  editor: BodyEditor,
  pointers: PointerAnalysis,
  call: Instruction,
): void {
  const isLoad = (value: Value): value is Instruction =>
    !isConstant(value) && editor.op(value) === Op.Load && isUnorderedAccess(editor, value);
  const entry = editor.callee(call);
  if (!isLoad(entry)) return;
  const slot = pointers.decomposePointer(editor.operand(entry, 0));
  const vtable = isLoad(slot.base) ? findStoredConstant(module, editor, pointers, slot.base) : undefined;
  const address = vtable === undefined ? undefined : getConstantAddress(module, vtable);
  const contents = address && getConstantInitializer(module, address.symbol);
  if (!address || contents === undefined) return;
  const pointer = foldLoadFromConstant(module, contents, address.offset + slot.offset, editor.type(entry));
  const symbol = pointer === undefined ? undefined : module.context.constants.getUnderlyingSymbol(pointer);
  const target = symbol === undefined ? undefined : module.get(symbol);
  if (target?.valueType === editor.getAuxType(call))
    editor.setOperand(call, editor.getOperandCount(call) - 1, module.getAddress(target));
}
