import { getKernelSeverity } from "@lto-sim/simulator/outcome";
import { formatLdsRange, formatLdsSize, getLaunchUsage } from "../../render/format/kernels.ts";
import { findMax, formatCount, formatInteger, formatList, formatPercent } from "../../render/format/numbers.ts";
import type { PageKernel, PageLink } from "../model.ts";
import {
  createButton,
  createElement,
  createLegend,
  createNote,
  createPagedList,
  createSection,
  createSpan,
  toCssPercent,
} from "./dom.ts";
import {
  type FramedKernel,
  type PageVariable,
  renderFrameDetail,
  renderFrameSegments,
  resolveFrame,
  STRATEGY_LABELS,
} from "./frame.ts";
import { searchKernels, type SearchResult, searchSymbols } from "./search.ts";
import { getUrlState, setUrlState } from "./url-state.ts";

const INITIAL_KERNEL_COUNT = 25;

type Comparator = (a: PageKernel, b: PageKernel) => number;

const collator = new Intl.Collator(undefined, { numeric: true });

// `kernels` is already sorted by LDS usage, descending, and the sort is stable.
const COMPARATORS: Record<string, Comparator> = {
  "Most LDS": () => 0,
  "Least LDS": (a, b) => a.ldsBytes - b.ldsBytes,
  Name: (a, b) => collator.compare(a.displayName, b.displayName),
  File: (a, b) => collator.compare(a.file, b.file),
  Partition: (a, b) => a.partition - b.partition,
  "Estimates first": (a, b) => Number(a.exact) - Number(b.exact),
};

interface RowContext {
  /** The bytes that the full width of a bar represents. */
  readonly scale: number;
  readonly ldsBudget?: number;
  /** The expanded rows, which stay open when the list is searched or sorted. */
  readonly expandedRows: Map<PageKernel, HTMLElement>;
}

function renderLimitBar(
  kernel: FramedKernel,
  { scale, ldsBudget }: RowContext,
  selectVariable: (variable: PageVariable) => void,
): HTMLElement {
  const [minBytes, maxBytes] = kernel.ldsRange;
  const range = `left:${toCssPercent(minBytes / scale)};width:${toCssPercent((maxBytes - minBytes) / scale)}`;
  return createElement("div", { class: "bar" }, [
    createElement("i", { class: "beyond", style: `left:${toCssPercent(kernel.ldsLimit / scale)}` }),
    ldsBudget === undefined
      ? undefined
      : createElement("i", { class: "budget", style: `left:${toCssPercent(ldsBudget / scale)}` }),
    renderFrameSegments(kernel, scale, selectVariable),
    kernel.dynamicLdsBytes
      ? createElement("i", {
          class: "segment dynamic",
          style: `left:${toCssPercent(kernel.ldsBytes / scale)};width:${toCssPercent(kernel.dynamicLdsBytes / scale)}`,
          title: "Dynamic LDS",
        })
      : undefined,
    kernel.exact
      ? undefined
      : createElement("i", { class: "range", style: range, title: `Estimate: ${formatLdsRange(kernel)}` }),
  ]);
}

function renderKernelRow(source: PageKernel, link: PageLink, context: RowContext): HTMLElement {
  const kernel = resolveFrame(source, link);
  let detail: ReturnType<typeof renderFrameDetail> | undefined;
  const expandRow = (variable?: PageVariable): void => {
    detail ??= renderFrameDetail(kernel);
    row.append(detail.node);
    toggle.ariaExpanded = "true";
    context.expandedRows.set(source, row);
    detail.selectVariable(variable);
  };
  const collapseRow = (): void => {
    detail?.node.remove();
    context.expandedRows.delete(source);
    toggle.ariaExpanded = "false";
  };
  const toggle = createButton({ class: "name", "aria-expanded": "false" }, [kernel.displayName], () =>
    toggle.ariaExpanded === "true" ? collapseRow() : expandRow(),
  );
  const dynamicSize = kernel.dynamicLdsBytes === undefined ? "" : `${formatInteger(kernel.dynamicLdsBytes)} B `;
  const sizeText = `${formatLdsSize(kernel)} B${kernel.dynamicLds || dynamicSize ? ` + ${dynamicSize}dynamic` : ""}`;
  const usage = getLaunchUsage(kernel);
  const severity = getKernelSeverity(usage);
  const isOverBudget = usage.ldsRange[1] > (context.ldsBudget ?? Infinity);
  const share = severity === "warning" ? "may exceed limit" : formatPercent(usage.ldsBytes, kernel.ldsLimit);
  const row = createElement("li", { class: `kernel-row ${isOverBudget ? "bad" : severity}` }, [
    createElement("div", {}, [toggle, createSpan("match", "")]),
    createElement("span", { class: "size" }, [
      isOverBudget ? createSpan("tag", "over budget") : undefined,
      sizeText,
      createSpan("share", share),
    ]),
    renderLimitBar(kernel, context, expandRow),
  ]);
  return row;
}

