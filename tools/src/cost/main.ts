// Compares the code-size cost of every instruction with LLVM's, and lists the kinds that differ.
//
//   node tools/src/cost/main.ts [--llvm 22] [--mcpu gfx90a]... [--grid] [FILE.bc]...
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { compareCosts, type CostDifference } from "@lto-sim/amdgpu-target/test/support/compare-costs";
import {
  createTextInput,
  generateCostGrid,
  type JobFile,
  parseRelease,
  REFERENCE_RELEASE,
  toBitcode,
} from "@lto-sim/testing";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    llvm: { type: "string", default: String(REFERENCE_RELEASE) },
    mcpu: { type: "string", multiple: true, default: ["gfx90a"] },
    grid: { type: "boolean" },
  },
});
const release = parseRelease(values.llvm);

function* loadInputs(): Generator<JobFile> {
  for (const name of positionals) yield { name, bytes: readFileSync(name) };
  if (!values.grid) return;
  yield createTextInput("grid.ll", generateCostGrid([0, 2, 3, 4, 8, 16]));
  yield createTextInput(
    "flushing-grid.ll",
    generateCostGrid([0, 2], '"denormal-fp-math"="preserve-sign,preserve-sign"'),
  );
}

function formatDifference({ instruction, llvm, simulated }: CostDifference): string {
  return `LLVM ${llvm}, lto-sim ${simulated}: ${instruction.replaceAll(/%[\w.]+( = )?|, !.*| #\d+/g, "")}`;
}

for (const gpu of values.mcpu) {
  let total = 0;
  let differences: CostDifference[] = [];
  for (const input of loadInputs()) {
    const result = compareCosts(input.name, toBitcode(input, release), release, gpu);
    total += result.instructionCount;
    differences = differences.concat(result.differences);
  }
  for (const [kind, found] of Map.groupBy(differences, formatDifference)) console.log(`${found.length} x ${kind}`);
  console.log(`LLVM ${release}, ${gpu}: ${differences.length} of ${total} instructions differ`);
  if (differences.length > 0) process.exitCode = 1;
}
