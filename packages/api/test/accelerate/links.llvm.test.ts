import { mkdtempDisposableSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import {
  compileOpenMp,
  createTextInput,
  EXAMPLE,
  formatModuleHeader,
  generateSharedStateLink,
  readOpenMpSources,
  REFERENCE_RELEASE,
  SeededRandom,
} from "@lto-sim/testing";
import { expect, onTestFinished, test } from "vitest";
import { compareLdsAddresses } from "./lds-addresses.ts";
import {
  createTestLink,
  describeAccelerated,
  findDuplicatedVariables,
  INTERNALIZE,
  listDifferences,
  runAccelerated,
  runReference,
} from "./links.ts";

function createDirectory() {
  const directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-accelerate-"));
  onTestFinished(() => directory.remove());
  return directory.path;
}

async function expectEquivalent(link, options) {
  const result = await runAccelerated(link, 3);
  expect(result).toMatchObject({ groupCount: 4 });
  expect(listDifferences(runReference(link), describeAccelerated(link), options)).toEqual([]);
}

test.each([
  [19, 2, ["--lto-O3"]],
  [20, 3, ["--lto-O2", INTERNALIZE]],
  [21, 4, ["--lto-O0"]],
  [22, 7, ["--lto-O3"]],
  [23, 11, ["--lto-O3", INTERNALIZE]],
])("LLVM %i gives the kernels and symbols of its own link, for seed %i with %s", async (release, seed, flags) => {
  const inputs = generateSharedStateLink(seed);
  const link = createTestLink(release, createDirectory(), inputs, flags);
  await expectEquivalent(link);
  expect(findDuplicatedVariables(inputs, describeAccelerated(link))).toEqual([]);
});

const WRITE_TILE = "%v = load i32, ptr addrspace(1) %p\nstore i32 %v, ptr addrspace(3) @tile";
const READ_TILE = "%v = load i32, ptr addrspace(3) @tile\nstore i32 %v, ptr addrspace(1) %p";
const USE_TILE = "store volatile i32 1, ptr addrspace(3) @tile";
const USE_TILE_IF_ENABLED = `%on = load i1, ptr addrspace(1) @enabled
br i1 %on, label %use, label %end
use:\n${USE_TILE}\nbr label %end\nend:`;

test.each([
  ["keeps a variable that one group only writes", WRITE_TILE, READ_TILE, 2, true],
  ["omits a variable behind a shared flag that is never set", USE_TILE_IF_ENABLED, USE_TILE_IF_ENABLED, 2, true],
  ["is checked without the optimizer model if LLVM does not change it", USE_TILE, USE_TILE, 3, false],
])("the LDS %s", async (_, firstBody, secondBody, groupCount, isOptimized) => {
  const defineKernel = (name, body) =>
    `define protected amdgpu_kernel void @${name}(ptr addrspace(1) %p) {\n${body}\nret void\n}`;
  const text = [
    ...formatModuleHeader("tile.ll"),
    "@tile = internal addrspace(3) global i32 undef",
    "@enabled = internal addrspace(1) global i1 false",
    defineKernel("a", firstBody),
    defineKernel("b", secondBody),
  ];
  const link = createTestLink(
    REFERENCE_RELEASE,
    createDirectory(),
    [createTextInput("tile.ll", text.join("\n"))],
    ["--lto-O2"],
  );
  const result = await runAccelerated(link, 2);
  // Only the simulation of the optimized link has a whole report.
  expect([result.groupCount, "predicted" in result.report]).toEqual([groupCount, isOptimized]);
  expect(listDifferences(runReference(link), describeAccelerated(link))).toEqual([]);
});

test("an OpenMP program keeps its kernel environments and runtime symbols", async () => {
  const inputs = compileOpenMp(readOpenMpSources("omp-spmd-only"), { runtime: 21 });
  await expectEquivalent(createTestLink(21, createDirectory(), inputs, ["--lto-O3"]), { comparesLds: false });
});

test("buffered printf has one list of formats, and every kernel has the buffer's argument", async () => {
  const defineKernel = (name, format) => [
    `@${name}.format = private unnamed_addr addrspace(4) constant [4 x i8] c"${name}%d\\00"`,
    `define protected amdgpu_kernel void @${name}(ptr addrspace(1) %p, i32 %x) {`,
    format ? `call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @${name}.format, i32 %x)` : "",
    "%i = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\nstore ptr addrspace(4) %i, ptr addrspace(1) %p\nret void\n}",
  ];
  const text = [
    ...formatModuleHeader("printf.ll"),
    "declare i32 @printf(ptr addrspace(4), ...)",
    "define protected ptr addrspace(1) @__printf_alloc(i32 %size) { ret ptr addrspace(1) null }",
    ...[defineKernel("a", true), defineKernel("b", true), defineKernel("c"), defineKernel("d")].flat(),
  ];
  const link = createTestLink(
    REFERENCE_RELEASE,
    createDirectory(),
    [createTextInput("printf.ll", text.join("\n"))],
    ["--lto-O2"],
  );
  await expectEquivalent(link);
  expect(describeAccelerated(link).printfFormats).toHaveLength(2);
});

test("the machine code that accesses LDS equals ld.lld's", async () => {
  const inputs = EXAMPLE.map((path) => ({ name: basename(path), bytes: readFileSync(path) }));
  const link = createTestLink(REFERENCE_RELEASE, createDirectory(), inputs, ["--lto-O3", INTERNALIZE]);
  expect(await runAccelerated(link, 4)).toMatchObject({ warnings: "" });
  runReference(link);
  const { functionCount, identicalCount } = compareLdsAddresses(link);
  expect(functionCount).toBeGreaterThan(2);
  expect(identicalCount).toBe(functionCount);
});

test("the LDS lookup table and the code that reads it equal ld.lld's", async () => {
  const flags = ["--lto-O3", INTERNALIZE, "-plugin-opt=-amdgpu-lower-module-lds-strategy=table"];
  const inputs = EXAMPLE.map((path) => ({ name: basename(path), bytes: readFileSync(path) }));
  const link = createTestLink(REFERENCE_RELEASE, createDirectory(), inputs, flags);
  await runAccelerated(link, 4);
  runReference(link);
  const { functionCount, identicalCount, expectedTables, actualTables } = compareLdsAddresses(link);
  expect(expectedTables).toHaveLength(1);
  expect([identicalCount, actualTables]).toEqual([functionCount, expectedTables]);
});

test("after each of a sequence of edits, a cached link equals a cold one", async () => {
  const directory = createDirectory();
  const random = new SeededRandom(1);
  const edits = [];
  let reusedCount = 0;
  for (let step = 0; step < 5; step++) {
    const link = createTestLink(REFERENCE_RELEASE, directory, generateSharedStateLink(8, edits), ["--lto-O2"]);
    const { groupCount, compiledCount } = await runAccelerated(link, 4);
    reusedCount += groupCount - compiledCount;
    const cached = readFileSync(join(directory, "accelerated"));
    rmSync(join(directory, "cold"), { recursive: true, force: true });
    if (step > 0) await runAccelerated(link, 4, "cold");
    expect(readFileSync(join(directory, "accelerated")).equals(cached)).toBe(true);
    edits.push(random.nextInteger(0, 99));
  }
  expect(reusedCount).toBeGreaterThan(4);
});

test("other flags miss the cache, and the same ones hit it", async () => {
  const directory = createDirectory();
  const countCompiled = async (...flags) =>
    (await runAccelerated(createTestLink(REFERENCE_RELEASE, directory, generateSharedStateLink(1), flags), 1))
      .compiledCount;
  expect([
    await countCompiled("--lto-O1"),
    await countCompiled("--lto-O2"),
    await countCompiled("--lto-O1", "--strip-all"),
  ]).toEqual([2, 2, 0]);
});
