import { existsSync } from "node:fs";
import { createLazy, getElement, InputError, sumBy } from "@lto-sim/ir";
import { ModuleReader } from "../inputs/input-set.ts";
import type { Job } from "../inputs/job.ts";
import type { LinkCommand } from "../link-command/command.ts";
import { resolveCommandPath } from "../link-command/libraries.ts";
import { findLlvm, type Llvm } from "../llvm/find.ts";
import { optimizeWithLlvm } from "../llvm/optimize.ts";
import type { EmitOptions, Input, LinkOptions } from "../options/types.ts";
import { createJob } from "./create-job.ts";
import { planLinks } from "./link-plan.ts";

export interface JobList {
  readonly gpuCount: number;
  /** The size of the device code of the largest link. */
  readonly maxLinkBytes: number;
  /** Undefined if the inputs are only files. */
  readonly command: LinkCommand | undefined;
  readonly inputPaths: readonly string[];
  /** Returns the installed LLVM, preferring the release of the command or the inputs. */
  findLlvm(): Promise<Llvm>;
  /** Reads the modules of the link for the GPU at `index`. */
  readJob(index: number): Promise<Job>;
  /** Calls `callback` for each GPU sequentially, so that only one GPU's modules are in memory. */
  forEachGpu<T>(callback: (job: Job) => T | Promise<T>): Promise<T[]>;
}

export interface JobOptions {
  /** The caller runs the installed LLVM, so its release is simulated unless `options.release` is set. */
  readonly usesLlvm?: boolean | undefined;
  /** The modules may be written. */
  readonly preservesFullIr?: boolean;
}

/** The installed LLVM runs the optimizer when `options.optimizer` is "llvm". */
export async function createJobs(
  inputs: readonly Input[],
  options: LinkOptions & EmitOptions,
  { usesLlvm = false, preservesFullIr = false }: JobOptions = {},
): Promise<JobList> {
  const plan = planLinks(inputs, options, preservesFullIr);
  const findInstalled = createLazy(() =>
    findLlvm({ release: options.release, preferredRelease: plan.release, directory: options.llvmBin }),
  );
  const applyLlvm = async (job: Job): Promise<Job> => {
    const optimizer = chooseOptimizer(job, options);
    if (!usesLlvm && optimizer !== "llvm") return job;
    const llvm = await findInstalled();
    // The installed linker always generates code.
    const hooks = { ...job.hooks, skipsCodegen: false };
    const updated = { ...withRelease(job, llvm, options), hooks, options: { ...job.options, optimizer } };
    if (optimizer !== "llvm") return updated;
    return { ...updated, hooks: { ...hooks, externalOptimizer: await optimizeWithLlvm(llvm, updated) } };
  };
  const readJob = async (index: number): Promise<Job> => {
    // Links for different GPUs must not share a `Context`.
    const reader = plan.links.length === 1 ? plan.inputSet.reader : new ModuleReader(options, preservesFullIr);
    return applyLlvm(createJob(plan, getElement(plan.links, index), reader, options));
  };
  return {
    readJob,
    maxLinkBytes: Math.max(...plan.links.map(({ images }) => sumBy(images, ({ bytes }) => bytes.length))),
    gpuCount: plan.links.length,
    command: plan.command,
    inputPaths: plan.inputPaths,
    findLlvm: findInstalled,
    async forEachGpu(callback) {
      const results = [];
      for (const index of plan.links.keys()) results.push(await callback(await readJob(index)));
      return results;
    },
  };
}

/** The optimizer model does not produce compilable code, so `emit` above -O0 requires the installed LLVM. */
function chooseOptimizer({ settings }: Job, { emit, optimizer }: LinkOptions & EmitOptions): LinkOptions["optimizer"] {
  if (emit === undefined || settings.optimization === 0) return optimizer;
  if (optimizer === "model") throw new InputError("--emit above -O0 needs --optimizer llvm");
  return "llvm";
}

function withRelease(job: Job, { release }: Llvm, options: LinkOptions): Job {
  const { settings } = job;
  if (options.release !== undefined || release === settings.release) return job;
  const sources = settings.sources && {
    ...settings.sources,
    llvm: options.llvmBin ? ("option" as const) : ("default" as const),
  };
  return { ...job, settings: { ...settings, release, sources } };
}

/** Returns every path that `inputs` name directly. */
export function getInputPaths(inputs: readonly Input[]): string[] {
  return inputs.flatMap((input) => {
    if (typeof input === "string") return input;
    if ("path" in input) return input.path;
    return input.command.map((word) => resolveCommandPath(input.directory, word)).filter((path) => existsSync(path));
  });
}

/** Sets `gpu` to the full target ID, which distinguishes links that differ only in a feature such as xnack. */
export function withTargetId<T extends { readonly gpu: string }>(result: T, { targetId }: Job): T {
  return targetId === undefined ? result : { ...result, gpu: targetId };
}
