import type { ByteRange } from "./program-graph.ts";

export function mayOverlap(first: ByteRange, second: ByteRange): boolean {
  if (first.offset === undefined || second.offset === undefined) return true;
  return first.offset < second.offset + second.size && second.offset < first.offset + first.size;
}

export function coversSameBytes(first: ByteRange, second: ByteRange): boolean {
  return first.offset !== undefined && first.offset === second.offset && first.size === second.size;
}
