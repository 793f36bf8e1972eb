import { type BlockTree, findBlocks, findRecords, parseTree, writeTree } from "@lto-sim/testing";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  BlockId,
  ConstantCode,
  FunctionCode,
  IdentificationCode,
  MetadataCode,
  TypeCode,
} from "../src/bitcode/codes.ts";
import { writeBitcode } from "../src/bitcode/write/write-bitcode.ts";
import { Op } from "../src/model/opcodes.ts";
import { InputError } from "../src/support/errors.ts";
import { MAX_NESTING_DEPTH } from "../src/support/limits.ts";
import { parseBitcode, printModuleText, readRecordedFixture, RECORDED_FIXTURES } from "./bitcode-fixtures.ts";
import { parseModule } from "./text-fixtures.ts";

/** Decodes the whole module and passes it to the bitcode and text writers. */
function decodeAndRewrite(bytes: Uint8Array) {
  for (const { body } of parseBitcode(bytes, false).getDefinedFunctions()) body();
  const module = parseBitcode(bytes);
  writeBitcode(module);
  printModuleText(module);
}

function expectModuleOrInputError(bytes: Uint8Array) {
  try {
    decodeAndRewrite(bytes);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).toMatch(/^input\.bc: /);
  }
}

/** Parses fixture `name` after rewriting it with `writeBitcode`, which emits no offsets that a mutation invalidates. */
const loadFixtureTree = (name: string) => parseTree(writeBitcode(parseBitcode(readRecordedFixture(`${name}.bc`))));

function mutateFixture(mutate: (tree: BlockTree) => void) {
  const tree = loadFixtureTree("records-22");
  findBlocks(tree, BlockId.Identification)[0].items[0] = {
    code: IdentificationCode.Producer,
    operands: [...Buffer.from("LLVM99.1")],
  };
  mutate(tree);
  return writeTree(tree);
}

const findRecord = (tree: BlockTree, block: number, code: number) =>
  findRecords(tree, block).find((record) => record.code === code)!;

test("rejects a truncated file", () => {
  const bytes = readRecordedFixture("older-18.bc");
  // The data after the string table is only an optional cache for linkers.
  const end = bytes.lastIndexOf("older.c");
  for (let length = 4; length < end; length += 3) {
    expect(() => parseBitcode(bytes.subarray(0, length))).toThrow(
      /^input\.bc: malformed bitcode.*: unexpected end of file$/,
    );
  }
});

test("rejects a file with two modules", () => {
  expect(() => parseBitcode(readRecordedFixture("two-modules.bc"))).toThrow("more than one module");
  const singleModule = readRecordedFixture("summary-full.bc");
  expect(() => parseBitcode(Buffer.concat([singleModule, singleModule]))).toThrow("more than one module");
});

test("accepts a newer producer that uses only known records", () => {
  const module = parseBitcode(
    mutateFixture((tree) => findBlocks(tree, BlockId.Module)[0].items.push({ id: 99, items: [] })),
  );
  expect(module.header.producer).toBe("LLVM99.1");
  expect(module.getByName("kernel").body().size).toBeGreaterThan(1);
});

test.each([
  ["type record 99", (tree) => (findRecord(tree, BlockId.Types, TypeCode.Array).code = 99)],
  ["constant record 99", (tree) => (findRecord(tree, BlockId.Constants, ConstantCode.Aggregate).code = 99)],
  ["instruction record 99", (tree) => (findRecord(tree, BlockId.Function, FunctionCode.Freeze).code = 99)],
  ["format epoch 1", (tree) => (findRecord(tree, BlockId.Identification, IdentificationCode.Epoch).operands[0] = 1)],
])("rejects %s and names the producer", (feature, mutate) => {
  expect(() => decodeAndRewrite(mutateFixture(mutate))).toThrow(
    `input.bc: unsupported bitcode (written by LLVM99.1): ${feature} is unknown`,
  );
});

