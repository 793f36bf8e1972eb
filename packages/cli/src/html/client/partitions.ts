import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import { formatCount, formatInteger, formatPercent, formatSeconds } from "../../render/format/numbers.ts";
import type { PageLink, PagePartition } from "../model.ts";
import {
  createButton,
  createElement,
  createLegend,
  createNote,
  createPagedList,
  createSection,
  createSpan,
  revealElement,
  setPressed,
  toCssPercent,
} from "./dom.ts";

const INITIAL_FUNCTION_COUNT = 8;
/** Width divided by height for the layout; the style sheet scales the result to the viewport. */
const ASPECT_RATIO = 2.5;

function formatSummary({ kernels, functions, cost, duplicatedCost }: PagePartition): string {
  const duplicated = `${formatPercent(duplicatedCost, cost)} duplicated`;
  return `${formatCount(kernels, "kernel")}, ${formatCount(functions.length, "function")}, cost ${formatInteger(cost)}, ${duplicated}`;
}

function renderContents(partition: PagePartition): Node[] {
  const renderFunctionRow = ({ name, copies }: PagePartition["functions"][number]): HTMLElement =>
    createElement("li", { class: "line" }, [
      createElement("code", {}, [name]),
      copies > 1 ? createSpan("tag", `in ${copies} partitions`) : undefined,
    ]);
  return [
    createElement("h3", {}, [partition.title, createSpan("note", `: ${formatSummary(partition)}`)]),
    createPagedList(partition.functions, INITIAL_FUNCTION_COUNT, renderFunctionRow),
  ];
}

interface Tile {
  readonly partition?: PagePartition;
  readonly children?: readonly Tile[];
}

function layOutTiles(partitions: readonly PagePartition[]) {
  const root = hierarchy<Tile>({
    children: partitions.filter(({ seconds }) => seconds > 0).map((partition) => ({ partition })),
  })
    .sum(({ partition }) => partition?.seconds ?? 0)
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
  return treemap<Tile>().tile(treemapSquarify).size([ASPECT_RATIO, 1])(root).leaves();
}

/** The style sheet drops the caption's prefix in a narrow tile, and the whole caption if it would be clipped. */
function renderCaption({ title, index, seconds }: PagePartition): HTMLElement {
  const label = createElement("b", {}, [createSpan("long", title), createSpan("short", String(index))]);
  return createElement("span", { class: "caption" }, [label, createSpan("long", formatSeconds(seconds))]);
}

export function renderPartitionSection({ partitions, time }: PageLink): HTMLElement {
  const map = createElement("div", { class: partitions.length > 1 ? "treemap" : "treemap single" });
  const detail = createElement("div", { class: "contents" });
  // A tile can be too small to select, so a list has every partition.
  const slowestFirst = partitions.toSorted((a, b) => b.seconds - a.seconds);
  const options = slowestFirst.map(({ title, seconds }) =>
    createElement("option", {}, [`${title}: ${formatSeconds(seconds)}`]),
  );
  const list = createElement("select", {}, options);
  const tiles = new Map<PagePartition, HTMLElement>();
  const showSelection = (): void => {
    const partition = slowestFirst[list.selectedIndex];
    if (partition === undefined) return;
    setPressed(map, tiles.get(partition));
    detail.replaceChildren(...renderContents(partition));
    if (detail.isConnected) revealElement(detail);
  };
  list.addEventListener("change", showSelection);
  for (const {
    data: { partition },
    x0,
    x1,
    y0,
    y1,
  } of layOutTiles(partitions)) {
    if (partition === undefined) continue;
    const box = `left:${toCssPercent(x0 / ASPECT_RATIO)};width:${toCssPercent((x1 - x0) / ASPECT_RATIO)};top:${toCssPercent(y0)};height:${toCssPercent(y1 - y0)}`;
    const copied = createElement("i", {
      class: "duplicated",
      style: `height:${toCssPercent(partition.duplicatedCost / (partition.cost || 1))}`,
    });
    const title = `${partition.title}: ${formatSeconds(partition.seconds)}, ${formatSummary(partition)}`;
    const attributes = { class: "tile", style: box, title, "aria-label": title, "aria-pressed": "false", tabindex: -1 };
    const tile = createButton(
      attributes,
      [copied, createElement("span", { class: "clip" }, [renderCaption(partition)])],
      () => {
        list.selectedIndex = slowestFirst.indexOf(partition);
        showSelection();
      },
    );
    tiles.set(partition, map.appendChild(tile));
  }
  showSelection();
  const controls = createElement("div", { class: "controls" }, [createElement("label", {}, ["Show", list])]);
  controls.hidden = partitions.length < 2;
  const key = createLegend([
    ["work", "area: predicted time"],
    ["duplicated", "code duplicated in other partitions"],
  ]);
  return createSection("partitions", "Partitions", [createNote(time), key, map, controls, detail]);
}
