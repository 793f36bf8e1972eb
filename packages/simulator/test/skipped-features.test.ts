import { createTextInput } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { simulateReport } from "./support/compare-links.ts";

const createInput = (name: string, attribute: string) =>
  createTextInput(
    `${name}.ll`,
    `target triple = "amdgcn-amd-amdhsa"
     @${name}.tile = internal addrspace(3) global [16 x i32] poison
     define amdgpu_kernel void @${name}() #0 {
       store volatile i32 1, ptr addrspace(3) @${name}.tile
       ret void
     }
     attributes #0 = { nounwind ${attribute} }`,
  );

test("unknown attributes give one note, and the link is still simulated", () => {
  const { status, kernels, diagnostics } = simulateReport(
    [createInput("a", "future"), createInput("b", "later(2)")],
    {},
  );
  expect([status, ...kernels.map(({ ldsBytes }) => ldsBytes)]).toEqual(["ok", 64, 64]);
  expect(diagnostics).toMatchObject([{ severity: "note", code: "unmodelled-feature", files: ["a.ll", "b.ll"] }]);
  expect(diagnostics[0].message).toContain("the attribute 'future', the attribute 'later' (in a.ll and 1 more)");
});
