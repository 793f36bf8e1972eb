// Measures whole processes, including startup.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sumBy } from "@lto-sim/ir";

export type Command = readonly [program: string, ...args: string[]];

export interface Measurement {
  readonly seconds: number;
  /** Summed over all threads. */
  readonly cpuSeconds: number;
  /** Peak resident memory. */
  readonly megabytes: number;
}

/** A command is repeated until TIME_BUDGET_SECONDS or MAX_RUNS is reached, and the fastest run is reported. */
const TIME_BUDGET_SECONDS = 8;
const MAX_RUNS = 9;

export function runOnce(command: Command, temporaryDirectory: string): Measurement & { readonly stderr: string } {
  const usagePath = join(temporaryDirectory, "usage");
  // NODE_EXTRA_CA_CERTS adds about 45 ms to every Node startup.
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  const start = performance.now();
  const run = spawnSync("time", ["-q", "-f", "%U %S %M", "-o", usagePath, ...command], {
    env,
    maxBuffer: Infinity,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const seconds = (performance.now() - start) / 1000;
  if (run.error) throw run.error;
  // A link that exceeds the LDS limit completes with exit status 1. lto-sim then writes nothing to stderr.
  const hasOverflowed = run.status === 1 && (run.stderr.length === 0 || run.stderr.includes("exceeds limit"));
  if (run.status !== 0 && !hasOverflowed) {
    throw new Error(
      `${command.slice(0, 4).join(" ")} ... exited with ${run.status}:\n${run.stderr.toString().slice(0, 2000)}`,
    );
  }
  const [user = NaN, system = NaN, kilobytes = NaN] = readFileSync(usagePath, "utf8").split(" ").map(Number);
  return { seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024, stderr: run.stderr.toString() };
}

export function measureCommand(command: Command, temporaryDirectory: string): Measurement {
  let best = runOnce(command, temporaryDirectory);
  for (
    let runCount = 1, elapsedSeconds = best.seconds;
    runCount < MAX_RUNS && elapsedSeconds < TIME_BUDGET_SECONDS;
    runCount++
  ) {
    const next = runOnce(command, temporaryDirectory);
    elapsedSeconds += next.seconds;
    if (next.seconds < best.seconds) best = next;
  }
  return best;
}

/** Combines sequential `steps`: sums the times and takes the maximum memory. */
export function sumMeasurements(steps: readonly Measurement[]): Measurement {
  return {
    seconds: sumBy(steps, ({ seconds }) => seconds),
    cpuSeconds: sumBy(steps, ({ cpuSeconds }) => cpuSeconds),
    megabytes: Math.max(...steps.map(({ megabytes }) => megabytes)),
  };
}

export function captureStdout([program, ...args]: Command): string {
  return spawnSync(program, args, { encoding: "utf8", maxBuffer: Infinity }).stdout;
}
