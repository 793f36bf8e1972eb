// Measures `run --accelerate` beside ld.lld. Each link runs once, since it takes many seconds.
import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Release, sumBy } from "@lto-sim/ir";
import { getToolOutput, getToolPath } from "@lto-sim/testing";
import { type BenchmarkJob, getLinkerFlags } from "./job.ts";
import { type Command, runOnce } from "./measure.ts";
import { CLI } from "./suites.ts";

const GROUP_COUNT = 16;
/** ld.lld's best count for each measure is taken from these. */
const PARTITION_COUNTS = [2, GROUP_COUNT];
/** The positions, among all kernels, of those that are edited one after another. */
const EDITED_FRACTIONS = [0.25, 0.5, 0.75];
const TICKS_PER_SECOND = 100;
const SAMPLE_MILLISECONDS = 50;
const MAIN_THREAD_HOOK = `process.on("exit", () => {
  const { user, system } = process.threadCpuUsage();
  console.error("main thread:", String((user + system) / 1e6));
});`;

export const ACCELERATE_HEADER = "| Job | Measure | `ld.lld`, s | Accelerated, s | Gain |\n|---|---|--:|--:|--:|";

function readThreadSeconds(pid: number, seconds: Map<string, number>): void {
  try {
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      const fields = readFileSync(`/proc/${pid}/task/${thread}/stat`, "utf8").replace(/.*\) /, "").split(" ");
      seconds.set(thread, (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND);
    }
  } catch {
    // The thread or the process has ended.
  }
}

/** The critical path is the CPU time of the main thread plus that of the slowest partition's thread. */
async function measureLinker([program, ...args]: Command): Promise<{ wall: number; criticalPath: number }> {
  const start = performance.now();
  const child = spawn(program, args, { stdio: "ignore" });
  const seconds = new Map<string, number>();
  while (child.exitCode === null && child.signalCode === null) {
    readThreadSeconds(child.pid!, seconds);
    await setTimeout(SAMPLE_MILLISECONDS);
  }
  if (child.exitCode !== 0) throw new Error(`${program} failed`);
  const [main = 0, ...others] = seconds.values();
  return { wall: (performance.now() - start) / 1000, criticalPath: main + Math.max(0, ...others) };
}

/** Adds a fence to the kernel at `fraction` of all kernels. `files` are rewritten in place. */
function editKernel(release: Release, files: readonly string[], fraction: number): void {
  const kernels = files.flatMap((file) => {
    const text = getToolOutput(release, "llvm-dis", [file, "-o", "-"]);
    return Array.from(
      text.matchAll(/^define .*amdgpu_kernel .*? (@[^(]+)\(.*\n(?:.*:.*\n)?(?: .* alloca .*\n)*/gm),
      (match) => ({ file, text, match }),
    );
  });
  // The first definition of a template's instance prevails.
  const distinct = [...Map.groupBy(kernels, ({ match }) => match[1]).values()].map(([first]) => first!);
  const { file, text, match } = distinct[Math.floor(fraction * distinct.length)]!;
  const end = match.index + match[0].length;
  const edited = `${text.slice(0, end)}  fence seq_cst\n${text.slice(end)}`;
  getToolOutput(release, "llvm-as", ["-o", file], edited);
}

export async function benchmarkAcceleration(job: BenchmarkJob): Promise<string[]> {
  const { name, files: sources, temporaryDirectory, release } = job;
  const getPath = (file: string): string => join(temporaryDirectory, file);
  // After one round trip through text, an edit changes nothing but its kernel.
  const files = sources.map((source, index) => {
    const text = getToolOutput(release, "llvm-dis", [source, "-o", "-"]);
    getToolOutput(release, "llvm-as", ["-o", getPath(`${index}.bc`)], text);
    return getPath(`${index}.bc`);
  });
  const args = [...getLinkerFlags(job), ...files, "-o", getPath("out")];
  const linker = getToolPath(release, "ld.lld");
  const baselines = [];
  for (const count of PARTITION_COUNTS)
    baselines.push(await measureLinker([linker, ...args, `--lto-partitions=${count}`]));

  writeFileSync(getPath("hook.cjs"), MAIN_THREAD_HOOK);
  const runAccelerated = (program: string, ...options: string[]) => {
    const run = runOnce(
      [
        process.execPath,
        `--require=${getPath("hook.cjs")}`,
        ...CLI.slice(1),
        "run",
        "--accelerate",
        `--cache-directory=${getPath("cache")}`,
        ...options,
        "--",
        program,
        ...args,
      ],
      temporaryDirectory,
    );
    if (!run.stderr.includes("lto-sim: accelerated")) throw new Error(`${name}: ${run.stderr}`);
    return run;
  };
  mkdirSync(getPath("bin"));
  const script = `#!/bin/sh\nexec time -a -f '%U %S' -o '${getPath("children")}' '${linker}' "$@"\n`;
  writeFileSync(getPath("bin/ld.lld"), script, { mode: 0o755 });
  const { cpuSeconds, stderr } = runAccelerated(getPath("bin/ld.lld"), `--partitions=${GROUP_COUNT}`);
  const children = readFileSync(getPath("children"), "utf8")
    .trim()
    .split("\n")
    .map((line) => sumBy(line.split(" "), Number));
  // The first process prints the version, and the last two compile the variables and link.
  const groups = children.slice(1, -2);
  const childPath = sumBy(children, Number) - sumBy(groups, Number) + Math.max(...groups);
  // The whole main thread counts as serial, although it simulates the link while the groups compile.
  const mainSeconds = Number(/main thread: (.*)/.exec(stderr)?.[1]);
  const processSeconds = cpuSeconds - sumBy(children, Number);

  rmSync(getPath("cache"), { recursive: true });
  const cold = runAccelerated(linker).seconds;
  const edited = EDITED_FRACTIONS.map((fraction) => {
    editKernel(release, files, fraction);
    const { seconds, stderr } = runAccelerated(linker);
    if (stderr.includes("compiled 0 of")) throw new Error(`${name}: the edit changed no group`);
    return seconds;
  });

  const bestPath = Math.min(...baselines.map(({ criticalPath }) => criticalPath));
  const bestWall = Math.min(...baselines.map(({ wall }) => wall));
  const rows: [string, number, number][] = [
    [`Serial part plus the slowest of ${GROUP_COUNT} groups, CPU`, bestPath, mainSeconds + childPath],
    ["The same, with V8's compiler and collector threads", bestPath, processSeconds + childPath],
    ["Wall, cold", bestWall, cold],
    [`Wall, after one edit (mean of ${edited.length})`, bestWall, sumBy(edited, Number) / edited.length],
  ];
  return rows.map(
    ([measure, baseline, seconds]) =>
      `| ${name} | ${measure} | ${baseline.toFixed(1)} | ${seconds.toFixed(1)} | ${(baseline / seconds).toFixed(1)}x |`,
  );
}
