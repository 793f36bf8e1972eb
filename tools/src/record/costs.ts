// Records LLVM's cost of each instruction of the cost samples.
import { writeFileSync } from "node:fs";
import { COSTS_FILE, listCostSamples, measureCosts } from "@lto-sim/amdgpu-target/test/support/cost-samples";

const record = Object.fromEntries(listCostSamples().map((sample) => [sample.name, measureCosts(sample)]));
writeFileSync(COSTS_FILE, `${JSON.stringify(record, undefined, 2)}\n`);
