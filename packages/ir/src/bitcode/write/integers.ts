import type { IntegerRange } from "../../model/attributes.ts";
import type { Operand } from "../stream/writer.ts";

/** Moves the sign to the lowest bit, so that small negative values have a short VBR encoding (emitSignedInt64). */
export function encodeSignRotated(value: number | bigint): Operand {
  if (typeof value === "number" && Math.abs(value) < 2 ** 30) return value >= 0 ? value * 2 : 1 - value * 2;
  const signed = BigInt.asIntN(64, BigInt(value));
  return BigInt.asUintN(64, signed >= 0n ? signed << 1n : (-signed << 1n) | 1n);
}

/** Encodes an integer wider than 64 bits as its active sign-rotated words, least significant first (emitWideAPInt). */
export function encodeWideInteger(value: number | bigint, bits: number): Operand[] {
  const digits = BigInt.asUintN(bits, BigInt(value)).toString(16);
  const words: Operand[] = [];
  for (let end = digits.length; end > 0; end -= 16) {
    words.push(encodeSignRotated(BigInt(`0x${digits.slice(Math.max(0, end - 16), end)}`)));
  }
  return words;
}

/** Encodes a range of `bits`-bit integers (emitConstantRange). */
export function encodeConstantRange({ lower, upper }: IntegerRange, bits: number): Operand[] {
  if (bits <= 64) return [lower, upper].map((bound) => encodeSignRotated(BigInt.asIntN(bits, bound)));
  const lowerWords = encodeWideInteger(lower, bits);
  const upperWords = encodeWideInteger(upper, bits);
  return [lowerWords.length + upperWords.length * 2 ** 32, ...lowerWords, ...upperWords];
}
