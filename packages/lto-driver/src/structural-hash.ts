import type { Body, Module } from "@lto-sim/ir";

function combineHash(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x01000193) ^ (hash >>> 15);
}

function hashBody(seed: number, body: Body): number {
  let hash = combineHash(seed, body.argumentCount);
  for (let instruction = body.entry; instruction < body.size; instruction++)
    hash = combineHash(hash, body.op(instruction));
  return hash;
}

/**
 * As coarse as the hash that LLVM checks passes with: covers the types of the defined variables, and the argument count
 * and opcodes of each defined function. Names, operands and attributes are ignored.
 */
export function computeStructuralHash(module: Module): number {
  let hash = 1;
  for (const { name, initializer, valueType } of module.variables()) {
    if (initializer !== undefined && !name.startsWith("llvm.")) hash = combineHash(hash, valueType);
  }
  for (const fn of module.getDefinedFunctions()) hash = hashBody(hash, fn.body());
  return hash;
}
