import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASES } from "@lto-sim/ir";
import { SeededRandom } from "@lto-sim/testing";
import { mutateBytes, mutateJson, mutateMessagePack, mutateRecord, mutateText, type Mutation } from "./mutations.ts";
import { type Format, isContainerFormat, type Sample, type Samples, TRIPLE } from "./samples.ts";

export interface FuzzCase {
  readonly format: Format;
  /** Exactly one file is mutated. */
  readonly files: readonly Uint8Array[];
  /** The input paths are appended to these arguments. `OUTPUT` is replaced by a path in the same directory. */
  readonly command: readonly string[];
}

const STRUCTURED_MUTATIONS: Partial<Record<Format, Mutation>> = {
  bitcode: mutateRecord,
  text: mutateText,
  msgpack: mutateMessagePack,
  report: mutateJson,
};

/** Mutates the start or end of a container, where its headers and tables are; the middle is bitcode payload. */
const mutateEnds: Mutation = (bytes, random) => {
  const length = Math.min(bytes.length, random.pickItem([64, 256, 1024]));
  if (random.nextBoolean(0.5))
    return Buffer.concat([mutateBytes(bytes.subarray(0, length), random), bytes.subarray(length)]);
  return Buffer.concat([bytes.subarray(0, -length), mutateBytes(bytes.subarray(-length), random)]);
};

function mutateInput(bytes: Uint8Array, format: Format, random: SeededRandom): Uint8Array {
  const formatMutation = isContainerFormat(format) ? mutateEnds : STRUCTURED_MUTATIONS[format];
  if (formatMutation && random.nextBoolean(0.7)) return formatMutation(bytes, random);
  return random
    .generateList(1, random.pickItem([1, 1, 3]), () => mutateBytes)
    .reduce((result, mutate) => mutate(result, random), bytes);
}

const LINK_OPTIONS = [
  "--json",
  "--all",
  "--lto=thin",
  "--llvm=18",
  "--llvm=19",
  "--llvm=22",
  "--no-internalize",
  "-zundefs",
];

function generateCommand(format: Format, { kernel }: Sample, random: SeededRandom): string[] {
  if (format === "report") return ["diff"];
  const common = [
    `--partitions=${random.pickItem([1, 2, 4])}`,
    ...(format === "bitcode" ? [`-mtriple=${TRIPLE}`] : []),
  ];
  const emitFormat = `--emit-format=${random.pickItem(["bc", "ll", "msgpack"])}`;
  const release = `--llvm=${random.pickItem(RELEASES)}`;
  const emit = ["--emit=OUTPUT", emitFormat, release];
  const link = [
    ...common,
    random.pickItem(["-O0", "-O1", "-O3", "-O3"]),
    "--workers=1",
    ...random.generateList(0, 2, () => random.pickItem(LINK_OPTIONS)),
  ];
  const commands = {
    link: ["link", ...link, ...random.pickItem([[], [], ["--workaround"], ["--splitter=balanced"], ["--html=OUTPUT"]])],
    emit: ["link", ...common, "-O0", "--mcpu=gfx90a:xnack+", ...emit],
    explain: ["explain", kernel ?? "", ...link],
    sweep: [random.pickItem(["compare", "bench"]), ...link],
    opt: ["opt", emitFormat, release, "-o", "OUTPUT"],
    split: ["split", ...common, ...(random.nextBoolean(0.5) ? emit : [])],
  };
  return commands[random.pickWeighted({ link: 12, emit: 2, explain: kernel ? 1 : 0, sweep: 1, opt: 3, split: 2 })];
}

export function getCaseFormat(caseIndex: number, includesReports: boolean): Format {
  return new SeededRandom(-caseIndex).pickWeighted<Format>({
    bitcode: 32,
    text: 26,
    msgpack: 20,
    elf: 7,
    archive: 3,
    bundle: 7,
    report: includesReports ? 5 : 0,
  });
}

/** Deterministic for the same `samples` and `caseIndex`. */
export function makeCase(samples: Samples, caseIndex: number): FuzzCase {
  const random = new SeededRandom(caseIndex);
  const format = getCaseFormat(caseIndex, samples.report.length > 0);
  const sample = random.pickItem(samples[format])();
  const index = random.nextInteger(0, sample.files.length - 1);
  const bytes = mutateInput(sample.files[index]!, format, random);
  const command = generateCommand(format, sample, random);
  const takesSingleInput = command[0] === "opt" || command[0] === "split";
  return { format, command, files: takesSingleInput ? [bytes] : sample.files.with(index, bytes) };
}

/** Writes the input files to `directory` and returns the complete argument list. */
export function writeCase({ command, files }: FuzzCase, directory: string): string[] {
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  const paths = files.map((bytes, index) => {
    writeFileSync(join(directory, `input-${index}`), bytes);
    return join(directory, `input-${index}`);
  });
  return [...command.map((word) => word.replace("OUTPUT", join(directory, "output"))), ...paths];
}
