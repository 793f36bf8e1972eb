import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { readProducer, type Release } from "@lto-sim/ir";
import { parseRelease } from "@lto-sim/testing";

export interface BenchmarkJob {
  readonly name: string;
  readonly files: readonly string[];
  readonly temporaryDirectory: string;
  /** The newest producer of `files`, whose tools are the baseline. */
  readonly release: Release;
  readonly isOpenMp: boolean;
}

/** The bitcode files of `directory`, sorted by name, are the inputs of one link. */
export function loadJob(directory: string, temporaryDirectory: string): BenchmarkJob {
  const names = readdirSync(directory).filter((name) => name.endsWith(".bc"));
  const files = names.sort().map((name) => join(directory, name));
  const contents = files.map((file) => readFileSync(file));
  const majors = contents.map((bytes) => Number(/\d+/.exec(readProducer(bytes, directory))?.[0] ?? 0));
  return {
    name: `\`${basename(directory)}\``,
    files,
    temporaryDirectory,
    release: parseRelease(String(Math.max(...majors))),
    isOpenMp: contents.some((bytes) => bytes.includes("__kmpc_target_init")),
  };
}

/** Returns the flags that the job's compiler passes to ld.lld at -O3, except the partition count. */
export function getLinkerFlags({ isOpenMp }: BenchmarkJob): string[] {
  const flags = ["-shared", "--no-undefined", "-plugin-opt=mcpu=gfx90a", "--lto-O3", "--lto-CGO3"];
  return isOpenMp ? flags : [...flags, "-plugin-opt=-amdgpu-internalize-symbols"];
}
