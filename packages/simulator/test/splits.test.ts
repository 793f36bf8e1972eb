// Compares the splitters' partitions and defects with the results recorded by tools/src/record/splits.ts.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generateSplitCase, simulateSplit } from "./support/compare-splits.ts";
import { DEFECTS_FILE, listDefectCases, type RecordedSplit, SPLITS_FILE } from "./support/split-cases.ts";
import { getSimulatedSplitOutcome, type SplitLinkOutcome } from "./support/split-defects.ts";

const splits: RecordedSplit[] = JSON.parse(readFileSync(SPLITS_FILE, "utf8"));
const defects: Record<string, SplitLinkOutcome> = JSON.parse(readFileSync(DEFECTS_FILE, "utf8"));

test.each(splits)("random call graph $seed in LLVM $release", ({ seed, release, partitions }) => {
  expect(simulateSplit(generateSplitCase(seed, release))).toEqual(partitions);
});

test.each(listDefectCases())("$name", ({ name, input, release }) => {
  expect(getSimulatedSplitOutcome(input, release)).toEqual(defects[name]);
});
