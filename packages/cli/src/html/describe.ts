// Converts simulation results to the page model.

import type { LinkResult } from "@lto-sim/api";
import { getElement } from "@lto-sim/ir";
import {
  type Bench,
  type BenchRun,
  type Comparison,
  formatLocation,
  getShortName,
  type LinkSymbol,
  type Report,
} from "@lto-sim/simulator";
import * as sweep from "../render/format/bench.ts";
import { formatContributors } from "../render/format/bench.ts";
import {
  buildComparedRows,
  buildEarlySplitRows,
  type ComparedCell,
  describeNoSafeConfiguration,
  formatBaseline,
  formatRunFlags,
  formatSafeConfigurations,
  getComparisonVerdict,
  type Problem,
} from "../render/format/comparison.ts";
import { getEarlySplitRun } from "../render/format/early-split.ts";
import { compareLdsUsage, formatLdsSize, type NameFormatter } from "../render/format/kernels.ts";
import { createNameFormatter, withOriginNames } from "../render/format/names.ts";
import { suggestNextStep } from "../render/format/next-step.ts";
import { formatCount } from "../render/format/numbers.ts";
import {
  ESTIMATED_PARTITIONS_NOTE,
  formatCalibrationNote,
  formatCommonSettings,
  formatLinkSettings,
  formatPredictedTime,
  PLACEMENT_DESCRIPTIONS,
} from "../render/format/settings.ts";
import { getVerdict } from "../render/format/verdict.ts";
import { describeFrames } from "./describe-frames.ts";
import type {
  GpuPage,
  PageBench,
  PageCell,
  PageLink,
  PageMessage,
  PagePartition,
  PageRun,
  PageSymbol,
} from "./model.ts";
import { formatFullName, formatPageMessage, limitText, MAX_LISTED_NAMES } from "./names.ts";

/** The results for one GPU. At least one of `report`, `comparison` and `bench` is set. */
export interface PageResult extends Partial<LinkResult> {
  /** If set, `report` is its baseline. */
  readonly comparison?: Comparison;
  readonly bench?: Bench;
}

const DISPLAY_SEVERITIES = { error: "bad", warning: "warning", note: "note" } as const;

function describeDiagnostic(problem: Problem, formatName: NameFormatter): PageMessage {
  const { severity, code, uncertain, cause } = problem;
  return {
    severity: DISPLAY_SEVERITIES[severity],
    label: `${severity}: ${code}${uncertain ? " (uncertain)" : ""}`,
    clauses: [...formatPageMessage(problem, formatName), ...(cause ? [`Cause: ${cause}`] : [])],
  };
}

function describePartitions({ partitions, kernels }: Report, formatName: NameFormatter): PagePartition[] {
  const copies = Map.groupBy(
    partitions.flatMap(({ functions }) => functions),
    (name) => name,
  );
  const kernelsByPartition = Map.groupBy(kernels, ({ partition }) => partition);
  return partitions.map(({ index, file, functions, cost, duplicatedCost, predictedSeconds }) => ({
    title: file ?? `Partition ${index}`,
    index,
    kernels: kernelsByPartition.get(index)?.length ?? 0,
    seconds: predictedSeconds,
    cost,
    duplicatedCost,
    functions: functions
      .map((name) => ({ name: formatName(name), copies: copies.get(name)?.length ?? 1 }))
      .sort((a, b) => b.copies - a.copies),
  }));
}

function describeSymbols({ kernels }: Report, symbols: readonly LinkSymbol[], formatName: NameFormatter): PageSymbol[] {
  const indices = new Map(kernels.toSorted(compareLdsUsage).map(({ name }, index) => [name, index]));
  const others = symbols.filter(({ name }) => !indices.has(name));
  others.forEach(({ name }, index) => indices.set(name, kernels.length + index));
  const formatSymbol = withOriginNames(formatName, others);
  return others.map(({ name, users }) => ({
    names: [...new Set([formatSymbol(name), getShortName(name), formatFullName(name), limitText(name)])],
    users: users.flatMap((user) => indices.get(user) ?? []),
  }));
}

function describeLink(
  report: Report,
  result: PageResult,
  symbols: readonly LinkSymbol[],
  formatName: NameFormatter,
): PageLink {
  const { comparison, bench } = result;
  const notes = [
    formatCalibrationNote(report.predicted.calibrated),
    ...(report.partitionsExact ? [] : [ESTIMATED_PARTITIONS_NOTE]),
  ];
  return {
    caption:
      (comparison ?? bench) === undefined
        ? undefined
        : `For ${formatLinkSettings({ ...report, link: { ...report.link, sources: undefined } }).join(", ")}.`,
    ...describeFrames(report, result, formatName),
    symbols: describeSymbols(report, symbols, formatName),
    ldsBudget: report.link.ldsBudget,
    partitions: describePartitions(report, formatName),
    time: `Predicted link time: ${formatPredictedTime(report.predicted)}. ${notes.join(" ")}`,
  };
}

