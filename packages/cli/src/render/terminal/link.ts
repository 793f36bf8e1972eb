import type { Diagnostic } from "@lto-sim/ir";
import { getKernelSeverity, type KernelReport, type PartitionReport, type Report } from "@lto-sim/simulator";
import {
  compareLdsUsage,
  formatDynamicLds,
  formatEstimate,
  formatLdsRange,
  formatLdsSize,
  getLaunchUsage,
} from "../format/kernels.ts";
import { describeExactAlternative, suggestNextStep } from "../format/next-step.ts";
import { findMax, formatCount, formatInteger, formatPercent, formatSeconds } from "../format/numbers.ts";
import { formatStackSize } from "../format/resources.ts";
import {
  ESTIMATED_PARTITIONS_NOTE,
  formatCalibrationNote,
  formatLdsLimit,
  formatLinkSettings,
  formatPredictedTime,
} from "../format/settings.ts";
import { getVerdict } from "../format/verdict.ts";
import {
  createSpan,
  formatSections,
  type Line,
  type NamingView,
  renderBar,
  renderDiagnostic,
  renderFootnote,
  renderHeader,
  renderHeading,
  renderOmittedCount,
  renderParagraph,
  takeVisible,
  type View,
  withNames,
} from "./lines.ts";
import { createFileColumn, createNameColumn, createNumberColumn, renderTable } from "./table.ts";

const DIAGNOSTICS_SHOWN = 3;
const KERNELS_SHOWN = 7;
const PARTITIONS_SHOWN = 8;
const BAR_WIDTH = 10;

/** Selects the first diagnostic of each code, then further ones up to `DIAGNOSTICS_SHOWN`. */
function selectDiagnostics(diagnostics: readonly Diagnostic[], view: NamingView): readonly Diagnostic[] {
  if (view.all) return diagnostics;
  const chosen = new Set(Array.from(Map.groupBy(diagnostics, ({ code }) => code).values(), ([first]) => first));
  for (const diagnostic of diagnostics) if (chosen.size < DIAGNOSTICS_SHOWN) chosen.add(diagnostic);
  return diagnostics.filter((diagnostic) => chosen.has(diagnostic));
}

function renderDiagnostics({ diagnostics }: Report, view: NamingView): Line[] {
  const shown = selectDiagnostics(diagnostics, view);
  const lines = shown.flatMap((diagnostic) => renderDiagnostic(diagnostic, view));
  return [...lines, ...renderOmittedCount(diagnostics.length, shown.length, "diagnostic", view)];
}

function usesLds(kernel: KernelReport): boolean {
  return kernel.ldsRange[1] > 0 || formatDynamicLds(kernel) !== "";
}

function renderKernelTable(
  kernels: readonly KernelReport[],
  { partitions, partitionsExact }: Report,
  view: NamingView,
): Line[] {
  const getSeverity = (kernel: KernelReport) => getKernelSeverity(getLaunchUsage(kernel));
  const getStyle = (kernel: KernelReport) => (getSeverity(kernel) === "good" ? undefined : getSeverity(kernel));
  return renderTable(
    kernels,
    [
      createNumberColumn("LDS", (kernel) => [createSpan(formatLdsSize(kernel), getStyle(kernel))]),
      { title: "", cell: formatDynamicLds },
      {
        title: "Of limit",
        cell: (kernel) => renderBar(getLaunchUsage(kernel).ldsBytes / kernel.ldsLimit, BAR_WIDTH, getSeverity(kernel)),
      },
      createNumberColumn("", (kernel) => [
        createSpan(formatPercent(getLaunchUsage(kernel).ldsBytes, kernel.ldsLimit), getStyle(kernel)),
      ]),
      createNumberColumn("Waves", ({ ldsOccupancy, exact }) =>
        ldsOccupancy === undefined ? "" : formatEstimate(ldsOccupancy, exact),
      ),
      createNumberColumn("Range", (kernel) => (kernel.exact ? "" : formatLdsRange(kernel))),
      createNumberColumn("Part", (kernel) =>
        partitions.length > 1 ? formatEstimate(kernel.partition, partitionsExact) : "",
      ),
      createNameColumn("Kernel", (kernel) => kernel.displayName),
    ],
    view,
  );
}

function renderKernelNotes(report: Report, shown: readonly KernelReport[], view: NamingView): Line[] {
  const notes: string[] = [];
  const hidden = report.kernels.length - shown.length;
  const withLds = report.kernels.filter(usesLds).length - shown.length;
  if (hidden > 0) {
    const which = withLds > 0 ? `${formatInteger(withLds)} with LDS` : "no LDS";
    notes.push(`${formatCount(hidden, "more kernel")} (${which}); use --all to list.`);
  }
  const estimates = report.kernels.filter(({ exact }) => !exact).length;
  if (estimates > 0) {
    const remedy = `${describeExactAlternative(report)} for exact sizes`;
    notes.push(
      `~ marks an estimate (${formatCount(estimates, "size")}); \`lto-sim explain\` gives the reason; ${remedy}.`,
    );
  }
  if (shown.some((kernel) => formatDynamicLds(kernel) === "+dyn"))
    notes.push("+dyn: also uses dynamic LDS; give its size with --dynamic-lds.");
  if (shown.some(({ ldsOccupancy }) => ldsOccupancy !== undefined))
    notes.push("Waves: the occupancy per SIMD that LDS allows.");
  return notes.flatMap((note) => renderFootnote(note, view));
}

