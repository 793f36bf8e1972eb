// A linker script that only lists inputs, as ld.lld accepts in place of an object or a library.
import { readStart, readText } from "../system/files.ts";

const COMMENT = /\/\*.*?\*\//gs;

/** Returns the files and `-l` flags in the script `path`, or undefined if it is not a script of INPUT and GROUP. */
export function readScriptInputs(path: string): string[] | undefined {
  const start = new TextDecoder().decode(readStart(path)).replaceAll(COMMENT, " ");
  if (!/^\s*(INPUT|GROUP)\s*\(/.test(start)) return undefined;
  const tokens =
    readText(path)
      .replaceAll(COMMENT, " ")
      .match(/"[^"]*"|[()]|[^\s(),;"]+/g) ?? [];
  const commands = tokens.filter((_, index) => tokens[index + 1] === "(");
  if (!commands.every((name) => /^(INPUT|GROUP|AS_NEEDED)$/.test(name))) return undefined;
  return tokens
    .filter((token, index) => !/^[()]$/.test(token) && tokens[index + 1] !== "(")
    .map((token) => token.replace(/^"(.*)"$/s, "$1"));
}
