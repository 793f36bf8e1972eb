// Parses a link command. Nothing in it is run.
import { InputError, type Release } from "@lto-sim/ir";
import {
  type CompilerFlag,
  getHostLinkerArguments,
  getOffloadArchitectures,
  getOptimizationLevel,
  getSwitch,
  getValues,
  parseCompilerFlags,
  stopsBeforeLink,
} from "./compiler-flags.ts";
import { resolveCommandPath } from "./libraries.ts";
import { classifyProgram, findReleaseOfProgram, type ProgramKind } from "./programs.ts";
import { expandResponseFiles, splitArguments } from "./response-files.ts";

interface CommandBase {
  /** As the command spells it. */
  readonly program: string;
  readonly programKind: ProgramKind;
  /** The arguments after `program`, with response files expanded. */
  readonly args: readonly string[];
  /** The working directory, if it is not the current one. */
  readonly directory: string | undefined;
  /** The release that the path of `program` names. */
  readonly release: Release | undefined;
}

/** One run of ld.lld, directly or through `clang --target=amdgcn-amd-amdhsa`. */
export interface LinkerCommand extends CommandBase {
  readonly kind: "linker";
  readonly linkerArguments: readonly string[];
}

/** A host link, in which an offload driver runs ld.lld for each GPU. */
export interface DriverCommand extends CommandBase {
  readonly kind: "driver";
  /** In clang's spelling, and with the flags that hipcc adds. */
  readonly flags: readonly CompilerFlag[];
}

export type LinkCommand = LinkerCommand | DriverCommand;

const OFFLOAD_FLAG =
  /^(--hip-link|-fgpu-rdc|--hipstdpar|--offload-(arch=|link|new-driver)|-fopenmp-targets=|--amdgpu-target=)/;
const AMDGPU_TARGET = /^amd(gcn|gpu)/;

/** Whether `word` is a flag that only a compiler with an offload driver accepts. */
export function isOffloadFlag(word: string): boolean {
  return OFFLOAD_FLAG.test(word);
}

/** Drops launchers, such as `ccache`, `env NAME=VALUE` and `lto-sim run --`, that precede the compiler. */
function removeLaunchers(words: readonly string[]): readonly string[] {
  const separator = words.indexOf("--");
  if (separator > 0 && words.slice(0, separator).includes("run")) return removeLaunchers(words.slice(separator + 1));
  const firstFlag = words.findIndex((word) => /^[-@]/.test(word));
  const start = words.findIndex((word) => classifyProgram(word) !== undefined);
  return start > 0 && (firstFlag < 0 || start < firstFlag) ? words.slice(start) : words;
}

/** `words` starts with the program or a launcher. An unknown program is taken for a wrapper of clang. */
export function parseLinkCommand(words: readonly string[], directory?: string): LinkCommand {
  const [program, ...unexpanded] = removeLaunchers(words);
  if (program === undefined) throw new InputError("the link command is empty");
  const args = expandResponseFiles(unexpanded, directory);
  const programKind = classifyProgram(program) ?? "wrapper";
  const release = findReleaseOfProgram(program.includes("/") ? resolveCommandPath(directory, program) : program);
  const base = { program, programKind, args, directory, release };
  if (programKind === "lld") return { ...base, kind: "linker", linkerArguments: args };
  if (programKind === "linker-wrapper") return { ...base, kind: "driver", flags: translateWrapperArguments(args) };
  const flags = programKind === "hipcc" ? addHipccFlags(args) : parseCompilerFlags(args);
  const isDeviceTarget = AMDGPU_TARGET.test(getValues(flags, "--target=", "-target").at(-1) ?? "");
  if (!isDeviceTarget || stopsBeforeLink(flags)) return { ...base, kind: "driver", flags };
  return { ...base, kind: "linker", linkerArguments: getDirectLinkerArguments(flags) };
}

/** HipBinAmd::executeHipCCCmd */
function addHipccFlags(args: readonly string[]): CompilerFlag[] {
  const flags = parseCompilerFlags(args);
  const { HCC_AMDGPU_TARGET: targets, HIPCC_LINK_FLAGS_APPEND: appended = "" } = process.env;
  const added = [
    ...(args.some((argument) => argument.startsWith("-O")) ? [] : ["-O3"]),
    "--hip-link",
    ...(targets && getOffloadArchitectures(flags).length === 0 ? [`--offload-arch=${targets}`] : []),
    ...splitArguments(appended),
  ];
  return [...parseCompilerFlags(added), ...flags];
}

/** Returns the flags with which clang would run clang-linker-wrapper with `args`. */
function translateWrapperArguments(args: readonly string[]): CompilerFlag[] {
  const flags = args.flatMap((argument) => {
    const [, name, triple, value = ""] =
      /^--?(device-compiler|device-linker|should-extract|opt-level|offload-opt)=(?:(\w[\w.]*-[\w-]+)=)?(.*)$/s.exec(
        argument,
      ) ?? [];
    if (name === undefined) return { name: "-Xlinker", value: argument };
    if (triple !== undefined && !AMDGPU_TARGET.test(triple)) return [];
    if (name === "should-extract") return { name: "--offload-arch=", value };
    if (name === "device-linker") return { name: "-Xoffload-linker", value };
    if (name === "offload-opt") return { name: "-Xoffload-linker", value: `-plugin-opt=${value}` };
    return { name: "-Xoffload-compiler", value: name === "opt-level" ? `-${value}` : value };
  });
  return [{ name: "--offload-link", value: "" }, ...flags];
}

/** Returns the arguments of ld.lld for the optimization level of `flags`. */
export function getOptimizationArguments(flags: readonly CompilerFlag[]): string[] {
  const level = getOptimizationLevel(flags);
  return level === undefined ? [] : [`-plugin-opt=O${level}`, `--lto-CGO${level}`];
}

/** amdgpu::Linker::ConstructJob */
function getDirectLinkerArguments(flags: readonly CompilerFlag[]): string[] {
  const isLto = getSwitch(flags, /^-flto=?$/, /^-fno-lto$/);
  const [gpu, ...features] = getValues(flags, "-mcpu=", "-march=").at(-1)?.split(":") ?? [];
  return [
    "--no-undefined",
    "-shared",
    ...(gpu === undefined ? [] : [`-plugin-opt=mcpu=${gpu}`]),
    ...features.map((feature) => `-plugin-opt=-mattr=${feature.slice(-1)}${feature.slice(0, -1)}`),
    ...(isLto ? getOptimizationArguments(flags) : []),
    ...(isLto ? getValues(flags, "-flto-partitions=").map((count) => `--lto-partitions=${count}`) : []),
    ...getValues(flags, "-L").map((path) => `-L${path}`),
    ...getHostLinkerArguments(flags),
  ];
}
