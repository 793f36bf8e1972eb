// Compiles the programs of packages/testing/programs/hip-folds, and records their bitcode and LLVM's outcome.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  FOLD_EXPECTATION_FILE,
  FOLD_FIXTURE_DIRECTORY,
  FOLD_SETTINGS,
} from "@lto-sim/simulator/test/support/link-folds";
import {
  compileHip,
  DEVICE_BITCODE,
  PROGRAM_DIRECTORY,
  readJob,
  REFERENCE_RELEASE,
  runLlvmLink,
} from "@lto-sim/testing";

const root = join(PROGRAM_DIRECTORY, "hip-folds");
for (const program of readdirSync(root).filter((name) => !name.endsWith(".h"))) {
  const [sourceDirectory, outputDirectory] = [join(root, program), join(FOLD_FIXTURE_DIRECTORY, program)];
  const flags = [...DEVICE_BITCODE, program.startsWith("optnone-") ? "-O0" : "-O3"];
  mkdirSync(outputDirectory, { recursive: true });
  for (const name of readdirSync(sourceDirectory).filter((file) => file.endsWith(".hip")))
    compileHip(name, join(outputDirectory, name.replace(/hip$/, "bc")), flags, REFERENCE_RELEASE, sourceDirectory);
}

// The fixtures also include programs that are written in IR.
const entries = readdirSync(FOLD_FIXTURE_DIRECTORY).map((program) => {
  const { status, diagnostics, kernels } = runLlvmLink(readJob(join(FOLD_FIXTURE_DIRECTORY, program)), FOLD_SETTINGS);
  return [program, { status, diagnostics, kernels, partitions: [] }] as const;
});
writeFileSync(FOLD_EXPECTATION_FILE, `${JSON.stringify(Object.fromEntries(entries), undefined, 2)}\n`);
