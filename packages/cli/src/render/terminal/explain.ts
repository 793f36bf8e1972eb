import { truncateMiddle } from "@lto-sim/api";
import {
  demangleSymbol,
  type ExplainedVariable,
  type Explanation,
  formatLocation,
  getKernelSeverity,
  type KernelReport,
  type PathStep,
  replaceSymbols,
} from "@lto-sim/simulator";
import { formatNonCopyableDependency } from "../format/bench.ts";
import {
  computeFrameParts,
  describeAddressTaken,
  describeMissingPath,
  describeStepEdge,
  formatLdsRange,
  formatLdsSize,
  getLaunchUsage,
  STRATEGY_DESCRIPTIONS,
} from "../format/kernels.ts";
import { type DisplayNamed, withOriginNames } from "../format/names.ts";
import { formatCount, formatInteger, formatList, formatPercent } from "../format/numbers.ts";
import { describeReduction } from "../format/reductions.ts";
import { describeOccupancy, formatStackSize, SPILLS_NOTE } from "../format/resources.ts";
import {
  createSpan,
  formatSections,
  type Line,
  type NamingView,
  renderFootnote,
  renderHeader,
  renderHeading,
  renderIndented,
  renderOmittedCount,
  renderParagraph,
  takeVisible,
  type View,
  withNames,
} from "./lines.ts";
import { type Column, createFileColumn, createNameColumn, createNumberColumn, renderTable } from "./table.ts";

const FRAME_PARTS_SHOWN = 24;
const PATHS_SHOWN = 6;
const STEPS_SHOWN_PER_END = 6;
const REDUCTIONS_SHOWN = 6;
const DEPENDENCIES_SHOWN = 3;
const MAX_LISTED_NAMES = 3;
const MAX_ALIAS_LENGTH = 400;

const LABELS = { good: "within limit", warning: "may exceed limit", bad: "exceeds limit" } as const;

/** Renders the demangled name and the symbol, unless they equal a name that is shown already. */
export function renderAliases({ name, displayName }: DisplayNamed, view: View): Line[] {
  const fullName = demangleSymbol(name);
  const renderAlias = (label: string, alias: string): Line[] =>
    renderParagraph(view.all ? alias : truncateMiddle(alias, MAX_ALIAS_LENGTH), view, {
      prefix: createSpan(`${label} `, "faint"),
      style: "faint",
    });
  return [
    ...(fullName === displayName ? [] : renderAlias("name  ", fullName)),
    ...(fullName === name ? [] : renderAlias("symbol", name)),
  ];
}

function renderSummary({ kernel, gpu, location }: Explanation, view: NamingView): Line[] {
  const usage = getLaunchUsage(kernel);
  const { ldsBytes, ldsLimit } = usage;
  const limit = `the limit of ${formatInteger(ldsLimit)}`;
  const usageText =
    ldsBytes > ldsLimit
      ? `${formatInteger(ldsBytes - ldsLimit)} over ${limit}`
      : `${formatPercent(ldsBytes, ldsLimit)} of ${limit}`;
  const dynamicPart =
    kernel.dynamicLdsBytes === undefined ? "" : ` and ${formatInteger(kernel.dynamicLdsBytes)} more at launch`;
  const sentence = `${view.formatName(kernel.name)} has ${formatLdsSize(kernel)} bytes of LDS${dynamicPart}, ${usageText}.`;
  const severity = getKernelSeverity(usage);
  return [
    ...renderHeader(
      { label: LABELS[severity], severity, sentence },
      [gpu, `defined in ${formatLocation({ file: kernel.file, location })}`],
      view,
    ),
    ...renderAliases(kernel, view),
  ];
}

function renderUncertainties(kernel: KernelReport, view: NamingView): Line[] {
  if (kernel.exact) return [];
  const uncertainties = kernel.doubts ?? [];
  const shown = takeVisible(uncertainties, MAX_LISTED_NAMES, view);
  return [
    renderHeading(`Estimated size; range: ${formatLdsRange(kernel)}`),
    ...shown.flatMap((uncertainty) => renderIndented(replaceSymbols(uncertainty, view.formatName), view)),
    ...renderOmittedCount(uncertainties.length, shown.length, "reason", view),
  ];
}

function sortBySize<T extends { readonly size: number }>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => b.size - a.size);
}

