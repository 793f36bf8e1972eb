import type { GpuPage } from "../model.ts";
import { renderBenchSections } from "./bench.ts";
import {
  createButton,
  createElement,
  createMessageList,
  createNote,
  createSection,
  createSpan,
  setPressed,
} from "./dom.ts";
import { renderKernelSection } from "./kernels.ts";
import { renderMatrixSection } from "./matrix.ts";
import { renderPartitionSection } from "./partitions.ts";
import { getUrlState, setUrlState } from "./url-state.ts";

function renderSections({ diagnostics, matrix, bench, link }: GpuPage): HTMLElement[] {
  return [
    ...(diagnostics.length === 0
      ? []
      : [createSection("diagnostics", "Diagnostics", [createMessageList(diagnostics)])]),
    ...(matrix === undefined ? [] : [renderMatrixSection(matrix)]),
    ...(bench === undefined ? [] : renderBenchSections(bench)),
    ...(link === undefined ? [] : [renderKernelSection(link), renderPartitionSection(link)]),
  ];
}

function renderVerdict({ verdict, settings, nextStep }: GpuPage): HTMLElement {
  return createElement("div", { class: `verdict ${verdict.severity}` }, [
    createSpan("label", verdict.label),
    createElement("h1", {}, [verdict.sentence]),
    createElement(
      "ul",
      { class: "settings" },
      settings.map((setting) => createElement("li", {}, [setting])),
    ),
    nextStep === undefined ? undefined : createNote(`Next: ${nextStep}`, "next-step"),
  ]);
}

function focusSection(section: HTMLElement): void {
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function renderPage(pages: readonly GpuPage[]): void {
  const main = createElement("main");
  const links = createElement("nav", { "aria-label": "Sections" });
  const gpus = createElement("div", { class: "gpus", role: "group", "aria-label": "GPU" });
  gpus.hidden = pages.length === 1;
  const showPage = (page: GpuPage): void => {
    const sections = renderSections(page);
    setPressed(gpus, gpus.children[pages.indexOf(page)]);
    document.title = `lto-sim: ${page.verdict.label}, ${page.gpu}`;
    // The URL's fragment holds the page's state, so these are not anchors.
    links.replaceChildren(
      ...sections.map((section) => createButton({}, [section.ariaLabel ?? ""], () => focusSection(section))),
    );
    main.replaceChildren(renderVerdict(page), ...sections);
  };
  for (const page of pages) {
    const label = [page.gpu, createSpan(`label ${page.verdict.severity}`, page.verdict.label)];
    gpus.append(
      createButton({ "aria-pressed": "false" }, label, () => {
        showPage(page);
        setUrlState("gpu", page.gpu);
      }),
    );
  }
  document.body.append(createElement("header", {}, [createSpan("product", "lto-sim"), links, gpus]), main);
  const initialPage =
    pages.find(({ gpu }) => gpu === getUrlState("gpu")) ??
    pages.find(({ verdict }) => verdict.severity !== "good") ??
    pages[0];
  if (initialPage) showPage(initialPage);
}

renderPage(JSON.parse(document.getElementById("data")?.textContent ?? "") as GpuPage[]);
