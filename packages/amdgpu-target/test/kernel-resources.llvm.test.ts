import { Context, readModule, type Release, RELEASES } from "@lto-sim/ir";
import { runTool } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { findNextOccupancyStep, getLdsOccupancy, getRegisterOccupancy } from "../src/codegen/kernel-occupancy.ts";
import { getStackLimit } from "../src/codegen/stack.ts";
import { resolveConfiguration } from "../src/config/configuration.ts";
import { DEFAULT_DATA_LAYOUT } from "../src/config/gpus.ts";
import { isProcessorKnown } from "../src/config/processors.ts";
import { DEFAULT_SETTINGS } from "../src/config/settings.ts";

const SUBTARGETS = [
  ["gfx906"],
  ["gfx90a"],
  ["gfx950"],
  ["gfx1030"],
  ["gfx1100", 64],
  ["gfx1201"],
  ["gfx1250"],
] as const;
const FIRST_COMPLETE_RELEASES = { gfx1201: 20, gfx1250: 22 };
const CASES = RELEASES.flatMap((release) =>
  // The first releases with gfx1201 and gfx1250 do not describe all of their registers and LDS.
  SUBTARGETS.filter(([gpu]) => isProcessorKnown(gpu, release) && release >= (FIRST_COMPLETE_RELEASES[gpu] ?? 0)).map(
    ([gpu, waveSize]) => ({ release, gpu, features: waveSize ? "+wavefrontsize64" : "" }),
  ),
);

function defineKernel(name: string, features: string, workgroupSizes: string, code: string): string {
  return `define amdgpu_kernel void @${name}() "target-features"="${features}" "amdgpu-flat-work-group-size"="${workgroupSizes}" {
    ${code}
    ret void
  }`;
}

function parseKernel(text: string) {
  const options = { file: "kernel.ll", defaultDataLayout: () => DEFAULT_DATA_LAYOUT };
  return readModule(Buffer.from(text), new Context(), options).getDefinedFunctions()[0]!;
}

function compileKernels(release: Release, gpu: string, text: string) {
  return runTool(release, "llc", ["-mtriple=amdgcn-amd-amdhsa", `-mcpu=${gpu}`], text);
}

test.each(CASES)("LLVM $release, $gpu: occupancy, its next step and the stack limit", ({ release, gpu, features }) => {
  const configuration = resolveConfiguration({ ...DEFAULT_SETTINGS, release, gpu }, []);
  const expected: number[] = [];
  const kernels: string[] = [];
  for (const workgroupSizes of ["1,256", "64,64", "192,192"]) {
    const fn = parseKernel(defineKernel("kernel", features, workgroupSizes, ""));
    for (const usedBytes of [13100, 60000]) {
      const stepBytes = findNextOccupancyStep(fn, usedBytes, configuration)?.ldsBytes ?? 4;
      for (const bytes of [usedBytes, stepBytes, stepBytes + 1]) {
        const name = `lds${kernels.length}`;
        const kernel = defineKernel(
          `use.${name}`,
          features,
          workgroupSizes,
          `store volatile i8 0, ptr addrspace(3) @${name}`,
        );
        kernels.push(`@${name} = addrspace(3) global [${bytes} x i8] poison\n${kernel}`);
        expected.push(getLdsOccupancy(fn, bytes, configuration));
      }
    }
  }
  const fn = parseKernel(defineKernel("kernel", features, "1,64", ""));
  for (const vgprs of [64, 97, 200]) {
    kernels.push(defineKernel(`vgprs${vgprs}`, features, "1,64", `call void asm sideeffect "", "~{v${vgprs - 1}}"()`));
    expected.push(getRegisterOccupancy(fn, vgprs, 0, configuration));
  }
  const { stdout } = compileKernels(release, gpu, kernels.join("\n"));
  expect(expected).toEqual(Array.from(stdout.matchAll(/; Occupancy: (\d+)/g), ([, waves]) => Number(waves)));

  const useStack = "%array = alloca [3000000 x i8], addrspace(5)\nstore volatile ptr addrspace(5) %array, ptr null";
  const { stderr } = compileKernels(release, gpu, defineKernel("kernel", features, "1,64", useStack));
  expect(stderr).toContain(`exceeds limit (${getStackLimit(fn, configuration)})`);
});
