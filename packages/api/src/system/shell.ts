// Passes arguments and environment variables to a command byte for byte. Node decodes both as UTF-8, with U+FFFD for
// an invalid byte, and can pass on only UTF-8.
import { readFileSync } from "node:fs";

/** Whether `text` may have lost bytes when Node decoded it. */
export const hasReplacementCharacter = (text: string): boolean => text.includes("\ufffd");

export const quoteForShell = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** Returns this process's arguments or variables as Latin-1 strings, which have one character for each byte. */
function readOriginalStrings(file: "cmdline" | "environ"): string[] {
  return readFileSync(`/proc/self/${file}`, "latin1").split("\0").slice(0, -1);
}

/** Returns ASCII text that `printf %b` converts to the bytes of the Latin-1 string `bytes`. */
const escapeBytes = (bytes: string): string =>
  bytes.replaceAll(/[\\\x80-\xff]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8)}`);

/**
 * `words` are the last arguments of this process. Returns them unchanged if they and `env` are UTF-8, and otherwise a
 * shell command that restores the original bytes and then executes them.
 */
export function restoreOriginalBytes(words: readonly string[], env: NodeJS.ProcessEnv): readonly string[] {
  const lossyVariables = Object.entries(env)
    .map((entry) => entry.join("="))
    .filter((variable) => /^[a-z_]\w*=/i.test(variable) && hasReplacementCharacter(variable));
  if (process.platform !== "linux" || ![...words, ...lossyVariables].some(hasReplacementCharacter)) return words;
  const exports = readOriginalStrings("environ")
    .filter((variable) => lossyVariables.includes(Buffer.from(variable, "latin1").toString()))
    .map((variable) => `export ${quoteForShell(variable)};`);
  const script = [...exports, "exec", ...readOriginalStrings("cmdline").slice(-words.length).map(quoteForShell)];
  return ["/bin/sh", "-c", `eval "$(printf '%b ' "$@")"`, "lto-sim", ...script.map(escapeBytes)];
}
