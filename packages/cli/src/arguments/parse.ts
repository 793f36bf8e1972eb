// Uses only yargs-parser. Loading yargs would slow every start, so only help.ts does.
import { parseChoice, parseOptionValue, removeLinkerOptimizationLevel, splitFlag } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import parser from "yargs-parser";
import { type Arguments, type CommandOption, formatFlag, getCommandOptions } from "./options.ts";

/** LLVM's long options have one dash, and the order of linker flags and inputs is significant. */
const SYNTAX = {
  "short-option-groups": false,
  "unknown-options-as-args": true,
  "parse-positional-numbers": false,
  "camel-case-expansion": false,
  "dot-notation": false,
  "populate--": true,
};

/** Parses the arguments that follow the name of `command`. */
export function parseArguments(command: string, args: readonly string[]): Arguments {
  const options = getCommandOptions(command);
  const switches = options.filter(({ type }) => type === "boolean").map(({ name }) => name);
  const valued = options.filter(({ type }) => type !== "boolean").map(({ name }) => name);
  const words = removeLinkerOptimizationLevel(args).map((word) => normalizeSpelling(command, word));
  for (const word of words) checkSwitch(word, switches);
  const { argv, error } = parser.detailed(words, {
    boolean: switches,
    string: valued,
    narg: Object.fromEntries(valued.map((name) => [name, 1])),
    configuration: SYNTAX,
  });
  // The parser's only error is "Not enough arguments following: NAME".
  if (error) throw createMissingValueError(error.message.replace(/.*: /, ""));

  const getOccurrences = (name: string): unknown[] => [argv[name] ?? []].flat();
  const values = options
    .filter(({ name }) => name in argv)
    .map((option) => [option.key, parseValue(option, getOccurrences(option.name))]);
  const afterDashes = getOccurrences("--").map((path) => String(path).replace(/^-/, "./-"));
  return {
    ...Object.fromEntries(values),
    rest: [...getOccurrences("_").map(String), ...afterDashes],
    ownFlags: options
      .filter(({ name }) => name.length > 1)
      .flatMap(({ name, type }) => (type === "boolean" ? [`--${name}`, `--no-${name}`] : [`--${name}`])),
  };
}

function parseValue({ name, type }: CommandOption, occurrences: readonly unknown[]): unknown {
  const last = occurrences.at(-1);
  if (last === false && type !== "boolean") throw new InputError(`unknown option --no-${name}; see --help`);
  if (last === "" && type !== "strings") throw createMissingValueError(name);
  return parseOptionValue(type, formatFlag(name), occurrences.map(String));
}

function createMissingValueError(name: string): InputError {
  return new InputError(`${formatFlag(name)} needs a value`);
}

/** Rejects a boolean option's value other than true or false; the parser would read `1` as false. */
function checkSwitch(word: string, switches: readonly string[]): void {
  if (!word.startsWith("-")) return;
  const { name, value } = splitFlag(word);
  if (switches.includes(name) && value !== undefined) parseChoice(`--${name}`, value, [true, false]);
}

/** Rewrites the option spellings of clang and llvm-split that the parser cannot split. */
function normalizeSpelling(command: string, word: string): string {
  if (/^-O[sz]$/.test(word)) return "-O=2";
  if (/^-O\d+$/.test(word)) return `-O=${word.slice(2)}`;
  if (word.startsWith("-flto-partitions=")) return word.replace("-flto-", "--");
  return command === "split"
    ? word.replace(/^(-j|--?lto-partitions)(=|(?=\d)|$)/, "--partitions=").replace(/=$/, "")
    : word;
}
