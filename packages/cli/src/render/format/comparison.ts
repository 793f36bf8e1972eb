import type { Placement } from "@lto-sim/amdgpu-target";
import { pairByName } from "@lto-sim/api";
import { type Diagnostic, getElement } from "@lto-sim/ir";
import type { LtoMode } from "@lto-sim/lto-driver";
import {
  type ComparedRun,
  type Comparison,
  type DisplaySeverity,
  getOutcome,
  type KernelReport,
} from "@lto-sim/simulator";
import { describeExactAlternative } from "./next-step.ts";
import { formatCount, formatInteger, formatList } from "./numbers.ts";
import { explainSettingCause } from "./setting-causes.ts";
import { PLACEMENT_DESCRIPTIONS } from "./settings.ts";
import { getOutcomeSeverity, type Verdict } from "./verdict.ts";

export interface LdsChange {
  readonly before: KernelReport;
  readonly after: KernelReport;
}

export interface Problem extends Diagnostic {
  /** Why this configuration has the problem, if others do not. */
  readonly cause?: string;
}

export interface ComparedCell {
  readonly run: ComparedRun;
  readonly label: string;
  /** `good` only if the configuration is safe. */
  readonly severity: DisplaySeverity;
  /** Every error and warning. */
  readonly problems: readonly Problem[];
  /** The kernels whose LDS size differs from the baseline, sorted by absolute change, descending. */
  readonly ldsChanges: readonly LdsChange[];
}

/** One placement in one LTO mode, with one cell per partition count. */
export interface ComparedRow {
  readonly lto: LtoMode;
  readonly placement: Placement;
  readonly cells: readonly ComparedCell[];
}

const getProblemKey = ({ severity, code }: Diagnostic): string => `${severity} ${code}`;

/** Returns the `getProblemKey` values that every run has. */
function findCommonProblems(runs: readonly ComparedRun[]): Set<string> {
  return runs
    .map(({ report }) => new Set(report.diagnostics.map(getProblemKey)))
    .reduce((common, keys) => common.intersection(keys));
}

/**
 * A warning makes a configuration unsafe if another configuration avoids it. So does any `split-*` warning: the link
 * succeeds, but drops a symbol or may stall.
 */
function classifyRun(
  run: ComparedRun,
  commonProblems: ReadonlySet<string>,
): Pick<ComparedCell, "label" | "severity" | "problems"> {
  const isAvoidable = (diagnostic: Diagnostic): boolean => !commonProblems.has(getProblemKey(diagnostic));
  const problems = run.report.diagnostics
    .filter(({ severity }) => severity !== "note")
    .map((problem) => ({
      ...problem,
      cause: isAvoidable(problem) ? explainSettingCause(problem.code, run) : undefined,
    }));
  const outcome = getOutcome(run.report);
  if (outcome !== "ok") return { label: outcome, severity: getOutcomeSeverity(outcome), problems };
  if (problems.some(({ code }) => code.startsWith("split-")))
    return { label: "split defect", severity: "warning", problems };
  const warning = problems.find(isAvoidable);
  if (!warning) return { label: outcome, severity: "good", problems };
  return { label: warning.code === "lds-trap" ? "has a trap" : "has warnings", severity: "warning", problems };
}

function createCellBuilder(runs: readonly ComparedRun[]): (run: ComparedRun) => ComparedCell {
  const baseline = getElement(runs, 0).report.kernels;
  const getAbsoluteChange = ({ before, after }: LdsChange): number => Math.abs(after.ldsBytes - before.ldsBytes);
  const commonProblems = findCommonProblems(runs);
  return (run) => ({
    run,
    ...classifyRun(run, commonProblems),
    ldsChanges: pairByName(baseline, run.report.kernels)
      .pairs.filter((ldsChange) => getAbsoluteChange(ldsChange) > 0)
      .sort((a, b) => getAbsoluteChange(b) - getAbsoluteChange(a)),
  });
}

/** The early split is not a setting of LLVM, so it does not count toward the verdict. */
export function buildEarlySplitRows({ runs, earlySplit }: Comparison): ComparedRow[] {
  return earlySplit
    ? [{ lto: earlySplit.lto, placement: earlySplit.placement, cells: [createCellBuilder(runs)(earlySplit)] }]
    : [];
}

export function buildComparedRows({ runs }: Comparison): ComparedRow[] {
  const cells = runs.map(createCellBuilder(runs));
  return [...Map.groupBy(cells, ({ run }) => run.lto)].flatMap(([lto, modeCells]) =>
    Array.from(
      Map.groupBy(modeCells, ({ run }) => run.placement),
      ([placement, cells]) => ({ lto, placement, cells }),
    ),
  );
}

/** Returns the `lto-sim link` options that reproduce the run. */
export function formatRunFlags({ lto, placement, partitions }: ComparedRun): string {
  return `--lto ${lto} --lds-placement ${placement} --partitions ${partitions}`;
}

export function formatBaseline({ runs }: Comparison): string {
  const { lto, placement, partitions } = getElement(runs, 0);
  return `${lto} LTO, placement ${placement}, ${formatCount(partitions, "partition")}`;
}

export function getComparisonVerdict(rows: readonly ComparedRow[]): Verdict {
  const cells = rows.flatMap((row) => row.cells);
  const safe = cells.filter(({ severity }) => severity === "good").length;
  const settings = formatCount(cells.length, "configuration");
  if (safe === 0 && cells.some(({ label }) => label === "may fail")) {
    return { label: "may fail", severity: "warning", sentence: `None of the ${settings} is certain to be safe.` };
  }
  if (safe === 0) return { label: "unsafe", severity: "bad", sentence: `None of the ${settings} is safe.` };
  if (safe === cells.length) return { label: "safe", severity: "good", sentence: `All ${settings} are safe.` };
  return {
    label: "warning",
    severity: "warning",
    sentence: `${safe} of ${settings} ${safe === 1 ? "is" : "are"} safe.`,
  };
}

export function describeNoSafeConfiguration(rows: readonly ComparedRow[]): string {
  const uncertain = rows.flatMap(({ cells }) => cells).find(({ label }) => label === "may fail");
  return uncertain
    ? `None is certain; ${describeExactAlternative(uncertain.run.report)} to decide.`
    : "None; a source change is required.";
}

/** Describes each row that has a safe cell. */
export function formatSafeConfigurations(rows: readonly ComparedRow[]): string[] {
  return rows.flatMap(({ lto, placement, cells }) => {
    const counts = cells.filter(({ severity }) => severity === "good").map(({ run }) => run.partitions);
    if (counts.length === 0) return [];
    const setting = `${lto} LTO, placement ${placement} (${PLACEMENT_DESCRIPTIONS[placement]})`;
    // ThinLTO compiles each input separately and ignores the partition count.
    if (lto === "thin" && counts.length === cells.length) return setting;
    const noun = counts.at(-1) === 1 ? "partition" : "partitions";
    return `${setting}, with ${counts.length < cells.length ? "only " : ""}${formatList(counts, formatInteger)} ${noun}`;
  });
}
