// Runs a command in place of this process, as far as its caller can tell.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { InputError } from "@lto-sim/ir";
import { restoreOriginalBytes } from "./shell.ts";
import { toInputError } from "./system-errors.ts";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"] as const;

/** The command could not be started. `status` is the exit status that a shell would give. */
export class CommandStartError extends InputError {
  readonly status: 126 | 127;

  constructor(error: NodeJS.ErrnoException, program: string) {
    super((toInputError(error, program) as Error).message);
    this.status = error.code === "ENOENT" ? 127 : 126;
  }
}

/** How the command ended. */
export type CommandResult = { readonly status: number } | { readonly signal: NodeJS.Signals };

/** Runs `words`, the last arguments of this process, with its standard streams, and forwards the signals it receives. */
export async function runCommand(words: readonly string[], env = process.env): Promise<CommandResult> {
  const [program = "", ...args] = restoreOriginalBytes(words, env);
  let child: ReturnType<typeof spawn> | undefined;
  const forward = (signal: NodeJS.Signals) => child?.kill(signal);
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);
  try {
    child = spawn(program, args, { stdio: "inherit", env });
    const [status, signal] = (await once(child, "exit")) as [number, NodeJS.Signals | null];
    return signal ? { signal } : { status };
  } catch (error) {
    throw new CommandStartError(error as NodeJS.ErrnoException, program);
  } finally {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, forward);
  }
}

/** Returns the command's exit status. If a signal ended the command, it ends this process too. */
export function propagateResult(result: CommandResult): number {
  if ("status" in result) return result.status;
  // Node ignores SIGPIPE and starts its inspector on SIGUSR1, so a shell's status stands in for those.
  if (result.signal !== "SIGUSR1") process.kill(process.pid, result.signal);
  return 128 + constants.signals[result.signal];
}
