import {
  type ByteString,
  getComdat,
  getReferencedSymbols,
  type Global,
  isDeclaration,
  isDiscardableIfUnused,
  type Module,
  type Pass,
  type SymbolId,
} from "@lto-sim/ir";
import { createModulePass } from "../utils/module-pass.ts";

export function groupComdatMembers(module: Module): Map<ByteString | undefined, Global[]> {
  const members = [...module.globals()].filter(getComdat);
  return Map.groupBy(members, (member) => getComdat(member)?.name);
}

/** Returns the globals that no non-discardable definition reaches. A comdat is live if any member is. */
function findDeadGlobals(module: Module): Global[] {
  const live = new Set<SymbolId>();
  let unreached: Global[] = [];
  for (const global of module.globals()) {
    if (isDeclaration(global) || isDiscardableIfUnused(global)) unreached.push(global);
    else live.add(global.symbol);
  }
  const markReachable = (comdats?: Map<ByteString | undefined, Global[]>): void => {
    for (const symbol of live) {
      const global = module.get(symbol);
      if (!global) continue;
      for (const referenced of getReferencedSymbols(module, global)) live.add(referenced);
      const comdat = comdats && getComdat(global)?.name;
      if (comdat === undefined) continue;
      for (const member of comdats?.get(comdat) ?? []) live.add(member.symbol);
      comdats?.delete(comdat);
    }
    unreached = unreached.filter(({ symbol }) => !live.has(symbol));
  };
  // Comdat names are long, so they are compared only if a member would otherwise be dead.
  markReachable();
  if (unreached.some(getComdat)) markReachable(groupComdatMembers(module));
  return unreached;
}

/** GlobalDCEPass::run */
export function removeDeadGlobals(module: Module): boolean {
  const dead = findDeadGlobals(module);
  for (const { symbol } of dead) module.delete(symbol);
  return dead.length > 0;
}

/** GlobalOpt's deleteIfDead, to a fixed point. It counts uses, so a dead cycle and all that it references are kept. */
export function removeUnusedGlobals(module: Module): boolean {
  const dead = new Map(findDeadGlobals(module).map((global) => [global.symbol, getReferencedSymbols(module, global)]));
  const useCounts = new Map<SymbolId, number>();
  const addUses = (symbol: SymbolId, delta: number): number => {
    const total = (useCounts.get(symbol) ?? 0) + delta;
    useCounts.set(symbol, total);
    return total;
  };
  for (const referenced of dead.values()) for (const symbol of referenced) addUses(symbol, 1);
  const unused = [...dead.keys()].filter((symbol) => !useCounts.has(symbol));
  for (const symbol of unused) {
    module.delete(symbol);
    for (const referenced of dead.get(symbol) ?? [])
      if (dead.has(referenced) && addUses(referenced, -1) === 0) unused.push(referenced);
  }
  return unused.length > 0;
}

export const globalDce: Pass = createModulePass("globaldce", "GlobalDCEPass", removeDeadGlobals);
