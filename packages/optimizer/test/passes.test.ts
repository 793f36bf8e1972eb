// Runs each registered pass alone, and compares the result with what tools/src/record/passes.ts recorded from opt.
import { readdirSync, readFileSync } from "node:fs";
import { type Diagnostic, writeModule } from "@lto-sim/ir";
import { describe, expect, test } from "vitest";
import { createPassRegistry, type PassName } from "../src/pass-registry.ts";
import { type ModuleSummary, summarizeModule } from "./module-summary.ts";
import { CASE_DIRECTORY, getCasePath, getExpectationPath, listCases, parseModule, TUNING } from "./pass-cases.ts";

const createPasses = () => createPassRegistry(3, TUNING).llvmPasses;
const PASS_NAMES = Object.keys(createPasses()) as PassName[];

/** Runs the passes of one registry on a case, and summarizes the module after printing and parsing it again. */
function runPasses(passNames: readonly PassName[], path: string): ModuleSummary {
  const module = parseModule(readFileSync(path), path);
  const passes = createPasses();
  const diagnostics: Diagnostic[] = [];
  for (const name of passNames) passes[name].run(module, { report: (diagnostic) => void diagnostics.push(diagnostic) });
  expect(diagnostics).toEqual([]);
  return summarizeModule(parseModule(writeModule(module, "ll"), path));
}

test("every pass is registered under its own name, and has a directory of cases", () => {
  expect(Object.values(createPasses()).map(({ name }) => name)).toEqual(PASS_NAMES);
  expect(readdirSync(CASE_DIRECTORY).toSorted()).toEqual(PASS_NAMES.toSorted());
});

describe.each(PASS_NAMES)("%s", (passName) => {
  const expected: Record<string, ModuleSummary> = JSON.parse(readFileSync(getExpectationPath(passName), "utf8"));

  test.each(listCases(passName))("%s", (caseName) => {
    expect(runPasses([passName], getCasePath(passName, caseName))).toEqual(expected[caseName]);
  });
});

test("a function that the compile step optimized is skipped only after inferattrs", () => {
  const path = getCasePath("instcombine", "folds-previously-optimized-function");
  const inputSummary = runPasses([], path);
  expect(runPasses(["instcombine"], path)).not.toEqual(inputSummary);
  expect(runPasses(["inferattrs", "instcombine"], path)).toEqual(inputSummary);
});
