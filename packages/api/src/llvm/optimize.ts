// `--optimizer llvm`. One run of the linker yields two modules: the one before LDS lowering, on which the simulated
// lowering records its decisions, and the final one, whose exact costs decide the partitions.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { createAmdgpuTarget, lowersAtEndOfLto } from "@lto-sim/amdgpu-target";
import { type ByteString, InputError, type Module } from "@lto-sim/ir";
import { EXTERNAL_PRE_SPLIT_MODULE, type OptimizerStage } from "@lto-sim/lto-driver";
import type { Job } from "../inputs/job.ts";
import { readImage } from "../inputs/modules.ts";
import { readBytes } from "../system/files.ts";
import type { Llvm } from "./find.ts";
import { type LinkerRun, STOP_BEFORE_CODEGEN, withLinker, WITHOUT_LDS_LOWERING } from "./linker.ts";

/** In earlier releases `emit-llvm` stops before the optimizer. */
const FIRST_TO_EMIT_OPTIMIZED = 19;

/**
 * Returns undefined after a duplicate symbol: the optimizer does not run, and the simulation reports the same errors.
 */
export function optimizeWithLlvm(llvm: Llvm, job: Job): Promise<OptimizerStage | undefined> {
  return withLinker(llvm, job, async (linker) => {
    if (linker.isThin) {
      throw new InputError("--optimizer llvm, which --emit needs above -O0, takes only a full link; add --lto full");
    }
    job.options.onProgress?.(`Optimizing with ld.lld ${llvm.version}`);
    const lowers = lowersAtEndOfLto(linker.configuration);
    const emits = llvm.release >= FIRST_TO_EMIT_OPTIMIZED;
    const getFlags = (directory: string) => [
      emits ? STOP_BEFORE_CODEGEN : "--save-temps=opt",
      ...(linker.lowersLdsEarly && !lowers ? [WITHOUT_LDS_LOWERING] : []),
      "-plugin-opt=-print-before=amdgpu-lower-module-lds",
      `-plugin-opt=-ir-dump-directory=${directory}`,
    ];
    let run = await linker.run(getFlags);
    // amdgpu-lower-exec-sync makes the same check just before LDS lowering, and aborts before the module is printed.
    if (hasMixedLdsAbort(run) && findIrDump(run) === undefined) {
      run = await linker.run((directory) => [
        ...getFlags(directory),
        "-plugin-opt=-amdgpu-enable-lower-exec-sync=false",
      ]);
    }

    const dump = findIrDump(run);
    const lastPath = emits ? run.output : `${run.output}.0.4.opt.bc`;
    const last = existsSync(lastPath) ? readBytes(lastPath) : undefined;
    const first = dump === undefined ? last : readBytes(dump);
    if (!first && run.stderr.includes("duplicate symbol")) return undefined;
    if (!first || (!last && !hasMixedLdsAbort(run))) throw linker.createFailure(run);

    const { release, behaviours } = job.settings;
    const isLoweredAsRequested =
      lowers === (dump !== undefined) && release === llvm.release && Object.keys(behaviours).length === 0;
    const passes = createAmdgpuTarget(linker.configuration).passes.getPasses("full-lto-last");
    return (merged) => {
      const optimized = readWithSymbols(merged, first);
      if (last && isLoweredAsRequested) {
        const read = (simulated: Module): Module => readWithSymbols(simulated, last);
        optimized.passRecords.add(EXTERNAL_PRE_SPLIT_MODULE, { passNames: passes.map(({ name }) => name), read });
      }
      return optimized;
    };
  });
}

/** The simulation reports the same error in more detail. */
function hasMixedLdsAbort({ stderr }: LinkerRun): boolean {
  return stderr.includes("cannot mix absolute and non-absolute");
}

function findIrDump({ output }: LinkerRun): string | undefined {
  const name = readdirSync(dirname(output)).find((file) => file.includes("AMDGPULowerModuleLDSPass"));
  return name && join(dirname(output), name);
}

/** Reads `bytes`, giving each global the symbol and the source file that it has in `earlier`. */
function readWithSymbols(earlier: Module, bytes: Uint8Array): Module {
  const symbolNamed = (name: ByteString) => earlier.getByName(name)?.symbol;
  const module = readImage({ file: "the linker's optimized module", bytes }, earlier.context, {
    lookupSymbol: symbolNamed,
  });
  module.header = { ...module.header, file: earlier.header.file };
  for (const global of module.globals()) module.set({ ...global, file: findSourceFile(global.name, earlier) });
  return module;
}

/** The optimizer names fragments and clones by adding suffixes: `tile.0`, `sum.specialized.1`. */
function findSourceFile(name: ByteString, earlier: Module): string {
  for (let end = name.length; end > 0; end = name.lastIndexOf(".", end - 1)) {
    const original = earlier.getByName(name.slice(0, end));
    if (original) return original.file;
  }
  return "";
}
