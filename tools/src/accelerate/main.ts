// node tools/src/accelerate/main.ts [--llvm N] [--partitions N] [--seeds FIRST:COUNT] [JOB...]
// Compares accelerated links with ld.lld's, on directories of inputs or on seeded random links.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { compareLdsAddresses } from "@lto-sim/api/test/accelerate/lds-addresses";
import {
  createTestLink,
  describeAccelerated,
  findDuplicatedVariables,
  INTERNALIZE,
  listDifferences,
  runAccelerated,
  runReference,
} from "@lto-sim/api/test/accelerate/links";
import {
  type CodeObjectDescription,
  generateRandomLink,
  generateSharedStateLink,
  type JobFile,
  type KernelDescription,
  parseRelease,
  readJob,
  REFERENCE_RELEASE,
} from "@lto-sim/testing";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { llvm: { type: "string" }, partitions: { type: "string" }, seeds: { type: "string", default: "0:0" } },
});
const release = values.llvm ? parseRelease(values.llvm) : REFERENCE_RELEASE;
const totals = {
  links: 0,
  "ld.lld failed": 0,
  unchanged: 0,
  accelerated: 0,
  "several groups": 0,
  different: 0,
  "functions with LDS": 0,
  "identical code": 0,
  "other LDS offsets": 0,
  "LDS tables": 0,
};

function formatChanges(
  reference: CodeObjectDescription,
  actual: CodeObjectDescription,
  field: keyof KernelDescription,
): string {
  const changes = Array.from(
    reference.kernels,
    ([name, kernel]) => Number(actual.kernels.get(name)?.[field]) - Number(kernel[field]),
  );
  const [higher, lower] = [changes.filter((change) => change > 0), changes.filter((change) => change < 0)];
  return `${field} ${higher.length} higher (up to ${Math.max(0, ...higher)}), ${lower.length} lower (up to ${-Math.min(0, ...lower)})`;
}

async function compareLink(
  name: string,
  inputs: readonly JobFile[],
  flags: readonly string[],
  groupCount: number | undefined,
  isOpenMp = false,
): Promise<string | undefined> {
  using directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-accelerate-"));
  const link = createTestLink(release, directory.path, inputs, flags);
  const reference = runReference(link);
  totals.links++;
  if (!reference) {
    totals["ld.lld failed"]++;
    return;
  }
  const result = await runAccelerated(link, groupCount);
  if (typeof result === "string") {
    totals.unchanged++;
    console.log(`${name}: not accelerated: ${result}`);
    return;
  }
  const actual = describeAccelerated(link);
  const differences = [
    ...listDifferences(reference, actual, { comparesLds: !isOpenMp }),
    ...findDuplicatedVariables(inputs, actual).map((variable) => `duplicated variable ${variable}`),
  ];
  const lds = compareLdsAddresses(link);
  totals["functions with LDS"] += lds.functionCount;
  totals["identical code"] += lds.identicalCount;
  totals["other LDS offsets"] += lds.withOtherOffsets.length;
  totals["LDS tables"] += lds.expectedTables.length;
  if (!isOpenMp && lds.actualTables.join() !== lds.expectedTables.join())
    console.log(`${name}: LDS tables ${lds.actualTables.join()}, expected ${lds.expectedTables.join()}`);
  if (!isOpenMp && lds.withOtherOffsets.length > 0)
    console.log(`${name}: other LDS offsets in ${lds.withOtherOffsets.join()}`);
  totals.accelerated++;
  totals["several groups"] += Number(result.groupCount > 2);
  totals.different += Number(differences.length > 0);
  for (const difference of differences) console.log(`${name}: ${difference}`);
  const changes = (["ldsBytes", "vgprCount", "sgprCount", "scratchBytes"] as const).map((field) =>
    formatChanges(reference, actual, field),
  );
  return `${name}: ${reference.kernels.size} kernels, ${result.groupCount} groups, ${result.compiledCount} compiled; ${changes.join("; ")}; ${lds.identicalCount} of ${lds.functionCount} functions with LDS identical`;
}

const requestedCount = values.partitions === undefined ? undefined : Number(values.partitions);
for (const directory of positionals) {
  const inputs = readJob(directory);
  const isOpenMp = inputs.some(({ bytes }) => Buffer.from(bytes).includes("__kmpc_target_init"));
  const flags = ["--lto-O3", "--lto-CGO3", ...(isOpenMp ? [] : [INTERNALIZE])];
  const summary = await compareLink(basename(directory), inputs, flags, requestedCount, isOpenMp);
  if (summary) console.log(summary);
}
const [firstSeed = 0, seedCount = 0] = values.seeds.split(":").map(Number);
for (let seed = firstSeed; seed < firstSeed + seedCount; seed++) {
  const inputs = seed % 5 === 0 ? generateRandomLink(seed) : generateSharedStateLink(seed);
  const flags = [`--lto-O${[3, 2, 0, 3, 1, 3, 3][seed % 7]}`, ...(seed % 2 === 0 ? [INTERNALIZE] : [])];
  await compareLink(`seed ${seed}`, inputs, flags, requestedCount ?? 4);
}
console.log(totals);
process.exitCode = Number(totals.different > 0);
