import { stripTemplateArguments } from "../../render/format/kernels.ts";
import type { PageKernel, PageLink, PageSymbol } from "../model.ts";

export interface SearchResult {
  readonly kernel: PageKernel;
  /**
   * 0 if the query is the kernel's name, 1 if the name contains it, 2 if other text of the kernel does, and 3 if a
   * function or variable that it reaches does.
   */
  readonly rank: number;
  /** From rank 2 on, the text that matches, which the row does not otherwise show. */
  readonly matchedText?: string;
}

const CONTEXT_LENGTH = 30;

function formatExcerpt(label: string, text: string, word: string): string | undefined {
  const index = text.toLowerCase().indexOf(word);
  if (index < 0) return undefined;
  const [start, end] = [Math.max(0, index - CONTEXT_LENGTH), index + word.length + CONTEXT_LENGTH];
  return `${label} ${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

const splitWords = (query: string): string[] => query.toLowerCase().split(/\s+/).filter(Boolean);

const containsWord = (name: string, word: string): boolean =>
  name.includes(word) || stripTemplateArguments(name).includes(word);

/** Returns the functions and variables that have every word of `query` in one of their names. */
export function searchSymbols({ symbols }: PageLink, query: string): PageSymbol[] {
  const words = splitWords(query);
  const isMatch = (name: string): boolean => words.every((word) => containsWord(name.toLowerCase(), word));
  return words.length === 0 ? [] : symbols.filter(({ names }) => names.some(isMatch));
}

/** Maps the index of each kernel or symbol that reaches one of `targets` to the nearest target. */
function findUsers({ kernels, symbols }: PageLink, targets: readonly PageSymbol[]): Map<number, PageSymbol> {
  const reached = new Map<number, PageSymbol>();
  const addUsers = (symbol: PageSymbol | undefined, target: PageSymbol): void => {
    for (const user of symbol?.users ?? []) if (!reached.has(user)) reached.set(user, target);
  };
  for (const target of targets) addUsers(target, target);
  for (const [index, target] of reached) addUsers(symbols[index - kernels.length], target);
  return reached;
}

/**
 * Returns the kernels that have every word of `query` in a name, a file, a variable or a function on a call path, and
 * those that reach one of `matchingSymbols`.
 */
export function searchKernels(link: PageLink, query: string, matchingSymbols: readonly PageSymbol[]): SearchResult[] {
  const { kernels, variables, steps } = link;
  const users = findUsers(link, matchingSymbols);
  const words = splitWords(query);
  const phrase = words.join(" ");
  const finders = words.map((word) => {
    const inVariables = variables.map(({ name }) => formatExcerpt("variable", name, word));
    const inSteps = steps.map(({ name }) => formatExcerpt("call path:", name, word));
    const findOtherText = ({ file, slots, fullName, symbol }: PageKernel): string | undefined =>
      formatExcerpt("file", file, word) ??
      inVariables[slots.find(([variable]) => inVariables[variable])?.[0] ?? -1] ??
      inSteps[slots.flatMap(([, , path = []]) => path).find((step) => inSteps[step]) ?? -1] ??
      formatExcerpt("full name", fullName, word) ??
      formatExcerpt("symbol", symbol, word);
    return { word, findOtherText };
  });
  return kernels.flatMap((kernel, index): SearchResult[] => {
    const name = kernel.displayName.toLowerCase();
    const excerpts = finders
      .filter(({ word }) => !containsWord(name, word))
      .map(({ findOtherText }) => findOtherText(kernel));
    if (excerpts.length === 0) return [{ kernel, rank: name === phrase ? 0 : 1 }];
    if (!excerpts.includes(undefined)) return [{ kernel, rank: 2, matchedText: excerpts[0] }];
    const symbol = users.get(index);
    return symbol ? [{ kernel, rank: 3, matchedText: `a symbol that it reaches: ${symbol.names[0]}` }] : [];
  });
}