function renderKernels(report: Report, view: NamingView): Line[] {
  const ranked = report.kernels.filter((kernel) => view.all || usesLds(kernel)).sort(compareLdsUsage);
  if (ranked.length === 0) return [];
  const shown = takeVisible(ranked, KERNELS_SHOWN, view);
  return [
    renderHeading(`Kernels by LDS usage (limit: ${formatLdsLimit(report)})`),
    ...renderKernelTable(shown, report, view),
    ...renderKernelNotes(report, shown, view),
  ];
}

function renderLargestStack({ kernels }: Report, view: NamingView): Line[] {
  const getRank = ({ stackBytesMin = 0, dynamicStack }: KernelReport): number =>
    stackBytesMin + Number(dynamicStack ?? false);
  const maxRank = findMax(kernels, getRank);
  const kernel = kernels.find((candidate) => getRank(candidate) === maxRank);
  const size = kernel && formatStackSize(kernel);
  if (!size) return [];
  const prefix = createSpan("Largest stack: ", "strong");
  return renderParagraph(`${size}, in ${kernel.displayName}. Spills are not predicted.`, view, {
    prefix,
    hangingIndent: 2,
  });
}

function renderPartitions({ partitions, partitionsExact, kernels, predicted }: Report, view: NamingView): Line[] {
  const slowestFirst = partitions.toSorted((a, b) => b.predictedSeconds - a.predictedSeconds);
  const shown = takeVisible(slowestFirst, PARTITIONS_SHOWN, view).toSorted((a, b) => a.index - b.index);
  const slowest = findMax(partitions, ({ predictedSeconds }) => predictedSeconds);
  const kernelsByPartition = Map.groupBy(kernels, ({ partition }) => partition);
  const formatDuplicated = ({ duplicatedCost, cost }: PartitionReport): string =>
    partitions.length > 1 ? formatPercent(duplicatedCost, cost) : "";
  return [
    renderHeading(`Partitions${partitionsExact ? "" : " (estimated)"}: about ${formatPredictedTime(predicted)}`),
    ...renderTable(
      shown,
      [
        createNumberColumn("Part", ({ index }) => String(index)),
        createNumberColumn("Kernels", ({ index }) => formatInteger(kernelsByPartition.get(index)?.length ?? 0)),
        createNumberColumn("Functions", ({ functions }) => formatInteger(functions.length)),
        createNumberColumn("Cost", ({ cost }) => formatInteger(cost)),
        createNumberColumn("Duplicated", formatDuplicated),
        createNumberColumn("Time", ({ predictedSeconds }) => formatSeconds(predictedSeconds)),
        {
          title: "",
          cell: ({ predictedSeconds }) =>
            partitions.length > 1 ? renderBar(predictedSeconds / slowest, BAR_WIDTH, "accent") : "",
        },
        createFileColumn("Input", ({ file }) => file ?? ""),
      ],
      view,
    ),
    ...renderOmittedCount(partitions.length, shown.length, "faster partition", view),
    ...(partitionsExact ? [] : renderFootnote(ESTIMATED_PARTITIONS_NOTE, view)),
    ...renderFootnote(formatCalibrationNote(predicted.calibrated), view),
  ];
}

function renderNextStep(report: Report, view: NamingView): Line[] {
  const step = suggestNextStep(report);
  return step === undefined ? [] : renderParagraph(step, view, { prefix: createSpan("Next: ", "strong") });
}

export function renderLink(report: Report, terminal: View): string {
  const view = withNames(terminal, report.kernels);
  return formatSections(
    [
      renderHeader(getVerdict(report), formatLinkSettings(report), view),
      renderDiagnostics(report, view),
      renderKernels(report, view),
      renderLargestStack(report, view),
      renderPartitions(report, view),
      renderNextStep(report, view),
    ],
    view,
  );
}

export function renderSplit(report: Report, terminal: View): string {
  const view = withNames(terminal, report.kernels);
  const verdict = getVerdict(report);
  const split = `The module is split into ${formatCount(report.partitions.length, "partition")}.`;
  const sentence = verdict.severity === "good" ? split : `${split} ${verdict.sentence}`;
  const settings = [report.gpu, `LLVM ${report.link.llvm}`, `-O${report.link.optimization}`];
  return formatSections(
    [
      renderHeader({ ...verdict, sentence }, settings, view),
      renderDiagnostics(report, view),
      renderKernels(report, view),
      renderPartitions(report, view),
    ],
    view,
  );
}
