import { getSignificantLines } from "@lto-sim/testing";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { getReferences } from "../src/analysis/references.ts";
import { readBitcode } from "../src/bitcode/read/read-bitcode.ts";
import { Bitstream, Cursor, END } from "../src/bitcode/stream/cursor.ts";
import { MAGIC } from "../src/bitcode/stream/format.ts";
import { BitWriter } from "../src/bitcode/stream/writer.ts";
import { writeBitcode } from "../src/bitcode/write/write-bitcode.ts";
import { Context } from "../src/model/context.ts";
import { CallingConvention, isDefinedFunction } from "../src/model/globals.ts";
import { readModule } from "../src/read-module.ts";
import { upgradeNvvmAnnotations } from "../src/upgrade/kernel-annotations.ts";
import { parseBitcode, printModuleText, readRecordedFixture, RECORDED_FIXTURES } from "./bitcode-fixtures.ts";

const parseIr = (text: string, context = new Context({ preservesFullIr: true })) =>
  readModule(Buffer.from(text), context, { file: "input.ll" });

/** LLVM resets intrinsic attributes from its intrinsic table, which also renumbers the attribute groups. */
const stripIntrinsicAttributes = (text: string) =>
  getSignificantLines(text)
    .filter((line) => !line.startsWith("attributes #"))
    .map((line) => (line.startsWith("declare") ? /@[^(]+/.exec(line)![0] : line.replace(/ #\d+/, "")));

describe.each(RECORDED_FIXTURES)("%s", (name) => {
  const bytes = readRecordedFixture(`${name}.bc`);

  test("matches LLVM 22's disassembly", () => {
    const normalizeText = name.endsWith("-22") ? getSignificantLines : stripIntrinsicAttributes;
    expect(normalizeText(printModuleText(parseBitcode(bytes)))).toEqual(
      normalizeText(readRecordedFixture(`${name}.ll`).toString("latin1")),
    );
  });

  test("is unchanged by a bitcode round trip", () => {
    const module = parseBitcode(bytes);
    const reloaded = parseBitcode(writeBitcode(module));
    expect(printModuleText(reloaded)).toBe(printModuleText(module));
    expect(reloaded.header.producer).toBe("lto-sim");
  });

  test("has the same instructions and callees when the full IR is not preserved", () => {
    const summarizeFunctions = (preservesFullIr: boolean) => {
      const module = parseBitcode(bytes, preservesFullIr);
      return module.getDefinedFunctions().map(({ body }) => ({
        ops: Array.from({ length: body().size }, (_, id) => body().op(id)),
        named: getReferences(body()).symbols.map((symbol) => module.get(symbol)!.name),
        hasDebugInfo: body().hasDebugInfo,
      }));
    };
    expect(summarizeFunctions(false)).toEqual(summarizeFunctions(true));
  });
});

test("upgrades legacy memory attributes and nocapture", () => {
  const module = parseBitcode(readRecordedFixture("older-15.bc"));
  const upgraded = parseIr(readRecordedFixture("older-15.ll").toString());
  expect(module.getByName("reads").attributes.function).toEqual(upgraded.getByName("reads").attributes.function);
  expect(new Set(module.getByName("reads").attributes.parameters[0])).toEqual(
    new Set(upgraded.getByName("reads").attributes.parameters[0]),
  );
});

test("retains only analyzed attachments unless the full IR is preserved", () => {
  const body = parseBitcode(readRecordedFixture("records-22.bc"), false).getByName("kernel").body();
  const kinds = [...body.notes.values()].flatMap((notes) => notes.attachments ?? []).map(({ kind }) => kind);
  expect(kinds).toEqual(["callees"]);
  expect(body.attachments.map(({ kind }) => kind)).toEqual(["reqd_work_group_size"]);
  expect(body.notes.values().some((notes) => notes.name)).toBe(false);
});

test("allocates no metadata IDs for function debug info unless the full IR is preserved", () => {
  const module = parseBitcode(readRecordedFixture("older-18.bc"), false);
  const { count } = module.context.metadata;
  const body = module.getByName("debugged").body();
  expect([body.hasDebugInfo, body.notes.size, module.context.metadata.count]).toEqual([true, 0, count]);
});

test.each([
  ["records-22", { producer: expect.stringMatching(/^LLVM22\./), summary: "none", unified: false }],
  ["older-15", { producer: expect.stringMatching(/^LLVM15\./) }],
  ["summary-thin", { summary: "thin", unified: false }],
  ["summary-full", { summary: "full", unified: false }],
  ["summary-unified", { summary: "thin", unified: true }],
])("reads the header of %s", (name, header) => {
  expect(parseBitcode(readRecordedFixture(`${name}.bc`)).header).toMatchObject(header);
});

test("reads an unaligned buffer with trailing padding", () => {
  const bytes = readRecordedFixture("records-22.bc");
  const padded = Buffer.concat([Buffer.alloc(1), bytes, Buffer.alloc(23)]).subarray(1);
  expect(printModuleText(parseBitcode(padded))).toBe(printModuleText(parseBitcode(bytes)));
});

test("two inputs share external symbols but not local symbols", () => {
  const context = new Context();
  const [first, second] = ["a.bc", "b.bc"].map((file) =>
    readBitcode(readRecordedFixture("records-22.bc"), context, { file }),
  );
  expect(second.getByName("kernel").symbol).toBe(first.getByName("kernel").symbol);
  expect(second.getByName("tile").symbol).not.toBe(first.getByName("tile").symbol);
  expect(isDefinedFunction(second.getByName("kernel")) && second.getByName("kernel").file).toBe("b.bc");
});

test("metadata that references a deleted global is written as null", () => {
  const module = parseIr("@gone = global i8 0\n!list = !{!0}\n!0 = !{ptr @gone, i32 1}");
  module.delete(module.getByName("gone").symbol);
  expect(printModuleText(parseBitcode(writeBitcode(module)))).toContain("!0 = !{null, i32 1}");
});

test("only functions annotated as kernels become ptx_kernel, in a copy of the module", () => {
  const module = parseIr(`declare void @kernel()\ndeclare void @other()\n!nvvm.annotations = !{!0, !1}
    !0 = !{ptr @kernel, !"kernel", i32 1}\n!1 = !{ptr @other, !"maxntidx", i32 1}`);
  const getCallingConventions = (target) => target.functions().map((fn) => fn.callingConvention);
  expect(getCallingConventions(upgradeNvvmAnnotations(module))).toEqual([
    CallingConvention.PtxKernel,
    CallingConvention.C,
  ]);
  expect(getCallingConventions(module)).toEqual([CallingConvention.C, CallingConvention.C]);
});

test("the cursor reads back any record that the writer writes", async () => {
  const narrow = fc.oneof(fc.nat(100), fc.nat(2 ** 21), fc.integer({ min: 0, max: 2 ** 32 - 1 }));
  const operand = fc.oneof(narrow, fc.maxSafeNat(), fc.bigInt(0n, 2n ** 33n), fc.bigInt(0n, 2n ** 64n - 1n));
  const list = fc.oneof(
    fc.array(operand, { maxLength: 200, size: "max" }),
    fc.array(narrow, { maxLength: 600, size: "max" }),
  );
  const records = fc.array(fc.tuple(fc.nat(1000), list));
  const property = fc.property(records, fc.integer({ min: 2, max: 12 }), (written, idWidth) => {
    const out = new BitWriter();
    out.emitFixed(MAGIC, 32);
    out.emitBlock(8, idWidth, () => written.forEach(([code, operands]) => out.emitRecord(code, operands)));
    const stream = new Bitstream(out.finish());
    const cursor = new Cursor(stream, stream.getTopLevelBlock());
    cursor.next();
    cursor.open(cursor.subBlock);
    const actual = [];
    for (let code = cursor.next(); code !== END; code = cursor.next()) {
      actual.push([code, Array.from({ length: cursor.length }, (_, index) => cursor.getBigInt(index))]);
    }
    expect(actual).toEqual(written.map(([code, operands]) => [code, operands.map(BigInt)]));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
