// node tools/src/differential/main.ts [OPTION...] (SEED | FIRST-LAST | JOB_DIRECTORY)...
// Links random programs or job directories with LLVM and with lto-sim, and prints every difference and the totals.
// A seed selects a random link of textual IR or, with --source, a generated HIP program that clang compiles.
import { parseArgs } from "node:util";
import { sumBy } from "@lto-sim/ir";
import {
  compareLinkWithLlvm,
  type KernelMismatch,
  type LinkComparison,
} from "@lto-sim/simulator/test/support/compare-links";
import {
  compileHipSources,
  generateHipProgram,
  generateRandomLink,
  type JobFile,
  type LlvmLinkSettings,
  parseRelease,
  readJob,
  REFERENCE_RELEASE,
} from "@lto-sim/testing";
import { parseSeeds } from "../random/seeds.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    optimization: { type: "string", short: "O", default: "2" },
    partitions: { type: "string", default: "4" },
    lto: { type: "string", default: "full" },
    llvm: { type: "string", default: String(REFERENCE_RELEASE) },
    mcpu: { type: "string", default: "gfx90a" },
    source: { type: "boolean", default: false },
    verbose: { type: "boolean", default: false },
    workaround: { type: "boolean", default: false },
    "no-internalize": { type: "boolean", default: false },
  },
});

const settings: Partial<LlvmLinkSettings> = {
  release: parseRelease(values.llvm),
  optLevel: Number(values.optimization) as LlvmLinkSettings["optLevel"],
  partitions: Number(values.partitions),
  lto: values.lto === "thin" ? "thin" : "full",
  gpu: values.mcpu,
  workaround: values.workaround,
  // The pipeline that replaces LLVM's for the workaround cannot express AMDGPU's internalization.
  internalize: !values["no-internalize"] && !(values.workaround && values.lto !== "thin"),
};

function generateInputs(seed: number): JobFile[] {
  if (!values.source) return generateRandomLink(seed);
  return compileHipSources(generateHipProgram(seed), settings.lto === "thin" ? ["-foffload-lto=thin"] : []);
}

function* iterateJobs(): Generator<[name: string, inputs: JobFile[]]> {
  for (const argument of positionals) {
    const seeds = parseSeeds(argument);
    if (seeds) for (const seed of seeds) yield [`seed ${seed}`, generateInputs(seed)];
    else yield [argument, readJob(argument)];
  }
}

function formatMismatch({ kernel, actual, simulated, flagged, inRange }: KernelMismatch): string {
  return `${kernel}: LLVM ${actual}, simulated ${simulated}${flagged ? (inRange ? "" : " OUT OF RANGE") : " UNFLAGGED"}`;
}

const results: LinkComparison[] = [];
for (const [name, inputs] of iterateJobs()) {
  const result = compareLinkWithLlvm(inputs, settings);
  results.push(result);
  // Partitions depend on exact function sizes, which above -O0 only LLVM's optimizer produces.
  const wrongPartitions = !result.partitions && settings.optLevel === 0;
  const differences = [
    ...(result.verdict ? [] : [result.verdictExact ? "VERDICT MARKED EXACT" : "verdict"]),
    ...(wrongPartitions ? ["PARTITIONS"] : []),
    ...result.mismatches.map(formatMismatch),
    ...(result.offsetMismatches ?? []).map((name) => `OFFSETS in ${name}`),
    ...(result.silentMiscompile && values.verbose ? ["miscompiled without an LLVM diagnostic"] : []),
    ...(result.skipped && values.verbose ? ["LLVM crashed"] : []),
  ];
  if (differences.length > 0) console.log(`${name}: ${differences.join("; ")}`);
}

const countResults = (predicate: (result: LinkComparison) => boolean): number => results.filter(predicate).length;
const mismatches = results.flatMap((result) => result.mismatches);
const kernelCount = sumBy(results, (result) => result.kernelCount);
const flaggedCount = sumBy(results, ({ flagged }) => flagged);
const formatShare = (count: number): string => `${((100 * count) / (kernelCount || 1)).toFixed(2)}%`;
const totals = {
  links: results.length,
  skipped: countResults(({ skipped }) => skipped),
  wrongVerdicts: countResults(({ verdict }) => !verdict),
  wrongExactVerdicts: countResults(({ verdict, verdictExact }) => !verdict && verdictExact),
  inexactVerdicts: countResults(({ verdictExact }) => !verdictExact),
  wrongPartitions: countResults(({ partitions }) => !partitions),
  silentMiscompiles: countResults(({ silentMiscompile }) => silentMiscompile),
  kernels: kernelCount,
  kernelsWithLds: sumBy(results, ({ withLds }) => withLds),
  flagged: flaggedCount,
  misses: mismatches.length,
  offsetMisses: sumBy(results, ({ offsetMismatches = [] }) => offsetMismatches.length),
  unflaggedMisses: mismatches.filter(({ flagged }) => !flagged).length,
  outOfRange: mismatches.filter(({ inRange }) => !inRange).length,
  flaggedShare: formatShare(flaggedCount),
  rightShare: formatShare(kernelCount - mismatches.length),
};
console.log(
  Object.entries(totals)
    .map(([name, value]) => `${name}=${value}`)
    .join(" "),
);
