import { toInputError } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import { parseCommandLine } from "./commands/command-line.ts";
import { ExitStatus } from "./commands/exit-status.ts";
import { isHelpRequest, printHelp } from "./commands/help.ts";
import { printError } from "./system/terminal.ts";
import { tuneCompiler } from "@lto-sim/api";

function reportFailure(error: unknown): void {
  if (error instanceof InputError) {
    printError(`lto-sim: ${error.message}`);
    process.exitCode = ExitStatus.BadInput;
  } else if (!(error instanceof Error && error.name === "AbortError")) {
    printError(`lto-sim: internal error: ${String(error)} (LTO_SIM_DEBUG=1 prints the stack trace)`);
    if (process.env.LTO_SIM_DEBUG) console.error(error);
    process.exitCode = ExitStatus.InternalError;
  }
}

async function dispatchCommand(words: readonly string[]): Promise<void> {
  if (isHelpRequest(words)) return printHelp(words);
  const { command, args } = parseCommandLine(words);
  tuneCompiler([
    ...(command.name === "run" ? ["node:child_process"] : []),
    ...(args.accelerate ? ["node:crypto", "node:fs/promises"] : []),
  ]);
  const status = await command.run(args);
  process.exitCode ??= status;
}

export function runCommandLine(words: readonly string[]): void {
  // A closed pipe, as with `head`, changes neither the exit status nor the files written.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") reportFailure(toInputError(error, "standard output"));
  });
  process.stderr.on("error", () => {});
  dispatchCommand(words).catch(reportFailure);
}
