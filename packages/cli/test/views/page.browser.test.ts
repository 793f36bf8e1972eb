import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { bench as benchInputs, compare, link } from "@lto-sim/api/library";
import {
  bench,
  comparison,
  createKernel,
  createLargeReport,
  createReport,
  explanation,
  overflow,
  withSuffix,
} from "@lto-sim/api/test/support/samples";
import { launch } from "puppeteer-core";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { renderHtmlPage } from "../../src/html/index.ts";

const CASE = fileURLToPath(new URL("../../../../fixtures/cases/callback-drags-buffer", import.meta.url));
const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const RESULTS = {
  link: { report: overflow, variablesOf: () => explanation.variables },
  compare: { comparison },
  bench: { bench, report: createLargeReport(100) },
};

let browser, directory, page, pageErrors;

const findProgram = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

const BROWSERS = {
  // Chromium's sandbox does not start as root, as in CI.
  Chromium: () =>
    launch({
      executablePath: process.env.CHROMIUM ?? findProgram("chromium"),
      args: [...OFFLINE, "--no-sandbox"],
      pipe: true,
    }),
  Firefox: () =>
    launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? findProgram("firefox-esr"), timeout: 100_000 }),
};

beforeAll(() => {
  directory = mkdtempSync(join(tmpdir(), "lto-sim-page-"));
  return () => rmSync(directory, { recursive: true });
});

afterEach(async () => {
  await page?.close();
  expect(pageErrors).toEqual([]);
});

/** Any script error, console message or request for another URL fails the test. */
async function openPage(results, viewport = { width: 1280, height: 720 }) {
  const file = join(directory, "page.html");
  writeFileSync(file, renderHtmlPage(results));
  const { href } = pathToFileURL(file);
  pageErrors = [];
  page = await browser.newPage();
  await page.setViewport(viewport);
  page.on("pageerror", (error) => pageErrors.push(error.message));
  page.on("console", (message) => pageErrors.push(message.text()));
  // Firefox's own style sheets load a font from a `data:` URL.
  const isExpected = (url) => url.split("#")[0] === href || url.startsWith("data:font/");
  page.on("request", (request) => isExpected(request.url()) || pageErrors.push(request.url()));
  await page.goto(href);
}

const getTexts = (selector) => page.$$eval(selector, (elements) => elements.map(({ textContent }) => textContent));
const getText = async (selector) => (await getTexts(selector))[0];
const countElements = (selector) => page.$$eval(selector, ({ length }) => length);
const getBoundingBox = (selector) => page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());
const searchFor = (query) => page.type("input[type=search]", query);
const sortBy = (order) => page.select("#kernels select", order);

