// Runs lit-style tests with lto-sim substituted for opt, llvm-split and llvm-lto2.
// Usage: node tools/src/lit/main.ts [--llvm RELEASE] [--bundle dist/lto-sim.js] DIRECTORY_OR_FILE...
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { DEFAULT_RELEASE, RELEASES } from "@lto-sim/ir";
import { findTests, runTest } from "./runner.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    llvm: { type: "string", default: String(DEFAULT_RELEASE) },
    bundle: { type: "string", default: fileURLToPath(new URL("../../../dist/lto-sim.js", import.meta.url)) },
  },
});
const release = RELEASES.find((known) => String(known) === values.llvm);
if (release === undefined) throw new Error(`invalid --llvm '${values.llvm}': expected ${RELEASES.join(", ")}`);

const tests = positionals.flatMap(findTests);
let passedCount = 0;
for (const test of tests) {
  const failure = runTest(test, [process.execPath, resolve(values.bundle)], release);
  console.log(failure ? `FAIL ${test}\n  ${failure.line}\n${failure.output}` : `PASS ${test}`);
  if (!failure) passedCount++;
}
console.log(`${passedCount} of ${tests.length} passed`);
process.exitCode = tests.length > 0 && passedCount === tests.length ? 0 : 1;
