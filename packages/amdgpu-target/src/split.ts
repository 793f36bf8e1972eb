// Configures the partitioner's splitters with AMDGPU's costs.

import type { DefinedFunction, GlobalVariable, Module } from "@lto-sim/ir";
import { describeVariable, isLdsVariable } from "@lto-sim/lds-pass";
import { splitBalanced, splitBySearch, splitGenerically, splitGreedily, type Splitter } from "@lto-sim/partitioner";
import type { Configuration } from "./config/configuration.ts";
import { getFunctionCost } from "./cost/index.ts";
import { createCodegenEstimator } from "./time/workload.ts";

/** True for LDS without an address. Codegen needs its size, which a partition with only a declaration lacks. */
function isUnallocatedLds(module: Module, variable: GlobalVariable): boolean {
  return isLdsVariable(variable) && describeVariable(module, variable).address === undefined;
}

export function createSplitter(configuration: Configuration): Splitter {
  const { behaviours, splitTuning, splitter } = configuration;
  return (module) => {
    if (splitter === "balanced") {
      const isPerKernel = (variable: GlobalVariable): boolean => isUnallocatedLds(module, variable);
      const baseline = createSplitter({ ...configuration, splitter: undefined })(module);
      return splitBalanced(module, createCodegenEstimator(module, configuration).getSeconds, { isPerKernel, baseline });
    }
    if (splitter === "generic" || (splitter === undefined && behaviours.splitter === "generic")) {
      return splitGenerically(module, { assignsLargestSetFirst: behaviours.genericSplitterSortsSets });
    }
    const getCost = (fn: DefinedFunction): number => getFunctionCost(module, fn, configuration);
    if (behaviours.splitter === "greedy") return splitGreedily(module, getCost, splitTuning);
    return splitBySearch(module, getCost, {
      ...splitTuning,
      dropsEmptyPartitions: behaviours.splitterDropsEmptyPartitions,
      keepsAliasesWithTargets: behaviours.splitterKeepsAliasesWithTargets,
    });
  };
}
