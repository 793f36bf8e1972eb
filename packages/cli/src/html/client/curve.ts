import { nice, pairs, ticks } from "d3-array";
import { findMax, formatCount, formatSeconds } from "../../render/format/numbers.ts";
import type { PageBench, PageRun } from "../model.ts";
import { createElement, createLegend, createSvgElement, toCssPercent } from "./dom.ts";

const TICKS = 4;
/** The minimum distance between two x labels, as a fraction of the axis. */
const MIN_LABEL_DISTANCE = 0.085;
/** Horizontal margin of the chart, as a fraction of its width. */
const INSET = 0.03;

/** Maps values to CSS percentages, so that the chart scales to any width while its font size stays fixed. */
interface Scales {
  readonly x: (partitions: number) => string;
  readonly y: (seconds: number) => string;
}

function renderSeries(
  runs: readonly PageRun[],
  kind: string,
  getSeconds: (run: PageRun) => number,
  { x, y }: Scales,
): Element[] {
  return pairs(runs).map(([from, to]) =>
    createSvgElement("line", {
      class: kind,
      x1: x(from.partitions),
      y1: y(getSeconds(from)),
      x2: x(to.partitions),
      y2: y(getSeconds(to)),
    }),
  );
}

function renderPoint(run: PageRun, kind: string, time: number, { x, y }: Scales): Element {
  const title = createSvgElement("title", {}, [
    `${formatCount(run.partitions, "partition")}: ${formatSeconds(time)}, ${kind}`,
  ]);
  return createSvgElement(
    "circle",
    { class: kind, cx: x(run.partitions), cy: y(time), r: kind === "recommended" ? 7 : 4 },
    [title],
  );
}

/** Selects the counts whose labels do not overlap: first the recommended one and the ends, then powers of two. */
function selectLabels(counts: readonly number[], recommended: number | undefined, logRange: number): number[] {
  const powersOfTwo = counts.filter((count) => Number.isInteger(Math.log2(count)));
  const selected: number[] = [];
  for (const count of [recommended, counts[0], counts.at(-1), ...powersOfTwo, ...counts]) {
    if (count === undefined) continue;
    if (selected.every((other) => Math.abs(Math.log2(count / other)) >= MIN_LABEL_DISTANCE * logRange))
      selected.push(count);
  }
  return selected.sort((a, b) => a - b);
}

export function renderTimeCurve({ runs, earlySplit, recommended, serialSeconds, minSeconds }: PageBench): HTMLElement {
  const allRuns = earlySplit ? [...runs, earlySplit] : runs;
  const [, top] = nice(
    0,
    findMax(allRuns, (run) => Math.max(run.predictedSeconds, run.measuredSeconds ?? 0)) || 1,
    TICKS,
  );
  const first = runs[0]?.partitions ?? 1;
  const logRange = Math.log2(findMax(runs, ({ partitions }) => partitions) / first) || 1;
  const scales: Scales = {
    x: (partitions) => toCssPercent(INSET + ((1 - 2 * INSET) * Math.log2(partitions / first)) / logRange),
    y: (time) => toCssPercent(1 - Math.min(1, time / top)),
  };
  const { x, y } = scales;
  const renderHorizontalLine = (kind: string, time: number): Element =>
    createSvgElement("line", { class: kind, x1: 0, x2: "100%", y1: y(time), y2: y(time) });
  const measured = runs.filter(({ measuredSeconds }) => measuredSeconds !== undefined);
  const labelled = selectLabels(
    runs.map(({ partitions }) => partitions),
    recommended,
    logRange,
  );
  const getPointKind = ({ safety, partitions }: PageRun): string =>
    partitions === recommended ? "recommended" : safety === "unsafe" ? "unsafe" : "predicted";

  const chart = createSvgElement(
    "svg",
    { role: "img", "aria-label": "Link time against partition count; the table below has the values" },
    [
      createSvgElement("rect", {
        class: "serial",
        x: 0,
        width: "100%",
        y: y(serialSeconds),
        height: toCssPercent(serialSeconds / top),
      }),
      ...ticks(0, top, TICKS).flatMap((time) => [
        renderHorizontalLine("grid", time),
        createSvgElement("text", { class: "left", x: -8, y: y(time) }, [`${time} s`]),
      ]),
      ...labelled.map((partitions) =>
        createSvgElement("text", { class: "count", x: x(partitions), y: "100%", dy: 18 }, [String(partitions)]),
      ),
      createSvgElement("text", { x: "50%", y: "100%", dy: 36 }, ["partitions"]),
      renderHorizontalLine("floor", minSeconds),
      ...(earlySplit ? [renderHorizontalLine("early", earlySplit.predictedSeconds)] : []),
      ...renderSeries(runs, "predicted", (run) => run.predictedSeconds, scales),
      ...renderSeries(measured, "measured", (run) => run.measuredSeconds ?? 0, scales),
      ...runs.map((run) => renderPoint(run, getPointKind(run), run.predictedSeconds, scales)),
      ...measured.map((run) => renderPoint(run, "measured", run.measuredSeconds ?? 0, scales)),
    ],
  );
  const drawn = new Set(["predicted", ...runs.map(getPointKind), ...measured.map(() => "measured")]);
  const key = createLegend([
    ...Array.from(drawn, (kind) => [`dot ${kind}`, kind] as const),
    ["floor", "lower bound"],
    ...(earlySplit ? [["early", "early split"] as const] : []),
    ["serial", "merge and optimization"],
  ]);
  return createElement("div", {}, [key, createElement("div", { class: "curve" }, [chart])]);
}
