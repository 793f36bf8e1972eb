// Failures other than the LDS limit, against what tools/src/record/link-failures.ts recorded from LLVM.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { explainKernel } from "../src/explain/index.ts";
import {
  EXPECTATION_FILE,
  LINK_FAILURE_CASES,
  listCaseSettings,
  type RecordedOutcome,
  simulateCase,
} from "./support/link-failure-cases.ts";

const expectations: Record<string, Record<string, RecordedOutcome>> = JSON.parse(
  readFileSync(EXPECTATION_FILE, "utf8"),
);

test.each(Object.entries(LINK_FAILURE_CASES))("%s has LLVM's verdict and LDS sizes", (name, linkCase) => {
  const settings = listCaseSettings(linkCase);
  const [expected, simulated]: Record<string, string>[] = [{}, {}];
  for (const [keys, outcome] of Object.entries(expectations[name]!)) {
    for (const key of keys.split(", ")) {
      const { status, kernels } = simulateCase(linkCase, settings.get(key)).report;
      const sizes = kernels.map((kernel) => `${kernel.name}=${kernel.ldsBytes}`);
      expected![key] = outcome.startsWith("error") ? "failed" : outcome;
      simulated![key] = status === "failed" ? status : sizes.sort().join(" ");
    }
  }
  expect(Object.keys(expected!).sort()).toEqual([...settings.keys()].sort());
  expect(simulated).toEqual(expected);
});

function simulateNamedCase(name: string, overrides = {}, settings = {}) {
  return simulateCase({ ...LINK_FAILURE_CASES[name]!, settings }, { optLevel: 0, ...overrides });
}

test.each(Object.entries(LINK_FAILURE_CASES))(
  "%s names its cause, and a correct link has no diagnostic",
  (name, linkCase) => {
    const { status, diagnostics } = simulateCase(linkCase, { optLevel: 0 }).report;
    const codes = new Set(diagnostics.map(({ code }) => code));
    const isReported = status !== "ok" || name === "other-gpu-in-function";
    expect([...codes]).toEqual(isReported ? [linkCase.code] : []);
  },
);

test.each(["wave32-kernel-on-cdna", "gfx10-callee-on-cdna", "both-wavefront-sizes-in-call", "retired-gpu"])(
  "%s links but cannot run",
  (name) => expect(simulateNamedCase(name).report).toMatchObject({ status: "miscompiled", statusExact: true }),
);

test.each(["named-barrier", "sanitized-lds"])("the bounds of %s at -O3 count no LDS that it lacks", (name) => {
  const { kernels } = simulateNamedCase(name, { optLevel: 3 }).report;
  expect(kernels.filter(({ name: kernel }) => kernel === "first")).toMatchObject([{ exact: true }]);
});

describe("unsupported-operation", () => {
  test("has LLVM's words, the function, its file, a call path and a fix", () => {
    const { diagnostics, statusExact } = simulateNamedCase("double-logarithm-in-callee").report;
    expect(statusExact).toBe(true);
    expect(diagnostics[0]?.message).toMatch(
      /^no libcall available for flog: helper \(1\.ll\) has llvm\.log\.f64, .*Call path: first -> helper\. Call the device library/,
    );
  });

  test.each([
    ["i32 %i", "failed", true],
    ["i32 0", "ok", true],
    ["i32 %zero", "ok", false],
  ])(
    "at -O3, behind a condition on the argument `%s`, gives %s with statusExact %s",
    (argument, status, statusExact) => {
      const modules = [
        `declare hidden void @helper(ptr, i32)
      define amdgpu_kernel void @first(ptr %p, i32 %i) {
        %zero = sub i32 %i, %i
        call void @helper(ptr %p, ${argument})
        ret void
      }`,
        `define hidden void @helper(ptr %p, i32 %i) {
        %skip = icmp eq i32 %i, 0
        br i1 %skip, label %exit, label %update
      update:
        %old = atomicrmw add ptr %p, i128 1 monotonic, align 16
        br label %exit
      exit:
        ret void
      }`,
      ];
      expect(simulateCase({ modules, code: "" }, { optLevel: 3 }).report).toMatchObject({ status, statusExact });
    },
  );

  test("names the function that the link inlined", () => {
    const { diagnostics } = simulateNamedCase("ballot-32-in-wave64", { optLevel: 3 }).report;
    expect(diagnostics[0]).toMatchObject({ symbols: ["helper", "first"], files: ["1.ll", "0.ll"] });
  });

  test("has the source line", () => {
    const modules = [
      `define amdgpu_kernel void @first(ptr %p) !dbg !2 {
        %x = load fp128, ptr %p, !dbg !DILocation(line: 6, scope: !2)
        %y = fmul fp128 %x, %x, !dbg !DILocation(line: 7, scope: !2)
        store fp128 %y, ptr %p
        ret void
      }
      !llvm.dbg.cu = !{!0}
      !llvm.module.flags = !{!3}
      !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
      !1 = !DIFile(filename: "quad.hip", directory: "/")
      !2 = distinct !DISubprogram(name: "first", file: !1, line: 5, unit: !0, spFlags: DISPFlagDefinition)
      !3 = !{i32 2, !"Debug Info Version", i32 3}`,
    ];
    expect(simulateCase({ modules, code: "" }).report.diagnostics[0]?.message).toContain("at quad.hip:7 has fmul.f128");
  });
});

