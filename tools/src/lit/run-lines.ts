// Converts the RUN lines of a lit-style test to shell commands.
import { dirname } from "node:path";

export function quoteShellWord(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Joins continued lines, and substitutes `%s`, `%S`, `%p`, `%t` and `%%` as lit does. */
export function parseRunLines(text: string, file: string, temporaryPath: string): string[] {
  const values: Record<string, string> = { s: file, S: dirname(file), p: dirname(file), t: temporaryPath };
  const lines = Array.from(text.matchAll(/\bRUN:(.*)/g), ([, command = ""]) => command.trim());
  return lines
    .join("\n")
    .replaceAll("\\\n", " ")
    .split("\n")
    .filter(Boolean)
    .map((line) =>
      line.replaceAll(/%([sSpt%])/g, (_, letter: string) => (values[letter] ? quoteShellWord(values[letter]) : "%")),
    );
}
