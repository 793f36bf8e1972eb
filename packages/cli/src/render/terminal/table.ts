import { toPrintable, truncateStart } from "@lto-sim/api";
import { getElement, sumBy } from "@lto-sim/ir";
import { findMax } from "../format/numbers.ts";
import { createSpan, type Line, type Span, type View, wrapText } from "./lines.ts";

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => string | Line;
  readonly align?: "right";
  /** If set, the column shrinks when the table is wider than the terminal. Only the last may return several rows. */
  readonly fit?: (text: string, width: number) => string[];
}

export function createNumberColumn<Row>(title: string, cell: Column<Row>["cell"]): Column<Row> {
  return { title, cell, align: "right" };
}

/** Names wrap: a truncated name could equal another, and `explain` would not accept it. */
export function createNameColumn<Row>(title: string, cell: (row: Row) => string): Column<Row> {
  const fit = (text: string, width: number): string[] =>
    wrapText(text, width - 2, width)
      .flatMap(
        (row, index) =>
          row.match(new RegExp(`.{1,${index === 0 && row.length <= width ? width : width - 2}}`, "gu")) ?? [],
      )
      .map((row, index) => (index === 0 ? row : `  ${row}`));
  return { title, cell, fit };
}

export function createFileColumn<Row>(title: string, cell: (row: Row) => string): Column<Row> {
  return { title, cell, fit: (text, width) => [truncateStart(text, width)] };
}

const GAP = 2;
const MIN_COLUMN_WIDTH = 14;

function getLineWidth(line: Line): number {
  return sumBy(line, ({ text }) => text.length);
}

interface FilledColumn<Row> extends Column<Row> {
  /** The title, then one cell per row. */
  readonly cells: readonly Line[];
  width: number;
}

function fillColumn<Row>(column: Column<Row>, rows: readonly Row[]): FilledColumn<Row> {
  const cells = rows.map((row) => {
    const cell = column.cell(row);
    return typeof cell === "string" ? [createSpan(toPrintable(cell))] : cell;
  });
  const width = findMax(cells, getLineWidth);
  const title = [createSpan(column.title, "faint")];
  return { ...column, cells: [title, ...cells], width: width === 0 ? 0 : Math.max(width, column.title.length) };
}

/**
 * Distributes the remaining `width` among the shrinkable columns. The last column, which has the names, has weight 2.
 */
function fitColumns<Row>(columns: readonly FilledColumn<Row>[], width: number): void {
  const getWeight = (column: FilledColumn<Row>): number => (column === columns.at(-1) ? 2 : 1);
  const flexible = columns.filter(({ fit }) => fit !== undefined);
  let availableWidth = width - sumBy(columns, (column) => GAP + (column.fit === undefined ? column.width : 0));
  let weights = sumBy(flexible, getWeight);
  for (const column of flexible.sort((a, b) => a.width / getWeight(a) - b.width / getWeight(b))) {
    const share = Math.floor((availableWidth * getWeight(column)) / weights);
    column.width = Math.min(column.width, Math.max(MIN_COLUMN_WIDTH, share));
    availableWidth -= column.width;
    weights -= getWeight(column);
  }
}

function renderRow<Row>(columns: readonly FilledColumn<Row>[], row: number): Line[] {
  const line: Span[] = [];
  const continuations: Line[] = [];
  for (const [index, { cells, width, align, fit }] of columns.entries()) {
    line.push(createSpan(" ".repeat(GAP)));
    const margin = createSpan(" ".repeat(getLineWidth(line)));
    const cell = getElement(cells, row).map(({ text, style }) => {
      const [first = "", ...others] = fit && text.length > width ? fit(text, width) : [text];
      for (const other of others) continuations.push([margin, createSpan(other, style)]);
      return createSpan(first, style);
    });
    const isPadded = align === "right" || index < columns.length - 1;
    const padding = createSpan(" ".repeat(isPadded ? Math.max(0, width - getLineWidth(cell)) : 0));
    line.push(...(align === "right" ? [padding, ...cell] : [...cell, padding]));
  }
  return [line, ...continuations];
}

/** Omits columns whose cells are all empty. */
export function renderTable<Row>(rows: readonly Row[], columns: readonly Column<Row>[], view: View): Line[] {
  if (rows.length === 0) return [];
  const filled = columns.map((column) => fillColumn(column, rows)).filter(({ width }) => width > 0);
  if (!view.all) fitColumns(filled, view.width);
  return Array.from({ length: rows.length + 1 }, (_, row) => renderRow(filled, row)).flat();
}
