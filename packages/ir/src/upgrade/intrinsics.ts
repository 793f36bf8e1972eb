// Replaces the intrinsics of older releases (UpgradeIntrinsicFunction, UpgradeIntrinsicCall). Like LLVM, it declares
// the new ones at the end of the module. Intrinsics of other targets are left for LLVM to upgrade when it reads the
// output.
import { forEachSymbol, getGlobalOperands, getReferences } from "../analysis/references.ts";
import { type AttributeSet, NO_ATTRIBUTES } from "../model/attributes.ts";
import { BodyEditor } from "../model/body-editor.ts";
import type { Body } from "../model/body.ts";
import { toText } from "../model/byte-string.ts";
import { PLAIN_CALL } from "../model/context.ts";
import { type GlobalFunction, isIntrinsic } from "../model/globals.ts";
import { type ConstantId, type Instruction, isConstant, type SymbolId, type TypeId, type Value } from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import { Flag, Op } from "../model/opcodes.ts";
import { createLazy } from "../support/collections.ts";
import { InputError } from "../support/errors.ts";
import { getLegacyAtomicOperation, upgradeAtomicCall } from "./amdgcn-atomics.ts";
import { isDebugIntrinsic } from "./debug-intrinsics.ts";
import { getMangledSuffix, upgradeIntrinsicName } from "./intrinsic-names.ts";

type Rewrite = (editor: BodyEditor, call: Instruction) => void;

/** Maps the address of each old intrinsic to the rewrite for its calls. */
type Rewrites = Map<Value, { readonly signature: TypeId; readonly rewrite: Rewrite }>;

export const LIFETIME = /^llvm\.lifetime\.(start|end)/;
export const MASKED = /^llvm\.masked\.(load|gather|store|scatter)\./;

export function upgradeIntrinsics(module: Module): void {
  const rewrites: Rewrites = new Map();
  const intrinsics = module.functions().filter((fn) => !fn.body && isIntrinsic(fn));
  for (const fn of intrinsics) {
    if (isDebugIntrinsic(fn.name)) module.delete(fn.symbol);
    const rewrite = upgradeDeclaration(module, fn);
    if (rewrite) rewrites.set(module.getAddress(fn), { signature: fn.valueType, rewrite });
  }
  const removed = new Map(intrinsics.filter(({ symbol }) => !module.get(symbol)).map((fn) => [fn.symbol, fn.name]));
  if (rewrites.size + removed.size === 0) return;

  const rejectIfRemoved = (symbol: SymbolId): void => {
    const name = removed.get(symbol);
    if (name === undefined || module.get(symbol)) return;
    throw new InputError(`the intrinsic '@${toText(name)}' has a use other than a direct call`, module.header.file);
  };
  const { constants, preservesFullIr } = module.context;
  for (const global of module.globals()) {
    for (const constant of getGlobalOperands(global)) forEachSymbol(constants, constant, rejectIfRemoved);
  }
  const upgrade = (old: Body): Body => {
    const body = rewrites.size === 0 ? old : upgradeCalls(old, rewrites);
    getReferences(body).symbols.forEach(rejectIfRemoved);
    return body;
  };
  for (const fn of module.getDefinedFunctions()) {
    const body = createLazy(() => upgrade(fn.body()));
    const loadLocatedBody =
      fn.loadLocatedBody && (preservesFullIr ? body : createLazy(() => upgrade(fn.loadLocatedBody!())));
    module.set({ ...fn, body, loadLocatedBody });
    // Decode eagerly: the bodies determine which lifetime markers are declared, and in what order.
    if (preservesFullIr) body();
  }
}

/** If `fn` needs an upgrade, replaces its declaration and returns the rewrite for its calls. */
function upgradeDeclaration(module: Module, fn: GlobalFunction): Rewrite | undefined {
  const { types } = module.context;
  const signature = types.signature(fn.valueType);
  const operation = getLegacyAtomicOperation(types, fn.name, signature);
  const name = upgradeIntrinsicName(types, fn.name, signature);
  const isLifetime = LIFETIME.test(name) && signature.parameters.length === 2 && signature.result === types.void;
  const isMasked = MASKED.test(name) && signature.parameters.length === 4;
  if (!operation && !isLifetime && !isMasked && name === fn.name) return undefined;
  module.delete(fn.symbol);
  if (operation) return (editor, call) => upgradeAtomicCall(editor, call, operation);
  if (isLifetime) return upgradeLifetime(module, fn);
  if (isMasked) return upgradeMasked(module, { ...fn, name });
  const renamed = getOrInsertDeclaration(module, { ...fn, name });
  return (editor, call) => editor.setOperand(call, editor.getOperandCount(call) - 1, renamed);
}

function getOrInsertDeclaration(module: Module, fn: GlobalFunction): ConstantId {
  const symbol = module.context.symbols.internExternal(fn.name);
  return module.getAddress(module.getByName(fn.name) ?? module.set({ ...fn, symbol }));
}

