import { group, ticks } from "d3-array";
import { findMax, formatSeconds } from "../../render/format/numbers.ts";
import type { PageBench } from "../model.ts";
import {
  createButton,
  createElement,
  createLegend,
  createNote,
  createSection,
  createSpan,
  setPressed,
  toCssPercent,
} from "./dom.ts";

type Span = PageBench["timeline"][number];

/** Fraction of the timeline's width. Narrower function spans are omitted, unless the function is duplicated. */
const MIN_SPAN_FRACTION = 0.002;
const TICK_COUNT = 4;

function describeSpan({ name, core, startSeconds, seconds, duplicated }: Span): string {
  const copy = duplicated ? ", also compiled in other partitions" : "";
  return `${name}: ${formatSeconds(seconds)} from ${formatSeconds(startSeconds)} on thread ${core}${copy}`;
}

function renderAxis(end: number): HTMLElement {
  const labels = ticks(0, end, TICK_COUNT).map((time) =>
    createElement("span", { style: `left:${toCssPercent(time / end)}` }, [`${time} s`]),
  );
  return createElement("div", { class: "axis", "aria-hidden": "true" }, labels);
}

/** A lane is one tab stop; the arrow keys, Home and End move among its bars. */
function renderLane(
  spans: readonly Span[],
  end: number,
  selectBar: (bar: HTMLElement, text: string) => void,
): HTMLElement {
  const bars = spans.map((span, index) => {
    const text = describeSpan(span);
    const attributes = {
      class: `span ${span.kind}${span.duplicated ? " duplicated" : ""}`,
      style: `left:${toCssPercent(span.startSeconds / end)};width:${toCssPercent(span.seconds / end)}`,
      title: text,
      "aria-label": text,
      tabindex: index === 0 ? 0 : -1,
    };
    const bar = createButton(attributes, [createElement("span", {}, [span.name])], () => selectBar(bar, text));
    bar.addEventListener("focus", () => selectBar(bar, text));
    bar.addEventListener("keydown", (event) => {
      const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: spans.length - 1 }[event.key];
      if (target === undefined) return;
      event.preventDefault();
      bars[target]?.focus();
    });
    return bar;
  });
  return createElement("div", { class: "lane", role: "toolbar", "aria-label": `Thread ${spans[0]?.core}` }, bars);
}

export function renderTimelineSection({ timeline }: PageBench): HTMLElement {
  const end = findMax(timeline, (span) => span.startSeconds + span.seconds) || 1;
  const drawn = timeline.filter(
    (span) => span.kind !== "function" || span.duplicated || span.seconds >= MIN_SPAN_FRACTION * end,
  );
  const readout = createElement("p", { class: "readout", role: "status" }, [
    "Select a bar, or use Tab and the arrow keys.",
  ]);
  const selectBar = (bar: HTMLElement, text: string): void => {
    setPressed(chart, bar);
    readout.replaceChildren(createElement("span", {}, [text]));
  };
  const threads = [...group(drawn, ({ core }) => core)].sort(([a], [b]) => a - b);
  const chart = createElement("div", { class: "timeline" }, [
    createElement("span"),
    renderAxis(end),
    ...threads.flatMap(([core, spans]) => [createSpan("note", `thread ${core}`), renderLane(spans, end, selectBar)]),
  ]);
  return createSection("timeline", "Timeline", [
    createNote(
      `Predicted link time: ${formatSeconds(end)}. Each row shows one thread's partitions above their functions.`,
    ),
    createLegend([
      ["serial", "serial work"],
      ["work", "code generation"],
      ["duplicated", "duplicated function"],
    ]),
    chart,
    readout,
  ]);
}
