// Compiles the HIP programs that exercise the optimizer, and records their bitcode and LLVM's LDS sizes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  compileProgram,
  FIXTURE_DIRECTORY,
  getLdsSizes,
  OPTIMIZED_SIZES_FILE,
  PROGRAMS,
  RECORDED_LEVELS,
} from "@lto-sim/simulator/test/support/optimized-links";
import { runLlvmLink, writeJob } from "@lto-sim/testing";

const programs = PROGRAMS.map((program) => {
  const inputs = compileProgram(program, ["-O3"]);
  writeJob(join(FIXTURE_DIRECTORY, program), inputs);
  const lines = RECORDED_LEVELS.map(
    (optLevel) => `    "${optLevel}": ${JSON.stringify(getLdsSizes(runLlvmLink(inputs, { optLevel })))}`,
  );
  return `  "${program}": {\n${lines.join(",\n")}\n  }`;
});
writeFileSync(OPTIMIZED_SIZES_FILE, `{\n${programs.join(",\n")}\n}\n`);
