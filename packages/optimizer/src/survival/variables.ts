import { AddressSpace, type Global, type GlobalVariable, type Module } from "@lto-sim/ir";

export const isLdsGlobal = (global: Global | undefined): global is GlobalVariable =>
  global?.kind === "variable" && global.addressSpace === AddressSpace.Local;

export function isAggregateVariable({ context }: Module, { valueType }: GlobalVariable): boolean {
  const { kind } = context.types.get(valueType);
  return kind === "array" || kind === "struct";
}
