// Measures how each LLVM release splits random call graphs, and the outcome of links that trigger splitter defects.
import { readdirSync, readFileSync } from "node:fs";
import { type Release, RELEASES } from "@lto-sim/ir";
import type { JobFile } from "@lto-sim/testing";

const FIXTURES = new URL("../fixtures/", import.meta.url);
export const SPLITS_FILE = new URL("splits.json", FIXTURES);
export const DEFECTS_FILE = new URL("split-faults.json", FIXTURES);

/** Seed 176 has an indirect call and a local function that only a call with a mismatched type references. */
export const SEEDS = [...Array.from({ length: 30 }, (_, index) => index + 1), 176];

export interface RecordedSplit {
  readonly release: Release;
  readonly seed: number;
  readonly partitions: readonly string[];
}

export interface DefectCase {
  readonly name: string;
  readonly input: JobFile;
  readonly release: Release;
}

export function listDefectCases(): DefectCase[] {
  const directory = new URL("split-faults/", FIXTURES);
  return readdirSync(directory).flatMap((name) => {
    const input = { name, bytes: readFileSync(new URL(name, directory)) };
    return RELEASES.map((release) => ({ name: `${name} in LLVM ${release}`, input, release }));
  });
}
