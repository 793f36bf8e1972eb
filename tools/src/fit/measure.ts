// Measures the phases and functions of an LLVM link. All values are CPU seconds, to limit the effect of system load.
import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CALIBRATION_FLAGS, CALIBRATION_REFERENCE_SECONDS, generateCalibrationProgram } from "@lto-sim/api";
import { type OptimizationLevel, type Release, sumBy } from "@lto-sim/ir";
import {
  getCachedDirectory,
  getToolOutput,
  getToolPath,
  type JobFile,
  REFERENCE_RELEASE,
  writeJob,
} from "@lto-sim/testing";
import { parseTraceTimes, type TraceTimes } from "./trace.ts";

export interface TimedLink {
  readonly inputs: readonly JobFile[];
  readonly level: OptimizationLevel;
  readonly gpu: string;
  readonly isThin: boolean;
  readonly release: Release;
  readonly internalize: boolean;
}

interface RawTimings extends TraceTimes {
  /** The peak resident memory of the link, by partition count. */
  readonly peakBytes: Readonly<Record<string, number>>;
  /** Time of `llvm-split`, by partition count. */
  readonly split: Readonly<Record<string, number>>;
  /** The mean time of the calibration program, which shared a core with the link. */
  readonly calibrationSeconds: number;
}

export interface Timings extends RawTimings {
  /** Factor that converts these timings to seconds on the reference machine. */
  readonly toReference: number;
}

type Prefix = readonly [program: string, ...args: string[]];

const SPLIT_COUNTS = [2, 16];
const MEMORY_PARTITION_COUNT = 8;
const TIMEOUT_MILLISECONDS = 3_600_000;
/** With a finer granularity, the trace itself would add to the peak memory. */
const TRACE_FLAGS = ["--save-temps=opt", "--time-trace=trace.json", "--time-trace-granularity=100"];
const OPTIMIZED = "out.0.4.opt.bc";
const THIN_FLAGS = ["-force-import-all", "-avail-extern-to-local", "-avail-extern-gv-in-addrspace-to-local=3"];

function buildCpuClockLibrary(): string {
  const source = fileURLToPath(new URL("cpu-clock.c", import.meta.url));
  const compileLibrary = (directory: string) =>
    getToolOutput(REFERENCE_RELEASE, "clang", ["-O2", "-shared", "-fPIC", source, "-o", join(directory, "clock.so")]);
  return join(getCachedDirectory(REFERENCE_RELEASE, [readFileSync(source)], compileLibrary), "clock.so");
}

/** `prefix` is a command that runs its arguments. */
function measureTool(
  release: Release,
  tool: string,
  args: readonly string[],
  cwd: string,
  [program, ...prefix]: Prefix = ["env"],
): { seconds: number; peakBytes: number } {
  const command = [...prefix, "time", "-f", "%U %S %M", getToolPath(release, tool), ...args];
  const { status, stderr } = spawnSync(program, command, { cwd, encoding: "utf8", timeout: TIMEOUT_MILLISECONDS });
  if (status !== 0) throw new Error(`${tool} failed: ${stderr.slice(0, 500)}`);
  const [user = 0, system = 0, kilobytes = 0] = stderr.trimEnd().split("\n").at(-1)?.split(" ").map(Number) ?? [];
  return { seconds: user + system, peakBytes: kilobytes * 1024 };
}

function prepareCalibration(release: Release, directory: string): Prefix {
  getToolOutput(release, "opt", ["-o", join(directory, "calibration")], generateCalibrationProgram());
  return [join(import.meta.dirname, "interleave.sh"), getToolPath(release, "ld.lld"), CALIBRATION_FLAGS.join(" ")];
}

function readCalibrationSeconds(directory: string): number {
  const runs = readFileSync(join(directory, "calibration.txt"), "utf8").trimEnd().split("\n");
  return sumBy(runs, (run) => sumBy(run.split(" "), Number)) / runs.length;
}

function timePhases({ inputs, level, gpu, isThin, release, internalize }: TimedLink, directory: string): RawTimings {
  const measurePeakBytes = (flags: readonly string[], prefix?: Prefix): number => {
    const options = [`mcpu=${gpu}`, `-amdgpu-internalize-symbols=${internalize}`, ...(isThin ? THIN_FLAGS : [])];
    const common = ["-shared", `--lto-O${level}`, `--lto-CGO${level}`, "--thinlto-jobs=1", "-o", "out"];
    const args = [
      ...common,
      ...options.map((option) => `-plugin-opt=${option}`),
      ...flags,
      ...inputs.map(({ name }) => name),
    ];
    return measureTool(release, "ld.lld", args, directory, prefix).peakBytes;
  };
  const timeSplit = (count: number): number => {
    const args = ["-mtriple=amdgcn-amd-amdhsa", `-mcpu=${gpu}`, `-j${count}`, OPTIMIZED, "-o", "part"];
    return measureTool(release, "llvm-split", args, directory).seconds;
  };
  const useCpuClock = ["env", `LD_PRELOAD=${buildCpuClockLibrary()}`];
  const unsplitBytes = measurePeakBytes(TRACE_FLAGS, [...prepareCalibration(release, directory), ...useCpuClock]);
  return {
    calibrationSeconds: readCalibrationSeconds(directory),
    split: Object.fromEntries(isThin ? [] : SPLIT_COUNTS.map((count) => [count, timeSplit(count)])),
    peakBytes: {
      1: unsplitBytes,
      ...(!isThin &&
        level === 3 && { [MEMORY_PARTITION_COUNT]: measurePeakBytes([`--lto-partitions=${MEMORY_PARTITION_COUNT}`]) }),
    },
    ...parseTraceTimes(readFileSync(join(directory, "trace.json"), "utf8")),
  };
}

export function getTimings(job: TimedLink): Timings {
  const key = [
    generateCalibrationProgram(),
    `-O${job.level}`,
    String(job.internalize),
    ...job.inputs.map(({ bytes }) => bytes),
  ];
  const directory = getCachedDirectory(job.release, key, (stagingDirectory) => {
    using workDirectory = mkdtempDisposableSync(join(stagingDirectory, "work-"));
    writeJob(workDirectory.path, job.inputs);
    writeFileSync(join(stagingDirectory, "timings.json"), JSON.stringify(timePhases(job, workDirectory.path)));
  });
  const measured = JSON.parse(readFileSync(join(directory, "timings.json"), "utf8")) as RawTimings;
  return { ...measured, toReference: CALIBRATION_REFERENCE_SECONDS / measured.calibrationSeconds };
}
