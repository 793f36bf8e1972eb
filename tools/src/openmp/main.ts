// node tools/src/openmp/main.ts DIRECTORY [--runtime 19|21] [--list-kernels] [--kernels N] [NAME | SEED | FIRST-LAST]...
// Writes OpenMP programs as job directories: random ones by seed, and those of packages/testing/programs by name (default: all).
import { join } from "node:path";
import { parseArgs } from "node:util";
import {
  compileOpenMp,
  generateOpenMpSources,
  listOpenMpPrograms,
  readOpenMpSources,
  type Sources,
  writeJob,
} from "@lto-sim/testing";
import { parseSeeds } from "../random/seeds.ts";

const { values, positionals } = parseArgs({
  options: {
    runtime: { type: "string", default: "21" },
    "list-kernels": { type: "boolean" },
    kernels: { type: "string" },
  },
  allowPositionals: true,
});
const [directory, ...programArguments] = positionals;
const runtime = ([19, 21] as const).find((release) => String(release) === values.runtime);
if (directory === undefined || runtime === undefined) {
  console.error(
    "usage: openmp/main.ts DIRECTORY [--runtime 19|21] [--list-kernels] [--kernels N] [NAME | SEED | FIRST-LAST]...",
  );
  process.exit(2);
}

const writeProgram = (name: string, sources: Sources): void =>
  writeJob(join(directory, name), compileOpenMp(sources, { runtime, listKernels: values["list-kernels"] }));
const kernelCount = values.kernels === undefined ? undefined : Number(values.kernels);
for (const argument of programArguments.length > 0 ? programArguments : listOpenMpPrograms()) {
  const seeds = parseSeeds(argument);
  if (seeds) for (const seed of seeds) writeProgram(`omp-${seed}`, generateOpenMpSources(seed, kernelCount));
  else writeProgram(argument, readOpenMpSources(argument));
}
