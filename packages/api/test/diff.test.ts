import { describe, expect, test } from "vitest";
import { diffReports } from "../src/diff/index.ts";
import { createDiagnostic, createKernel, createReport, createVariable } from "./support/samples.ts";

const createSizedReport = (ldsBytes, overrides = {}) => createReport([createKernel("k", ldsBytes)], overrides);
/** Four equal partitions, which take `wallSeconds` on `cores`. */
const createTimedReport = (wallSeconds, cores = 4) =>
  createSizedReport(0, {
    predicted: { serialSeconds: 0, wallSeconds, cores, calibrated: false },
    partitions: [0, 1, 2, 3].map((index) => ({
      index,
      functions: [],
      cost: 0,
      duplicatedCost: 0,
      predictedSeconds: (wallSeconds * cores) / 4,
    })),
  });
const createFailingReport = (...symbols) =>
  createSizedReport(0, {
    status: "failed",
    diagnostics: symbols.map((name) => createDiagnostic("undefined-symbol", name, { symbols: [name] })),
  });
const createOverBudgetReport = (...symbols) =>
  createReport([createKernel("a", 64), createKernel("b", 64)], {
    diagnostics: [createDiagnostic("lds-budget", "over", { symbols })],
  });

test.each([
  ["the same report", createSizedReport(64), createSizedReport(64), {}, []],
  ["less LDS", createSizedReport(64), createSizedReport(32), {}, []],
  ["more LDS", createSizedReport(64), createSizedReport(68), {}, ["lds"]],
  ["more LDS, within the tolerance", createSizedReport(64), createSizedReport(68), { ldsBytes: 4 }, []],
  ["a new kernel", createSizedReport(64), createReport([createKernel("k", 64), createKernel("added", 4096)]), {}, []],
  ["a link that now fails", createSizedReport(0), createFailingReport("f"), {}, ["outcome"]],
  [
    "a link that now may fail",
    createSizedReport(65530),
    createReport([createKernel("k", 65530, { exact: false, ldsRange: [65530, 65540] })], { statusExact: false }),
    {},
    ["outcome"],
  ],
  ["a link that fails as before", createFailingReport("f"), createFailingReport("f"), {}, []],
  ["a link with an additional error", createFailingReport("f"), createFailingReport("f", "g"), {}, ["errors"]],
  ["one kernel fewer in an error", createOverBudgetReport("a", "b"), createOverBudgetReport("b"), {}, []],
  ["one kernel more in an error", createOverBudgetReport("a"), createOverBudgetReport("a", "b"), {}, ["errors"]],
  ["a fixed link", createFailingReport("f"), createSizedReport(0), {}, []],
  ["a slower link", createTimedReport(100), createTimedReport(111), {}, ["time"]],
  ["a slightly slower link", createTimedReport(100), createTimedReport(109), {}, []],
  ["a slower link, within the tolerance", createTimedReport(100), createTimedReport(140), { timePercent: 50 }, []],
  ["a link that is slower by under a second", createTimedReport(0.2), createTimedReport(0.9), {}, []],
  ["the same work on fewer cores", createTimedReport(100), createTimedReport(400, 1), {}, []],
  ["more work on more cores", createTimedReport(400, 1), createTimedReport(150), {}, ["time"]],
])("%s", (_, before, after, tolerance, regressions) => {
  const diff = diffReports([before], [after], tolerance);
  expect(diff.gpus[0].regressions).toEqual(regressions);
  expect(diff.regression).toBe(regressions.length > 0);
});

function diffKernels(before, after) {
  return diffReports([createReport(before)], [createReport(after)]).gpus[0].kernels;
}

test("variables and padding add up to a kernel's growth", () => {
  const before = createKernel("k", 24, {
    variables: [createVariable("same", 0, 4), createVariable("grows", 4, 16), createVariable("goes", 20, 4)],
  });
  const after = createKernel("k", 144, {
    variables: [createVariable("same", 0, 4), createVariable("comes", 16, 96), createVariable("grows", 112, 32)],
  });
  const [{ variables, paddingChange }] = diffKernels([before], [after]);
  expect(variables.map((change) => [change.name, change.before, change.after])).toEqual([
    ["comes", undefined, 96],
    ["grows", 16, 32],
    ["goes", 4, undefined],
  ]);
  expect(paddingChange).toBe(12);
});

test.each([
  ["_ZL1kv.intern.aa11", "_ZL1kv.intern.bb22"],
  ["__omp_offloading_fd00_11_main_l12", "__omp_offloading_802_99_main_l14"],
])("%s is still the same kernel as %s", (before, after) => {
  expect(diffKernels([createKernel(before, 4)], [createKernel(after, 8)])).toMatchObject([
    { name: after, before: 4, after: 8 },
  ]);
});

test("a local variable that the linker renumbered is matched by its file", () => {
  const before = createKernel("k", 8, { variables: [createVariable("tile", 0, 8, { file: "b.bc" })] });
  const after = createKernel("k", 40, {
    variables: [createVariable("tile", 0, 32, { file: "a.bc" }), createVariable("tile.1", 32, 8, { file: "b.bc" })],
  });
  expect(diffKernels([before], [after])[0].variables).toEqual([{ name: "tile", file: "a.bc", after: 32 }]);
});

describe("several GPUs", () => {
  const createGpuReport = (gpu, ldsBytes) => createSizedReport(ldsBytes, { gpu });

  test("are paired by name", () => {
    const diff = diffReports(
      [createGpuReport("gfx906", 8), createGpuReport("gfx90a", 16), createGpuReport("gfx908", 0)],
      [createGpuReport("gfx90a", 16), createGpuReport("gfx906", 12), createGpuReport("gfx942", 0)],
    );
    expect(diff.gpus.map(({ gpu, regressions }) => [gpu, regressions])).toEqual([
      ["gfx90a", []],
      ["gfx906", ["lds"]],
    ]);
    expect(diff).toMatchObject({ removedGpus: ["gfx908"], addedGpus: [{ gpu: "gfx942", regression: false }] });
  });

  test("a new one that fails is a regression", () => {
    expect(
      diffReports([createSizedReport(0)], [createSizedReport(0), { ...createFailingReport("f"), gpu: "gfx942" }])
        .regression,
    ).toBe(true);
  });

  test("are rejected if the reports share none", () => {
    expect(() =>
      diffReports([createGpuReport("gfx906", 0)], [createGpuReport("gfx90a", 0), createGpuReport("gfx942", 0)]),
    ).toThrow("share no GPU");
  });
});

test("where a setting came from is not a change of settings", () => {
  const [before, after] = ["option", "driver"].map((partitions) =>
    createSizedReport(0, { link: { sources: { partitions } } }),
  );
  expect(diffReports([before], [after]).gpus[0].settings).toEqual([]);
});
