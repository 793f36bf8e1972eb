// Resolves files, a link command or a build directory to the device links that the real build runs.
import { existsSync, statSync } from "node:fs";
import { type Behaviours, getBehaviours, type SettingSource } from "@lto-sim/amdgpu-target";
import { DEFAULT_RELEASE, type Diagnostic, InputError, type OffloadDriver, type Release } from "@lto-sim/ir";
import { readBuildDirectory } from "../build-directory/cmake.ts";
import { type DeviceLink, selectDeviceLinks } from "../inputs/device-links.ts";
import { InputSet, NoDeviceLinkError } from "../inputs/input-set.ts";
import { type DriverCommand, type LinkCommand, parseLinkCommand } from "../link-command/command.ts";
import { findSourceFile, stopsBeforeLink } from "../link-command/compiler-flags.ts";
import { listHostFiles } from "../link-command/host-inputs.ts";
import { type LinkLine, readLinkLine } from "../link-command/link-line.ts";
import { findNearestRelease } from "../link-command/programs.ts";
import type { Input, InputFile, LinkOptions } from "../options/types.ts";
import { validateOptions } from "./resolve-settings.ts";
import {
  createEmptyLinkError,
  describeSkippedCode,
  type DriverSelection,
  selectForCommand,
  selectForFiles,
} from "./select-inputs.ts";

const MAX_LISTED_FILES = 10;

interface Toolchain {
  readonly release: Release;
  readonly releaseSource: SettingSource;
  readonly behaviours: Behaviours;
  readonly producer: ReturnType<InputSet["findNewestProducer"]>;
}

export interface LinkPlan extends Toolchain {
  readonly command: LinkCommand | undefined;
  /** The parsed arguments of a command that runs ld.lld directly. */
  readonly linkLine: LinkLine | undefined;
  readonly driver: OffloadDriver | undefined;
  readonly inputPaths: readonly string[];
  readonly inputSet: InputSet;
  readonly links: readonly DeviceLink[];
  /** Names what may add device code that is not in `inputSet`. */
  readonly unknownInputs: string | undefined;
  readonly diagnostics: readonly Diagnostic[];
}

const isDirectory = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** Files that accompany a command or a build directory are additional inputs of its device links. */
function splitInputs(inputs: readonly Input[], { target }: LinkOptions) {
  const commands: LinkCommand[] = [];
  const files: InputFile[] = [];
  let hasBuildDirectory = false;
  for (const input of inputs.map((each) => (typeof each === "string" ? { path: each } : each))) {
    if ("command" in input) commands.push(parseLinkCommand(input.command, input.directory));
    else if (!isDirectory(input.path)) files.push(input);
    else {
      commands.push(readBuildDirectory(input.path, target));
      hasBuildDirectory = true;
    }
  }
  if (commands.length > 1) throw new InputError(`expected one link command or build directory, got ${commands.length}`);
  if (target !== undefined && !hasBuildDirectory) throw new InputError("--target needs a CMake build directory");
  return { command: commands[0], files };
}

function checkHostFiles({ flags, program }: DriverCommand, paths: readonly string[]): void {
  if (stopsBeforeLink(flags)) throw new NoDeviceLinkError("the command does not link", program);
  const source = findSourceFile(flags);
  if (source !== undefined) {
    throw new InputError(
      "is a source file, which lto-sim does not compile; compile it with -c and link the object",
      source,
    );
  }
  const missing = paths.filter((path) => !existsSync(path));
  if (missing.length === 0) return;
  const others = missing.length > MAX_LISTED_FILES ? ` and ${missing.length - MAX_LISTED_FILES} more` : "";
  const subject = missing.length === 1 ? "1 input of the link is" : `${missing.length} inputs of the link are`;
  throw new InputError(`${subject} not built yet: ${missing.slice(0, MAX_LISTED_FILES).join(", ")}${others}`);
}

function findToolchain(options: LinkOptions, command: LinkCommand | undefined, inputSet: InputSet): Toolchain {
  const producer = inputSet.findNewestProducer();
  const candidates = [
    [options.release, "option"],
    [command?.release, "command"],
    [producer && findNearestRelease(producer.major), "producer"],
  ] as const;
  const [release = DEFAULT_RELEASE, releaseSource = "default"] =
    candidates.find(([value]) => value !== undefined) ?? [];
  return { release, releaseSource, producer, behaviours: getBehaviours(release, options.behaviours) };
}

export function planLinks(inputs: readonly Input[], options: LinkOptions, preservesFullIr: boolean): LinkPlan {
  if (inputs.length === 0) throw new InputError("no input files; see --help");
  validateOptions(options, options.release);
  const { command, files } = splitInputs(inputs, options);
  const linkLine =
    command?.kind === "linker"
      ? readLinkLine(command.linkerArguments, { isComplete: true, directory: command.directory })
      : undefined;
  const commandPaths =
    command?.kind === "driver"
      ? listHostFiles(command.flags, command.directory)
      : (linkLine?.inputs ?? []).map(({ path }) => path);
  if (command?.kind === "driver") checkHostFiles(command, commandPaths);
  const filePaths = files.map(({ path }) => path);
  const inputPaths = [...commandPaths, ...filePaths];
  if (inputPaths.length === 0) throw new NoDeviceLinkError("the command names no input files", command?.program);

  const inputSet = new InputSet(options, preservesFullIr);
  // On the linker's own command line, every file must be a device input.
  inputSet.open(
    commandPaths.filter((path) => !linkLine || !isEmptyFile(path)),
    !linkLine,
  );
  inputSet.open(filePaths, false);
  inputSet.checkForeignModules();
  if (inputSet.allImages.length === 0) throw inputSet.createNoDeviceCodeError(inputPaths);

  const toolchain = findToolchain(options, command, inputSet);
  const linkerGpu = options.linkerGpu ?? linkLine?.options.linkerGpu;
  validateOptions({ ...options, linkerGpu }, toolchain.release);
  const images = inputSet.getImages([...(linkLine?.inputs ?? []), ...files]);
  const selection: DriverSelection =
    command?.kind === "driver"
      ? selectForCommand(command, images, inputSet, toolchain.behaviours)
      : linkLine
        ? { images, driver: undefined }
        : selectForFiles(images);
  const gpu = selection.driver ? (options.gpu ?? linkerGpu) : options.gpu;
  const links = selectDeviceLinks({ ...selection, gpu, linkerGpu }, toolchain.behaviours, inputSet.reader);
  if (links.length === 0) throw createEmptyLinkError(selection, inputSet);
  const { driver, unknownInputs } = selection;
  const diagnostics = [...(selection.diagnostics ?? []), ...describeSkippedCode(inputSet, driver)];
  return { ...toolchain, command, linkLine, driver, inputPaths, inputSet, links, unknownInputs, diagnostics };
}

/** The bundler writes an empty file for an object that has no code for the GPU. */
const isEmptyFile = (path: string): boolean => statSync(path).isFile() && statSync(path).size === 0;
