// Finds and runs the programs of an installed LLVM release.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Release, RELEASES } from "@lto-sim/ir";

/** The release that records the fixtures and that tests use unless they name another. */
export const REFERENCE_RELEASE: Release = 22;

/** Ends a tool that hangs. The longest real link of the corpus takes about a minute of CPU time. */
export const TOOL_TIMEOUT_MS = 600_000;

export interface ToolRun {
  /** Null if a signal terminated the process. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export function parseRelease(text: string): Release {
  const release = RELEASES.find((candidate) => String(candidate) === text);
  if (release === undefined) throw new Error(`LLVM ${text} is not one of ${RELEASES.join(", ")}`);
  return release;
}

/** The `bin` directory of `release`. Throws if there is none, so that no check passes by being skipped. */
export function findLlvmBinDirectory(release: Release): string {
  const variable = `LLVM_${release}_BIN`;
  const override = process.env[variable];
  const directories = override
    ? [override]
    : [`/usr/lib/llvm-${release}/bin`, join(homedir(), `.cache/llvm${release}/bin`)];
  const found = directories.find((directory) => existsSync(join(directory, "ld.lld")));
  if (found === undefined) {
    throw new Error(`no ld.lld in ${directories.join(" or ")}: install LLVM ${release} with lld, or set ${variable}`);
  }
  return found;
}

export function getToolPath(release: Release, name: string): string {
  return join(findLlvmBinDirectory(release), name);
}

/** Runs the tool `name` to completion. Throws on a timeout, but not on a non-zero exit status. */
export function runTool(release: Release, name: string, args: readonly string[], input?: string | Uint8Array): ToolRun {
  const { status, stdout, stderr, error } = spawnSync(getToolPath(release, name), args, {
    input,
    encoding: "utf8",
    maxBuffer: Infinity,
    timeout: TOOL_TIMEOUT_MS,
    killSignal: "SIGKILL",
    // Symbolizing the stack trace of a crash takes seconds.
    env: { ...process.env, LLVM_DISABLE_SYMBOLIZATION: "1" },
  });
  if (error) throw error;
  return { status, stdout, stderr };
}

/** Returns the standard output of the tool `name`. Throws on a non-zero exit status. */
export function getToolOutput(
  release: Release,
  name: string,
  args: readonly string[],
  input?: string | Uint8Array,
): string {
  const { status, stdout, stderr } = runTool(release, name, args, input);
  if (status !== 0) throw new Error(`${name} ${args.join(" ")} failed on LLVM ${release}:\n${stderr}`);
  return stdout;
}
