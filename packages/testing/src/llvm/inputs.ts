// The input files of one link: in memory, on disk, and as bitcode for LLVM's linker.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { getCachedDirectory } from "./cache.ts";
import { getToolOutput } from "./tools.ts";

export interface JobFile {
  /** Ends in `.ll` for text; anything else is bitcode. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

export function createTextInput(name: string, text: string): JobFile {
  return { name, bytes: Buffer.from(text) };
}

/** A job is a directory whose `.bc` and `.ll` files, in name order, are the inputs of one link. */
export function readJob(directory: string): JobFile[] {
  return readdirSync(directory)
    .filter((name) => /\.(bc|ll)$/.test(name))
    .sort()
    .map((name) => ({ name, bytes: readFileSync(join(directory, name)) }));
}

export function writeJob(directory: string, inputs: readonly JobFile[]): void {
  mkdirSync(directory, { recursive: true });
  for (const { name, bytes } of inputs) writeFileSync(join(directory, name), bytes);
}

/** Assembles text, for ThinLTO with the summary and module hash that clang would write. Returns bitcode unchanged. */
export function toBitcode(input: JobFile, release: Release, lto: "full" | "thin" = "full"): Uint8Array {
  if (!input.name.endsWith(".ll")) return input.bytes;
  const [tool, flags] = lto === "thin" ? ["opt", ["-module-summary", "-module-hash"]] : ["llvm-as", []];
  const directory = getCachedDirectory(release, [tool, ...flags, input.bytes], (temporaryDirectory) => {
    getToolOutput(release, tool, [...flags, "-o", join(temporaryDirectory, "module.bc")], input.bytes);
  });
  return readFileSync(join(directory, "module.bc"));
}
