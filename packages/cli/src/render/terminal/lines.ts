// Terminal output is built as lines of styled spans. Only `formatSections` converts them to text, and it escapes every
// span.

import { styleText } from "node:util";
import { toPrintable, truncateMiddle } from "@lto-sim/api";
import type { Diagnostic } from "@lto-sim/ir";
import { demangleSymbol } from "@lto-sim/simulator";
import type { NameFormatter } from "../format/kernels.ts";
import { formatClauses, type Message } from "../format/messages.ts";
import { createNameFormatter, type DisplayNamed } from "../format/names.ts";
import { formatCount } from "../format/numbers.ts";
import type { Verdict } from "../format/verdict.ts";

export interface View {
  readonly color: boolean;
  /** Terminal width in columns. */
  readonly width: number;
  /** `--all`: disables truncation of lists and names. */
  readonly all: boolean;
}

export interface NamingView extends View {
  readonly formatName: NameFormatter;
}

/** With `--all`, a symbol that is not among `items` gets its complete name. */
export function withNames(view: View, items: readonly DisplayNamed[]): NamingView {
  return { ...view, formatName: createNameFormatter(items, view.all ? demangleSymbol : undefined) };
}

const STYLES = { good: "green", warning: "yellow", bad: "red", strong: "bold", faint: "dim", accent: "cyan" } as const;
export type Style = keyof typeof STYLES;

export interface Span {
  readonly text: string;
  readonly style?: Style;
}
export type Line = readonly Span[];

export function createSpan(text: string, style?: Style): Span {
  return { text, style };
}

export function renderHeading(text: string): Line {
  return [createSpan(text, "strong")];
}

/** Joins the non-empty `sections`, separated by a blank line. */
export function formatSections(sections: readonly (readonly Line[])[], { color }: View): string {
  const formatSpan = ({ text, style }: Span): string =>
    color && style !== undefined && text !== ""
      ? styleText(STYLES[style], toPrintable(text), { validateStream: false })
      : toPrintable(text);
  const formatLine = (line: Line): string => `${line.map(formatSpan).join("").trimEnd()}\n`;
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(formatLine).join(""))
    .join("\n");
}

/** Maximum width of wrapped text, in columns. */
const MAX_TEXT_WIDTH = 120;

/** Without `--all`, these bound what an enormous symbol adds to the output. */
const MAX_WORD_LENGTH = 2000;
const MAX_PARAGRAPH_LENGTH = 20_000;

export function wrapText(text: string, width: number, firstWidth: number): string[] {
  // Never break between a number and the unit `s`.
  return wrapWords(text.split(/ (?!s\b)/), width, firstWidth);
}

/** The first row has `firstWidth` columns, and the others `width`. */
function wrapWords(words: readonly string[], width: number, firstWidth = width): string[] {
  const rows: string[] = [];
  for (const word of words) {
    const row = rows.at(-1);
    if (row === undefined || row.length + 1 + word.length > (rows.length === 1 ? firstWidth : width)) rows.push(word);
    else rows[rows.length - 1] = `${row} ${word}`;
  }
  return rows;
}

function limitLength(text: string): string {
  return truncateMiddle(
    text.replace(/\S+/g, (word) => truncateMiddle(word, MAX_WORD_LENGTH)),
    MAX_PARAGRAPH_LENGTH,
  );
}

/** Wraps `text` after `prefix`. Continuation lines are indented by `hangingIndent` columns. */
export function renderParagraph(
  text: string,
  view: View,
  {
    prefix = createSpan(""),
    hangingIndent = prefix.text.length,
    style,
  }: { prefix?: Span; hangingIndent?: number; style?: Style } = {},
): Line[] {
  const width = Math.min(view.width, MAX_TEXT_WIDTH);
  const rows = wrapText(
    toPrintable(view.all ? text : limitLength(text)),
    width - hangingIndent,
    width - prefix.text.length,
  );
  return rows.map((row, index) => [
    index === 0 ? prefix : createSpan(" ".repeat(hangingIndent)),
    createSpan(row, style),
  ]);
}

export function renderIndented(text: string, view: View, style?: Style): Line[] {
  return renderParagraph(text, view, { prefix: createSpan("  "), hangingIndent: 4, style });
}

export function renderFootnote(text: string, view: View): Line[] {
  return renderParagraph(text, view, { prefix: createSpan("  "), style: "faint" });
}

/** Renders the header of a report: the verdict, then the simulated `settings`. */
export function renderHeader({ label, severity, sentence }: Verdict, settings: readonly string[], view: View): Line[] {
  return [
    ...renderParagraph(sentence, view, { prefix: createSpan(`${label.toUpperCase()}  `, severity), style: "strong" }),
    ...wrapWords(
      settings.map((setting, index) => toPrintable(setting) + (index < settings.length - 1 ? "," : "")),
      Math.min(view.width, MAX_TEXT_WIDTH),
    ).map((row) => [createSpan(row, "faint")]),
  ];
}

/** Returns the first `maxCount` items, or all of them if `view.all` is set. */
export function takeVisible<T>(items: readonly T[], maxCount: number, view: View): readonly T[] {
  return view.all ? items : items.slice(0, maxCount);
}

/** Renders a footnote with the number of omitted items, if `total` exceeds `shown`. */
export function renderOmittedCount(total: number, shown: number, noun: string, view: View): Line[] {
  return total > shown ? renderFootnote(`${formatCount(total - shown, `more ${noun}`)}; use --all to list.`, view) : [];
}

/** Renders `message` after `prefix`, one clause per line. */
export function renderMessage(message: Message, prefix: Span, view: NamingView, indent = 2): Line[] {
  const margin = createSpan(" ".repeat(indent));
  return formatClauses(message, view.formatName).flatMap((clause, index) =>
    renderParagraph(clause, view, { prefix: index === 0 ? prefix : margin, hangingIndent: indent + 2 }),
  );
}

export const SEVERITY_STYLES = { error: "bad", warning: "warning", note: "accent" } as const;

export function renderDiagnostic(diagnostic: Diagnostic, view: NamingView, qualifier = ""): Line[] {
  const { severity, code, uncertain } = diagnostic;
  const label = `${qualifier}${severity}[${code}]${uncertain && severity === "error" ? " (uncertain)" : ""}: `;
  return renderMessage(diagnostic, createSpan(label, SEVERITY_STYLES[severity]), view);
}

/** Converts `fraction` (0 to 1) of `width` to a column count. A positive `fraction` gets at least one column. */
export function toColumnCount(fraction: number, width: number): number {
  return fraction > 0 ? Math.min(width, Math.max(1, Math.round(fraction * width))) : 0;
}

export function renderBar(fraction: number, width: number, style?: Style): Line {
  const filled = toColumnCount(fraction, width);
  return [createSpan("█".repeat(filled), style), createSpan("·".repeat(width - filled), "faint")];
}
