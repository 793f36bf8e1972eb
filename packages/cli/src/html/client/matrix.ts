import { formatCount } from "../../render/format/numbers.ts";
import type { PageCell, PageMatrix } from "../model.ts";
import {
  createButton,
  createElement,
  createMessageList,
  createNote,
  createPagedList,
  createSection,
  createSpan,
  revealElement,
  setPressed,
} from "./dom.ts";

const INITIAL_CHANGE_COUNT = 10;

function renderCellDetail({ setting, problems, ldsChanges }: PageCell): Node[] {
  const renderChangeRow = ({ name, before, after }: PageCell["ldsChanges"][number]): HTMLElement =>
    createElement("li", { class: "line" }, [
      createElement("code", {}, [name]),
      createSpan("number", `${before} → ${after} B`),
    ]);
  return [
    createElement("h3", {}, [createElement("code", {}, [setting])]),
    createMessageList(problems),
    ldsChanges.length === 0
      ? createNote("No LDS size changes.")
      : createPagedList(ldsChanges, INITIAL_CHANGE_COUNT, renderChangeRow),
  ];
}

export function renderMatrixSection({ rows, earlySplit, baseline, safe, noSafeNote }: PageMatrix): HTMLElement {
  const cells = rows.flatMap((row) => row.cells);
  const counts = [...new Set(cells.map(({ partitions }) => partitions))].sort((a, b) => a - b);
  const detail = createElement("div", { class: "detail", "aria-live": "polite" });
  const body = createElement("tbody");

  const renderCell = (cell: PageCell | undefined, colspan?: number): HTMLElement => {
    if (cell === undefined) return createElement("td");
    const changeText =
      cell.ldsChanges.length === 0 ? "same LDS" : `LDS changes in ${formatCount(cell.ldsChanges.length, "kernel")}`;
    const choice = createButton(
      { class: `cell ${cell.severity}`, "aria-pressed": "false" },
      [createElement("b", {}, [cell.label]), changeText],
      () => {
        setPressed(body, choice);
        detail.replaceChildren(...renderCellDetail(cell));
        // The initial selection is made before the section is attached.
        if (detail.isConnected) revealElement(detail);
      },
    );
    return createElement("td", { colspan }, [choice]);
  };
  const appendRow = (title: string, meaning: string, views: readonly HTMLElement[]): void => {
    const heading = createElement("th", { scope: "row" }, [title, createSpan("note", meaning)]);
    body.append(createElement("tr", {}, [heading, ...views]));
  };
  for (const row of rows) {
    const views = counts.map((partitionCount) =>
      renderCell(row.cells.find(({ partitions }) => partitions === partitionCount)),
    );
    appendRow(row.title, row.meaning, views);
  }
  if (earlySplit) {
    const meaning = `run --accelerate, with ${formatCount(earlySplit.partitions, "group")}`;
    appendRow("early split", meaning, [renderCell(earlySplit, counts.length)]);
  }
  (body.querySelector<HTMLElement>(".cell:not(.good)") ?? body.querySelector<HTMLElement>(".cell"))?.click();

  const head = createElement("tr", {}, [
    createElement("td"),
    ...counts.map((partitions) => createElement("th", { scope: "col" }, [formatCount(partitions, "partition")])),
  ]);
  return createSection("matrix", "Placements", [
    createNote(`Where LowerModuleLDS runs, by LTO mode and partition count. LDS is compared with ${baseline}.`),
    createElement("div", { class: "scroll" }, [
      createElement("table", { class: "matrix" }, [createElement("thead", {}, [head]), body]),
    ]),
    detail,
    createElement("h3", {}, ["Safe configurations"]),
    safe.length === 0
      ? createNote(noSafeNote)
      : createElement(
          "ul",
          {},
          safe.map((setting) => createElement("li", {}, [setting])),
        ),
  ]);
}
