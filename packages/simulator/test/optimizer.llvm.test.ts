// Compares the optimizer model with LLVM's link: each LDS size equals LLVM's, or is flagged as an estimate whose range
// contains LLVM's.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_DATA_LAYOUT, DEFAULT_SETTINGS, getFunctionCost } from "@lto-sim/amdgpu-target";
import { Context, getReferences, isDefinedFunction, readModule, RELEASES, sumBy, writeModule } from "@lto-sim/ir";
import {
  createTextInput,
  generatePrivateArrayModule,
  generateRandomLink,
  type JobFile,
  REFERENCE_RELEASE,
  runLlvmLink,
  runTool,
} from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { prepareLink } from "../src/simulate/simulate.ts";
import { compareLinkWithLlvm, type LinkComparison, simulateReport } from "./support/compare-links.ts";
import { readRegressionInputs } from "./support/link-regressions.ts";
import { compileProgram, PROGRAMS } from "./support/optimized-links.ts";

const countFromOne = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

function expectExactOrBounded(comparisons: readonly LinkComparison[]): void {
  expect(comparisons.filter(({ verdict }) => !verdict)).toEqual([]);
  expect(
    comparisons.flatMap(({ mismatches: misses }) => misses).filter(({ flagged, inRange }) => !flagged || !inRange),
  ).toEqual([]);
}

function optimizeInputs(inputs: readonly JobFile[], context: Context) {
  const modules = inputs.map(({ name, bytes }) => ({
    module: readModule(bytes, context, { file: name, defaultDataLayout: () => DEFAULT_DATA_LAYOUT }),
  }));
  return prepareLink(modules, { ...DEFAULT_SETTINGS, optimization: 3, internalize: true });
}

describe("random links", () => {
  test.each([
    [3, countFromOne(30), 0.81],
    [2, countFromOne(16), 0.75],
    [1, countFromOne(6), 0.01],
  ] as const)("at -O%i", (optLevel, seeds, maxFlaggedShare) => {
    const comparisons = seeds.map((seed) => compareLinkWithLlvm(generateRandomLink(seed), { optLevel, partitions: 4 }));
    expectExactOrBounded(comparisons);
    const kernelCount = sumBy(comparisons, ({ withLds }) => withLds);
    expect(sumBy(comparisons, ({ mismatches: misses }) => misses.length) / kernelCount).toBeLessThan(0.05);
    // From -O2, most of these kernels reach a variable that a fold removes or that lowering may pad differently.
    expect(sumBy(comparisons, ({ flagged }) => flagged) / kernelCount).toBeLessThan(maxFlaggedShare);
  });

  test("with LDS lowered after the split", () => {
    const settings = { optLevel: 3, partitions: 4, workaround: true, internalize: false } as const;
    expectExactOrBounded(countFromOne(4).map((seed) => compareLinkWithLlvm(generateRandomLink(seed), settings)));
  });

  test("as ThinLTO", () => {
    expectExactOrBounded(
      countFromOne(10).map((seed) =>
        compareLinkWithLlvm(generateRandomLink(seed), { optLevel: 3, partitions: 4, lto: "thin" }),
      ),
    );
  });
});

test("a comparison of a truncated value does not fold a switch on another copy of it", () => {
  const inputs = compileProgram("hip-conditions", ["-O3", "-Xclang", "-disable-llvm-passes"]);
  expectExactOrBounded([compareLinkWithLlvm(inputs, { optLevel: 3 })]);
});

const createInput = (name: string, text: string) =>
  createTextInput(name, `target datalayout = "${DEFAULT_DATA_LAYOUT}"\ntarget triple = "amdgcn-amd-amdhsa"\n${text}`);

