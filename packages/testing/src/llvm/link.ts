// Runs LLVM's AMDGPU LTO link with the flags that clang passes, and parses the outcome.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { readKernelLdsSizes, type Release } from "@lto-sim/ir";
import { getCachedDirectory } from "./cache.ts";
import { type JobFile, toBitcode } from "./inputs.ts";
import { getToolOutput, REFERENCE_RELEASE, runTool } from "./tools.ts";

export interface LlvmLinkSettings {
  readonly release: Release;
  readonly optLevel: 0 | 1 | 2 | 3;
  readonly partitions: number;
  /** With "thin", bitcode inputs must have been compiled for it. */
  readonly lto: "full" | "thin";
  /** Lowers LDS at codegen only. */
  readonly workaround: boolean;
  readonly internalize: boolean;
  readonly promoteAlloca: boolean;
  readonly gpu: string;
  readonly linkerArguments: readonly string[];
}

export const defaultLinkSettings: LlvmLinkSettings = {
  release: REFERENCE_RELEASE,
  optLevel: 2,
  partitions: 1,
  lto: "full",
  workaround: false,
  internalize: true,
  promoteAlloca: true,
  gpu: "gfx90a",
  linkerArguments: [],
};

export interface LlvmLinkDiagnostic {
  readonly severity: "error" | "warning";
  /** The simulator's diagnostic code for the same cause, or "other". */
  readonly code: string;
  readonly message: string;
}

export interface LlvmLinkOutcome {
  /** "crashed": LLVM terminated abnormally without an error message. */
  readonly status: "ok" | "failed" | "crashed";
  readonly diagnostics: readonly LlvmLinkDiagnostic[];
  /** Sorted by name. A failed link lists only the kernels that overflowed. */
  readonly kernels: readonly { readonly name: string; readonly ldsBytes: number }[];
  /** The functions that each partition defines, sorted by name. Empty for ThinLTO. */
  readonly partitions: readonly { readonly functions: readonly string[] }[];
}

export interface LlvmLinkResult extends LlvmLinkOutcome {
  /** Holds the code object `out`, the optimized module `out.0.4.opt.bc` and each partition as `out.N.5.precodegen.bc`. */
  readonly directory: string;
}

const codesByMessage = [
  ["used by non-kernel function", "lds-trap"],
  ["local memory (", "lds-limit"],
  ["cannot mix absolute", "lds-mixed-absolute"],
  ["duplicate symbol", "duplicate-symbol"],
  ["undefined", "undefined-symbol"],
  ["unsupported initializer", "lds-initializer"],
] as const;

export function runLlvmLink(inputs: readonly JobFile[], overrides: Partial<LlvmLinkSettings> = {}): LlvmLinkResult {
  const settings = { ...defaultLinkSettings, ...overrides };
  const flags = getLinkerFlags(settings);
  const modules = inputs.map((input) => toBitcode(input, settings.release, settings.lto));
  const directory = getCachedDirectory(settings.release, [...flags, ...modules], (temporaryDirectory) => {
    writeFileSync(
      join(temporaryDirectory, "outcome.json"),
      JSON.stringify(runLinker(temporaryDirectory, modules, flags, settings.release)),
    );
  });
  return { ...(JSON.parse(readFileSync(join(directory, "outcome.json"), "utf8")) as LlvmLinkOutcome), directory };
}

function getLinkerFlags(settings: LlvmLinkSettings): string[] {
  const llvmFlags = [
    `mcpu=${settings.gpu}`,
    ...(settings.internalize ? ["-amdgpu-internalize-symbols"] : []),
    ...(settings.promoteAlloca ? [] : ["-disable-promote-alloca-to-lds"]),
    ...(settings.lto === "thin" ? getThinLtoFlags(settings.release) : []),
  ];
  const replacesPipeline = settings.workaround && settings.lto === "full";
  return [
    ..."-m elf64_amdgpu -shared --no-undefined --save-temps --error-limit=0".split(" "),
    `--lto-O${settings.optLevel}`,
    `--lto-CGO${settings.optLevel}`,
    `--lto-partitions=${settings.partitions}`,
    ...llvmFlags.map((flag) => `-plugin-opt=${flag}`),
    ...(replacesPipeline ? [`--lto-newpm-passes=${getPipelineWithoutLdsLowering(settings)}`] : []),
    ...settings.linkerArguments,
  ];
}

