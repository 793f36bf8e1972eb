import { InputError } from "@lto-sim/ir";
import { closest, distance } from "fastest-levenshtein";

/** Returns a "did you mean" suffix for an error message, or "" if no entry of `known` is similar to `word`. */
export function formatSuggestion(word: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const nearest = closest(word, known);
  const isNear = distance(word, nearest) <= Math.max(2, word.length / 4);
  const suggestion = isNear ? nearest : known.find((name) => word.length > 4 && name.includes(word.replace(/^-+/, "")));
  return suggestion === undefined ? "" : `; did you mean ${suggestion}?`;
}

/** Options of clang and make whose lto-sim equivalent has a dissimilar spelling. */
const EQUIVALENT_OPTIONS = new Map([
  ["--offload-arch", "--mcpu"],
  ["-j", "--partitions"],
]);

export function createUnknownOptionError(argument: string, known: readonly string[]): InputError {
  const [flag = ""] = argument.split("=", 1);
  return new InputError(
    `unknown option ${flag}${formatSuggestion(EQUIVALENT_OPTIONS.get(flag) ?? flag, known) || "; see --help"}`,
  );
}
