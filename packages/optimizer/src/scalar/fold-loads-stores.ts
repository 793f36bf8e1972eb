// Folds loads of known values and removes redundant stores.
import { type ConstantId, getElement, type Instruction, isConstant, Op, type TypeId, type Value } from "@lto-sim/ir";
import type { AvailableValue } from "../analysis/available-loads.ts";
import { makeSplatConstant } from "../analysis/constant-arithmetic.ts";
import {
  foldLoad,
  foldLoadFromConstant,
  foldLoadFromUniformValue,
  foldPatternedLoad,
  getConstantInitializer,
} from "../analysis/constant-folding-loads.ts";
import { foldInstOperands, isUndefOrPoison } from "../analysis/constant-folding.ts";
import { isUnorderedAccess, isVolatile } from "../analysis/memory-effects.ts";
import { isAggregateType, isByteSized, ValueCoercer } from "../utils/value-coercion.ts";
import { FoldLevel, type FoldState } from "./fold-state.ts";

export function simplifyLoad(state: FoldState, load: Instruction): Value | undefined {
  const { editor, memory } = state;
  const pointer = editor.operand(load, 0);
  const constant = isVolatile(editor, load) ? undefined : foldConstantLoad(state, pointer, editor.type(load));
  if (constant !== undefined || state.level < FoldLevel.InstCombine) return constant;
  if (isUnorderedAccess(editor, load)) {
    const available = memory.findAvailableValue(pointer, editor.type(load));
    if (available && canForwardValue(state, pointer, available)) return editor.resolve(available.value);
    const forwarded = available ? undefined : forwardCoveringValue(state, load);
    if (forwarded !== undefined) return forwarded;
    if (isInvariantLoad(state, load)) return state.expressions?.findOrAdd(load);
    memory.recordLoad(load);
  } else if (isVolatile(editor, load)) memory.recordRead();
  else memory.invalidateAll();
  return undefined;
}

/** Nothing writes a constant address space, so GVN reuses a dominating load across barriers, calls and loops. */
function isInvariantLoad({ module, editor, expressions, options }: FoldState, load: Instruction): boolean {
  const addressSpace = module.context.types.getAddressSpace(editor.getValueType(editor.operand(load, 0)));
  return expressions !== undefined && options.tuning.constantAddressSpaces.has(addressSpace);
}

/**
 * Forwards a `memset`, or in GVN a store of another type (VNCoercion). Returns `load` itself if it has become a cast of
 * the stored value.
 */
function forwardCoveringValue(state: FoldState, load: Instruction): Value | undefined {
  const { module, editor, memory } = state;
  const type = editor.type(load);
  const covering = memory.findCoveringValue(editor.operand(load, 0), type);
  if (!covering || isAggregateType(module, type)) return undefined;
  const { entry, offset } = covering;
  const value = editor.resolve(entry.value);
  if (editor.op(entry.source) === Op.Call) {
    const byte = editor.getIntegerValue(value);
    return byte === undefined ? undefined : makeSplatConstant(module.context, type, byte);
  }
  const isCoercible = !isAggregateType(module, entry.type) && isByteSized(module, entry.type);
  if (state.level < FoldLevel.Gvn || editor.op(entry.source) !== Op.Store || !isCoercible) return undefined;
  const constant = isConstant(value) ? foldLoadFromConstant(module, value, offset, type) : undefined;
  if (constant !== undefined) return constant;
  // The analyses know the block of original instructions only, so the users keep `load` as their operand.
  const operands = [new ValueCoercer(module, editor, load).extractValue(value, offset, type)];
  state.redefineInstruction(load, { op: Op.BitCast, type, operands });
  return load;
}

/** InstCombine strips only outermost casts, so it does not match an offset that is added in another address space. */
function canForwardValue(
  { editor, level }: FoldState,
  pointer: Value,
  { location: region, source }: AvailableValue,
): boolean {
  if (level === FoldLevel.Gvn || region.offset === 0) return true;
  const getTypeBeforeCast = (value: Value): TypeId => {
    const constant = isConstant(value) ? editor.context.constants.get(value) : undefined;
    if (constant?.kind === "expression" && constant.op === Op.AddrSpaceCast)
      return editor.getValueType(getElement(constant.operands, 0));
    return editor.getValueType(
      !isConstant(value) && editor.op(value) === Op.AddrSpaceCast ? editor.operand(value, 0) : value,
    );
  };
  return (
    getTypeBeforeCast(pointer) === getTypeBeforeCast(editor.operand(source, editor.op(source) === Op.Store ? 1 : 0))
  );
}

/** Folds `pointer` to a constant if each GEP index has a single possible value, as in `table[2 * x % 2]`. */
function foldAddress(state: FoldState, pointer: Value): ConstantId | undefined {
  const { module, editor, level } = state;
  if (isConstant(pointer)) return pointer;
  if (level === FoldLevel.Cloning || editor.op(pointer) !== Op.GetElementPtr) return undefined;
  const operands = editor.getOperands(pointer).map((operand) => state.getLatticeValue(operand).constant);
  return operands.every((operand) => operand !== undefined)
    ? foldInstOperands(module, editor, pointer, operands)
    : undefined;
}

function foldConstantLoad(state: FoldState, pointer: Value, type: TypeId): ConstantId | undefined {
  const { module, memory, level } = state;
  const { constants } = module.context;
  if (isConstant(pointer) && isUndefOrPoison(module.context, pointer)) return constants.poison(type);
  const { object } = memory.pointers.decomposePointer(pointer);
  const symbol = isConstant(object) ? constants.getSymbol(object) : undefined;
  const contents = symbol === undefined ? undefined : getConstantInitializer(module, symbol);
  if (contents === undefined) return undefined;
  const address = foldAddress(state, pointer);
  if (address !== undefined) return foldLoad(module, address, type);
  const repeated = level >= FoldLevel.InstCombine ? foldPatternedLoad(module, contents, type) : undefined;
  return repeated ?? foldLoadFromUniformValue(module, contents, type);
}

export function visitStore(state: FoldState, store: Instruction): undefined {
  if (state.level < FoldLevel.InstCombine) return;
  const { editor, memory } = state;
  if (!isUnorderedAccess(editor, store)) {
    if (isVolatile(editor, store)) memory.recordStore(store);
    else memory.invalidateAll();
    return;
  }
  const value = editor.operand(store, 0);
  const available = memory.findAvailableValue(editor.operand(store, 1), editor.getValueType(value));
  if (available?.value === value || (isConstant(value) && isUndefOrPoison(editor.context, value))) {
    state.eraseInstruction(store);
    return;
  }
  if (available && memory.isUnreadStore(available)) state.eraseInstruction(available.source);
  memory.recordStore(store);
}
