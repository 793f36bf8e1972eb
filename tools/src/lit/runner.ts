import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { DEFAULT_RELEASE, type Release } from "@lto-sim/ir";
import { findLlvmBinDirectory } from "@lto-sim/testing";
import { parseRunLines } from "./run-lines.ts";
import { generateSubstitutions } from "./substitutions.ts";

export interface Failure {
  readonly line: string;
  readonly output: string;
}

/** Returns `path` if it is a file, otherwise the `.ll` files under it, recursively, that have a RUN line. */
export function findTests(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const files = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ll"));
  return files
    .sort()
    .map((name) => join(path, name))
    .filter((file) => readFileSync(file, "utf8").includes("RUN:"));
}

/** Runs each RUN line of `file` until one fails. FileCheck, llvm-dis and all other tools are LLVM's. */
export function runTest(file: string, command: readonly string[], release: Release): Failure | undefined {
  const directory = mkdtempSync(join(tmpdir(), "lto-sim-lit-"));
  // lto-sim writes the newest release's bitcode, regardless of the simulated `release`.
  const env = { ...process.env, PATH: `${findLlvmBinDirectory(DEFAULT_RELEASE)}${delimiter}${process.env.PATH}` };
  try {
    const lines = parseRunLines(readFileSync(file, "utf8"), resolve(file), join(directory, "test"));
    if (lines.length === 0) return { line: "", output: "the test has no RUN line" };
    for (const line of lines) {
      const script = `${generateSubstitutions(command, release)}\n${line}`;
      const { status, stdout, stderr } = spawnSync("bash", ["-c", script], {
        cwd: directory,
        env,
        encoding: "utf8",
        input: "",
      });
      if (status !== 0) return { line, output: stdout + stderr };
    }
    return undefined;
  } finally {
    rmSync(directory, { recursive: true });
  }
}
