import { expect, test } from "vitest";
import { compareVerdicts, isVerdictWrong } from "../src/operations/compare.ts";

test.each([21, 22, 23] as const)("modules with one unusual operation have the verdict of llc %i", (release) => {
  const comparisons = compareVerdicts(release, 1).take(40).toArray();
  expect(comparisons.filter(({ llvmError }) => llvmError).length).toBeGreaterThan(5);
  expect(comparisons.filter((comparison) => comparison.isExact && isVerdictWrong(comparison))).toEqual([]);
});
