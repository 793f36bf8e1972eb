import { getReferencedSymbols } from "./analysis/references.ts";
import type { Constant, ConstantTable } from "./model/constants.ts";
import { type ConstantId, isConstant, type Value } from "./model/ids.ts";
import type { Module } from "./model/module.ts";
import { Op } from "./model/opcodes.ts";
import { withBody } from "./model/stored-global.ts";
import { getElement } from "./support/errors.ts";

function getAddrSpaceCastOperand(constant: Constant): ConstantId | undefined {
  return constant.kind === "expression" && constant.op === Op.AddrSpaceCast
    ? getElement(constant.operands, 0)
    : undefined;
}

/** Interns `constant`, folding two consecutive addrspacecasts into one as LLVM does. */
function internFolded(constants: ConstantTable, constant: Constant): ConstantId {
  const operand = getAddrSpaceCastOperand(constant);
  const original = operand === undefined ? undefined : getAddrSpaceCastOperand(constants.get(operand));
  return original === undefined
    ? constants.intern(constant)
    : constants.cast(Op.AddrSpaceCast, original, constant.type);
}

/** Value::replaceAllUsesWith. Each key is the address of a global, and its replacement has the same type. */
export function replaceGlobals(module: Module, replacements: ReadonlyMap<ConstantId, ConstantId>): void {
  if (replacements.size === 0) return;
  const { constants } = module.context;
  const replaced = new Set(Array.from(replacements.keys(), (address) => constants.getSymbol(address)));
  const rebuilt = new Map(replacements);
  const replaceConstant = (id: ConstantId): ConstantId => {
    if (!constants.referencesSymbol(id)) return id;
    return rebuilt.getOrInsertComputed(id, () => {
      const constant = constants.get(id);
      return "operands" in constant
        ? internFolded(constants, { ...constant, operands: constant.operands.map(replaceConstant) })
        : id;
    });
  };
  const replaceOptional = (id: ConstantId | undefined) => (id === undefined ? id : replaceConstant(id));
  const replaceOperand = (value: number) => (isConstant(value as Value) ? replaceConstant(value as ConstantId) : value);
  for (const global of module.globals()) {
    if (!getReferencedSymbols(module, global).some((symbol) => replaced.has(symbol))) continue;
    if (global.kind === "variable") module.set({ ...global, initializer: replaceOptional(global.initializer) });
    else if (global.kind !== "function") module.set({ ...global, target: replaceConstant(global.target) });
    else {
      const [personality, prefix, prologue] = [global.personality, global.prefix, global.prologue].map(replaceOptional);
      const fn = { ...global, personality, prefix, prologue };
      const body = global.body?.();
      module.set(body ? withBody(fn, body.with({ operands: body.operands.map(replaceOperand) })) : fn);
    }
  }
}
