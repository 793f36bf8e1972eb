import { DEFAULT_DATA_LAYOUT } from "@lto-sim/amdgpu-target";
import { createTextInput, runLlvmLink } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { simulateReport } from "./support/compare-links.ts";

const createInput = (architecture, index) =>
  createTextInput(
    `${index}.ll`,
    `target datalayout = "${DEFAULT_DATA_LAYOUT}"
     target triple = "${architecture}-amd-amdhsa"
     define amdgpu_kernel void @kernel${index}() { ret void }`,
  );

test.each([
  ["gfx90a", ["amdgcn", "amdgpu9.0a"]],
  ["gfx942", ["amdgcn", "amdgpu9.0a"]],
  ["gfx942", ["amdgpu9.4", "amdgpu9.42"]],
  ["gfx950", ["amdgpu9.4", "amdgpu9.42"]],
  ["gfx950", ["amdgpu9.4"]],
  ["gfx90a", ["amdgpu9.0a", "amdgpu9.42"]],
  ["gfx90a", ["amdgpu9"]],
  ["gfx906", ["amdgpu9"]],
  ["gfx1030", ["amdgpu10.3", "amdgpu"]],
])("a link for %s of %j has LLVM 23's diagnostics", (gpu, architectures) => {
  const [inputs, settings] = [architectures.map(createInput), { release: 23, optLevel: 0, gpu }];
  const listSeverities = ({ diagnostics }) => diagnostics.map(({ severity }) => severity);
  expect(listSeverities(simulateReport(inputs, settings))).toEqual(listSeverities(runLlvmLink(inputs, settings)));
});
