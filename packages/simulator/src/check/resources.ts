// A kernel's stack, launch-time LDS and occupancy, for the report and for `explain`.
import {
  type CodeObject,
  type Configuration,
  findNextOccupancyStep,
  findStackPath,
  getLdsOccupancy,
  getStackLimit,
  type KernelCode,
  Occupancy,
  type StackUsage,
} from "@lto-sim/amdgpu-target";
import { type DefinedFunction, toText } from "@lto-sim/ir";
import type { CodegenUnit } from "@lto-sim/lto-driver";
import type { Explanation, KernelReport } from "../model/report.ts";

/** Whether `name` is `symbol`, or an identifier in that mangled name. */
export function isKernelNamed(symbol: string, name: string): boolean {
  return symbol === name || (symbol.startsWith("_Z") && symbol.includes(`${name.length}${name}`));
}

/** A size without a kernel name applies only to kernels that can access dynamic LDS. */
function getDynamicLdsBytes({ fn, dynamicLds }: KernelCode, configuration: Configuration): number | undefined {
  const sizes = configuration.dynamicLds;
  const named = sizes.findLast(({ kernel }) => kernel !== undefined && isKernelNamed(toText(fn.name), kernel));
  return (named ?? sizes.findLast(({ kernel }) => kernel === undefined && dynamicLds))?.bytes;
}

/** The functions for which codegen emits machine code. */
export function listCompiledFunctions({ compiled, emitted, code }: CodegenUnit<CodeObject>): DefinedFunction[] {
  return compiled.getDefinedFunctions().filter((fn) => emitted.has(fn.symbol) && !code.removedFunctions.has(fn));
}

export function getStackUsage({ stacks }: CodeObject, { fn }: KernelCode): StackUsage {
  return stacks.get(fn.symbol) as StackUsage;
}

export function reportKernelResources(
  code: CodeObject,
  kernel: KernelCode,
  configuration: Configuration,
): Pick<KernelReport, "dynamicLdsBytes" | "ldsOccupancy" | "stackBytesMin" | "dynamicStack"> {
  const dynamicLdsBytes = getDynamicLdsBytes(kernel, configuration);
  const { min, dynamicCause } = getStackUsage(code, kernel);
  return {
    ...(dynamicLdsBytes !== undefined && { dynamicLdsBytes }),
    ldsOccupancy: getLdsOccupancy(kernel.fn, kernel.ldsBytes + (dynamicLdsBytes ?? 0), configuration),
    stackBytesMin: min,
    dynamicStack: dynamicCause !== undefined,
  };
}

export function explainKernelResources(
  code: CodeObject,
  kernel: KernelCode,
  configuration: Configuration,
): Pick<Explanation, "stack" | "occupancy"> {
  const usage = getStackUsage(code, kernel);
  const { dynamicCause } = usage;
  const launchBytes = kernel.ldsBytes + (getDynamicLdsBytes(kernel, configuration) ?? 0);
  const next = findNextOccupancyStep(kernel.fn, launchBytes, configuration);
  return {
    stack: {
      limit: getStackLimit(kernel.fn, configuration),
      path: findStackPath(usage, "min").map(({ fn, bytes }) => ({ name: toText(fn.name), file: fn.file, bytes })),
      ...(dynamicCause && { dynamicCause }),
    },
    occupancy: {
      waves: getLdsOccupancy(kernel.fn, launchBytes, configuration),
      maxWaves: getLdsOccupancy(kernel.fn, 0, configuration),
      workgroupSize: new Occupancy(kernel.fn, configuration).workgroupSizes[1],
      ...(next && { next }),
    },
  };
}
