// Resolves the name that `explain` receives. Every name that a command prints must resolve.
import { ELLIPSIS, formatSuggestion, toPrintable } from "@lto-sim/api";
import { createLazy, getElement, InputError } from "@lto-sim/ir";
import { demangleSymbol, getShortName, type KernelReport, type LinkSymbol } from "@lto-sim/simulator";
import { compareLdsUsage, getConstructName } from "./kernels.ts";
import type { DisplayNamed } from "./names.ts";
import { formatCount } from "./numbers.ts";

const MAX_CANDIDATES = 4;

/** Normalizes what differs between demanglers: spaces, `void` return types, integer suffixes and the symbol's suffix. */
function canonicalizeName(name: string): string {
  return name
    .replace(/ \(\.[\w.]+\)$/, "")
    .replace(/(?<![\w:])void (?=[\w(])/g, "")
    .replace(/\b(\d+)u?l{0,2}\b/g, "$1")
    .replaceAll(/\s/g, "");
}

/** Returns the identifier of `displayName`, without scope, template arguments and details. */
function getBaseName(displayName: string): string {
  return /(\w*)(?:$|[^\w:])/.exec(displayName.slice(0, 200))?.[1] ?? "";
}

interface Matches {
  readonly items: readonly DisplayNamed[];
  /** False if the query is only a part of their names. */
  readonly isWholeName: boolean;
}

/**
 * Returns the items that pass the strictest test that any passes, so `scan` does not match `scan_tail`. A kernel is
 * preferred to another symbol that matches as well.
 */
function findMatches(kernels: readonly KernelReport[], getOthers: () => readonly LinkSymbol[], query: string): Matches {
  const canonicalQuery = canonicalizeName(query);
  const isQuery = (name: string): boolean => canonicalizeName(name) === canonicalQuery;
  const fullNames = new Map<string, string>();
  const getFullName = (symbol: string): string =>
    fullNames.getOrInsertComputed(symbol, () => canonicalizeName(demangleSymbol(symbol)));
  const hasName = ({ name, displayName }: DisplayNamed): boolean =>
    name === query || toPrintable(displayName) === query || displayName === query;
  const hasDisplayName = ({ displayName }: DisplayNamed): boolean => isQuery(displayName);
  const hasBaseName = ({ displayName }: DisplayNamed): boolean => getBaseName(displayName) === query;
  const hasConstruct = ({ displayName }: DisplayNamed): boolean => isQuery(getConstructName(displayName));
  const hasFullName = ({ name }: DisplayNamed): boolean =>
    getFullName(name) === canonicalQuery || getFullName(name).startsWith(`${canonicalQuery}(`);
  const containsQuery = ({ displayName }: DisplayNamed): boolean =>
    canonicalizeName(displayName).includes(canonicalQuery);
  // `explain` abbreviates a long name or symbol with an ellipsis.
  const containsParts = ({ name }: DisplayNamed): boolean =>
    [getFullName(name), name].some((text) => canonicalQuery.split(ELLIPSIS).every((part) => text.includes(part)));
  // Diagnostics and call paths name a symbol without regard to the others, and OpenMP's with a description.
  const hasOtherName = ({ name, displayName, construct, origin }: LinkSymbol): boolean =>
    isQuery(construct) || isQuery(getShortName(name)) || (origin !== undefined && query.endsWith(` [${displayName}]`));

  const findInstances = (): readonly DisplayNamed[] => {
    const instances = kernels.filter(hasConstruct);
    return instances.length > 1
      ? [...instances, ...getOthers().filter(({ construct }) => isQuery(construct))]
      : instances;
  };

  const searches: [isWholeName: boolean, findItems: () => readonly DisplayNamed[]][] = [
    [true, () => kernels.filter(hasName)],
    [true, () => kernels.filter(hasDisplayName)],
    [true, findInstances],
    [true, () => getOthers().filter(({ name }) => name === query)],
    [true, () => getOthers().filter((symbol) => hasName(symbol) || hasOtherName(symbol))],
    [false, () => kernels.filter(hasBaseName)],
    [false, () => kernels.filter(hasFullName)],
    [true, () => getOthers().filter((symbol) => hasDisplayName(symbol) || hasFullName(symbol))],
    [false, () => kernels.filter(containsQuery)],
    [false, () => kernels.filter(containsParts)],
    [false, () => getOthers().filter(hasBaseName)],
    [false, () => getOthers().filter(containsQuery)],
    [false, () => getOthers().filter(containsParts)],
  ];
  for (const [isWholeName, findItems] of searches) {
    const items = findItems();
    if (items.length > 0) return { items, isWholeName };
  }
  return { items: [], isWholeName: false };
}

/** Returns a shell word that `findSymbols` resolves to `kernel`, or undefined if its name cannot be typed as printed. */
export function formatKernelQuery({ displayName }: KernelReport): string | undefined {
  if (/^\w[\w:@]*$/.test(displayName)) return displayName;
  return /^\w[ -&(-_a-~]*$/.test(displayName) ? `'${displayName}'` : undefined;
}

function formatCandidates(items: readonly DisplayNamed[], label: (name: string, position: number) => string): string {
  const names = items.slice(0, MAX_CANDIDATES).map(({ displayName }, index) => label(displayName, index + 1));
  return [...names, ...(items.length > names.length ? [ELLIPSIS] : [])].join("; ");
}

/**
 * Returns the symbol whose symbol name, display name or demangled name equals or contains `query`, or the instances of
 * the source construct of that name. `NAME#2` selects the second match, among kernels in descending order of LDS usage.
 * `listSymbols` is not called if `query` is a kernel's name.
 */
export function findSymbols(
  kernels: readonly KernelReport[],
  listSymbols: () => readonly LinkSymbol[],
  query: string,
): string[] {
  const exactMatch =
    kernels.find(({ name }) => name === query) ?? kernels.find(({ displayName }) => toPrintable(displayName) === query);
  if (exactMatch) return [exactMatch.name];
  const [, part = query, position] = /^(.*)#(\d+)$/s.exec(query) ?? [];
  const ranked = kernels.toSorted(compareLdsUsage);
  const getOthers = createLazy(() => {
    const kernelNames = new Set(kernels.map(({ name }) => name));
    return listSymbols().filter(({ name }) => !kernelNames.has(name));
  });
  const { items, isWholeName } = findMatches(ranked, getOthers, part);
  if (items.length === 0) {
    const names = [...ranked, ...getOthers()].map(({ displayName }) => getBaseName(displayName));
    const list =
      ranked.length > 0 ? `the kernels are ${formatCandidates(ranked, (name) => name)}` : "the inputs define no kernel";
    throw new InputError(
      `no kernel, function or variable matches '${part}'${formatSuggestion(part, names) || `; ${list}`}`,
    );
  }
  if (position === undefined && (items.length === 1 || isWholeName)) return items.map(({ name }) => name);
  const chosen = items[Number(position) - 1];
  if (chosen !== undefined) return [chosen.name];
  const choices = formatCandidates(items, (name, number) => `#${number} ${name}`);
  const matches = formatCount(items.length, "kind" in getElement(items, 0) ? "symbol" : "kernel");
  throw new InputError(`'${part}' matches ${matches}; select one by index, as in '${part}#1': ${choices}`);
}
