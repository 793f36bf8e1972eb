// The bounds alone, without the estimate that widens a reported range, against sizes recorded from LLVM.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_DATA_LAYOUT, DEFAULT_SETTINGS } from "@lto-sim/amdgpu-target";
import { Context, readModule } from "@lto-sim/ir";
import { CallDepth } from "@lto-sim/optimizer";
import { readJob, ROOT } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { ModuleBounds } from "../src/bounds/module-bounds.ts";
import { prepareLink } from "../src/simulate/simulate.ts";
import { simulateReport } from "./support/compare-links.ts";
import { FOLD_EXPECTATION_FILE, FOLD_FIXTURE_DIRECTORY, FOLD_SETTINGS } from "./support/link-folds.ts";
import { readRegressionInputs } from "./support/link-regressions.ts";

const expectations = JSON.parse(readFileSync(FOLD_EXPECTATION_FILE, "utf8"));
const programs = readdirSync(FOLD_FIXTURE_DIRECTORY);
const readProgram = (name) => readJob(join(FOLD_FIXTURE_DIRECTORY, name));
const VISIBILITY = { maxDepth: CallDepth.Indirect, followsUnknownCalls: true };

test.each(programs)("the bounds of %s contain LLVM's sizes without the optimizer model", (name) => {
  const context = new Context();
  const inputs = readProgram(name).map(({ name: file, bytes }) => ({
    module: readModule(bytes, context, { file, defaultDataLayout: () => DEFAULT_DATA_LAYOUT }),
  }));
  const { program, configuration } = prepareLink(inputs, { ...DEFAULT_SETTINGS, optimization: 0 });
  const optimizing = { ...configuration, optimization: 3, codegenOptimization: 3 };
  const bounds = new ModuleBounds(program.merged, program.inputs, optimizing, false);
  bounds.proveVariables(VISIBILITY);
  for (const kernel of expectations[name].kernels) {
    const [min, max] = bounds.getBounds(program.merged.getByName(kernel.name), 0, VISIBILITY).range;
    expect(kernel.ldsBytes).toBeGreaterThanOrEqual(min);
    expect(kernel.ldsBytes).toBeLessThanOrEqual(max);
  }
});

test("a witness proves an overflow whose index comes from another file", () => {
  const report = simulateReport(readRegressionInputs("index-function-without-arguments"), FOLD_SETTINGS);
  expect(report).toMatchObject({ status: "failed", statusExact: true });
  expect(report.kernels.filter(({ exact }) => !exact)).toEqual([]);
});

test.each([
  ["halving-loop", "ok", "lds-may-exceed"],
  ["switch-on-select-chain", "failed", "lds-limit"],
])("the verdict on %s depends on a fold, and names the variable", (name, status, code) => {
  const report = simulateReport(readProgram(name), FOLD_SETTINGS);
  expect(report).toMatchObject({ status, statusExact: false });
  expect(report.diagnostics.filter(({ uncertain }) => uncertain)).toMatchObject([
    { code, message: expect.stringMatching(/because LLVM may remove .*_Z/) },
  ]);
});

test("partitions are exact only where the function sizes are LLVM's", () => {
  const isExact = (optLevel, partitions) =>
    simulateReport(readRegressionInputs("index-function-without-arguments"), { optLevel, partitions }).partitionsExact;
  expect([isExact(0, 4), isExact(3, 1), isExact(3, 4)]).toEqual([true, true, false]);
});

test("an overflow through an exported callback is certain", () => {
  const report = simulateReport(readJob(join(ROOT, "fixtures/cases/callback-drags-buffer")), FOLD_SETTINGS);
  expect(report).toMatchObject({ status: "failed", statusExact: true });
  expect(report.kernels.filter(({ exact }) => !exact)).toEqual([]);
});
