// Compares simulated links of OpenMP programs, including LLVM's device runtime, with actual links.
import { readFileSync } from "node:fs";
import {
  compileOpenMp,
  createTextInput,
  generateOpenMpSources,
  listOpenMpPrograms,
  type LlvmLinkSettings,
  type OpenMpBuild,
  readOpenMpSources,
  REFERENCE_RELEASE,
  runLlvmLink,
  type Sources,
  toBitcode,
} from "@lto-sim/testing";
import { expect, test } from "vitest";
import { ESTIMATE_MISMATCH_REASON } from "../src/bounds/link-bounds.ts";
import { compareLinkWithLlvm, compareOutcomes, simulateReport } from "./support/compare-links.ts";
import { createOpenMpInputs, OPENMP_SIZES_FILE, readOpenMpCases, recordOpenMp } from "./support/openmp-cases.ts";

const MAX_ERROR_BYTES = 256;
/** Programs in which LLVM's inlining or dead store elimination differs from the model. */
const INEXACT_AT_O3 = new Set(["omp-library", "omp-team-arrays", "omp-templates"]);
const RUNTIME_21 = { runtime: 21 } as const;

/** Checks the verdict and the bounds, and returns the report with the kernels whose LDS size differs from LLVM's. */
function compareWithLlvm(sources: Sources, overrides: Partial<LlvmLinkSettings>, build: OpenMpBuild = {}) {
  const settings = { internalize: false, ...overrides };
  const inputs = compileOpenMp(sources, { listKernels: overrides.release === 19, ...build });
  const [actual, report] = [runLlvmLink(inputs, settings), simulateReport(inputs, settings)];
  const { verdict, mismatches } = compareOutcomes(actual, report);

  expect(actual.kernels.length).toBeGreaterThan(0);
  expect(verdict).toBe(true);
  // The report widens a range that excludes the estimate, and gives that as a reason.
  expect(report.kernels.flatMap(({ doubts = [] }) => doubts)).not.toContain(ESTIMATE_MISMATCH_REASON);
  for (const mismatch of mismatches) {
    expect(mismatch).toMatchObject({ flagged: true, inRange: true });
    expect(Math.abs(mismatch.actual! - mismatch.simulated!)).toBeLessThanOrEqual(MAX_ERROR_BYTES);
  }
  return { actual, report, mismatches };
}

const usesRuntime19 = (name: string) => !/fortran|multigrid|large-arrays/.test(name);

test.each(listOpenMpPrograms().filter(usesRuntime19))("%s at -O3", (name) => {
  const { report, mismatches } = compareWithLlvm(readOpenMpSources(name), { optLevel: 3 });
  expect(report).toMatchObject({ status: "ok", statusExact: true });
  if (!INEXACT_AT_O3.has(name)) expect(mismatches).toEqual([]);
});

test.each([
  ["omp-library", { optLevel: 2, internalize: true }],
  ["omp-sparse", { optLevel: 2, internalize: true }],
  ["omp-grids", { optLevel: 1 }],
  ["omp-generic", { optLevel: 1 }],
  ["omp-generic", { optLevel: 3, release: 19 }],
  ["omp-scratch", { optLevel: 3, release: 19 }],
  ["omp-templates", { optLevel: 3, release: 19 }],
] as const)("%s with %o", (name, settings) => {
  expect(compareWithLlvm(readOpenMpSources(name), settings).mismatches).toEqual([]);
});

test.each(["omp-multigrid", "omp-fortran-stencil", "omp-sparse"])("%s with LLVM 21 and its runtime", (name) => {
  const { report, mismatches } = compareWithLlvm(readOpenMpSources(name), { optLevel: 3, release: 21 }, RUNTIME_21);
  expect(mismatches).toEqual([]);
  expect(report).toMatchObject({ status: "ok", statusExact: true, diagnostics: [] });
});

test("wrappers that no kernel can call get LLVM's trap warning", () => {
  const { actual, report, mismatches } = compareWithLlvm(readOpenMpSources("omp-multigrid"), { optLevel: 3 });
  expect(mismatches).toEqual([]);
  expect(actual.diagnostics).toContainEqual(expect.objectContaining({ code: "lds-trap" }));
  expect(report.diagnostics).toContainEqual(expect.objectContaining({ severity: "warning", code: "lds-trap" }));
  expect(report.status).toBe("ok");
});

test.each([
  [7000, "ok"],
  [9300, "failed"],
])("team arrays of %i doubles get the exact verdict %s", (length, status) => {
  const build = { ...RUNTIME_21, flags: [`-DLENGTH=${length}`] };
  const { report } = compareWithLlvm(readOpenMpSources("omp-large-arrays"), { optLevel: 3, release: 21 }, build);
  expect(report).toMatchObject({ status, statusExact: true });
  expect(report.kernels.map(({ ldsRange }) => ldsRange[0])).toEqual(Array(4).fill(8 * length));
});