async function pressKeys(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

const PHONE = { width: 360, height: 640 };

async function expectInViewport(selector) {
  const { y } = await getBoundingBox(selector);
  expect(y).toBeGreaterThanOrEqual(-1);
  expect(y + 20).toBeLessThan(PHONE.height);
}

/** Clicks the element when it is at the bottom edge of the viewport. */
async function clickAtBottom(selector) {
  const target = await page.$(selector);
  await target.evaluate((element) => element.scrollIntoView({ block: "end" }));
  await target.click();
}

const linkCase = (options) =>
  link(
    readdirSync(CASE).map((file) => join(CASE, file)),
    { optimization: 0, ...options },
  );

describe.each(Object.entries(BROWSERS))("in %s", (browserName, launchBrowser) => {
  beforeAll(async () => {
    browser = await launchBrowser();
    return () => browser.close();
  }, 120_000);

  test("a click on a variable of a simulated link shows its call path", async () => {
    await openPage(await linkCase({ partitions: 4 }));
    expect(await getText("h1")).toContain("The link fails");
    await page.click("[title='histogram_bins, 49,152 bytes']");
    expect(await getText(".path")).toMatch(
      /advect.*apply_boundary.*indirect call.*collect_stats.*stats_hook.*histogram_bins/,
    );
    await page.click("[title='advect_tile, 24,576 bytes']", { offset: { x: 10, y: 5 } });
    expect(await getText(".path")).not.toContain("stats_hook");
  });

  test("a frame is drawn to scale against the limit", async () => {
    await openPage([RESULTS.link]);
    const [bar, bins, beyond] = await Promise.all([".bar", ".segment.module", ".beyond"].map(getBoundingBox));
    expect(bins.width / (beyond.x - bar.x)).toBeCloseTo(49152 / 65536, 2);
    expect(await countElements(".range")).toBe(1);
  });

  test("the keyboard reaches a variable's path", async () => {
    await openPage([RESULTS.link]);
    await page.focus("input[type=search]");
    await pressKeys("Tab", "Tab", "Enter", "Tab", "Tab", "Space");
    expect(await getText(".reason h3")).toBe("Call path to flag");
    await page.keyboard.down("Shift");
    await pressKeys("Tab", "Tab");
    await page.keyboard.up("Shift");
    await pressKeys("Enter");
    expect(await countElements(".reason")).toBe(0);
  });

  test("3,000 kernels are searched and sorted without drawing them all", async () => {
    await openPage([{ report: createLargeReport(3000) }]);
    expect(await countElements("body *")).toBeLessThan(1000);
    expect(await getText(".name")).toContain("tile_kernel [2999]");
    await searchFor("TILE_KERNEL [12");
    expect(await getText(".tally")).toBe("111 of 3,000 kernels");
    await sortBy("Least LDS");
    expect(await getText(".name")).toContain("tile_kernel [12]");
    await page.click("#kernels .more");
    expect(await countElements(".name")).toBe(111);
  });

  test("partitions have an area by time, and mark duplicated code", async () => {
    await openPage([RESULTS.link]);
    const [slower, faster] = await Promise.all([".tile", ".tile:nth-child(2)"].map(getBoundingBox));
    expect((slower.width * slower.height) / (faster.width * faster.height)).toBeCloseTo(2.5 / 2, 1);
    await page.click("[title^='Partition 0']");
    expect(await getText("#partitions .line")).toBe("helperin 2 partitions");
  });

  test("a cell of the placement matrix shows its error and LDS changes", async () => {
    await openPage([RESULTS.compare]);
    expect([await countElements(".cell.good"), await countElements(".cell.bad")]).toEqual([7, 11]);
    await page.click("tr:last-child td:last-child .cell");
    expect(await getText("#matrix .detail")).toMatch(
      /--lto thin --lds-placement codegen --partitions 8.*lds-trap.*dispatch272 → 16/,
    );
  });

  test("the curve has a point for each count, and the timeline marks copies", async () => {
    await openPage([RESULTS.bench]);
    const kinds = ["predicted", "recommended", "unsafe", "measured"];
    expect(await Promise.all(kinds.map((kind) => countElements(`circle.${kind}`)))).toEqual([3, 1, 1, 3]);
    expect((await getBoundingBox("circle.recommended")).y).toBeGreaterThan(
      (await getBoundingBox("circle.predicted")).y,
    );
    expect(await getTexts(".span.duplicated")).toEqual(["helper", "helper"]);
  });

  test("the early split has a row in the matrix and the table, and a line in the curve", async () => {
    const inputs = readdirSync(CASE).map((file) => join(CASE, file));
    const [[compared], [benched]] = await Promise.all([compare(inputs), benchInputs(inputs)]);
    await openPage([{ comparison: compared }]);
    expect(await getText("#matrix tbody tr:last-child th")).toContain("early split");
    await page.click("#matrix tbody tr:last-child .cell");
    expect(await getText("#matrix .detail")).toMatch(/^lto-sim run --accelerate.*lds-limit/);
    await page.close();
    await openPage([{ bench: benched }]);
    expect(await getText("#time tbody tr:last-child td")).toBe(`early ${benched.earlySplit.partitions}`);
    expect(await countElements("line.early")).toBe(1);
  });

  test("the failing GPU is selected initially", async () => {
    await openPage([{ report: { ...createLargeReport(2), gpu: "gfx950" } }, RESULTS.link]);
    expect(await getText("h1")).toContain("fails");
    await page.click(".gpus button");
    expect(await getText("h1")).toContain("succeeds");
  });

  // Firefox cannot emulate a media feature.
  test.runIf(browserName === "Chromium")("follows the system's light or dark scheme", async () => {
    await openPage([RESULTS.link]);
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "light" }]);
    const getBrightness = (property) =>
      page.evaluate((name) => Number(/\d+/.exec(getComputedStyle(document.body)[name])), property);
    expect((await getBrightness("backgroundColor")) - (await getBrightness("color"))).toBeGreaterThan(180);
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    expect((await getBrightness("color")) - (await getBrightness("backgroundColor"))).toBeGreaterThan(180);
  });

  describe.each(Object.entries(RESULTS))("the page of %s", (_, result) => {
    test("fits a 360 px viewport", async () => {
      await openPage([result], PHONE);
      await page.click(".name");
      expect(await page.$eval("html", ({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
    });

    test("shows names as text", async () => {
      const markup = `</script><!--"><img src=x>&amp;`;
      await openPage([{ ...withSuffix(result, markup), variablesOf: () => withSuffix(explanation.variables, markup) }]);
      await page.click(".name");
      expect(await countElements("img")).toBe(0);
      expect(await getText(".path")).toContain(`stats.bc${markup}`);
    });
  });

  test("search finds a kernel by a function on its call paths", async () => {
    await openPage([{ ...RESULTS.link, report: createReport([createKernel("idle", 0), explanation.kernel]) }]);
    await searchFor("collect");
    expect([await getTexts(".name"), await getText(".match")]).toEqual([
      ["advect"],
      "Found in call path: collect_stats",
    ]);
  });

  test("a failing link shows the next step, and its kernel the remedies", async () => {
    await openPage(await linkCase());
    expect(await getText(".next-step")).toContain("lto-sim explain advect");
    await page.click(".name");
    expect(await getText(".remedies li")).toMatch(
      /Remove the address of collect_stats .* 49,152 bytes, and fits the limit/,
    );
  });

  test("a budget is drawn to scale, and marks the kernels above it", async () => {
    await openPage([
      {
        report: createReport([createKernel("large", 20000), createKernel("small", 100)], {
          link: { ldsBudget: 16384 },
        }),
      },
    ]);
    const [bar, budget, beyond] = await Promise.all([".bar", ".bar .budget", ".beyond"].map(getBoundingBox));
    expect((budget.x - bar.x) / (beyond.x - bar.x)).toBeCloseTo(0.25, 2);
    expect(await getTexts(".kernel-row:has(.tag) .name")).toEqual(["large"]);
  });

  test("search lists name matches first, and shows the text of other matches", async () => {
    const kernels = [
      createKernel("blur", 900, { file: "scan.bc" }),
      createKernel("scan_tail", 500),
      createKernel("scan", 8),
    ];
    await openPage([{ report: createReport(kernels) }]);
    await searchFor("scan");
    expect(await getTexts(".name")).toEqual(["scan", "scan_tail", "blur"]);
    expect(await getTexts(".match")).toEqual(["", "", "Found in file scan.bc"]);
  });

  test("sorting by name follows the shown names, and keeps the open kernel open", async () => {
    await openPage([{ report: createLargeReport(40) }]);
    await page.click(".name");
    await sortBy("Name");
    const numbers = (await getTexts(".name")).map((name) => Number(/\d+/.exec(name)));
    expect(numbers).toEqual([...Array(25).keys(), 39]);
    expect(await getText(".name[aria-expanded=true]")).toContain("[39]");
  });

  test("a reload keeps the GPU, the search and the sort order", async () => {
    await openPage([{ report: { ...createLargeReport(30), gpu: "gfx950" } }, RESULTS.link]);
    await page.click(".gpus button");
    await searchFor("tile_kernel [2");
    await sortBy("Name");
    await page.click("nav button:last-child");
    await page.reload();
    expect([await getText(".tally"), await getText(".name")]).toEqual(["11 of 30 kernels", "solver::tile_kernel [2]"]);
  });

  test("64 tiles keep their proportions, and no caption is clipped", async () => {
    const { partitions, ...report } = createLargeReport(64);
    const timed = partitions.map((partition, index) => ({
      ...partition,
      predictedSeconds: index === 0 ? 93 : index / 288,
    }));
    await openPage([{ report: { ...report, partitions: timed } }]);
    const [map, slowest] = await Promise.all([".treemap", ".tile"].map(getBoundingBox));
    expect((slowest.width * slowest.height) / (map.width * map.height)).toBeCloseTo(0.93, 2);
    const clipped = await page.$$eval(
      ".tile",
      (tiles) =>
        tiles.filter((tile) => {
          const [box, caption] = [tile, tile.querySelector(".caption")].map((element) =>
            element.getBoundingClientRect(),
          );
          const isShown = caption.width > 0 && caption.top < box.bottom - 0.5;
          return isShown && (caption.right > box.right + 0.5 || caption.bottom > box.bottom + 0.5);
        }).length,
    );
    expect(clipped).toBe(0);
    await page.select("#partitions select", "Partition 1: <0.01 s");
    expect(await getText(".contents h3")).toMatch(/^Partition 1:/);
  });

  test("the timeline has an axis, and the keyboard reads its bars", async () => {
    await openPage([RESULTS.bench]);
    expect(await getTexts(".axis span")).toEqual(["0 s", "5 s", "10 s", "15 s"]);
    await page.focus(".span.serial");
    await pressKeys("Tab", "ArrowRight");
    expect(await getText(".readout")).toBe("advect: 6.00 s from 3.00 s on thread 1");
  });

  test("the curve labels counts that are not powers of two", async () => {
    const runs = Array.from({ length: 12 }, (_, index) => ({ ...bench.runs[0], partitions: 17 + index }));
    await openPage([{ bench: { ...bench, runs, recommended: 20 } }]);
    expect(await getTexts(".curve .count")).toEqual(expect.arrayContaining(["17", "20", "28"]));
  });

  test.each([
    ["link", ".segment", ".reason"],
    ["link", ".tile", ".contents"],
    ["compare", ".cell", "#matrix .detail"],
    ["bench", ".span.serial", ".readout"],
  ])("on a phone, in the page of %s, a tap on %s shows its result", async (name, target, result) => {
    await openPage([RESULTS[name]], PHONE);
    await clickAtBottom(target);
    await expectInViewport(result);
  });
});
