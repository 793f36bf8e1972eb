// Usage: main.ts [--llvm RELEASE] [--count MODULES] [--seed FIRST]
import { parseArgs } from "node:util";
import { parseRelease, REFERENCE_RELEASE } from "@lto-sim/testing";
import { compareVerdicts, isFalseFailure, isVerdictWrong } from "./compare.ts";

const { values } = parseArgs({
  options: {
    llvm: { type: "string", default: String(REFERENCE_RELEASE) },
    count: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
  },
});
const comparisons = compareVerdicts(parseRelease(values.llvm), Number(values.seed))
  .take(Number(values.count))
  .toArray();
const wrong = comparisons.filter(isVerdictWrong);
for (const { seed, name, gpu, level, llvmError, isExact } of wrong)
  console.log(
    `seed ${seed}: ${name} on ${gpu} at -O${level}, ${isExact ? "exact" : "inexact"}; LLVM: ${llvmError || "succeeds"}`,
  );
const falseFailureCount = comparisons.filter(isFalseFailure).length;
console.log(
  `${comparisons.length} modules, of which LLVM rejects ${comparisons.filter(({ llvmError }) => llvmError).length}: ` +
    `${wrong.length} wrong verdicts, ${falseFailureCount} false failures marked exact, ` +
    `${comparisons.filter(({ isExact }) => !isExact).length} marked inexact`,
);
process.exitCode = falseFailureCount > 0 || wrong.length > comparisons.length / 100 ? 1 : 0;
