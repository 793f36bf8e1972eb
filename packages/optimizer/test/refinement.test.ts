// Checks with the interpreter that each pass preserves the behavior of its input.
import { readdirSync, readFileSync } from "node:fs";
import { isLocal, writeModule } from "@lto-sim/ir";
import { generateScalarFunction } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { checkRefinement } from "../src/interpreter/refinement.ts";
import { createPassRegistry } from "../src/pass-registry.ts";
import { CASE_DIRECTORY, getCasePath, listCases, parseModule, TUNING } from "./pass-cases.ts";

const INPUT_SEEDS = [1, 2, 3, 4, 5, 6];
const FUNCTION_COUNT = 60;

/** Printing and parsing the result also verifies it. */
function checkPass(passName, bytes, file) {
  const before = parseModule(bytes, file);
  const after = before.clone();
  createPassRegistry(3, TUNING).llvmPasses[passName].run(after, { report: () => {} });
  parseModule(writeModule(after, "ll"), file);
  return before
    .getDefinedFunctions()
    .filter((fn) => !isLocal(fn) && after.get(fn.symbol)?.body)
    .map(({ name }) => ({ file, ...checkRefinement(before, after, name, INPUT_SEEDS) }));
}

function expectRefinement(results) {
  expect(results.filter(({ difference }) => difference)).toEqual([]);
  expect(results.filter(({ comparedCount }) => comparedCount > 0).length).toBeGreaterThan(0.8 * results.length);
}

test.each(["ipsccp", "instcombine", "sroa", "gvn", "loop-unroll-full"])(
  "%s refines generated functions",
  (passName) => {
    const seeds = Array.from({ length: FUNCTION_COUNT }, (_, index) => index + 1);
    expectRefinement(
      seeds.flatMap((seed) => checkPass(passName, Buffer.from(generateScalarFunction(seed)), `seed ${seed}`)),
    );
  },
);

test("each pass refines its own cases", () => {
  // The interpreter runs one work item, which cannot show what OpenMPOpt assumes about a team, and it cannot
  // call a definition that moved to another module.
  const passNames = readdirSync(CASE_DIRECTORY).filter((name) => !/^(openmp-opt|elim-avail-extern)/.test(name));
  expectRefinement(
    passNames.flatMap((passName) =>
      listCases(passName).flatMap((name) => checkPass(passName, readFileSync(getCasePath(passName, name)), name)),
    ),
  );
});
