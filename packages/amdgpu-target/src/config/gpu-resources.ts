import type { Gpu } from "./gpus.ts";

/** The registers and wave slots of a GPU, from AMDGPUBaseInfo. */
export interface GpuResources {
  readonly wavesPerSimd: number;
  /** Per SIMD, at the GPU's default wavefront size. */
  readonly vectorRegisters: { readonly total: number; readonly granule: number; readonly addressable: number };
  /**
   * True if a workgroup uses two compute units and their LDS (WGP mode), unless the kernel has the `cumode` feature.
   */
  readonly hasWgpMode: boolean;
  /** The number of user SGPRs, which the hardware initializes before a kernel starts. */
  readonly userRegisters: number;
  /** True if some user SGPRs are reserved for addressing the kernel's scratch memory. */
  readonly needsScratchSetup: boolean;
}

const GCN: GpuResources = {
  wavesPerSimd: 10,
  vectorRegisters: { total: 256, granule: 4, addressable: 256 },
  hasWgpMode: false,
  userRegisters: 16,
  needsScratchSetup: true,
};
const CDNA: GpuResources = { ...GCN, wavesPerSimd: 8, vectorRegisters: { total: 512, granule: 8, addressable: 512 } };
const RDNA: GpuResources = {
  ...GCN,
  wavesPerSimd: 16,
  vectorRegisters: { total: 1024, granule: 16, addressable: 256 },
  hasWgpMode: true,
};

/** The first matching pattern applies. */
const RESOURCES_BY_NAME: readonly (readonly [RegExp, GpuResources])[] = [
  [/^gfx90a/, CDNA],
  [/^gfx9(4|5|-4)/, { ...CDNA, needsScratchSetup: false }],
  [/^gfx10-?1/, { ...RDNA, wavesPerSimd: 20, vectorRegisters: { ...RDNA.vectorRegisters, granule: 8 } }],
  [/^gfx1(100|101|151|200|201)/, { ...RDNA, vectorRegisters: { total: 1536, granule: 24, addressable: 256 } }],
  [
    /^gfx12-?5/,
    {
      ...RDNA,
      vectorRegisters: { ...RDNA.vectorRegisters, addressable: 1024 },
      hasWgpMode: false,
      userRegisters: 32,
      needsScratchSetup: false,
    },
  ],
  [/^gfx1/, RDNA],
];

export function getGpuResources({ name }: Gpu): GpuResources {
  return RESOURCES_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? GCN;
}

export const MAX_WORKGROUP_SIZE = 1024;
