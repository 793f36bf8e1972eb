// The optimizer's own promotion of private arrays to vectors, which precedes that of codegen.
import { createTextInput, formatModuleHeader, runLlvmLink } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { compareLinkWithLlvm } from "./support/compare-links.ts";

const formatArray = (name, length) => `
  call void @llvm.memset.p5.i32(ptr addrspace(5) %${name}, i8 1, i32 ${4 * length}, i1 false)
  %${name}.written = getelementptr inbounds i32, ptr addrspace(5) %${name}, i32 %i
  store i32 %j, ptr addrspace(5) %${name}.written
  %${name}.read = getelementptr inbounds i32, ptr addrspace(5) %${name}, i32 %j
  %${name}.value = load i32, ptr addrspace(5) %${name}.read
  store volatile i32 %${name}.value, ptr addrspace(1) %out`;

// Each array fits the budget of 32 registers, but not both.
const TWO_ARRAYS = `${formatModuleHeader("arrays.ll").join("\n")}
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %i, i32 %j) #0 {
  %large = alloca [28 x i32], align 4, addrspace(5)
  %small = alloca [8 x i32], align 4, addrspace(5)
  ${formatArray("large", 28)}
  ${formatArray("small", 8)}
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "amdgpu-waves-per-eu"="4,4" "target-cpu"="gfx90a" }`;

test.each([
  ["full", 22, 2048],
  ["thin", 22, 0],
  ["full", 23, 0],
] as const)("%s LTO of LLVM %i moves %i bytes of two arrays into LDS", (lto, release, ldsBytes) => {
  const [inputs, settings] = [[createTextInput("arrays.ll", TWO_ARRAYS)], { optLevel: 3, lto, release } as const];

  expect(runLlvmLink(inputs, settings).kernels).toEqual([{ name: "kernel", ldsBytes }]);
  expect(compareLinkWithLlvm(inputs, settings).mismatches).toEqual([]);
});
