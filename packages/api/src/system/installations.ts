// The directories in which LLVM may be installed.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";

/** Returns the paths that `name` would have in each directory of PATH. */
export function listPathCandidates(name: string): string[] {
  if (name.includes("/")) return [resolve(name)];
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter(Boolean)
    .map((directory) => resolve(directory, name));
}

/** Returns the LLVM `bin` directories of ROCm: ROCM_PATH, the default, then other versions, newest first. */
export function listRocmDirectories(): string[] {
  const versions = existsSync("/opt") ? readdirSync("/opt").filter((name) => /^rocm-\d/.test(name)) : [];
  versions.sort((left, right) => right.localeCompare(left, "en", { numeric: true }));
  const roots = [process.env.ROCM_PATH ?? [], "/opt/rocm", ...versions.map((name) => join("/opt", name))].flat();
  return roots.flatMap((root) => [resolve(root, "llvm/bin"), resolve(root, "lib/llvm/bin")]);
}

/** Returns the directories that contain the program `name`, after following symbolic links. */
export function findProgramDirectories(name: string): string[] {
  return listPathCandidates(name)
    .filter((path) => existsSync(path))
    .map((path) => dirname(realpathSync(path)));
}
