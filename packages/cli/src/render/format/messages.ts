import type { Diagnostic } from "@lto-sim/ir";
import { replaceSymbols } from "@lto-sim/simulator";
import type { NameFormatter } from "./kernels.ts";

const SEPARATOR = "; ";

export type Message = Pick<Diagnostic, "message"> & Partial<Pick<Diagnostic, "files">>;

/** Splits a message into LLVM's text, the cause and the fix, at the semicolons outside parentheses and file names. */
export function formatClauses({ message, files = [] }: Message, formatName: NameFormatter): string[] {
  const protectedFiles = files.filter((file) => file.includes(SEPARATOR)).map((file) => RegExp.escape(file));
  const clauses: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of message.matchAll(
    new RegExp([...protectedFiles, "[()]", SEPARATOR].join("|"), "g"),
  )) {
    if (token === "(") depth++;
    else if (token === ")") depth = Math.max(0, depth - 1);
    else if (token === SEPARATOR && depth === 0) {
      clauses.push(message.slice(start, index));
      start = index + SEPARATOR.length;
    }
  }
  return [...clauses, message.slice(start)].map((clause) => replaceSymbols(clause, formatName));
}
