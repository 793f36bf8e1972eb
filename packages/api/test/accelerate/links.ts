// Runs a link with ld.lld and accelerated, and compares the code objects.
import { join } from "node:path";
import { InputError, type Release } from "@lto-sim/ir";

import {
  type CodeObjectDescription,
  describeCodeObject,
  getToolPath,
  type JobFile,
  runTool,
  toBitcode,
  writeJob,
} from "@lto-sim/testing";
import { type AcceleratedLink, accelerateLink } from "../../src/accelerate/accelerate-link.ts";
import { ObjectCache } from "../../src/accelerate/object-cache.ts";

export const INTERNALIZE = "-plugin-opt=-amdgpu-internalize-symbols";

export interface TestLink {
  readonly release: Release;
  readonly directory: string;
  /** Without the output. */
  readonly args: readonly string[];
}

export function createTestLink(
  release: Release,
  directory: string,
  inputs: readonly JobFile[],
  flags: readonly string[],
): TestLink {
  const files = inputs.map((input) => ({ name: input.name.replace(/\.ll$/, ".bc"), bytes: toBitcode(input, release) }));
  writeJob(directory, files);
  const paths = files.map(({ name }) => join(directory, name));
  return { release, directory, args: ["-shared", "--no-undefined", "-plugin-opt=mcpu=gfx90a", ...flags, ...paths] };
}

/** Writes `accelerated` in the link's directory. Returns the reason if the link is not accelerated. */
export async function runAccelerated(
  { release, directory, args }: TestLink,
  groupCount?: number,
  cacheName = "cache",
): Promise<AcceleratedLink | string> {
  const words = [getToolPath(release, "ld.lld"), ...args, "-o", join(directory, "accelerated")];
  return accelerateLink(words, { groupCount, cache: new ObjectCache(join(directory, cacheName)) }).catch(
    (error: unknown) => (error instanceof InputError ? error.message : Promise.reject(error)),
  );
}

/** Returns undefined if the link fails. */
export function runReference({ release, directory, args }: TestLink): CodeObjectDescription | undefined {
  const output = join(directory, "reference");
  return runTool(release, "ld.lld", [...args, "-o", output]).status === 0
    ? describeCodeObject(release, output)
    : undefined;
}

export function describeAccelerated({ release, directory }: TestLink): CodeObjectDescription {
  return describeCodeObject(release, join(directory, "accelerated"));
}

const removeSuffix = (name: string): string => name.replace(/(\.\d+)+$/, "");

export function listDifferences(
  reference: CodeObjectDescription,
  actual: CodeObjectDescription,
  { comparesLds = true } = {},
): string[] {
  const differences: string[] = [];
  const compareSets = (label: string, expected: Iterable<string>, found: Iterable<string>) => {
    for (const name of new Set(expected).difference(new Set(found))) differences.push(`missing ${label} ${name}`);
    for (const name of new Set(found).difference(new Set(expected))) differences.push(`additional ${label} ${name}`);
  };
  compareSets("kernel", reference.kernels.keys(), actual.kernels.keys());
  compareSets("symbol", reference.exportedSymbols, actual.exportedSymbols);
  compareSets("printf format", reference.printfFormats, actual.printfFormats);
  for (const [name, expected] of reference.kernels) {
    const found = actual.kernels.get(name) ?? expected;
    if (found.arguments !== expected.arguments) differences.push(`different arguments of ${name}`);
    if (comparesLds && found.ldsBytes !== expected.ldsBytes)
      differences.push(`different LDS of ${name}: ${found.ldsBytes}, expected ${expected.ldsBytes}`);
  }
  if (actual.noteCount !== 1) differences.push(`${actual.noteCount} metadata notes`);
  return differences;
}

/** Returns the variables that `actual` defines more often than the text of `inputs` does. */
export function findDuplicatedVariables(inputs: readonly JobFile[], actual: CodeObjectDescription): string[] {
  const text = inputs.map(({ bytes }) => Buffer.from(bytes).toString()).join("");
  const defined = Array.from(text.matchAll(/^@([\w.]+) = (?!external)/gm), ([, name = ""]) => name);
  const counts = Map.groupBy(defined, removeSuffix);
  return Array.from(Map.groupBy(actual.mutableVariables, removeSuffix))
    .filter(([name, copies]) => copies.length > (counts.get(name)?.length ?? Infinity))
    .map(([name]) => name);
}
