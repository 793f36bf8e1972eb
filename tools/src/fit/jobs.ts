import { basename } from "node:path";
import { detectGpuName } from "@lto-sim/amdgpu-target";
import { Context, DEFAULT_RELEASE, type OptimizationLevel, readBitcode, type Release, RELEASES } from "@lto-sim/ir";
import { containsOpenMp } from "@lto-sim/optimizer";
import {
  buildProgram,
  compileOpenMp,
  generateOpenMpSources,
  type JobFile,
  readJob,
  readOpenMpSources,
  REFERENCE_RELEASE,
} from "@lto-sim/testing";
import type { TimedLink } from "./measure.ts";

export interface FitJob extends TimedLink {
  readonly name: string;
  /** Cross-validation holds out all jobs with the same `program` together. */
  readonly program: string;
}

/** Raises the register budget per thread, like `__launch_bounds__(256)`. */
const SMALL_WORKGROUPS = "--gpu-max-threads-per-block=256";

/** Each entry is a source file, extra clang flags and the link optimization levels. */
const BUILDS: readonly (readonly [string, readonly string[], readonly OptimizationLevel[]])[] = [
  ["shared-helpers.hip", [], [3, 0]],
  ["shared-helpers.hip", ["-foffload-lto=thin"], [3]],
  ["registers.hip", [], [3, 0]],
  ["registers.hip", [SMALL_WORKGROUPS], [3]],
  ["registers.hip", ["-O0"], [3]],
  ["spills.hip", [], [3]],
  ["spills.hip", [SMALL_WORKGROUPS], [3]],
  ["long-blocks.hip", [], [3, 0]],
  ["integers.hip", [], [3, 1, 0]],
  ["integers.hip", ["-g"], [3]],
  ["integers.hip", ["-foffload-lto=thin"], [3]],
  ["branches.hip", [], [3, 1, 0]],
  ["branches.hip", ["-g"], [3, 0]],
  ["branches.hip", ["-O0"], [3, 0]],
  ["branches.hip", ["-foffload-lto=thin"], [3]],
  ["selection.hip", [], [3, 0]],
  ["many-kernels.hip", [], [3, 0]],
  ["mathematics.cl", [], [3]],
  ["shared-helpers.hip", ["-g"], [3]],
  ["many-kernels.hip", ["-g"], [3]],
];

const OLDEST_FITTED_RELEASE = 21;
/** The linker is of the runtime's release, as in real builds. With an older runtime, openmp-opt is many times slower. */
const OPENMP_RELEASE = 21;
/** openmp-opt takes more than linear time in the kernel count. */
const OPENMP_KERNEL_COUNTS = [15, 30, 60];
const OPENMP_PROGRAMS = ["omp-generic", "omp-reductions", "omp-spmd-only", "omp-templates"];

function createJobs(
  inputs: readonly JobFile[],
  name: string,
  program: string,
  levels: readonly OptimizationLevel[],
  linkerRelease?: Release,
): FitJob[] {
  const context = new Context();
  const modules = inputs.map((input) => readBitcode(input.bytes, context, { file: input.name }));
  const gpu = detectGpuName(modules) ?? "gfx90a";
  const isThin = modules.some(({ header }) => header.summary === "thin");
  const internalize = !modules.some(containsOpenMp);
  const producers = RELEASES.filter((known) =>
    modules.some(({ header }) => header.producer.startsWith(`LLVM${known}.`)),
  );
  const release = linkerRelease ?? (Math.max(OLDEST_FITTED_RELEASE, ...producers) as Release);
  return levels.map((level) => ({
    name: `${name} at -O${level}, LLVM ${release}`,
    program,
    inputs,
    level,
    gpu,
    isThin,
    release,
    internalize,
  }));
}

/** Yields jobs for the programs in packages/testing/programs, and for each of the bitcode `directories` at -O3. */
export function* generateJobs(directories: readonly string[]): Generator<FitJob> {
  for (const directory of directories)
    yield* createJobs(readJob(directory), basename(directory), basename(directory), [3]);
  for (const [index, [file, flags, levels]] of BUILDS.entries()) {
    const release = index % 2 === 0 ? REFERENCE_RELEASE : DEFAULT_RELEASE;
    yield* createJobs(readJob(buildProgram(file, flags)), [file, ...flags].join(" "), file, levels, release);
  }
  for (const name of OPENMP_PROGRAMS) {
    yield* createJobs(compileOpenMp(readOpenMpSources(name), { runtime: OPENMP_RELEASE }), name, name, [3]);
  }
  for (const kernelCount of OPENMP_KERNEL_COUNTS) {
    const inputs = compileOpenMp(generateOpenMpSources(kernelCount, kernelCount), { runtime: OPENMP_RELEASE });
    yield* createJobs(inputs, `${kernelCount} OpenMP kernels`, "generated OpenMP", [3]);
  }
}
