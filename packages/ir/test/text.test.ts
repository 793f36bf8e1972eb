import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Context } from "../src/model/context.ts";
import { isDefinedFunction } from "../src/model/globals.ts";
import { InputError } from "../src/support/errors.ts";
import { MAX_NESTING_DEPTH, MAX_VARIABLE_BYTES, MAX_VECTOR_LENGTH } from "../src/support/limits.ts";
import { writeModule } from "../src/write-module.ts";
import { printModuleText } from "./bitcode-fixtures.ts";
import { PARSE_ERROR_CASES } from "./text-errors.ts";
import { normalizeIrText, parseModule, readFixture, TEXT_FIXTURES } from "./text-fixtures.ts";

describe.each(TEXT_FIXTURES)("%s", (name) => {
  const source = readFixture(`text/${name}`).toString();
  const expected = normalizeIrText(readFixture(`text/recorded/${name}`));

  test("prints as LLVM prints it", () => {
    expect(normalizeIrText(printModuleText(parseModule(source)))).toBe(expected);
  });

  test("LLVM's output round-trips unchanged", () => {
    expect(normalizeIrText(printModuleText(parseModule(readFixture(`text/recorded/${name}`))))).toBe(expected);
  });

  test.each([
    ["CRLF line endings", source.replaceAll("\n", "\r\n")],
    ["CR line endings", source.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${source}`],
    ["no trailing newline", source.trimEnd()],
    ["tabs and a comment that is not ASCII", `; größe (\n${source.replace(/^ +/gm, "\t")}`],
  ])("with %s", (_, text) => {
    expect(normalizeIrText(printModuleText(parseModule(text)))).toBe(expected);
  });
});

test.each(PARSE_ERROR_CASES)("rejects %j", (text, message) => {
  expect(() => parseModule(text)).toThrow(new InputError(`input:${message}`));
});

test("a module without a data layout uses the target's for default alignments", () => {
  const text = "define void @f(ptr %p) {\n  store i64 0, ptr %p\n  ret void\n}";
  const defaultDataLayout = (triple) => (triple === "amdgcn--" ? "i64:64" : "");
  expect(printModuleText(parseModule(text, { defaultDataLayout }))).toContain("ptr %p, align 4");
  expect(printModuleText(parseModule(text, { defaultDataLayout, triple: "amdgcn--" }))).toContain("ptr %p, align 8");
});

test("an intrinsic needs no declaration, and any other function does", () => {
  const createCaller = (name) => `define i32 @f() {\n  %id = call i32 @${name}()\n  ret i32 %id\n}`;
  expect(printModuleText(parseModule(createCaller("llvm.amdgcn.workitem.id.x")))).toMatch(
    /^declare .*i32 @llvm.amdgcn.workitem.id.x\(\)/m,
  );
  expect(() => parseModule(createCaller("workitem"))).toThrow("input:2:18: '@workitem' is not defined");
});

test("summary entries and the ThinLTO flag determine the summary kind", () => {
  const summary = '^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))\n^1 = flags: 8\n^2 = blockcount: 0\n';
  const full = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"ThinLTO", i32 0}\n';
  expect([full, summary, full + summary].map((text) => parseModule(text).header.summary)).toEqual([
    "none",
    "thin",
    "full",
  ]);
});

test("a removed constant expression is expanded to an instruction", () => {
  const text = "@g = global i8 0\ndefine i64 @f() {\n  ret i64 shl (i64 ptrtoint (ptr @g to i64), i64 3)\n}";
  expect(printModuleText(parseModule(text))).toContain(
    "%constexpr = shl i64 ptrtoint (ptr @g to i64), 3\n  ret i64 %constexpr",
  );
});

test("a removed constant expression is expanded in each function that uses it", () => {
  const address = "getelementptr (i8, ptr @g, i64 shl (i64 ptrtoint (ptr @g to i64), i64 3))";
  const text = ["f", "h"].map((name) => `define ptr @${name}() {\n  ret ptr ${address}\n}\n`).join("");
  expect(printModuleText(parseModule(`@g = global i8 0\n${text}`)).match(/= shl i64/g)).toHaveLength(2);
});

test.each([
  ["an initializer", "@g = global ptr @llvm.amdgcn.readfirstlane"],
  ["a body", "define ptr @f() {\n  ret ptr @llvm.dbg.label\n}"],
])("the address of an upgraded intrinsic is rejected in %s", (_, use) => {
  const declarations = "declare i32 @llvm.amdgcn.readfirstlane(i32)\ndeclare void @llvm.dbg.label(metadata)";
  expect(() => parseModule(`${declarations}\n${use}`)).toThrow(/^input: the intrinsic '@llvm\..* direct call$/);
});

test("debug nodes are parsed lazily without preservesFullIr", () => {
  const text = '!named = !{!0, !1}\n!0 = !DIFile(filename: "a", directory: "")\n!1 = !DIFile(filename: 1)';
  const { namedMetadata, context } = parseModule(text, {}, new Context());
  const [valid, invalid] = namedMetadata.get("named");
  expect(context.metadata.get(valid)).toMatchObject({ kind: "debug", name: "DIFile" });
  expect(() => context.metadata.get(invalid)).toThrow("input:3:24: expected a quoted string");
});

test("names and debug information are dropped without preservesFullIr, but hasDebugInfo is set", () => {
  const module = parseModule(readFixture("text/debug-nodes.ll"), {}, new Context());
  const body = module.functions().find(isDefinedFunction)?.body();
  expect(body).toMatchObject({ notes: new Map(), attachments: [], hasDebugInfo: true });
});

test("a merged module prints equal metadata once, and renames structs whose names collide", () => {
  const context = new Context({ preservesFullIr: true });
  const [merged, other] = ["i8", "i32"].map((type) =>
    parseModule(
      `%item = type { ${type} }\n@${type} = global %item zeroinitializer, !tag !0\n!0 = !{!"same"}`,
      {},
      context,
    ),
  );
  for (const global of other.globals()) merged.set(global);
  expect(normalizeIrText(printModuleText(merged)).split("\n").filter(Boolean)).toEqual([
    "%item = type { i8 }",
    "%item.0 = type { i32 }",
    "@i8 = global %item zeroinitializer, !tag !0",
    "@i32 = global %item.0 zeroinitializer, !tag !0",
    '!0 = !{!"same"}',
  ]);
});

test.each(["bc", "ll", "msgpack"])("%s casts a merged global that was declared in another address space", (format) => {
  const context = new Context({ preservesFullIr: true });
  const merged = parseModule("@x = external addrspace(1) global i32\n@p = global ptr addrspace(1) @x", {}, context);
  merged.set(parseModule("@x = addrspace(4) constant i32 7", {}, context).getByName("x"));
  expect(printModuleText(parseModule(writeModule(merged, format)))).toContain(
    "@p = global ptr addrspace(1) addrspacecast (ptr addrspace(4) @x to ptr addrspace(1))",
  );
});

test("a name of arbitrary bytes round-trips", async () => {
  const property = fc.property(fc.uint8Array({ minLength: 1, min: 1 }), (bytes) => {
    const escaped = Buffer.from(bytes).toString("hex").replace(/../g, "\\$&");
    const again = parseModule(Buffer.from(printModuleText(parseModule(`@"${escaped}" = global i8 0`)), "latin1"));
    expect(again.variables()[0].name).toBe(Buffer.from(bytes).toString("latin1"));
  });
  await fc.assert(property, { seed: 1 });
});

describe("limits", () => {
  const createChain = (depth, link) => Array.from({ length: depth }, (_, index) => link(index));
  const createStructs = (depth) =>
    createChain(depth, (index) => `%t${index + 1} = type { ${index ? `%t${index}` : "i8"} }`);
  const NESTED = {
    "array types": (depth) => `@g = external global ${"[1 x ".repeat(depth)}i8${"]".repeat(depth)}`,
    "named structs": (depth) => createStructs(depth).join("\n"),
    "named structs used before they are defined": (depth) => createStructs(depth).reverse().join("\n"),
    constants: (depth) => `@g = global ptr ${"getelementptr (i8, ptr ".repeat(depth)}@g${", i8 1)".repeat(depth)}`,
    metadata: (depth) => `!0 = !{${"!{".repeat(depth)}${"}".repeat(depth)}}`,
  };

  test.each(Object.entries(NESTED))("%s nest up to the limit and no further", (_, text) => {
    expect(() => printModuleText(parseModule(text(MAX_NESTING_DEPTH)))).not.toThrow();
    for (const depth of [MAX_NESTING_DEPTH + 1, 50_000]) {
      expect(() => parseModule(text(depth))).toThrow(/^input:\d+:\d+: .* maximum nesting depth of 256$/);
    }
  });

  test("a chain of numbered metadata may be of any length", () => {
    const text = `!named = !{!0}\n${createChain(50_000, (index) => `!${index} = !{!${index + 1}}\n`).join("")}!50000 = !{}`;
    expect(printModuleText(parseModule(text))).toContain("!49999 = !{!50000}");
  });

  test("a variable larger than MAX_VARIABLE_BYTES is rejected", () => {
    const declareVariable = (bytes) => `@g = external global [${bytes} x i8]`;
    expect(parseModule(declareVariable(MAX_VARIABLE_BYTES)).size).toBe(1);
    expect(() => parseModule(declareVariable(MAX_VARIABLE_BYTES + 1))).toThrow(
      /^input:1:1: '@g' exceeds the maximum size of \d+ bytes$/,
    );
  });

  test("the printer rejects a type whose text exceeds the maximum string length", () => {
    const createWideType = (part) => `type [0 x {${createChain(1000, () => part).join()}}]`;
    const module = parseModule(
      `%a = ${createWideType("i8")}\n%b = ${createWideType("%a")}\n%c = ${createWideType("%b")}\n@g = external global %c`,
    );
    expect(() => printModuleText(module)).toThrow("input: a type or constant is too long to write as text");
  });

  test("a splat longer than MAX_VECTOR_LENGTH is rejected", () => {
    const createSplat = (length) => `@g = global <${length} x i8> splat (i8 1)`;
    expect(printModuleText(parseModule(createSplat(MAX_VECTOR_LENGTH)))).toContain(createSplat(MAX_VECTOR_LENGTH));
    expect(() => parseModule(createSplat(2 ** 31))).toThrow("vector length must be from 1 to 65536");
  });
});
