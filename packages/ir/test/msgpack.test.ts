import { decode, encode } from "@msgpack/msgpack";
import { expect, test } from "vitest";
import { Context } from "../src/model/context.ts";
import { MAX_NESTING_DEPTH } from "../src/support/limits.ts";
import { writeModule } from "../src/write-module.ts";
import { printModuleText } from "./bitcode-fixtures.ts";
import { normalizeIrText, parseModule, readFixture, TEXT_FIXTURES } from "./text-fixtures.ts";

const toMessagePack = (text: string | Uint8Array, context?: Context) =>
  writeModule(parseModule(text, {}, context), "msgpack");

const SMALL_MODULE = "@g = global i32 7\ndefine i32 @f() {\n  %v = load i32, ptr @g\n  ret i32 %v\n}";

function mutateModule(mutate: (contents, file) => unknown): Uint8Array {
  const file = decode(toMessagePack(SMALL_MODULE)) as unknown[];
  mutate(file[2], file);
  return encode(file);
}

function mutateBody(mutate: (body) => unknown): Uint8Array {
  return mutateModule(({ globals }) => {
    const body = decode(globals[1].body);
    mutate(body);
    globals[1].body = encode(body);
  });
}

// The first release wrote the files in fixtures/msgpack. Never regenerate them.
test.each(["language", "debug-nodes"])("reads format version 1 of %s", (name) => {
  const module = parseModule(readFixture(`msgpack/${name}-v1.msgpack`));
  expect(normalizeIrText(printModuleText(module))).toBe(normalizeIrText(readFixture(`msgpack/${name}-v1.ll`)));
});

test.each(TEXT_FIXTURES)("%s is unchanged by a round trip", (name) => {
  const module = parseModule(toMessagePack(readFixture(`text/${name}`)));
  expect(normalizeIrText(printModuleText(module))).toBe(normalizeIrText(readFixture(`text/recorded/${name}`)));
});

test("the output is independent of other modules in the context", () => {
  const usedContext = new Context({ preservesFullIr: true });
  parseModule(readFixture("text/debug-nodes.ll"), {}, usedContext);
  const text = readFixture("text/language.ll");
  expect(toMessagePack(text, usedContext)).toEqual(toMessagePack(text));
});

test.each([
  ["a later version", mutateModule((_, file) => (file[1] = 2)), "unsupported module format version 2"],
  ["a truncated file", toMessagePack(SMALL_MODULE).subarray(0, 200), "unexpected end of data"],
  ["trailing bytes", Buffer.concat([toMessagePack(SMALL_MODULE), Buffer.of(0)]), "trailing data"],
  ["an unknown key", mutateModule(({ globals }) => (globals[0].colour = 1)), "at globals.0.colour: unknown key"],
  ["an index out of range", mutateModule(({ constants }) => (constants[0].type = 99)), "at constants.0.type: expected"],
  [
    "an integer wider than its type",
    mutateModule(({ constants }) => (constants[0].value = 2 ** 40)),
    "is invalid for its type",
  ],
  ["a duplicate name", mutateModule(({ globals }) => (globals[1].name = "g")), "duplicate global name"],
  [
    "a recursive type",
    mutateModule(({ types }) => (types[0] = { kind: "array", element: 0, length: 1 })),
    "earlier type",
  ],
  ["an operand out of range", mutateBody(({ code }) => code.splice(-1, 1, 50)), "an operand is not defined"],
  ["a block without a terminator", mutateBody(({ code }) => code.splice(-3)), "exactly one terminator"],
])("rejects %s", (_, bytes, message) => {
  expect(() => printModuleText(parseModule(bytes))).toThrow(new RegExp(`^input: .*${message}`));
});

test("rejects element counts that exceed the file size before allocating", () => {
  const hugeArray = Buffer.of(0xdd, 0, 1, 0, 0);
  const bytes = Buffer.concat([toMessagePack(SMALL_MODULE).subarray(0, 17), ...Array(100_000).fill(hugeArray)]);
  expect(() => parseModule(bytes)).toThrow("input: malformed MessagePack module: unexpected end of data");
});

test("accepts types and constants nested only up to MAX_NESTING_DEPTH", () => {
  const buildNestedTypes = (depth) =>
    mutateModule(({ types }) => {
      types.push({ kind: "integer", bits: 8 });
      for (let level = 0; level < depth; level++) types.push({ kind: "array", element: types.length - 1, length: 1 });
    });
  const buildNestedConstants = (depth) =>
    mutateModule(({ constants }) => {
      const { type } = constants[0];
      constants.push(constants[0]);
      for (let level = 0; level < depth; level++) {
        constants.push({ kind: "expression", op: "add", type, operands: [constants.length - 1, 0] });
      }
    });
  for (const buildNested of [buildNestedTypes, buildNestedConstants]) {
    expect(parseModule(buildNested(MAX_NESTING_DEPTH)).size).toBe(2);
    expect(() => parseModule(buildNested(MAX_NESTING_DEPTH + 1))).toThrow("nesting depth exceeds 256");
  }
});
