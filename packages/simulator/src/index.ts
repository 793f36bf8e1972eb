export { checkUnoptimizedProgram } from "./accelerate/check-unoptimized.ts";
export { type EarlyGroup, EarlySplit, mergeInputs } from "./accelerate/early-split.ts";
export { findObstacle } from "./accelerate/obstacles.ts";
export { benchLink, type MeasuredLink } from "./bench/bench.ts";
export { compareLinks, type ComparisonPart, listComparisonParts } from "./compare/compare.ts";
export {
  type ExplainedSymbol,
  explainSymbols,
  type ReachingKernel,
  type SymbolExplanation,
} from "./explain/explain-symbols.ts";
export { createKernelQueries, explainKernel } from "./explain/index.ts";
export { indexSymbols, type LinkSymbol } from "./explain/link-symbols.ts";
export {
  BUDGET_CODE,
  type CheckedLink,
  countKernels,
  type DisplaySeverity,
  getDecidingCodes,
  getKernelSeverity,
  getOutcome,
  type KernelLdsUsage,
  type Outcome,
  OUTCOMES,
} from "./model/outcome.ts";
export { listFunctionNames } from "./model/partitions.ts";
export type {
  Bench,
  BenchRun,
  ComparedRun,
  Comparison,
  CostlyItem,
  EarlySplitRun,
  ExplainedVariable,
  Explanation,
  FloorFunction,
  KernelReport,
  LdsReduction,
  LinkSummary,
  NonCopyableDependencyReport,
  OccupancyExplanation,
  PartitionReport,
  PathStep,
  PhaseReport,
  Prediction,
  Report,
  SourceLine,
  Status,
  TimelineSpan,
} from "./model/report.ts";
export { describeTeamLocal, formatLocation, TEAM_LOCAL_REMEDY } from "./model/source-text.ts";
export { createNameTable, getShortName } from "./names/display-names.ts";
export { demangleSymbol, getStableName, replaceSymbols } from "./names/symbols.ts";
export type { MachineCodeKernel } from "./simulate/external-code.ts";
export {
  configureLink,
  prepareLink,
  simulateLink,
  type Simulation,
  type SimulationHooks,
} from "./simulate/simulate.ts";
export { runPasses, simulateSplit } from "./simulate/single-module.ts";
export { reportPhases } from "./time/phases.ts";
export { rescheduleReport, scheduleLink } from "./time/schedule.ts";