function renderKernelLegend({ kernels, variables, ldsBudget }: PageLink): HTMLElement {
  const used = new Set<string>(variables.map(({ strategy }) => strategy));
  const limit = `limit, ${formatInteger(findMax(kernels, ({ ldsLimit }) => ldsLimit))} bytes`;
  return createLegend([
    ...Object.entries(STRATEGY_LABELS).filter(([strategy]) => used.has(strategy) && strategy !== "dynamic"),
    ...(kernels.every(({ exact }) => exact) ? [] : [["estimate", "range of an estimate (~)"] as const]),
    ...(ldsBudget === undefined ? [] : [["budget", `budget, ${formatCount(ldsBudget, "byte")}`] as const]),
    ["limit", limit],
  ]);
}

export function renderKernelSection(link: PageLink): HTMLElement {
  const { kernels, ldsBudget, caption = "" } = link;
  if (kernels.length === 0) return createSection("kernels", "Kernels", [createNote("The inputs define no kernel.")]);
  const scale =
    1.02 *
    findMax(kernels.map(getLaunchUsage), ({ ldsLimit, ldsRange: [, maxBytes] }) =>
      Math.max(ldsLimit, maxBytes, ldsBudget ?? 0),
    );
  const context: RowContext = { scale, ldsBudget, expandedRows: new Map() };
  const search = createElement("input", { type: "search", placeholder: "Kernel, function, variable or file" });
  const order = createElement(
    "select",
    {},
    Object.keys(COMPARATORS).map((name) => createElement("option", {}, [name])),
  );
  const resultCount = createElement("span", { class: "tally", role: "status" });
  const results = createElement("div");

  const renderResult = ({ kernel, matchedText }: SearchResult): HTMLElement => {
    const row = context.expandedRows.get(kernel) ?? renderKernelRow(kernel, link, context);
    row.querySelector(".match")?.replaceWith(createSpan("match", matchedText ? `Found in ${matchedText}` : ""));
    return row;
  };
  const updateResults = (): void => {
    const compareKernels = COMPARATORS[order.value] as Comparator;
    const symbols = searchSymbols(link, search.value);
    const found = searchKernels(link, search.value, symbols).sort(
      (a, b) => a.rank - b.rank || compareKernels(a.kernel, b.kernel),
    );
    resultCount.textContent = `${search.value.trim() ? `${formatInteger(found.length)} of ` : ""}${formatCount(kernels.length, "kernel")}`;
    // An open kernel that is sorted beyond the first page is appended to that page.
    const isOnFirstPage = ({ kernel }: SearchResult, index: number): boolean =>
      index < INITIAL_KERNEL_COUNT || context.expandedRows.has(kernel);
    const firstPage = found.filter(isOnFirstPage);
    const remainder = found.filter((result, index) => !isOnFirstPage(result, index));
    results.replaceChildren(createPagedList([...firstPage, ...remainder], firstPage.length, renderResult));
    if (found.length === 0 && symbols.length > 0)
      results.append(createNote(`No kernel references ${formatList(symbols, ({ names }) => names[0] ?? "", 3)}.`));
  };
  for (const [key, control] of [
    ["search", search],
    ["sort", order],
  ] as const) {
    if (key === "search" || Object.hasOwn(COMPARATORS, getUrlState(key))) control.value = getUrlState(key);
    control.addEventListener("input", () => {
      updateResults();
      setUrlState(key, control.value);
    });
  }
  updateResults();

  return createSection("kernels", "Kernels", [
    createNote(`Each bar is a kernel's LDS frame. Select a variable to see its call path. ${caption}`),
    createElement("div", { class: "controls" }, [
      createElement("label", { class: "grow" }, ["Search", search]),
      createElement("label", {}, ["Sort", order]),
      resultCount,
    ]),
    renderKernelLegend(link),
    results,
  ]);
}
