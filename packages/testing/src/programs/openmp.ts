// Compiles OpenMP programs, such as those in packages/testing/programs, to the inputs of their device link.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { getCachedDirectory } from "../llvm/cache.ts";
import { createTextInput, type JobFile, toBitcode } from "../llvm/inputs.ts";
import { PROGRAM_DIRECTORY } from "../llvm/paths.ts";
import { runInToolchain } from "../llvm/toolchain.ts";
import { findLlvmBinDirectory, getToolOutput } from "../llvm/tools.ts";

/** Source text, keyed by file name. */
export type Sources = Readonly<Record<string, string>>;

export interface OpenMpBuild {
  /** The release of the compiler and the device runtime. Debian ships the runtime for no others. */
  readonly runtime?: 19 | 21;
  /** Keeps `!nvvm.annotations`. LLVM 19 finds kernels by it; 21 and later treat those listed as PTX kernels. */
  readonly listKernels?: boolean;
  /** Overrides `-O3`, or adds flags such as `-g`. */
  readonly flags?: readonly string[];
  readonly lto?: "full" | "thin";
}

const DEVICE_FLAGS = ["-O3", "-fopenmp", "--offload-arch=gfx90a", "--offload-device-only", "-emit-llvm", "-S"];

export function listOpenMpPrograms(): string[] {
  return readdirSync(PROGRAM_DIRECTORY).filter((name) => /^omp-[^.]+$/.test(name));
}

export function readOpenMpSources(name: string): Sources {
  const directory = join(PROGRAM_DIRECTORY, name);
  return Object.fromEntries(readdirSync(directory).map((file) => [file, readFileSync(join(directory, file), "utf8")]));
}

/** Returns the inputs in name order. Fortran needs runtime 21, and a file may use the modules of earlier files. */
export function compileOpenMp(sources: Sources, build: OpenMpBuild = {}): JobFile[] {
  const { runtime = 19, listKernels = false, flags = [], lto = "full" } = build;
  const files = Object.keys(sources)
    .filter((file) => /\.(c|cpp|f90)$/.test(file))
    .sort();
  const allFlags = [...DEVICE_FLAGS, ...(lto === "thin" ? ["-foffload-lto=thin"] : []), ...flags];
  const modules = compileFiles(sources, files, runtime, allFlags).map((compiled, index) => {
    const text = compiled
      // Kernel names contain the source file's device and inode numbers, which differ between checkouts.
      .replaceAll(/(?<!;)__omp_offloading_[0-9a-f]+_[0-9a-f]+_/g, `__omp_offloading_1_${index}_`)
      .replaceAll(listKernels ? /^!omp_offload\.info .*/gm : /^!(omp_offload\.info|nvvm\.annotations) .*/gm, "");
    return assembleModule(parse(files[index]!).name, text, runtime, lto);
  });
  const runtimeInputs = runtime === 19 ? buildRuntime19() : [readRuntime21()];
  return [...modules, ...runtimeInputs].sort((first, second) => (first.name < second.name ? -1 : 1));
}

function getLibraryDirectory19(): string {
  return process.env["LIBOMP_19_LIB"] ?? join(findLlvmBinDirectory(19), "../lib");
}

function buildRuntime19(): JobFile[] {
  const runtime = join(getLibraryDirectory19(), "libomptarget-amdgpu-gfx90a.bc");
  if (!existsSync(runtime)) throw new Error(`no ${runtime}: install libomp-19-dev, or set LIBOMP_19_LIB`);
  const libc = { "libc.c": readFileSync(join(PROGRAM_DIRECTORY, "omp-libc.c"), "utf8") };
  const flags = "-O3 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -fvisibility=hidden -emit-llvm -S".split(" ");
  return [
    { name: "runtime.bc", bytes: readFileSync(runtime) },
    assembleModule("runtime-libc", compileFiles(libc, ["libc.c"], 19, flags)[0]!, 19, "full"),
  ];
}

function readRuntime21(): JobFile {
  const path = "/usr/lib/llvm-21/lib/amdgcn-amd-amdhsa/libomptarget-amdgpu.bc";
  const directory = getCachedDirectory(21, [path], (cwd) => runOrThrow(["cp", path, "runtime.bc"], cwd));
  return { name: "runtime.bc", bytes: readFileSync(join(directory, "runtime.bc")) };
}

function runOrThrow(command: readonly string[], cwd: string): void {
  const { status, stderr } = runInToolchain(command, { cwd });
  if (status !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
}

/** Returns the IR text of each of `files`. */
function compileFiles(sources: Sources, files: readonly string[], release: 19 | 21, flags: readonly string[]) {
  const directory = getCachedDirectory(release, [...flags, JSON.stringify(sources)], (cwd) => {
    for (const [name, text] of Object.entries(sources)) writeFileSync(join(cwd, name), text);
    for (const file of files) {
      const args = [...flags, join(cwd, file), "-o", join(cwd, `${file}.ll`)];
      if (release === 21) runOrThrow([file.endsWith(".f90") ? "flang-21" : "clang-21", ...args], cwd);
      else getToolOutput(19, "clang", ["-nogpulib", `-isystem${getLibraryDirectory19()}/clang/19/include`, ...args]);
    }
  });
  return files.map((file) => readFileSync(join(directory, `${file}.ll`), "utf8"));
}

function assembleModule(stem: string, text: string, release: 19 | 21, lto: "full" | "thin"): JobFile {
  return { name: `${stem}.bc`, bytes: toBitcode(createTextInput(`${stem}.ll`, text), release, lto) };
}
