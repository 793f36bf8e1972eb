import { type Release, RELEASES } from "@lto-sim/ir";

/**
 * The table of named behaviours: every difference between LLVM releases that lto-sim simulates.
 * No other file compares release numbers. Passes and splitters receive the rows that they need as options.
 */

type BehaviourValue = string | number | boolean;

interface BehaviourRow<Value extends BehaviourValue> {
  readonly description: string;
  /** All valid values, including those that existed only between two releases. */
  readonly values: readonly Value[];
  /** The value in the oldest release, and in each later one that changed it. */
  readonly since: { readonly 18: Value } & { readonly [Later in Release]?: Value };
}

function defineChoice<const Value extends BehaviourValue>(
  description: string,
  values: readonly Value[],
  since: BehaviourRow<NoInfer<Value>>["since"],
): BehaviourRow<Value> {
  return { description, values, since };
}

function defineFlag(description: string, since: BehaviourRow<boolean>["since"]): BehaviourRow<boolean> {
  return { description, values: [true, false], since };
}

const ROWS = {
  ldsReachability: defineChoice(
    "How far LDS lowering follows an unknown call; shallow misses what address-taken functions call (PR 124089)",
    ["shallow", "transitive"],
    { 18: "shallow", 20: "transitive" },
  ),
  ldsHybridRule: defineChoice(
    "A variable joins the module struct when its kernels are a subset of, or equal to, the root's (PR 161464)",
    ["subset", "equal"],
    { 18: "subset", 22: "equal" },
  ),
  ldsRerun: defineChoice(
    "What LDS lowering does with variables that already have an address: stop the link, or skip them (PR 81729)",
    ["fatal", "skip"],
    { 18: "fatal", 19: "skip" },
  ),
  ldsRerunExemptsDynamic: defineFlag(
    "Dynamic LDS used directly by a kernel may coexist with absolute variables (PR 96038)",
    {
      18: false,
      19: true,
    },
  ),
  ldsRerunSuperAligns: defineFlag("A second run raises the alignment of variables that already have an address", {
    18: true,
    20: false,
  }),
  ldsEmptyDefinition: defineChoice("What an LDS variable of size 0 with an initializer is", ["static", "dynamic"], {
    18: "static",
    19: "dynamic",
  }),
  ldsDynamicNeedsKernelId: defineFlag("Kernels numbered only for dynamic LDS lose amdgpu-no-lds-kernel-id too", {
    18: false,
    20: true,
  }),
  ldsNoaliasMerge: defineChoice(
    "How LDS lowering merges its !noalias scopes with those of another domain",
    ["intersect", "union"],
    { 18: "intersect", 21: "union" },
  ),
  ldsSharesExpandedConstants: defineFlag(
    "LDS lowering reuses a constant that it turned into an instruction in the block",
    {
      18: false,
      22: true,
    },
  ),
  ldsTablesHoldPointers: defineFlag("The lookup tables of LDS lowering hold pointers, not i32 offsets", {
    18: false,
    23: true,
  }),
  ldsAtEndOfLto: defineFlag("LDS lowering is registered at the end of full LTO as well as at codegen (PR 85626)", {
    18: false,
    19: true,
  }),
  execSyncAtEndOfLto: defineFlag(
    "amdgpu-lower-exec-sync runs at the end of full LTO, and applies the re-run rule too",
    {
      18: false,
      22: true,
    },
  ),
  fullLinkInternalizes: defineFlag("-amdgpu-internalize-symbols takes effect at the end of full LTO", {
    18: false,
    20: true,
  }),
  promotesUnmodifiedArguments: defineFlag("Argument promotion assumes that no call modifies an alloca passed to it", {
    18: false,
    20: true,
  }),
  promotesArgumentsEarly: defineFlag("Full LTO promotes arguments and runs SROA before it propagates constants", {
    18: false,
    20: true,
  }),
  infersParameterRanges: defineFlag("IPSCCP adds range and nonnull to parameters, for later passes", {
    18: false,
    20: true,
  }),
  foldsWavefrontSize: defineFlag("InstCombine replaces llvm.amdgcn.wavefrontsize by a constant", {
    18: false,
    20: true,
  }),
  fullLinkRunsCgsccCallbacks: defineFlag(
    "Full LTO promotes private arrays to vectors after the inliner, as ThinLTO does",
    { 18: false, 23: true },
  ),
  lastCallBonusIsScaled: defineFlag("The inliner's bonus for the only call to a local function is 165000, not 15000", {
    18: false,
    20: true,
  }),
  splitter: defineChoice(
    "The splitter behind --lto-partitions: by a hash of names, AMDGPU's greedy one, or AMDGPU's search",
    ["generic", "greedy", "search"],
    { 18: "generic", 19: "greedy", 20: "search" },
  ),
  splitterDropsEmptyPartitions: defineFlag("Partitions without functions are not written (PR 135761)", {
    18: false,
    21: true,
  }),
  genericSplitterSortsSets: defineFlag("The generic splitter assigns the largest comdat or alias set first", {
    18: true,
    21: false,
  }),
  costsPackedIntrinsicsByRate: defineFlag(
    "Code size: fma, copysign, abs and saturating add/sub cost by instruction rate",
    {
      18: false,
      20: true,
    },
  ),
  costsIntegerIntrinsicsByAction: defineFlag("Code size: min, max and checked arithmetic may be single instructions", {
    18: false,
    20: true,
  }),
  costsDoubleIntrinsicsByName: defineFlag("Code size: round and copysign of a double cost as they do for other types", {
    18: false,
    21: true,
  }),
  costsFunnelShiftsByMask: defineFlag("Code size: a funnel shift reduces its amount with a mask, not a remainder", {
    18: false,
    21: true,
  }),
  costsComparisonsByType: defineFlag("Code size: a comparison or select costs by its type, not always 1", {
    18: false,
    22: true,
  }),
  costsPreloadsAsFree: defineFlag("Code size: work-item ids and other preloaded values are free", {
    18: false,
    21: true,
  }),
  costsBytesByRegister: defineFlag("Code size: vectors of i8 are loaded, stored and shuffled a register at a time", {
    18: false,
    21: true,
  }),
  costsMinimumNumber: defineChoice(
    "Code size: minimumnum and maximumnum cost as unknown intrinsics, as they are lowered, or three instructions",
    ["unknown", "lowered", "three"],
    { 18: "unknown", 20: "lowered", 21: "three" },
  ),
  costsExponentsByAction: defineFlag("Code size: ldexp costs as it is lowered, and frexp counts both of its results", {
    18: false,
    21: true,
  }),
  costsThreeWayComparisons: defineFlag("Code size: scmp and ucmp cost the instructions that they expand to", {
    18: false,
    20: true,
  }),
  costsNegativeScalarOffsets: defineFlag("Code size: a negative offset into constant memory needs an instruction", {
    18: false,
    19: true,
  }),
  costsThreeBytesAsSimple: defineFlag("Code size: a load can extend to three bytes for free", { 18: false, 19: true }),
  costsMaskedLanesAsBranches: defineFlag("Code size: each lane of a masked load or store costs a conditional branch", {
    18: false,
    19: true,
  }),
  costsBfloatNegationAsFree: defineFlag("Code size: negating a bfloat is free", { 18: false, 19: true }),
  costsShuffleKinds: defineChoice(
    "Code size: shuffle kinds recognized: basic; also padded and packed; also any splat; also insertions first",
    ["basic", "padded", "splats", "insertions"],
    { 18: "basic", 19: "padded", 20: "splats", 21: "insertions" },
  ),
  costsBfloatByLane: defineFlag("Code size: arithmetic on bfloat vectors costs by their length", {
    18: false,
    22: true,
  }),
  costsShufflesByRegister: defineFlag("Code size: a shuffle of small elements counts only the registers that change", {
    18: false,
    22: true,
  }),
  costsMathByExpansion: defineFlag("Code size: exp, log, sqrt, sin and cos cost the instructions that they expand to", {
    18: false,
    23: true,
  }),
  costsConstantFunnelShifts: defineFlag("Code size: a funnel shift by a constant is two shifts and an or", {
    18: false,
    23: true,
  }),
  costsSmallElementsByIndex: defineFlag(
    "Code size: a variable index costs 2 for small elements too, and extracting from whole registers of i8 is free",
    { 18: false, 23: true },
  ),
  costsFloatMinimumByLane: defineFlag("Code size: minimumnum and maximumnum of float vectors are not packed", {
    18: false,
    23: true,
  }),
  costsMoreOperationsAsNative: defineFlag(
    "Code size: 64-bit carries, saturating conversions and 16-bit vector sin and cos are not expanded",
    { 18: false, 23: true },
  ),
  splitterKeepsAliasesWithTargets: defineFlag("An alias is defined in the partition of its target only (PR 187295)", {
    18: false,
    23: true,
  }),
  thinKeepsLosingCopies: defineFlag(
    "Under -force-import-all, every ThinLTO module emits its own copy of a weak definition",
    {
      18: false,
      21: true,
    },
  ),
  hipDriver: defineChoice("The offload driver that clang uses for HIP by default", ["old", "new"], {
    18: "old",
    23: "new",
  }),
  hipDriverPartitions: defineChoice("The partition count that clang passes to a HIP link", [1, 8], {
    18: 1,
    21: 8,
    23: 1,
  }),
  oldDriverSplitsGpuLists: defineFlag("The old HIP driver takes every GPU of --offload-arch=A,B, not only the first", {
    18: true,
    21: false,
    22: true,
  }),
  wrapperArchives: defineChoice(
    "The archive members that clang-linker-wrapper links: the needed ones, also all for an --offload-arch, or all",
    ["needed", "requested", "all"],
    { 18: "needed", 21: "requested", 22: "all" },
  ),
  wrapperMergesTargetIds: defineFlag(
    "clang-linker-wrapper starts no link for a target ID that a more specific one covers",
    { 18: false, 23: true },
  ),
  thinOpenMpInternalizes: defineFlag("clang passes -amdgpu-internalize-symbols to a ThinLTO link of OpenMP", {
    18: false,
    21: true,
  }),
  thinImportsBecomeLocal: defineFlag("clang passes -avail-extern-to-local to a ThinLTO link", { 18: false, 20: true }),
  thinImportedLdsBecomesLocal: defineFlag("clang passes -avail-extern-gv-in-addrspace-to-local=3 to a ThinLTO link", {
    18: false,
    21: true,
  }),
  gfx125LdsLimit: defineChoice("Bytes of LDS that a kernel may have on gfx1250 and gfx1251", [65536, 327680], {
    18: 65536,
    22: 327680,
  }),
  fatalErrorWording: defineChoice("The first letter of LDS lowering's fatal errors", ["capital", "lower-case"], {
    18: "capital",
    21: "lower-case",
  }),
  allocaVectors: defineChoice(
    "Allocas promoted to vectors: flat arrays of up to 16 elements, or also nested ones of up to 16 or 32 registers",
    ["16-elements", "16-registers", "32-registers"],
    { 18: "16-elements", 21: "16-registers", 22: "32-registers" },
  ),
  annotatedKernelsBecomePtx: defineFlag(
    "A kernel listed in !nvvm.annotations becomes a ptx_kernel in a partition or ThinLTO",
    {
      18: false,
      21: true,
    },
  ),
  movesPassedAllocas: defineFlag(
    "Promote-alloca moves a private array whose flat address is passed on but not captured",
    {
      18: true,
      20: false,
    },
  ),
  unmovableAllocasSpendLds: defineFlag(
    "A private array that cannot move to LDS still consumes promote-alloca's budget",
    {
      18: true,
      22: false,
    },
  ),
  allocasShareRegisters: defineFlag("A kernel's private arrays share one register budget, in order of use count", {
    18: false,
    19: true,
  }),
  occupancy: defineChoice(
    "What decides how much LDS promote-alloca may add: the largest workgroup, any size, or that and the LDS in use",
    ["largest-workgroup", "any-workgroup", "bounded-by-lds"],
    { 18: "largest-workgroup", 20: "any-workgroup", 21: "bounded-by-lds" },
  ),
  openMpParallelEntry: defineChoice(
    "The call of the OpenMP runtime that openmp-opt treats as the start of a parallel region",
    ["__kmpc_parallel_51", "__kmpc_parallel_60"],
    { 18: "__kmpc_parallel_51", 22: "__kmpc_parallel_60" },
  ),
  addressTestsCapture: defineFlag("A pointer passed to llvm.amdgcn.is.shared or is.private counts as captured", {
    18: false,
    21: true,
  }),
  inlinerFoldsImpliedComparisons: defineFlag("The inliner folds a comparison implied by the branch into its block", {
    18: false,
    19: true,
  }),
  crashesOnUnvisitedFunctions: defineFlag("Codegen crashes on a local function without callers, which -O0 retains", {
    18: true,
    20: false,
  }),
  crashingAtomicBits: defineChoice(
    "Codegen crashes on a uniform atomic of at most this many bits, if it optimizes and the result is used",
    [16, 8, 0],
    { 18: 16, 19: 8, 21: 0 },
  ),
  softwareLds: defineChoice(
    "Which kernels' LDS moves to global memory under AddressSanitizer",
    ["none", "sanitized-kernels", "all-kernels"],
    { 18: "none", 20: "sanitized-kernels", 21: "all-kernels" },
  ),
  stdparPasses: defineChoice(
    "What --hipstdpar does in the link: nothing, remove host code, or also forward math and define host variables",
    ["none", "selection", "all"],
    { 18: "none", 21: "selection", 22: "all" },
  ),
  defaultCodeObjectVersion: defineChoice("The code object version of a module that requests none", [500, 600], {
    18: 500,
    21: 600,
  }),
  rejectsUnknownCodeObjectVersions: defineFlag("A code object version other than 4, 5 and 6 is an error", {
    18: false,
    19: true,
  }),
  rejectsBothWavefrontSizes: defineFlag("A function with both wavefront sizes is an error", { 18: false, 19: true }),
  removesUnsupportedWave64: defineFlag("Codegen removes a wave64 function on gfx1250 and gfx1251", {
    18: false,
    22: true,
  }),
  occupancyRoundsLds: defineFlag("Occupancy counts LDS in whole allocation blocks", { 18: false, 23: true }),
  specializesIndirectCalls: defineFlag("AMDGPU's attributor makes a call with up to three known targets direct", {
    18: false,
    20: true,
  }),
  preloadIsModulePass: defineFlag("Kernarg preloading is a pass of its own (PR 130434)", { 18: false, 21: true }),
  preloadReportsReplacedKernels: defineFlag(
    "Kernarg preloading invalidates analyses when it replaces a kernel (PR 154645)",
    {
      18: false,
      22: true,
    },
  ),
};

export type Behaviours = { readonly [Key in keyof typeof ROWS]: (typeof ROWS)[Key]["values"][number] };

/** One row of the table, with the `name` that `--behaviour NAME=VALUE` accepts. */
export interface BehaviourDescription {
  readonly key: keyof Behaviours;
  readonly name: string;
  readonly description: string;
  readonly values: readonly BehaviourValue[];
}

export function describeBehaviours(): BehaviourDescription[] {
  return Object.entries(ROWS).map(([key, { description, values }]) => ({
    key: key as keyof Behaviours,
    name: key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
    description,
    values,
  }));
}

export function getBehaviours(release: Release, overrides: Partial<Behaviours> = {}): Behaviours {
  const entries = Object.entries(ROWS).map(([key, { since }]) => {
    const lastChange = RELEASES.findLast((earlier) => earlier <= release && earlier in since) ?? RELEASES[0];
    return [key, since[lastChange]];
  });
  return { ...(Object.fromEntries(entries) as Behaviours), ...overrides };
}
