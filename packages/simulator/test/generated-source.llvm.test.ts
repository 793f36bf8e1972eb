// Checks the optimizer model on generated HIP programs, against LLVM's link and with the interpreter.
import { sumBy } from "@lto-sim/ir";
import { compileHipSources, generateHipProgram } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { compareLinkWithLlvm } from "./support/compare-links.ts";
import { checkPassRefinement } from "./support/pass-refinement.ts";

const compileSeed = (seed, flags = []) => compileHipSources(generateHipProgram(seed), flags);

test.each([
  ["full", 1, [1]],
  ["full", 2, [3, 4]],
  ["full", 3, [1, 2, 3, 4, 5]],
  ["thin", 3, [1, 4]],
] as const)("%s LTO at -O%i has LLVM's size for at least 19 of 20 kernels", (lto, optLevel, seeds) => {
  const flags = lto === "thin" ? ["-foffload-lto=thin"] : [];
  // With internalization, most of these programs fail under ThinLTO with an undefined symbol.
  const comparisons = seeds.map((seed) =>
    compareLinkWithLlvm(compileSeed(seed, flags), { optLevel, lto, internalize: lto === "full" }),
  );
  const kernelCount = sumBy(comparisons, (comparison) => comparison.kernelCount);

  expect(kernelCount).toBeGreaterThanOrEqual(50);
  expect(sumBy(comparisons, ({ mismatches }) => mismatches.length) / kernelCount).toBeLessThanOrEqual(0.05);
});

test.each([
  ["full", 1],
  ["full", 5],
  ["thin", 4],
] as const)("each pass of %s LTO preserves the behavior of program %i", (lto, seed) => {
  const { comparedCount, differences } = checkPassRefinement(compileSeed(seed), lto);

  expect(differences).toEqual([]);
  expect(comparedCount).toBeGreaterThan(20);
});