test.each([
  ["a nested region", "omp-large-arrays", ["-DNESTED"], 3, "ok"],
  ["an -O1 link", "omp-large-arrays", [], 1, "ok"],
  ["sources compiled at -O1", "omp-large-arrays", ["-O1"], 3, "ok"],
  ["sources compiled at -O0", "omp-large-arrays", ["-O0"], 3, "ok"],
  ["tasks and an -O1 link", "omp-large-arrays", ["-DTASKS"], 1, "ok"],
  ["flang's loops", "omp-fortran-large-arrays", [], 3, "ok"],
  ["regions that share the parallel entry at -O1", "omp-fortran-large-arrays", [], 1, "failed"],
] as const)(
  "arrays that together exceed the limit get an exact verdict with %s",
  (_, name, flags, optLevel, status) => {
    const { report } = compareWithLlvm(readOpenMpSources(name), { optLevel, release: 21 }, { ...RUNTIME_21, flags });
    expect(report).toMatchObject({ status, statusExact: true });
  },
);

test.each([
  ["omp-large-arrays", ["-DTASKS", "-DSEQUENTIAL"], 6],
  ["omp-fortran-large-arrays", [], 2],
])("each overflow of %s with %j is certain", (name, macros, kernelCount) => {
  const build = { ...RUNTIME_21, flags: [...macros, "-DLENGTH=9300"] };
  const { report } = compareWithLlvm(readOpenMpSources(name), { optLevel: 3, release: 21 }, build);
  expect(report.kernels.map(({ ldsRange }) => ldsRange[0])).toEqual(Array(kernelCount).fill(8 * 9300));
});

test("the array of a callee that two kernels share may overflow a third kernel", () => {
  const build = { ...RUNTIME_21, flags: ["-DSHARED_CALLEE"] };
  const { report } = compareWithLlvm(readOpenMpSources("omp-large-arrays"), { optLevel: 3, release: 21 }, build);
  expect(report.status).toBe("failed");
});

test("barriers stay aligned when the linker does not know the runtime's parallel entry", () => {
  const { mismatches } = compareWithLlvm(readOpenMpSources("omp-multigrid"), { optLevel: 3, release: 22 }, RUNTIME_21);
  expect(mismatches).toEqual([]);
});

test.each([
  ["omp-team-arrays", "ok"],
  // Without a wrapper in the link, a region that has integer parameters stays address-taken.
  ["omp-named-large-arrays", "failed"],
])("%s compiled at -O0", (name, status) => {
  const build = { ...RUNTIME_21, flags: ["-O0"] };
  const { report, mismatches } = compareWithLlvm(readOpenMpSources(name), { optLevel: 3, release: 21 }, build);
  expect(mismatches).toEqual([]);
  expect(report.status).toBe(status);
});

test("the upper bound includes another kernel's array that LLVM forwards into the parallel entry", () => {
  const sources = readOpenMpSources("omp-forwarded-large-arrays");
  const { actual, mismatches } = compareWithLlvm(sources, { optLevel: 1, release: 21 }, RUNTIME_21);
  expect(mismatches).toEqual([]);
  expect(Math.min(...actual.kernels.map(({ ldsBytes }) => ldsBytes))).toBeGreaterThan(8 * 3000);
});

test("in ThinLTO, a kernel's range excludes the arrays of other kernels", () => {
  const settings = { optLevel: 3, release: 19, lto: "thin", internalize: false } as const;
  const inputs = compileOpenMp(readOpenMpSources("omp-large-arrays"), { listKernels: true, lto: "thin" });
  const report = simulateReport(inputs, settings);
  expect(compareOutcomes(runLlvmLink(inputs, settings), report).mismatches).toEqual([]);
  expect(report.statusExact).toBe(true);
});

test.each([1, 2, 3, 4])("random program %i", (seed) => {
  expect(compareWithLlvm(generateOpenMpSources(seed), { optLevel: 3, release: 21 }, RUNTIME_21).mismatches).toEqual([]);
});

test.each([...readOpenMpCases()])("the bounds of %s hold in ThinLTO", (_, text) => {
  const settings = { release: REFERENCE_RELEASE, optLevel: 3, internalize: false, lto: "thin" } as const;
  const { mismatches } = compareLinkWithLlvm(createOpenMpInputs(text, settings), settings);
  expect(mismatches.filter(({ flagged, inRange }) => !flagged || !inRange)).toEqual([]);
});

test("the record of the small links is current", () => {
  expect(JSON.parse(readFileSync(OPENMP_SIZES_FILE, "utf8"))).toEqual(recordOpenMp());
});

test.each([
  { release: REFERENCE_RELEASE, lto: "full", partitions: 1 },
  { release: REFERENCE_RELEASE, lto: "full", partitions: 2 },
  { release: REFERENCE_RELEASE, lto: "thin", partitions: 1 },
  { release: 21, lto: "full", partitions: 2 },
  { release: 20, lto: "full", partitions: 2 },
] as const)("a kernel in !nvvm.annotations under LLVM $release, $lto LTO and $partitions partitions", (overrides) => {
  const text = `
    target triple = "amdgcn-amd-amdhsa"
    @v = internal addrspace(3) global i32 undef
    define protected amdgpu_kernel void @kernel() {
      store volatile i32 1, ptr addrspace(3) @v
      ret void
    }
    !nvvm.annotations = !{!0}
    !0 = !{ptr @kernel, !"kernel", i32 1}`;
  // Assembled with LLVM 19, because later releases drop the kernel annotation while parsing.
  const inputs = [{ name: "kernel.bc", bytes: toBitcode(createTextInput("kernel.ll", text), 19, overrides.lto) }];
  for (const optLevel of [0, 3] as const) {
    expect(compareLinkWithLlvm(inputs, { ...overrides, optLevel })).toMatchObject({ verdict: true, mismatches: [] });
  }
});
