// Tests the results of the whole-program check and the symbols in each diagnostic. placements.test.ts compares sizes
// and errors with LLVM's, and wrong-addresses.llvm.test.ts compares the overlaps.
import { join } from "node:path";
import type { Settings } from "@lto-sim/amdgpu-target";
import { type Release, RELEASES } from "@lto-sim/ir";
import { createTextInput, readJob } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import type { Report } from "../src/model/report.ts";
import { simulateLink } from "../src/simulate/simulate.ts";
import { createSettings, readInputs, simulateJob } from "./support/lds-links.ts";
import { listPlacementJobs } from "./support/placements.ts";

const getErrors = ({ diagnostics }: Report) => diagnostics.filter(({ severity }) => severity === "error");

function getVerdict(job: string, settings: Partial<Settings>, unified = false) {
  const { report } = simulateJob(job, settings, unified);
  return [report.status, ...new Set(getErrors(report).map(({ code }) => code))].join(" ");
}

const expectSingleError = (...run: Parameters<typeof simulateJob>) => {
  const errors = getErrors(simulateJob(...run).report);
  expect(errors).toHaveLength(1);
  return errors[0]!;
};

const [OK, ABORT, TRAP, OVERLAP] = [
  "ok",
  "failed lds-mixed-absolute",
  "miscompiled lds-trap",
  "miscompiled lds-overlap",
];

const TRAP_AND_OVERLAP = `${TRAP} lds-overlap`;

describe.each([false, true])("placements, with unified inputs: %s", (unified) => {
  test.each<[string, Partial<Settings>, ...string[]]>([
    // The expected verdicts are for the placements both, codegen and lto-last.
    ["lds-workaround-breaks-partitions", { lto: "full" }, OK, OK, OK],
    ["lds-lto-codegen-crash", { lto: "full" }, OK, OK, OK],
    ["lds-lto-codegen-crash", { lto: "full", release: 19 }, ABORT, OK, TRAP],
    ["lds-ctor-two-run-crash", { lto: "full" }, ABORT, OK, TRAP],
    ["lds-ctor-two-run-crash", { lto: "full", partitions: 4 }, TRAP, TRAP, TRAP],
    ["declarations-stay-unaligned", { lto: "full", partitions: 4 }, OK, OK, OK],
    ["lds-workaround-breaks-partitions", { lto: "full", partitions: 4 }, OK, TRAP, OK],
    ["table-hides-overlap", { lto: "full", partitions: 2 }, OK, OVERLAP, OK],
    ["lds-thinlto-cross-module", { lto: "full", partitions: 4 }, OK, OK, OK],
    ["lds-thinlto-cross-module", { lto: "thin" }, OVERLAP, OVERLAP, TRAP],
    ["callee-in-other-module", { lto: "thin" }, TRAP_AND_OVERLAP, TRAP_AND_OVERLAP, TRAP_AND_OVERLAP],
  ])("%s with %j", (job, settings, ...verdicts) => {
    const placements = ["both", "codegen", "lto-last"] as const;
    expect(placements.map((placement) => getVerdict(job, { ...settings, placement }, unified))).toEqual(verdicts);
  });
});

describe("the two-run abort", () => {
  test("names the missed variable and the inlining that exposed it", () => {
    const { message, symbols } = expectSingleError("lds-lto-codegen-crash", { release: 19 });
    expect(symbols).toEqual(["team_count"]);
    expect(message).toMatch(/^Module cannot mix absolute and non-absolute LDS GVs/);
    expect(message).toContain("always-inline moved the code of reduce into body");
  });

  test("names the kernel that codegen creates", () => {
    const { message, symbols } = expectSingleError("lds-ctor-two-run-crash");
    expect(symbols).toEqual(["pool"]);
    expect(message).toMatch(/^module cannot mix .* created the kernel amdgcn\.device\.init/);
  });

  test("is distinguished from a prelowered input", () => {
    const { message, files } = expectSingleError("prelowered-library");
    expect(message).toContain("has an absolute address in the input");
    expect(files).toHaveLength(2);
  });
});

describe("states between releases", () => {
  test("before PR 81729 any second run is fatal", () => {
    const behaviours = { ldsRerun: "fatal" } as const;
    expect(expectSingleError("lds-workaround-breaks-partitions", { behaviours }).message).toContain(
      "LDS variables with absolute addresses are unimplemented",
    );
    expect(getVerdict("lds-workaround-breaks-partitions", { behaviours, placement: "codegen" })).toBe(OK);
  });

  test("before PR 96038 dynamic LDS used directly by a kernel counts as non-absolute", () => {
    expect(getVerdict("lds-dynamic-rerun", { behaviours: { ldsRerunExemptsDynamic: false } })).toBe(ABORT);
    expect(getVerdict("lds-dynamic-rerun", {})).toBe(OK);
  });

  test("PR 124089 alone fixes LLVM 19", () => {
    const behaviours = { ldsReachability: "transitive" } as const;
    expect(getVerdict("lds-lto-codegen-crash", { release: 19, behaviours })).toBe(OK);
  });
});

