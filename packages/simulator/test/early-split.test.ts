import { DEFAULT_SETTINGS } from "@lto-sim/amdgpu-target";
import { isDeclarationForLinker, isKernel } from "@lto-sim/ir";
import { createTextInput, formatModuleHeader, generateSharedStateLink, SeededRandom } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { findObstacle } from "../src/accelerate/obstacles.ts";
import { benchLink } from "../src/bench/bench.ts";
import { compareLinks } from "../src/compare/compare.ts";
import { compareExecutions, mergeFiles, splitFiles, writeGroups } from "./support/early-split.ts";

const createInput = (text, name = "input.ll") => createTextInput(name, [...formatModuleHeader(name), text].join("\n"));
const defineKernel = (name, body = "") =>
  `define protected amdgpu_kernel void @${name}(ptr %p) {\n${body}\nret void\n}\n`;
const defineFunction = (name, body = "", linkage = "internal") =>
  `define ${linkage} void @${name}() {\n${body}\nret void\n}\n`;
const TILE = "@tile = internal addrspace(3) global [4 x i32] undef\n";
const USE_TILE = "store volatile i32 1, ptr addrspace(3) @tile";

/** Returns the kernels of each group, as in "a b|c". */
function listKernelGroups(...inputs) {
  const groups = splitFiles(inputs, 8).map(({ roots }) =>
    roots
      .filter(isKernel)
      .map(({ name }) => name)
      .sort()
      .join(" "),
  );
  return groups.filter(Boolean).sort().join("|");
}

describe("which kernels share a group", () => {
  const call = "call void @f()";
  test.each([
    ["a common callee", defineFunction("f"), call, call, "a|b|c"],
    ["a mutable variable", "@v = internal global i32 0", "store i32 1, ptr @v", "store i32 2, ptr @v", "a|b|c"],
    ["a weak exported callee", defineFunction("f", "", "weak_odr protected"), call, call, "a b|c"],
    ["a function's address", defineFunction("f"), "store ptr @f, ptr %p", "%e = icmp eq ptr @f, %p", "a b|c"],
    ["an address and a direct call", defineFunction("f"), "store ptr @f, ptr %p", call, "a|b|c"],
    ["an address and an indirect call", defineFunction("f"), "store ptr @f, ptr %p", "call void %p()", "a b|c"],
    [
      "a call in assembly",
      defineFunction("f"),
      "store ptr @f, ptr %p",
      'call void asm "s_swappc_b64 s[0:1], s[2:3]", ""()',
      "a b|c",
    ],
    [
      "an alias's address",
      `${defineFunction("f")}@g = internal alias void (), ptr @f`,
      "store ptr @g, ptr %p",
      "store ptr @f, ptr %p",
      "a b|c",
    ],
    [
      "a variable's alias",
      "@v = internal global i32 0\n@w = internal alias i32, ptr @v",
      "store i32 1, ptr @v",
      "store i32 1, ptr @w",
      "a b|c",
    ],
    [
      "printf",
      "declare i32 @printf(ptr, ...)",
      "call i32 (ptr, ...) @printf(ptr %p)",
      "call i32 (ptr, ...) @printf(ptr %p)",
      "a b|c",
    ],
    ["LDS that kernels use directly", TILE, USE_TILE, USE_TILE, "a|b|c"],
    ["LDS that a common callee uses", TILE + defineFunction("f", USE_TILE), call, call, "a b|c"],
    [
      "address-taken LDS and an unknown call",
      TILE + defineFunction("f", USE_TILE),
      "store ptr @f, ptr %p",
      'call void asm "", ""()',
      "a b|c",
    ],
  ])("%s", (_, globals, first, second, expected) => {
    const text = `${globals}\n${defineKernel("a", first)}${defineKernel("b", second)}${defineKernel("c")}`;
    expect(listKernelGroups(createInput(text))).toBe(expected);
  });

  test.each([
    ["only passed to OpenMP's runtime", "", "a|b"],
    ["also stored", "store ptr @f, ptr %p", "a b"],
  ])("a function that is %s", (_, escape, expected) => {
    const runtime =
      "define hidden void @__kmpc_target_init() { ret void }\ndefine hidden void @__kmpc_parallel_51(ptr %f) {\ncall void %f()\nret void\n}";
    const body = `call void @__kmpc_parallel_51(ptr @f)\n${escape}`;
    const user = `declare hidden void @__kmpc_parallel_51(ptr)\n${defineFunction("f")}${defineKernel("a", body)}${defineKernel("b", body)}`;
    expect(listKernelGroups(createInput(user), createInput(runtime, "runtime.ll"))).toBe(expected);
  });
});

