// DOM helpers. Strings become text nodes and are never parsed as markup.

import { toPrintable } from "@lto-sim/api/names/printable";
import type { LabelledText } from "../../render/format/kernels.ts";
import { formatInteger } from "../../render/format/numbers.ts";
import type { PageMessage } from "../model.ts";

export type Child = Node | string | undefined;
type Attributes = Record<string, string | number | undefined>;

function populateElement<E extends Element>(node: E, attributes: Attributes, children: readonly Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, toPrintable(String(value)));
  }
  for (const child of children) {
    if (child !== undefined) node.append(typeof child === "string" ? toPrintable(child) : child);
  }
  return node;
}

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  children: readonly Child[] = [],
): HTMLElementTagNameMap[Tag] {
  return populateElement(document.createElement(tag), attributes, children);
}

export function createSvgElement(
  tag: keyof SVGElementTagNameMap,
  attributes: Attributes,
  children: readonly Child[] = [],
): Element {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function createButton(
  attributes: Attributes,
  children: readonly Child[],
  onClick: () => void,
): HTMLButtonElement {
  const node = createElement("button", { type: "button", ...attributes }, children);
  node.addEventListener("click", onClick);
  return node;
}

/** Sets `aria-pressed` on `selected` and clears it on every other button of `group`. */
export function setPressed(group: Element, selected: Element | undefined): void {
  for (const other of group.querySelectorAll("[aria-pressed=true]")) other.ariaPressed = "false";
  if (selected !== undefined) selected.ariaPressed = "true";
}

export function createSpan(className: string, content: string): HTMLElement {
  return createElement("span", { class: className }, [content]);
}

/** Renders the text between backticks in `content` as `<code>`. */
function renderInlineCode(content: string): Child[] {
  return content.split("`").map((part, index) => (index % 2 === 1 ? createElement("code", {}, [part]) : part));
}

export function createNote(content: string, className = "note"): HTMLElement {
  return createElement("p", { class: className }, renderInlineCode(content));
}

export function createFactList(facts: readonly LabelledText[]): HTMLElement {
  const items = facts.flatMap(({ label, text }) => [
    createElement("dt", {}, [label]),
    createElement("dd", {}, renderInlineCode(text)),
  ]);
  return createElement("dl", { class: "facts" }, items);
}

/** Scrolls the result of a selection into view; on a narrow screen it is usually below the viewport. */
export function revealElement(element: HTMLElement): void {
  element.scrollIntoView({ block: element.offsetHeight > innerHeight ? "start" : "nearest" });
}

export function createSection(id: string, title: string, children: readonly Child[]): HTMLElement {
  return createElement("section", { id, "aria-label": title }, [createElement("h2", {}, [title]), ...children]);
}

export function createLegend(entries: readonly (readonly [swatch: string, label: string])[]): HTMLElement {
  const items = entries.map(([swatch, label]) =>
    createElement("li", {}, [createElement("i", { class: `swatch ${swatch}` }), label]),
  );
  return createElement("ul", { class: "legend" }, items);
}

export function toCssPercent(fraction: number): string {
  return `${(100 * fraction).toFixed(3)}%`;
}

/** Renders `initialCount` items and a button that appends more, so that load time does not depend on `items.length`. */
export function createPagedList<Item>(
  items: readonly Item[],
  initialCount: number,
  renderItem: (item: Item) => HTMLElement,
): HTMLElement {
  const list = createElement("ul", { class: "rows" });
  const moreButton = createButton({ class: "more" }, [], () => {
    const added = appendItems(Math.max(100, list.childElementCount));
    added.tabIndex = -1;
    added.focus();
  });
  function appendItems(itemCount: number): HTMLElement {
    const shown = list.childElementCount;
    const rows = items.slice(shown, shown + itemCount).map((item) => list.appendChild(renderItem(item)));
    moreButton.textContent = `Show more (${formatInteger(items.length - list.childElementCount)} left)`;
    moreButton.hidden = list.childElementCount === items.length;
    return rows[0] ?? list;
  }
  appendItems(initialCount);
  return createElement("div", {}, [list, moreButton]);
}

export function createMessageList(messages: readonly PageMessage[]): HTMLElement {
  return createPagedList(messages, 4, ({ severity, label, clauses }) =>
    createElement("li", { class: `message ${severity}` }, [
      createSpan("label", label),
      ...clauses.map((clause) => createElement("p", {}, [clause])),
    ]),
  );
}
