// Records the globals of LLVM's merged module for each of the driver's fixtures.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MERGE_FIXTURES, mergeWithLlvm } from "@lto-sim/lto-driver/test/merged-globals";
import { readJob } from "@lto-sim/testing";

for (const name of readdirSync(MERGE_FIXTURES)) {
  const directory = join(MERGE_FIXTURES, name);
  writeFileSync(join(directory, "expected.json"), `${JSON.stringify(mergeWithLlvm(readJob(directory)), null, 2)}\n`);
}
