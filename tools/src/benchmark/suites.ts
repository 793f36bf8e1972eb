// Each suite measures lto-sim against a baseline on one job and yields table rows.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sumBy } from "@lto-sim/ir";
import type { Report } from "@lto-sim/simulator";
import { getToolPath, REFERENCE_RELEASE, STRESS_CASES } from "@lto-sim/testing";
import { writeCopies } from "./copies.ts";
import { createInputConverters, writeFourGpuBundles } from "./input-formats.ts";
import { type BenchmarkJob, getLinkerFlags } from "./job.ts";
import { captureStdout, type Command, measureCommand, sumMeasurements } from "./measure.ts";
import { formatTableRow, type NamedMeasurement } from "./table.ts";

const DIST = fileURLToPath(new URL("../../../dist/", import.meta.url));
export const CLI: Command = [process.execPath, join(DIST, "lto-sim.js")];
const GIGABYTE = 10 ** 9;
const TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a"];

function measureSimulator(job: BenchmarkJob, name: string, ...args: string[]): NamedMeasurement {
  return { name: `${name}, ${job.name}`, ...measureCommand([...CLI, ...args], job.temporaryDirectory) };
}

function measureLlvmTool(job: BenchmarkJob, tool: string, ...args: string[]): NamedMeasurement {
  return {
    name: `\`${tool}\``,
    ...measureCommand([getToolPath(job.release, tool), ...args], job.temporaryDirectory),
  };
}

/** As in the drivers of LLVM 22, only HIP links are partitioned. */
const getPartitionCount = ({ isOpenMp }: BenchmarkJob): number => (isOpenMp ? 1 : 8);

function getLinkOptions(job: BenchmarkJob, level: number): string[] {
  return [`-O${level}`, `--partitions=${getPartitionCount(job)}`, `--internalize=${!job.isOpenMp}`];
}

function measureLink(job: BenchmarkJob, level: number): NamedMeasurement {
  return measureSimulator(job, `\`link -O${level}\``, "link", ...getLinkOptions(job, level), ...job.files);
}

function measureLibraryLink(job: BenchmarkJob, level: number): NamedMeasurement {
  const options = { optimization: level, partitions: getPartitionCount(job), internalize: !job.isOpenMp };
  const script = `const { link } = await import(process.argv[1]); await link(process.argv.slice(2), ${JSON.stringify(options)});`;
  const command: Command = [
    process.execPath,
    "--input-type=module",
    "-e",
    script,
    join(DIST, "index.mjs"),
    ...job.files,
  ];
  return { name: `\`link()\` at \`-O${level}\`, ${job.name}`, ...measureCommand(command, job.temporaryDirectory) };
}

const LINK_MEASURERS = [measureLink, measureLibraryLink];

/** Compares with the ld.lld command of the job's driver, which uses all cores. */
function* benchmarkAgainstLld(job: BenchmarkJob): Generator<string> {
  const flags = [...getLinkerFlags(job), "--error-limit=0", `--lto-partitions=${getPartitionCount(job)}`];
  const baseline = measureLlvmTool(job, "ld.lld", ...flags, ...job.files, "-o", join(job.temporaryDirectory, "out"));
  for (const measure of LINK_MEASURERS) yield formatTableRow(measure(job, 3), baseline, "llvm");
}

function* benchmarkAgainstLlvmTools(job: BenchmarkJob): Generator<string> {
  const getTemporaryPath = (name: string): string => join(job.temporaryDirectory, name);
  const steps = [
    measureLlvmTool(job, "llvm-link", ...job.files, "-o", getTemporaryPath("merged.bc")),
    measureLlvmTool(
      job,
      "opt",
      ...TARGET,
      "-passes=amdgpu-lower-module-lds",
      getTemporaryPath("merged.bc"),
      "-o",
      getTemporaryPath("lowered.bc"),
    ),
    measureLlvmTool(
      job,
      "llvm-split",
      ...TARGET,
      "-j8",
      getTemporaryPath("lowered.bc"),
      "-o",
      getTemporaryPath("part"),
    ),
  ];
  const combined = { name: steps.map(({ name }) => name).join(", "), ...sumMeasurements(steps) };
  for (const measure of LINK_MEASURERS)
    for (const level of [0, 3]) yield formatTableRow(measure(job, level), combined, "llvm");

  const split = measureSimulator(
    job,
    "`split --emit`",
    "split",
    getTemporaryPath("merged.bc"),
    "--partitions=8",
    "--emit",
    getTemporaryPath("parts"),
  );
  yield formatTableRow(
    split,
    measureLlvmTool(job, "llvm-split", ...TARGET, "-j8", getTemporaryPath("merged.bc"), "-o", getTemporaryPath("part")),
    "llvm",
  );
  const print = measureLlvmTool(job, "llvm-dis", getTemporaryPath("merged.bc"), "-o", getTemporaryPath("merged.ll"));
  yield formatTableRow(
    measureSimulator(job, "`opt -S`", "opt", getTemporaryPath("merged.bc"), "-S", "-o", getTemporaryPath("printed.ll")),
    print,
    "llvm",
  );
  const parse = measureLlvmTool(job, "llvm-as", getTemporaryPath("merged.ll"), "-disable-output");
  yield formatTableRow(
    measureSimulator(job, "reading `.ll`", "opt", getTemporaryPath("merged.ll"), "-disable-output"),
    parse,
    "llvm",
  );
}

