// Tests the limits and the formats that no installed tool emits. packages/cli tests the output of LLVM's tools.
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { unpackImages } from "../src/containers/unpack.ts";
import { InputError } from "../src/support/errors.ts";
import { MAX_CONTAINER_DEPTH } from "../src/support/limits.ts";

const CODE = Buffer.from("BC\xc0\xde and so on", "latin1");
const GFX90A = "hip-amdgcn-amd-amdhsa--gfx90a";

function encodeIntegers(width, ...values) {
  const bytes = Buffer.alloc(width * values.length);
  values.forEach((value, index) => bytes.writeUIntLE(value, index * width, Math.min(width, 6)));
  return bytes;
}

function buildBundle(ids, contents) {
  const start = 32 + ids.reduce((size, id) => size + 24 + id.length, 0);
  const entries = ids.flatMap((id) => [encodeIntegers(8, start, contents.length, id.length), Buffer.from(id)]);
  return Buffer.concat([Buffer.from("__CLANG_OFFLOAD_BUNDLE__"), encodeIntegers(8, ids.length), ...entries, contents]);
}

function buildCompressedBundle(version, raw, rawSize = raw.length) {
  const stream = deflateSync(raw);
  const sizes = [
    encodeIntegers(4, rawSize % 2 ** 32),
    encodeIntegers(4, stream.length + 24, rawSize % 2 ** 32),
    encodeIntegers(8, stream.length + 32, rawSize),
  ];
  const hash = createHash("md5").update(raw).digest().subarray(0, 8);
  return Buffer.concat([
    Buffer.from("CCOB"),
    encodeIntegers(2, version, 0),
    sizes[Math.min(version, 3) - 1],
    hash,
    stream,
  ]);
}

function buildArchive(...members) {
  const parts = members.flatMap(([name, data]) => [
    Buffer.from(`${name.padEnd(48)}${String(data.length).padEnd(10)}\`\n`),
    Buffer.from(data),
    Buffer.from("\n".repeat(data.length % 2)),
  ]);
  return Buffer.concat([Buffer.from("!<arch>\n"), ...parts]);
}

const wrapBitcode = (bytes) =>
  Buffer.concat([encodeIntegers(4, 0x0b17c0de, 0, 20, bytes.length, 0), bytes, Buffer.alloc(7)]);
const extractImages = (bytes) => unpackImages({ file: "in", bytes }, () => CODE).images;

describe("formats", () => {
  test.each([1, 2, 3])("a zlib bundle of version %i", (version) => {
    expect(extractImages(buildCompressedBundle(version, buildBundle([GFX90A], CODE)))).toMatchObject([
      { bytes: CODE, targetId: "gfx90a" },
    ]);
  });

  test("the wrapper, inside a bundle inside an archive with long names", () => {
    const bytes = buildArchive(
      ["/", "index"],
      ["//", "a very long name.o/\n"],
      ["/0", buildBundle([GFX90A], wrapBitcode(CODE))],
    );
    expect(extractImages(bytes)).toMatchObject([{ file: "in(a very long name.o)", bytes: CODE, inArchive: true }]);
  });

  test("parses the bundle IDs of all releases and skips non-AMDGPU entries", () => {
    const ids = [
      "host-x86_64-pc-linux-gnu-",
      "hip-amdgcn-amd-amdhsa-gfx906",
      "hipv4-amdgcn-amd-amdhsa-unknown-gfx942:sramecc+:xnack-",
      "openmp-amdgcn-amd-amdhsa--gfx10-3-generic",
      "hip-spirv64-amd-amdhsa--amdgcnspirv",
      "openmp-nvptx64-nvidia-cuda--sm_80",
    ];
    expect(extractImages(buildBundle(ids, CODE)).map(({ targetId }) => targetId)).toEqual([
      "gfx906",
      "gfx942:sramecc+:xnack-",
      "gfx10-3-generic",
    ]);
  });
});

describe("invalid input", () => {
  const buildNestedWrappers = (depth) => Array.from({ length: depth }).reduce((inner) => wrapBitcode(inner), CODE);

  test("accepts nesting only up to MAX_CONTAINER_DEPTH", () => {
    expect(extractImages(buildNestedWrappers(MAX_CONTAINER_DEPTH))).toHaveLength(1);
    expect(() => extractImages(buildNestedWrappers(MAX_CONTAINER_DEPTH + 1))).toThrow(
      /^in: container nesting depth exceeds/,
    );
  });

  test("rejects overlapping entries", () => {
    const ids = Array.from({ length: 200 }, () => GFX90A);
    expect(() => extractImages(buildBundle(ids, buildBundle(ids, buildBundle(ids, CODE))))).toThrow(
      /^in: corrupt: container entries overlap/,
    );
  });

  test.each([
    ["a declared size above the limit", buildCompressedBundle(3, CODE, 2 ** 40), /limit/],
    ["a declared size above the maximum compression ratio", buildCompressedBundle(3, CODE, 2 ** 30), /corrupt/],
    ["a declared size below the actual size", buildCompressedBundle(3, CODE, 4), /corrupt/],
    ["an unsupported version", buildCompressedBundle(4, CODE), /version 4/],
  ])("%s", (_, bytes, message) => {
    expect(() => extractImages(bytes)).toThrow(message);
  });

  test("a corrupted file yields images or an InputError", async () => {
    const inner = buildBundle([GFX90A], wrapBitcode(CODE));
    const original = buildArchive(
      ["//", "long.o/\n"],
      ["/0", inner],
      ["#1/4", Buffer.concat([Buffer.from("b.o\0"), buildCompressedBundle(3, inner)])],
    );
    const property = fc.property(
      fc.nat(original.length - 1),
      fc.nat(255),
      fc.boolean(),
      (position, byte, truncates) => {
        const corrupted = truncates
          ? original.subarray(0, position)
          : Buffer.from(original).fill(byte, position, position + 1);
        try {
          return Array.isArray(extractImages(corrupted));
        } catch (error) {
          return error instanceof InputError;
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
