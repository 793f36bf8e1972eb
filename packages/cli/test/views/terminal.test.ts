import { stripVTControlCharacters } from "node:util";
import { createVerification, diffReports, toPrintableJson } from "@lto-sim/api";
import {
  bench,
  comparison,
  createDiagnostic,
  createKernel,
  createLargeReport,
  createReport,
  createVariable,
  explanation,
  overflow,
  VIEW,
  withSuffix,
} from "@lto-sim/api/test/support/samples";
import { describe, expect, test } from "vitest";
import { renderBench } from "../../src/render/terminal/bench.ts";
import { renderCompare } from "../../src/render/terminal/compare.ts";
import { renderDiff } from "../../src/render/terminal/diff.ts";
import { renderExplain } from "../../src/render/terminal/explain.ts";
import { renderLink, renderSplit } from "../../src/render/terminal/link.ts";
import { renderVerification } from "../../src/render/terminal/verify.ts";
import { formatTimeTrace } from "../../src/render/time-trace.ts";

const before = createReport([
  createKernel("_Z6advectPf", 24576, { variables: [createVariable("_ZZ6advectPfE4tile", 0, 24576)] }),
]);

const observed = {
  version: "22.1.8",
  linked: true,
  kernels: [
    {
      name: "smooth",
      ldsBytes: 64,
      vgprs: 24,
      agprs: 0,
      sgprs: 18,
      vgprSpills: 0,
      sgprSpills: 0,
      scratchBytes: 0,
      dynamicStack: false,
      occupancy: 8,
    },
    {
      name: "_Z6advectPf",
      ldsBytes: 65536,
      vgprs: 128,
      agprs: 0,
      sgprs: 102,
      vgprSpills: 12,
      sgprSpills: 2,
      scratchBytes: 4160,
      dynamicStack: true,
      occupancy: 1,
    },
  ],
  messages: ["warning: stack frame size exceeds limit"],
  ldsBytes: new Map(overflow.kernels.slice(1).map(({ name, ldsRange }) => [name, Math.min(ldsRange[1], 65536)])),
};

const FORMS = [
  ["link", renderLink, overflow],
  [
    "split",
    renderSplit,
    createReport([createKernel("first", 0), createKernel("second", 64, { partition: 1 })], { link: { partitions: 2 } }),
  ],
  ["explain", renderExplain, explanation],
  ["compare", renderCompare, comparison],
  ["bench", renderBench, bench],
  ["diff", renderDiff, diffReports([before], [overflow])],
  ["verify", renderVerification, createVerification(overflow, observed)],
];

function getMaxLineWidth(text) {
  return Math.max(...text.split("\n").map((line) => line.length));
}

describe.each(FORMS)("%s", (name: string, render, result) => {
  test("matches the snapshot", () => expect(render(result, VIEW)).toMatchFileSnapshot(`snapshots/${name}.txt`));

  test("fits 80 columns", () =>
    expect(getMaxLineWidth(render(result, { ...VIEW, width: 80 }))).toBeLessThanOrEqual(80));

  test("has the same text in colour", () => {
    const coloured = render(result, { ...VIEW, color: true });
    expect(coloured).toContain("\x1b[");
    expect(stripVTControlCharacters(coloured)).toBe(render(result, VIEW));
  });

  test("escapes control characters in names", () => {
    const text = render(withSuffix(result, "\x1b\r\x07\u202e"), { ...VIEW, all: true });
    expect(text).toContain("\\x1b\\x0d\\x07\\u202e");
    expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  });
});

describe("3,000 kernels with long names", () => {
  const large = createLargeReport(3000);

  test("fit a screen", () => {
    const text = renderLink(large, { ...VIEW, width: 80 });
    expect(text.split("\n").length).toBeLessThanOrEqual(30);
    expect(getMaxLineWidth(text)).toBeLessThanOrEqual(80);
    expect(text).toMatch(/Kernel\n.*tile_kernel \[2999\]/);
  });

  test("are all listed with --all", () => {
    expect(renderLink(large, { ...VIEW, all: true }).match(/solver::tile_kernel \[\d+\]$/gm)).toHaveLength(3000);
  });
});

