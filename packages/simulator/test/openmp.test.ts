// Compares small OpenMP links with the results recorded by tools/src/record/openmp.ts.
import { readFileSync } from "node:fs";
import { DEFAULT_DATA_LAYOUT, DEFAULT_SETTINGS } from "@lto-sim/amdgpu-target";
import { Context, readModule } from "@lto-sim/ir";
import { findOpenMpOrigins } from "@lto-sim/optimizer";
import { describe, expect, test } from "vitest";
import { ESTIMATE_MISMATCH_REASON } from "../src/bounds/link-bounds.ts";
import { simulateLink } from "../src/simulate/simulate.ts";
import { runSimulation, simulateReport } from "./support/compare-links.ts";
import {
  createOpenMpInputs,
  OPENMP_SIZES_FILE,
  type OpenMpRecord,
  readOpenMpCases,
  RUNS,
} from "./support/openmp-cases.ts";

const record: OpenMpRecord = JSON.parse(readFileSync(OPENMP_SIZES_FILE, "utf8"));
const cases = readOpenMpCases();
const DEFAULT_RUN = "LLVM 22 -O3";

const simulateCase = (text: string, title = DEFAULT_RUN) =>
  simulateReport(createOpenMpInputs(text, RUNS[title]!), RUNS[title]);
const simulateKernels = (text: string, title = DEFAULT_RUN) => simulateCase(text, title).kernels;

describe.each([...cases])("%s", (name, text) => {
  test.each(Object.keys(RUNS))("%s", (title) => {
    const kernels = simulateKernels(text, title);
    expect(Object.fromEntries(kernels.map((kernel) => [kernel.name, kernel.ldsBytes]))).toEqual(record[name]![title]);
    // The report widens a range that excludes the estimate, and gives that as a reason.
    expect(kernels.flatMap(({ doubts = [] }) => doubts)).not.toContain(ESTIMATE_MISMATCH_REASON);
  });
});

test("a kernel that may keep some of the runtime's state has a range and a reason", () => {
  for (const { exact, ldsRange, ldsBytes, doubts } of simulateKernels(cases.get("modes-differ")!)) {
    expect(exact).toBe(false);
    expect(ldsRange[0]).toBeLessThan(ldsBytes);
    expect(ldsRange[1]).toBeGreaterThan(ldsBytes);
    expect(doubts).toContainEqual(expect.stringContaining("openmp-opt"));
  }
});

test("the bounds include a kernel's indexed array and exclude that of another kernel", () => {
  const report = simulateCase(cases.get("indexed-arrays")!);
  expect(report).toMatchObject({ status: "ok", statusExact: true });
  expect(report.kernels.map(({ ldsRange }) => ldsRange[0])).toEqual([40_000, 40_000]);
});

test("an overflow is certain only if openmp-opt cannot remove the array", () => {
  const enlarge = (name: string) => cases.get(name)!.replaceAll("10000 x", "20000 x");
  expect(simulateCase(enlarge("indexed-arrays"))).toMatchObject({ status: "failed", statusExact: true });
  expect(simulateCase(enlarge("array-of-zeros")).statusExact).toBe(false);
});

test("without the runtime, the range of a kernel near the limit includes an overflow", () => {
  const text = cases.get("indexed-arrays")!.replace("10000 x", "16380 x");
  const [{ name, bytes }] = createOpenMpInputs(text, RUNS[DEFAULT_RUN]!);
  const module = readModule(bytes, new Context(), { file: name, defaultDataLayout: () => DEFAULT_DATA_LAYOUT });
  const settings = { ...DEFAULT_SETTINGS, optimization: 0, internalize: false };
  const { report } = simulateLink([{ module }], settings, { missingLibrary: { defines: () => true } });
  const ranges = Object.fromEntries(report.kernels.map((kernel) => [kernel.name, kernel.ldsRange]));
  expect(ranges.uses_first[1]).toBeGreaterThan(65_536);
  expect(ranges.uses_second).toEqual([40_000, 65_536]);
});

test("a variable is attributed to the runtime or to the function whose local it was", () => {
  const describeOrigins = (name: string) => {
    const { link } = runSimulation(createOpenMpInputs(cases.get(name)!, RUNS[DEFAULT_RUN]!), RUNS[DEFAULT_RUN]!);
    const origins = [...findOpenMpOrigins(link.merged!, link.optimized!).values()];
    return new Set(origins.map((origin) => (origin.kind === "runtime" ? "runtime" : origin.owner.name)));
  };
  expect(describeOrigins("local-to-lds")).toEqual(new Set(["published"]));
  expect(describeOrigins("modes-differ")).toEqual(new Set(["runtime"]));
  expect(describeOrigins("indexed-arrays")).toEqual(new Set());
});

test("a thousand kernels share the runtime's state", () => {
  const kernelText = cases.get("state-is-folded")!;
  const kernels = simulateKernels(
    Array.from({ length: 1000 }, (_, index) => kernelText.replace("@reads", `@k${index}`)).join(""),
  );
  expect(kernels.map(({ ldsBytes }) => ldsBytes)).toEqual(
    Array(1000).fill(record["state-is-folded"]![DEFAULT_RUN]!.reads),
  );
});

test("state is propagated through a chain of twenty thousand calls", () => {
  const depth = 20_000;
  const chain = Array.from(
    { length: depth },
    (_, index) => `define internal i32 @f${index}() noinline {
  %level = call i32 ${index + 1 < depth ? `@f${index + 1}` : "@omp_get_level"}()
  ret i32 %level
}\n`,
  );
  const text = cases.get("state-is-folded")!.replace("@omp_get_level", "@f0") + chain.join("");
  expect(simulateKernels(text)).toMatchObject([{ ldsBytes: record["state-is-folded"]![DEFAULT_RUN]!.reads }]);
});
