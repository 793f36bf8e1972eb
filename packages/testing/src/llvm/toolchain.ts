// Runs the compilers that only Debian sid packages: clang 23, hipcc 7, flang 21 and CMake.
import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "./paths.ts";
import type { ToolRun } from "./tools.ts";

const TIMEOUT_MILLISECONDS = 300_000;

/** Runs `command` in the root directory of tools/install-toolchains. Does not throw on a non-zero exit status. */
export function runInToolchain(
  command: readonly string[],
  options: Pick<SpawnSyncOptions, "cwd" | "env" | "input"> = {},
): ToolRun {
  const { status, stdout, stderr, error } = spawnSync(join(ROOT, "tools/run-in-toolchain"), command, {
    ...options,
    encoding: "utf8",
    maxBuffer: Infinity,
    timeout: TIMEOUT_MILLISECONDS,
  });
  if (error) throw error;
  return { status, stdout, stderr };
}
