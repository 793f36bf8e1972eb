// OpenMP's device runtime, which the driver adds to the link from its own installation.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Diagnostic, isDeclaration, type Module, type Release } from "@lto-sim/ir";
import { findProgramDirectories, listRocmDirectories } from "../system/installations.ts";
import { InputSet } from "./input-set.ts";

/** The directory of GPU libraries, relative to an installation's `bin`. */
export const DEVICE_LIBRARY_DIRECTORY = "../lib/amdgcn-amd-amdhsa";
const DEVICE_RUNTIME = "libompdevice.a";
const OPTIONAL_LIBRARIES = ["libc.a", "libm.a", "libflang_rt.runtime.a"];
const RUNTIME_PATHS = [`${DEVICE_LIBRARY_DIRECTORY}/${DEVICE_RUNTIME}`, "../lib/libomptarget.devicertl.a"];
const RUNTIME_SYMBOL = /^(__kmpc_|omp_|ompx_|llvm_omp_|__llvm_omp_|__omp_rtl_|__assert_fail|malloc$|free$|printf$)/;

export function isRuntimeSymbol(name: string): boolean {
  return RUNTIME_SYMBOL.test(name);
}

export function definesRuntime(modules: readonly Module[]): boolean {
  return modules.some((module) => {
    const entry = module.getByName("__kmpc_target_init");
    return entry !== undefined && !isDeclaration(entry);
  });
}

/** Returns the `bin` directories that may belong to `release`, starting with those that the user names. */
export function listToolchainDirectories(
  release: Release,
  llvmBin: string | undefined,
  program: string | undefined,
): string[] {
  // hipcc and amdclang are in ROCm's own `bin`.
  const programDirectories = (program === undefined ? [] : findProgramDirectories(program).slice(0, 1)).flatMap(
    (directory) => [directory, join(directory, "../lib/llvm/bin")],
  );
  const others = [`clang-${release}`, "clang", "flang"].flatMap(findProgramDirectories);
  return [
    ...new Set(
      [llvmBin ?? [], programDirectories, others, `/usr/lib/llvm-${release}/bin`, listRocmDirectories()].flat(),
    ),
  ];
}

/**
 * Returns the first runtime in `directories` that LLVM `major` compiled, since its interface changes with each release.
 * The GPU libraries that the driver adds when they are installed follow it.
 */
export function findOpenMpLibraries(directories: readonly string[], major: number): string[] {
  const isOfRelease = (path: string) => {
    const runtime = new InputSet({});
    runtime.open([path], true);
    return runtime.findNewestProducer()?.major === major;
  };
  const candidates = directories.flatMap((directory) => RUNTIME_PATHS.map((path) => join(directory, path)));
  const runtime = [...new Set(candidates)].find((path) => existsSync(path) && isOfRelease(path));
  if (runtime === undefined) return [];
  const isInDeviceDirectory = runtime.endsWith(DEVICE_RUNTIME);
  const others = isInDeviceDirectory ? OPTIONAL_LIBRARIES.map((name) => join(dirname(runtime), name)) : [];
  return [runtime, ...others.filter((path) => existsSync(path))];
}

export function createMissingRuntimeWarning(major: number): Diagnostic {
  const message =
    `OpenMP's device runtime of LLVM ${major} is not installed, so LDS sizes are only lower bounds; ` +
    "pass its toolchain's bin directory with --llvm-bin, or add libompdevice.a or libomptarget.devicertl.a to the inputs";
  return { severity: "warning", code: "openmp-runtime-missing", uncertain: true, message, symbols: [], files: [] };
}
