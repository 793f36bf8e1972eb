// Fits the time model to measured LLVM links, writes its weights, and prints each job's cross-validation error. The
// jobs are packages/testing/programs and each DIRECTORY of bitcode. Measurements are cached, so later runs take seconds.
//
// Usage: node tools/src/fit/main.ts [--left-out DIR] [DIRECTORY...]
//
// --left-out also writes the weights fitted without each program to DIR/PROGRAM.json.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { computePredictionErrors, PARTITION_COUNTS, type PredictionErrors } from "./errors.ts";
import { generateJobs } from "./jobs.ts";
import { type JobProfile, profileJob } from "./samples.ts";
import { fitModel } from "./weights.ts";

const WEIGHTS_URL = new URL("../../../packages/amdgpu-target/src/time/weights.json", import.meta.url);
/** Links of at least this duration get a separate median, since the error of shorter links matters less. */
const LONG_LINK_SECONDS = 4;

const saveWeights = (path: string | URL, weights: object) =>
  writeFileSync(path, `${JSON.stringify(weights, null, 2)}\n`);
const formatPercent = (error: number): string => `${Math.round(error * 100)}%`;
const printRow = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

function formatMedianError(errors: readonly number[]): string {
  const magnitudes = errors.map(Math.abs).sort((left, right) => left - right);
  return formatPercent(
    ((magnitudes[(magnitudes.length - 1) >> 1] ?? NaN) + (magnitudes[magnitudes.length >> 1] ?? NaN)) / 2,
  );
}

function printMedians(title: string, errors: readonly PredictionErrors[]): void {
  const speedups = PARTITION_COUNTS.map((_, index) =>
    formatMedianError(errors.flatMap(({ speedups }) => speedups[index] ?? [])),
  );
  printRow(
    `Median of ${errors.length} ${title}`,
    "",
    formatMedianError(errors.map(({ seconds }) => seconds)),
    ...speedups,
    formatMedianError(errors.flatMap(({ peakBytes }) => peakBytes)),
    `${errors.filter(({ hasLargestPhase }) => hasLargestPhase).length} right`,
  );
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { "left-out": { type: "string" } } });
const profiles: JobProfile[] = [];
for (const job of generateJobs(positionals)) {
  if (process.stderr.isTTY) console.error(job.name);
  profiles.push(profileJob(job));
}
saveWeights(WEIGHTS_URL, fitModel(profiles));

printRow(
  "Job",
  "Seconds",
  "Error",
  ...PARTITION_COUNTS.map((count) => `Error of the speed-up with ${count}`),
  "Error of peak memory",
  "Largest phase",
);
printRow("---", "--:", "--:", ...PARTITION_COUNTS.map(() => "--:"), "--:", "---");
const allErrors: PredictionErrors[] = [];
for (const [program, programProfiles] of Map.groupBy(profiles, ({ job }) => job.program)) {
  const weights = fitModel(profiles.filter((other) => !programProfiles.includes(other)));
  if (values["left-out"] !== undefined) {
    mkdirSync(values["left-out"], { recursive: true });
    saveWeights(join(values["left-out"], `${program}.json`), weights);
  }
  for (const heldOut of programProfiles) {
    const errors = computePredictionErrors(heldOut, weights);
    printRow(
      heldOut.job.name,
      errors.actualSeconds.toFixed(1),
      ...[errors.seconds, ...errors.speedups].map(formatPercent),
      errors.peakBytes.map(formatPercent).join(", "),
      errors.hasLargestPhase ? "right" : "wrong",
    );
    allErrors.push(errors);
  }
}
printMedians("jobs", allErrors);
printMedians(
  `jobs of ${LONG_LINK_SECONDS} s or more`,
  allErrors.filter(({ actualSeconds }) => actualSeconds >= LONG_LINK_SECONDS),
);