test("an invalid body throws when decoded and does not affect other bodies", () => {
  const module = parseBitcode(
    mutateFixture((tree) => (findRecord(tree, BlockId.Function, FunctionCode.Binary).operands[1] = 10_000)),
  );
  expect(() => module.getByName("kernel").body()).toThrow(/^input\.bc: malformed bitcode .*: operand type mismatch$/);
  expect(module.getByName("branches").body().labels()).toHaveLength(5);
});

test.each([
  [
    "invalid basic block count",
    (tree) => (findRecord(tree, BlockId.Function, FunctionCode.BlockCount).operands[0] = 2 ** 30),
  ],
  ["more than 65536 elements", (tree) => (findRecord(tree, BlockId.Types, TypeCode.Vector).operands[0] = 2 ** 31)],
  ["has parameter index", (tree) => (findRecords(tree, BlockId.AttributeGroups)[0].operands[1] = 2 ** 30)],
  [
    "invalid metadata strings",
    (tree) => (findRecord(tree, BlockId.Metadata, MetadataCode.Strings).operands[0] = 2 ** 30),
  ],
])("rejects an oversized count: %s", (message, mutate) => {
  expect(() => decodeAndRewrite(mutateFixture(mutate))).toThrow(message);
});

test("rejects a branch to the entry block", () => {
  const bytes = mutateFixture((tree) => (findRecord(tree, BlockId.Function, FunctionCode.Br).operands[0] = 0));
  expect(() => decodeAndRewrite(bytes)).toThrow("the entry block cannot be a branch target");
});

test("rejects types nested deeper than MAX_NESTING_DEPTH", () => {
  const bytes = mutateFixture((tree) => {
    const [types] = findBlocks(tree, BlockId.Types);
    const count = Number(types.items[0].operands[0]);
    types.items.push({ code: TypeCode.Integer, operands: [8] });
    for (let depth = 0; depth <= MAX_NESTING_DEPTH; depth++)
      types.items.push({ code: TypeCode.Array, operands: [1, count + depth] });
  });
  expect(() => parseBitcode(bytes)).toThrow(`type nesting depth exceeds ${MAX_NESTING_DEPTH}`);
});

test("accepts constants nested only up to MAX_NESTING_DEPTH", () => {
  const buildNestedConstants = (depth: number) => {
    const module = parseModule("@g = global ptr @g");
    const { constants, types } = module.context;
    const global = module.getByName("g");
    let { initializer } = global;
    for (let level = 0; level < depth; level++) {
      initializer = constants.cast(Op.AddrSpaceCast, initializer, types.pointer(depth - level - 1));
    }
    module.set({ ...global, initializer });
    return writeBitcode(module);
  };
  expect(parseBitcode(buildNestedConstants(MAX_NESTING_DEPTH)).size).toBe(1);
  expect(() => parseBitcode(buildNestedConstants(MAX_NESTING_DEPTH + 1))).toThrow(
    `constant nesting depth exceeds ${MAX_NESTING_DEPTH}`,
  );
});

describe.each(RECORDED_FIXTURES)("%s yields a module or an InputError", (name) => {
  test("with bits flipped", async () => {
    const bytes = readRecordedFixture(`${name}.bc`);
    const flips = fc.array(fc.nat(bytes.length * 8 - 1), { minLength: 1, maxLength: 3 });
    const property = fc.property(fc.noBias(flips), (bits) => {
      const mutant = Buffer.from(bytes);
      for (const bit of bits) mutant[bit >> 3] ^= 1 << (bit & 7);
      expectModuleOrInputError(mutant);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  // Most bit flips fail in the bitstream decoder; operand mutations reach the record readers.
  test("with an operand changed", async () => {
    const tree = loadFixtureTree(name);
    const records = findRecords(tree).filter(({ operands }) => operands.length > 0);
    const value = fc.oneof(fc.nat(40), fc.nat(400), fc.constantFrom(2 ** 31, 2 ** 32 - 1, 2 ** 40));
    const property = fc.property(
      fc.noBias(fc.nat(records.length - 1)),
      fc.nat(),
      value,
      (record, position, operand) => {
        const { operands } = records[record];
        const index = position % operands.length;
        const original = operands[index];
        operands[index] = operand;
        const mutant = writeTree(tree);
        operands[index] = original;
        expectModuleOrInputError(mutant);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
