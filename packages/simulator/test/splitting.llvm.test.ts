// Compares costs and splits with the installed LLVM, on samples that are not recorded.
import { compareCosts } from "@lto-sim/amdgpu-target/test/support/compare-costs";
import { createTextInput, generateCallGraph, generateCostGrid, toBitcode } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { compareLinkWithLlvm } from "./support/compare-links.ts";
import { generateSplitCase, runLlvmSplit, simulateSplit } from "./support/compare-splits.ts";
import { getLlvmSplitOutcome, getSimulatedSplitOutcome } from "./support/split-defects.ts";

const listSeeds = (first: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => first + index);

describe.each([19, 22] as const)("LLVM %i", (release) => {
  test.each([
    ["long vectors", generateCostGrid([8, 16])],
    ["flushed denormals", generateCostGrid([0, 2], '"denormal-fp-math"="preserve-sign,preserve-sign"')],
  ])("costs with %s", (name, text) => {
    const { instructionCount: instructions, differences } = compareCosts(
      name,
      toBitcode(createTextInput("grid.ll", text), release),
      release,
      "gfx90a",
    );
    expect(instructions).toBeGreaterThan(1000);
    expect(differences).toEqual([]);
  });

  test("random call graphs are split as in LLVM", () => {
    const examples = listSeeds(31, 20).map((seed) => generateSplitCase(seed, release));
    const compared = examples.filter((example) => runLlvmSplit(example));
    expect(compared.length).toBeGreaterThan(10);
    expect(compared.map(simulateSplit)).toEqual(compared.map(runLlvmSplit));
  });

  test("splitting breaks the same random links", () => {
    const inputs = listSeeds(1, 8).map((seed) => createTextInput("graph.ll", generateCallGraph(seed)));
    const compared = inputs.filter((input) => getLlvmSplitOutcome(input, release));
    expect(compared.length).toBeGreaterThan(5);
    expect(compared.map((input) => getSimulatedSplitOutcome(input, release))).toEqual(
      compared.map((input) => getLlvmSplitOutcome(input, release)),
    );
  });
});

test("a function without a name is listed by its slot number", () => {
  const text = `target datalayout = "e-p3:32:32-p5:32:32-A5-G1"
    target triple = "amdgcn-amd-amdhsa"
    define internal void @0() { ret void }
    define internal void @1() { ret void }
    define amdgpu_kernel void @first() { call void @1() ret void }
    define amdgpu_kernel void @second() { call void @0() ret void }`;
  expect(compareLinkWithLlvm([createTextInput("nameless.ll", text)], { optLevel: 0, partitions: 2 })).toMatchObject({
    skipped: false,
    verdict: true,
    partitions: true,
  });
});
