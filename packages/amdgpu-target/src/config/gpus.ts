import type { Behaviours } from "./behaviours.ts";

/** The GPU to assume when neither the inputs nor the options specify one. */
export const DEFAULT_GPU = "gfx90a";

/** LLVM's data layout for an AMDGCN module that specifies none. */
export const DEFAULT_DATA_LAYOUT =
  "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-" +
  "p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-" +
  "v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

export interface Gpu {
  readonly name: string;
  /** The instruction set: 6 for gfx600, 9 for gfx90a, 11 for gfx1100. */
  readonly generation: number;
  /** The default size. From generation 10, a function may request the other one. */
  readonly wavefrontSize: 32 | 64;
  /** The maximum LDS size of one kernel, in bytes. */
  readonly ldsLimit: number;
  readonly preloadsKernelArguments: boolean;
  /** Set if the simulated release does not know `name`. The other fields are then those of its generic processor. */
  readonly isUnrecognized?: boolean;
}

interface GpuFamily {
  readonly generation: number;
  readonly members: string;
  readonly ldsLimit?: number | ((behaviours: Behaviours) => number);
  readonly preloadsKernelArguments?: true;
}

const DEFAULT_LDS_LIMIT = 65536;

const GPU_FAMILIES: readonly GpuFamily[] = [
  { generation: 6, members: "gfx600 gfx601 gfx602 tahiti pitcairn verde hainan oland", ldsLimit: 32768 },
  { generation: 7, members: "generic generic-hsa", ldsLimit: 32768 },
  { generation: 7, members: "gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 kaveri hawaii kabini mullins bonaire" },
  { generation: 8, members: "gfx801 gfx802 gfx803 gfx805 gfx810" },
  { generation: 8, members: "carrizo iceland tonga fiji polaris10 polaris11 tongapro stoney" },
  { generation: 9, members: "gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90c gfx9-generic" },
  { generation: 9, members: "gfx90a gfx940 gfx941 gfx942 gfx9-4-generic", preloadsKernelArguments: true },
  { generation: 9, members: "gfx950", ldsLimit: 163840, preloadsKernelArguments: true },
  { generation: 10, members: "gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic" },
  { generation: 10, members: "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic" },
  { generation: 11, members: "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx11-generic" },
  { generation: 11, members: "gfx1154 gfx1170 gfx1171 gfx1172 gfx11-7-generic" },
  { generation: 12, members: "gfx1200 gfx1201 gfx12-generic" },
  { generation: 13, members: "gfx1310 gfx13-generic" },
  {
    generation: 12,
    members: "gfx1250 gfx1251 gfx12-5-generic",
    ldsLimit: (behaviours) => behaviours.gfx125LdsLimit,
    preloadsKernelArguments: true,
  },
];

export function listGpuNames(): string[] {
  return GPU_FAMILIES.flatMap((family) => family.members.split(" "));
}

/** `targetId` is a processor name or a full target ID such as `gfx942:xnack+`. */
export function findGpu(targetId: string, behaviours: Behaviours): Gpu | undefined {
  const [name = ""] = targetId.split(":");
  const family = GPU_FAMILIES.find(({ members }) => members.split(" ").includes(name));
  if (!family) return undefined;
  const { generation, ldsLimit = DEFAULT_LDS_LIMIT, preloadsKernelArguments = false } = family;
  return {
    name,
    generation,
    wavefrontSize: generation >= 10 ? 32 : 64,
    ldsLimit: typeof ldsLimit === "number" ? ldsLimit : ldsLimit(behaviours),
    preloadsKernelArguments,
  };
}

export const TARGET_ID_FEATURES = ["xnack", "sramecc"] as const;

const TARGET_ID_SUPPORT = {
  xnack: /^(gfx(801|810|9|10-?1|12-?5)|carrizo|stoney)/,
  sramecc: /^gfx(90[68a]|9-?4|95|12-?5)/,
};

/** The features that a target ID of `gpu` may turn on or off. */
export function getTargetIdFeatures({ name }: Gpu): string[] {
  return TARGET_ID_FEATURES.filter((feature) => TARGET_ID_SUPPORT[feature].test(name));
}

/** Converts the features of a target ID to a value of `-mattr`: `gfx90a:xnack+` gives `+xnack`. */
export function formatTargetFeatures(targetId = ""): string {
  return targetId
    .split(":")
    .slice(1)
    .map((feature) => feature.slice(-1) + feature.slice(0, -1))
    .join(",");
}
