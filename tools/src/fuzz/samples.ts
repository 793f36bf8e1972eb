// The valid inputs that the fuzzer mutates.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { DEFAULT_DATA_LAYOUT } from "@lto-sim/amdgpu-target";
import { link } from "@lto-sim/api/library";
import {
  CallingConvention,
  Context,
  createLazy,
  type Module,
  type ModuleFormat,
  readModule,
  writeModule,
} from "@lto-sim/ir";
import { generateRandomLink, ROOT } from "@lto-sim/testing";

export const FORMATS = ["bitcode", "text", "msgpack", "elf", "archive", "bundle", "report"] as const;
export type Format = (typeof FORMATS)[number];

export const isContainerFormat = (format: Format): boolean => ["elf", "archive", "bundle"].includes(format);

/** The input files of one valid command. */
export interface Sample {
  readonly files: readonly Uint8Array[];
  /** Kernel name to pass to `explain`. */
  readonly kernel?: string | undefined;
}

/** Samples are created lazily. */
export type Samples = Readonly<Record<Format, readonly (() => Sample)[]>>;

export const TRIPLE = "amdgcn-amd-amdhsa";
const CONTAINERS = "fixtures/containers";
/** Each subdirectory holds the inputs of one link. */
const LINK_FIXTURE_DIRECTORIES = [
  "fixtures/cases",
  "packages/simulator/test/fixtures/placements",
  "packages/lto-driver/test/fixtures",
];

const IR_FIXTURES = "packages/ir/test/fixtures";
/** Small modules with the records of LLVM 23 and of ROCm's fork. */
const NEWEST_MODULES = ["bitcode/llvm-23.ll", "bitcode/downgrades.ll", "text/rocm.ll", "text/locations.ll"];
const ELF_DIRECTORIES = ["old-driver", "new-driver", "host-only", "no-rdc"];

function listPaths(directory: string, pattern: RegExp): string[] {
  const names = readdirSync(resolve(ROOT, directory)).filter((name) => pattern.test(name));
  return names.sort().map((name) => resolve(ROOT, directory, name));
}

const readFiles = (directory: string, pattern = /\.(bc|ll|o)$/): Buffer[] =>
  listPaths(directory, pattern).map((path) => readFileSync(path));
const createSingleFileSample = (bytes: Uint8Array) => (): Sample => ({ files: [bytes] });

function parseModule(bytes: Uint8Array): Module {
  const options = { file: "sample", triple: TRIPLE, defaultDataLayout: () => DEFAULT_DATA_LAYOUT };
  return readModule(bytes, new Context({ preservesFullIr: true }), options);
}

function convertSample(files: readonly Uint8Array[], format: ModuleFormat): Sample {
  const modules = files.map(parseModule);
  const kernel = modules
    .flatMap((module) => module.getDefinedFunctions())
    .findLast(({ callingConvention }) => callingConvention === CallingConvention.AmdgpuKernel);
  return { files: modules.map((module) => writeModule(module, format)), kernel: kernel?.name };
}

function loadContainerSamples(): Pick<Samples, "elf" | "archive" | "bundle"> {
  const loadContainers = (names: readonly string[]) =>
    names.flatMap((name) => readFiles(join(CONTAINERS, name)).map(createSingleFileSample));
  const otherDirectories = listPaths(CONTAINERS, /^[^.]+$/)
    .map((path) => basename(path))
    .filter((name) => !ELF_DIRECTORIES.includes(name));
  return {
    elf: [
      ...loadContainers(ELF_DIRECTORIES),
      // Offload binaries of version 2, COFF and machine code.
      ...readFiles("fixtures/drivers/23/new", /\.o$/).map(createSingleFileSample),
      ...readFiles("fixtures/inputs", /^machine-|\.(obj|lib)$/).map(createSingleFileSample),
    ],
    archive: readFiles(CONTAINERS, /(?<!thin)\.(a|lib)$/).map(createSingleFileSample),
    bundle: loadContainers(otherDirectories),
  };
}

/** Returns single files for `runReader`: every container, and the small modules with the newest records. */
export function loadReaderSamples(): Samples {
  const sources = NEWEST_MODULES.map((name) => readFileSync(resolve(ROOT, IR_FIXTURES, name)));
  const convertSources = (format: ModuleFormat) =>
    sources.map((bytes) => createLazy(() => convertSample([bytes], format)));
  const loadRecorded = (pattern: RegExp) =>
    readFiles(`${IR_FIXTURES}/bitcode/recorded-23`, pattern).map(createSingleFileSample);
  return {
    ...loadContainerSamples(),
    bitcode: [...convertSources("bc"), ...loadRecorded(/\.bc$/)],
    text: [...sources.map(createSingleFileSample), ...loadRecorded(/\.ll$/)],
    msgpack: convertSources("msgpack"),
    report: [],
  };
}

/** Each of `extraLinkDirectories` holds the modules of one additional link. */
export async function loadSamples(extraLinkDirectories: readonly string[]): Promise<Samples> {
  const directories = [
    "examples",
    ...LINK_FIXTURE_DIRECTORIES.flatMap((parent) => listPaths(parent, /^[^.]+$/)),
    ...extraLinkDirectories,
  ];
  const links = [
    ...directories.map((directory) => readFiles(directory)),
    ...[1, 2, 3, 4].map((seed) => generateRandomLink(seed).map(({ bytes }) => bytes)),
    ...readFiles(`${IR_FIXTURES}/text`).map((bytes) => [bytes]),
  ];
  const convertAllLinks = (format: ModuleFormat) =>
    links.map((files) => createLazy(() => convertSample(files, format)));
  const newest = loadReaderSamples();
  const reports = [];
  for (const directory of directories.slice(0, 5)) {
    const [result] = await link(listPaths(directory, /\.(bc|ll)$/), { partitions: 2 });
    const bytes = Buffer.from(JSON.stringify(result?.report));
    reports.push(() => ({ files: [bytes, bytes] }));
  }
  const writtenByLlvm = ["examples", `${IR_FIXTURES}/bitcode/recorded`, ...extraLinkDirectories];
  return {
    ...newest,
    bitcode: [
      ...newest.bitcode,
      ...convertAllLinks("bc"),
      ...writtenByLlvm.flatMap((directory) => readFiles(directory, /^(?!two).*\.bc$/).map(createSingleFileSample)),
    ],
    text: [...newest.text, ...convertAllLinks("ll")],
    msgpack: [...newest.msgpack, ...convertAllLinks("msgpack")],
    report: reports,
  };
}