test.each([
  ['module asm "s_nop 0"', "module-level assembly"],
  ["@__profc_a = global i64 0", "profile instrumentation"],
  ["@list = appending global [1 x i32] [i32 1]", "unknown appending array"],
])("%s prevents the split", (text, expected) => {
  const { program, configuration } = mergeFiles([createInput(`${text}\n${defineKernel("a")}`)]);
  expect(findObstacle(program, configuration)).toContain(expected);
});

describe("random programs with shared state", () => {
  const seeds = Array.from({ length: 25 }, (_, index) => index + 1);

  test.each(seeds)("the groups of seed %i define each mutable variable once, and compute the same", (seed) => {
    const files = generateSharedStateLink(seed);
    const groups = splitFiles(files, 6);
    const mutable = groups
      .flatMap((group) => group.buildModule().variables())
      .filter(
        (variable) =>
          variable.addressSpace === 1 && variable.linkage !== "appending" && !isDeclarationForLinker(variable),
      )
      .map(({ symbol }) => symbol);
    expect(mutable).toEqual([...new Set(mutable)]);
    expect(compareExecutions(files, writeGroups(groups), seed)).toEqual({ comparedCount: 1 });
  });

  test("the comparison detects a variable that each group defines", () => {
    const createModule = (linkage, ...kernels) =>
      createInput(
        [
          `@v = ${linkage} addrspace(1) global i32 0`,
          ...kernels.map(
            (name) =>
              `define protected amdgpu_kernel void @${name}(ptr addrspace(1) %p, i32 %x) {\n%r = atomicrmw add ptr addrspace(1) @v, i32 %x monotonic\nstore i32 %r, ptr addrspace(1) %p\nret void\n}`,
          ),
        ].join("\n"),
        `${kernels[0]}.ll`,
      );
    const copies = [createModule("internal", "a"), createModule("internal", "b")];
    expect(compareExecutions([createModule("internal", "a", "b")], copies, 1).difference).toBeDefined();
  });
});

describe("stability", () => {
  /** Each kernel has a string with the same name as the others', so that the merge numbers them. */
  function createKernelInput(index, size) {
    const strings = Array.from({ length: 1 + (size % 3) }, (_, string) => `@.str.${string}`);
    const stores = Array.from(
      { length: size },
      (_, store) => `store volatile ptr ${strings[store % strings.length]}, ptr %p`,
    );
    const definitions = strings.map((name) => `${name} = private unnamed_addr constant [1 x i8] c"x"\n`);
    return createInput(definitions.join("") + defineKernel(`kernel${index}`, stores.join("\n")), `${index}.ll`);
  }

  test("an edit to one of 120 kernels changes little more than one of 16 groups", () => {
    const random = new SeededRandom(1);
    const sizes = Array.from({ length: 120 }, () => random.nextInteger(5, 40));
    const hashGroups = () =>
      new Set(
        writeGroups(
          splitFiles(
            sizes.map((size, index) => createKernelInput(index, size)),
            16,
          ),
        ).map(({ bytes }) => Buffer.from(bytes).toString("base64")),
      );
    let previous = hashGroups();
    const changedCounts = Array.from({ length: 20 }, () => {
      sizes[random.nextInteger(0, sizes.length - 1)] += random.nextInteger(1, 10);
      const current = hashGroups();
      const changedCount = current.difference(previous).size;
      previous = current;
      return changedCount;
    });
    expect(changedCounts.toSorted((left, right) => left - right)[10]).toBe(1);
    expect(changedCounts.reduce((sum, count) => sum + count) / changedCounts.length).toBeLessThan(2);
  });
});

test("bench and compare check the early split, and bench says what limits it", () => {
  const text = `${defineFunction("f")}${defineKernel("a", "store ptr @f, ptr %p")}${defineKernel("b", "call void %p()")}`;
  const inputs = mergeFiles([createInput(text)]).program.inputs.map((module) => ({ module }));
  const settings = { ...DEFAULT_SETTINGS, optimization: 3 };
  expect(benchLink(inputs, settings, [1]).earlySplit).toMatchObject({
    status: "ok",
    floor: { kernelCount: 2, reason: "b makes an indirect call" },
  });
  expect(compareLinks(inputs, settings, [1]).earlySplit.report.kernels.map(({ name }) => name)).toEqual(["a", "b"]);
  expect(benchLink(inputs, { ...settings, lto: "thin" }, [1]).earlySplit).toEqual({
    obstacle: "the link uses ThinLTO",
  });
});
