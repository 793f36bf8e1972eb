// Compares the estimates with what tools/src/record/link-folds.ts recorded from LLVM.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readJob } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { compareOutcomes, simulateReport } from "./support/compare-links.ts";
import {
  FOLD_EXPECTATION_FILE,
  FOLD_FIXTURE_DIRECTORY,
  FOLD_SETTINGS,
  type FoldExpectations,
} from "./support/link-folds.ts";

const expectations: FoldExpectations = JSON.parse(readFileSync(FOLD_EXPECTATION_FILE, "utf8"));

test.each(readdirSync(FOLD_FIXTURE_DIRECTORY))("%s has LLVM's verdict and sizes", (name) => {
  const report = simulateReport(readJob(join(FOLD_FIXTURE_DIRECTORY, name)), FOLD_SETTINGS);

  expect(compareOutcomes(expectations[name]!, report)).toMatchObject({ skipped: false, verdict: true, mismatches: [] });
});