function renderFrame({ kernel, variables }: Explanation, view: NamingView): Line[] {
  const parts = computeFrameParts(variables, kernel.ldsBytes);
  if (parts.length === 0) return [];
  const kept = new Set(takeVisible(sortBySize(parts), FRAME_PARTS_SHOWN, view));
  const shown = parts.filter((part) => kept.has(part));
  const strategies = new Set(shown.flatMap(({ variable }) => variable?.strategy ?? []));
  return [
    renderHeading("Frame"),
    ...renderTable(
      shown,
      [
        createNumberColumn("Offset", ({ offset }) => formatInteger(offset)),
        createNumberColumn("Bytes", ({ size, variable }) =>
          variable?.strategy === "dynamic" ? "dynamic" : formatInteger(size),
        ),
        createNumberColumn("Align", ({ variable }) =>
          variable === undefined ? "" : formatInteger(variable.alignment),
        ),
        { title: "Strategy", cell: ({ variable }) => variable?.strategy ?? "" },
        createFileColumn("File", ({ variable }) => (variable ? formatLocation(variable) : "")),
        createNameColumn("Variable", ({ variable }) => (variable ? view.formatName(variable.name) : "(padding)")),
      ],
      view,
    ),
    ...renderOmittedCount(parts.length, shown.length, "smaller item", view),
    ...[...strategies].flatMap((strategy) => renderFootnote(`${strategy}: ${STRATEGY_DESCRIPTIONS[strategy]}.`, view)),
  ];
}

function renderStep(step: PathStep, view: NamingView): Line[] {
  const { formatName } = view;
  const taken = describeAddressTaken(step, formatName, view.all ? Infinity : MAX_LISTED_NAMES);
  const text = `${describeStepEdge(step, formatName)} ${formatName(step.name)}${step.location ? ` at ${formatLocation(step)}` : step.via === "use" ? "" : ` (${step.file})`}`;
  return [
    ...renderParagraph(text, view, { prefix: createSpan(step.via === "kernel" ? "    " : "    → ", "faint") }),
    ...(taken === undefined ? [] : renderParagraph(taken, view, { prefix: createSpan("      "), style: "warning" })),
  ];
}

function renderCallPath({ name, size, path, strategy }: ExplainedVariable, view: NamingView): Line[] {
  const title = `${view.formatName(name)}${strategy === "dynamic" ? "" : `, ${formatCount(size, "byte")}`}`;
  const renderNote = (text: string): Line[] => renderParagraph(text, view, { prefix: createSpan("    ") });
  if (path.length === 0)
    return [...renderIndented(title, view, "accent"), ...renderNote(describeMissingPath(strategy))];
  if (path.length <= 2)
    return renderIndented(
      `${title}: used directly by the kernel${path[1]?.location ? ` at ${formatLocation(path[1])}` : ""}`,
      view,
      "accent",
    );

  const renderSteps = (from: number, to?: number): Line[] =>
    path.slice(from, to).flatMap((step) => renderStep(step, view));
  const skipped = view.all ? 0 : path.length - 2 * STEPS_SHOWN_PER_END;
  const chain =
    skipped > 1
      ? [
          ...renderSteps(0, STEPS_SHOWN_PER_END),
          ...renderNote(`… ${formatCount(skipped, "more step")}`),
          ...renderSteps(-STEPS_SHOWN_PER_END),
        ]
      : renderSteps(0);
  return [...renderIndented(title, view, "accent"), ...chain];
}

function renderCallPaths(explanation: Explanation, view: NamingView): Line[] {
  const variables = explanation.variables.filter(({ origin }) => view.all || origin?.kind !== "runtime");
  if (variables.length === 0) return [];
  const shown = takeVisible(sortBySize(variables), PATHS_SHOWN, view);
  return [
    renderHeading("Call paths"),
    ...shown.flatMap((variable) => renderCallPath(variable, view)),
    ...renderOmittedCount(variables.length, shown.length, "smaller item", view),
  ];
}

