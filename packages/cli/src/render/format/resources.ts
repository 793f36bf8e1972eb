// Describes a kernel's stack and occupancy.
import type { KernelReport, OccupancyExplanation } from "@lto-sim/simulator";
import { formatCount, formatInteger } from "./numbers.ts";

export const SPILLS_NOTE = "Register spills are not predicted; `lto-sim verify` lists the actual scratch size.";

/** Returns undefined if the kernel is not known to need a stack. */
export function formatStackSize({ stackBytesMin = 0, dynamicStack }: KernelReport): string | undefined {
  if (stackBytesMin === 0) return dynamicStack ? "sized at run time" : undefined;
  return `at least ${formatCount(stackBytesMin, "byte")} per work item${dynamicStack ? ", plus a part sized at run time" : ""}`;
}

export function formatWaves({ exact }: KernelReport, waves: number): string {
  return `${exact ? "" : "about "}${formatCount(waves, "wave")} per SIMD`;
}

export function describeOccupancy(
  kernel: KernelReport,
  { waves, maxWaves, workgroupSize, next }: OccupancyExplanation,
): string[] {
  const workgroups = `with workgroups of up to ${formatInteger(workgroupSize)}`;
  const totalBytes = kernel.ldsBytes + (kernel.dynamicLdsBytes ?? 0);
  return [
    waves < maxWaves
      ? `LDS allows ${formatWaves(kernel, waves)}, of ${maxWaves}, ${workgroups}.`
      : `LDS does not limit occupancy: ${formatWaves(kernel, waves)} ${workgroups}.`,
    ...(next
      ? [
          `${formatCount(totalBytes - next.ldsBytes, "byte")} less, ${formatInteger(next.ldsBytes)} in all, would allow ${next.waves}.`,
        ]
      : []),
    ...(kernel.dynamicLds && kernel.dynamicLdsBytes === undefined
      ? ["Dynamic LDS is not included; give its size with --dynamic-lds."]
      : []),
    "Registers may allow fewer.",
  ];
}
