// Measures the `print<cost-model>` cost of each instruction of the cost samples, per release and GPU.
import { readFileSync } from "node:fs";
import { DEFAULT_RELEASE, type Release, RELEASES } from "@lto-sim/ir";
import { createTextInput, generateCostGrid, REFERENCE_RELEASE, toBitcode } from "@lto-sim/testing";
import { getLlvmCosts } from "./compare-costs.ts";

const FIXTURES = new URL("../fixtures/", import.meta.url);
export const COSTS_FILE = new URL("costs.json", FIXTURES);

/** One GPU of each family with distinct costs. */
const OTHER_GPUS = "gfx600 gfx700 gfx803 gfx906 gfx942 gfx950 gfx1010 gfx1100 gfx1201 gfx1250".split(" ");

export interface CostSample {
  readonly name: string;
  readonly release: Release;
  readonly gpu: string;
  /** Each instruction is one indented line. */
  readonly text: string;
}

export function listCostSamples(): CostSample[] {
  const texts = {
    grid: generateCostGrid([0, 3, 4]),
    surroundings: readFileSync(new URL("cost-surroundings.ll", FIXTURES), "utf8"),
  };
  const targets = [
    ...RELEASES.map((release) => ({ release, gpu: "gfx90a" })),
    ...OTHER_GPUS.map((gpu) => ({ release: REFERENCE_RELEASE, gpu })),
    ...["gfx803", "gfx950", "gfx1100"].map((gpu) => ({ release: DEFAULT_RELEASE, gpu })),
  ];
  return targets.flatMap(({ release, gpu }) =>
    Object.entries(texts).map(([kind, text]) => ({ name: `${kind} on ${gpu} in LLVM ${release}`, release, gpu, text })),
  );
}

/** Returns the instruction costs, separated by spaces. */
export function measureCosts({ text, release, gpu }: CostSample): string {
  const lines = getLlvmCosts(toBitcode(createTextInput("sample.ll", text), release), release, gpu);
  return lines.map(({ llvm }) => llvm).join(" ");
}
