// Runs the user's ld.lld: once for each group that is not in the cache, and once to link the objects.
import { readdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "@lto-sim/ir";
import pLimit, { type LimitFunction } from "p-limit";
import type { Llvm } from "../llvm/find.ts";
import { formatResponseFile } from "../llvm/linker.ts";
import { readBytes } from "../system/files.ts";
import { runProgram } from "../system/process.ts";
import { withPathContext } from "../system/system-errors.ts";
import type { TemporaryDirectory } from "../system/temporary-directory.ts";
import type { LinkerArguments } from "./linker-arguments.ts";
import { type CompiledGroup, computeDigest, type ObjectCache } from "./object-cache.ts";

/** A generous estimate of ld.lld's peak memory: a constant, plus a multiple of the size of its bitcode. */
const PROCESS_BYTES = 200 * 1024 ** 2;
const BYTES_PER_BITCODE_BYTE = 150;

export function computeConcurrency(coreCount: number, availableBytes: number, largestBitcodeBytes: number): number {
  const fittingCount = Math.floor(availableBytes / (PROCESS_BYTES + BYTES_PER_BITCODE_BYTE * largestBitcodeBytes));
  return Math.max(1, Math.min(coreCount, fittingCount));
}

/** Identifies the linker and its shared libraries by size and modification time, as ccache identifies a compiler. */
function identifyToolchain({ linker, version }: Llvm): unknown {
  const program = realpathSync(linker);
  const libraryDirectory = join(dirname(program), "../lib");
  const names = statSync(libraryDirectory, { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(libraryDirectory)
    : [];
  const libraries = names.filter((name) => /^lib(LLVM|lld).*\.so/.test(name)).sort();
  const stats = [program, ...libraries.map((name) => join(libraryDirectory, name))].map((path) =>
    statSync(path, { throwIfNoEntry: false }),
  );
  return [version, program, stats.map((file) => [file?.size, file?.mtimeMs])];
}

export class GroupLinker {
  /** The number of groups that were not in the cache. */
  compiledCount = 0;
  readonly #llvm: Llvm;
  readonly #command: LinkerArguments;
  readonly #cache: ObjectCache;
  readonly #directory: string;
  readonly #toolchain: unknown;
  readonly #cancellation = new AbortController();
  readonly #signal: AbortSignal;
  readonly #limit: LimitFunction;
  readonly #availableBytes = process.availableMemory();
  readonly #tasks: Promise<unknown>[] = [];
  #fileCount = 0;

  constructor(llvm: Llvm, command: LinkerArguments, cache: ObjectCache, { directory, signal }: TemporaryDirectory) {
    this.#llvm = llvm;
    this.#command = command;
    this.#cache = cache;
    this.#directory = directory;
    this.#toolchain = identifyToolchain(llvm);
    this.#signal = AbortSignal.any([signal, this.#cancellation.signal]);
    this.#limit = pLimit(command.threadCount ?? availableParallelism());
  }

  /** Resolves once the group is read from the cache or queued. The first failure terminates all other processes. */
  async startGroup(bitcode: Uint8Array, partitions: number): Promise<{ readonly result: Promise<CompiledGroup> }> {
    this.#signal.throwIfAborted();
    const flags = ["-r", ...this.#command.ltoFlags, `--lto-partitions=${partitions}`];
    const key = computeDigest(JSON.stringify([this.#toolchain, flags]), bitcode).toString("hex");
    const cached = await this.#cache.read(key);
    if (cached) return { result: Promise.resolve(cached) };

    this.compiledCount++;
    this.#limit.concurrency = computeConcurrency(this.#limit.concurrency, this.#availableBytes, bitcode.length);
    const result = this.#limit(async () => {
      const group = await this.#runLinker(flags, [bitcode]);
      await this.#cache.write(key, group);
      return group;
    });
    this.#tasks.push(result.catch((error: unknown) => this.#cancellation.abort(error)));
    return { result };
  }

  linkObjects(objects: readonly Uint8Array[]): Promise<CompiledGroup> {
    return this.#runLinker([...this.#command.ltoFlags, ...this.#command.linkFlags], objects);
  }

  /** Terminates the running processes and waits for them. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#cancellation.abort();
    await Promise.all(this.#tasks);
  }

  async #runLinker(flags: readonly string[], inputs: readonly Uint8Array[]): Promise<CompiledGroup> {
    this.#signal.throwIfAborted();
    const output = this.#createPath();
    const args = [...flags, ...inputs.map((bytes) => this.#writeFile(bytes)), "-o", output];
    const responseFile = this.#writeFile(formatResponseFile(args));
    const { status, stderr } = await runProgram(this.#llvm.linker, ["-flavor", "gnu", `@${responseFile}`], {
      signal: this.#signal,
    });
    if (status === 0) return { object: readBytes(output), warnings: stderr };
    const cause = /(?:error|LLVM ERROR): (.*)/.exec(stderr)?.[1] ?? "it crashed";
    throw new InputError(`ld.lld failed on the split program: ${cause}`);
  }

  #createPath(): string {
    return join(this.#directory, `file-${this.#fileCount++}`);
  }

  #writeFile(contents: Uint8Array | string): string {
    const path = this.#createPath();
    withPathContext(path, () => writeFileSync(path, contents));
    return path;
  }
}
