/** Floating-point literals. Text encodes a `half`, `bfloat` or `float` as the `double` with the same value. */
import { FLOAT_BITS, type FloatFormat } from "../model/types.ts";
import { encodeFloatLiteral, FRACTION_BITS } from "./float-encoding.ts";

const HEX_LETTERS = { half: "H", bfloat: "R", float: "", double: "", x86_fp80: "K", fp128: "L", ppc_fp128: "M" };
/** The order of the 32-bit words in a hexadecimal literal. */
const WORD_ORDERS: Partial<Record<FloatFormat, readonly number[]>> = {
  double: [1, 0],
  x86_fp80: [2, 1, 0],
  fp128: [1, 0, 3, 2],
  ppc_fp128: [1, 0, 3, 2],
};

const getDoubleBits = (value: number): bigint => new BigUint64Array(Float64Array.of(value).buffer)[0] as bigint;

/** Converts the bits of `double` to a format of `width` bits; undefined if the conversion is inexact. */
function truncateDoubleBits(double: bigint, width: bigint, fractionBits: bigint): bigint | undefined {
  const infinite = (1n << (width - 1n - fractionBits)) - 1n;
  const sign = (double >> 63n) << (width - 1n);
  const oldExponent = (double >> 52n) & 0x7ffn;
  let fraction = BigInt.asUintN(52, double);
  if (oldExponent === 0n) return fraction === 0n ? sign : undefined;
  let exponent = oldExponent === 0x7ffn ? infinite : oldExponent - 1023n + (infinite >> 1n);
  if (oldExponent !== 0x7ffn && exponent >= infinite) return undefined;
  let shift = 52n - fractionBits;
  if (exponent <= 0n) [fraction, shift, exponent] = [fraction | (1n << 52n), shift + 1n - exponent, 0n];
  if (BigInt.asUintN(Number(shift), fraction) !== 0n) return undefined;
  return sign | (exponent << fractionBits) | (fraction >> shift);
}

/** Returns the bits of a literal such as `0xH3C00`. Without a letter, it is a `double` that must convert exactly. */
function parseHexadecimalBits(letter: string, digits: string, format: FloatFormat): bigint | undefined {
  const bits = BigInt(`0x${digits}`);
  if (letter !== "" || FLOAT_BITS[format] >= 64) return letter === HEX_LETTERS[format] ? bits : undefined;
  return bits >> 64n === 0n
    ? truncateDoubleBits(bits, BigInt(FLOAT_BITS[format]), BigInt(FRACTION_BITS[format]))
    : undefined;
}

/** Returns the bits of `literal` in 32-bit words, least significant first; undefined if `format` cannot represent it. */
export function parseFloatLiteral(literal: string, format: FloatFormat): number[] | undefined {
  const [, letter = "", digits] = /^0x([KLMHR]?)([\da-fA-F]+)$/.exec(literal) ?? [];
  let bits = digits === undefined ? encodeFloatLiteral(literal, format) : parseHexadecimalBits(letter, digits, format);
  if (bits === undefined || bits >> BigInt(FLOAT_BITS[format]) !== 0n) return undefined;
  const words: number[] = [];
  const order = (WORD_ORDERS[format] ?? [0]).toReversed();
  for (const index of digits === undefined ? order.keys() : order) {
    words[index] = Number(BigInt.asUintN(32, bits));
    bits >>= 32n;
  }
  return words;
}

/** Extends float bits to double bits. A NaN is converted bitwise, since arithmetic would change its payload. */
function extendFloatBits(word: number): bigint {
  const value = new Float32Array(Uint32Array.of(word).buffer)[0] as number;
  if (!Number.isNaN(value)) return getDoubleBits(value);
  return (BigInt(word >>> 31) << 63n) | (0x7ffn << 52n) | (BigInt(word & 0x7fffff) << 29n);
}

/** IEEEFloat::toString with precision 6. It truncates the exact expansion before rounding, unlike `toExponential`. */
function formatSixDigits(double: bigint): string {
  const sign = double >> 63n ? "-" : "";
  const biased = Number((double >> 52n) & 0x7ffn);
  let digits = BigInt.asUintN(52, double) | (biased === 0 ? 0n : 1n << 52n);
  if (digits === 0n) return `${sign}0.000000e+00`;
  let exponent = Math.max(biased, 1) - 1075;
  for (; (digits & 1n) === 0n; exponent++) digits >>= 1n;
  if (exponent > 0) [digits, exponent] = [digits << BigInt(exponent), 0];
  else digits *= 5n ** BigInt(-exponent);
  const droppedDigitCount = Math.max(0, Math.floor(((digits.toString(2).length - 20) * 59) / 196));
  const kept = String(digits / 10n ** BigInt(droppedDigitCount));
  const rounded = String(Number(kept.slice(0, 6).padEnd(6, "0")) + (kept.charAt(6) >= "5" ? 1 : 0));
  exponent += droppedDigitCount + kept.length - 1 + (rounded.length - 6);
  const power = `${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  return `${sign}${rounded.charAt(0)}.${rounded.slice(1).padEnd(6, "0")}e${power}`;
}

/** writeAPFloatInternal: decimal if six digits round-trip, otherwise hexadecimal. */
export function printFloatLiteral(words: readonly number[], format: FloatFormat): string {
  const hex = (WORD_ORDERS[format] ?? [0]).map((index) => (words[index] ?? 0).toString(16).padStart(8, "0")).join("");
  if (HEX_LETTERS[format] !== "") return `0x${HEX_LETTERS[format]}${hex.slice(-FLOAT_BITS[format] / 4).toUpperCase()}`;
  const double = format === "float" ? extendFloatBits(words[0] ?? 0) : BigInt(`0x${hex}`);
  if (((double >> 52n) & 0x7ffn) !== 0x7ffn) {
    const decimal = formatSixDigits(double);
    if (getDoubleBits(Number(decimal)) === double) return decimal;
  }
  return `0x${double.toString(16).toUpperCase()}`;
}
