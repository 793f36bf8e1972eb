// The part of the option table that the simulation reads. api/src/options/table.ts adds the other options.
import { AddressSpace, DEFAULT_RELEASE, OPTIMIZATION_LEVELS, RELEASES } from "@lto-sim/ir";
import { LDS_STRATEGIES } from "@lto-sim/lds-pass";
import { LTO_MODES } from "@lto-sim/lto-driver";
import {
  getDefaultValues,
  LINK_COMMANDS,
  type OptionTable,
  PASS_COMMANDS,
  PLACEMENT_COMMANDS,
  type ResolvedValues,
} from "./option-descriptor.ts";

export const PLACEMENTS = ["both", "lto-last", "codegen"] as const;
/** The pipeline positions at which LowerModuleLDS is registered. */
export type Placement = (typeof PLACEMENTS)[number];

const SPLIT_TUNING_OPTIONS = {
  maxDepth: { type: "integer", llvm: { name: "amdgpu-module-splitting-max-depth" } },
  largeThreshold: { type: "decimal", llvm: { name: "amdgpu-module-splitting-large-threshold" } },
  mergeThreshold: { type: "decimal", llvm: { name: "amdgpu-module-splitting-merge-threshold" } },
  externalizeGlobals: {
    type: "boolean",
    llvm: { name: "amdgpu-module-splitting-no-externalize-globals", isInverted: true, default: true },
  },
  externalizeAddressTaken: {
    type: "boolean",
    llvm: { name: "amdgpu-module-splitting-no-externalize-address-taken", isInverted: true, default: true },
  },
} as const satisfies OptionTable;

const IMPORT_TUNING_OPTIONS = {
  instructionLimit: { type: "integer", llvm: { name: "import-instr-limit" } },
  forceImportAll: { type: "boolean", llvm: { name: "force-import-all", default: false, isThinOnly: true } },
  functionsBecomeLocal: { type: "boolean", llvm: { name: "avail-extern-to-local", default: false, isThinOnly: true } },
  ldsBecomesLocal: {
    type: "boolean",
    llvm: {
      name: "avail-extern-gv-in-addrspace-to-local",
      trueValue: AddressSpace.Local,
      default: false,
      isThinOnly: true,
    },
  },
} as const satisfies OptionTable;

