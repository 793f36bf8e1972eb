// Compares the optimizer model on HIP programs with the results recorded by tools/src/record/optimized-links.ts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createTextInput, readJob, STRESS_CASES } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { simulateReport } from "./support/compare-links.ts";
import {
  FIXTURE_DIRECTORY,
  OPTIMIZED_SIZES_FILE,
  type OptimizedRecord,
  PROGRAMS,
  RECORDED_LEVELS,
} from "./support/optimized-links.ts";

const record: OptimizedRecord = JSON.parse(readFileSync(OPTIMIZED_SIZES_FILE, "utf8"));

/**
 * These programs are written so that folds decide their sizes, and the bounds perform few folds. Guards against marking
 * more kernels: in all, and among those whose size is as at -O1.
 */
const MAX_INEXACT_KERNELS = {
  "hip-idioms": { total: 27, unfolded: 2 },
  "hip-conditions": { total: 50, unfolded: 4 },
  "hip-memory": { total: 35, unfolded: 12 },
  "hip-solver": { total: 37, unfolded: 7 },
};

describe.each(PROGRAMS)("%s", (program) => {
  test.each(RECORDED_LEVELS)(
    "at -O%i each kernel has LLVM's size, or a range that contains it and a reason",
    (optLevel) => {
      const { status, kernels } = simulateReport(readJob(join(FIXTURE_DIRECTORY, program)), { optLevel });
      const expected = record[program]![optLevel]!;
      const estimates = kernels.filter(({ exact }) => !exact);

      expect(status).toBe("ok");
      expect(kernels.map(({ name }) => name).sort()).toEqual(Object.keys(expected).sort());
      expect(kernels.filter(({ name, exact, ldsBytes }) => exact && ldsBytes !== expected[name])).toEqual([]);
      expect(
        estimates.filter(({ name, ldsRange: [low, high] }) => expected[name]! < low || expected[name]! > high),
      ).toEqual([]);
      expect(estimates.filter(({ doubts: reasons }) => !reasons?.length)).toEqual([]);
      const unfolded = estimates.filter(({ name }) => expected[name] === record[program]![1]![name]);
      expect(estimates.length).toBeLessThanOrEqual(optLevel === 1 ? 0 : MAX_INEXACT_KERNELS[program].total);
      expect(unfolded.length).toBeLessThanOrEqual(MAX_INEXACT_KERNELS[program].unfolded);
    },
  );
});

// Every access in these programs is volatile, so optimization cannot remove any variable.
test.each(STRESS_CASES)("many $name keep their LDS at -O3", (shape) => {
  const inputs = shape.generateModules(shape.size / 10).map((text, index) => createTextInput(`${index}.ll`, text));
  const listVariableCounts = (optLevel: 0 | 3) =>
    simulateReport(inputs, { optLevel })
      .kernels.map(({ name, variables }) => `${name} ${variables.length}`)
      .sort();
  expect(listVariableCounts(3)).toEqual(listVariableCounts(0));
});
