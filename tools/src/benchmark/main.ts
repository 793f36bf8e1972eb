// npm run benchmark -- SUITE[,SUITE...] JOB...
// Each JOB is a directory whose bitcode files, sorted by name, are the inputs of one link. Prints a Markdown table.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { ACCELERATE_HEADER, benchmarkAcceleration } from "./accelerate.ts";
import { loadJob } from "./job.ts";
import { benchmarkStressCases, JOB_SUITES } from "./suites.ts";
import { TABLE_HEADER } from "./table.ts";

async function printRows(
  generateRows: (temporaryDirectory: string) => Iterable<string> | Promise<string[]>,
): Promise<void> {
  const temporaryDirectory = mkdtempSync(join(tmpdir(), "lto-sim-benchmark-"));
  try {
    for (const row of await generateRows(temporaryDirectory)) console.log(row);
  } finally {
    rmSync(temporaryDirectory, { recursive: true });
  }
}

const [suiteNames = "", ...directories] = process.argv.slice(2);
const knownSuites = [...Object.keys(JOB_SUITES), "shapes", "accelerate"];
if (!suiteNames.split(",").every((name) => knownSuites.includes(name))) {
  console.error(`usage: npm run benchmark -- SUITE[,SUITE...] JOB...\nsuites: ${knownSuites.join(", ")}`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`);
let printedHeader: string | undefined;
for (const name of suiteNames.split(",")) {
  const [suite, header] =
    name === "accelerate" ? [benchmarkAcceleration, ACCELERATE_HEADER] : [JOB_SUITES[name], TABLE_HEADER];
  if (header !== printedHeader) console.log(`\n${(printedHeader = header)}`);
  if (!suite) await printRows(benchmarkStressCases);
  else
    for (const directory of directories)
      await printRows((temporaryDirectory) => suite(loadJob(directory, temporaryDirectory)));
}