/** The flags that the clang of `release` passes for `-foffload-lto=thin`. */
function getThinLtoFlags(release: Release): string[] {
  return [
    "-force-import-all",
    ...(release >= 20 ? ["-avail-extern-to-local"] : []),
    ...(release >= 21 ? ["-avail-extern-gv-in-addrspace-to-local=3"] : []),
  ];
}

/** Also omits AMDGPU's final internalization, whose textual form loses the predicate that preserves kernels. */
function getPipelineWithoutLdsLowering({ release, gpu, optLevel }: LlvmLinkSettings): string {
  const args = [
    "-mtriple=amdgcn-amd-amdhsa",
    `-mcpu=${gpu}`,
    `-passes=lto<O${optLevel}>`,
    "-amdgpu-enable-lower-module-lds=false",
    "-print-pipeline-passes",
    "-disable-output",
    devNull,
  ];
  const directory = getCachedDirectory(release, args, (temporaryDirectory) => {
    writeFileSync(join(temporaryDirectory, "pipeline"), getToolOutput(release, "opt", args).trim());
  });
  return readFileSync(join(directory, "pipeline"), "utf8");
}

function runLinker(
  directory: string,
  modules: readonly Uint8Array[],
  flags: readonly string[],
  release: Release,
): LlvmLinkOutcome {
  const paths = modules.map((bytes, index) => {
    const path = join(directory, `in${index}.bc`);
    writeFileSync(path, bytes);
    return path;
  });
  const codeObject = join(directory, "out");
  const { status, stderr } = runTool(release, "ld.lld", [...flags, ...paths, "-o", codeObject]);
  const diagnostics = parseDiagnostics(stderr.replaceAll(`${directory}/`, ""));
  const hasError = diagnostics.some(({ severity }) => severity === "error");
  const kernels = status === 0 ? readKernels(codeObject) : parseOverflows(stderr);
  return {
    status: status === 0 ? "ok" : hasError ? "failed" : "crashed",
    diagnostics,
    kernels: kernels.sort((first, second) => (first.name < second.name ? -1 : 1)),
    partitions: status === 0 ? readPartitions(directory, release) : [],
  };
}

function parseDiagnostics(stderr: string): LlvmLinkDiagnostic[] {
  return stderr
    .split("\n")
    .filter((line) => /error:|warning:|LLVM ERROR/.test(line))
    .map((message) => ({
      severity: message.includes("warning:") ? "warning" : "error",
      code: codesByMessage.find(([substring]) => message.toLowerCase().includes(substring))?.[1] ?? "other",
      message,
    }));
}

function parseOverflows(stderr: string) {
  const overflows = stderr.matchAll(/local memory \((\d+)\) exceeds limit \(\d+\) in function '(.*)'/g);
  return Array.from(overflows, ([, bytes, name]) => ({ name: name!, ldsBytes: Number(bytes) }));
}

function readKernels(codeObject: string) {
  return Array.from(readKernelLdsSizes(readFileSync(codeObject)), ([name, ldsBytes]) => ({ name, ldsBytes }));
}

function readPartitions(directory: string, release: Release) {
  const paths = readdirSync(directory)
    .filter((name) => /^out\.\d+\.5\.precodegen\.bc$/.test(name))
    .sort((first, second) => first.localeCompare(second, "en", { numeric: true }))
    .map((name) => join(directory, name));
  if (paths.length > 0) getToolOutput(release, "llvm-dis", paths);
  return paths.map((path) => {
    const textPath = path.replace(/bc$/, "ll");
    const definitions = readFileSync(textPath, "utf8").matchAll(/^define [^@\n]*@(?:"([^"]*)"|([^(]*))\(/gm);
    rmSync(textPath);
    return { functions: Array.from(definitions, ([, quoted, plain]) => quoted ?? plain!).sort() };
  });
}
