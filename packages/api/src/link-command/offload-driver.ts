// Decides which offload driver a compiler command uses, and what that driver passes to ld.lld.
import type { Behaviours } from "@lto-sim/amdgpu-target";
import type { OffloadDriver } from "@lto-sim/ir";
import { type DriverCommand, getOptimizationArguments, isOffloadFlag, type LinkCommand } from "./command.ts";
import {
  type CompilerFlag,
  getOffloadArchitectures,
  getSwitch,
  getValues,
  parseCompilerFlags,
  stopsBeforeLink,
} from "./compiler-flags.ts";
import { parseHostLinkerFlags } from "./host-inputs.ts";

const hasFlag = (flags: readonly CompilerFlag[], pattern: RegExp): boolean =>
  flags.some(({ name }) => pattern.test(name));

/** False if the command's arguments alone show that it links no AMDGPU code. */
export function mayLinkDeviceCode(command: LinkCommand): boolean {
  if (command.kind === "linker") {
    const emulation = command.linkerArguments.join(" ").match(/(?:^| )-m ?(elf\w+|aarch64\w+)/)?.[1];
    return emulation === undefined || emulation === "elf64_amdgpu";
  }
  return !stopsBeforeLink(command.flags) && command.flags.some(({ name }) => isOffloadFlag(name));
}

function isOpenMpOffload(flags: readonly CompilerFlag[]): boolean {
  if (!getSwitch(flags, /^-fopenmp=?$/, /^-fno-openmp$/)) return false;
  // With --hip-link, --offload-arch selects GPUs for HIP only.
  const isInferred = !hasFlag(flags, /^--hip-link$/) && getOffloadArchitectures(flags).length > 0;
  return isInferred || hasFlag(flags, /^-fopenmp-targets=$/);
}

/**
 * Returns undefined if the command has no device link. `inputDriver` is the driver that compiled the inputs, and stands
 * in for the flags that a wrapper may add.
 */
export function findOffloadDriver(
  { flags, programKind }: DriverCommand,
  behaviours: Behaviours,
  inputDriver: OffloadDriver | undefined,
): OffloadDriver | undefined {
  const isNewDriver = getSwitch(flags, /^--offload-new-driver$/, /^--no-offload-new-driver$/);
  if (programKind === "wrapper" && isNewDriver === undefined) return inputDriver;
  if (hasFlag(flags, /^--(hip-link|hipstdpar)$/) || programKind === "wrapper") {
    if (isNewDriver ?? behaviours.hipDriver === "new") return isOpenMpOffload(flags) ? "openmp" : "hip-new";
    if (getSwitch(flags, /^-f(gpu|cuda)-rdc$/, /^-fno-(gpu|cuda)-rdc$/)) return "hip-old";
  }
  return isOpenMpOffload(flags) || isNewDriver || hasFlag(flags, /^--offload-link$/) ? "openmp" : undefined;
}

/** Whether the compiler has a toolchain for the GPU. Without one, as with only `--offload-link`, it forwards no flag. */
function hasDeviceToolchain({ flags, programKind }: DriverCommand): boolean {
  return programKind === "wrapper" || hasFlag(flags, /^--(hip-link|hipstdpar)$/) || isOpenMpOffload(flags);
}

const RUNTIME_LIBRARY = /^-l(ompdevice|omptarget\.devicertl)$/;

/** Whether the driver adds OpenMP's device runtime to the link. */
export function linksOpenMpRuntime(command: DriverCommand, driver: OffloadDriver): boolean {
  const { flags } = command;
  if (getValues(flags, "-Xoffload-linker").some((value) => RUNTIME_LIBRARY.test(value))) return true;
  const hasLibraries = getSwitch(flags, /^--offloadlib$/, /^(-nogpulib|-nocudalib|--no-offloadlib)$/) ?? true;
  return driver === "openmp" && hasDeviceToolchain(command) && hasLibraries;
}

/** Replaces each `-Xarch_` and `-Xoffload-compiler` flag that applies to `gpu` with its value. */
function getDeviceFlags(command: DriverCommand, driver: OffloadDriver, gpu: string): CompilerFlag[] {
  const parseValue = ({ value }: CompilerFlag) => (value === "-mllvm" ? [] : parseCompilerFlags([value]));
  const forwarded = command.flags.flatMap((flag) => {
    if (!flag.name.startsWith("-Xarch_")) return flag;
    // The wrapper receives one set of flags for all GPUs.
    return ["device", "amdgcn", ...(driver === "hip-old" ? [gpu] : [])].includes(flag.name.slice("-Xarch_".length))
      ? parseValue(flag)
      : [];
  });
  const explicit = command.flags.filter(({ name }) => /^-Xoffload-compiler(-amd.*)?$/.test(name));
  return [
    ...(hasDeviceToolchain(command) ? forwarded : []),
    ...(driver === "hip-old" ? [] : explicit.flatMap(parseValue)),
  ];
}

export function usesThinLto(command: DriverCommand, driver: OffloadDriver, gpu: string): boolean {
  const isSwitch = ({ name }: CompilerFlag) => /^-f(no-)?offload-lto=?$/.test(name);
  const flags = getDeviceFlags(command, driver, gpu);
  if (command.programKind === "linker-wrapper") return getValues(flags, "-flto=").at(-1) === "thin";
  return flags.findLast(isSwitch)?.value === "thin";
}

/**
 * Returns the arguments of ld.lld that come from the command's flags, without the driver's defaults and the inputs.
 * HIPAMD's AMDGCN::Linker::constructLldCommand; LinkerWrapper::ConstructJob.
 */
export function getDeviceLinkerArguments(command: DriverCommand, driver: OffloadDriver, gpu: string): string[] {
  const flags = getDeviceFlags(command, driver, gpu);
  const hostLlvmFlags = driver === "hip-old" ? [] : getValues(parseHostLinkerFlags(command.flags), "-mllvm");
  const llvmFlags = [
    ...(hasFlag(flags, /^--hipstdpar$/) ? ["-amdgpu-enable-hipstdpar"] : []),
    ...hostLlvmFlags,
    ...getValues(flags, "-mllvm", "-mllvm="),
  ];
  // The old driver ignores the triple in the flag's name.
  const pattern = driver === "hip-old" ? /^-Xoffload-linker/ : /^-Xoffload-linker(-amd.*)?$/;
  const explicit = command.flags.filter(({ name }) => pattern.test(name));
  return [
    ...getValues(flags, "-flto-partitions=").map((count) => `--lto-partitions=${count}`),
    ...getOptimizationArguments(flags),
    ...llvmFlags.flatMap((flag) => ["-mllvm", flag]),
    ...(driver === "hip-old" ? ["--whole-archive"] : ["--no-whole-archive"]),
    ...explicit.map(({ value }) => value).filter((value) => !RUNTIME_LIBRARY.test(value)),
  ];
}
