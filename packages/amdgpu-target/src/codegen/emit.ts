import {
  CallingConvention,
  type DefinedFunction,
  isDefinedFunction,
  isKernel,
  type Module,
  type PassRun,
  type SymbolId,
} from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile, type LdsVariable } from "@lto-sim/lds-pass";
import type { Configuration } from "../config/configuration.ts";
import { PROMOTED_ARRAYS } from "../promote-alloca/index.ts";
import { findCrash } from "./crashes.ts";
import { checkData } from "./data.ts";
import { FrameBuilder, type KernelCode } from "./frame.ts";
import { getIncompatibleFeature } from "./incompatible-functions.ts";
import { PRINTF_FORMATS } from "./printf.ts";
import { analyzeStacks, type StackUsage } from "./stack.ts";

/** The codegen result for one partition or ThinLTO module. */
export interface CodeObject {
  readonly kernels: readonly KernelCode[];
  /**
   * For each non-kernel function, the variables that it references but that have no address. A static variable compiles
   * to a trap, and a dynamic one to address 0.
   */
  readonly unlowered: ReadonlyMap<SymbolId, readonly LdsVariable[]>;
  readonly hasPrintfFormats: boolean;
  /** The functions that codegen deletes, each with the feature that its GPU lacks. */
  readonly removedFunctions: ReadonlyMap<DefinedFunction, string>;
  readonly stacks: ReadonlyMap<SymbolId, StackUsage>;
}

function checkCallingConvention(fn: DefinedFunction, run: PassRun): void {
  if (fn.callingConvention !== CallingConvention.PtxKernel) return;
  const message =
    `unsupported calling convention: ${formatNameAndFile(fn)} is a ptx_kernel, ` +
    "which is how LLVM 21 and later read a kernel listed in !nvvm.annotations; use full LTO with one partition, or a newer clang";
  run.report(createDiagnostic([fn], { code: "calling-convention", message }));
}

export function emitCode(
  module: Module,
  emitted: ReadonlySet<SymbolId>,
  configuration: Configuration,
  run: PassRun,
): CodeObject {
  const crash = findCrash(module, emitted, configuration);
  if (crash) run.report(crash);
  const frames = new FrameBuilder(module, configuration.codegenOptimization > 0, run);
  const promoted = Map.groupBy(module.passRecords.get(PROMOTED_ARRAYS), ({ kernel }) => kernel);
  const kernels: KernelCode[] = [];
  const unlowered = new Map<SymbolId, readonly LdsVariable[]>();
  const removedFunctions = new Map<DefinedFunction, string>();
  for (const global of module.globals()) {
    if (!emitted.has(global.symbol)) continue;
    if (!isDefinedFunction(global)) {
      const error = checkData(module, global);
      if (error) run.report(error);
      continue;
    }
    const incompatibleFeature = getIncompatibleFeature(global, configuration);
    if (incompatibleFeature !== undefined) {
      removedFunctions.set(global, incompatibleFeature);
    } else if (isKernel(global)) {
      kernels.push(frames.buildFrame(global, promoted.get(global.symbol)?.map(({ variable }) => variable) ?? []));
    } else {
      checkCallingConvention(global, run);
      const variables = frames.findSelectedVariables(global, ({ address }) => address === undefined);
      if (variables.length > 0) unlowered.set(global.symbol, variables);
    }
  }
  const stacks = analyzeStacks(module, configuration);
  return { kernels, unlowered, removedFunctions, stacks, hasPrintfFormats: module.namedMetadata.has(PRINTF_FORMATS) };
}
