// Accounts for the parts of the real link that LTO does not compile: machine code, and a library that is not available.
import type { Configuration } from "@lto-sim/amdgpu-target";
import { alignTo, getReferences, isKernel, type Module, sumBy, toText } from "@lto-sim/ir";
import { isLdsVariable } from "@lto-sim/lds-pass";
import type { InputKnowledge, Link } from "@lto-sim/lto-driver";
import type { KernelReport } from "../model/report.ts";
import { createNameTable } from "../names/display-names.ts";

export type MachineCodeKernel = Pick<KernelReport, "name" | "ldsBytes" | "stackBytesMin" | "dynamicStack">;

export interface ExternalCode extends Pick<InputKnowledge, "missingLibrary"> {
  /** The kernels of each input that is machine code. */
  readonly machineCodeKernels?: ReadonlyMap<Module, readonly MachineCodeKernel[]>;
}

/** The runtimes of LLVM 19 and 21 have less than 2.3 KiB of variables, with padding. */
const MAX_RUNTIME_LDS_BYTES = 4096;

/** The sizes, by name, of the variables that a kernel may reach through the runtime's calls of other kernels' regions. */
function findCalleeVariableSizes(modules: readonly Module[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const module of modules) {
    for (const fn of module.getDefinedFunctions().filter((candidate) => !isKernel(candidate))) {
      for (const variable of getReferences(fn.body())
        .addressed.map((symbol) => module.get(symbol))
        .filter(isLdsVariable))
        sizes.set(toText(variable.name), alignTo(module.layout.getAllocSize(variable.valueType), 16));
    }
  }
  return sizes;
}

/** Another runtime may have more LDS than the known ones, but no link that succeeds exceeds the limit. */
function addMissingRuntime(kernel: KernelReport, calleeVariableSizes: ReadonlyMap<string, number>): KernelReport {
  const [minBytes, maxBytes] = kernel.ldsRange;
  const ownNames = new Set(kernel.variables.map(({ name }) => name));
  const otherBytes = sumBy(calleeVariableSizes, ([name, size]) => (ownNames.has(name) ? 0 : size));
  return Object.assign(kernel, {
    exact: false,
    ldsRange: [minBytes, Math.max(maxBytes + otherBytes + MAX_RUNTIME_LDS_BYTES, kernel.ldsLimit)],
    doubts: [...(kernel.doubts ?? []), "OpenMP's device runtime is missing"],
  });
}

/** A kernel in machine code is in no partition, so its `partition` is the index after the last. */
export function applyExternalCode(
  kernels: readonly KernelReport[],
  { inputs, machineCode, units }: Link<unknown>,
  { gpu }: Configuration,
  { missingLibrary, machineCodeKernels }: ExternalCode,
): KernelReport[] {
  const found = machineCode.flatMap((module) =>
    (machineCodeKernels?.get(module) ?? []).map((kernel) => ({ ...kernel, file: module.header.file })),
  );
  const getNames = createNameTable(found);
  const compiled = found.map((kernel): KernelReport => ({
    ...kernel,
    displayName: getNames(kernel.name).displayName,
    partition: units.length,
    ldsLimit: gpu.ldsLimit,
    dynamicLds: false,
    exact: true,
    ldsRange: [kernel.ldsBytes, kernel.ldsBytes],
    variables: [],
  }));
  if (!missingLibrary) return [...kernels, ...compiled];
  const sizes = findCalleeVariableSizes(inputs);
  return [...kernels.map((kernel) => addMissingRuntime(kernel, sizes)), ...compiled];
}
