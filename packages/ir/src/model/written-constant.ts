import type { Constant } from "./constants.ts";
import type { ConstantId } from "./ids.ts";
import type { Module } from "./module.ts";
import { Op } from "./opcodes.ts";

/**
 * Returns the constant that writers emit for `id`. An input may declare a global in a different address space than its
 * definition. Merging inserts the cast in code and initializers; this function inserts it for metadata and debug
 * records, which merging does not decode.
 */
export function getConstantToWrite(module: Module, id: ConstantId): Constant {
  const { constants } = module.context;
  const constant = constants.get(id);
  const global = constant.kind === "global" ? module.get(constant.symbol) : undefined;
  return global ? constants.get(constants.cast(Op.AddrSpaceCast, module.getAddress(global), constant.type)) : constant;
}
