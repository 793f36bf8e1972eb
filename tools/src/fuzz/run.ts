import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getCaseFormat } from "./cases.ts";
import { type Format, FORMATS } from "./samples.ts";
import type { Outcome } from "./worker.ts";

/** A case takes milliseconds, but the timeout must also cover process startup under load. */
const TIMEOUT_SECONDS = 60;
const MEMORY_LIMIT_MEGABYTES = 512;

export interface FuzzOptions {
  readonly extraLinkDirectories?: readonly string[];
  /** Runs `runReader` in place of the commands. */
  readonly readersOnly?: boolean;
}

export type OutcomeCounts = Record<Format, { report: number; rejection: number; finding: number }>;

/** Runs cases in one worker process until it exits. Returns the failure reason to report if it exited early. */
async function runWorker(args: readonly string[], onOutcome: (outcome: Outcome) => void): Promise<string> {
  const worker = fork(new URL("worker.ts", import.meta.url), args, {
    execArgv: [`--max-old-space-size=${MEMORY_LIMIT_MEGABYTES}`],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const timer = setTimeout(() => worker.kill("SIGKILL"), TIMEOUT_SECONDS * 1000);
  worker.on("message", (outcome: Outcome) => {
    timer.refresh();
    onOutcome(outcome);
  });
  await once(worker, "close");
  clearTimeout(timer);
  return worker.killed ? `timed out after ${TIMEOUT_SECONDS} s` : "the worker crashed or ran out of memory";
}

function findFailure({ kind, message, bufferBytes }: Outcome, directory: string): string | undefined {
  if (kind === "crash") return message;
  if (bufferBytes > MEMORY_LIMIT_MEGABYTES * 2 ** 20) return `buffer memory exceeds ${MEMORY_LIMIT_MEGABYTES} MB`;
  // A mutation may remove the kernel that is passed to `explain`.
  const identifiesInput = message.includes(directory) || /^no kernel matches|select one by index/.test(message);
  return kind === "rejection" && !identifiesInput ? `the error names no input file: ${message}` : undefined;
}

/** Runs `count` cases starting at `first`. Each must produce a report or an InputError that names an input file. */
export async function runFuzzer(
  first: number,
  count: number,
  onFinding: (caseIndex: number, failure: string) => void,
  { extraLinkDirectories = [], readersOnly = false }: FuzzOptions = {},
): Promise<OutcomeCounts> {
  const counts = Object.fromEntries(
    FORMATS.map((format) => [format, { report: 0, rejection: 0, finding: 0 }]),
  ) as OutcomeCounts;
  const directory = mkdtempSync(join(tmpdir(), "lto-sim-fuzz-"));
  const end = first + count;
  let caseIndex = first;
  const recordFinding = (failure: string): void => {
    counts[getCaseFormat(caseIndex, !readersOnly)].finding++;
    onFinding(caseIndex++, failure);
  };
  while (caseIndex < end) {
    const exitReason = await runWorker(
      [String(caseIndex), String(end), directory, readersOnly ? "readers" : "commands", ...extraLinkDirectories],
      (outcome) => {
        const failure = findFailure(outcome, directory);
        if (failure !== undefined) recordFinding(failure);
        else counts[getCaseFormat(caseIndex++, !readersOnly)][outcome.kind === "report" ? "report" : "rejection"]++;
      },
    );
    if (caseIndex < end) recordFinding(exitReason);
  }
  rmSync(directory, { recursive: true });
  return counts;
}
