// A kernel's occupancy in waves, and the LDS and registers that it can use without reducing that occupancy.
import { getStringAttribute, type GlobalFunction } from "@lto-sim/ir";
import type { Configuration } from "../config/configuration.ts";
import { getFeatureSetting, getTargetFeatures, getWavefrontSize } from "../config/function-target.ts";
import { getGpuResources, type GpuResources, MAX_WORKGROUP_SIZE } from "../config/gpu-resources.ts";

type Bounds = readonly [min: number, max: number];

/** Parses an attribute such as `"amdgpu-flat-work-group-size"="1,256"`. Omitted values come from `defaults`. */
function parseBoundsAttribute(fn: GlobalFunction, name: string, defaults: Bounds): Bounds {
  const match = /^\s*(\d+)\s*(?:,\s*(\d+)\s*)?$/.exec(getStringAttribute(fn.attributes.function, name) ?? "");
  return match ? [Number(match[1]), Number(match[2] ?? defaults[1])] : defaults;
}

export class Occupancy {
  readonly workgroupSizes: Bounds;
  readonly #configuration: Configuration;
  readonly #resources: GpuResources;
  readonly #requestedWaves: Bounds;
  readonly #waveSize: number;
  /** The numbers of compute units and SIMDs available to one workgroup. */
  readonly #computeUnitCount: number;
  readonly #simdCount: number;

  constructor(kernel: GlobalFunction, configuration: Configuration) {
    const { gpu } = (this.#configuration = configuration);
    const { wavesPerSimd, hasWgpMode } = (this.#resources = getGpuResources(gpu));
    const [min, max] = parseBoundsAttribute(kernel, "amdgpu-flat-work-group-size", [1, MAX_WORKGROUP_SIZE]);
    this.workgroupSizes = min >= 1 && min <= max && max <= MAX_WORKGROUP_SIZE ? [min, max] : [1, MAX_WORKGROUP_SIZE];
    this.#requestedWaves = parseBoundsAttribute(kernel, "amdgpu-waves-per-eu", [1, wavesPerSimd]);
    this.#waveSize = getWavefrontSize(kernel, gpu);
    this.#computeUnitCount = hasWgpMode && !getFeatureSetting(getTargetFeatures(kernel), "cumode") ? 2 : 1;
    this.#simdCount = hasWgpMode ? 2 * this.#computeUnitCount : 4;
  }

  /** AMDGPUSubtarget::getMaxLocalMemSizeWithWaveCount, for the occupancy that `usedBytes` of LDS still allow. */
  getMaxLdsBytes(usedBytes: number): number {
    const waves = Math.min(this.#getWavesPerSimd(usedBytes)[1], this.getMaxWaves(usedBytes));
    const workgroups = Math.floor((waves * this.#simdCount) / this.#getWavesPerWorkgroup(this.workgroupSizes[1]));
    return Math.floor(this.#ldsBytes / Math.max(1, workgroups));
  }

  /** AMDGPU::IsaInfo::getMaxNumVGPRs, for the minimum number of waves per SIMD. */
  getMaxVectorRegisters(usedBytes: number): number {
    const { gpu } = this.#configuration;
    const { total, granule, addressable } = this.#resources.vectorRegisters;
    const scale = gpu.wavefrontSize / this.#waveSize;
    const share = (total * scale) / this.#getWavesPerSimd(usedBytes)[0];
    return Math.min(Math.floor(share / (granule * scale)) * granule * scale, addressable);
  }

  get #ldsBytes(): number {
    return this.#configuration.gpu.ldsLimit * this.#computeUnitCount;
  }

  #getWavesPerWorkgroup(workgroupSize: number): number {
    return Math.ceil(workgroupSize / this.#waveSize);
  }

  /** AMDGPUSubtarget::getEffectiveWavesPerEU: an unsatisfiable request is ignored entirely. */
  #getWavesPerSimd(usedBytes: number): Bounds {
    const { behaviours } = this.#configuration;
    const possible =
      behaviours.occupancy === "bounded-by-lds" ? this.getMaxWaves(usedBytes) : this.#resources.wavesPerSimd;
    const needed = Math.min(Math.ceil(this.#getWavesPerWorkgroup(this.workgroupSizes[1]) / this.#simdCount), possible);
    const [min, max] = this.#requestedWaves;
    const isSatisfiable = min >= needed && min <= Math.min(max, possible) && max <= this.#resources.wavesPerSimd;
    return isSatisfiable ? [min, Math.min(max, possible)] : [needed, possible];
  }

  /** The upper bound of AMDGPUSubtarget::getOccupancyWithWorkGroupSizes. */
  getMaxWaves(usedBytes: number): number {
    const { behaviours } = this.#configuration;
    const byLds = Math.floor(this.#ldsBytes / Math.max(usedBytes, 1));
    if (byLds === 0) return 1;
    const slots = this.#resources.wavesPerSimd * this.#simdCount;
    const barriers = 16 * this.#computeUnitCount;
    const countWorkgroups = (waves: number) =>
      Math.min(byLds, waves === 1 ? slots : Math.min(Math.floor(slots / waves), barriers));
    const large = this.#getWavesPerWorkgroup(this.workgroupSizes[1]);
    const small =
      behaviours.occupancy === "largest-workgroup" ? large : this.#getWavesPerWorkgroup(this.workgroupSizes[0]);
    const workgroups = countWorkgroups(small);
    // Unless the largest workgroup size fills more slots, uses the largest size at which `workgroups` still fit.
    const expandedWaves = Math.min(Math.floor(slots / workgroups), large);
    const largeWorkgroupWaves = large * countWorkgroups(large);
    const waves = largeWorkgroupWaves >= small * workgroups ? largeWorkgroupWaves : expandedWaves * workgroups;
    return Math.min(Math.ceil(waves / this.#simdCount), this.#resources.wavesPerSimd);
  }
}
