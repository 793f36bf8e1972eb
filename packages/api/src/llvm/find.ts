import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DEFAULT_RELEASE, InputError, type Release, RELEASES } from "@lto-sim/ir";
import { listPathCandidates, listRocmDirectories } from "../system/installations.ts";
import { runProgram } from "../system/process.ts";

export interface Llvm {
  /** The newest known release that is not newer than `version`. */
  readonly release: Release;
  /** The output of `--version`, such as `22.1.8`. */
  readonly version: string;
  readonly linker: string;
  /** Returns the path of the tool `name` in the same installation. */
  getToolPath(name: string): string;
}

export interface LlvmSearchOptions {
  /** If undefined, `preferredRelease` is tried first and any other is accepted. */
  readonly release?: Release | undefined;
  readonly preferredRelease?: Release;
  /** The only `bin` directory to search; its release is not checked. */
  readonly directory?: string | undefined;
}

export async function findLlvm({ release, preferredRelease, directory }: LlvmSearchOptions = {}): Promise<Llvm> {
  if (directory !== undefined) return identifyDirectory(directory);
  const requested = release ?? preferredRelease ?? DEFAULT_RELEASE;
  const others: Llvm[] = [];
  for (const linker of listLinkerCandidates(requested)) {
    const llvm = await identifyLinker(linker);
    if (llvm && getMajorVersion(llvm) === requested) return llvm;
    if (llvm) others.push(llvm);
  }
  // A linker reads older bitcode, but not newer; lto-sim cannot read what an unknown release writes.
  const isUsable = (llvm: Llvm) => llvm.release >= requested && getMajorVersion(llvm) === llvm.release;
  const other =
    others.filter(isUsable).sort((left, right) => left.release - right.release)[0] ??
    others.find((llvm) => getMajorVersion(llvm) === llvm.release) ??
    others[0];
  if (other && release === undefined) return other;
  const found = other ? `only ld.lld ${other.version} was found` : "no ld.lld was found";
  throw new InputError(
    `this needs LLVM's linker, and ${found}; install lld-${requested} or ROCm, or pass its directory with --llvm-bin`,
  );
}

const getMajorVersion = ({ version }: Llvm): number => Number.parseInt(version, 10);

async function identifyDirectory(directory: string): Promise<Llvm> {
  const linker = resolve(directory, "ld.lld");
  const llvm = existsSync(linker) ? await identifyLinker(linker) : undefined;
  if (!llvm) throw new InputError(`contains no ld.lld of LLVM ${RELEASES[0]} or newer`, directory);
  return llvm;
}

function listLinkerCandidates(requested: Release): Set<string> {
  const listDebianPaths = (release: Release) => [
    ...listPathCandidates(`ld.lld-${release}`),
    `/usr/lib/llvm-${release}/bin/ld.lld`,
  ];
  const all = [
    ...listPathCandidates("ld.lld"),
    ...listDebianPaths(requested),
    ...listRocmDirectories().map((directory) => join(directory, "ld.lld")),
    ...RELEASES.toReversed().flatMap(listDebianPaths),
  ];
  return new Set(all.filter((linker) => existsSync(linker)));
}

async function identifyLinker(linker: string): Promise<Llvm | undefined> {
  const { stdout } = await runProgram(linker, ["--version"]);
  const [, version = "", major] = /LLD ((\d+)[\d.]*)/.exec(stdout) ?? [];
  const release = RELEASES.findLast((known) => known <= Number(major));
  if (release === undefined) return undefined;
  const directory = dirname(realpathSync(linker));
  return { release, version, linker, getToolPath: (name) => join(directory, name) };
}
