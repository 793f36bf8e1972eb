import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Context } from "@lto-sim/ir";
import { listFunctionNames } from "@lto-sim/simulator";
import type { Job } from "../inputs/job.ts";
import { readImage } from "../inputs/modules.ts";
import { readBytes } from "../system/files.ts";
import type { Llvm } from "./find.ts";
import { type KernelResources, readKernelResources } from "./kernel-resources.ts";
import { type LinkerRun, withLinker } from "./linker.ts";

/** The result of the actual link. */
export interface Observation {
  readonly linker: string;
  readonly version: string;
  readonly linked: boolean;
  readonly messages: readonly string[];
  /** After a failed link, only the kernels named in its errors. */
  readonly ldsBytes: ReadonlyMap<string, number>;
  /** Empty after a failed link. */
  readonly kernels: readonly KernelResources[];
  /** The functions defined in each partition. Present only after a successful full LTO link. */
  readonly partitions?: readonly (readonly string[])[];
  readonly wallSeconds: number;
}

/** Matches errors about the command line or an input, after which there is no result to compare. */
const STARTUP_ERROR = /Unknown command line argument|unknown argument|Producer: '.*' Reader: '/;

export function observeLink(llvm: Llvm, job: Job): Promise<Observation> {
  return withLinker(llvm, job, async (linker) => {
    job.options.onProgress?.(`Running ld.lld ${llvm.version}`);
    const run = await linker.link(job.settings.partitions, linker.isThin ? [] : ["--save-temps=precodegen"]);
    const linked = run.status === 0;
    if (!linked && STARTUP_ERROR.test(run.stderr)) throw linker.createFailure(run);
    const modules = job.inputs.map(({ module }) => module);
    const kernels = linked ? readKernelResources(readBytes(run.output), modules, linker.configuration) : [];
    return {
      linker: llvm.linker,
      version: llvm.version,
      linked,
      messages: run.messages,
      ldsBytes: linked ? new Map(kernels.map(({ name, ldsBytes }) => [name, ldsBytes])) : parseOverflows(run),
      kernels,
      partitions: linked && !linker.isThin ? readSavedPartitions(run) : undefined,
      wallSeconds: run.wallSeconds,
    };
  });
}

function parseOverflows({ stderr }: LinkerRun): Map<string, number> {
  const matches = stderr.matchAll(/local memory \((\d+)\) exceeds limit \(\d+\) in (?:function )?'(.*)'/g);
  return new Map(Array.from(matches, ([, bytes, kernel = ""]) => [kernel, Number(bytes)]));
}

function readSavedPartitions({ output }: LinkerRun): string[][] {
  const directory = dirname(output);
  const files = readdirSync(directory).filter((name) => name.endsWith(".precodegen.bc"));
  return files.map((file) =>
    listFunctionNames(readImage({ file, bytes: readBytes(join(directory, file)) }, new Context())),
  );
}
