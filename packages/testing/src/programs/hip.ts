import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { getCachedDirectory } from "../llvm/cache.ts";
import { type JobFile, readJob } from "../llvm/inputs.ts";
import { ROOT } from "../llvm/paths.ts";
import { getToolPath, REFERENCE_RELEASE, TOOL_TIMEOUT_MS } from "../llvm/tools.ts";

export const EXAMPLES = join(ROOT, "examples");
export const DEVICE_BITCODE = ["-fgpu-rdc", "--offload-arch=gfx90a", "--offload-device-only", "--no-gpu-bundle-output"];

/** The files of one program, each with its own `-O` flag. They include no header. */
export type HipSources = readonly { readonly name: string; readonly text: string; readonly optimization: string }[];

/** Compiles the file `source` of `directory`. A fixed `-cuid` makes the output the same on every machine. */
export function compileHip(
  source: string,
  output: string,
  flags: readonly string[],
  release: Release = REFERENCE_RELEASE,
  directory = EXAMPLES,
): void {
  const fixed = ["-x", "hip", "-std=c++17", "-O3", "-nogpuinc", "-nogpulib", "-w", `-cuid=${source}`];
  execFileSync(getToolPath(release, "clang"), [...fixed, ...flags, "-c", source, "-o", output], {
    cwd: directory,
    timeout: TOOL_TIMEOUT_MS,
  });
}

/** Returns the device bitcode of `sources`, compiled by the clang of `release` with the additional `flags`. */
export function compileHipSources(
  sources: HipSources,
  flags: readonly string[] = [],
  release: Release = REFERENCE_RELEASE,
): JobFile[] {
  const outputDirectory = getCachedDirectory(release, [JSON.stringify(sources), ...flags], (directory) => {
    for (const { name, text, optimization } of sources) {
      writeFileSync(join(directory, name), text);
      compileHip(name, name.replace(/hip$/, "bc"), [...DEVICE_BITCODE, optimization, ...flags], release, directory);
    }
  });
  return readJob(outputDirectory);
}
