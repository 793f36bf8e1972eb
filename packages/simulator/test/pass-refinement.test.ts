import { createTextInput, generatePrivateArrayModule, generateRandomLink } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { checkPassRefinement } from "./support/pass-refinement.ts";

test.each(["full", "thin"] as const)("each pass of %s LTO preserves the behavior of random links", (lto) => {
  const results = Array.from({ length: 20 }, (_, index) => checkPassRefinement(generateRandomLink(index + 1), lto));

  expect(results.flatMap(({ differences }) => differences)).toEqual([]);
  expect(results.reduce((sum, { comparedCount }) => sum + comparedCount, 0)).toBeGreaterThan(100);
});

test("promoting private arrays to vectors preserves their contents", () => {
  // The generated kernels take their indices as arguments, which most executions would put out of bounds.
  const text = generatePrivateArrayModule(1, "gfx90a", 60)
    .replaceAll("i32 %i, i32 %j,", "i32 %x, i32 %y,")
    .replaceAll("entry:", "entry:\n%i = and i32 %x, 1\n%j = and i32 %y, 1")
    .replaceAll("br i1 %again, label %loop,", "br i1 %again, label %exit,");
  const { comparedCount, differences } = checkPassRefinement([createTextInput("arrays.ll", text)], "thin");

  expect(differences).toEqual([]);
  expect(comparedCount).toBeGreaterThan(100);
});
