import type { VariableReport } from "@lto-sim/amdgpu-target";
import {
  computeFrameParts,
  describeMissingPath,
  type FramePart,
  STRATEGY_DESCRIPTIONS,
} from "../../render/format/kernels.ts";
import { formatCount, formatInteger } from "../../render/format/numbers.ts";
import type { PageFrames, PageKernel, PageStep } from "../model.ts";
import {
  type Child,
  createButton,
  createElement,
  createFactList,
  createNote,
  createPagedList,
  createSpan,
  revealElement,
  setPressed,
  toCssPercent,
} from "./dom.ts";

/** Maximum segments per bar. The list below the bar has every variable. */
const MAX_SEGMENTS = 100;
const INITIAL_PART_COUNT = 30;
/** A longer full name is collapsed. */
const MAX_OPEN_NAME_LENGTH = 160;

export interface PageVariable extends VariableReport {
  readonly path?: readonly PageStep[];
}

export interface FramedKernel extends PageKernel {
  readonly variables: readonly PageVariable[];
}

/** Resolves the variable and step indices in `kernel.slots` against `frames`. */
export function resolveFrame(kernel: PageKernel, frames: PageFrames): FramedKernel {
  const variables = kernel.slots.flatMap(([index, offset, path]) => {
    const variable = frames.variables[index];
    return variable === undefined
      ? []
      : { ...variable, offset, path: path?.flatMap((step) => frames.steps[step] ?? []) };
  });
  return { ...kernel, variables };
}

export const STRATEGY_LABELS: Record<PageVariable["strategy"], string> = {
  kernel: "kernel struct",
  module: "module struct",
  table: "lookup table",
  dynamic: "dynamic",
  prelowered: "already lowered",
  appended: "allocated by codegen",
  promoted: "promoted alloca",
};

function sortBySize({ variables }: FramedKernel): PageVariable[] {
  return variables.toSorted((a, b) => b.size - a.size);
}

/** The segments are not focusable; keyboard users select a variable in the expanded kernel's list. */
export function renderFrameSegments(
  kernel: FramedKernel,
  scale: number,
  selectVariable: (variable: PageVariable) => void,
): Node {
  const segments = sortBySize(kernel)
    .slice(0, MAX_SEGMENTS)
    .filter(({ size }) => size > 0)
    .map((variable) => {
      const { name } = variable;
      const title = `${name}, ${formatCount(variable.size, "byte")}`;
      const style = `left:${toCssPercent(variable.offset / scale)};width:${toCssPercent(variable.size / scale)}`;
      const attributes = { class: `segment ${variable.strategy}`, style, title, tabindex: -1 };
      return createButton(attributes, [createElement("span", {}, [name])], () => selectVariable(variable));
    });
  return createElement("div", { class: "segments" }, segments);
}

function renderStep({ verb, name, file, remark }: PageStep): HTMLElement {
  return createElement("li", {}, [
    createSpan("verb", `${verb} `),
    createElement("code", {}, [name]),
    file === "" ? undefined : createSpan("file", ` (${file})`),
    remark === undefined ? undefined : createElement("p", { class: "remark" }, [remark]),
  ]);
}

function renderCallPath({ name, file, strategy, path }: PageVariable): Node[] {
  const chain =
    path === undefined
      ? createNote("Run `lto-sim explain` for the call path.")
      : path.length === 0
        ? createNote(describeMissingPath(strategy))
        : createElement("ol", { class: "path" }, path.map(renderStep));
  return [
    createElement("h3", {}, ["Call path to ", createElement("code", {}, [name])]),
    createElement("p", { class: "note" }, [`Defined in ${file}; ${STRATEGY_DESCRIPTIONS[strategy]}.`]),
    chain,
  ];
}

function renderProperties({ displayName, fullName, symbol, properties }: PageKernel): HTMLElement {
  const names = [
    ...(fullName === displayName ? [] : [{ label: "Name", text: fullName }]),
    ...(fullName === symbol ? [] : [{ label: "Symbol", text: symbol }]),
  ];
  if (fullName.length <= MAX_OPEN_NAME_LENGTH) return createFactList([...names, ...properties]);
  const summary = createElement("summary", {}, ["Full name and symbol"]);
  return createElement("div", {}, [
    createFactList(properties),
    createElement("details", {}, [summary, createFactList(names)]),
  ]);
}

function renderRemedies({ remedies = [] }: PageKernel): Child[] {
  if (remedies.length === 0) return [];
  const items = remedies.map((remedy) => createElement("li", {}, [remedy]));
  return [createElement("h3", {}, ["Changes that reduce LDS"]), createElement("ul", { class: "remedies" }, items)];
}

/** Renders the frame layout and the call path of the selected variable, by default the largest. */
export function renderFrameDetail(kernel: FramedKernel): {
  node: HTMLElement;
  selectVariable(variable?: PageVariable): void;
} {
  const reason = createElement("div", { class: "reason", "aria-live": "polite" });
  const buttons = new Map<PageVariable, HTMLElement>();

  function selectVariable(requested?: PageVariable): void {
    const variable = requested ?? sortBySize(kernel)[0];
    if (variable === undefined) return;
    reason.replaceChildren(...renderCallPath(variable));
    setPressed(list, buttons.get(variable));
    if (requested && reason.isConnected) revealElement(reason);
  }

  function renderPartRow({ offset, size, variable }: FramePart<PageVariable>): HTMLElement {
    const numberCells = [
      createSpan("number", formatInteger(offset)),
      createSpan("number", variable?.strategy === "dynamic" ? "dynamic" : formatInteger(size)),
    ];
    if (variable === undefined)
      return createElement("li", {}, [createElement("div", { class: "part note" }, [...numberCells, "padding"])]);
    const label = createElement("code", {}, [
      createElement("i", { class: `swatch ${variable.strategy}` }),
      variable.name,
    ]);
    const row = createButton({ class: "part", "aria-pressed": "false" }, [...numberCells, label], () =>
      selectVariable(variable),
    );
    buttons.set(variable, row);
    return createElement("li", {}, [row]);
  }

  const parts = computeFrameParts(kernel.variables, kernel.ldsBytes);
  const list = createElement("div", {}, [
    createElement("div", { class: "part head" }, [
      createSpan("number", "Offset"),
      createSpan("number", "Bytes"),
      "Variable",
    ]),
    createPagedList(parts, INITIAL_PART_COUNT, renderPartRow),
  ]);
  const frame =
    parts.length === 0
      ? createNote("The kernel uses no LDS.")
      : createElement("div", { class: "columns" }, [list, reason]);
  return {
    node: createElement("div", { class: "detail" }, [renderProperties(kernel), ...renderRemedies(kernel), frame]),
    selectVariable,
  };
}
