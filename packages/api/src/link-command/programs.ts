// Classifies the program of a link command by its name, and derives the LLVM release from its path.
import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { type Release, RELEASES } from "@lto-sim/ir";

/** A `wrapper` runs some compiler with flags of its own, which the command does not show. */
export type ProgramKind = "lld" | "linker-wrapper" | "hipcc" | "clang" | "wrapper";

const PROGRAM_NAMES: readonly (readonly [ProgramKind, RegExp])[] = [
  ["lld", /^(ld\.|amd)?lld$/],
  ["linker-wrapper", /^clang-linker-wrapper$/],
  ["hipcc", /^hipcc(\.(bin|pl|bat))?$/],
  ["clang", /^(\w+(-\w+){1,3}-)?(amd)?(clang(\+\+)?|flang(-new)?)$/],
  ["wrapper", /^(mpi(cc|CC|cxx|c\+\+|f77|f90|fort)(\.\w+)?|(cray)?(cc|CC|cxx|ftn)|c\+\+|h5p?(cc|c\+\+|fc)|hipfc)$/],
];

/** The first ROCm version that is based on each release of LLVM, newest first. */
const ROCM_VERSIONS: readonly (readonly [major: number, minor: number, release: Release])[] = [
  [7, 2, 22],
  [7, 0, 20],
  [6, 4, 19],
  [0, 0, 18],
];

export function classifyProgram(path: string): ProgramKind | undefined {
  const name = basename(path).replace(/(-\d+(\.\d+)*)?(\.exe)?$/, "");
  return PROGRAM_NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}

/** Returns the newest known release that is not newer than `major`, or else the oldest. */
export function findNearestRelease(major: number): Release {
  return RELEASES.findLast((release) => release <= major) ?? RELEASES[0];
}

function parseReleaseInPath(path: string): Release | undefined {
  const major =
    /-(\d\d)(\.\d+)*(\.exe)?$/.exec(path)?.[1] ?? /(?:^|\/)llvm[-/]?(\d\d)(?:\.[^/]*)?\/bin\/[^/]+$/.exec(path)?.[1];
  if (major !== undefined) return findNearestRelease(Number(major));
  const [, rocmMajor, rocmMinor] = (
    /(?:^|\/)rocm[-/](\d+)\.(\d+)[^/]*\/((lib\/)?llvm\/)?bin\/[^/]+$/.exec(path) ?? []
  ).map(Number);
  if (rocmMajor === undefined || rocmMinor === undefined) return undefined;
  // A later ROCm may be based on a later LLVM, which the inputs' producer then names.
  const [newestMajor = 0, newestMinor = 0] = ROCM_VERSIONS[0] ?? [];
  if ((rocmMajor - newestMajor || rocmMinor - newestMinor) > 0) return undefined;
  return ROCM_VERSIONS.find(([first, second]) => (rocmMajor - first || rocmMinor - second) >= 0)?.[2];
}

/** Reads the release from a path such as `clang++-22`, `/usr/lib/llvm-19/bin/lld` or `/opt/rocm-6.4.0/bin/hipcc`. */
export function findReleaseOfProgram(path: string): Release | undefined {
  const isInstalled = path.includes("/") && existsSync(path);
  return parseReleaseInPath(path) ?? (isInstalled ? parseReleaseInPath(realpathSync(path)) : undefined);
}
