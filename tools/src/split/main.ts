// Splits random call graphs with llvm-split and with lto-sim, and lists the seeds on which they differ.
// With --links it links them instead, and compares what splitting breaks.
//
//   node tools/src/split/main.ts [--llvm 22]... [--seeds 300] [--partitions N | --links]
import { isDeepStrictEqual, parseArgs } from "node:util";
import type { Release } from "@lto-sim/ir";
import { generateSplitCase, runLlvmSplit, simulateSplit } from "@lto-sim/simulator/test/support/compare-splits";
import { getLlvmSplitOutcome, getSimulatedSplitOutcome } from "@lto-sim/simulator/test/support/split-defects";
import { createTextInput, parseRelease, REFERENCE_RELEASE } from "@lto-sim/testing";

const { values } = parseArgs({
  options: {
    llvm: { type: "string", multiple: true, default: [String(REFERENCE_RELEASE)] },
    seeds: { type: "string", default: "300" },
    partitions: { type: "string" },
    links: { type: "boolean" },
  },
});

function computeOutcomes(seed: number, release: Release) {
  const { text, settings } = generateSplitCase(seed, release);
  if (values.links) {
    const input = createTextInput("graph.ll", text);
    return { actual: getLlvmSplitOutcome(input, release), simulated: getSimulatedSplitOutcome(input, release) };
  }
  const example = { text, settings: { ...settings, partitions: Number(values.partitions ?? settings.partitions) } };
  return { ...example.settings, actual: runLlvmSplit(example), simulated: simulateSplit(example) };
}

for (const release of values.llvm.map(parseRelease)) {
  let comparedCount = 0;
  let mismatchCount = 0;
  for (let seed = 1; seed <= Number(values.seeds); seed++) {
    const outcomes = computeOutcomes(seed, release);
    if (!outcomes.actual) continue;
    comparedCount++;
    if (isDeepStrictEqual(outcomes.actual, outcomes.simulated)) continue;
    mismatchCount++;
    console.log(JSON.stringify({ seed, ...outcomes }));
  }
  console.log(`LLVM ${release}: ${mismatchCount} of ${comparedCount} splits differ`);
  if (mismatchCount > 0) process.exitCode = 1;
}
