import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { toInputError } from "./system-errors.ts";

export interface ProcessResult {
  /** Undefined if a signal terminated the process. */
  readonly status: number | undefined;
  readonly stdout: string;
  readonly stderr: string;
  readonly wallSeconds: number;
}

/** Runs `program` without a shell. When `signal` aborts, rejects only after the process has exited. */
export async function runProgram(
  program: string,
  args: readonly string[],
  { cwd, signal }: { cwd?: string; signal?: AbortSignal } = {},
): Promise<ProcessResult> {
  signal?.throwIfAborted();
  const start = performance.now();
  const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  signal?.addEventListener("abort", kill);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
    .catch((error: unknown) => Promise.reject(toInputError(error, program)))
    .finally(() => signal?.removeEventListener("abort", kill));
  signal?.throwIfAborted();
  return { status: child.exitCode ?? undefined, stdout, stderr, wallSeconds: (performance.now() - start) / 1000 };
}