function* benchmarkCommands(job: BenchmarkJob): Generator<string> {
  const [report, page] = [join(job.temporaryDirectory, "report.json"), join(job.temporaryDirectory, "report.html")];
  const inputs = [...getLinkOptions(job, 3), ...job.files];
  const baseline = measureLink(job, 3);
  const formatRow = (timed: NamedMeasurement): string =>
    formatTableRow(timed, { ...baseline, name: "`link -O3`" }, "simulator");
  yield formatRow(measureLibraryLink(job, 3));
  yield formatRow(measureSimulator(job, "`link --json`", "link", "--json", ...inputs));
  yield formatRow(measureSimulator(job, "`link --html`", "link", "--html", page, ...inputs));
  const json = captureStdout([...CLI, "link", "--json", ...inputs]);
  writeFileSync(report, json);
  const { kernels } = JSON.parse(json) as Report;
  const largestKernel = kernels.reduce((left, right) => (right.ldsBytes > left.ldsBytes ? right : left));
  yield formatRow(measureSimulator(job, "`explain`", "explain", largestKernel.name, ...inputs));
  yield formatRow(measureSimulator(job, "`compare`", "compare", "-O3", ...job.files));
  yield formatRow(measureSimulator(job, "`bench`", "bench", "-O3", ...job.files));
  yield formatRow(measureSimulator(job, "`diff`", "diff", report, report));
}

function* benchmarkInputFormats(job: BenchmarkJob): Generator<string> {
  const baseline = { ...measureLink(job, 3), name: "loose bitcode" };
  for (const [format, convertInputs] of createInputConverters(job.files, job.temporaryDirectory, CLI)) {
    yield formatTableRow(
      measureLink({ ...job, name: `${job.name} as ${format}`, files: convertInputs() }, 3),
      baseline,
      "simulator",
    );
  }
}

function* benchmarkFourGpus(job: BenchmarkJob): Generator<string> {
  const files = writeFourGpuBundles(job.files, job.temporaryDirectory);
  for (const measure of LINK_MEASURERS) {
    const baseline = { ...measure(job, 3), name: "one GPU" };
    yield formatTableRow(measure({ ...job, name: `${job.name} for four GPUs`, files }, 3), baseline, "simulator");
  }
}

function* benchmarkTenfoldInput(job: BenchmarkJob): Generator<string> {
  const copies = { ...job, name: `ten times ${job.name}`, files: writeCopies(job.files, 10, job.temporaryDirectory) };
  for (const level of [0, 3])
    yield formatTableRow(measureLink(copies, level), { ...measureLink(job, level), name: job.name }, "simulator");
}

/** Measures `compare` on 1 GB and `link` on 2 GB of renamed copies. The job should have debug information. */
function* benchmarkGigabytes(job: BenchmarkJob): Generator<string> {
  const copyCount = Math.ceil(GIGABYTE / sumBy(job.files, (file) => statSync(file).size));
  const files = writeCopies(job.files, 2 * copyCount, job.temporaryDirectory);
  const baseline = { ...measureLink(job, 3), name: job.name };
  const half = files.slice(0, files.length / 2);
  const comparison = measureSimulator({ ...job, name: `1 GB of ${job.name}` }, "`compare`", "compare", "-O3", ...half);
  yield formatTableRow(comparison, baseline, "simulator");
  yield formatTableRow(measureLink({ ...job, name: `2 GB of ${job.name}`, files }, 3), baseline, "simulator");
}

export const JOB_SUITES: Readonly<Record<string, (job: BenchmarkJob) => Iterable<string>>> = {
  real: benchmarkAgainstLld,
  tools: benchmarkAgainstLlvmTools,
  commands: benchmarkCommands,
  forms: benchmarkInputFormats,
  gpus: benchmarkFourGpus,
  tenfold: benchmarkTenfoldInput,
  gigabytes: benchmarkGigabytes,
};

/** Compares each case with its quarter-size version; linear complexity gives a time ratio of at most 4. */
export function* benchmarkStressCases(temporaryDirectory: string): Generator<string> {
  for (const [index, stressCase] of STRESS_CASES.entries()) {
    const [fullSize, quarter] = [stressCase.size, stressCase.size / 4].map((size): BenchmarkJob => {
      const directory = join(temporaryDirectory, `${index}-${size}`);
      mkdirSync(directory);
      const files = stressCase.generateModules(size).map((text, position) => {
        writeFileSync(join(directory, `${position}.ll`), text);
        return join(directory, `${position}.ll`);
      });
      return {
        name: `${size.toLocaleString("en")} ${stressCase.name}`,
        files,
        temporaryDirectory,
        release: REFERENCE_RELEASE,
        isOpenMp: false,
      };
    }) as [BenchmarkJob, BenchmarkJob];
    for (const level of [0, 3])
      yield formatTableRow(
        measureLink(fullSize, level),
        { ...measureLink(quarter, level), name: "a quarter" },
        "simulator",
      );
  }
}
