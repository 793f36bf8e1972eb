// Folds intrinsics, resolves indirect calls, and propagates arguments and return values.
import {
  type DefinedFunction,
  findReturnedParameter,
  getCalledFunction,
  getUseLists,
  hasAttribute,
  type Instruction,
  isConstant,
  isDefinedFunction,
  Op,
  type Value,
} from "@lto-sim/ir";
import { makeSplatConstant } from "../analysis/constant-arithmetic.ts";
import { foldIntrinsic } from "../analysis/constant-folding-intrinsics.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import { hasExactDefinition } from "../analysis/definitions.ts";
import {
  getIntrinsicFamily,
  getMemoryIntrinsicKind,
  hasFnAttr,
  isCseCandidate,
  UNALIGNED,
} from "../analysis/memory-effects.ts";
import { allowPoisonInCallee, passPoison } from "../utils/poison-arguments.ts";
import { foldOpIntoSelect } from "./fold-selects.ts";
import { FoldLevel, type FoldState } from "./fold-state.ts";

/** Whether the callee of `call` is null, undef or poison. */
export function isUndefinedCall({ editor, level }: FoldState, call: Instruction): boolean {
  if (level < FoldLevel.InstCombine || editor.getCalleeSymbol(call) !== undefined) return false;
  const { context } = editor;
  const callee = editor.callee(call);
  return isConstant(callee) && (isUndefOrPoison(context, callee) || context.constants.get(callee).kind === "null");
}

/** markAliveBlocks: the code after a `noreturn` call is unreachable. */
export function needsUnreachableAfter({ module, editor, level }: FoldState, call: Instruction): boolean {
  return (
    level === FoldLevel.Gvn &&
    editor.op(editor.next(call)) !== Op.Unreachable &&
    hasFnAttr(module, editor, call, "noreturn")
  );
}

export function simplifyCall(state: FoldState, call: Instruction): Value | undefined {
  const { module, editor, valueInfo, level } = state;
  if (level >= FoldLevel.InstCombine) resolveCallee(state, call);
  const family = getIntrinsicFamily(module, editor, call);
  const simplified = family === "" ? undefined : (foldIntrinsic(editor, call, family) ?? foldOpIntoSelect(state, call));
  if (simplified !== undefined || level === FoldLevel.Cloning) return simplified;
  if (family.startsWith("mem") && visitMemoryIntrinsic(state, call)) return undefined;
  state.memory.recordCall(call);
  const callee = getCalledFunction(module, editor, call);
  if (isDefinedFunction(callee)) return visitDirectCall(state, call, callee);
  if (family === "assume") return visitAssumption(state, call);
  if (callee && editor.getOperandCount(call) === 1) {
    const range = state.options.tuning.getIntrinsicRange(callee.name, state.fn);
    const constant = state.getSingleConstant(range, call);
    // Only InstCombine asks the target for a constant, and it skips `optnone` functions.
    if (constant !== undefined) return level >= FoldLevel.InstCombine ? constant : undefined;
    valueInfo.setRange(call, range);
  }
  return state.expressions && isCseCandidate(module, editor, call) ? state.expressions.findOrAdd(call) : undefined;
}

/** Erases a copy or a fill of no bytes, and records a fill of constant length. Returns whether it did either. */
function visitMemoryIntrinsic(state: FoldState, call: Instruction): boolean {
  const { module, editor } = state;
  const kind = state.level >= FoldLevel.InstCombine ? getMemoryIntrinsicKind(module, editor, call) : undefined;
  const length = kind && editor.getIntegerValue(editor.operand(call, 2));
  if (length === 0) state.eraseInstruction(call);
  else if (length === undefined || length < 0 || kind !== "fill") return false;
  else if (!replaceFillByStore(state, call, length)) state.memory.recordFill(call, length);
  return true;
}

/** SimplifyAnyMemSet: a fill of the size of an integer becomes a store, which GlobalOpt can split off. */
function replaceFillByStore(state: FoldState, call: Instruction, length: number): boolean {
  const { editor } = state;
  const { types } = editor.context;
  const byte = editor.getIntegerValue(editor.operand(call, 1));
  if (byte === undefined || ![1, 2, 4, 8].includes(length)) return false;
  const operands = [
    makeSplatConstant(editor.context, types.integer(8 * length), byte) as Value,
    editor.operand(call, 0),
  ];
  state.redefineInstruction(call, { op: Op.Store, type: types.void, operands, detail: UNALIGNED });
  state.memory.recordStore(call);
  return true;
}

function visitAssumption(state: FoldState, call: Instruction): undefined {
  const { editor } = state;
  const condition = editor.operand(call, 0);
  if (editor.getIntegerValue(condition) === -1 && editor.getOperandCount(call) === 2) state.eraseInstruction(call);
  else state.valueInfo.conditions.assumeCondition(condition, true, state.block);
}

/**
 * Makes `call` direct, looking through a vtable entry's address space cast and a select between null and a function.
 */
function resolveCallee(state: FoldState, call: Instruction): void {
  const { module, editor } = state;
  if (editor.getCalleeSymbol(call) !== undefined) return;
  const { constants } = editor.context;
  let pointer = editor.callee(call);
  if (!isConstant(pointer) && editor.op(pointer) === Op.Select) {
    const nullPointer = constants.zero(editor.type(pointer));
    const [only, ...others] = editor
      .getOperands(pointer)
      .slice(1)
      .filter((arm) => arm !== nullPointer);
    if (only !== undefined && others.length === 0) pointer = only;
  }
  const symbol = isConstant(pointer) ? constants.getUnderlyingSymbol(pointer) : undefined;
  const target = symbol === undefined ? undefined : module.get(symbol);
  if (target?.valueType === editor.getAuxType(call))
    state.setOperand(call, editor.getOperandCount(call) - 1, module.getAddress(target));
}

function visitDirectCall(state: FoldState, call: Instruction, callee: DefinedFunction): undefined {
  const { editor } = state;
  const { onCall, getReturnValue } = state.options;
  const operands = editor.getOperands(call).slice(0, editor.getCallArgumentCount(call));
  onCall?.(
    callee,
    operands.map((operand) => state.getLatticeValue(operand)),
  );
  if (state.level === FoldLevel.Gvn) poisonUnreadAllocaArguments(state, call, callee, operands);
  state.setLatticeValue(call, getReturnValue?.(callee) ?? {});
  const returned = findReturnedParameter(callee.attributes);
  const returnedArgument = state.level >= FoldLevel.InstCombine && returned >= 0 ? operands[returned] : undefined;
  if (returnedArgument !== undefined && editor.getValueType(returnedArgument) === editor.type(call))
    state.replaceUses(call, returnedArgument);
}

/** Models DSE, which deletes stores to an alloca that no callee reads, such as the store of its vtable pointer. */
function poisonUnreadAllocaArguments(
  state: FoldState,
  call: Instruction,
  callee: DefinedFunction,
  operands: readonly Value[],
): void {
  const { editor } = state;
  const { pointers } = state.memory;
  operands.slice(0, callee.body().argumentCount).forEach((operand, index) => {
    const isReliable = hasExactDefinition(callee) || hasAttribute(callee.attributes.parameters[index], "readnone");
    if (
      isReliable &&
      pointers.isAlloca(pointers.decomposePointer(operand).object) &&
      !hasAttribute(callee.attributes.parameters[index], "byval") &&
      !getUseLists(callee.body()).isUsed(index as Instruction)
    ) {
      passPoison(editor, call, index);
      allowPoisonInCallee(state.module, callee.symbol, index);
      state.changed = true;
    }
  });
}
