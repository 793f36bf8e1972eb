// Diagnostics about the simulation itself, as opposed to those of the simulated link.

import type { Configuration } from "@lto-sim/amdgpu-target";
import { type Diagnostic, type Module, RELEASES } from "@lto-sim/ir";
import type { KernelReport } from "../model/report.ts";
import { MAX_LISTED_KERNELS } from "./format.ts";
import { checkSkippedFeatures } from "./skipped-features.ts";
import { checkTriples } from "./triples.ts";
import { isKernelNamed } from "./resources.ts";

function describeKernels(
  kernels: readonly KernelReport[],
  describeKernel: (kernel: KernelReport) => string,
): Pick<Diagnostic, "message" | "symbols" | "files"> {
  const listed = kernels.slice(0, MAX_LISTED_KERNELS).map((kernel) => `${kernel.name} (${describeKernel(kernel)})`);
  const omittedSuffix = kernels.length > listed.length ? ` and ${kernels.length - listed.length} more` : "";
  return {
    message: listed.join(", ") + omittedSuffix,
    symbols: kernels.map(({ name }) => name),
    files: [...new Set(kernels.map(({ file }) => file).filter(Boolean))],
  };
}

function describeSize({ ldsBytes, ldsRange: [low, high], dynamicLdsBytes }: KernelReport): string {
  const size = low === high ? `${ldsBytes} bytes` : `${low} to ${high} bytes`;
  return dynamicLdsBytes ? `${size}, and ${dynamicLdsBytes} at launch` : size;
}

function getMaxLaunchBytes({ ldsRange, dynamicLdsBytes = 0 }: KernelReport): number {
  return ldsRange[1] + dynamicLdsBytes;
}

function checkEstimates(kernels: readonly KernelReport[], { gpu }: Configuration): Diagnostic[] {
  const borderlineKernels = kernels.filter(
    ({ ldsBytes, ldsRange }) => ldsBytes <= gpu.ldsLimit && ldsRange[1] > gpu.ldsLimit,
  );
  if (borderlineKernels.length === 0) return [];
  const subjects = describeKernels(borderlineKernels, describeSize);
  const message = `the link may fail: local memory may exceed limit (${gpu.ldsLimit}) in ${subjects.message}, because ${borderlineKernels[0]?.doubts?.[0]}`;
  return [{ ...subjects, severity: "warning", uncertain: true, code: "lds-may-exceed", message }];
}

/** Compares the upper bound of `ldsRange` with `ldsBudget`, so that an underestimate cannot pass the check. */
function checkBudget(kernels: readonly KernelReport[], { ldsBudget = Infinity }: Configuration): Diagnostic[] {
  const overBudgetKernels = kernels
    .filter((kernel) => getMaxLaunchBytes(kernel) > ldsBudget)
    .sort((left, right) => getMaxLaunchBytes(right) - getMaxLaunchBytes(left));
  if (overBudgetKernels.length === 0) return [];
  const subjects = describeKernels(overBudgetKernels, describeSize);
  return [
    {
      ...subjects,
      severity: "error",
      code: "lds-budget",
      message: `over the LDS budget of ${ldsBudget} bytes: ${subjects.message}`,
    },
  ];
}

/** The link cannot know the dynamic size, so it succeeds, and the runtime refuses the launch. */
function checkLaunchLimit(kernels: readonly KernelReport[], { gpu }: Configuration): Diagnostic[] {
  const overflowing = kernels.filter((kernel) => kernel.dynamicLdsBytes && getMaxLaunchBytes(kernel) > gpu.ldsLimit);
  if (overflowing.length === 0) return [];
  const exceedsLimit = (getBytes: (kernel: KernelReport) => number): boolean =>
    overflowing.some((kernel) => getBytes(kernel) + (kernel.dynamicLdsBytes ?? 0) > gpu.ldsLimit);
  const subjects = describeKernels(overflowing, describeSize);
  return [
    {
      ...subjects,
      severity: exceedsLimit(({ ldsBytes }) => ldsBytes) ? "error" : "warning",
      code: "lds-launch-limit",
      silent: true,
      ...(!exceedsLimit(({ ldsRange }) => ldsRange[0]) && { uncertain: true }),
      message: `static and dynamic LDS exceed the limit (${gpu.ldsLimit}), so the launch fails: ${subjects.message}`,
    },
  ];
}

function checkDynamicLdsNames(kernels: readonly KernelReport[], { dynamicLds }: Configuration): Diagnostic[] {
  return dynamicLds.flatMap(({ kernel }): Diagnostic[] => {
    if (kernel === undefined || kernels.some(({ name }) => isKernelNamed(name, kernel))) return [];
    const message = `--dynamic-lds names '${kernel}', which is neither a kernel's symbol nor an identifier in one`;
    return [{ severity: "warning", code: "unknown-kernel", message, symbols: [], files: [] }];
  });
}

/** Device libraries are often older than the compiler, so the newest producer identifies the toolchain release. */
function checkProducer(inputs: readonly Module[], { release }: Configuration): Diagnostic[] {
  const byRelease = Map.groupBy(inputs, ({ header }) => Number(/^LLVM(\d+)/.exec(header.producer)?.[1] ?? 0));
  const newest = Math.max(0, ...byRelease.keys());
  if (newest === 0 || newest === release) return [];
  const hint = RELEASES.some((supported) => supported === newest)
    ? `; pass --llvm ${newest} if the linker is from that release`
    : "";
  const files = (byRelease.get(newest) ?? []).slice(0, 1).map(({ header }) => header.file);
  // Bitcode is backward compatible only.
  const isTooNew = newest > release;
  const compatibilityNote = isTooNew ? ", whose linker usually cannot read newer bitcode" : "";
  const message = `the inputs come from LLVM ${newest}, and the link was simulated as LLVM ${release}${compatibilityNote}${hint}`;
  return [{ severity: isTooNew ? "warning" : "note", code: "other-release", message, symbols: [], files }];
}

function checkGpu({ gpu, gpuAssumed }: Configuration): Diagnostic[] {
  const message = `the inputs specify no GPU; assuming ${gpu.name} (override with --mcpu)`;
  return gpuAssumed ? [{ severity: "note", code: "gpu-assumed", message, symbols: [], files: [] }] : [];
}

export function collectSimulationDiagnostics(
  inputs: readonly Module[],
  kernels: readonly KernelReport[],
  configuration: Configuration,
): Diagnostic[] {
  return [
    ...checkBudget(kernels, configuration),
    ...checkEstimates(kernels, configuration),
    ...checkLaunchLimit(kernels, configuration),
    ...checkDynamicLdsNames(kernels, configuration),
    ...checkProducer(inputs, configuration),
    ...checkTriples(inputs, configuration),
    ...checkSkippedFeatures(inputs),
    ...checkGpu(configuration),
  ];
}
