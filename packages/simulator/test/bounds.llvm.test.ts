// Links in which one kind of evidence decides whether a size or the verdict is exact.
import { DEFAULT_DATA_LAYOUT } from "@lto-sim/amdgpu-target";
import { compileHipSources, createTextInput, generateRandomLink, runLlvmLink } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { compareOutcomes, simulateReport } from "./support/compare-links.ts";

const SETTINGS = { optLevel: 3, partitions: 1 } as const;

const HEADER = `target datalayout = "${DEFAULT_DATA_LAYOUT}"\ntarget triple = "amdgcn-amd-amdhsa"\n`;
const createInputs = (...texts) => texts.map((text, index) => createTextInput(`${index}.ll`, HEADER + text));

/** `%factor` is known only to the link. `%id` is the work-item id. */
function linkKernel(factor, body, overrides = {}) {
  const kernel = `
    @tile = internal addrspace(3) global [256 x i32] undef, align 16
    declare hidden i32 @get_factor()
    declare hidden void @missing()
    declare i32 @llvm.amdgcn.workitem.id.x()
    declare void @llvm.amdgcn.s.barrier()
    define protected amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) "target-cpu"="gfx90a" {
      %factor = call i32 @get_factor()
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      ${body}
      ret void
    }`;
  const helper = `define hidden i32 @get_factor() "target-cpu"="gfx90a" { ret i32 ${factor} }`;
  const [inputs, settings] = [createInputs(kernel, helper), { ...SETTINGS, ...overrides }];
  return { actual: runLlvmLink(inputs, settings), report: simulateReport(inputs, settings) };
}

const createExchange = (index, result) => `
  %index = ${index}
  %own = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %index
  store i32 %x, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier()
  %neighbor = xor i32 %index, 1
  %other = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %neighbor
  %value = load i32, ptr addrspace(3) %other
  %result = ${result}
  store i32 %result, ptr addrspace(1) %out`;

const BODIES = {
  "the use of the loaded value": createExchange("add i32 %id, 0", "mul i32 %value, %factor"),
  "the variable index": createExchange("mul i32 %id, %factor", "add i32 %value, 0"),
};

test.each(Object.keys(BODIES))("a size is exact only if the link does not fold %s", (name) => {
  const kept = linkKernel(1, BODIES[name]);
  expect(kept.report.kernels).toMatchObject([{ exact: true, ldsBytes: kept.actual.kernels[0].ldsBytes }]);
  const folded = linkKernel(0, BODIES[name]);
  expect(folded.actual.kernels[0].ldsBytes).toBeLessThan(kept.actual.kernels[0].ldsBytes);
  expect(folded.report.kernels).toMatchObject([{ exact: false, ldsRange: [0, kept.actual.kernels[0].ldsBytes] }]);
});

test.each([
  [1, "%factor", true],
  [0, "%factor", true],
  // Only InstCombine folds this product, so the bounds do not.
  [0, "%product", false],
])(
  "an undefined symbol under a factor of %i and the condition %s gives an exact verdict: %s",
  (factor, tested, statusExact) => {
    const { actual, report } = linkKernel(
      factor,
      `%product = mul i32 %x, %factor
    %enabled = icmp ne i32 ${tested}, 0
    br i1 %enabled, label %call, label %exit
    call:
      call void @missing()
      br label %exit
    exit:`,
    );
    expect(report).toMatchObject({ status: actual.status, statusExact });
    expect(report.diagnostics.some(({ code }) => code === "undefined-symbol")).toBe(factor === 1 || !statusExact);
  },
);

test.each([0, 1])("a branch on the constant %i from another file gives an exact size", (factor) => {
  const { actual, report } = linkKernel(
    factor,
    `%enabled = icmp ne i32 %factor, 0
    br i1 %enabled, label %exchange, label %exit
    exchange:
      ${createExchange("add i32 %id, 0", "add i32 %value, 0")}
      br label %exit
    exit:`,
  );
  expect(actual.kernels[0].ldsBytes).toBe(1024 * factor);
  expect(report.kernels).toMatchObject([{ exact: true, ldsBytes: 1024 * factor }]);
});

