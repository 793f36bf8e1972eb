// The explanation of a device function, a variable, or the instances of a source construct.
import { getElement, sumBy } from "@lto-sim/ir";
import {
  type ExplainedSymbol,
  formatLocation,
  type LinkSymbol,
  type ReachingKernel,
  type SymbolExplanation,
} from "@lto-sim/simulator";
import { compareLdsUsage, formatEstimate, formatLdsSize } from "../format/kernels.ts";
import { createNameFormatter, withOriginNames } from "../format/names.ts";
import { formatCount, formatInteger, formatList, formatPercent, formatSeconds } from "../format/numbers.ts";
import { renderAliases } from "./explain.ts";
import {
  formatSections,
  type Line,
  type NamingView,
  renderHeader,
  renderHeading,
  renderIndented,
  renderOmittedCount,
  takeVisible,
  type View,
} from "./lines.ts";
import { type Column, createFileColumn, createNameColumn, createNumberColumn, renderTable } from "./table.ts";

const ROWS_SHOWN = 10;
const MAX_LISTED_NAMES = 5;

function describeTime({ symbols, codegenSeconds }: SymbolExplanation): string {
  const seconds = sumBy(symbols, (symbol) => symbol.seconds ?? 0);
  return `predicted to take ${formatSeconds(seconds)} to compile, ${formatPercent(seconds, codegenSeconds)} of code generation`;
}

function describeSymbol(explanation: SymbolExplanation): string {
  const { name, kind, status, size = 0, cause } = getElement(explanation.symbols, 0);
  if (status === "undefined") return "is declared, and no input defines it";
  if (kind !== "variable") {
    return status === "removed" || cause === undefined
      ? "has no code of its own: it is inlined into its callers, unused or an alias"
      : `is ${describeTime(explanation)}; cause: ${cause}`;
  }
  const owners = explanation.kernels.filter(({ kernel }) => kernel.variables.some((each) => each.name === name));
  const lds = size === 0 ? "is dynamic LDS" : `has ${formatCount(size, "byte")} of LDS`;
  if (owners.length > 0) return `${lds} in ${formatCount(owners.length, "kernel")}`;
  return `has ${formatCount(size, "byte")}, and ${status === "removed" ? "the link removes it" : "is in no kernel's LDS"}`;
}

function renderSummary(explanation: SymbolExplanation, view: NamingView): Line[] {
  const { gpu, symbols } = explanation;
  const symbol = getElement(symbols, 0);
  if (symbols.length > 1) {
    const time = symbols.some(({ seconds }) => seconds) ? `, which are ${describeTime(explanation)}` : "";
    const sentence = `${symbol.construct} has ${formatCount(symbols.length, "instance")}${time}.`;
    return renderHeader({ label: "construct", severity: "good", sentence }, [gpu], view);
  }
  const sentence = `${view.formatName(symbol.name)} ${describeSymbol(explanation)}.`;
  const isDefined = symbol.status !== "undefined";
  return [
    ...renderHeader(
      { label: symbol.kind, severity: isDefined ? "good" : "warning", sentence },
      [gpu, ...(symbol.file ? [`${isDefined ? "defined" : "declared"} in ${formatLocation(symbol)}`] : [])],
      view,
    ),
    ...renderAliases(symbol, view),
  ];
}

function renderSection<Row>(
  title: string,
  noun: string,
  rows: readonly Row[],
  columns: readonly Column<Row>[],
  view: View,
): Line[] {
  if (rows.length === 0) return [];
  const shown = takeVisible(rows, ROWS_SHOWN, view);
  return [
    renderHeading(title),
    ...renderTable(shown, columns, view),
    ...renderOmittedCount(rows.length, shown.length, noun, view),
  ];
}

function renderInstances({ symbols, kernels }: SymbolExplanation, view: NamingView): Line[] {
  const sizes = new Map(kernels.map(({ kernel }) => [kernel.name, formatLdsSize(kernel)]));
  const columns: Column<ExplainedSymbol>[] = [
    createNumberColumn("Codegen", ({ seconds }) => (seconds === undefined ? "" : formatSeconds(seconds))),
    createNumberColumn("LDS", ({ name }) => sizes.get(name) ?? ""),
    createNumberColumn("Bytes", ({ size }) => (size === undefined ? "" : formatInteger(size))),
    { title: "Kind", cell: ({ kind, status }) => (status === "emitted" ? kind : `${status} ${kind}`) },
    createFileColumn("File", formatLocation),
    createNameColumn("Instance", ({ name }) => view.formatName(name)),
  ];
  return renderSection("Instances", "instance", symbols, columns, view);
}

function renderUses({ symbols, kernels, partitionsExact }: SymbolExplanation, view: NamingView): Line[] {
  const { users, partitions } = getElement(symbols, 0);
  const maxCount = view.all ? Infinity : MAX_LISTED_NAMES;
  const indices = formatList(partitions, (index) => formatEstimate(index, partitionsExact), maxCount);
  const sentences = [
    users.length > 0 ? `Referenced by ${formatList(users, view.formatName, maxCount)}.` : "Nothing references it.",
    ...(users.length > 0 && kernels.length === 0 ? ["No kernel reaches it, except possibly by an indirect call."] : []),
    ...(partitions.length > 0 ? [`Compiled in ${formatCount(partitions.length, "partition")}: ${indices}.`] : []),
  ];
  return [renderHeading("Uses"), ...sentences.flatMap((sentence) => renderIndented(sentence, view))];
}

function renderLdsVariables({ ldsVariables }: SymbolExplanation, view: NamingView): Line[] {
  const columns: Column<(typeof ldsVariables)[number]>[] = [
    createNumberColumn("Bytes", ({ size }) => (size === 0 ? "dynamic" : formatInteger(size))),
    createNameColumn("Variable", ({ name }) => view.formatName(name)),
  ];
  return renderSection("LDS that it reaches", "variable", ldsVariables, columns, view);
}

function renderKernels({ symbols, kernels }: SymbolExplanation, view: NamingView): Line[] {
  const names = new Set(symbols.map(({ name }) => name));
  const findSlot = ({ kernel }: ReachingKernel) => kernel.variables.find(({ name }) => names.has(name));
  const formatPath = ({ kernel, path }: ReachingKernel): string =>
    path.length === 0
      ? `${kernel.displayName} (by an indirect call or the module struct)`
      : path.slice(0, -1).map(view.formatName).join(" → ");
  const columns: Column<ReachingKernel>[] = [
    createNumberColumn("LDS", ({ kernel }) => formatLdsSize(kernel)),
    createNumberColumn("Offset", (row) => findSlot(row)?.offset.toLocaleString("en") ?? ""),
    { title: "Strategy", cell: (row) => findSlot(row)?.strategy ?? "" },
    createNameColumn("Kernel and references", formatPath),
  ];
  const rows = kernels
    .filter(({ kernel }) => !names.has(kernel.name))
    .sort((left, right) => compareLdsUsage(left.kernel, right.kernel));
  return renderSection("Kernels that reach it", "kernel", rows, columns, view);
}

export function renderSymbolExplanation(
  explanation: SymbolExplanation,
  terminal: View,
  linkSymbols: readonly LinkSymbol[],
): string {
  const view = { ...terminal, formatName: withOriginNames(createNameFormatter(linkSymbols), linkSymbols) };
  return formatSections(
    [
      renderSummary(explanation, view),
      explanation.symbols.length > 1 ? renderInstances(explanation, view) : renderUses(explanation, view),
      renderLdsVariables(explanation, view),
      renderKernels(explanation, view),
    ],
    view,
  );
}
