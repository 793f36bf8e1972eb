// Selects the device link of a CMake build directory.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "@lto-sim/ir";
import { InputSet, NoDeviceLinkError } from "../inputs/input-set.ts";
import { type DriverCommand, type LinkCommand, parseLinkCommand } from "../link-command/command.ts";
import { listHostFiles } from "../link-command/host-inputs.ts";
import { mayLinkDeviceCode } from "../link-command/offload-driver.ts";
import { formatSuggestion } from "../options/suggest.ts";
import { readText } from "../system/files.ts";
import type { LinkRule } from "./link-rule.ts";
import { readMakefileRules } from "./makefiles.ts";
import { readNinjaRules } from "./ninja.ts";

const NO_WHOLE_PROGRAM_LINK =
  "without -fgpu-rdc, each source file's device code is finished during its compilation, also with clang 23, " +
  "so there is no whole-program link";

function readLinkRules(directory: string): LinkRule[] {
  const cachePath = join(directory, "CMakeCache.txt");
  if (!existsSync(cachePath)) {
    throw new InputError(
      "is a directory without CMakeCache.txt; pass a CMake build directory, a link command or files",
      directory,
    );
  }
  const cache = readText(cachePath);
  const generator = /^CMAKE_GENERATOR:\w+=(.*)$/m.exec(cache)?.[1] ?? "";
  // The directory may have been moved, or copied from another machine.
  const original = /^CMAKE_CACHEFILE_DIR:\w+=(.+)$/m.exec(cache)?.[1] ?? resolve(directory);
  const relocate = (path: string) =>
    path.startsWith(`${original}/`) ? join(directory, path.slice(original.length)) : path;
  const relocateWord = (word: string) => word.replaceAll(`${original}/`, () => `${resolve(directory)}/`);
  if (!/Ninja|Makefiles/.test(generator)) {
    throw new InputError(`the generator is '${generator}'; expected Makefiles or Ninja`, cachePath);
  }
  const rules = generator.includes("Ninja") ? readNinjaRules(directory) : readMakefileRules(directory, relocate);
  return rules.map((rule) => ({ ...rule, commands: rule.commands.map((words) => words.map(relocateWord)) }));
}

function findDeviceCommand({ commands, directory }: LinkRule): LinkCommand | undefined {
  return commands
    .filter((words) => words.includes("-o"))
    .map((words) => parseLinkCommand(words, directory))
    .find(mayLinkDeviceCode);
}

/** True also if an input is not built yet. `inputSet` caches the files that several targets share. */
function mayHaveDeviceCode({ flags, directory }: DriverCommand, inputSet: InputSet): boolean {
  for (const path of listHostFiles(flags, directory)) {
    if (!existsSync(path)) return true;
    inputSet.open([path], true);
    if (inputSet.getImages([{ path }]).length > 0) return true;
  }
  return false;
}

/** Returns the link command of `target`, or of the only target that has a device link. */
export function readBuildDirectory(directory: string, target: string | undefined): LinkCommand {
  const rules = readLinkRules(directory);
  const selected = rules.filter((rule) => target === undefined || rule.target === target);
  if (target !== undefined && selected.length === 0) {
    const names = rules.map((rule) => rule.target);
    throw new InputError(
      `no executable or shared library is named '${target}'${formatSuggestion(target, names)}`,
      directory,
    );
  }
  const inputSet = new InputSet({});
  const commands = new Map<string, LinkCommand>();
  for (const rule of selected) {
    const command = findDeviceCommand(rule);
    if (command?.kind === "linker" || (command && mayHaveDeviceCode(command, inputSet))) {
      commands.set(rule.target, command);
    }
  }
  const [command, another] = commands.values();
  if (another) {
    const names = [...commands.keys()].sort().join(", ");
    throw new InputError(`${commands.size} targets have a device link; choose one with --target: ${names}`, directory);
  }
  if (command) return command;
  const subject = target === undefined ? "no target has a" : `the target '${target}' has no`;
  const isStatic =
    target !== undefined && !selected.some((rule) => rule.commands.some((words) => words.includes("-o")));
  const cause = isStatic ? "it is a static library, so choose a target that links it" : NO_WHOLE_PROGRAM_LINK;
  throw new NoDeviceLinkError(`${subject} device link; ${cause}`, directory);
}
