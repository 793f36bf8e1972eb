// No build of ROCm's fork is available, so the expected records follow the source of its BitcodeWriter.cpp.
import { findRecords, parseTree } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { getGlobalLocation } from "../src/analysis/source-locations.ts";
import { BlockId } from "../src/bitcode/codes.ts";
import { Context } from "../src/model/context.ts";
import { DEBUG_NODE_SCHEMAS } from "../src/model/debug-node-schemas.ts";
import { writeModule } from "../src/write-module.ts";
import { printModuleText } from "./bitcode-fixtures.ts";
import { normalizeIrText, parseModule, readFixture } from "./text-fixtures.ts";

const SOURCE = readFixture("text/rocm.ll");
const writeFixture = (format) => writeModule(parseModule(SOURCE), format, { release: 20 });

test.each(["bc", "ll", "msgpack"])("ROCm's debug information survives a .%s file", (format) => {
  expect(normalizeIrText(printModuleText(parseModule(writeFixture(format))))).toBe(normalizeIrText(SOURCE));
  const context = new Context();
  const tile = parseModule(writeFixture(format), {}, context).getByName("tile");
  expect(getGlobalLocation(context, tile)).toMatchObject({ file: "tile.hip", line: 2 });
});

test("bitcode has the fork's record layout", () => {
  const records = findRecords(parseTree(writeFixture("bc")), BlockId.Metadata);
  const listRecords = (name) =>
    records
      .filter(({ code }) => code === DEBUG_NODE_SCHEMAS.get(name).code)
      .map(({ operands }) => operands.map(Number));
  const index = expect.any(Number);

  expect(listRecords("DIGlobalVariable").map((record) => record.slice(13))).toEqual([[3]]);
  expect(listRecords("DILocalVariable").map((record) => record.slice(10))).toEqual([[4]]);
  // The address space plus 1, the annotations, then a memory space only if there is one, and the pointer authentication.
  expect(listRecords("DIDerivedType").map((record) => record.slice(12))).toEqual(
    expect.arrayContaining([
      [4, 0, 3, 0],
      [2, 0, 0],
    ]),
  );
  expect(listRecords("DIExpression")).toEqual([
    [32, 2, index, 0, 13, index],
    [32, 2, index, 0, 4, index, index, 15, 23, index, 22, 32, 64],
    [32, 2, index, 0, 10, 2, 9, index, 1, 12, 5],
    [6, 0x1008],
  ]);
});
