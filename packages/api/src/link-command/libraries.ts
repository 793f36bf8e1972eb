// Finds the files that a command names.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";

/** Resolves `path` against the command's working directory. Without one, the path keeps its spelling. */
export function resolveCommandPath(directory: string | undefined, path: string): string {
  return directory === undefined || isAbsolute(path) ? path : join(directory, path);
}

export interface SearchPath {
  /** The values of `-L`. One that starts with `=` is relative to `sysroot`. */
  readonly libraryDirectories: readonly string[];
  readonly sysroot?: string | undefined;
  readonly directory?: string | undefined;
}

export function listLibraryFileNames(name: string, extensions: readonly string[]): string[] {
  return name.startsWith(":") ? [name.slice(1)] : extensions.map((extension) => `lib${name}${extension}`);
}

/** Returns the first of `fileNames` in the first directory that has any. */
export function findLibrary(
  fileNames: readonly string[],
  { libraryDirectories, sysroot = "", directory }: SearchPath,
): string | undefined {
  return libraryDirectories
    .values()
    .map((path) => resolveCommandPath(directory, path.startsWith("=") ? join(sysroot, path.slice(1)) : path))
    .flatMap((path) => fileNames.map((name) => join(path, name)))
    .find((path) => existsSync(path));
}
