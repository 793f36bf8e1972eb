import { collectSymbols } from "../analysis/references.ts";
import type { Context } from "../model/context.ts";
import type { DataLayout } from "../model/data-layout.ts";
import { type Global, type GlobalAlias, isDeclaration } from "../model/globals.ts";
import type { SymbolId } from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import { MAX_VARIABLE_BYTES } from "../support/limits.ts";
import { isStorable } from "./types.ts";

export interface GlobalVerifierError {
  readonly global: Global;
  /** The message text that follows the global's name. */
  readonly predicate: string;
}

/** Verifies the globals of `module` without decoding any body. */
export function verifyGlobals(module: Module): GlobalVerifierError | undefined {
  // Reading `layout` also rejects a malformed data layout while the error can still name its file.
  const { context, layout } = module;
  for (const global of module.globals()) {
    const predicate = verifyGlobal(context, layout, global);
    if (predicate !== undefined) return { global, predicate };
  }
  const global = findAliasInCycle(module);
  return global && { global, predicate: "is an alias of itself" };
}

function verifyGlobal({ types, constants }: Context, layout: DataLayout, global: Global): string | undefined {
  const { linkage, valueType } = global;
  if (isDeclaration(global) ? linkage !== "external" && linkage !== "extern_weak" : linkage === "extern_weak") {
    return `is a ${isDeclaration(global) ? "declaration" : "definition"}, and cannot have ${linkage} linkage`;
  }
  if (linkage === "appending" && (global.kind !== "variable" || types.get(valueType).kind !== "array")) {
    return "is not an array, and cannot have appending linkage";
  }
  switch (global.kind) {
    case "function":
      return types.get(valueType).kind === "function" ? undefined : "does not have a function type";
    case "variable":
      if (!isStorable(types, valueType)) return "has an invalid type for a global variable";
      if (!(layout.getAllocSize(valueType) <= MAX_VARIABLE_BYTES))
        return `exceeds the maximum size of ${MAX_VARIABLE_BYTES} bytes`;
      return global.initializer === undefined || constants.get(global.initializer).type === valueType
        ? undefined
        : "has an initializer that does not match its type";
    default:
      return constants.get(global.target).type === types.pointer(global.addressSpace) &&
        constants.referencesSymbol(global.target)
        ? undefined
        : "must point to a global";
  }
}

/** Sorts the aliases topologically. Any alias that remains leads to a cycle. */
function findAliasInCycle(module: Module): GlobalAlias | undefined {
  const aliases = module.aliases();
  const users = new Map(aliases.map((alias): [SymbolId, GlobalAlias[]] => [alias.symbol, []]));
  const dependencyCounts = new Map<GlobalAlias, number>();
  for (const alias of aliases) {
    const named = collectSymbols(module.context.constants, alias.target).filter((symbol) => users.has(symbol));
    for (const symbol of named) users.get(symbol)?.push(alias);
    dependencyCounts.set(alias, named.length);
  }
  const acyclic = aliases.filter((alias) => dependencyCounts.get(alias) === 0);
  for (const { symbol } of acyclic) {
    for (const user of users.get(symbol) ?? []) {
      const left = (dependencyCounts.get(user) as number) - 1;
      dependencyCounts.set(user, left);
      if (left === 0) acyclic.push(user);
    }
  }
  return aliases.find((alias) => dependencyCounts.get(alias) !== 0);
}
