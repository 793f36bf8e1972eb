import { toPrintable } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";

const PIPED_WIDTH = 100;

export function getTerminalView(
  all: boolean,
  stream: NodeJS.WriteStream = process.stdout,
): { color: boolean; width: number; all: boolean } {
  return { color: stream.isTTY === true && stream.hasColors(), width: stream.columns || PIPED_WIDTH, all };
}

/** Shows `step` on one terminal line. Writes synchronously, because a simulation does not yield to timers. */
export function showProgress(step: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return;
  stderr.write(`\r\x1b[K${toPrintable(step).slice(0, (stderr.columns || PIPED_WIDTH) - 1)}`);
}

export function printOutput(output: string | Uint8Array): void {
  showProgress("");
  process.stdout.write(output);
}

/** `text` is rendered output, which is printable already. */
export function printErrorText(text: string): void {
  showProgress("");
  process.stderr.write(text);
}

export function printError(line: string): void {
  printErrorText(`${toPrintable(line)}\n`);
}

/** Reports an error after which the command continues. */
export function printFailure(consequence: string, error: unknown): void {
  const cause = error instanceof InputError ? error.message : `internal error: ${String(error)}`;
  printError(`lto-sim: ${consequence}: ${cause}`);
}
