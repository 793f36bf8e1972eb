export {
  createDiagnostic,
  describePath,
  formatCallPath,
  formatGlobalName,
  formatNameAndFile,
  type NamedGlobal,
} from "./analysis/diagnostics.ts";
export { type FlowGraph, groupByReach, PathFinder, type ReachGroup } from "./analysis/flow.ts";
export { layOutStruct, type LdsStruct } from "./analysis/layout.ts";
export { LDS_STRATEGIES, type LdsOptions, type LdsStrategy } from "./analysis/options.ts";
export { type Frame, getAddressInFrame, type LoweringPlan, planLowering } from "./analysis/plan.ts";
export { buildReachGraph, type CallEdge, KernelPaths } from "./analysis/reachability.ts";
export { buildUseGraph, type FunctionUses, mayCallBack, type UseGraph } from "./analysis/uses.ts";
export {
  describeVariable,
  findVariablesToLower,
  getReservedLdsBytes,
  hasNonUndefInitializer,
  isLdsVariable,
  isNamedBarrier,
  type LdsVariable,
  superAlignVariables,
} from "./analysis/variables.ts";
export { createLowerExecSyncPass, createLowerModuleLdsPass } from "./lower-module-lds.ts";
export { CODE_CHANGES, type Lowering, LOWERINGS, SOFTWARE_LDS, type SoftwareLds } from "./pass-records.ts";
export { createSoftwareLdsPass, SOFTWARE_LDS_RUNTIME } from "./software-lds.ts";
