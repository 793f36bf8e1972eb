/**
 * Assigns an address to every variable without modifying the module. A non-kernel function has no LDS frame, so it
 * accesses a variable in one of three ways: in the module struct at address 0, in the struct of the only kernel that
 * reaches the variable, or through a lookup table indexed by the kernel id.
 */
import { alignTo, compareNames, getElement, type SymbolId } from "@lto-sim/ir";
import type { ReachGroup } from "./flow.ts";
import { layOutStruct, type LdsStruct } from "./layout.ts";
import type { LdsOptions } from "./options.ts";
import type { UseGraph } from "./uses.ts";
import type { LdsVariable } from "./variables.ts";

/** How non-kernel functions access a variable. */
export type Access =
  | { readonly strategy: "module" | "table" | "dynamic" }
  | { readonly strategy: "kernel"; readonly kernel: SymbolId };

export interface Frame {
  readonly kernel: SymbolId;
  /** Present if the kernel allocates it. */
  readonly moduleStruct: LdsStruct | undefined;
  readonly kernelStruct: LdsStruct | undefined;
  readonly kernelStructAddress: number;
  /** The dynamic variables that the kernel reaches through calls. All have the address `size`. */
  readonly dynamicVariables: readonly LdsVariable[];
  readonly dynamicAlignment: number;
  readonly size: number;
  readonly reachesVariables: boolean;
  readonly usesTable: boolean;
}

export interface LoweringPlan {
  /** For each variable that some kernel reaches through a call. */
  readonly access: ReadonlyMap<SymbolId, Access>;
  readonly moduleStruct: LdsStruct | undefined;
  /** Keyed by kernel, in module order. Kernels without LDS have no entry. */
  readonly frames: ReadonlyMap<SymbolId, Frame>;
  /** The lookup table's columns. */
  readonly tableVariables: readonly LdsVariable[];
  /** The rows of both lookup tables. A kernel's index is its id. */
  readonly numberedKernels: readonly Frame[];
}

type Group = ReachGroup<LdsVariable>;

/** The LDS that a kernel reaches through calls. Module struct members are not listed, since they can be numerous. */
interface KernelRequirements {
  module: boolean;
  table: boolean;
  readonly kernelStructVariables: (readonly LdsVariable[])[];
  readonly dynamic: (readonly LdsVariable[])[];
}

/**
 * chooseBestVariableForModuleStrategy: most kernels, then smallest, then last by name. Dynamic variables are candidates
 * too.
 */
function findHybridRootKernels(groups: readonly Group[]): ReadonlySet<number> {
  let best: { variable: LdsVariable; roots: readonly number[] } | undefined;
  for (const { roots, items } of groups) {
    if (roots.length < 2) continue;
    for (const variable of items) {
      const comparison = best
        ? roots.length - best.roots.length ||
          best.variable.size - variable.size ||
          compareNames(variable.name, best.variable.name)
        : 1;
      if (comparison > 0) best = { variable, roots };
    }
  }
  return new Set(best?.roots);
}

/**
 * partitionVariablesIntoIndirectStrategies. Falls back to `table` where `kernel` is impossible; the caller reports the
 * error.
 */
function chooseStrategy({ roots }: Group, rootKernels: ReadonlySet<number>, options: LdsOptions): Access["strategy"] {
  if (options.strategy === "module" || options.strategy === "table") return options.strategy;
  if (roots.length === 1) return "kernel";
  if (options.strategy === "kernel") return "table";
  const isEligible = options.ldsHybridRule === "subset" || roots.length === rootKernels.size;
  return isEligible && roots.every((kernel) => rootKernels.has(kernel)) ? "module" : "table";
}

