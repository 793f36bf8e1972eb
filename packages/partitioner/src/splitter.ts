import type { DefinedFunction, Global, GlobalAlias, GlobalVariable, Module } from "@lto-sim/ir";

/** Returns a non-negative cost: code size for LLVM's splitters, and seconds for the balanced splitter. */
export type CostFunction = (fn: DefinedFunction) => number;

/** Analyses `module` without modifying it. The target supplies the cost function and the options. */
export type Splitter = (module: Module) => Split;

/** The analysis that is independent of the partition count, so that a sweep over counts computes it once. */
export interface Split {
  readonly groups: readonly Group[];
  /** Returns the cost of each group, including its transitive callees, under `getCost`. */
  computeGroupCosts(getCost: CostFunction): number[];
  /** Returns the entries of the group with index `group`, and their transitive callees. */
  listGroupFunctions(group: number): readonly DefinedFunction[];
  proposeSplit(count: number): SplitProposal;
}

/**
 * Entry points that share a partition for every partition count. An entry point is a kernel or an uncalled function.
 */
export interface Group {
  readonly entries: readonly DefinedFunction[];
  /** Together, these dependencies connect all of `entries`. */
  readonly nonCopyableDependencies: readonly NonCopyableDependency[];
}

/** The reason why a function can be defined in only one partition. */
export type NonCopyableReason =
  | { readonly kind: "kernel" | "exported" | "nobuiltin" | "comdat" }
  | { readonly kind: "address-taken"; readonly takenBy: Global };

/** Entry points that must share a partition because they all depend on one non-copyable function. */
export interface NonCopyableDependency {
  readonly dependency: DefinedFunction;
  readonly reason: NonCopyableReason;
  /** Set if `dependency` is needed only as a possible target of the indirect calls in these functions. */
  readonly indirectCallers?: readonly DefinedFunction[];
  readonly entries: readonly DefinedFunction[];
}

/** The partition index of a global that is copied into each partition that uses it. */
export const COPY_TO_USERS = -1;
/** The partition index of an alias that is defined in each partition that defines its target. */
export const COPY_WITH_TARGET = -2;

export interface SplitProposal {
  /** The module with shared local symbols externalized. The functions in the other fields belong to it. */
  readonly module: Module;
  readonly groups: readonly Group[];
  /** The functions that each partition defines. */
  readonly partitions: readonly (readonly DefinedFunction[])[];
  /** The functions that `module` defines but no partition does. */
  readonly dropped: readonly DefinedFunction[];
  /** Returns the index of the partition that defines `global`, `COPY_TO_USERS` or `COPY_WITH_TARGET`. */
  getPartitionIndex(global: GlobalVariable | GlobalAlias): number;
  /** Whether an exported function in several partitions gets local linkage in all but the first. */
  readonly localizesCopies?: boolean;
  /** Set if the search exceeded its branch limit; the proposal is then the best of the explored branches. */
  readonly isTruncated?: boolean;
  /**
   * The estimated number of function visits in LLVM's search, which recomputes every partition's cost after each step.
   */
  readonly searchSteps?: number;
}

export function findUnassignedFunctions(module: Module, partitions: SplitProposal["partitions"]): DefinedFunction[] {
  const isAssigned = new Uint8Array(module.context.symbols.count);
  for (const functions of partitions) for (const { symbol } of functions) isAssigned[symbol] = 1;
  return module.getDefinedFunctions().filter(({ symbol }) => !isAssigned[symbol]);
}
