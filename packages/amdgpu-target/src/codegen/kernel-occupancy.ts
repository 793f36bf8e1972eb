// The occupancy that a kernel's LDS and registers allow, as -Rpass-analysis=kernel-resource-usage prints it.
import { alignTo, type GlobalFunction } from "@lto-sim/ir";
import type { Configuration } from "../config/configuration.ts";
import { getGpuResources } from "../config/gpu-resources.ts";
import type { Gpu } from "../config/gpus.ts";
import { Occupancy } from "../promote-alloca/occupancy.ts";
import { getWavefrontSize } from "../config/function-target.ts";

/** getLdsDwGranularity, in bytes. */
function getLdsBlockBytes({ ldsLimit }: Gpu): number {
  return Math.min(2048, ldsLimit / 128);
}

export function getLdsOccupancy(kernel: GlobalFunction, ldsBytes: number, configuration: Configuration): number {
  const blockBytes = configuration.behaviours.occupancyRoundsLds ? getLdsBlockBytes(configuration.gpu) : 1;
  return new Occupancy(kernel, configuration).getMaxWaves(alignTo(ldsBytes, blockBytes));
}

/** Returns the next occupancy above that of `ldsBytes`, and the most bytes that allow it. */
export function findNextOccupancyStep(
  kernel: GlobalFunction,
  ldsBytes: number,
  configuration: Configuration,
): { waves: number; ldsBytes: number } | undefined {
  const getWaves = (bytes: number): number => getLdsOccupancy(kernel, bytes, configuration);
  const current = getWaves(ldsBytes);
  if (getWaves(0) <= current) return undefined;
  let [higher, lower] = [0, ldsBytes];
  while (lower - higher > 1) {
    const middle = Math.floor((higher + lower) / 2);
    if (getWaves(middle) > current) higher = middle;
    else lower = middle;
  }
  return { waves: getWaves(higher), ldsBytes: higher };
}

/** IsaInfo::getOccupancyWithNumSGPRs: the most SGPRs for 10 waves, for 9, and so on. GFX10 has no such limit. */
const SGPR_STEPS = { gfx6: [48, 56, 64, 72, 80], gfx8: [80, 88, 100] };

/** The occupancy that the registers of a compiled kernel allow. */
export function getRegisterOccupancy(
  kernel: GlobalFunction,
  vgprs: number,
  sgprs: number,
  { gpu }: Configuration,
): number {
  const { wavesPerSimd, vectorRegisters } = getGpuResources(gpu);
  const scale = gpu.wavefrontSize / getWavefrontSize(kernel, gpu);
  const byVgprs = Math.floor(
    (vectorRegisters.total * scale) / alignTo(Math.max(vgprs, 1), vectorRegisters.granule * scale),
  );
  const steps = gpu.generation >= 8 ? SGPR_STEPS.gfx8 : SGPR_STEPS.gfx6;
  const bySgprs = gpu.generation >= 10 ? wavesPerSimd : 10 - steps.filter((step) => sgprs > step).length;
  return Math.max(1, Math.min(wavesPerSimd, byVgprs, bySgprs));
}
