// The resources of the kernels in the actual code object.
import { type Configuration, getLdsOccupancy, getRegisterOccupancy } from "@lto-sim/amdgpu-target";
import { isKernel, type Module, readKernelMetadata, toText } from "@lto-sim/ir";

export interface KernelResources {
  readonly name: string;
  readonly ldsBytes: number;
  /** Includes `agprs`. */
  readonly vgprs: number;
  readonly agprs: number;
  readonly sgprs: number;
  readonly vgprSpills: number;
  readonly sgprSpills: number;
  /** `.private_segment_fixed_size` */
  readonly scratchBytes: number;
  readonly dynamicStack: boolean;
  /** The waves per SIMD that its registers and static LDS allow. Absent for a kernel that codegen created. */
  readonly occupancy?: number;
}

export function readKernelResources(
  codeObject: Uint8Array,
  inputs: readonly Module[],
  configuration: Configuration,
): KernelResources[] {
  const definitions = inputs.flatMap((module) => module.getDefinedFunctions().filter(isKernel));
  const definitionsByName = new Map(definitions.map((fn) => [toText(fn.name), fn]));
  return Array.from(readKernelMetadata(codeObject), ([name, metadata]) => {
    const { ".group_segment_fixed_size": ldsBytes, ".vgpr_count": vgprs, ".sgpr_count": sgprs } = metadata;
    const fn = definitionsByName.get(name);
    return {
      name,
      ldsBytes,
      vgprs,
      agprs: metadata[".agpr_count"] ?? 0,
      sgprs,
      vgprSpills: metadata[".vgpr_spill_count"] ?? 0,
      sgprSpills: metadata[".sgpr_spill_count"] ?? 0,
      scratchBytes: metadata[".private_segment_fixed_size"],
      dynamicStack: metadata[".uses_dynamic_stack"] ?? false,
      occupancy:
        fn &&
        Math.min(getLdsOccupancy(fn, ldsBytes, configuration), getRegisterOccupancy(fn, vgprs, sgprs, configuration)),
    };
  });
}
