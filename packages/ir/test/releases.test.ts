// Reads what LLVM 23 and later releases write, and writes for older ones.
import { findBlocks, findRecords, parseTree, writeTree } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { listSkippedFeatures } from "../src/analysis/skipped-features.ts";
import { BlockId, FunctionCode, IdentificationCode, MetadataCode, ModuleCode } from "../src/bitcode/codes.ts";
import { DEBUG_NODE_SCHEMAS } from "../src/model/debug-node-schemas.ts";
import { getTripleGpuName, isAmdgpuTriple } from "../src/model/triple.ts";
import { writeModule } from "../src/write-module.ts";
import { printModuleText } from "./bitcode-fixtures.ts";
import { normalizeIrText, parseModule, readFixture } from "./text-fixtures.ts";

const printInput = (input) => normalizeIrText(printModuleText(parseModule(input)));

test("LLVM 23's bitcode and its text are the same module, also after MessagePack", () => {
  const bitcode = readFixture("bitcode/recorded-23/llvm-23.bc");
  const expected = printInput(readFixture("bitcode/recorded-23/llvm-23.ll"));
  expect(expected).toContain("float 0x400921FB60000000, float 0x7FF0000000000000");
  expect(printInput(bitcode)).toBe(expected);
  expect(printInput(writeModule(parseModule(bitcode), "msgpack"))).toBe(expected);
});

test.each([
  ["amdgcn-amd-amdhsa", undefined],
  ["amdgpu-amd-amdhsa", undefined],
  ["amdgpu9.0a-amd-amdhsa", "gfx90a"],
  ["amdgpu12.50-amd-amdhsa", "gfx1250"],
  ["amdgpu9.4-amd-amdhsa", "gfx9-4-generic"],
  ["amdgpu11-amd-amdhsa", "gfx11-generic"],
])("the triple %s names the processor %s", (triple, gpu) => {
  expect([isAmdgpuTriple(triple), getTripleGpuName(triple)]).toEqual([true, gpu]);
});

test.each([
  ["@g = global b8 0", 22, "a byte type needs LLVM 23"],
  ["@g = global i64 ptrtoaddr (ptr @g to i64)", 21, "'ptrtoaddr' needs LLVM 22"],
  [
    "define void @f(ptr %p) {\n atomicrmw usub_sat ptr %p, i32 1 monotonic\n ret void\n}",
    19,
    "'atomicrmw usub_sat' needs LLVM 20",
  ],
])("%j is not written for LLVM %i", (text, release, cause) => {
  expect(() => writeModule(parseModule(text), "bc", { release })).toThrow(
    `input: cannot be written for LLVM ${release}: ${cause}`,
  );
});

/** Checks that `input` is read with only `description` skipped, and that no format writes it. */
function expectSkipped(input, description, affectsCode) {
  const module = parseModule(input);
  for (const format of ["bc", "ll", "msgpack"]) {
    expect(() => writeModule(module, format)).toThrow(
      `input: cannot be written as IR: lto-sim does not know ${description}`,
    );
  }
  expect(listSkippedFeatures([module])).toEqual([{ file: "input", description, affectsCode }]);
  return module;
}

describe("a later release's bitcode", () => {
  const source = `${readFixture("text/locations.ll").toString()}
    define i32 @add(ptr %p, i32 %n) nounwind "target-cpu"="gfx90a" {
      %old = atomicrmw add ptr %p, i32 1 monotonic
      %sum = add nsw i32 %old, %n
      ret i32 %sum
    }`;
  const findOperands = (tree, block, code) => findRecords(tree, block).find((record) => record.code === code).operands;
  const addAttribute =
    (...operands) =>
    (tree) =>
      findRecords(tree, BlockId.AttributeGroups)[0].operands.splice(2, 0, ...operands);
  const addToModule = (item) => (tree) => findBlocks(tree, BlockId.Module)[0].items.push(item);
  const findNode = (tree, name) => findOperands(tree, BlockId.Metadata, DEBUG_NODE_SCHEMAS.get(name).code);

  function mutateBitcode(mutate) {
    const tree = parseTree(writeModule(parseModule(source), "bc"));
    const producer = { code: IdentificationCode.Producer, operands: [...Buffer.from("LLVM24.1.0")] };
    findBlocks(tree, BlockId.Identification)[0].items[0] = producer;
    mutate(tree);
    return writeTree(tree);
  }

  test.each([
    ["attribute 200", addAttribute(0, 200)],
    ["attribute 201", addAttribute(1, 201, 2n ** 60n)],
    ["attribute 202", addAttribute(7, 202, 32, 2, 8)],
    ["a new form of the attribute 'noinline'", addAttribute(1, 14, 3)],
    ["a new form of the attribute 'memory'", addAttribute(1, 86, 3n << 56n)],
    ["module record 99", addToModule({ code: 99, operands: [1] })],
    ["block 99", addToModule({ id: 99, items: [] })],
    ["field 23 of a global's record", (tree) => findOperands(tree, BlockId.Module, ModuleCode.Function).push(0, 1)],
    ["field 4 of 'add'", (tree) => findOperands(tree, BlockId.Function, FunctionCode.Binary).push(1)],
    ["a flag of 'add'", (tree) => (findOperands(tree, BlockId.Function, FunctionCode.Binary)[3] = 16)],
    ["atomic operation 30", (tree) => (findOperands(tree, BlockId.Function, FunctionCode.AtomicRmw)[2] = 30)],
  ])("is read without %s", (description, mutate) => {
    const add = expectSkipped(mutateBitcode(mutate), description, true).getByName("add");
    expect(add.attributes.function.map(({ name }) => name)).toEqual(["nounwind", "target-cpu"]);
    expect(add.body().size).toBe(6);
  });

  test.each([
    [
      "metadata record 99",
      (tree) => (findRecords(tree, BlockId.Metadata).find(({ code }) => code === MetadataCode.Tuple).code = 99),
    ],
    ["a new field of DIGlobalVariable", (tree) => findNode(tree, "DIGlobalVariable").push(3)],
    ["version 4 of DIExpression", (tree) => (findNode(tree, "DIExpression")[0] = 8)],
  ])("is read without the debug information in %s", (description, mutate) => {
    expectSkipped(mutateBitcode(mutate), description, false);
  });

  test("is written if its new fields are all 0", () => {
    const bitcode = mutateBitcode((tree) => {
      findOperands(tree, BlockId.Module, ModuleCode.Function).push(0);
      findNode(tree, "DIGlobalVariable").push(0);
    });
    expect(printInput(bitcode)).toBe(printInput(source));
  });
});

test.each([
  ["declare void @f() #0\nattributes #0 = { cold future(a: 1) nounwind }", "the attribute 'future'", true],
  ["declare future noundef i32 @f(ptr future(4) align 4, i32 future)", "the attribute 'future'", true],
  ["define void @f(ptr %p) {\n call void @f(ptr nonnull future null)\n ret void\n}", "the attribute 'future'", true],
  ['!n = !{!DIFile(filename: "a", future: !{i32 1}, directory: "")}', "the field 'future' of DIFile", false],
  ["!n = !{!DIFuture(a: 1)}", "the node 'DIFuture'", false],
  ["!n = !{!DIBasicType(encoding: DW_ATE_future)}", "the constant 'DW_ATE_future'", false],
])("a later release's text %j is read", (text, description, affectsCode) => {
  expectSkipped(text, description, affectsCode);
});