function renderReductions({ cuts: reductions, kernel, variables }: Explanation, view: NamingView): Line[] {
  if (reductions.length === 0) return [];
  const shown = takeVisible(reductions, REDUCTIONS_SHOWN, view);
  const sizeWidth = formatInteger(kernel.ldsBytes).length;
  const excess = getLaunchUsage(kernel).ldsBytes - kernel.ldsLimit;
  const lines = shown.flatMap((reduction) => {
    const isEnough = excess > 0 && reduction.freedBytes >= excess;
    const prefix = createSpan(
      `  ${formatInteger(reduction.freedBytes).padStart(sizeWidth)} bytes  `,
      isEnough ? "good" : undefined,
    );
    return renderParagraph(
      `${describeReduction(reduction, variables, view.formatName)}${isEnough ? "; fits the limit" : ""}.`,
      view,
      { prefix },
    );
  });
  return [
    renderHeading("LDS freed by each change"),
    ...lines,
    ...renderOmittedCount(reductions.length, shown.length, "change", view),
  ];
}

function renderOccupancy({ kernel, occupancy }: Explanation, view: NamingView): Line[] {
  return [renderHeading("Occupancy"), ...renderIndented(describeOccupancy(kernel, occupancy).join(" "), view)];
}

function renderStack({ kernel, stack: { limit, path, dynamicCause } }: Explanation, view: NamingView): Line[] {
  const size = formatStackSize(kernel);
  if (size === undefined) return [];
  const kept = new Set(
    takeVisible(
      path.toSorted((a, b) => b.bytes - a.bytes),
      2 * STEPS_SHOWN_PER_END,
      view,
    ),
  );
  const columns: Column<(typeof path)[number]>[] = [
    createNumberColumn("Bytes", ({ bytes }) => formatInteger(bytes)),
    createFileColumn("File", formatLocation),
    createNameColumn("Deepest call path", ({ name }) => view.formatName(name)),
  ];
  return [
    ...renderParagraph(`Stack: ${size} (limit: ${formatInteger(limit)})`, view, { style: "strong" }),
    ...renderTable(kernel.stackBytesMin ? path.filter((step) => kept.has(step)) : [], columns, view),
    ...renderOmittedCount(path.length, kept.size, "smaller frame", view),
    ...(dynamicCause
      ? renderIndented(`Cause of the run-time size: ${replaceSymbols(dynamicCause, view.formatName)}.`, view)
      : []),
    ...renderFootnote(SPILLS_NOTE, view),
  ];
}

function renderPartition(
  { partition: { index, exact, kernels, welds: dependencies } }: Explanation,
  view: NamingView,
): Line[] {
  const title = renderHeading(exact ? `Partition ${index}` : `Partition (estimated: ${index})`);
  if (exact && kernels.length === 0) return [title, ...renderIndented("No other kernels.", view)];
  const { formatName } = view;
  const maxCount = view.all ? Infinity : MAX_LISTED_NAMES;
  const dependentKernels = new Set(dependencies.flatMap((dependency) => dependency.kernels));
  const independentKernels = kernels.filter((name) => !dependentKernels.has(name));
  const shown = takeVisible(dependencies, DEPENDENCIES_SHOWN, view);
  return [
    title,
    ...(exact || dependencies.length > 0 ? [] : renderIndented("No dependency ties this kernel to another.", view)),
    ...shown.flatMap((dependency) =>
      renderIndented(formatNonCopyableDependency(dependency, formatName, maxCount), view),
    ),
    ...renderOmittedCount(dependencies.length, shown.length, "non-copyable dependency", view),
    ...(independentKernels.length === 0
      ? []
      : renderIndented(
          `${exact ? "Independent kernels in this partition" : "Estimated to share it, only for load balancing"}: ${formatList(independentKernels, formatName, maxCount)}.`,
          view,
        )),
  ];
}

/** `symbols` has the display names of the link's kernels and variables. */
export function renderExplain(explanation: Explanation, terminal: View, symbols: readonly DisplayNamed[] = []): string {
  const named = withNames(terminal, [...symbols, explanation.kernel]);
  const view = {
    ...named,
    formatName: withOriginNames(named.formatName, explanation.variables, explanation.kernel.name),
  };
  return formatSections(
    [
      renderSummary(explanation, view),
      renderUncertainties(explanation.kernel, view),
      renderFrame(explanation, view),
      renderCallPaths(explanation, view),
      renderReductions(explanation, view),
      renderOccupancy(explanation, view),
      renderStack(explanation, view),
      renderPartition(explanation, view),
    ],
    view,
  );
}
