import { existsSync, statSync } from "node:fs";
import { InputError } from "@lto-sim/ir";
import { readText } from "../system/files.ts";
import { resolveCommandPath } from "./libraries.ts";

const MAX_RESPONSE_FILES = 1000;

/** Replaces each `@FILE` with the arguments in that file, recursively. Paths are relative to `directory`. */
export function expandResponseFiles(args: readonly string[], directory?: string): string[] {
  const quoting = args
    .join(" ")
    .match(/--?rsp-quoting[= ]\w+/g)
    ?.at(-1);
  const split = quoting?.endsWith("windows") ? splitWindowsArguments : splitArguments;
  let opened = 0;
  const expand = (argument: string): string[] => {
    if (!/^@./.test(argument)) return [argument];
    const path = resolveCommandPath(directory, argument.slice(1));
    if (++opened > MAX_RESPONSE_FILES) {
      throw new InputError(`more than ${MAX_RESPONSE_FILES} response files; does it include itself?`, path);
    }
    return split(readText(path)).flatMap(expand);
  };
  return args.flatMap(expand);
}

/** cl::TokenizeGNUCommandLine: a backslash escapes any character, inside either kind of quotes too. */
export function splitArguments(text: string): string[] {
  const args: string[] = [];
  let current = "";
  let quote: string | undefined;
  for (let index = 0; index <= text.length; index++) {
    const character = text[index];
    if (character === undefined || (!quote && " \t\r\n".includes(character))) {
      if (current) args.push(current);
      current = "";
    } else if (character === "\\") current += text[index + 1] === undefined ? character : text[++index];
    else if (character === quote) quote = undefined;
    else if (!quote && "\"'".includes(character)) quote = character;
    else current += character;
  }
  return args;
}

/** cl::TokenizeWindowsCommandLine: backslashes are literal unless they precede a double quote. */
function splitWindowsArguments(text: string): string[] {
  const args: string[] = [];
  let current: string | undefined;
  let isQuoted = false;
  for (const [token, backslashes = "", quotes] of text.matchAll(/(\\*)("+)|\\+|[^]/g)) {
    if (!isQuoted && /^\s$/.test(token)) {
      if (current !== undefined) args.push(current);
      current = undefined;
      continue;
    }
    current = (current ?? "") + (quotes ? "\\".repeat(backslashes.length >> 1) : token);
    let quoteCount = quotes?.length ?? 0;
    const isEscaped = backslashes.length % 2 === 1;
    if (isEscaped) current += '"';
    for (quoteCount -= Number(isEscaped); quoteCount > 0; quoteCount--) {
      // Inside quotes, two double quotes stand for one.
      if (isQuoted && quoteCount > 1) [current, quoteCount] = [`${current}"`, quoteCount - 1];
      else isQuoted = !isQuoted;
    }
  }
  return current === undefined ? args : [...args, current];
}

/** Whether `args` name a pipe or a device as a response file, which only the command itself may consume. */
export function hasUnreadableResponseFile(args: readonly string[]): boolean {
  return args.some(
    (argument) => argument.startsWith("@") && existsSync(argument.slice(1)) && !statSync(argument.slice(1)).isFile(),
  );
}
