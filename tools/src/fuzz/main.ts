// Usage: node tools/src/fuzz/main.ts [--first 1] [--count 100000] [--keep DIRECTORY] [--readers | LINK_DIRECTORY...]
// Mutates valid inputs of every format and runs the commands on them. --keep saves the files of each finding. The
// modules in each LINK_DIRECTORY form an additional sample link. --readers runs only the readers and writers.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { makeCase, writeCase } from "./cases.ts";
import { runFuzzer } from "./run.ts";
import { loadReaderSamples, loadSamples } from "./samples.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    first: { type: "string", default: "1" },
    count: { type: "string", default: "100000" },
    readers: { type: "boolean", default: false },
    keep: { type: "string" },
  },
});

const extraLinkDirectories = positionals.map((directory) => resolve(directory));
const samples = values.readers ? loadReaderSamples() : await loadSamples(extraLinkDirectories);
const reportFinding = (caseIndex: number, failure: string): void => {
  const input = makeCase(samples, caseIndex);
  const command = values.keep === undefined ? input.command : writeCase(input, join(values.keep, String(caseIndex)));
  console.log(
    `case ${caseIndex} (${input.format}): lto-sim ${command.join(" ")}\n${failure.split("\n", 5).join("\n")}\n`,
  );
  process.exitCode = 1;
};
console.table(
  await runFuzzer(Number(values.first), Number(values.count), reportFinding, {
    extraLinkDirectories,
    readersOnly: values.readers,
  }),
);
