// Moves globals from an input into the merged module, as LLVM's IRMover does. No code is copied, since bodies reference
// globals by symbol. Order and naming match LLVM exactly: function order breaks ties in the splitter, and every name
// collision, even a temporary one, increments the counter for the `.N` suffix of renamed locals.

import {
  collectSymbols,
  type ConstantId,
  findAttachment,
  getConstantOperands,
  getReferencedSymbols,
  type Global,
  type GlobalVariable,
  type Instruction,
  isConstant,
  isDefinedFunction,
  isLocal,
  type Module,
  type SymbolId,
  toDeclaration,
} from "@lto-sim/ir";

/** Appending arrays such as `llvm.used`, with their elements from every input so far. */
export type AppendingLists = Map<SymbolId, ConstantId[]>;

/** Like `getReferencedSymbols`, but includes the `!callees` targets, in the order in which IRMover maps them. */
function getSymbolsInMappingOrder(source: Module, global: Global): readonly SymbolId[] {
  if (!isDefinedFunction(global)) return getReferencedSymbols(source, global);
  const body = global.body();
  const hasCallees = body.notes
    .values()
    .some(({ attachments }) => findAttachment(attachments, "callees") !== undefined);
  if (!hasCallees) return getReferencedSymbols(source, global);
  const { constants, metadata } = source.context;
  const referenced: ConstantId[] = [];
  for (let instruction: Instruction = body.entry; instruction < body.size; instruction++) {
    for (const operand of body.getOperands(instruction)) if (isConstant(operand)) referenced.push(operand);
    const callees = body.attachment(instruction, "callees");
    if (callees !== undefined) for (const callee of metadata.getConstantOperands(callees)) referenced.push(callee);
  }
  return [
    ...referenced.flatMap((constant) => collectSymbols(constants, constant)),
    ...getReferencedSymbols(source, global),
  ];
}

/** Appends `global`. On a name collision, `global` is renamed if it is local; otherwise the existing global is. */
function appendGlobal(destination: Module, global: Global): void {
  const existing = global.name === "" ? undefined : destination.getByName(global.name);
  if (!existing) {
    destination.delete(global.symbol);
    destination.set(global);
    return;
  }
  const firstChoice = destination.makeUniqueName(global.name);
  if (isLocal(global)) {
    destination.set({ ...global, name: firstChoice });
    return;
  }
  const holderName = destination.makeUniqueName(global.name);
  if (existing.symbol === global.symbol) destination.delete(existing.symbol);
  else destination.set({ ...existing, name: holderName });
  destination.set(global);
}

/**
 * Moves the definitions in `valuesToLink`, the locals that they need, and declarations of their other references. The
 * records in `valuesToLink` are the ones to store, and their linkage may differ from that in `source`.
 */
export function moveGlobals(
  destination: Module,
  source: Module,
  valuesToLink: ReadonlyMap<SymbolId, Global>,
  lists: AppendingLists,
): void {
  const { types, constants } = source.context;
  const mapped = new Set<SymbolId>();
  const unscanned: (() => readonly SymbolId[])[] = [];

  /** A constructor entry is dropped if its key global is a non-prevailing copy. */
  const shouldKeepElement = (element: ConstantId): boolean => {
    const key = getConstantOperands(constants.get(element))[2];
    const symbol = key === undefined ? undefined : constants.getUnderlyingSymbol(key);
    const keyed = symbol === undefined ? undefined : source.get(symbol);
    return !keyed || isLocal(keyed) || valuesToLink.has(keyed.symbol);
  };

  const linkAppendingList = (list: GlobalVariable): void => {
    const added =
      list.initializer === undefined
        ? []
        : getConstantOperands(constants.get(list.initializer)).filter(shouldKeepElement);
    const elements = lists.get(list.symbol) ?? [];
    for (const element of added) elements.push(element);
    if (lists.has(list.symbol)) destination.makeUniqueName(list.name);
    else destination.set(list);
    lists.set(list.symbol, elements);
    unscanned.push(() => added.flatMap((element) => collectSymbols(constants, element)));
  };

  const mapSymbol = (symbol: SymbolId): void => {
    if (mapped.has(symbol)) return;
    mapped.add(symbol);
    const global = valuesToLink.get(symbol) ?? source.get(symbol);
    if (!global) return;
    if (global.kind === "variable" && global.linkage === "appending") linkAppendingList(global);
    else if (valuesToLink.has(symbol) || isLocal(global)) {
      appendGlobal(destination, global);
      unscanned.push(() => getSymbolsInMappingOrder(source, global));
    } else if (!destination.get(symbol)) {
      appendGlobal(destination, toDeclaration(global, types));
    }
  };

  for (const symbol of valuesToLink.keys()) {
    mapSymbol(symbol);
    for (let scan = unscanned.pop(); scan; scan = unscanned.pop())
      for (const referenced of scan()) mapSymbol(referenced);
  }

  // Variables, unlike functions, are restored to the order of `source`.
  for (const { symbol, linkage } of source.variables()) {
    const moved = destination.get(symbol);
    if (!moved || linkage === "appending") continue;
    destination.delete(symbol);
    destination.set(moved);
  }
}

/** Sets the initializer of each appending array. Called once, so that the cost is linear in the number of inputs. */
export function finishAppendingLists(destination: Module, lists: AppendingLists): void {
  const { types, constants } = destination.context;
  for (const [symbol, elements] of lists) {
    const list = destination.get(symbol);
    const element = list && types.member(list.valueType, 0);
    if (list?.kind !== "variable" || element === undefined) continue;
    const valueType = types.array(element, elements.length);
    const initializer = elements.length > 0 ? constants.aggregate(valueType, elements) : constants.zero(valueType);
    destination.set({ ...list, valueType, initializer });
  }
}
