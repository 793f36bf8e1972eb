import type { Module } from "./module.ts";

export const MODULE_FLAGS = "llvm.module.flags";

/** The value of the integer module flag `name`. */
export function getIntegerModuleFlag(module: Module, name: string): number | undefined {
  const { metadata, constants } = module.context;
  const flag = module.namedMetadata.get(MODULE_FLAGS)?.find((each) => metadata.getStringOperand(each, 1) === name);
  const id = flag === undefined ? undefined : metadata.getConstantOperands(flag)[1];
  const value = id === undefined ? undefined : constants.get(id);
  return value?.kind === "integer" ? Number(value.value) : undefined;
}
