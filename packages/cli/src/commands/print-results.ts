import { toPrintableJson, UNMODELLED_FLAG_CODE } from "@lto-sim/api";
import type { Diagnostic } from "@lto-sim/ir";
import type { Arguments } from "../arguments/options.ts";
import type { View } from "../render/terminal/lines.ts";
import { getTerminalView, printError, printOutput } from "../system/terminal.ts";

/** For commands whose output does not include the report's warnings. */
export function warnOfUnmodelledFlags(diagnostics: readonly Diagnostic[]): void {
  const messages = diagnostics.filter(({ code }) => code === UNMODELLED_FLAG_CODE).map(({ message }) => message);
  for (const message of new Set(messages)) printError(`warning: ${message}`);
}

/** Prints each result as one line of JSON with `--json`, and with `render` otherwise. */
export function printResults<T>(
  results: readonly T[],
  { json, all = false }: Arguments,
  render: (result: T, view: View) => string,
): void {
  if (json) return printOutput(results.map((result) => `${toPrintableJson(result)}\n`).join(""));
  printOutput(results.map((result) => render(result, getTerminalView(all))).join("\n"));
}