describe("the whole-program check", () => {
  test("an overlap names the kernel, the path and both variables", () => {
    const { message, symbols } = expectSingleError("lds-thinlto-cross-module", { lto: "thin" });
    expect(symbols).toEqual(["kern", "fill", "tile", "own"]);
    expect(message).toMatch(/at address 0, overlapping own .* Call path: kern -> fill$/);
  });

  test("a trap names the path through the table", () => {
    const { message } = expectSingleError("lds-workaround-breaks-partitions", { placement: "codegen", partitions: 4 });
    expect(message).toMatch(
      /^local memory global used by non-kernel function: tile .* dispatch -> \[indirect call] fill$/,
    );
  });

  test("a trap that no kernel reaches is only a warning", () => {
    const { status, diagnostics } = simulateJob("uncalled-function-shared").report;
    expect(status).toBe("ok");
    expect(diagnostics).toMatchObject([{ severity: "warning", code: "lds-trap" }]);
  });

  test("the constructor kernel has no frame for variables that the first run allocated", () => {
    expect(expectSingleError("constructor-shares-helper")).toMatchObject({
      code: "lds-overlap",
      symbols: ["amdgcn.device.init", "clear", "pool"],
    });
  });

  test("buffered printf needs one partition", () => {
    expect(getVerdict("buffered-printf", {})).toBe(OK);
    expect(getVerdict("buffered-printf", { partitions: 2 })).toBe("miscompiled printf-partitions");
  });
});

test("an overflow is reported once, with its call path and a reduction", () => {
  const { message, symbols } = expectSingleError("callback-drags-buffer");
  expect(symbols).toEqual(["advect", "diffuse", "histogram_bins"]);
  expect(message).toContain("local memory (73728) exceeds limit (65536) in function 'advect'");
  expect(message).toContain("removing the address of collect_stats from stats_hook frees 49152 bytes");
});

test("an overflow from many small variables is attributed to the callees, not each kernel's own array", () => {
  const formatStore = (name: string) => `store volatile i8 0, ptr addrspace(3) @${name}`;
  const formatLdsVariable = (name: string, size: number) =>
    `@${name} = internal addrspace(3) global [${size} x i8] poison`;
  const parts = ["a", "b", "c", "d"];
  const text = [
    'target triple = "amdgcn-amd-amdhsa"',
    ...parts.map((name, index) => formatLdsVariable(name, 8192 + 16 * index)),
    `define internal void @helper() {\n${parts.map(formatStore).join("\n")}\nret void\n}`,
    ...["left", "right"].flatMap((name) => [
      formatLdsVariable(`${name}_tile`, 49152),
      `define protected amdgpu_kernel void @${name}() {\n${formatStore(`${name}_tile`)}\ncall void @helper()\nret void\n}`,
    ]),
  ].join("\n");
  const { message, symbols } = expectSingleError([createTextInput("main.ll", text)]);
  expect(symbols).toEqual(["left", "right", "d"]);
  expect(message).toContain("callees add 32864 bytes to left");
});

test("a call that ThinLTO does not import results in an undefined symbol", () => {
  const importTuning = { forceImportAll: false, functionsBecomeLocal: false, ldsBecomesLocal: false };
  const settings = { lto: "thin", optimization: 3, importTuning } as const;
  expect(expectSingleError("lds-thinlto-cross-module", settings).message).toMatch(
    /^undefined hidden symbol: fill, referenced by kern/,
  );
  expect(getVerdict("lds-thinlto-cross-module", { ...settings, internalize: false })).toBe(OVERLAP);
});

test("a call chain deeper than the stack is followed to its end", () => {
  const depth = 15_000;
  const formatChainFunction = (index: number) =>
    `define hidden void @f${index}() {\n call void @f${index + 1}()\n ret void\n}`;
  const formatModule = (lines: string[]) => ['target triple = "amdgcn-amd-amdhsa"', ...lines].join("\n");
  const caller = formatModule([
    "define protected amdgpu_kernel void @top() {\n call void @f0()\n ret void\n}",
    ...Array.from({ length: depth }, (_, index) => formatChainFunction(index)),
    `declare hidden void @f${depth}()`,
  ]);
  const callee = formatModule([
    "@tile = internal addrspace(3) global i32 poison",
    `define hidden void @f${depth}() {\n store volatile i32 0, ptr addrspace(3) @tile\n ret void\n}`,
  ]);
  const { message } = expectSingleError([createTextInput("1.ll", caller), createTextInput("2.ll", callee)], {
    lto: "thin",
  });
  expect(message).toMatch(/Call path: top -> f0 .* \(14994 more\) .* f15000$/);
});

describe("expensive checks", () => {
  test.each([...listPlacementJobs().keys()])("every pass reports its changes in %s", (job) => {
    for (const lto of ["full", "thin"] as const) {
      expect(getVerdict(job, { lto, optimization: 3, expensiveChecks: true })).not.toContain(
        "analyses-not-invalidated",
      );
    }
  });

  test("only LLVM 21 has the preloading pass without its fix", () => {
    const job = readJob(join(import.meta.dirname, "fixtures/preload")).filter(({ name }) => name === "hidden-only.ll");
    const getStatus = (release: Release, kernargPreload = true) =>
      simulateJob(job, { release, kernargPreload, gpu: "gfx942", optimization: 2, expensiveChecks: true }).report
        .status;
    expect(RELEASES.filter((release) => getStatus(release) === "failed")).toEqual([21]);
    expect(getStatus(21, false)).toBe("ok");
  });
});

test("inputs from another release produce a diagnostic", () => {
  const inputs = readInputs("lds-dynamic-rerun");
  inputs[0]!.module.header = { ...inputs[0]!.module.header, producer: "LLVM19.1.7" };
  const getDiagnostics = (release: Release) => simulateLink(inputs, createSettings({ release })).report.diagnostics;
  expect(getDiagnostics(22)).toMatchObject([{ code: "other-release", message: expect.stringContaining("--llvm 19") }]);
  expect(getDiagnostics(22)[0]!.severity).toBe("note");
  expect(getDiagnostics(19)).toEqual([]);
  expect(getDiagnostics(18)).toContainEqual(
    expect.objectContaining({ severity: "warning", message: expect.stringContaining("cannot read newer bitcode") }),
  );
});