test("an array that is accessed only at constant offsets has the exact size of its live fragments", () => {
  const getElement = (index) => `getelementptr inbounds (i32, ptr addrspace(3) @tile, i32 ${index})`;
  const { actual, report } = linkKernel(
    1,
    `store i32 %x, ptr addrspace(3) ${getElement(3)}
    store i32 %x, ptr addrspace(3) ${getElement(9)}
    call void @llvm.amdgcn.s.barrier()
    %value = load i32, ptr addrspace(3) ${getElement(3)}
    store i32 %value, ptr addrspace(1) %out`,
  );
  expect(actual.kernels[0].ldsBytes).toBe(4);
  expect(report.kernels).toMatchObject([{ exact: true, ldsBytes: 4 }]);
});

test("a variable that more kernels certainly reach keeps another one out of the module struct", () => {
  const defineUser = (name, type) => `
    @${name}_buffer = internal addrspace(3) global ${type} undef
    define internal void @${name}() noinline { store volatile i8 1, ptr addrspace(3) @${name}_buffer\n ret void }`;
  const defineKernel = (callee, index) => `
    @own${index} = internal addrspace(3) global [16 x i32] undef
    define amdgpu_kernel void @kernel${index}() {
      store volatile i8 1, ptr addrspace(3) @own${index}
      call void @${callee}()
      ret void
    }`;
  const kernels = ["rare", "rare", "common", "common", "common"].map(defineKernel);
  const inputs = createInputs([defineUser("rare", "i32"), defineUser("common", "i32"), ...kernels].join("\n"));
  const getFirstKernel = (outcome) => outcome.kernels.find(({ name }) => name === "kernel0");
  // In the module struct, the 4 bytes would be followed by padding.
  expect(getFirstKernel(runLlvmLink(inputs, SETTINGS)).ldsBytes).toBe(68);
  expect(getFirstKernel(simulateReport(inputs, SETTINGS))).toMatchObject({ exact: true, ldsBytes: 68 });
});

describe("a file that the link tells nothing", () => {
  const EXCHANGE = "tile[lane] = in[lane]; barrier(); out[lane] = tile[lane ^ 1];";
  const KERNELS = {
    cyclic_order: `if (a < b && b < c && a > c) { ${EXCHANGE} }`,
    negative_sum: `if (a > 0 && b > 0 && a + b < 0) { ${EXCHANGE} }`,
    stores_only: "tile[lane] = in[lane]; barrier(); if (a < b && b < c && a > c) out[lane] = tile[lane ^ 1];",
    unused_load:
      "tile[lane] = in[lane]; barrier(); float v = tile[lane ^ 1]; barrier(); if (a < b && b < c && a > c) out[lane] = v;",
    after_fill: `__builtin_memset(out, 0, 64); if (((unsigned *)out)[3] != 0) { ${EXCHANGE} }`,
    selected_load:
      "tile[lane] = in[lane]; barrier(); float v = tile[lane ^ 1]; barrier(); out[lane] = a < b && b < c && a > c ? v : 0;",
    after_either_store: `int *flags = (int *)out; if (a > 0) flags[2] = 1; else flags[2] = 2; if (flags[2] == 0) { ${EXCHANGE} }`,
    overwritten_output: `${EXCHANGE} for (int i = 0; i < 4; i++) in[i] = 1; out[lane] = 0;`,
    filled_output: `${EXCHANGE} __builtin_memset(out + lane, 0, 64);`,
    merged_load: `tile[lane] = in[lane]; barrier(); float v = tile[lane ^ 1], r = 0; barrier();
      if (a < b && b < c && a > c) { r = v; in[3] = 1; }
      out[lane] = r;`,
    feasible: `if (a < b && b < c && a + 7 < c) { ${EXCHANGE} }`,
  };
  const text = `
    #define barrier() (__builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup"), __builtin_amdgcn_s_barrier())
    ${Object.entries(KERNELS)
      .map(
        ([name, body]) => `extern "C" __attribute__((global)) void ${name}(float *out, float *in, int a, int b, int c) {
          __attribute__((shared)) float tile[300];
          unsigned lane = __builtin_amdgcn_workitem_id_x();
          ${body}
        }`,
      )
      .join("\n")}`;

  test.each([
    ["-O1", "full", 22],
    ["-O1", "thin", 22],
    ["-O1", "full", 19],
    ["-Og", "full", 22],
    ["-Os", "full", 22],
  ] as const)(
    "keeps its LDS only on feasible paths, if compiled with %s for %s LTO by clang %i",
    (optimization, lto, release) => {
      const flags = lto === "thin" ? ["-foffload-lto=thin"] : [];
      const inputs = compileHipSources([{ name: "kernels.hip", text, optimization }], flags, release);
      const settings = { ...SETTINGS, lto };
      const [actual, report] = [runLlvmLink(inputs, settings), simulateReport(inputs, settings)];
      expect(actual.kernels.find(({ name }) => name === "cyclic_order").ldsBytes).toBe(0);
      expect(compareOutcomes(actual, report).mismatches.filter(({ inRange }) => !inRange)).toEqual([]);
      expect(report.kernels.find(({ name }) => name === "feasible")).toMatchObject({ exact: true, ldsBytes: 1200 });
    },
  );
});

