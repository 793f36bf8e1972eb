// Writes output files atomically, and overwrites only files that lto-sim wrote.
import {
  type BigIntStats,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFile,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { InputError } from "@lto-sim/ir";
import { lockDirectory } from "./directory-lock.ts";
import { readStart } from "./files.ts";
import { toInputError, withPathContext } from "./system-errors.ts";
import { createDisposableDirectory, withDeferredSignals } from "./temporary-directory.ts";

const NOT_OWN_OUTPUT = "exists and was not written by lto-sim; remove it or choose another name";

/** `writeFile` of node:fs/promises writes 512 KiB at a time, with a thread round trip for each chunk. */
const writeAtOnce = promisify(writeFile);

export interface OutputFile {
  readonly path: string;
  /** Called just before the file is written, so that only one file is in memory at a time. */
  getContents(): Uint8Array | string;
}

export interface OverwritePolicy {
  readonly inputs: readonly string[];
  /** Receives the first kilobyte of an existing file. */
  readonly isOwnOutput: (start: Uint8Array) => boolean;
}

const statFile = (path: string) => withPathContext(path, () => statSync(path, { bigint: true, throwIfNoEntry: false }));
const formatIdentity = (stats: BigIntStats | undefined): string => `${stats?.dev} ${stats?.ino}`;

/** A policy may be checked for a thousand outputs, and have as many inputs. */
const inputIdentities = new WeakMap<OverwritePolicy, ReadonlySet<string>>();

/** Throws unless `path` may be overwritten. Also called before the simulation, to fail early. */
export function checkReplaceable(path: string, policy: OverwritePolicy): void {
  const stats = statFile(path);
  if (stats?.isDirectory()) throw new InputError("is a directory", path);
  if (!stats?.isFile()) return;
  const inputs = inputIdentities.getOrInsertComputed(
    policy,
    () => new Set(policy.inputs.map(statFile).map(formatIdentity)),
  );
  if (inputs.has(formatIdentity(stats))) {
    throw new InputError("is an input, and will not be replaced", path);
  }
  if (stats.size > 0 && !policy.isOwnOutput(readStart(path))) throw new InputError(NOT_OWN_OUTPUT, path);
}

export async function writeOutput(file: OutputFile, policy: OverwritePolicy): Promise<void> {
  checkReplaceable(file.path, policy);
  if (!existsSync(file.path)) return writeAtomically(dirname(file.path), [file]);
  // A device or a pipe, such as /dev/null, is written to and never replaced.
  if (!statSync(file.path).isFile()) return writeContents(file.path, file);
  const path = realpathSync(file.path);
  return writeAtomically(dirname(path), [{ ...file, path }]);
}

/** A member of an output set is replaced by a rename, so it must not be a symbolic link, a pipe or a device. */
export function checkSetMember(path: string, policy: OverwritePolicy): void {
  checkReplaceable(path, policy);
  const stats = withPathContext(path, () => lstatSync(path, { throwIfNoEntry: false }));
  if (stats && !stats.isFile()) throw new InputError(NOT_OWN_OUTPUT, path);
}

/** Returns the files in `directory` that match `pattern`; throws if one may not be overwritten. */
export function listPreviousOutputs(directory: string, pattern: RegExp, policy: OverwritePolicy): string[] {
  const names = existsSync(directory) ? withPathContext(directory, () => readdirSync(directory)) : [];
  const paths = names.filter((name) => pattern.test(name)).map((name) => join(directory, name));
  for (const path of paths) checkSetMember(path, policy);
  return paths;
}

/** Writes `files` into `directory` and removes the others that `listEarlier` returns. After a failure the directory is unchanged. */
export function writeOutputSet(
  directory: string,
  files: readonly OutputFile[],
  listEarlier: () => readonly string[],
): Promise<void> {
  return withDeferredSignals(async () => {
    const created = withPathContext(directory, () => mkdirSync(directory, { recursive: true }));
    try {
      await writeAtomically(directory, files, listEarlier);
    } catch (error) {
      if (created !== undefined) rmSync(created, { recursive: true });
      throw error;
    }
  });
}

function writeAtomically(
  directory: string,
  files: readonly OutputFile[],
  listEarlier?: () => readonly string[],
): Promise<void> {
  return withDeferredSignals(async (signal) => {
    using staging = createDisposableDirectory(directory);
    const getStagingPath = ({ path }: OutputFile) => join(staging.path, basename(path));
    for (const file of files) {
      await writeContents(getStagingPath(file), file);
      signal.throwIfAborted();
    }
    // Without the lock, two processes could each leave a part of their set.
    using _lock = listEarlier && (await lockDirectory(directory, signal));
    const earlier = listEarlier?.() ?? [];
    // No `await` follows, so no signal handler runs between the renames.
    for (const file of files) withPathContext(file.path, () => renameSync(getStagingPath(file), file.path));
    const written = new Set(files.map(({ path }) => path));
    for (const path of earlier) if (!written.has(path)) withPathContext(path, () => rmSync(path));
  });
}

async function writeContents(destination: string, file: OutputFile): Promise<void> {
  await writeAtOnce(destination, file.getContents()).catch((error: unknown) =>
    Promise.reject(toInputError(error, file.path)),
  );
}
