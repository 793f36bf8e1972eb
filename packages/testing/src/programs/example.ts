// The program in examples/, in each container format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CONTAINERS, ROOT } from "../llvm/paths.ts";

export const NAMES = ["solver", "reduce", "probes"];

export const EXAMPLE = NAMES.map((name) => join(ROOT, `examples/${name}.bc`));

/** Recorded from ld.lld. */
export const EXAMPLE_LDS = JSON.parse(readFileSync(join(CONTAINERS, "lds-at-O0.json"), "utf8"));

export const getObjectPaths = (directory: string, names = NAMES): string[] =>
  names.map((name) => join(CONTAINERS, directory, `${name}.o`));

export const getLdsByKernel = (report: {
  kernels: readonly { name: string; ldsBytes: number }[];
}): Record<string, number> => Object.fromEntries(report.kernels.map(({ name, ldsBytes }) => [name, ldsBytes]));
