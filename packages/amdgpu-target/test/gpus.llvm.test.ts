import { type Release, RELEASES } from "@lto-sim/ir";
import { runTool } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { getBehaviours } from "../src/config/behaviours.ts";
import { findGpu, listGpuNames } from "../src/config/gpus.ts";

const TRIPLE = "-mtriple=amdgcn-amd-amdhsa";

function listProcessors(release: Release): string[] {
  const { stderr } = runTool(release, "llc", [TRIPLE, "-mcpu=help"], "");
  return [...new Set(stderr.match(/(?<=^ +)\S+(?= +- Select the \S+ processor)/gm))];
}

test.each(RELEASES)("every processor of LLVM %i is known, with its LDS limit", (release) => {
  const processors = listProcessors(release);
  expect(processors).toContain("gfx90a");
  expect(listGpuNames()).toEqual(expect.arrayContaining(processors));

  const kernels = processors.map(
    (name) => `define amdgpu_kernel void @"${name}"() "target-cpu"="${name}" {
      store volatile i8 0, ptr addrspace(3) @huge
      ret void
    }`,
  );
  // The generic processors, from LLVM 19 on, need version 6 of the code object.
  const flags = release > 18 ? '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}' : "";
  const text = ["@huge = addrspace(3) global [1000000 x i8] poison", ...kernels, flags].join("\n");
  const { stderr } = runTool(release, "llc", ["-mtriple=amdgcn--", "-O0", "-filetype=null"], text);
  const errors = stderr.matchAll(/local memory \(\d+\) exceeds limit \((\d+)\) in function '(.*)'/g);
  expect(Object.fromEntries(Array.from(errors, ([, limit, name]) => [name, Number(limit)]))).toEqual(
    Object.fromEntries(processors.map((name) => [name, findGpu(name, getBehaviours(release))?.ldsLimit])),
  );
});
