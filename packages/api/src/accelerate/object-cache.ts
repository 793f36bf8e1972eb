// A directory of compiled groups, addressed by content. It needs no locks: an entry is written under a temporary name
// and renamed, and a reader verifies its checksum.
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { decode, encode } from "@msgpack/msgpack";

const DEFAULT_CACHE_BYTES = 2 * 1024 ** 3;

const CHECKSUM_BYTES = 32;
/** Eviction removes only these files, since the user may have chosen a directory with others. */
const ENTRY_NAME = /^[\da-f]{64}\.lto-sim-group(\.[\da-f-]{36}\.tmp)?$/;

export interface CompiledGroup {
  readonly object: Uint8Array;
  /** The linker's warnings, which a cached link repeats. */
  readonly warnings: string;
}

export function getDefaultCacheDirectory(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lto-sim", "groups");
}

export function computeDigest(text: string, bytes: Uint8Array): Buffer {
  return createHash("sha256").update(`${text}\0`).update(bytes).digest();
}

export class ObjectCache {
  readonly directory: string;
  /** The first error of `write` or `evict`. It does not affect the link. */
  writeError: unknown;
  readonly #maxBytes: number;

  constructor(directory: string, maxBytes = DEFAULT_CACHE_BYTES) {
    this.directory = directory;
    this.#maxBytes = maxBytes;
  }

  /** Returns undefined for a missing, unreadable or damaged entry. */
  async read(key: string): Promise<CompiledGroup | undefined> {
    const path = this.#getPath(key);
    const bytes = await readFile(path).catch(() => Buffer.alloc(0));
    const payload = bytes.subarray(CHECKSUM_BYTES);
    if (!computeDigest(key, payload).equals(bytes.subarray(0, CHECKSUM_BYTES))) return undefined;
    // The modification time orders eviction. A read-only cache is still usable.
    await utimes(path, new Date(), new Date()).catch(() => undefined);
    return decode(payload) as CompiledGroup;
  }

  async write(key: string, group: CompiledGroup): Promise<void> {
    const payload = encode(group);
    const temporaryPath = `${this.#getPath(key)}.${randomUUID()}.tmp`;
    try {
      await mkdir(this.directory, { recursive: true });
      await writeFile(temporaryPath, [computeDigest(key, payload), payload]);
      await rename(temporaryPath, this.#getPath(key));
    } catch (error) {
      this.writeError ??= error;
      await rm(temporaryPath, { force: true }).catch(() => undefined);
    }
  }

  /** Removes the least recently used entries until the rest fit in the size limit. */
  async evict(): Promise<void> {
    try {
      const paths = (await readdir(this.directory))
        .filter((name) => ENTRY_NAME.test(name))
        .map((name) => join(this.directory, name));
      // Another build may remove an entry at any time.
      const stats = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
      const entries = paths.map((path, index) => ({
        path,
        size: stats[index]?.size ?? 0,
        mtimeMs: stats[index]?.mtimeMs ?? 0,
      }));
      let totalBytes = 0;
      for (const { path, size } of entries.sort((left, right) => right.mtimeMs - left.mtimeMs)) {
        if ((totalBytes += size) > this.#maxBytes) await rm(path, { force: true });
      }
    } catch (error) {
      this.writeError ??= error;
    }
  }

  #getPath(key: string): string {
    return join(this.directory, `${key}.lto-sim-group`);
  }
}
