// Performs an ld.lld command by splitting the program before optimization.
import { statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { Configuration } from "@lto-sim/amdgpu-target";
import {
  BinaryReader,
  detectModuleFormat,
  getElement,
  InputError,
  type Module,
  readElfSymbols,
  readKernelLdsSizes,
  writeBitcode,
} from "@lto-sim/ir";
import {
  type CheckedLink,
  configureLink,
  type EarlyGroup,
  EarlySplit,
  findObstacle,
  mergeInputs,
} from "@lto-sim/simulator";
import type { Job } from "../inputs/job.ts";
import { createJobs } from "../jobs/create-jobs.ts";
import { parseLinkCommand } from "../link-command/command.ts";
import type { Llvm } from "../llvm/find.ts";
import { writeOutput } from "../system/output.ts";
import { withTemporaryDirectory } from "../system/temporary-directory.ts";
import { checkSymbols, removeUnreachableTrapWarnings } from "./check-code-object.ts";
import { GroupLinker } from "./group-linker.ts";
import { divideLinkerArguments, type LinkerArguments } from "./linker-arguments.ts";
import { findProgramDirectory } from "./linker-shims.ts";
import { mergeMetadataNotes } from "./metadata-note.ts";
import type { CompiledGroup, ObjectCache } from "./object-cache.ts";
import { ReferenceLink } from "./reference-link.ts";

const EMPTY_ARCHIVE_BYTES = 8;

export interface AccelerateRequest {
  /** The number of groups with code. */
  readonly groupCount: number | undefined;
  readonly cache: ObjectCache;
}

export interface AcceleratedLink {
  /** The simulation of the unsplit link, if the output was checked against it. */
  readonly report: CheckedLink | undefined;
  readonly groupCount: number;
  readonly compiledCount: number;
  /** What the linker printed. */
  readonly warnings: string;
}

/**
 * Writes the output of the ld.lld command `words`, or throws an `InputError` that says why the unchanged command must
 * run instead. The output is then untouched.
 */
export async function accelerateLink(words: readonly string[], request: AccelerateRequest): Promise<AcceleratedLink> {
  const { program, args } = parseLinkCommand(words);
  if (program !== words[0]) throw new InputError(`${words[0]} starts the linker, and may change its environment`);
  const command = divideLinkerArguments(args);
  const options = { llvmBin: findProgramDirectory(program) };
  const jobs = await createJobs([{ command: words }], options, { usesLlvm: true, preservesFullIr: true });
  if (jobs.gpuCount !== 1) throw new InputError("the inputs are for several GPUs");
  const llvm = await jobs.findLlvm();
  if (Number.parseInt(llvm.version, 10) !== llvm.release)
    throw new InputError(`ld.lld ${llvm.version} is newer than lto-sim`);
  const job = await jobs.readJob(0);
  checkInputs(job, jobs.inputPaths);
  return linkInGroups(job, llvm, command, request);
}

/** ld.lld would reject or skip any other input, or link it without LTO. */
function checkInputs({ inputs }: Job, paths: readonly string[]): void {
  const other = inputs.find(({ image }) => image.driver !== undefined || detectModuleFormat(image.bytes) !== "bc");
  if (other) throw new InputError("is not plain bitcode", other.image.file);
  const isRead = (path: string): boolean => inputs.some(({ image }) => image.file.startsWith(path));
  const skipped = paths.find((path) => !isRead(path) && statSync(path).size > EMPTY_ARCHIVE_BYTES);
  if (skipped !== undefined) throw new InputError("contains no AMDGPU bitcode", skipped);
}

async function linkInGroups(
  job: Job,
  llvm: Llvm,
  command: LinkerArguments,
  request: AccelerateRequest,
): Promise<AcceleratedLink> {
  const configuration = configureLink(job.inputs, job.settings);
  const program = mergeInputs(job.inputs, configuration);
  const obstacle = findObstacle(program, configuration);
  if (obstacle) throw new InputError(obstacle);
  let reference: ReferenceLink | undefined;

  return withTemporaryDirectory(async (temporary) => {
    await using linker = new GroupLinker(llvm, command, request.cache, temporary);
    // A second attempt keeps each kernel whose LDS differed with all code that can influence it.
    for (let isolatedKernels: string[] = []; ;) {
      const split = new EarlySplit(program, configuration, new Set(isolatedKernels));
      const groups = split.createGroups(request.groupCount);
      const compiling = await startCodeGroups(groups.slice(0, -1), linker, configuration);
      reference ??= new ReferenceLink(job, program, configuration, split);
      await Promise.all(compiling.map(async (group) => reference?.checkGroup((await group).object)));
      const compiled = await Promise.all(compiling);
      const { report, isReachabilitySound } = reference;
      compiled.push(
        await compileDataGroup(split, getElement(groups, groups.length - 1), compiled, linker, configuration),
      );
      const { object, warnings: linkWarnings } = await linker.linkObjects(
        mergeMetadataNotes(compiled.map(({ object }) => object)),
      );
      if (linker.compiledCount > 0) await request.cache.evict();

      const ldsSizes = readKernelLdsSizes(object);
      checkSymbols(object, new Set(ldsSizes.keys()), program.merged as Module, split.listRequiredExports());
      const allWarnings = compiled.map(({ warnings }) => warnings).join("") + linkWarnings;
      const warnings = removeUnreachableTrapWarnings(allWarnings, report, isReachabilitySound);
      const mismatches = split.isOpenMp ? [] : reference.findLdsMismatches(ldsSizes, isolatedKernels.length === 0);
      if (mismatches.length === 0) {
        temporary.signal.throwIfAborted();
        await writeOutput({ path: command.output, getContents: () => object }, { inputs: [], isOwnOutput: () => true });
        return { report, groupCount: groups.length, compiledCount: linker.compiledCount, warnings };
      }
      if (isolatedKernels.length > 0) throw new InputError(`the LDS of ${mismatches[0]} differs from the simulation`);
      isolatedKernels = mismatches;
    }
  });
}

/** Starts the slowest groups first, and returns the results in the order of `groups`. */
async function startCodeGroups(
  groups: readonly EarlyGroup[],
  linker: GroupLinker,
  { partitions, release }: Configuration,
): Promise<Promise<CompiledGroup>[]> {
  const results: Promise<CompiledGroup>[] = [];
  for (const [index, group] of [...groups.entries()].sort(([, left], [, right]) => right.seconds - left.seconds)) {
    const bitcode = writeBitcode(group.buildModule(), { release });
    results[index] = (await linker.startGroup(bitcode, group.isDominant ? partitions : 1)).result;
  }
  // Lets the last process start before a simulation blocks the event loop.
  await setImmediate();
  return results;
}

/** Whether a variable is exported can depend on the uses that the optimizer left in the `compiled` groups. */
async function compileDataGroup(
  split: EarlySplit,
  group: EarlyGroup,
  compiled: readonly CompiledGroup[],
  linker: GroupLinker,
  { release }: Configuration,
): Promise<CompiledGroup> {
  const symbols = compiled.flatMap(({ object }) => [...readElfSymbols(new BinaryReader("a group's object", object))]);
  const module = group.buildModule();
  split.releaseUnreferencedVariables(module, new Set(symbols.map(({ name }) => name)));
  return (await linker.startGroup(writeBitcode(module, { release }), 1)).result;
}