function planFrame(
  kernel: SymbolId,
  direct: readonly LdsVariable[],
  requirements: KernelRequirements | undefined,
  moduleStruct: LdsStruct | undefined,
  reserved: number,
): Frame {
  const members = new Set(requirements?.kernelStructVariables.flat());
  for (const variable of direct) {
    if (!variable.dynamic && !moduleStruct?.fields.has(variable.symbol)) members.add(variable);
  }
  const kernelStruct = members.size > 0 ? layOutStruct([...members]) : undefined;
  const kernelStructAddress = alignTo(moduleStruct?.size ?? reserved, kernelStruct?.alignment ?? 1);
  const dynamicVariables = requirements?.dynamic.flat() ?? [];
  const alignmentSources =
    dynamicVariables.length > 0 ? [...dynamicVariables, ...direct.filter(({ dynamic }) => dynamic)] : [];
  const dynamicAlignment = alignmentSources.reduce((largest, { alignment }) => Math.max(largest, alignment), 1);
  return {
    kernel,
    moduleStruct,
    kernelStruct,
    kernelStructAddress,
    dynamicVariables,
    dynamicAlignment,
    size: alignTo(kernelStructAddress + (kernelStruct?.size ?? 0), dynamicAlignment),
    reachesVariables: requirements !== undefined,
    usesTable: requirements?.table ?? false,
  };
}

function assignStrategies(uses: UseGraph, groups: readonly Group[], options: LdsOptions) {
  const rootKernels = findHybridRootKernels(groups);
  const access = new Map<SymbolId, Access>();
  const requirementsByKernel = new Map<number, KernelRequirements>();
  for (const group of groups) {
    const strategy = chooseStrategy(group, rootKernels, options);
    const kernel = getElement(uses.functions, getElement(group.roots, 0)).fn.symbol;
    const staticVariables = group.items.filter(({ dynamic }) => !dynamic);
    const dynamicVariables = group.items.filter(({ dynamic }) => dynamic);
    for (const { symbol } of staticVariables)
      access.set(symbol, strategy === "kernel" ? { strategy, kernel } : { strategy });
    for (const { symbol } of dynamicVariables) access.set(symbol, { strategy: "dynamic" });
    for (const root of group.roots) {
      const requirements = requirementsByKernel.getOrInsertComputed(root, () => ({
        module: false,
        table: false,
        kernelStructVariables: [],
        dynamic: [],
      }));
      if (dynamicVariables.length > 0) requirements.dynamic.push(dynamicVariables);
      if (staticVariables.length === 0) continue;
      if (strategy === "module") requirements.module = true;
      else requirements.kernelStructVariables.push(staticVariables);
      requirements.table ||= strategy === "table";
    }
  }
  return { access, requirementsByKernel };
}

/** `getReservedBytes` returns the bytes that an earlier run allocated in a kernel's frame. */
export function planLowering(
  uses: UseGraph,
  groups: readonly Group[],
  options: LdsOptions,
  getReservedBytes: (kernel: number) => number = () => 0,
): LoweringPlan {
  const { access, requirementsByKernel } = assignStrategies(uses, groups, options);
  const reached = groups.flatMap(({ items }) => items);
  const filterByStrategy = (strategy: Access["strategy"]): LdsVariable[] =>
    reached.filter(({ symbol }) => access.get(symbol)?.strategy === strategy);
  const moduleVariables = filterByStrategy("module");
  const moduleStruct = moduleVariables.length > 0 ? layOutStruct(moduleVariables) : undefined;

  const frames = new Map<SymbolId, Frame>();
  const numbered: { name: string; frame: Frame }[] = [];
  for (const kernel of uses.kernels) {
    const { fn, variables } = getElement(uses.functions, kernel);
    const requirements = requirementsByKernel.get(kernel);
    if (!requirements && variables.every(({ dynamic }) => dynamic)) continue;
    const frame = planFrame(
      fn.symbol,
      variables,
      requirements,
      requirements?.module ? moduleStruct : undefined,
      getReservedBytes(kernel),
    );
    frames.set(fn.symbol, frame);
    if (frame.usesTable || frame.dynamicVariables.length > 0) numbered.push({ name: fn.name, frame });
  }
  const compareByName = (left: { name: string }, right: { name: string }): number =>
    compareNames(left.name, right.name);
  return {
    access,
    moduleStruct,
    frames,
    tableVariables: filterByStrategy("table").sort(compareByName),
    numberedKernels: numbered.sort(compareByName).map(({ frame }) => frame),
  };
}

/** The address of the static `variable` in `frame`, or undefined if the frame does not contain it. */
export function getAddressInFrame(frame: Frame, variable: SymbolId): number | undefined {
  const kernelField = frame.kernelStruct?.fields.get(variable);
  return kernelField
    ? frame.kernelStructAddress + kernelField.offset
    : frame.moduleStruct?.fields.get(variable)?.offset;
}
