// Links that the model once simulated incorrectly, against what tools/src/record/link-regressions.ts recorded from LLVM.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compareOutcomes, simulateReport } from "./support/compare-links.ts";
import {
  EXPECTATION_FILE,
  getRegressionSettings,
  listRegressions,
  readRegressionInputs,
  type RegressionExpectations,
} from "./support/link-regressions.ts";

const expectations: RegressionExpectations = JSON.parse(readFileSync(EXPECTATION_FILE, "utf8"));

test.each(listRegressions())("%s has LLVM's verdict, and exact sizes or ranges that contain LLVM's", (name) => {
  const report = simulateReport(readRegressionInputs(name), getRegressionSettings(name));
  const comparison = compareOutcomes(expectations[name]!, report);

  expect(comparison).toMatchObject({ skipped: false, verdict: true });
  expect(comparison.mismatches.filter(({ flagged, inRange }) => !flagged || !inRange)).toEqual([]);
});
