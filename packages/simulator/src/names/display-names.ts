// Display names: short, distinct within a link, and in terms of what the user wrote.
import { compareNames, createLazy, getElement } from "@lto-sim/ir";
import { type Component, listComponents, listTemplateArguments } from "./components.ts";
import { findDifferences } from "./differences.ts";
import type { Node } from "./itanium/nodes.ts";
import { formatBareLabel, formatLabelWithArguments, selectComponents, truncateLabel } from "./labels.ts";
import { findSubjects } from "./subjects.ts";
import { type ParsedSymbol, parseSymbol } from "./symbols.ts";

const MAX_DETAILS = 8;
const MAX_SUFFIX_LENGTH = 60;

export interface NamedSymbol {
  readonly name: string;
  readonly file: string;
}

export interface DisplayName {
  readonly displayName: string;
  /** The function, template, functor, lambda or target region in the source. Its instances share this name. */
  readonly construct: string;
}

interface Entry extends NamedSymbol {
  /** The index of its list among the arguments of `createNameTable`: 0 for a kernel. */
  readonly tier: number;
  readonly parsed: ParsedSymbol;
  readonly components: readonly Component[];
  /** The trees in which to look for differences, most significant first. */
  readonly roots: readonly Node[];
  readonly construct: string;
  displayName: string;
}

function createEntry(
  { name, file }: NamedSymbol,
  parsed: ParsedSymbol,
  subject: Node | undefined,
  tier: number,
): Entry {
  const { tree, region, suffix } = parsed;
  const own = listComponents(tree);
  // A kernel is not a member function, so its scope is a namespace: an inner one, as `detail`, tells the user little.
  const omitsScope = subject !== undefined || (tier === 0 && region === "" && own.length > 2);
  const components = selectComponents(subject ? listComponents(subject) : own, omitsScope ? own : []);
  const construct = formatBareLabel(components) + region;
  const roots = subject ? [subject, ...listTemplateArguments(own), tree] : [tree];
  return {
    name,
    file,
    tier,
    parsed,
    components,
    roots,
    construct,
    displayName: construct + truncateLabel(suffix, MAX_SUFFIX_LENGTH),
  };
}

/** Returns the groups of `entries` that share a display name. */
function findCollisions(entries: readonly Entry[]): Entry[][] {
  return [...Map.groupBy(entries, ({ displayName }) => displayName).values()].filter(({ length }) => length > 1);
}

/** Shows the template arguments of the instances of a construct if they are short in all of them. */
function addTemplateArguments(instances: readonly Entry[]): void {
  const labels: string[] = [];
  for (const { components, parsed } of instances) {
    const label = components.some(({ isLambda }) => isLambda) ? undefined : formatLabelWithArguments(components);
    if (label === undefined) return;
    labels.push(label + parsed.region + truncateLabel(parsed.suffix, MAX_SUFFIX_LENGTH));
  }
  instances.forEach((instance, index) => (instance.displayName = getElement(labels, index)));
}

function addDifferences(group: readonly Entry[]): void {
  findDifferences(group.map(({ roots }) => roots)).forEach((details, index) => {
    const shown =
      details.length > MAX_DETAILS
        ? [...details.slice(0, MAX_DETAILS - 1), getElement(details, details.length - 1)]
        : details;
    if (shown.length > 0) getElement(group, index).displayName += ` [${shown.join(", ")}]`;
  });
}

function addFileNames(group: readonly Entry[]): void {
  const fileNames = group.map(({ file }) => truncateLabel(/[^/()]*(?=\)?$)/.exec(file.slice(-200))?.[0] ?? "", 40));
  if (new Set(fileNames).size > 1)
    group.forEach((entry, index) => (entry.displayName += ` in ${getElement(fileNames, index)}`));
}

function makeDistinct(entries: readonly Entry[], usedNames: Set<string>): void {
  for (const instances of Map.groupBy(entries, ({ construct }) => construct).values()) addTemplateArguments(instances);
  findCollisions(entries).forEach(addDifferences);
  findCollisions(entries).forEach(addFileNames);
  const counts = new Map<string, number>();
  for (const entry of entries) {
    const { displayName } = entry;
    while (usedNames.has(entry.displayName)) {
      const count = (counts.get(displayName) ?? 1) + 1;
      counts.set(displayName, count);
      entry.displayName = `${displayName} no. ${count}`;
    }
    usedNames.add(entry.displayName);
  }
}

function createEntries(symbols: readonly NamedSymbol[], tier: number): Entry[] {
  const sorted = [...new Map(symbols.map((symbol) => [symbol.name, symbol])).values()].sort((left, right) =>
    compareNames(left.name, right.name),
  );
  const parsedSymbols = sorted.map(({ name }) => parseSymbol(name));
  // The lambdas and functors of the function around a target region are not what the region runs.
  const launchers = tier === 0 ? parsedSymbols.filter(({ region }) => region === "") : [];
  const subjects = new Map(findSubjects(launchers).map((subject, index) => [launchers[index], subject]));
  return parsedSymbols.map((parsed, index) =>
    createEntry(getElement(sorted, index), parsed, subjects.get(parsed), tier),
  );
}

/** Every display name of an entry starts with this word, so entries with different words never collide. */
const getFirstWord = ({ construct }: Entry): string => /^\w{0,20}/.exec(construct)?.[0] ?? "";

/**
 * Returns a function that names a symbol of `kernels` or `others` (lists of functions or variables), and any other symbol
 * by `getShortName`. The names in one list depend neither on its order nor on later lists, so they are the same in every
 * report on a program. Names are computed on demand, because the terminal shows few of them.
 */
export function createNameTable(
  kernels: readonly NamedSymbol[],
  ...others: (readonly NamedSymbol[])[]
): (symbol: string) => DisplayName {
  const getIndex = createLazy(() => {
    const named = new Set<string>();
    const entries = [kernels, ...others].flatMap((symbols, tier) => {
      const unnamed = symbols.filter(({ name }) => !named.has(name));
      for (const { name } of unnamed) named.add(name);
      return createEntries(unnamed, tier);
    });
    return {
      bySymbol: new Map(entries.map((entry) => [entry.name, entry])),
      pendingGroups: Map.groupBy(entries, getFirstWord),
    };
  });
  return (symbol) => {
    const { bySymbol, pendingGroups } = getIndex();
    const entry = bySymbol.get(symbol) ?? createSoleEntry(symbol);
    const word = getFirstWord(entry);
    const usedNames = new Set<string>();
    for (const group of Map.groupBy(pendingGroups.get(word) ?? [], ({ tier }) => tier).values())
      makeDistinct(group, usedNames);
    pendingGroups.delete(word);
    return { displayName: entry.displayName, construct: entry.construct };
  };
}

function createSoleEntry(symbol: string): Entry {
  const entry = createEntry({ name: symbol, file: "" }, parseSymbol(symbol), undefined, 1);
  addTemplateArguments([entry]);
  return entry;
}

/** Returns the display name that `symbol` would have as the only function or variable of a link. */
export function getShortName(symbol: string): string {
  return createSoleEntry(symbol).displayName;
}
