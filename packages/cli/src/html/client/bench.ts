import { sum } from "d3-array";
import { formatInteger, formatMemory, formatPercent, formatSeconds } from "../../render/format/numbers.ts";
import type { PageBench, PageRanking, PageRun } from "../model.ts";
import { renderTimeCurve } from "./curve.ts";
import {
  createElement,
  createFactList,
  createMessageList,
  createNote,
  createPagedList,
  createSection,
  createSpan,
  toCssPercent,
} from "./dom.ts";
import { renderTimelineSection } from "./timeline.ts";

const INITIAL_ITEM_COUNT = 6;

function renderRunTable({ runs, earlySplit, recommended }: PageBench): HTMLElement {
  const isMeasured = runs.some(({ measuredSeconds }) => measuredSeconds !== undefined);
  const isRecommended = (run: PageRun): boolean => run !== earlySplit && run.partitions === recommended;
  const columns: Record<string, (run: PageRun) => string> = {
    Partitions: (run) => `${run === earlySplit ? "early " : ""}${formatInteger(run.partitions)}`,
    Predicted: ({ predictedSeconds }) => formatSeconds(predictedSeconds),
    ...(isMeasured && {
      Measured: ({ measuredSeconds }) => (measuredSeconds === undefined ? "" : formatSeconds(measuredSeconds)),
    }),
    Split: ({ splitSeconds }) => formatSeconds(splitSeconds),
    Slowest: ({ slowestPartitionSeconds }) => formatSeconds(slowestPartitionSeconds),
    Duplicated: ({ duplicatedSeconds }) => formatSeconds(duplicatedSeconds),
    Memory: ({ peakBytes }) => formatMemory(peakBytes),
    Verdict: (run) => (isRecommended(run) ? "recommended" : run.safety),
  };
  const renderRow = (run: PageRun): HTMLElement => {
    const severity =
      run.safety === "unsafe" ? "bad" : !run.statusExact ? "warning" : isRecommended(run) ? "good" : undefined;
    return createElement(
      "tr",
      { class: severity },
      Object.values(columns).map((cell) => createElement("td", {}, [cell(run)])),
    );
  };
  const head = createElement(
    "tr",
    {},
    Object.keys(columns).map((title) => createElement("th", { scope: "col" }, [title])),
  );
  const table = createElement("table", { class: "numeric" }, [
    createElement("thead", {}, [head]),
    createElement("tbody", {}, (earlySplit ? [...runs, earlySplit] : runs).map(renderRow)),
  ]);
  return createElement(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": "Time by partition count" },
    [table],
  );
}

function renderRanking({ title, items }: PageRanking): HTMLElement[] {
  const total = sum(items, ({ seconds }) => seconds);
  if (items.length === 0) return [];
  const renderRow = ({ name, seconds: time, detail }: PageRanking["items"][number]): HTMLElement =>
    createElement("li", { class: "line ranked", style: `--share:${toCssPercent(time / (total || 1))}` }, [
      createElement("span", {}, [createElement("code", {}, [name]), createSpan("file", ` ${detail}`)]),
      createElement("span", { class: "number" }, [
        formatSeconds(time),
        createSpan("share", formatPercent(time, total)),
      ]),
    ]);
  return [createElement("h3", {}, [title]), createPagedList(items, INITIAL_ITEM_COUNT, renderRow)];
}

export function renderBenchSections(bench: PageBench): HTMLElement[] {
  const dependencies = createPagedList(bench.nonCopyableDependencies, INITIAL_ITEM_COUNT, (dependency) =>
    createElement("li", { class: "line" }, [dependency]),
  );
  return [
    createSection("time", "Link time", [
      createNote(bench.caveats),
      renderTimeCurve(bench),
      renderRunTable(bench),
      createMessageList(bench.problems),
      createFactList(bench.limits),
    ]),
    renderTimelineSection(bench),
    createSection("costs", "Costs", [
      ...bench.rankings.flatMap(renderRanking),
      ...(bench.nonCopyableDependencies.length === 0
        ? []
        : [createElement("h3", {}, ["Non-copyable dependencies"]), dependencies]),
    ]),
  ];
}
