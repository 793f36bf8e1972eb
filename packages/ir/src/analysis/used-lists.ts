import { compareNames } from "../model/byte-string.ts";
import { getConstantOperands } from "../model/constants.ts";
import type { Global } from "../model/globals.ts";
import type { ConstantId, SymbolId } from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import { Op } from "../model/opcodes.ts";
import { makeVariable } from "../model/stored-global.ts";

export const USED_LISTS = ["llvm.used", "llvm.compiler.used"] as const;
export type UsedList = (typeof USED_LISTS)[number];

export function isUsedList({ name }: Global): boolean {
  return name === "llvm.used" || name === "llvm.compiler.used";
}

/** The elements of an appending array such as `llvm.used` or `llvm.global_ctors`. */
export function getAppendingListElements(module: Module, name: string): readonly ConstantId[] {
  const list = module.getByName(name);
  if (list?.kind !== "variable" || list.initializer === undefined) return [];
  return getConstantOperands(module.context.constants.get(list.initializer));
}

export function collectUsedSymbols(module: Module, lists: readonly UsedList[] = USED_LISTS): Set<SymbolId> {
  const elements = lists.flatMap((name) => getAppendingListElements(module, name));
  return new Set(elements.flatMap((element) => module.context.constants.getUnderlyingSymbol(element) ?? []));
}

/** Recreates the list `name` at the end of `module`, as LLVM does, or deletes it if `members` is empty. */
export function setUsedList(module: Module, name: UsedList, members: Iterable<Global>, { sorted = false } = {}): void {
  const { types, constants, symbols } = module.context;
  const old = module.getByName(name);
  if (old) module.delete(old.symbol);
  const ordered = sorted ? [...members].sort((left, right) => compareNames(left.name, right.name)) : [...members];
  if (ordered.length === 0) return;
  const elements = ordered.map((member) =>
    constants.cast(Op.AddrSpaceCast, module.getAddress(member), types.pointer()),
  );
  const valueType = types.array(types.pointer(), elements.length);
  module.set(
    makeVariable({
      symbol: symbols.internExternal(name),
      name,
      valueType,
      addressSpace: old?.addressSpace ?? module.layout.globalsAddressSpace,
      linkage: "appending",
      section: "llvm.metadata",
      initializer: constants.aggregate(valueType, elements),
    }),
  );
}

export function getUsedListMembers(module: Module, name: UsedList): Global[] {
  return [...collectUsedSymbols(module, [name])].flatMap((symbol) => module.get(symbol) ?? []);
}