describe("the verdict", () => {
  const createEstimatedKernel = (ldsBytes, ldsRange) => createKernel("close", ldsBytes, { exact: false, ldsRange });
  const limit = { status: "failed", diagnostics: [createDiagnostic("lds-limit", "too much")] };
  const uncertainLimit = {
    status: "failed",
    statusExact: false,
    diagnostics: [createDiagnostic("lds-limit", "too much", { uncertain: true })],
  };

  test.each([
    ["OK  The link succeeds. LDS usage: 100%", createReport([createKernel("full", 65536)])],
    ["OK  The link succeeds. LDS usage: about 99%", createReport([createEstimatedKernel(65530, [65530, 65536])])],
    [
      "MAY FAIL  The link may fail",
      createReport([createEstimatedKernel(65530, [65530, 65540])], { statusExact: false }),
    ],
    [
      "MAY FAIL  The link probably fails: it is uncertain whether a symbol is undefined.",
      createReport([], {
        ...uncertainLimit,
        diagnostics: [createDiagnostic("undefined-symbol", "f", { uncertain: true })],
      }),
    ],
    ["OK  The link succeeds. 1 kernel may use static LDS.", createReport([createEstimatedKernel(0, [0, 64])])],
    ["MAY FAIL  The link probably fails", createReport([createEstimatedKernel(65540, [65530, 65540])], uncertainLimit)],
    ["FAILS  The link fails: 1 kernel exceeds", createReport([createEstimatedKernel(65540, [65538, 65540])], limit)],
    [
      "FAILS  The link fails: a symbol is undefined.",
      createReport([createEstimatedKernel(65530, [65530, 65540])], {
        status: "failed",
        diagnostics: [createDiagnostic("undefined-symbol", "f")],
      }),
    ],
    ["OVER BUDGET  ", createReport([createKernel("k", 64)], { diagnostics: [createDiagnostic("lds-budget", "k")] })],
    ["MISCOMPILED  The link succeeds, but generates incorrect code", comparison.runs.at(-1).report],
  ])("starts with %s", (expectedPrefix, result) =>
    expect(renderLink(result, VIEW).slice(0, expectedPrefix.length)).toBe(expectedPrefix),
  );
});

describe("the next step", () => {
  const createFailingReport = (kernels, code, symbol) =>
    createReport(kernels, {
      status: "failed",
      diagnostics: [{ ...createDiagnostic(code, "cause"), symbols: [symbol] }],
    });

  test.each([
    ["`lto-sim explain advect INPUT...`", overflow],
    [
      "`lto-sim explain 'solver::tile_kernel [2]' INPUT...`",
      createFailingReport(createLargeReport(3).kernels, "lds-limit", ""),
    ],
    [
      "`lto-sim explain KERNEL INPUT...`",
      createFailingReport([createKernel("$(reboot)", 70000)], "lds-limit", "$(reboot)"),
    ],
    ["`lto-sim compare INPUT...`", createFailingReport([], "lds-mixed-absolute", "tile")],
    ["add OpenMP's device runtime", createFailingReport([], "undefined-symbol", "__kmpc_target_init")],
    ["check that the inputs include every object", createFailingReport([], "undefined-symbol", "helper")],
    ["add `--optimizer llvm` to decide", createReport([], { statusExact: false })],
    ["run `lto-sim verify` to decide", createReport([], { statusExact: false, link: { lto: "thin" } })],
    ["`lto-sim explain deep INPUT...` shows", createFailingReport([createKernel("deep", 0)], "stack-limit", "deep")],
    ["`lto-sim bench INPUT...`", createReport([createKernel("slow", 0)])],
  ])("is %s", (step, result) => expect(renderLink(result, VIEW)).toContain(`Next: ${step}`));
});