describe("ThinLTO", () => {
  const defineTarget = (index: number) => `
    @v${index} = internal addrspace(3) global [${16 << index} x i8] undef
    define internal void @f${index}(i32 %x) noinline {
      %p = getelementptr i8, ptr addrspace(3) @v${index}, i32 %x
      store volatile i8 1, ptr addrspace(3) %p
      ret void
    }`;
  const defineKernel = (count: number) => `
    define amdgpu_kernel void @among${count}(i32 %x) {
      %p0 = getelementptr i8, ptr @f0, i32 0
      ${countFromOne(count - 1)
        .map((n) => `%c${n} = icmp ult i32 %x, ${n * n * 7}\n%p${n} = select i1 %c${n}, ptr %p${n - 1}, ptr @f${n}`)
        .join("\n")}
      call void %p${count - 1}(i32 %x)
      ret void
    }`;

  test.each([
    ["thin", 22],
    ["thin", 21],
    ["thin", 20],
    ["thin", 19],
    ["full", 22],
  ] as const)("a call's target is reported as dropped exactly when %s LTO of LLVM %i drops it", (lto, release) => {
    const defineStoreFunction = (name: string, value: number) =>
      `define hidden void @${name}(ptr %out) noinline {\nstore volatile i32 ${value}, ptr %out\nret void\n}`;
    const caller = `
      declare hidden void @one(ptr)
      ${defineStoreFunction("own", 3)}
      define amdgpu_kernel void @kernel(ptr %out, i1 %condition) {
        call void @one(ptr %out)
        %target = select i1 %condition, ptr @one, ptr @own
        call void %target(ptr %out)
        ret void
      }`;
    const inputs = [createInput("caller.ll", caller), createInput("callee.ll", defineStoreFunction("one", 1))];
    const settings = { optLevel: 3, lto, release } as const;
    const file = join(runLlvmLink(inputs, settings).directory, lto === "thin" ? "in0.bc.4.opt.bc" : "out.0.4.opt.bc");
    const llvmModule = readModule(readFileSync(file), new Context(), { file });
    const body = llvmModule.getByName("kernel").body();
    const remainingCalls = getReferences(body).calls.filter(
      (call) => llvmModule.get(body.getCalleeSymbol(call))?.name !== "own",
    );
    const codes = simulateReport(inputs, settings).diagnostics.map(({ code }) => code);
    expect(codes.includes("dropped-call-target")).toBe(remainingCalls.length === 1);
    expect(remainingCalls.length === 1).toBe(lto === "thin" && release >= 20);
  });

  test.each([19, 20, 22] as const)("calls a few known targets directly, or not, as LLVM %i does", (release) => {
    const text = [...[0, 1, 2, 3, 4].map(defineTarget), ...[2, 3, 4, 5].map(defineKernel)].join("\n");
    expect(compareLinkWithLlvm([createInput("calls.ll", text)], { optLevel: 3, lto: "thin", release })).toMatchObject({
      verdict: true,
      withLds: 4,
      mismatches: [],
    });
  });

  test("passes the local copy of an imported function to a call", () => {
    const inputs = [
      createInput("library.ll", "define hidden void @work() noinline { fence seq_cst\n ret void }"),
      createInput(
        "kernel.ll",
        `declare hidden void @work()
        define internal void @apply(ptr %f) noinline optnone { call void %f()\n ret void }
        define amdgpu_kernel void @kernel() { call void @apply(ptr @work)\n ret void }`,
      ),
    ];
    expect(compareLinkWithLlvm(inputs, { optLevel: 3, lto: "thin" }).verdict).toBe(true);
  });
});

describe.each(RELEASES)("the verdict of LLVM %i on an atomic", (release) => {
  test.each([
    ["add ptr addrspace(3) @v, i8 1", "i8 %result", 3],
    ["add ptr addrspace(3) @v, i8 1", "i8 %result", 0],
    ["add ptr addrspace(3) @v, i8 1", "i8 0", 3],
    ["umax ptr addrspace(1) %out, i16 %uniform", "i16 %result", 1],
    ["add ptr addrspace(3) @v, i8 %divergent", "i8 %result", 3],
    ["xchg ptr addrspace(3) @v, i8 1", "i8 %result", 3],
  ] as const)("%s, storing %s at -O%i", (atomic, stored, optLevel) => {
    const text = `
      @v = addrspace(3) global i32 undef
      declare i32 @llvm.amdgcn.workitem.id.x()
      define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i16 %uniform) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %divergent = trunc i32 %id to i8
        %result = atomicrmw ${atomic} monotonic
        store ${stored}, ptr addrspace(1) %out
        ret void
      }`;
    expect(compareLinkWithLlvm([createInput("atomic.ll", text)], { optLevel, release }).verdict).toBe(true);
  });

  test.each(["%uniform", "%divergent"])("at an address that a branch on %s selects", (operand) => {
    const text = `
      declare i32 @llvm.amdgcn.workitem.id.x()
      define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %uniform, i32 %other) {
      entry:
        %divergent = call i32 @llvm.amdgcn.workitem.id.x()
        %first = icmp eq i32 ${operand}, 0
        br i1 %first, label %then, label %join
      then:
        store volatile i8 0, ptr addrspace(1) %out
        br label %join
      join:
        %index = phi i32 [ 3, %entry ], [ %other, %then ]
        %address = getelementptr i8, ptr addrspace(1) %out, i32 %index
        %result = atomicrmw add ptr addrspace(1) %address, i8 1 monotonic
        store i8 %result, ptr addrspace(1) %out
        ret void
      }`;
    expect(compareLinkWithLlvm([createInput("atomic.ll", text)], { optLevel: 3, release }).verdict).toBe(true);
  });

  test("at an address from the lookup table", () => {
    expect(
      compareLinkWithLlvm(readRegressionInputs("atomic-at-lookup-table-address"), { optLevel: 3, release }).verdict,
    ).toBe(true);
  });
});

