import { generateRandomLink, REFERENCE_RELEASE, toBitcode } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { compareLinkWithLlvm } from "./support/compare-links.ts";

const listSeeds = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const expectedMatch = { verdict: true, partitions: true, mismatches: [], offsetMismatches: [] };

test.each(listSeeds(40))("random link %i at -O0 has LLVM's sizes, offsets and partitions", (seed) => {
  expect(compareLinkWithLlvm(generateRandomLink(seed), { optLevel: 0, partitions: 4 })).toMatchObject(expectedMatch);
});

test.each(listSeeds(8))("random link %i matches LLVM with the workaround", (seed) => {
  expect(compareLinkWithLlvm(generateRandomLink(seed), { optLevel: 0, partitions: 8, workaround: true })).toMatchObject(
    expectedMatch,
  );
});

test.each([18, 19, 20, 21] as const)("random links match LLVM %i", (release) => {
  for (const seed of listSeeds(4)) {
    expect(compareLinkWithLlvm(generateRandomLink(seed), { optLevel: 0, partitions: 4, release })).toMatchObject(
      expectedMatch,
    );
  }
});

test.each(listSeeds(12))("random link %i matches LLVM with ThinLTO", (seed) => {
  expect(compareLinkWithLlvm(generateRandomLink(seed), { optLevel: 0, lto: "thin" })).toMatchObject(expectedMatch);
});

test.each(listSeeds(12))("random link %i matches LLVM when every other input is thin", (seed) => {
  const inputs = generateRandomLink(seed).map((input, index) => ({
    name: `${index}.bc`,
    bytes: toBitcode(input, REFERENCE_RELEASE, index % 2 ? "thin" : "full"),
  }));
  expect(compareLinkWithLlvm(inputs, { optLevel: 0, partitions: 2, lto: "thin" })).toMatchObject(expectedMatch);
});
