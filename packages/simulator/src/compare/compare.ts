// Simulates one link for every placement, LTO mode and partition count. Settings that register the same passes for the
// same modules share one simulation.

import {
  type Configuration,
  lowersAtCodegen,
  lowersAtEndOfLto,
  PLACEMENTS,
  type Settings,
} from "@lto-sim/amdgpu-target";
import { LOWERINGS } from "@lto-sim/lds-pass";
import { type LinkInput, LTO_MODES, type LtoMode, type PreSplitProgram } from "@lto-sim/lto-driver";
import { mergeInputs } from "../accelerate/early-split.ts";
import { findObstacle } from "../accelerate/obstacles.ts";
import { simulateEarlySplit } from "../accelerate/simulate-early-split.ts";
import type { ComparedRun, Comparison, Report } from "../model/report.ts";
import {
  compileLink,
  configureLink,
  optimizeInputs,
  runPreSplitPasses,
  type Simulation,
  type SimulationHooks,
} from "../simulate/simulate.ts";
import { createReportDetacher } from "./detach-report.ts";

/** The parts of a comparison share no work beyond reading the inputs, so they can run on different threads. */
const COMPARISON_PARTS = [...LTO_MODES, "early-split"] as const;
export type ComparisonPart = (typeof COMPARISON_PARTS)[number];

/** Returns the parts that apply if the LTO mode is `lto`. The first has the baseline. */
export function listComparisonParts(lto: LtoMode | undefined): ComparisonPart[] {
  return COMPARISON_PARTS.filter((part) => !lto || lto === (part === "early-split" ? "full" : part));
}

/** Returns true if codegen's LDS lowering changed nothing and there is no error, so omitting it gives the same link. */
function wasCodegenLoweringNoOp({ link }: Simulation): boolean {
  const lowered = link.units.some(
    ({ module, compiled }) => compiled.passRecords.get(LOWERINGS).length > module.passRecords.get(LOWERINGS).length,
  );
  return !lowered && link.diagnostics.every(({ severity }) => severity !== "error");
}

function compareWithinMode(
  inputs: readonly LinkInput[],
  base: Configuration,
  partitionCounts: readonly number[],
  hooks: SimulationHooks,
  detachReport: (report: Report) => void,
): Report[] {
  const optimized = optimizeInputs(inputs, base, hooks);
  const isFull = optimized.merged !== undefined;
  const programs = new Map<boolean, PreSplitProgram>();
  const reports = new Map<string, Report>();
  return PLACEMENTS.flatMap((placement) =>
    partitionCounts.map((partitions) => {
      const configuration = { ...base, placement, partitions };
      const lowersEarly = isFull && lowersAtEndOfLto(configuration);
      const program = programs.getOrInsertComputed(lowersEarly, () =>
        runPreSplitPasses(optimized, configuration, hooks),
      );
      const getCacheKey = (lowersLate: boolean): string => `${lowersEarly} ${lowersLate} ${isFull ? partitions : 1}`;
      const report = reports.getOrInsertComputed(getCacheKey(lowersAtCodegen(configuration)), () => {
        const simulation = compileLink(program, configuration, hooks);
        detachReport(simulation.report);
        if (wasCodegenLoweringNoOp(simulation)) reports.set(getCacheKey(false), simulation.report);
        return simulation.report;
      });
      return { ...report, link: { ...report.link, placement, partitions } };
    }),
  );
}

function compareEarlySplit(inputs: readonly LinkInput[], configuration: Configuration): ComparedRun | undefined {
  const program = mergeInputs(inputs, configuration);
  if (findObstacle(program, configuration) !== undefined) return undefined;
  const { report } = simulateEarlySplit(program, configuration);
  return { placement: "both", lto: "full", partitions: report.link.partitions, report };
}

/** With `settings.lto`, only that mode is compared. The result has only the runs of `requestedParts`. */
export function compareLinks(
  inputs: readonly LinkInput[],
  settings: Settings,
  partitionCounts: readonly number[],
  hooks: SimulationHooks = {},
  requestedParts: readonly ComparisonPart[] = COMPARISON_PARTS,
): Comparison {
  const parts = listComparisonParts(settings.lto).filter((part) => requestedParts.includes(part));
  const detachReport = createReportDetacher();
  const base = configureLink(inputs, settings);
  const sortedCounts = [...new Set(partitionCounts)].sort((left, right) => left - right);
  const runs = LTO_MODES.filter((lto) => parts.includes(lto)).flatMap((lto) => {
    // The external linker optimizes only full-LTO links.
    const modeHooks = lto === "full" ? hooks : { ...hooks, externalOptimizer: undefined };
    return compareWithinMode(inputs, { ...base, lto }, sortedCounts, modeHooks, detachReport).map(
      (report): ComparedRun => ({
        placement: report.link.placement,
        lto,
        partitions: report.link.partitions,
        report,
      }),
    );
  });
  const earlySplit = parts.includes("early-split") ? compareEarlySplit(inputs, { ...base, lto: "full" }) : undefined;
  if (earlySplit) detachReport(earlySplit.report);
  return { runs, ...(earlySplit && { earlySplit }) };
}