test("every diagnostic code is shown, regardless of how many errors precede it", () => {
  const many = Array.from({ length: 50 }, (_, index) =>
    createDiagnostic("undefined-symbol", `undefined symbol: f${index}`),
  );
  const text = renderLink(
    createReport([], { status: "failed", diagnostics: [...many, createDiagnostic("lds-initializer", "tile")] }),
    VIEW,
  );
  expect(text.match(/^error/gm)).toHaveLength(3);
  expect(text).toContain("error[lds-initializer]");
  expect(text).toContain("48 more");
});

test.each([
  ["tile (old; new/a.bc) is too large", []],
  ["tile (old; new/lib.a(a.o)) is too large", []],
  ["old; new/a.bc defines it", ["old; new/a.bc"]],
])("a semicolon in a path does not break the line %s", (clause, files) => {
  const diagnostics = [createDiagnostic("lds-limit", `${clause}; shrink it`, { files })];
  expect(renderLink({ ...overflow, diagnostics }, VIEW)).toContain(`${clause}\n  shrink it\n`);
});

test("a 5 MB symbol is abbreviated", () => {
  const name = "x".repeat(5_000_000);
  const kernel = createKernel(name, 70_000);
  const diagnostics = [createDiagnostic("lds-limit", `in function '${name}'; ${name} uses it`)];
  expect(renderLink(createReport([kernel], { status: "failed", diagnostics }), VIEW).length).toBeLessThan(10_000);
  expect(renderExplain({ ...explanation, kernel }, VIEW).length).toBeLessThan(10_000);
});

test("estimated partitions are marked, and dependencies are stated as facts", () => {
  const text = renderLink({ ...overflow, partitionsExact: false }, VIEW);
  expect(text).toContain("Partitions (estimated)");
  expect(text).toMatch(/~1 +smooth/);
  expect(renderExplain({ ...explanation, partition: { ...explanation.partition, exact: false } }, VIEW)).toMatch(
    /Partition \(estimated: 0\)\n +advect and diffuse must share a partition.*Estimated to share it/s,
  );
});

test("the header says where each setting came from", () => {
  const sources = { llvm: "producer", optimization: "option", partitions: "driver", internalize: "driver" };
  expect(renderLink(createReport([], { link: { partitions: 8, sources } }), VIEW)).toContain(
    "LLVM 22 (from the inputs), -O3, full LTO, 8 partitions (driver default)",
  );
});

test("the size that --dynamic-lds gives counts toward the share of the limit", () => {
  const kernel = createKernel("launched", 16384, { dynamicLds: true, dynamicLdsBytes: 16384 });
  expect(renderLink(createReport([kernel]), VIEW)).toMatch(/16,384 +\+16,384 .* 50% +launched/);
});

test("no share in bench exceeds 100%, although each time is rounded separately", () => {
  const files = [{ name: "solve.bc", seconds: 23.001 }];
  expect(renderBench({ ...bench, files }, VIEW)).toMatch(/23.0 s +100% +solve.bc/);
});

test("JSON output escapes control characters and round-trips", () => {
  const result = withSuffix(overflow, "\x1b\x7f\x9b\u2028\u202e");
  expect(toPrintableJson(result)).toMatch(/^[ -~]*$/);
  expect(JSON.parse(toPrintableJson(result))).toEqual(result);
});

test("the trace has a complete event for each span, in microseconds", () => {
  const { traceEvents } = JSON.parse(formatTimeTrace([bench]));
  expect(traceEvents.filter(({ ph }) => ph === "X")).toHaveLength(bench.timeline.length);
  expect(traceEvents.filter(({ name }) => name === "thread_name")).toHaveLength(3);
  expect(traceEvents).toContainEqual(expect.objectContaining({ name: "dense_solve<20>", tid: 0, ts: 3e6, dur: 12e6 }));
});
