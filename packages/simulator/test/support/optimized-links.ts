// The HIP programs that exercise the optimizer.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  compileHip,
  DEVICE_BITCODE,
  getCachedDirectory,
  type JobFile,
  type LlvmLinkOutcome,
  type LlvmLinkSettings,
  PROGRAM_DIRECTORY,
  readJob,
  REFERENCE_RELEASE,
} from "@lto-sim/testing";

const SOURCE_DIRECTORY = PROGRAM_DIRECTORY;
export const FIXTURE_DIRECTORY = join(import.meta.dirname, "../fixtures/optimized-links");
export const OPTIMIZED_SIZES_FILE = `${FIXTURE_DIRECTORY}.json`;

export const PROGRAMS = ["hip-idioms", "hip-conditions", "hip-memory", "hip-solver"] as const;
export const RECORDED_LEVELS: readonly LlvmLinkSettings["optLevel"][] = [1, 2, 3];

/** LDS bytes by program, optimization level and kernel name. */
export type OptimizedRecord = Record<string, Record<string, Record<string, number>>>;

export function compileProgram(program: string, flags: readonly string[]): JobFile[] {
  const sources = readdirSync(join(SOURCE_DIRECTORY, program)).filter((name) => name.endsWith(".hip"));
  // The programs include each other's files, so the cache key covers all of them.
  const dependencyPaths = [
    "device.h",
    ...PROGRAMS.flatMap((programName) =>
      readdirSync(join(SOURCE_DIRECTORY, programName)).map((name) => join(programName, name)),
    ),
  ];
  const key = [program, ...flags, ...dependencyPaths.map((path) => readFileSync(join(SOURCE_DIRECTORY, path)))];
  const outputDirectory = getCachedDirectory(REFERENCE_RELEASE, key, (temporaryDirectory) => {
    for (const name of sources) {
      const output = join(temporaryDirectory, name.replace(/hip$/, "bc"));
      compileHip(`../packages/testing/programs/${program}/${name}`, output, [...DEVICE_BITCODE, ...flags]);
    }
  });
  return readJob(outputDirectory);
}

export function getLdsSizes({ status, kernels }: LlvmLinkOutcome): Record<string, number> {
  if (status !== "ok") throw new Error(`ld.lld ended with status '${status}'; expected 'ok'`);
  return Object.fromEntries(kernels.map(({ name, ldsBytes }) => [name, ldsBytes]));
}
