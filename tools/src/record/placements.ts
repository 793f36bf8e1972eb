// Records LLVM's outcome of the small links under each placement of LDS lowering, LTO mode and release.
import { writeFileSync } from "node:fs";
import {
  formatRunName,
  listPlacementJobs,
  listPlacementRuns,
  measureOutcome,
  PLACEMENTS_FILE,
} from "@lto-sim/simulator/test/support/placements";
import { readJob } from "@lto-sim/testing";

const jobs = Array.from(listPlacementJobs(), ([job, directory]) => {
  const lines = listPlacementRuns(job).map(
    (run) => `    "${formatRunName(run)}": ${JSON.stringify(measureOutcome(readJob(directory), run))}`,
  );
  return `  "${job}": {\n${lines.join(",\n")}\n  }`;
});
writeFileSync(PLACEMENTS_FILE, `{\n${jobs.join(",\n")}\n}\n`);
