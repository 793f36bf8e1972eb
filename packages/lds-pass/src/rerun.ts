/** The precondition for running the pass twice: either all or none of the kernel-reachable variables are absolute. */
import {
  type Diagnostic,
  findAttachment,
  getElement,
  getReferences,
  isKernel,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import { createDiagnostic, describePath, formatGlobalName, formatNameAndFile } from "./analysis/diagnostics.ts";
import type { ReachGroup } from "./analysis/flow.ts";
import type { LdsOptions } from "./analysis/options.ts";
import { type CallEdge, KernelPaths, type ReachGraph } from "./analysis/reachability.ts";
import type { UseGraph } from "./analysis/uses.ts";
import { isLdsVariable, type LdsVariable } from "./analysis/variables.ts";
import { CODE_CHANGES, LOWERINGS } from "./pass-records.ts";

const MAX_REPORTED_VARIABLES = 8;

/** A variable that the absolute-address check examines, with one kernel that reaches it. */
interface ReachedVariable {
  readonly variable: LdsVariable;
  readonly kernel: number;
}

export interface ReachedVariables {
  readonly absolute: readonly ReachedVariable[];
  readonly nonAbsolute: readonly ReachedVariable[];
}

/**
 * Fast path for a second run, without a call graph: no function uses a non-absolute variable that the check examines.
 */
export function isAlreadyLowered(module: Module, options: LdsOptions): boolean {
  if (options.ldsRerun === "fatal" || module.passRecords.get(LOWERINGS).length === 0) return false;
  const isExemptInKernel = new Map<SymbolId, boolean>();
  for (const global of module.globals()) {
    if (!isLdsVariable(global) || findAttachment(global.attachments, "absolute_symbol") !== undefined) continue;
    const isDynamic = global.initializer === undefined && module.layout.getAllocSize(global.valueType) === 0;
    isExemptInKernel.set(global.symbol, isDynamic && options.ldsRerunExemptsDynamic);
  }
  return module
    .getDefinedFunctions()
    .every((fn) =>
      getReferences(fn.body()).addressed.every(
        (symbol) => !isExemptInKernel.has(symbol) || (isExemptInKernel.get(symbol) === true && isKernel(fn)),
      ),
    );
}

/** The end of getTransitiveUsesOfLDS. */
export function classifyReachedVariables(
  uses: UseGraph,
  groups: readonly ReachGroup<LdsVariable>[],
  options: LdsOptions,
): ReachedVariables {
  const kernelByVariable = new Map<LdsVariable, number>();
  const isExempt = ({ dynamic }: LdsVariable, kernel: number): boolean =>
    dynamic && options.ldsRerunExemptsDynamic && getElement(uses.functions, kernel).variables.length > 0;
  const recordVariable = (variable: LdsVariable, kernel: number | undefined): void => {
    if (kernel !== undefined && !kernelByVariable.has(variable)) kernelByVariable.set(variable, kernel);
  };
  for (const kernel of uses.kernels) {
    for (const variable of getElement(uses.functions, kernel).variables)
      if (!isExempt(variable, kernel)) recordVariable(variable, kernel);
  }
  for (const { roots, items } of groups) {
    const anyDynamic = items.find(({ dynamic }) => dynamic);
    const nonExemptKernel = anyDynamic && roots.find((kernel) => !isExempt(anyDynamic, kernel));
    for (const variable of items) recordVariable(variable, variable.dynamic ? nonExemptKernel : roots[0]);
  }
  const all = Array.from(kernelByVariable, ([variable, kernel]) => ({ variable, kernel }));
  return {
    absolute: all.filter(({ variable }) => variable.address !== undefined),
    nonAbsolute: all.filter(({ variable }) => variable.address === undefined),
  };
}

export function hasMixedAbsoluteVariables({ absolute, nonAbsolute }: ReachedVariables): boolean {
  return absolute.length > 0 && nonAbsolute.length > 0;
}

export function formatFatalError(message: string, options: LdsOptions): string {
  return options.fatalErrorWording === "capital" ? message.charAt(0).toUpperCase() + message.slice(1) : message;
}

function findExposingChange(
  module: Module,
  uses: UseGraph,
  kernel: number,
  edges: readonly CallEdge[],
): string | undefined {
  const pathFunctions = new Set([kernel, ...edges.map(({ callee }) => callee)]);
  const changes = module.passRecords
    .get(CODE_CHANGES)
    .filter(({ fn }) => pathFunctions.has(uses.indexBySymbol.get(fn) ?? -1));
  const user = getElement(uses.functions, edges.at(-1)?.callee ?? kernel).fn.symbol;
  return (changes.find(({ fn }) => fn === user) ?? changes[0])?.description;
}

function explainSecondRun(
  module: Module,
  uses: UseGraph,
  reach: ReachGraph,
  { variable, kernel }: ReachedVariable,
): string {
  const kernelName = formatGlobalName(getElement(uses.functions, kernel).fn);
  if (variable.dynamic && getElement(uses.functions, kernel).variables.includes(variable)) {
    return `the first run assigns no address to ${formatNameAndFile(variable)}, dynamic LDS that ${kernelName} uses directly`;
  }
  const edges = new KernelPaths(uses, reach, kernel).findCallPath(variable);
  const step = findExposingChange(module, uses, kernel, edges);
  return (
    `the first run of LDS lowering missed ${formatNameAndFile(variable)}, which was unreachable from any kernel; ` +
    `${step === undefined ? "" : `then ${step}, and `}the second run finds it by ${describePath(uses, kernel, edges)}`
  );
}

export function diagnoseMixedAbsolute(
  module: Module,
  uses: UseGraph,
  reach: ReachGraph,
  { absolute, nonAbsolute }: ReachedVariables,
  options: LdsOptions,
): Diagnostic {
  const [first, lowered] = [getElement(nonAbsolute, 0), getElement(absolute, 0).variable];
  const ranBefore = module.passRecords.get(LOWERINGS).length > 0;
  const cause = ranBefore
    ? explainSecondRun(module, uses, reach, first)
    : `${formatNameAndFile(lowered)} has an absolute address in the input, and ${formatNameAndFile(first.variable)} has none`;
  const missed = nonAbsolute.map(({ variable }) => variable);
  const others = missed.slice(1, MAX_REPORTED_VARIABLES).map(formatNameAndFile);
  if (missed.length > MAX_REPORTED_VARIABLES) others.push(`${missed.length - MAX_REPORTED_VARIABLES} more`);
  const headline = formatFatalError("module cannot mix absolute and non-absolute LDS GVs", options);
  return createDiagnostic(ranBefore ? missed : [lowered, ...missed], {
    code: "lds-mixed-absolute",
    message: `${headline}: ${cause}${others.length > 0 ? `; other non-absolute variables: ${others.join(", ")}` : ""}`,
  });
}

/** Before PR 81729 the pass rejected any variable with an absolute address, even an unused one. */
export function diagnoseAbsoluteVariable(module: Module, variable: LdsVariable): Diagnostic {
  const ranBefore = module.passRecords.get(LOWERINGS).length > 0;
  const cause = ranBefore
    ? "this is the second run of LDS lowering, and the first assigned absolute addresses"
    : `${formatNameAndFile(variable)} has an absolute address in the input`;
  return createDiagnostic(ranBefore ? [] : [variable], {
    code: "lds-absolute-address",
    message: `LDS variables with absolute addresses are unimplemented: ${cause}`,
  });
}