describe.each(PROGRAMS)("%s", (program) => {
  test.each(["-O0", "-O1", "-O2 -g"])("compiled with %s", (flags) => {
    expectExactOrBounded([compareLinkWithLlvm(compileProgram(program, flags.split(" ")), { optLevel: 3 })]);
  });

  test("compiled for ThinLTO", () => {
    expectExactOrBounded([
      compareLinkWithLlvm(compileProgram(program, ["-O3", "-foffload-lto=thin"]), { optLevel: 3, lto: "thin" }),
    ]);
  });
});

/** Returns the predicted and the actual cost of each function in LLVM's optimized module. */
function computeCosts(inputs: readonly JobFile[]) {
  const { program: simulated, configuration } = optimizeInputs(inputs, new Context());
  const bytes = readFileSync(join(runLlvmLink(inputs, { optLevel: 3, partitions: 4 }).directory, "out.0.4.opt.bc"));
  const llvmModule = readModule(bytes, new Context(), { file: "real" });
  return llvmModule.getDefinedFunctions().map((fn) => {
    const simulatedFunction = simulated.finished!.getByName(fn.name);
    const predicted = isDefinedFunction(simulatedFunction)
      ? getFunctionCost(simulated.finished!, simulatedFunction, configuration)
      : 0;
    return { predicted, cost: getFunctionCost(llvmModule, fn, configuration) };
  });
}

test("an add that is only compared has zero cost", () => {
  const text = `
    define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %x) {
      %sum = add nsw i32 %x, 16
      %fits = icmp slt i32 %sum, 64
      store i1 %fits, ptr addrspace(1) %out
      ret void
    }`;
  const [kernel] = computeCosts([createInput("sum.ll", text)]);
  expect(kernel!.predicted).toBe(kernel!.cost);
});

test("90% of the cost of random links is in functions whose cost is within 15% of LLVM's", () => {
  const costs = countFromOne(30).map(generateRandomLink).flatMap(computeCosts);
  const accurateCosts = costs.filter(({ predicted, cost }) => Math.abs(predicted - cost) <= 0.15 * cost);
  expect(sumBy(accurateCosts, ({ cost }) => cost) / sumBy(costs, ({ cost }) => cost)).toBeGreaterThan(0.9);
});

test("the model emits valid IR", () => {
  const links = [
    ...countFromOne(20).map(generateRandomLink),
    ...PROGRAMS.flatMap((program) => ["-O0", "-O1", "-O3"].map((level) => compileProgram(program, [level]))),
  ];
  for (const inputs of links) {
    const text = writeModule(optimizeInputs(inputs, new Context({ preservesFullIr: true })).program.optimized!, "ll");
    expect(runTool(REFERENCE_RELEASE, "opt", ["-passes=verify", "-disable-output"], text)).toMatchObject({
      status: 0,
      stderr: "",
    });
  }
});

describe("private arrays are promoted to LDS", () => {
  const compareArrayLink = (gpu: string, release: (typeof RELEASES)[number]) =>
    compareLinkWithLlvm([createTextInput("arrays.ll", generatePrivateArrayModule(release, gpu, 30))], {
      optLevel: 1,
      gpu,
      release,
    });

  test.each(RELEASES)("as in LLVM %i", (release) => {
    expect(compareArrayLink("gfx90a", release)).toMatchObject({ verdict: true, mismatches: [] });
  });

  test.each(["gfx906", "gfx1030", "gfx1100"])("on %s", (gpu) => {
    expect(compareArrayLink(gpu, 22)).toMatchObject({ verdict: true, mismatches: [] });
  });
});
