// The output format of `--offload-compress` (CompressedOffloadBundle in clang/lib/Driver/OffloadBundler.cpp).
import { createHash } from "node:crypto";
import { inflateSync, zstdDecompressSync } from "node:zlib";
import { MAX_DECOMPRESSED_BYTES } from "../support/limits.ts";
import type { BinaryReader } from "./binary-reader.ts";

export const COMPRESSED_BUNDLE_MAGIC = "CCOB";

const HASH_SIZE = 8;
/** Maximum compression ratio: a 4-byte zstd block can expand to 128 KiB; zlib's maximum is lower. */
const MAX_RATIO = 32768;
const ZLIB = 0;
const ZSTD = 1;

interface Sizes {
  readonly headerSize: number;
  readonly totalSize: number;
  readonly rawSize: number;
}

function readSizes(bundle: BinaryReader, version: number): Sizes {
  const readHeader = (size: number) => bundle.slice(0, size, "compressed bundle header");
  switch (version) {
    case 1:
      return { headerSize: 20, totalSize: bundle.length, rawSize: readHeader(20).readUint32(8) };
    case 2:
      return { headerSize: 24, totalSize: readHeader(24).readUint32(8), rawSize: readHeader(24).readUint32(12) };
    case 3:
      return { headerSize: 32, totalSize: readHeader(32).readUint64(8), rawSize: readHeader(32).readUint64(16) };
    default:
      throw bundle.createError(`unsupported compressed bundle version ${version}; expected 1 to 3`);
  }
}

export function decompressBundle(bundle: BinaryReader): Uint8Array {
  const start = bundle.slice(0, 8, "compressed bundle header");
  const method = start.readUint16(6);
  const { headerSize, totalSize, rawSize } = readSizes(bundle, start.readUint16(4));
  if (method !== ZLIB && method !== ZSTD) throw bundle.createError(`unknown bundle compression method ${method}`);
  if (rawSize > MAX_DECOMPRESSED_BYTES) {
    throw bundle.createError(`decompressed size is ${rawSize} bytes; the limit is ${MAX_DECOMPRESSED_BYTES}`);
  }
  const stream = bundle.slice(0, totalSize, "compressed data").sliceFrom(headerSize, "compressed data").bytes;
  const raw = rawSize <= stream.length * MAX_RATIO ? decompressStream(stream, method, rawSize) : undefined;
  const hash = bundle.bytes.subarray(headerSize - HASH_SIZE, headerSize);
  if (!raw || !hash.equals(createHash("md5").update(raw).digest().subarray(0, HASH_SIZE))) {
    throw bundle.createError(`corrupt: compressed data does not match the header's size (${rawSize} bytes) and hash`);
  }
  return raw;
}

function decompressStream(stream: Uint8Array, method: number, rawSize: number): Uint8Array | undefined {
  try {
    return (method === ZLIB ? inflateSync : zstdDecompressSync)(stream, { maxOutputLength: rawSize });
  } catch {
    return undefined;
  }
}
