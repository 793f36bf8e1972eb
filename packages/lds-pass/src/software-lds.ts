// AMDGPUSwLowerLDS: under AddressSanitizer, a kernel allocates its LDS variables in global memory, with red zones, and
// keeps only the pointer to them in LDS. The pass records the frames and leaves the IR to LLVM's own run at codegen.
import {
  alignTo,
  getElement,
  getIntegerModuleFlag,
  hasAttribute,
  type Module,
  type Pass,
  type PassRun,
  type SymbolId,
} from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile } from "./analysis/diagnostics.ts";
import type { LdsOptions } from "./analysis/options.ts";
import { findVariablesToLower, type LdsVariable } from "./analysis/variables.ts";
import { analyzeReachability } from "./lower-module-lds.ts";
import { SOFTWARE_LDS, type SoftwareFrame } from "./pass-records.ts";
import { formatFatalError } from "./rerun.ts";

/** The sanitizer runtime's functions that every lowered kernel calls. */
export const SOFTWARE_LDS_RUNTIME = ["__asan_malloc_impl", "__asan_free_impl", "__asan_poison_region"];

const POINTER_BYTES = 8;

function createFrame({ context }: Module, kernelName: string, variables: readonly LdsVariable[]): SoftwareFrame {
  const alignment = variables.reduce((largest, variable) => Math.max(largest, variable.alignment), 1);
  const pointer: LdsVariable = {
    symbol: context.symbols.createUnique(),
    name: `llvm.amdgcn.sw.lds.${kernelName}`,
    file: "",
    type: context.types.pointer(),
    size: alignTo(POINTER_BYTES, alignment),
    alignment,
    typeAlignment: POINTER_BYTES,
    dynamic: false,
    address: 0,
  };
  return { pointer, dynamicVariables: variables.filter(({ dynamic }) => dynamic) };
}

function lowerSoftwareLds(module: Module, options: LdsOptions, run: PassRun): void {
  const variables = findVariablesToLower(module, options);
  const { uses, groups } = analyzeReachability(module, variables, options);
  const reached = new Map(uses.kernels.map((kernel) => [kernel, [...getElement(uses.functions, kernel).variables]]));
  for (const { roots, items } of groups)
    for (const kernel of roots) for (const item of items) reached.get(kernel)?.push(item);
  const users = [...reached]
    .filter(([, items]) => items.length > 0)
    .map(([kernel, items]) => ({ fn: getElement(uses.functions, kernel).fn, items }));
  const unsanitized = users.filter(({ fn }) => !hasAttribute(fn.attributes.function, "sanitize_address"));
  if (unsanitized.length === users.length) return;
  if (options.softwareLds === "sanitized-kernels" && unsanitized[0]) {
    const { fn } = unsanitized[0];
    const headline = formatFatalError("module cannot mix absolute and non-absolute LDS GVs", options);
    const message = `${headline}: the kernel ${formatNameAndFile(fn)} uses LDS and, unlike others, is not built with -fsanitize=address`;
    run.report(createDiagnostic([fn], { code: "lds-mixed-absolute", message }));
  }
  const frames = new Map<SymbolId, SoftwareFrame>(
    users.map(({ fn, items }) => [fn.symbol, createFrame(module, fn.name, items)]),
  );
  const moved = new Set(users.flatMap(({ items }) => items.map(({ symbol }) => symbol)));
  module.passRecords.add(SOFTWARE_LDS, { frames, moved });
}

export function createSoftwareLdsPass(options: LdsOptions): Pass {
  return {
    name: "amdgpu-sw-lower-lds",
    className: "AMDGPUSwLowerLDSPass",
    title: "AMDGPU Software lowering of LDS",
    run(module, run) {
      // AddressSanitizer sets this flag on the modules that it has instrumented.
      const isInstrumented = getIntegerModuleFlag(module, "nosanitize_address") !== undefined;
      if (isInstrumented && module.passRecords.get(SOFTWARE_LDS).length === 0) lowerSoftwareLds(module, options, run);
      return "all";
    },
  };
}