export const SETTING_OPTIONS = {
  optimization: {
    type: OPTIMIZATION_LEVELS,
    default: 2,
    flag: {
      name: "O",
      group: "The link:",
      commands: [...LINK_COMMANDS, "calibrate", "split"],
      description: "Level of the optimizer and of codegen, as in -O3",
      defaultDescription: "the command's; 0 for -O0 objects; 2",
      helpOverrides: { split: { description: "Level of codegen, written -O3", defaultDescription: "2" } },
    },
  },
  /** Default: `optimization`. */
  codegenOptimization: { type: OPTIMIZATION_LEVELS },
  partitions: {
    type: "integer",
    default: 1,
    flag: {
      name: "partitions",
      group: "The link:",
      commands: ["link", "explain", "verify", "split", "run"],
      description: "Number of partitions; also spelled --lto-partitions=N",
      defaultDescription: "as the driver; 1",
      helpOverrides: { split: { description: "Number of partitions; also spelled -j N", defaultDescription: "1" } },
    },
  },
  /** Default: the GPU that the inputs name, or else `DEFAULT_GPU`. */
  gpu: {
    type: "string",
    flag: {
      name: "mcpu",
      group: "The link:",
      commands: [...PASS_COMMANDS, "calibrate", "split"],
      description: "The GPU, such as gfx942 or gfx90a:xnack+",
      defaultDescription: "each one in the inputs",
    },
  },
  /** Default: the mode that each input was compiled for. */
  lto: {
    type: LTO_MODES,
    flag: {
      name: "lto",
      group: "The link:",
      commands: LINK_COMMANDS,
      description: "LTO mode",
      defaultDescription: "as compiled",
      helpOverrides: { compare: { description: "Compare only this LTO mode", defaultDescription: "both" } },
    },
  },
  release: {
    type: RELEASES,
    default: DEFAULT_RELEASE,
    flag: {
      name: "llvm",
      group: "The link:",
      commands: [...PASS_COMMANDS, "calibrate", "split"],
      description: "The LLVM release to simulate",
      defaultDescription: "the command's or the inputs'",
      helpOverrides: { opt: { defaultDescription: "the latest" }, split: { defaultDescription: "the latest" } },
    },
  },
  behaviours: {
    type: "behaviours",
    default: {},
    flag: {
      name: "behaviour",
      group: "The link:",
      commands: [...PASS_COMMANDS, "split"],
      description: "NAME=VALUE overrides one difference between releases; may be repeated",
    },
  },
  internalize: {
    type: "boolean",
    default: true,
    llvm: { name: "amdgpu-internalize-symbols", default: false },
    flag: {
      name: "internalize",
      group: "The link:",
      commands: LINK_COMMANDS,
      description: "As -amdgpu-internalize-symbols; --no-internalize disables it",
      defaultDescription: "as the inputs' driver",
    },
  },
  kernargPreload: {
    type: "boolean",
    default: true,
    llvm: { name: "amdgpu-kernarg-preload", default: true },
    flag: {
      name: "kernarg-preload",
      group: "The link:",
      commands: PASS_COMMANDS,
      description: "--no-kernarg-preload disables kernel argument preloading",
    },
  },
  kernargPreloadCount: { type: "integer", default: 0, llvm: { name: "amdgpu-kernarg-preload-count", default: 0 } },
  /** Default: the splitter of the release. */
  splitter: {
    type: ["amdgpu", "generic", "balanced"],
    flag: {
      name: "splitter",
      group: "The link:",
      commands: [...LINK_COMMANDS, "split"],
      description: "The partitioning algorithm",
      defaultDescription: "the release's",
    },
  },
  splitTuning: { type: SPLIT_TUNING_OPTIONS, default: {} },
  /** The ThinLTO flags. Default: the values that the simulated release's clang passes. */
  importTuning: { type: IMPORT_TUNING_OPTIONS, default: {} },
  /** What clang's `--hipstdpar` passes to the link. */
  hipStdPar: { type: "boolean", default: false, llvm: { name: "amdgpu-enable-hipstdpar", default: false } },
  /** The linker has its own `--lto=` flag, which requires bitcode from `-funified-lto`. */
  requiresUnifiedLto: { type: "boolean", default: false },
  allowUndefined: { type: "boolean", default: false },
  allowMultipleDefinition: { type: "boolean", default: false },
  placement: {
    type: PLACEMENTS,
    default: "both",
    flag: {
      name: "lds-placement",
      group: "LDS:",
      commands: PLACEMENT_COMMANDS,
      description: "Where LowerModuleLDS runs",
    },
  },
  ldsStrategy: {
    type: LDS_STRATEGIES,
    default: "hybrid",
    llvm: { name: "amdgpu-lower-module-lds-strategy", default: "hybrid" },
    flag: {
      name: "lds-strategy",
      group: "LDS:",
      commands: PASS_COMMANDS,
      description: "How LowerModuleLDS allocates variables",
    },
  },
  superAlignLds: { type: "boolean", default: true, llvm: { name: "amdgpu-super-align-lds-globals", default: true } },
  promoteAlloca: {
    type: "boolean",
    default: true,
    llvm: { name: "disable-promote-alloca-to-lds", isInverted: true, default: true },
    flag: {
      name: "promote-alloca",
      group: "LDS:",
      commands: LINK_COMMANDS,
      description: "--no-promote-alloca keeps private arrays out of LDS",
    },
  },
  ldsBudget: {
    type: "bytes",
    functions: ["link", "compare"],
    flag: {
      name: "lds-budget",
      group: "Checks:",
      commands: ["link", "explain", "compare", "verify", "split", "run"],
      description: "Fail when a kernel needs more bytes of LDS, such as 32768 or 32K",
    },
  },
  dynamicLds: {
    type: "kernelBytes",
    default: [],
    flag: {
      name: "dynamic-lds",
      group: "Checks:",
      commands: LINK_COMMANDS,
      description: "[KERNEL=]BYTES of LDS that is sized at launch; may be repeated",
    },
  },
  expensiveChecks: {
    type: "boolean",
    default: false,
    llvm: { name: "verify-analysis-invalidation", default: false },
    flag: {
      name: "expensive-checks",
      group: "Checks:",
      commands: PASS_COMMANDS,
      description: "Check that each pass reports what it changed",
    },
  },
  /** The core count that predicted times assume. */
  cores: {
    type: "integer",
    default: 1,
    flag: {
      name: "cores",
      group: "This machine:",
      commands: [...LINK_COMMANDS, "split"],
      description: "Cores for predicted times",
      defaultDescription: "this machine's",
    },
  },
  /** `bench` recommends no partition count whose link needs more memory. */
  memoryBytes: {
    type: "bytes",
    flag: {
      name: "memory",
      group: "This machine:",
      commands: ["bench"],
      description: "Memory available to the linker, such as 32G",
      defaultDescription: "this machine's",
    },
  },
  /** The ratio of this machine's link time to the reference machine's. Undefined without a calibration. */
  timeScale: { type: "scale" },
} as const satisfies OptionTable;

export const SETTING_SOURCES = ["option", "command", "driver", "producer", "default"] as const;
export type SettingSource = (typeof SETTING_SOURCES)[number];
/** Where each setting that the real build decides came from. */
export type SettingSources = Readonly<Record<"llvm" | "optimization" | "partitions" | "internalize", SettingSource>>;

/** Everything that a link depends on, besides its inputs. */
export interface Settings extends ResolvedValues<typeof SETTING_OPTIONS> {
  readonly sources?: SettingSources | undefined;
}

export const DEFAULT_SETTINGS: Settings = getDefaultValues(SETTING_OPTIONS);
