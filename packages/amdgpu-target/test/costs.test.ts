// Compares each instruction's code-size cost with the values recorded by tools/src/record/costs.ts.
import { readFileSync } from "node:fs";
import { Context, type Module, readModule, sumBy } from "@lto-sim/ir";
import { expect, test } from "vitest";
import { resolveConfiguration } from "../src/config/configuration.ts";
import { DEFAULT_SETTINGS } from "../src/config/settings.ts";
import { getFunctionCost } from "../src/cost/index.ts";
import { getSimulatedCosts } from "./support/compare-costs.ts";
import { COSTS_FILE, listCostSamples } from "./support/cost-samples.ts";

const record: Record<string, string> = JSON.parse(readFileSync(COSTS_FILE, "utf8"));
const getRecordedCosts = (name: string): number[] => record[name]!.split(" ").map(Number);
const parseModule = (text: string): Module => readModule(Buffer.from(text), new Context(), { file: "sample.ll" });

test.each(listCostSamples())("$name", ({ name, release, gpu, text }) => {
  const module = parseModule(text);
  const configuration = resolveConfiguration({ ...DEFAULT_SETTINGS, release, gpu }, [module]);
  const instructions = text.split("\n").filter((line) => line.startsWith("  "));
  const labelCosts = (costs: readonly number[]): string[] => costs.map((cost, index) => cost + instructions[index]!);

  expect(labelCosts(getSimulatedCosts(module, configuration))).toEqual(labelCosts(getRecordedCosts(name)));
});

test("cached function costs are specific to the GPU and release", () => {
  const samples = listCostSamples().filter(({ name }) => name.startsWith("grid"));
  const module = parseModule(samples[0]!.text);
  for (const { name, release, gpu } of samples) {
    const configuration = resolveConfiguration({ ...DEFAULT_SETTINGS, release, gpu }, [module]);
    const total = sumBy(module.getDefinedFunctions(), (fn) => getFunctionCost(module, fn, configuration));
    expect(total, name).toBe(sumBy(getRecordedCosts(name), (cost) => cost));
  }
});
