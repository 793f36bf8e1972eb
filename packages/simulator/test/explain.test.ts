import type { Settings } from "@lto-sim/amdgpu-target";
import { createTextInput } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { explainKernel } from "../src/explain/index.ts";
import { getJobFiles, simulateJob } from "./support/lds-links.ts";

const explainJobKernel = (job: string, kernelName: string, settings?: Partial<Settings>) =>
  explainKernel(simulateJob(job, settings), kernelName);

test.each([0, 3] as const)(
  "at -O%i the buffer is traced to the global that takes the function's address",
  (optimization) => {
    const { variables, cuts: reductions } = explainJobKernel("callback-drags-buffer", "advect", { optimization });
    expect(variables).toMatchObject([
      { name: "histogram_bins", offset: 0, size: 49152, file: "3-stats.ll", strategy: "module" },
      { name: "advect_tile", offset: 49152, size: 24576, file: "1-kernels.ll", strategy: "kernel" },
    ]);
    expect(variables[0]!.path).toContainEqual({
      via: "indirect-call",
      name: "collect_stats",
      file: "3-stats.ll",
      addressTakenIn: [{ name: "stats_hook", file: "3-stats.ll" }],
    });
    expect(variables[0]!.path.slice(-2).map(({ name }) => name)).toEqual(["bin_sample", "histogram_bins"]);
    expect(reductions[0]).toMatchObject({ kind: "address", name: "stats_hook", file: "3-stats.ll", freedBytes: 49152 });
  },
);

test("applying the first reduction frees freedBytes", () => {
  const { kernel, cuts: reductions } = explainJobKernel("callback-drags-buffer", "advect");
  const edited = getJobFiles("callback-drags-buffer").map(({ name, bytes }) =>
    createTextInput(name, String(bytes).replace(/^(@stats_hook .*)@collect_stats/m, "$1null")),
  );
  const { status, kernels } = simulateJob(edited).report;
  expect(status).toBe("ok");
  expect(kernels.find(({ name }) => name === "advect")!.ldsBytes).toBe(kernel.ldsBytes - reductions[0]!.freedBytes);
});

test("inline asm is reported as the unknown call", () => {
  const [variable] = explainJobKernel("inline-asm-pulls-buffer", "uses_asm").variables;
  expect(variable!.path.map(({ via }) => via)).toContain("inline-asm");
});

test("a member of the module struct that the kernel never reaches has no path", () => {
  const { variables } = explainJobKernel("debug-build-overflow", "sort_pass", { release: 21 });
  expect(variables.filter(({ path }) => path.length === 0).map(({ name }) => name)).toEqual(["scan_slots"]);
});

test("a promoted private array is in the frame", () => {
  const { variables } = explainJobKernel("private-array-promoted", "trace_256", { optimization: 3 });
  expect(variables).toMatchObject([{ strategy: "promoted", offset: 0, size: 6144 }]);
});

test("kernels that share an exported function report it as a non-copyable dependency", () => {
  const formatKernel = (name: string) =>
    `define protected amdgpu_kernel void @${name}() {\n call void @shared()\n ret void\n}`;
  const text = [
    'target triple = "amdgcn-amd-amdhsa"',
    "define protected void @shared() noinline {\n ret void\n}",
    formatKernel("left"),
    formatKernel("right"),
  ].join("\n");
  const { partition } = explainKernel(simulateJob([createTextInput("main.ll", text)], { partitions: 2 }), "left");
  expect(partition).toMatchObject({ kernels: ["right"], welds: [{ through: "shared" }] });
});

test("an unknown kernel is rejected", () => {
  expect(() => explainJobKernel("callback-drags-buffer", "missing")).toThrow("no kernel named 'missing'");
});
