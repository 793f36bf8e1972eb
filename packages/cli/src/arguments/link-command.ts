// Separates a link command from lto-sim's own arguments.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { classifyProgram, isOffloadFlag, splitFlag } from "@lto-sim/api";
import type { CommandOption } from "./options.ts";

export interface SplitArguments {
  readonly own: readonly string[];
  readonly command?: readonly string[];
}

/** lto-sim's options that a compiler or ld.lld has too. */
const SHARED_OPTIONS = ["target", "mcpu", "mtriple", "lto"];

/** A name such as `cc` or `clang` may also be that of an input. */
function isInputPath(path: string): boolean {
  if (!existsSync(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isDirectory();
  } catch {
    return true;
  }
}

export function findProgramKind(word: string | undefined): ReturnType<typeof classifyProgram> {
  const kind = word === undefined ? undefined : classifyProgram(word);
  return kind && !isInputPath(word ?? "") ? kind : undefined;
}

/** Returns the number of words that the own option `word` takes up, or 0 if it is not one. */
function getOptionLength(word: string, options: readonly CommandOption[]): number {
  const { name, value } = splitFlag(word);
  const option = word.startsWith("-") && options.find((each) => name === each.name || name === `no-${each.name}`);
  if (!option) return 0;
  return option.type === "boolean" || value !== undefined ? 1 : 2;
}

/**
 * The command starts after `--`, or at the name of a compiler. Own options may follow it, unless a compiler has them
 * too. The arguments of ld.lld without `--` stay among the own ones, where `-O` and `-mcpu` override them.
 */
export function splitLinkCommand(args: readonly string[], options: readonly CommandOption[]): SplitArguments {
  let start = 0;
  for (let word; (word = args[start]) !== undefined && word !== "--"; start += getOptionLength(word, options) || 1) {
    const kind = findProgramKind(word);
    if (kind === "lld") return { own: args };
    if (kind) break;
  }
  const words = args.slice(args[start] === "--" ? start + 1 : start);
  const own = args.slice(0, start);
  // After `--`, anything else is a list of files.
  if (!words.some((word, index) => findProgramKind(word) || (index > 0 && isOffloadFlag(word)))) return { own: args };

  const unshared = options.filter(({ name }) => !SHARED_OPTIONS.includes(name));
  const command: string[] = [];
  for (let index = 0; index < words.length;) {
    const isCandidate = words[index]?.startsWith("--") && !/^-(X|mllvm$)/.test(words[index - 1] ?? "");
    const length = isCandidate ? getOptionLength(words[index] ?? "", unshared) : 0;
    (length > 0 ? own : command).push(...words.slice(index, index + (length || 1)));
    index += length || 1;
  }
  return { own, command };
}
