// Records how each LLVM release splits random call graphs, and the outcome of links with splitter defects.
import { writeFileSync } from "node:fs";
import { RELEASES } from "@lto-sim/ir";
import { generateSplitCase, runLlvmSplit } from "@lto-sim/simulator/test/support/compare-splits";
import {
  DEFECTS_FILE,
  listDefectCases,
  type RecordedSplit,
  SEEDS,
  SPLITS_FILE,
} from "@lto-sim/simulator/test/support/split-cases";
import { getLlvmSplitOutcome } from "@lto-sim/simulator/test/support/split-defects";

const splits = RELEASES.flatMap((release) =>
  SEEDS.flatMap((seed) => {
    const partitions = runLlvmSplit(generateSplitCase(seed, release));
    return partitions ? `  ${JSON.stringify({ release, seed, partitions } satisfies RecordedSplit)}` : [];
  }),
);
writeFileSync(SPLITS_FILE, `[\n${splits.join(",\n")}\n]\n`);
const defects = listDefectCases().map(
  ({ name, input, release }) => `  "${name}": ${JSON.stringify(getLlvmSplitOutcome(input, release))}`,
);
writeFileSync(DEFECTS_FILE, `{\n${defects.join(",\n")}\n}\n`);
