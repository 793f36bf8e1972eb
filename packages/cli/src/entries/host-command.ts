// The path of `run` for a command without a device link. It is a small bundle of its own, so that such a command does
// not wait for the program to load.
import { isHostCommand, restoreOriginalBytes } from "@lto-sim/api";

/** Returns the command in `run [OPTIONS] -- COMMAND...` if it has no device link. */
export function findHostCommand(words: readonly string[]): readonly string[] | undefined {
  const separator = words.indexOf("--");
  const command = words.slice(separator + 1);
  if (words[0] !== "run" || separator < 0 || command.length === 0) return undefined;
  // env would take this program for a variable.
  if (command[0]?.includes("=")) return undefined;
  return isHostCommand(command) ? command : undefined;
}

/** Replaces this process with `command`. Returns only on a platform without `execve`. */
export function executeCommand(command: readonly string[]): void {
  // Node ignores these signals, which the command would inherit; a handler is reset to the default instead.
  if (process.execve) for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  // env searches PATH, and reports a program that cannot be run. A shell would drop variables such as BASH_FUNC_f%%.
  const words = restoreOriginalBytes(command, process.env);
  process.execve?.("/usr/bin/env", ["env", "--", ...words], process.env);
}
