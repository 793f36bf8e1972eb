import { getElement, sumBy } from "@lto-sim/ir";
import { type Bench, type BenchRun, type CostlyItem, formatLocation } from "@lto-sim/simulator";
import {
  describeLimits,
  findRecommendedRun,
  formatBenchSettings,
  formatCaveats,
  formatNonCopyableDependency,
  formatSafety,
  getBenchVerdict,
  rankConstructs,
} from "../format/bench.ts";
import { getEarlySplitRun } from "../format/early-split.ts";
import { findMax, formatInteger, formatList, formatMemory, formatPercent, formatSeconds } from "../format/numbers.ts";
import {
  createSpan,
  formatSections,
  type Line,
  type NamingView,
  renderHeader,
  renderHeading,
  renderIndented,
  renderMessage,
  renderOmittedCount,
  renderParagraph,
  takeVisible,
  toColumnCount,
  type View,
  withNames,
} from "./lines.ts";
import { renderPhases } from "./phases.ts";
import { type Column, createFileColumn, createNameColumn, createNumberColumn, renderTable } from "./table.ts";

const RUNS_SHOWN = 16;
const FUNCTIONS_SHOWN = 5;
const GROUPS_SHOWN = 3;
const LABEL_WIDTH = 12;

/** Above `RUNS_SHOWN` runs, keeps only powers of two, measured runs, the recommended run and the last run. */
function selectRuns({ runs, recommended }: Bench, view: NamingView): readonly BenchRun[] {
  if (view.all || runs.length <= RUNS_SHOWN) return runs;
  return runs.filter(
    ({ partitions, measuredSeconds }, index) =>
      Number.isInteger(Math.log2(partitions)) ||
      partitions === recommended ||
      measuredSeconds !== undefined ||
      index === runs.length - 1,
  );
}

function createChartColumn(bench: Bench, width: number): Column<BenchRun> {
  const early = getEarlySplitRun(bench);
  const longest = findMax([...bench.runs, ...(early ? [early] : [])], ({ predictedSeconds }) => predictedSeconds);
  const renderCell = (run: BenchRun): Line => {
    const serial = toColumnCount(((run === early ? early : bench).serialSeconds + run.splitSeconds) / longest, width);
    const parallel = Math.max(0, toColumnCount(run.predictedSeconds / longest, width) - serial);
    const isBest = run === findRecommendedRun(bench);
    const remark = isBest
      ? createSpan(" ← best", "good")
      : createSpan(formatSafety(run) === "safe" ? "" : ` ${formatSafety(run)}`, run.statusExact ? "bad" : "warning");
    return [
      createSpan("░".repeat(serial), "faint"),
      createSpan("█".repeat(parallel), isBest ? "good" : "accent"),
      remark,
    ];
  };
  return { title: "░ serial █ codegen", cell: renderCell };
}

function renderSweep(bench: Bench, view: NamingView): Line[] {
  const shown = selectRuns(bench, view);
  const early = getEarlySplitRun(bench);
  const first = bench.runs[0]?.predictedSeconds ?? 0;
  const isMeasured = shown.some(({ measuredSeconds }) => measuredSeconds !== undefined);
  // The table omits a column whose cells are all empty.
  const showsDuplicated = !isMeasured || view.width >= 90;
  const chartWidth = Math.min(40, Math.max(6, view.width - (isMeasured ? 83 : 73)));
  const formatSpeedup = ({ predictedSeconds }: BenchRun): string =>
    predictedSeconds > 0 ? `${(first / predictedSeconds).toFixed(1)}x` : "";
  const columns: Column<BenchRun>[] = [
    createNumberColumn("Partitions", (run) => `${run === early ? "early " : ""}${formatInteger(run.partitions)}`),
    createNumberColumn("Predicted", ({ predictedSeconds }) => formatSeconds(predictedSeconds)),
    createNumberColumn("Measured", ({ measuredSeconds }) =>
      measuredSeconds === undefined ? "" : formatSeconds(measuredSeconds),
    ),
    createNumberColumn("Gain", formatSpeedup),
    createNumberColumn("Slowest", ({ slowestPartitionSeconds }) => formatSeconds(slowestPartitionSeconds)),
    createNumberColumn("Duplicated", ({ duplicatedSeconds }) =>
      showsDuplicated ? formatSeconds(duplicatedSeconds) : "",
    ),
    createNumberColumn("Memory", ({ peakBytes }) => formatMemory(peakBytes)),
    createChartColumn(bench, chartWidth),
  ];
  return [
    ...renderTable(early ? [...shown, early] : shown, columns, view),
    ...renderOmittedCount(bench.runs.length, shown.length, "partition count", view),
  ];
}

