// The files in which each offload driver looks for device code, in its order.
import { existsSync } from "node:fs";
import { machine } from "node:os";
import { delimiter, extname } from "node:path";
import { type CompilerFlag, getHostLinkerArguments, getValues } from "./compiler-flags.ts";
import { findLibrary, listLibraryFileNames, resolveCommandPath } from "./libraries.ts";

export interface HostInput {
  readonly path: string;
  /** Follows `--whole-archive`. */
  readonly isWholeArchive: boolean;
}

export interface HostInputs {
  readonly files: readonly HostInput[];
  /** The `-l` flags that were not found, though the real link may find them and they may contain device code. */
  readonly missingLibraries: readonly string[];
}

/** The libraries of the host's compilers and runtimes. Most are in directories that only the compiler knows. */
const HOST_LIBRARY =
  /^(c|m|dl|rt|util|pthread|atomic|quadmath|(std)?c\+\+(abi|fs)?|gcc(_s|_eh)?|g?omp|omptarget|gfortran|flang_rt\..*|Fortran.*|amdhip64)$/;
/** The host linker's flags whose value is the next argument. */
const SEPARATE_VALUE_FLAG =
  /^--?([omzTuehRlL]|mllvm|rpath(-link)?|soname|dynamic-linker|plugin(-opt)?|Map|(version-)?script|dependency-file|sysroot|library(-path)?)$/;
/** The capacity of the SmallSet in AddStaticDeviceLibs. A larger set iterates in sorted order. */
const MAX_UNSORTED_ARCHIVES = 16;

const getEnvironmentDirectories = (): string[] => (process.env.LIBRARY_PATH ?? "").split(delimiter).filter(Boolean);
const isObjectName = (path: string): boolean => /\.(o|obj|bc|ll)$/.test(path);

/** Any other word that names no file is a shared library that is not built yet, or the value of an unknown flag. */
function isRelevantFile(path: string): boolean {
  return isObjectName(path) || [".a", ".lib"].includes(extname(path)) || existsSync(path);
}

/**
 * HIP's old driver unbundles the objects, then the archives of `-l`, then the other archives, each only once
 * (tools::AddStaticDeviceLibsLinking). It does not look inside `-Wl,`.
 */
export function findBundlerInputs(flags: readonly CompilerFlag[], directory: string | undefined): HostInputs {
  const files = getValues(flags, "");
  const libraries = getValues(flags, "-l").map((name) => `-l${name}`);
  const archives = [...new Set([...libraries, ...files.filter((path) => !isObjectName(path))])];
  if (archives.length > MAX_UNSORTED_ARCHIVES) archives.sort();
  const libraryDirectories = [...getEnvironmentDirectories(), ...getValues(flags, "-L", "--library-directory")];
  const paths = [...files.filter(isObjectName), ...archives].flatMap((name) =>
    name.startsWith("-l")
      ? (findLibrary(listLibraryFileNames(name.slice(2), [".a"]), { libraryDirectories, directory }) ?? [])
      : resolveCommandPath(directory, name),
  );
  return { files: paths.filter(isRelevantFile).map((path) => ({ path, isWholeArchive: false })), missingLibraries: [] };
}

/** Joins each flag of the host linker with its value, and normalizes the spellings of `-l` and `-L`. */
export function parseHostLinkerFlags(flags: readonly CompilerFlag[]): CompilerFlag[] {
  const words = getHostLinkerArguments(flags).values();
  return Array.from(words, (word) => {
    if (!word.startsWith("-")) return { name: "", value: word };
    const [, name = word, value = ""] = SEPARATE_VALUE_FLAG.test(word)
      ? [word, word, words.next().value]
      : (/^(-[lL](?!to-)|--?[\w-]+(?==))=?(.*)$/s.exec(word.replace(/^-L=/, "-L==")) ?? []);
    const normalized = name.replace(/^--/, "-");
    return { name: { "-library": "-l", "-library-path": "-L" }[normalized] ?? normalized, value };
  });
}

/** clang-linker-wrapper reads the host linker's whole command line (getDeviceInput). */
export function findWrapperInputs(flags: readonly CompilerFlag[], directory: string | undefined): HostInputs {
  const linkerFlags = parseHostLinkerFlags(flags);
  const libraryDirectories = [
    ...getValues(flags, "-L", "--library-directory"),
    ...[`/usr/lib/${machine()}-linux-gnu`, "/usr/lib64", "/usr/lib"].map((path) => `=${path}`),
    ...getEnvironmentDirectories(),
    ...getValues(linkerFlags, "-L"),
  ];
  const sysroot = [...getValues(flags, "--sysroot", "--sysroot="), ...getValues(linkerFlags, "-sysroot")].at(-1);
  const files: HostInput[] = [];
  const missingLibraries: string[] = [];
  let isWholeArchive = false;
  for (const { name, value } of linkerFlags) {
    if (/^-(no-)?whole-archive$/.test(name)) isWholeArchive = name === "-whole-archive";
    if (name === "") files.push({ path: resolveCommandPath(directory, value), isWholeArchive });
    if (name !== "-l" || HOST_LIBRARY.test(value)) continue;
    const path = findLibrary(listLibraryFileNames(value, [".so", ".a"]), { libraryDirectories, sysroot, directory });
    if (path === undefined) missingLibraries.push(`-l${value}`);
    else files.push({ path, isWholeArchive });
  }
  return { files: files.filter(({ path }) => isRelevantFile(path)), missingLibraries };
}

/** Returns each file that either driver would read. */
export function listHostFiles(flags: readonly CompilerFlag[], directory: string | undefined): string[] {
  const files = [...findBundlerInputs(flags, directory).files, ...findWrapperInputs(flags, directory).files];
  return [...new Set(files.map(({ path }) => path))];
}