test.each([
  ["1", "%result", "failed", true],
  ["%divergent", "%result", "ok", false],
  ["1", "%erased", "ok", false],
])(
  "LLVM 20's crash on a narrow atomic that adds %s and stores %s is %s, exactly: %s",
  (operand, stored, status, statusExact) => {
    const body = `
    %divergent = trunc i32 %id to i8
    %result = atomicrmw add ptr addrspace(3) @tile, i8 ${operand} monotonic
    %mask = trunc i32 %factor to i8
    %erased = and i8 %result, %mask
    store i8 ${stored}, ptr addrspace(1) %out`;
    const { actual, report } = linkKernel(0, body, { release: 20 });
    expect(actual.status === "ok").toBe(status === "ok");
    expect(report).toMatchObject({ status, statusExact });
    expect(report.diagnostics.map(({ code }) => code)).toContain("codegen-crash");
  },
);

test.each([
  ["noinline", "miscompiled", true],
  ["", "ok", false],
])("a ThinLTO call whose target is '%s' is %s, exactly: %s", (attribute, status, statusExact) => {
  const defineTarget = (name, value) =>
    `define hidden void @${name}(ptr %out) ${attribute} { store volatile i32 ${value}, ptr %out\n ret void }`;
  const caller = `
    declare hidden void @imported(ptr)
    ${defineTarget("own", 3)}
    define amdgpu_kernel void @kernel(ptr %out, i1 %condition) {
      call void @imported(ptr %out)
      %target = select i1 %condition, ptr @imported, ptr @own
      call void %target(ptr %out)
      ret void
    }`;
  const report = simulateReport(createInputs(caller, defineTarget("imported", 1)), {
    ...SETTINGS,
    lto: "thin",
    internalize: false,
  });
  expect(report).toMatchObject({ status, statusExact });
  expect(report.diagnostics.map(({ code }) => code)).toContain("dropped-call-target");
});

test.each([
  ["1", "failed", true],
  ["0", "ok", false],
])(
  "the abort of LDS lowering on a constructor's variable, with a factor of %s, is %s, exactly: %s",
  (factor, status, statusExact) => {
    const text = `
    @own = internal addrspace(3) global i32 undef
    @hidden = internal addrspace(3) global i32 undef
    @input = addrspace(1) externally_initialized global i32 0
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @construct, ptr null }]
    define internal void @construct() {
      %input = load volatile i32, ptr addrspace(1) @input
      %product = mul i32 %input, ${factor}
      %enabled = icmp ne i32 %product, 0
      br i1 %enabled, label %write, label %exit
    write:
      store volatile i32 1, ptr addrspace(3) @hidden
      br label %exit
    exit:
      ret void
    }
    define amdgpu_kernel void @kernel() { store volatile i32 1, ptr addrspace(3) @own\n ret void }`;
    const inputs = createInputs(text);
    const report = simulateReport(inputs, SETTINGS);
    expect(runLlvmLink(inputs, SETTINGS).status).toBe(status);
    expect(report).toMatchObject({ status, statusExact });
    expect(report.diagnostics.map(({ code }) => code)).toContain("lds-mixed-absolute");
  },
);

test("lowering after the split may see a variable as a declaration, which it does not super-align", () => {
  const [inputs, settings] = [generateRandomLink(71_004), { optLevel: 2, partitions: 4, workaround: true }];
  const { mismatches } = compareOutcomes(runLlvmLink(inputs, settings), simulateReport(inputs, settings));
  expect(mismatches.filter(({ inRange }) => !inRange)).toEqual([]);
});
