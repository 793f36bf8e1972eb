/** Encodes the floating-point literals that LLVM 23 added: values that are rounded to their type, infinities and NaNs. */
import { FLOAT_BITS, type FloatFormat } from "../model/types.ts";

/** The width of the fraction. The leading half of a `ppc_fp128` is a `double`. */
export const FRACTION_BITS = { half: 10, bfloat: 7, float: 23, double: 52, x86_fp80: 63, fp128: 112, ppc_fp128: 52 };
/** Beyond this exponent, in base 2 or 10, a literal overflows or underflows every format. */
const MAX_EXPONENT = 25_000;

const SPECIAL = /^(inf|qnan|(s?)nan\((\w+)\))$/;
const DECIMAL = /^()(\d+)\.(\d*)(?:e([-+]?\d+))?$/i;
const HEXADECIMAL = /^(0x)([\da-f]+)\.([\da-f]*)p([-+]?\d+)$/i;

/** The fields of a magnitude. `exponent` is biased. */
interface FloatFields {
  readonly exponent: bigint;
  readonly fraction: bigint;
}

const getBitLength = (value: bigint): number => value.toString(2).length;

/** Returns the exact value of a decimal or hexadecimal `literal` as a fraction. */
function parseRational(literal: string): [numerator: bigint, denominator: bigint] | undefined {
  const [, prefix = "", integer, fraction = "", power = "0"] = DECIMAL.exec(literal) ?? HEXADECIMAL.exec(literal) ?? [];
  if (integer === undefined) return undefined;
  const scale = Number(power) - fraction.length * (prefix ? 4 : 1);
  const factor = (prefix ? 2n : 10n) ** BigInt(Math.min(Math.abs(scale), MAX_EXPONENT));
  const digits = BigInt(prefix + integer + fraction);
  return scale < 0 ? [digits, factor] : [digits * factor, 1n];
}

/** Rounds to nearest, with ties to even. */
function roundRational([numerator, denominator]: [bigint, bigint], fractionBits: number, bias: number) {
  const divide = (shift: number) => {
    const [dividend, divisor] =
      shift < 0 ? [numerator, denominator << BigInt(-shift)] : [numerator << BigInt(shift), denominator];
    return { quotient: dividend / divisor, twiceRemainder: 2n * (dividend % divisor), divisor };
  };
  const estimate = getBitLength(numerator) - getBitLength(denominator);
  const log2 = numerator === 0n ? -Infinity : divide(-estimate).quotient > 0n ? estimate : estimate - 1;
  const exponent = Math.max(log2, 1 - bias);
  const { quotient, twiceRemainder, divisor } = divide(fractionBits - exponent);
  const roundsUp = twiceRemainder > divisor || (twiceRemainder === divisor && quotient % 2n === 1n);
  // The leading bit of a normal significand, or a carry out of it, increments the exponent.
  const bits = (BigInt(exponent + bias - 1) << BigInt(fractionBits)) + quotient + BigInt(roundsUp);
  return {
    exponent: bits >> BigInt(fractionBits),
    fraction: BigInt.asUintN(fractionBits, bits),
    isExact: twiceRemainder === 0n,
  };
}

function parseMagnitude(literal: string, format: FloatFormat, maxExponent: bigint): FloatFields | undefined {
  const fractionBits = FRACTION_BITS[format];
  const [, special, signalling, payload = "0"] = SPECIAL.exec(literal) ?? [];
  if (special === "inf") return { exponent: maxExponent, fraction: 0n };
  if (special) {
    const quietBit = 1n << BigInt(fractionBits - 1);
    const fraction = BigInt(payload) | (signalling ? 0n : quietBit);
    return BigInt(payload) < quietBit && fraction !== 0n ? { exponent: maxExponent, fraction } : undefined;
  }
  const rational = parseRational(literal);
  const rounded = rational && roundRational(rational, fractionBits, Number(maxExponent >> 1n));
  return rounded && rounded.exponent < maxExponent && (rounded.isExact || format !== "ppc_fp128") ? rounded : undefined;
}

/** Returns the bits of `literal` in `format`, or undefined if it is out of range. */
export function encodeFloatLiteral(literal: string, format: FloatFormat): bigint | undefined {
  if (literal.startsWith("f0x")) return BigInt(literal.slice(1));
  const width = BigInt(format === "ppc_fp128" ? FLOAT_BITS.double : FLOAT_BITS[format]);
  // An x86_fp80 stores the leading bit of its significand.
  const leadingBits = format === "x86_fp80" ? 1n : 0n;
  const significandBits = BigInt(FRACTION_BITS[format]) + leadingBits;
  const fields = parseMagnitude(literal.replace(/^[-+]/, ""), format, (1n << (width - 1n - significandBits)) - 1n);
  if (!fields) return undefined;
  const leading = fields.exponent === 0n ? 0n : leadingBits << (significandBits - 1n);
  return (
    (BigInt(literal.startsWith("-")) << (width - 1n)) | (fields.exponent << significandBits) | leading | fields.fraction
  );
}
