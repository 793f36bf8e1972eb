import { type Diagnostic, getElement, type Module, type Pass, type PassRun, type SymbolId } from "@lto-sim/ir";
import { createDiagnostic, formatGlobalName, formatNameAndFile } from "./analysis/diagnostics.ts";
import { groupByReach, type ReachGroup } from "./analysis/flow.ts";
import type { LdsOptions } from "./analysis/options.ts";
import { type LoweringPlan, planLowering } from "./analysis/plan.ts";
import { buildReachGraph } from "./analysis/reachability.ts";
import { buildUseGraph, type UseGraph } from "./analysis/uses.ts";
import {
  findVariablesToLower,
  getReservedLdsBytes,
  type LdsVariable,
  superAlignVariables,
} from "./analysis/variables.ts";
import { LOWERINGS, SOFTWARE_LDS } from "./pass-records.ts";
import {
  classifyReachedVariables,
  diagnoseAbsoluteVariable,
  diagnoseMixedAbsolute,
  formatFatalError,
  hasMixedAbsoluteVariables,
  isAlreadyLowered,
} from "./rerun.ts";
import { deleteUnusedGlobals, expandConstantsOnly, rewriteModule } from "./rewrite/module.ts";

type Variables = ReadonlyMap<SymbolId, LdsVariable>;

export function analyzeReachability(module: Module, variables: Variables, options: LdsOptions) {
  const uses = buildUseGraph(module, variables);
  const reach = buildReachGraph(uses, options);
  return { uses, reach, groups: groupByReach(reach, uses.kernels) };
}

function findSharedKernelVariable(uses: UseGraph, groups: readonly ReachGroup<LdsVariable>[]): Diagnostic | undefined {
  for (const { roots, items } of groups) {
    const variable = items.find(({ dynamic }) => !dynamic);
    if (!variable || roots.length === 1) continue;
    const kernels = roots.slice(0, 2).map((kernel) => getElement(uses.functions, kernel).fn);
    return createDiagnostic([variable, ...kernels], {
      code: "lds-kernel-strategy",
      message:
        `cannot lower LDS '${formatGlobalName(variable)}' to kernel access as it is reachable from multiple kernels: ` +
        `${kernels.map(formatNameAndFile).join(" and ")} both reach it`,
    });
  }
  return undefined;
}

function findAnonymousKernel(module: Module, plan: LoweringPlan, options: LdsOptions): Diagnostic | undefined {
  for (const frame of plan.frames.values()) {
    const kernel = module.get(frame.kernel);
    if (kernel?.name !== "" || !(frame.kernelStruct || frame.dynamicVariables.length > 0)) continue;
    const headline = formatFatalError("anonymous kernels cannot use LDS variables", options);
    return createDiagnostic([kernel], { code: "lds-anonymous-kernel", message: `${headline}: see ${kernel.file}` });
  }
  return undefined;
}

/**
 * Error recovery after LLVM's fatal error: allocates the `variables` that lack `!absolute_symbol` after those that have
 * it, so that the report is complete.
 */
function lowerRemainingVariables(module: Module, variables: Variables, requestedOptions: LdsOptions): void {
  const nonAbsolute = new Map([...variables].filter(([, { address }]) => address === undefined));
  const options: LdsOptions = { ...requestedOptions, strategy: "table" };
  const { uses, reach, groups } = analyzeReachability(module, nonAbsolute, options);
  const plan = planLowering(uses, groups, options, (kernel) =>
    getReservedLdsBytes(getElement(uses.functions, kernel).fn),
  );
  const { created } = rewriteModule(module, nonAbsolute, uses, plan, options);
  module.passRecords.add(LOWERINGS, { options, uses, reach, plan, created, aborted: true });
}

/** AMDGPULowerModuleLDS::runOnModule. */
function runOnModule(module: Module, options: LdsOptions, run: PassRun): void {
  if (module.passRecords.get(SOFTWARE_LDS).length > 0) return;
  if (options.superAlign) superAlignVariables(module, options);
  if (!module.preservesFullIr && isAlreadyLowered(module, options)) return;
  const variables = findVariablesToLower(module, options);
  if (variables.size === 0) return;
  const { uses, reach, groups } = analyzeReachability(module, variables, options);

  const rejectedVariable =
    options.ldsRerun === "fatal" && variables.values().find(({ address }) => address !== undefined);
  const reachedVariables = classifyReachedVariables(uses, groups, options);
  if (rejectedVariable || hasMixedAbsoluteVariables(reachedVariables)) {
    run.report(
      rejectedVariable
        ? diagnoseAbsoluteVariable(module, rejectedVariable)
        : diagnoseMixedAbsolute(module, uses, reach, reachedVariables, options),
    );
    lowerRemainingVariables(module, variables, options);
    return;
  }
  if (reachedVariables.absolute.length > 0) {
    // After an earlier run, the remaining changes only affect emitted IR.
    if (module.preservesFullIr || module.passRecords.get(LOWERINGS).length === 0) {
      expandConstantsOnly(module, variables, uses, options);
      deleteUnusedGlobals(module, variables.keys());
    }
    return;
  }

  const plan = planLowering(uses, groups, options);
  const planError =
    (options.strategy === "kernel" ? findSharedKernelVariable(uses, groups) : undefined) ??
    findAnonymousKernel(module, plan, options);
  const { created, error: rewriteError } = rewriteModule(module, variables, uses, plan, options);
  const error = planError ?? rewriteError;
  if (error) run.report(error);
  module.passRecords.add(LOWERINGS, {
    options,
    uses,
    reach,
    plan,
    created,
    aborted: error !== undefined && !error.silent,
  });
}

export function createLowerModuleLdsPass(options: LdsOptions): Pass {
  return {
    name: "amdgpu-lower-module-lds",
    className: "AMDGPULowerModuleLDSPass",
    title: "Lower uses of LDS variables from non-kernel functions",
    run(module, run) {
      runOnModule(module, options, run);
      return "none";
    },
  };
}

/**
 * AMDGPULowerExecSync, for a module without named barriers. It starts with the same steps as LowerModuleLDS, so even if
 * that pass is disabled, constants are expanded to instructions and a mix of absolute and non-absolute variables aborts
 * the link.
 */
export function createLowerExecSyncPass(options: LdsOptions): Pass {
  return {
    name: "amdgpu-lower-exec-sync",
    className: "AMDGPULowerExecSyncPass",
    run(module, run) {
      const variables = findVariablesToLower(module, options);
      if (variables.size === 0) return "all";
      const { uses, reach, groups } = analyzeReachability(module, variables, options);
      const reachedVariables = classifyReachedVariables(uses, groups, options);
      if (hasMixedAbsoluteVariables(reachedVariables))
        run.report(diagnoseMixedAbsolute(module, uses, reach, reachedVariables, options));
      expandConstantsOnly(module, variables, uses, options);
      return "none";
    },
  };
}