function describeCell(
  { run, label, severity, problems, ldsChanges }: ComparedCell,
  formatName: NameFormatter,
): PageCell {
  return {
    setting: formatRunFlags(run),
    partitions: run.partitions,
    label,
    severity,
    problems: problems.map((problem) => describeDiagnostic(problem, formatName)),
    ldsChanges: ldsChanges.map(({ before, after }) => ({
      name: formatName(after.name),
      before: formatLdsSize(before),
      after: formatLdsSize(after),
    })),
  };
}

function describeComparison(comparison: Comparison, formatName: NameFormatter): Pick<GpuPage, "verdict" | "matrix"> {
  const rows = buildComparedRows(comparison);
  const earlySplit = buildEarlySplitRows(comparison)[0]?.cells[0];
  return {
    verdict: getComparisonVerdict(rows),
    matrix: {
      baseline: formatBaseline(comparison),
      safe: formatSafeConfigurations(rows),
      noSafeNote: describeNoSafeConfiguration(rows),
      rows: rows.map(({ lto, placement, cells }) => ({
        title: `${lto} LTO, ${placement}`,
        meaning: PLACEMENT_DESCRIPTIONS[placement],
        cells: cells.map((cell) => describeCell(cell, formatName)),
      })),
      earlySplit: earlySplit && { ...describeCell(earlySplit, formatName), setting: "lto-sim run --accelerate" },
    },
  };
}

function describeTimeline({ timeline }: Bench, formatName: NameFormatter): PageBench["timeline"] {
  const copies = Map.groupBy(
    timeline.filter(({ kind }) => kind === "function"),
    ({ name }) => name,
  );
  return timeline.map((span) =>
    span.kind === "function"
      ? { ...span, name: formatName(span.name), duplicated: copies.get(span.name)?.length !== 1 }
      : { ...span, duplicated: false },
  );
}

function describeRun(run: BenchRun): PageRun {
  return { ...run, problem: undefined, safety: sweep.formatSafety(run) };
}

function describeBench(bench: Bench, formatName: NameFormatter): PageBench {
  const earlySplit = getEarlySplitRun(bench);
  const constructs = sweep.rankConstructs(bench);
  const problems = [...Map.groupBy(bench.runs, ({ problem }) => problem)].flatMap(([message, runs]): PageMessage[] => {
    const label = `unsafe with ${runs.map(({ partitions }) => partitions).join(", ")}`;
    return message === undefined
      ? []
      : [{ severity: "bad", label, clauses: formatPageMessage({ message }, formatName) }];
  });
  return {
    runs: bench.runs.map(describeRun),
    earlySplit: earlySplit && describeRun(earlySplit),
    problems,
    recommended: sweep.findRecommendedRun(bench)?.partitions,
    serialSeconds: bench.serialSeconds,
    minSeconds: bench.serialSeconds + bench.floor.seconds,
    limits: sweep.describeLimits(bench, formatName),
    timeline: describeTimeline(bench, formatName),
    rankings: [
      {
        title: "Link time by phase",
        items: bench.phases.map((phase) => ({
          name: phase.name,
          seconds: phase.seconds,
          detail: formatContributors(phase, formatName),
        })),
      },
      {
        title: "Codegen time by source construct",
        items: (constructs.length < bench.functions.length ? constructs : []).map(({ name, seconds, instances }) => ({
          name,
          seconds,
          detail: formatCount(instances, "instance"),
        })),
      },
      {
        title: "Codegen time by function",
        items: bench.functions.map(({ name, seconds, file, location, cause }) => ({
          name: formatName(name),
          seconds,
          detail: `${formatLocation({ file, location })}; cause: ${cause}`,
        })),
      },
      { title: "Codegen time by file", items: bench.files.map((file) => ({ ...file, detail: "" })) },
    ],
    nonCopyableDependencies: bench.welds.map((dependency) =>
      sweep.formatNonCopyableDependency(dependency, formatName, MAX_LISTED_NAMES),
    ),
    caveats: sweep.formatCaveats(bench),
  };
}

export function describeResult(result: PageResult): GpuPage {
  const { comparison, bench } = result;
  const report = result.report ?? comparison?.runs[0]?.report;
  const symbols = result.listSymbols?.() ?? [];
  const formatName = createNameFormatter([...symbols, ...(bench?.functions ?? []), ...(report?.kernels ?? [])]);
  const link = report === undefined ? undefined : describeLink(report, result, symbols, formatName);
  if (bench !== undefined) {
    const verdict = sweep.getBenchVerdict(bench);
    return {
      gpu: bench.gpu,
      verdict,
      settings: sweep.formatBenchSettings(bench),
      diagnostics: [],
      bench: describeBench(bench, formatName),
      link,
    };
  }
  if (comparison !== undefined) {
    const { gpu, link: summary } = getElement(comparison.runs, 0).report;
    return {
      gpu,
      settings: formatCommonSettings(gpu, summary),
      diagnostics: [],
      ...describeComparison(comparison, formatName),
      link,
    };
  }
  if (report === undefined) throw new TypeError("PageResult requires report, comparison or bench");
  return {
    gpu: report.gpu,
    verdict: getVerdict(report),
    settings: formatLinkSettings(report),
    nextStep: suggestNextStep(report),
    diagnostics: report.diagnostics.map((diagnostic) => describeDiagnostic(diagnostic, formatName)),
    link,
  };
}