test.each([
  ['call void asm sideeffect ".rept 2\\0As_nop 0\\0A.endr", ""()', "inline assembly '.rept'"],
  ["call void @llvm.amdgcn.future.operation()", "llvm.amdgcn.future.operation"],
])("%s is not simulated, and makes the status inexact", (call, operation) => {
  const modules = [
    `declare void @llvm.amdgcn.future.operation()\ndefine amdgpu_kernel void @first() { ${call}\nret void }`,
  ];
  expect(simulateCase({ modules, code: "" }).report).toMatchObject({
    status: "ok",
    statusExact: false,
    diagnostics: [{ code: "unmodelled-feature", message: expect.stringContaining(operation) }],
  });
});

describe("stack", () => {
  test.each([0, 3])("at -O%i, explain has the deepest call path", (optLevel) => {
    expect(explainKernel(simulateNamedCase("stack-along-path", { optLevel }), "first")).toMatchObject({
      kernel: { stackBytesMin: 160000 },
      stack: {
        limit: 131056,
        path: [
          { name: "first", file: "0.ll", bytes: 80000 },
          { name: "helper", file: "1.ll", bytes: 80000 },
        ],
      },
    });
  });

  test.each([
    ["stack-in-kernel", false],
    ["stack-in-recursion", true],
    ["dynamic-alloca", true],
  ])("%s has dynamicStack %s", (name, dynamicStack) => {
    expect(simulateNamedCase(name, { optLevel: 3 }).report.kernels).toMatchObject([{ dynamicStack }]);
  });
});

describe("--dynamic-lds", () => {
  const simulateLaunch = (dynamicLds: object[], ldsBudget?: number) =>
    simulateNamedCase("sanitized-lds", {}, { dynamicLds, ldsBudget }).report;

  test("applies to the kernels that use dynamic LDS, unless it names one", () => {
    const { kernels } = simulateLaunch([{ bytes: 40000 }, { kernel: "empty", bytes: 8 }]);
    const sized = kernels.filter((kernel) => "dynamicLdsBytes" in kernel);
    expect(sized).toMatchObject([
      { name: "dynamic", dynamicLdsBytes: 40000, ldsOccupancy: 4 },
      { name: "empty", dynamicLdsBytes: 8, ldsOccupancy: 8 },
    ]);
  });

  test.each([
    [[{ bytes: 65504 }], undefined, []],
    [[{ bytes: 65505 }], undefined, ["lds-launch-limit"]],
    [[{ bytes: 1000 }], 1024, ["lds-budget"]],
    [[{ kernel: "absent", bytes: 1 }], undefined, ["unknown-kernel"]],
  ])("%j with a budget of %s gives %j", (dynamicLds, ldsBudget, codes) => {
    expect(simulateLaunch(dynamicLds, ldsBudget).diagnostics.map(({ code }) => code)).toEqual(codes);
  });
});
