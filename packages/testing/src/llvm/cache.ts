// A content-addressed cache of the results of LLVM runs.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempDisposableSync, renameSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { getToolPath } from "./tools.ts";

export type CacheKey = readonly (string | Uint8Array)[];

/**
 * Returns the directory that `populate` filled for `key` and this LLVM build, in this run or an earlier one. It is
 * created atomically, so runs may share the cache and may be interrupted.
 */
export function getCachedDirectory(release: Release, key: CacheKey, populate: (directory: string) => void): string {
  const root = join(process.env["XDG_CACHE_HOME"] ?? join(homedir(), ".cache"), "lto-sim-llvm");
  const directory = join(root, hashKey([getBuildId(release), ...key]));
  if (existsSync(directory)) return directory;
  mkdirSync(root, { recursive: true });
  using draft = mkdtempDisposableSync(`${directory}.draft-`);
  populate(draft.path);
  try {
    renameSync(draft.path, directory);
  } catch (error) {
    // A concurrent run may have stored the same entry.
    if (!existsSync(directory)) throw error;
  }
  return directory;
}

function getBuildId(release: Release): string {
  const linker = getToolPath(release, "ld.lld");
  const { size, mtimeMs } = statSync(linker);
  return `${linker} ${size} ${mtimeMs}`;
}

function hashKey(key: CacheKey): string {
  const hash = createHash("sha256");
  for (const part of key) hash.update(`${part.length}:`).update(part);
  return hash.digest("hex").slice(0, 24);
}
