// llvm::SplitModule, which ignores calls and costs: a hash of a definition's name selects its partition.

import { createHash } from "node:crypto";
import {
  compareNames,
  type DefinedFunction,
  getComdat,
  getElement,
  type Global,
  isDeclaration,
  isDefinedFunction,
  type Module,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import { resolveAlias } from "./aliases.ts";
import { DisjointSets } from "./disjoint-sets.ts";
import { externalizeGlobal } from "./externalize.ts";
import { PartitionQueue } from "./partition-queue.ts";
import type { Group, Split, SplitProposal } from "./splitter.ts";

export interface GenericOptions {
  /** If false, sets are assigned in creation order. */
  readonly assignsLargestSetFirst: boolean;
}

/** findPartitions: groups the members of each comdat, and each alias with its target. */
function findSets(module: Module, definitions: readonly Global[], options: GenericOptions): Global[][] {
  const sets = new DisjointSets(module.context.symbols.count);
  const joined = new Set<Global>();
  const unionGlobals = (first: Global, second: Global | undefined): void => {
    if (!second || first === second) return;
    joined.add(first).add(second);
    sets.unionSets(first.symbol, second.symbol);
  };
  const firstMembers = new Map<string, Global>();
  for (const global of definitions) {
    const target = "target" in global ? resolveAlias(module, global).target : undefined;
    const comdat = getComdat(target ?? global);
    if (comdat)
      unionGlobals(
        firstMembers.getOrInsertComputed(comdat.name, () => global),
        global,
      );
    unionGlobals(global, target);
  }
  const members = Map.groupBy(joined, ({ symbol }) => sets.findLeader(symbol));
  const leaders = [...joined].filter(({ symbol }) => members.has(symbol));
  const getSet = ({ symbol }: Global): Global[] => members.get(symbol) ?? [];
  if (options.assignsLargestSetFirst) {
    leaders.sort((left, right) => getSet(right).length - getSet(left).length || compareNames(right.name, left.name));
  }
  return leaders.map(getSet);
}

/** isInPartition. */
function hashGlobalName(global: Global): number {
  const name = getComdat(global)?.name ?? global.name;
  return createHash("md5").update(name, "latin1").digest().readUInt16LE(0);
}

function makeGroup(members: readonly Global[]): Group {
  const entries = members.filter(isDefinedFunction);
  const [dependency] = entries;
  if (!dependency || entries.length === 1) return { entries, nonCopyableDependencies: [] };
  return { entries, nonCopyableDependencies: [{ dependency, reason: { kind: "comdat" }, entries }] };
}

export function splitGenerically(source: Module, options: GenericOptions): Split {
  const module = source.clone();
  const listGlobals = (): Global[] => [...module.functions(), ...module.variables(), ...module.aliases()];
  for (const global of listGlobals()) externalizeGlobal(module, global);
  const definitions = listGlobals().filter((global) => !isDeclaration(global));
  const sets = findSets(module, definitions, options);
  const inSets = new Set(sets.flat());
  const hashes = new Map(
    definitions.filter((global) => !inSets.has(global)).map((global) => [global, hashGlobalName(global)]),
  );
  const groups = [...sets, ...Array.from(hashes.keys(), (global) => [global])]
    .map(makeGroup)
    .filter(({ entries }) => entries.length > 0);

  const proposeSplit = (count: number): SplitProposal => {
    const partitionIndices = new Map<SymbolId, number>();
    for (const [{ symbol }, hash] of hashes) partitionIndices.set(symbol, hash % count);
    const queue = new PartitionQueue(count);
    for (const members of sets) {
      const partitionIndex = queue.addToSmallestPartition(members.length);
      for (const { symbol } of members) partitionIndices.set(symbol, partitionIndex);
    }
    const getPartitionIndex = ({ symbol }: Global): number => partitionIndices.get(symbol) ?? 0;
    const partitions = Array.from({ length: count }, (): DefinedFunction[] => []);
    for (const fn of module.getDefinedFunctions()) getElement(partitions, getPartitionIndex(fn)).push(fn);
    return { module, groups, partitions, dropped: [], getPartitionIndex };
  };
  return {
    groups,
    proposeSplit,
    listGroupFunctions: (group) => getElement(groups, group).entries,
    computeGroupCosts: (getCost) => groups.map(({ entries }) => sumBy(entries, getCost)),
  };
}