function renderProblems({ runs }: Bench, view: NamingView): Line[] {
  const unsafe = runs.filter(({ problem }) => problem !== undefined);
  const groups = [...Map.groupBy(unsafe, ({ problem }) => problem).values()];
  const shown = takeVisible(groups, GROUPS_SHOWN, view);
  const lines = shown.flatMap((group) => {
    const prefix = createSpan(
      `Unsafe with ${formatList(group, ({ partitions }) => formatInteger(partitions), 8)}: `,
      "bad",
    );
    return renderMessage({ message: getElement(group, 0).problem ?? "" }, prefix, view);
  });
  return [...lines, ...renderOmittedCount(groups.length, shown.length, "problem", view)];
}

function renderLimits(bench: Bench, view: NamingView): Line[] {
  return describeLimits(bench, view.formatName).flatMap(({ label, text }) =>
    renderParagraph(text, view, { prefix: createSpan(label.padEnd(LABEL_WIDTH), "strong") }),
  );
}

function renderCosts(bench: Bench, view: NamingView): Line[][] {
  const constructs = rankConstructs(bench);
  const renderRanking = <Item extends CostlyItem>(
    noun: string,
    items: readonly Item[],
    maxCount: number,
    columns: readonly Column<Item>[],
  ): Line[] => {
    if (items.length === 0) return [];
    const shown = takeVisible(items, maxCount, view);
    const total = sumBy(items, ({ seconds }) => seconds);
    const time = createNumberColumn<Item>("Codegen", (item) => formatSeconds(item.seconds));
    const share = createNumberColumn<Item>("Share", (item) => formatPercent(item.seconds, total));
    const title = `Codegen time by ${noun}${shown.length < items.length ? ` (top ${shown.length} of ${formatInteger(items.length)})` : ""}`;
    return [renderHeading(title), ...renderTable(shown, [time, share, ...columns], view)];
  };
  return [
    renderRanking("source construct", constructs.length < bench.functions.length ? constructs : [], FUNCTIONS_SHOWN, [
      createNumberColumn("Instances", ({ instances }) => formatInteger(instances)),
      createNameColumn("Construct", ({ name }) => name),
    ]),
    renderRanking("function", bench.functions, FUNCTIONS_SHOWN, [
      { title: "Cause", cell: ({ cause }) => cause },
      createFileColumn("File", formatLocation),
      createNameColumn("Function", ({ displayName }) => displayName),
    ]),
    renderRanking("file", bench.files, GROUPS_SHOWN, [createFileColumn("File", ({ name }) => name)]),
  ];
}

function renderDependencies({ welds: dependencies }: Bench, view: NamingView): Line[] {
  if (dependencies.length === 0) return [];
  const shown = takeVisible(dependencies, GROUPS_SHOWN, view);
  const maxCount = view.all ? Infinity : GROUPS_SHOWN;
  return [
    renderHeading("Non-copyable dependencies"),
    ...shown.flatMap((dependency) =>
      renderIndented(formatNonCopyableDependency(dependency, view.formatName, maxCount), view),
    ),
    ...renderOmittedCount(dependencies.length, shown.length, "dependency", view),
  ];
}

export function renderBench(bench: Bench, terminal: View): string {
  const view = withNames(terminal, bench.functions);
  return formatSections(
    [
      renderHeader(getBenchVerdict(bench), formatBenchSettings(bench), view),
      renderSweep(bench, view),
      renderProblems(bench, view),
      renderLimits(bench, view),
      renderPhases(bench, view),
      ...renderCosts(bench, view),
      renderDependencies(bench, view),
      renderParagraph(formatCaveats(bench), view, { style: "faint" }),
    ],
    view,
  );
}
