import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Configuration, getBehaviours, resolveConfiguration } from "@lto-sim/amdgpu-target";
import { Context, detectModuleFormat, InputError } from "@lto-sim/ir";
import pLimit from "p-limit";
import type { DeviceInput, Job } from "../inputs/job.ts";
import { readImage } from "../inputs/modules.ts";
import { serializeModule } from "../output/module-output.ts";
import { type ProcessResult, runProgram } from "../system/process.ts";
import { withPathContext } from "../system/system-errors.ts";
import { type TemporaryDirectory, withTemporaryDirectory } from "../system/temporary-directory.ts";
import type { Llvm } from "./find.ts";
import { getLinkerFlags } from "./flags.ts";

export interface LinkerRun extends ProcessResult {
  /** The output file, in a directory that only this run uses. */
  readonly output: string;
  /** Errors and warnings, with temporary paths replaced by the input paths. */
  readonly messages: readonly string[];
}

export const WITHOUT_LDS_LOWERING = "-plugin-opt=-amdgpu-enable-lower-module-lds=false";
export const STOP_BEFORE_CODEGEN = "--plugin-opt=emit-llvm";

export function formatResponseFile(args: readonly string[]): string {
  return args.map((argument) => argument.replaceAll(/[\s"'\\]/g, "\\$&")).join("\n");
}

function isThinInput({ module }: DeviceInput, { settings }: Job): boolean {
  return settings.lto === undefined ? module.header.summary === "thin" : settings.lto === "thin";
}

/**
 * Calls `callback` with the installed linker, configured for `job`. All files that it writes are removed afterwards.
 */
export function withLinker<T>(llvm: Llvm, job: Job, callback: (linker: Linker) => Promise<T>): Promise<T> {
  return withTemporaryDirectory(async (temporary) => {
    // Waits for every copy, so that no process is still writing when the directory is removed.
    const limit = pLimit(availableParallelism());
    const copies = job.inputs.map((input, index) => limit(() => copyAsBitcode(input, index, llvm, job, temporary)));
    await Promise.allSettled(copies);
    return callback(new Linker(llvm, job, temporary, await Promise.all(copies)));
  });
}

/** Converts `input` to bitcode with the summary of its LTO mode, as the linker requires. */
async function copyAsBitcode(input: DeviceInput, index: number, llvm: Llvm, job: Job, temporary: TemporaryDirectory) {
  const { image, module } = input;
  const path = join(temporary.directory, `input-${index}.bc`);
  if (image.isMachineCode) {
    withPathContext(path, () => writeFileSync(path, image.bytes));
    return path;
  }
  const format = detectModuleFormat(image.bytes);
  const bytes =
    format === "msgpack"
      ? serializeModule(readImage(image, new Context({ preservesFullIr: true })), "ll", llvm.release)
      : image.bytes;
  // LLVM rejects a byte-order mark.
  withPathContext(path, () => writeFileSync(path, format === "ll" ? new TextDecoder().decode(bytes) : bytes));
  const isThin = isThinInput(input, job);
  if (format === "bc" && isThin === (module.header.summary === "thin") && !job.options.triple) return path;

  const opt = llvm.getToolPath("opt");
  if (!existsSync(opt))
    throw new InputError(`converting it for the linker requires ${opt}; install LLVM's tools`, image.file);
  const flags = [`-mtriple=${module.header.triple}`, ...(isThin ? ["-module-summary"] : [])];
  const { status, stderr } = await runProgram(opt, [...flags, path, "-o", path], { signal: temporary.signal });
  if (status === 0) return path;
  const cause = stderr.split("\n", 1).join("").replace(`${opt}: `, "").replace(path, "");
  throw new InputError(`LLVM ${llvm.version} cannot read it: ${cause}`, image.file);
}

export class Linker {
  readonly configuration: Configuration;
  readonly isThin: boolean;
  readonly #llvm: Llvm;
  readonly #job: Job;
  readonly #temporary: TemporaryDirectory;
  readonly #copies: readonly string[];
  #runCount = 0;

  constructor(llvm: Llvm, job: Job, temporary: TemporaryDirectory, copies: readonly string[]) {
    const modules = job.inputs.map(({ module }) => module);
    this.configuration = resolveConfiguration(job.settings, modules);
    this.isThin = job.inputs.some((input) => isThinInput(input, job));
    this.#llvm = llvm;
    this.#job = job;
    this.#temporary = temporary;
    this.#copies = copies;
  }

  /** Whether this linker lowers LDS at the end of full LTO by default. */
  get lowersLdsEarly(): boolean {
    return !this.isThin && getBehaviours(this.#llvm.release).ldsAtEndOfLto;
  }

  /** Runs the complete link and produces a code object. */
  async link(partitions: number, flags: readonly string[] = []): Promise<LinkerRun> {
    const { placement, splitter } = this.configuration;
    if (placement === "lto-last") throw new InputError("the real linker cannot be run with --lds-placement lto-last");
    const ownSplitter = getBehaviours(this.#llvm.release).splitter === "generic" ? "generic" : "amdgpu";
    if ((splitter ?? ownSplitter) !== ownSplitter) {
      throw new InputError(`the real linker cannot be run with --splitter ${splitter}`);
    }
    const last = [`--lto-partitions=${partitions}`, ...flags];
    if (placement === "both" || !this.lowersLdsEarly) return this.run(() => last);

    // No flag disables only the first run of LDS lowering, so the optimizer and codegen run separately.
    const first = await this.run(() => [STOP_BEFORE_CODEGEN, WITHOUT_LDS_LOWERING]);
    if (first.status !== 0) return first;
    const second = await this.run(() => [...last, "--lto-newpm-passes=no-op-module"], [first.output]);
    return { ...second, wallSeconds: first.wallSeconds + second.wallSeconds };
  }

  /** `getFlags` receives a new directory for the run's output files. */
  async run(
    getFlags: (directory: string) => readonly string[],
    inputs = this.#getInputArguments(),
  ): Promise<LinkerRun> {
    const directory = join(this.#temporary.directory, `run-${++this.#runCount}`);
    const output = join(directory, "out");
    const args = [
      ...getLinkerFlags(this.configuration, this.#job.targetId, this.isThin),
      ...(this.#job.options.unmodelledFlags ?? []).flat(),
      ...getFlags(directory),
      ...inputs,
      "-o",
      output,
    ];
    // A response file avoids the operating system's limit on command-line length.
    const responseFile = join(directory, "arguments");
    withPathContext(directory, () => {
      mkdirSync(directory);
      writeFileSync(responseFile, formatResponseFile(args));
    });
    const finished = await runProgram(this.#llvm.linker, [`@${responseFile}`], { signal: this.#temporary.signal });
    return { ...finished, output, messages: this.#extractMessages(finished.stderr) };
  }

  /** Returns the one-line error for a failed run. */
  createFailure({ messages }: LinkerRun): InputError {
    const cause = messages.find((message) => !message.includes("warning:")) ?? "crashed without a message";
    return new InputError(`ld.lld ${this.#llvm.version} failed: ${cause}`);
  }

  #getInputArguments(): string[] {
    return this.#copies.flatMap((path, index) =>
      this.#job.inputs[index]?.lazy ? ["--start-lib", path, "--end-lib"] : [path],
    );
  }

  #extractMessages(stderr: string): string[] {
    const getInputPath = (copy: string, index: string) => this.#job.inputs[Number(index)]?.image.file ?? copy;
    return stderr
      .replaceAll(`${this.#temporary.directory}/`, "")
      .replaceAll(/\binput-(\d+)\.bc/g, getInputPath)
      .split("\n")
      .filter((line) => /error:|warning:|LLVM ERROR/.test(line))
      .map((line) => line.replace(/^ld\.lld[^:]*: /, ""));
  }
}
