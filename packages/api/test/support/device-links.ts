// Describes the device links of any input, so that a compiler command can be compared with the real ld.lld lines.
import { hash } from "node:crypto";
import { join } from "node:path";
import { resolveConfiguration } from "@lto-sim/amdgpu-target";
import { InputError } from "@lto-sim/ir";
import {
  buildDriverObjects,
  captureDeviceLinks,
  type Compiler,
  generateLinkCommand,
  getCompilerRelease,
} from "@lto-sim/testing";
import type { Job } from "../../src/inputs/job.ts";
import { createJobs } from "../../src/jobs/create-jobs.ts";
import type { Input, LinkOptions } from "../../src/options/types.ts";

/** The settings that a driver or a flag in `generateLinkCommand` can change. */
const SETTINGS = [
  "release",
  "optimization",
  "codegenOptimization",
  "partitions",
  "internalize",
  "allowUndefined",
  "allowMultipleDefinition",
  "ldsStrategy",
  "superAlignLds",
  "promoteAlloca",
  "kernargPreloadCount",
] as const;

function describeJob({ targetId, inputs, settings, options }: Job): string {
  const configuration = resolveConfiguration(settings, []);
  const modules = inputs.map(
    ({ image, module, lazy }) =>
      `${module.header.sourceFileName}#${hash("sha1", image.bytes).slice(0, 6)}${lazy ? "?" : ""}`,
  );
  const values = SETTINGS.map((key) => configuration[key]);
  const imports = Object.entries(configuration.importTuning)
    .flatMap(([key, value]) => (value ? key : []))
    .sort();
  return [targetId, ...modules, values.join(), ...imports, ...new Set(options.unmodelledFlags?.flat())].join(" ");
}

/** Returns one line for each link, sorted. A command that links no device code has none. */
export async function describeLinks(inputs: readonly Input[], options: LinkOptions = {}): Promise<string[]> {
  try {
    return (await (await createJobs(inputs, options)).forEachGpu(describeJob)).sort();
  } catch (error) {
    if (error instanceof InputError && /no (device code|AMDGPU bitcode)/.test(error.message)) return [];
    throw error;
  }
}

export async function describeLinkerCommands(commands: readonly string[][], compiler: Compiler): Promise<string[]> {
  const release = getCompilerRelease(compiler) as LinkOptions["release"];
  const links = await Array.fromAsync(commands, (command) => describeLinks([{ command }], { release }));
  return links.flat().sort();
}

export interface DriverCase {
  readonly command: string;
  /** The description of each real ld.lld line. */
  readonly links: readonly string[];
}

/** Builds the objects in `directory`, and runs the real driver on the command of each seed. */
export async function runDriverCases(
  compiler: Compiler,
  seeds: readonly number[],
  directory: string,
): Promise<DriverCase[]> {
  buildDriverObjects(compiler, directory);
  const commands = seeds.map((seed) => generateLinkCommand(compiler, seed));
  const captured = captureDeviceLinks(compiler, commands, directory);
  return Array.fromAsync(commands, async (command, index) => ({
    command: command.join(" "),
    links: await describeLinkerCommands(captured[index] ?? [], compiler),
  }));
}

/** `llvmBin` only stands in for the compiler's own installation, which may be in another root directory. */
export function describeCommand(command: string, directory: string): Promise<string[]> {
  return describeLinks([{ command: command.split(" "), directory }], { llvmBin: join(directory, "toolchain/bin") });
}
