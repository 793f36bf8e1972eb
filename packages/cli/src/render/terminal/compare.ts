import { getElement } from "@lto-sim/ir";
import type { Comparison } from "@lto-sim/simulator";
import {
  buildComparedRows,
  buildEarlySplitRows,
  type ComparedCell,
  type ComparedRow,
  describeNoSafeConfiguration,
  formatBaseline,
  formatRunFlags,
  formatSafeConfigurations,
  getComparisonVerdict,
  type LdsChange,
} from "../format/comparison.ts";
import { formatLdsSize } from "../format/kernels.ts";
import { formatInteger } from "../format/numbers.ts";
import { formatCommonSettings } from "../format/settings.ts";
import {
  createSpan,
  formatSections,
  type Line,
  type NamingView,
  renderFootnote,
  renderHeader,
  renderHeading,
  renderIndented,
  renderMessage,
  renderParagraph,
  SEVERITY_STYLES,
  takeVisible,
  type View,
  withNames,
} from "./lines.ts";
import { createNameColumn, renderTable } from "./table.ts";

const CHANGES_SHOWN = 4;

/** One table row. Only the first row of a group of runs has `cells`. */
interface Entry {
  readonly cells?: readonly ComparedCell[];
  readonly ldsChange?: LdsChange;
  readonly remark?: string;
}

function getChangesKey({ ldsChanges }: ComparedCell): string {
  return JSON.stringify(ldsChanges.map(({ after }) => [after.name, after.ldsBytes]));
}

/**
 * Groups partition counts that have the same result. A list of LDS changes equal to the previous one is not repeated.
 */
function buildEntries(rows: readonly ComparedRow[], view: NamingView): Entry[] {
  const groups = rows.flatMap((row) => [
    ...Map.groupBy(row.cells, (cell) => [cell.label, getChangesKey(cell)].join()).values(),
  ]);
  return groups.flatMap((cells, index): Entry[] => {
    const first = getElement(cells, 0);
    const previous = groups[index - 1]?.[0];
    if (first.ldsChanges.length === 0) return [{ cells }];
    if (previous !== undefined && getChangesKey(previous) === getChangesKey(first))
      return [{ cells, remark: "as above" }];
    const shown = takeVisible(first.ldsChanges, CHANGES_SHOWN, view);
    const hidden = first.ldsChanges.length - shown.length;
    return [
      ...shown.map((ldsChange, position) => ({ cells: position === 0 ? cells : undefined, ldsChange })),
      ...(hidden > 0 ? [{ remark: `${formatInteger(hidden)} more (--all)` }] : []),
    ];
  });
}

function renderMatrix(comparison: Comparison, rows: readonly ComparedRow[], view: NamingView): Line[] {
  const renderVerdict = (cell?: ComparedCell): Line =>
    cell === undefined ? [] : [createSpan(cell.label, cell.severity)];
  const renderChange = ({ ldsChange, remark = "" }: Entry): Line =>
    ldsChange === undefined
      ? [createSpan(remark, "faint")]
      : [createSpan(`${formatLdsSize(ldsChange.before)} → ${formatLdsSize(ldsChange.after)}`)];
  const hasChanges = rows.some(({ cells }) => cells.some(({ ldsChanges }) => ldsChanges.length > 0));
  return [
    ...renderTable(
      buildEntries(rows, view),
      [
        { title: "LTO", cell: ({ cells }) => cells?.[0]?.run.lto ?? "" },
        {
          title: "Placement",
          cell: ({ cells = [] }) =>
            cells.map(({ run }) => (run === comparison.earlySplit ? "early split" : run.placement))[0] ?? "",
        },
        { title: "Partitions", cell: ({ cells = [] }) => cells.map(({ run }) => run.partitions).join(", ") },
        { title: "Verdict", cell: ({ cells }) => renderVerdict(cells?.[0]) },
        { title: "LDS change", cell: renderChange },
        createNameColumn("Kernel", ({ ldsChange }) => (ldsChange ? view.formatName(ldsChange.after.name) : "")),
      ],
      view,
    ),
    ...renderFootnote(
      hasChanges
        ? `Sizes in bytes. Baseline: ${formatBaseline(comparison)}.`
        : "LDS sizes are equal in all configurations.",
      view,
    ),
  ];
}

/** Renders one diagnostic for each severity, code and cause, with the first configuration that produces it. */
function renderCauses(rows: readonly ComparedRow[], view: NamingView): Line[] {
  const occurrences = rows.flatMap(({ cells }) =>
    cells.flatMap(({ run, problems }) => problems.map((problem) => ({ run, problem }))),
  );
  const groups = Map.groupBy(occurrences, ({ problem: { severity, code, cause } }) => [severity, code, cause].join());
  const lines = [...groups.values()].flatMap((found) => {
    const { run, problem } = getElement(found, 0);
    const prefix = createSpan(`  ${problem.severity}[${problem.code}], `, SEVERITY_STYLES[problem.severity]);
    return [
      ...renderParagraph(`first seen with ${formatRunFlags(run)}`, view, { prefix, hangingIndent: 4 }),
      ...renderMessage(problem, createSpan("    "), view, 4),
      ...(problem.cause
        ? renderParagraph(problem.cause, view, { prefix: createSpan("    Cause: ", "strong"), hangingIndent: 6 })
        : []),
    ];
  });
  return lines.length === 0 ? [] : [renderHeading("Diagnostics"), ...lines];
}

function renderSafeConfigurations(rows: readonly ComparedRow[], view: NamingView): Line[] {
  const settings = formatSafeConfigurations(rows);
  const advice = settings.length > 0 ? settings : [describeNoSafeConfiguration(rows)];
  return [renderHeading("Safe configurations"), ...advice.flatMap((setting) => renderIndented(setting, view))];
}

export function renderCompare(comparison: Comparison, terminal: View): string {
  const view = withNames(
    terminal,
    comparison.runs.toReversed().flatMap(({ report }) => report.kernels),
  );
  const rows = buildComparedRows(comparison);
  const { gpu, link } = getElement(comparison.runs, 0).report;
  return formatSections(
    [
      renderHeader(getComparisonVerdict(rows), formatCommonSettings(gpu, link), view),
      renderMatrix(comparison, [...rows, ...buildEarlySplitRows(comparison)], view),
      renderCauses(rows, view),
      renderSafeConfigurations(rows, view),
    ],
    view,
  );
}