/** Returns `fn` without the parameter at `index`. */
function removeParameter({ context }: Module, fn: GlobalFunction, index: number): GlobalFunction {
  const { result, parameters } = context.types.signature(fn.valueType);
  const attributes = { ...fn.attributes, parameters: fn.attributes.parameters.toSpliced(index, 1) };
  return { ...fn, attributes, valueType: context.types.function(result, parameters.toSpliced(index, 1)) };
}

function upgradeCalls(body: Body, rewrites: Rewrites): Body {
  let editor: BodyEditor | undefined;
  for (let id = body.entry; id < body.size; id++) {
    const upgrade = body.op(id) === Op.Call ? rewrites.get(body.callee(id)) : undefined;
    if (!upgrade) continue;
    editor ??= new BodyEditor(body);
    // LLVM rejects an intrinsic call with a mismatched signature. Erase it, since its callee has been deleted.
    if (upgrade.signature === body.getAuxType(id)) upgrade.rewrite(editor, id);
    else editor.erase(id);
  }
  return editor?.finish() ?? body;
}

/** Since LLVM 22, a lifetime marker has no size argument, and is dropped unless it applies to an alloca. */
function upgradeLifetime(module: Module, old: GlobalFunction): Rewrite {
  const { types, preservesFullIr } = module.context;
  const base = LIFETIME.exec(old.name)![0];
  const withParameter = (type: TypeId): GlobalFunction => ({
    ...removeParameter(module, old, 0),
    name: `${base}.${getMangledSuffix(types, type)}`,
    valueType: types.function(types.void, [type]),
  });
  // LLVM 22 also declares a marker for the type of the size, and never calls it.
  if (preservesFullIr) getOrInsertDeclaration(module, { ...withParameter(types.i64), attributes: NO_ATTRIBUTES });
  // Declare the marker now: bodies are decoded lazily, possibly after the module has been merged into another.
  const allocaPointer = types.pointer(module.layout.allocaAddressSpace);
  const predeclared = preservesFullIr ? undefined : getOrInsertDeclaration(module, withParameter(allocaPointer));
  return (editor, call) => {
    const alloca = findUnderlyingAlloca(editor, editor.operand(call, 1));
    if (alloca === undefined || (!preservesFullIr && editor.type(alloca) !== allocaPointer)) return editor.erase(call);
    const marker = predeclared ?? getOrInsertDeclaration(module, withParameter(editor.type(alloca)));
    const auxType = types.function(types.void, [editor.type(alloca)]);
    editor.redefine(call, { op: Op.Call, type: types.void, auxType, detail: PLAIN_CALL, operands: [alloca, marker] });
    const notes = editor.notes.get(call);
    if (notes?.attachments) editor.notes.set(call, { ...notes, attachments: undefined });
  };
}

/** Value::stripPointerCasts. Only unreachable code has cyclic casts, so the walk follows only earlier definitions. */
function findUnderlyingAlloca(editor: BodyEditor, pointer: Value): Instruction | undefined {
  const isZero = (index: Value): boolean => editor.getIntegerValue(index) === 0;
  for (let value = pointer; !isConstant(value);) {
    const op = editor.op(value);
    if (op === Op.Alloca) return value;
    const hasZeroOffset = op === Op.GetElementPtr && editor.getOperands(value).slice(1).every(isZero);
    if (!hasZeroOffset && op !== Op.BitCast && op !== Op.AddrSpaceCast) break;
    const operand = editor.operand(value, 0);
    if (operand >= value && (isConstant(operand) || editor.op(operand) !== Op.Alloca)) break;
    value = operand;
  }
  return undefined;
}

/** Since LLVM 22 the alignment is an attribute of the pointer, not the argument after it. */
function upgradeMasked(module: Module, old: GlobalFunction): Rewrite {
  const { callSites, types } = module.context;
  const pointer = types.signature(old.valueType).result === types.void ? 1 : 0;
  const fn = removeParameter(module, old, pointer + 1);
  const callee = getOrInsertDeclaration(module, fn);
  return (editor, call) => {
    const alignment = editor.getIntegerValue(editor.operand(call, pointer + 1)) ?? 0;
    const aligned: AttributeSet = alignment > 0 ? [{ kind: "integer", name: "align", value: alignment }] : [];
    const attributes = { ...NO_ATTRIBUTES, parameters: pointer === 0 ? [aligned] : [[], aligned] };
    editor.redefine(call, {
      op: Op.Call,
      type: editor.type(call),
      flags: editor.flags(call) & ~Flag.Fast,
      auxType: fn.valueType,
      detail: callSites.add({ ...callSites.get(PLAIN_CALL), attributes }),
      operands: [
        ...editor
          .getOperands(call)
          .slice(0, 4)
          .toSpliced(pointer + 1, 1),
        callee,
      ],
    });
  };
}
