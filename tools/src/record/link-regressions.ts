// Records LLVM's outcome of each regression link.
import { writeFileSync } from "node:fs";
import {
  EXPECTATION_FILE,
  getRegressionSettings,
  listRegressions,
  readRegressionInputs,
} from "@lto-sim/simulator/test/support/link-regressions";
import { runLlvmLink } from "@lto-sim/testing";

const entries = listRegressions().map((name) => {
  const { status, diagnostics, kernels } = runLlvmLink(readRegressionInputs(name), getRegressionSettings(name));
  // The split of an optimized module depends on estimated costs, so the partitions are not part of the expectation.
  return [name, { status, diagnostics, kernels, partitions: [] }] as const;
});
writeFileSync(EXPECTATION_FILE, `${JSON.stringify(Object.fromEntries(entries), undefined, 2)}\n`);
