export const LDS_STRATEGIES = ["hybrid", "module", "table", "kernel"] as const;
export type LdsStrategy = (typeof LDS_STRATEGIES)[number];

/** The pass's flags, and the release-dependent behaviours that it reads from the target's release table. */
export interface LdsOptions {
  /** `-amdgpu-lower-module-lds-strategy` */
  readonly strategy: LdsStrategy;
  /** `-amdgpu-super-align-lds-globals` */
  readonly superAlign: boolean;
  /** Whether LLVM's verifier runs on the result: true in `opt` and at the end of LTO, false in the linker's codegen. */
  readonly verified: boolean;
  readonly ldsReachability: "shallow" | "transitive";
  readonly ldsHybridRule: "subset" | "equal";
  readonly ldsRerun: "fatal" | "skip";
  readonly ldsRerunExemptsDynamic: boolean;
  readonly ldsRerunSuperAligns: boolean;
  readonly ldsEmptyDefinition: "static" | "dynamic";
  readonly ldsDynamicNeedsKernelId: boolean;
  readonly ldsNoaliasMerge: "intersect" | "union";
  readonly ldsSharesExpandedConstants: boolean;
  readonly ldsTablesHoldPointers: boolean;
  readonly softwareLds: "none" | "sanitized-kernels" | "all-kernels";
  readonly fatalErrorWording: "capital" | "lower-case";
}
