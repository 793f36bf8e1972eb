import { Buffer } from "node:buffer";
import { decode } from "@msgpack/msgpack";
import { throwInvalid } from "./codec.ts";

/** Indexed by first byte minus 0xc0: the size of the length field, or the negated size of a fixed-size payload. */
// oxfmt-ignore
const SIZES = [
  0, 0, 0, 0, 1, 2, 4, 1, 2, 4, -4, -8, -1, -2, -4, -8, -1, -2, -4, -8, -2, -3, -5, -9, -17, 1, 2, 4, 2, 4, 2, 4,
];
const FirstByte = { Map: 0x80, Array: 0x90, String: 0xa0, Other: 0xc0, LongArray: 0xdc, LongMap: 0xde, Negative: 0xe0 };
const isExtension = (byte: number): boolean => (byte >= 0xc7 && byte <= 0xc9) || (byte >= 0xd4 && byte <= 0xd8);

/**
 * Validates element counts before decoding. The library allocates an array from its declared count, so nested counts
 * could allocate gigabytes. Each value needs at least one byte, so `pendingCount` cannot exceed the remaining bytes.
 */
function checkCounts(bytes: Buffer): void {
  let position = 0;
  for (let pendingCount = 1; pendingCount > 0; pendingCount--) {
    if (pendingCount > bytes.length - position) throwInvalid("unexpected end of data");
    const byte = bytes[position++] as number;
    if (byte < FirstByte.Map || byte >= FirstByte.Negative) continue;
    if (byte < FirstByte.Array) pendingCount += 2 * (byte - FirstByte.Map);
    else if (byte < FirstByte.String) pendingCount += byte - FirstByte.Array;
    else if (byte < FirstByte.Other) position += byte - FirstByte.String;
    else {
      const size = SIZES[byte - FirstByte.Other] as number;
      if (isExtension(byte)) throwInvalid("extension types are not supported");
      if (position + size > bytes.length) throwInvalid("unexpected end of data");
      const count = size > 0 ? bytes.readUIntBE(position, size) : 0;
      position += Math.abs(size);
      if (byte >= FirstByte.LongArray) pendingCount += byte >= FirstByte.LongMap ? 2 * count : count;
      else position += count;
    }
  }
  if (position !== bytes.length)
    throwInvalid(position > bytes.length ? "unexpected end of data" : `trailing data at offset ${position}`);
}

export function decodeMessagePack(bytes: Uint8Array): unknown {
  checkCounts(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  try {
    return decode(bytes);
  } catch (error) {
    return throwInvalid(error instanceof Error ? error.message : "invalid MessagePack encoding");
  }
}
