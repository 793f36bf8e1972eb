import { describe, expect, test } from "vitest";
import { createSeededEnvironment } from "../src/interpreter/environment.ts";
import { Interpreter } from "../src/interpreter/interpreter.ts";
import { checkRefinement } from "../src/interpreter/refinement.ts";
import { parseModule } from "./pass-cases.ts";

const parseText = (text) => parseModule(Buffer.from(text), "test.ll");

function executeBody(body, globals = "") {
  const module = parseText(`${globals}\ndefine i32 @f() {\n${body.replaceAll(";", "\n")}\n}`);
  return new Interpreter(module, { stepLimit: 1000 }).run(module.getByName("f"), createSeededEnvironment(1));
}

test.each([
  ["wrapping arithmetic", "%a = add i32 2147483647, 1; ret i32 %a", -2147483648n],
  ["a violated nsw", "%a = add nsw i32 2147483647, 1; ret i32 %a", undefined],
  ["a violated nuw", "%a = sub nuw i32 1, 2; ret i32 %a", undefined],
  ["a violated exact", "%a = lshr exact i32 3, 1; ret i32 %a", undefined],
  ["an oversized shift", "%a = shl i32 1, 32; ret i32 %a", undefined],
  ["unsigned division", "%a = udiv i32 -2, 2; ret i32 %a", 2147483647n],
  ["float rounding", "%a = fadd float 16777216.0, 1.0; %b = fptosi float %a to i32; ret i32 %b", 16777216n],
  ["a vector bitcast", "%a = bitcast <2 x i16> <i16 1, i16 2> to i32; ret i32 %a", 0x20001n],
  ["a struct", "%a = insertvalue {i8, i32} poison, i32 5, 1; %b = extractvalue {i8, i32} %a, 1; ret i32 %b", 5n],
  [
    "an uninitialized alloca",
    "%p = alloca i32, addrspace(5); %a = load i32, ptr addrspace(5) %p; ret i32 %a",
    undefined,
  ],
  [
    "a type-punned alloca behind a flat pointer",
    "%p = alloca float, addrspace(5); %q = addrspacecast ptr addrspace(5) %p to ptr; store float 1.0, ptr %q;" +
      "%a = load i32, ptr addrspace(5) %p; ret i32 %a",
    0x3f800000n,
  ],
  [
    "phis that swap their values",
    "e:; br label %l; l:; %a = phi i32 [1, %e], [%b, %l]; %b = phi i32 [2, %e], [%a, %l];" +
      "%c = icmp eq i32 %a, 1; br i1 %c, label %l, label %x; x:; ret i32 %b",
    1n,
  ],
])("evaluates %s", (_, body, result) => expect(executeBody(body)).toMatchObject({ outcome: "returned", result }));

test("calls through a constant table", () => {
  const globals = "@t = constant [2 x ptr] [ptr null, ptr @g]\ndefine i32 @g() { ret i32 7 }";
  const body = "%p = getelementptr ptr, ptr @t, i32 1; %g = load ptr, ptr %p; %a = call i32 %g(); ret i32 %a";
  expect(executeBody(body, globals).result).toBe(7n);
});

test.each([
  ["undefined-behavior", "%a = udiv i32 1, 0; ret i32 %a"],
  ["undefined-behavior", "%a = load i32, ptr null; ret i32 %a"],
  ["undefined-behavior", "%p = alloca i8, addrspace(5); %a = load i32, ptr addrspace(5) %p; ret i32 %a"],
  ["undefined-behavior", "br i1 poison, label %x, label %x; x:; ret i32 0"],
  ["undefined-behavior", "call void @llvm.assume(i1 false); ret i32 0"],
  ["trapped", "call void @llvm.trap(); unreachable"],
  ["step-limit", "br label %l; l:; br label %l"],
  ["unsupported", "%a = call i32 @f(); ret i32 %a"],
])("stops with %s on %s", (outcome, body) =>
  expect(executeBody(body, "declare void @llvm.assume(i1)\ndeclare void @llvm.trap()").outcome).toBe(outcome),
);

describe("checkRefinement", () => {
  const createKernel = (instruction) =>
    parseText(`define amdgpu_kernel void @k(ptr addrspace(1) %p) {
      %x = load i32, ptr addrspace(1) %p
      %y = ${instruction}
      store i32 %y, ptr addrspace(1) %p
      ret void
    }`);
  const compareKernels = (before, after) =>
    checkRefinement(createKernel(before), createKernel(after), "k", [1, 2, 3, 4, 5, 6]);

  test("accepts an equivalent function", () => {
    const { comparedCount, difference } = compareKernels("mul i32 %x, 2", "shl i32 %x, 1");
    expect([comparedCount > 0, difference]).toEqual([true, undefined]);
  });

  test("accepts any value in place of poison", () =>
    expect(compareKernels("add i32 %x, poison", "add i32 %x, 1").difference).toBeUndefined());

  test.each(["mul i32 %x, 3", "add i32 %x, poison"])("rejects %s", (after) =>
    expect(compareKernels("mul i32 %x, 2", after).difference).toContain("byte 0"),
  );
});
