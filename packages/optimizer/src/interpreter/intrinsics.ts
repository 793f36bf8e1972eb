// The intrinsics whose result depends only on their arguments, and the cross-lane ones. For the latter, every lane of
// the wave is assumed to hold the same values, which is one valid execution.
import { type Module, Op, type TypeId } from "@lto-sim/ir";
import { compareFloats, compareIntegers } from "../analysis/constant-arithmetic.ts";
import { violatesFastMath } from "./operations.ts";
import {
  decodeFloat,
  encodeFloat,
  fromBoolean,
  getLaneBits,
  isComposite,
  mapLanes,
  type RuntimeValue,
  type Scalar,
} from "./values.ts";

export interface IntrinsicCall {
  readonly module: Module;
  readonly args: readonly RuntimeValue[];
  readonly type: TypeId;
  /** The type of the first argument. */
  readonly sourceType: TypeId;
  readonly flags: number;
}

export type Evaluator = (call: IntrinsicCall) => RuntimeValue;
type IntegerFunction = (bits: number, left: bigint, right: bigint, third: bigint) => Scalar;
type FloatFunction = (first: number, second: number, third: number) => number;

const asIntN = BigInt.asIntN.bind(BigInt);
const asUintN = BigInt.asUintN.bind(BigInt);
export const countSetBits = (value: bigint): number => value.toString(2).replaceAll("0", "").length;
const clamp = (value: bigint, min: bigint, max: bigint): bigint => (value < min ? min : value > max ? max : value);
const clampSigned = (bits: number, value: bigint) => clamp(value, -1n << BigInt(bits - 1), ~(-1n << BigInt(bits - 1)));
const clampUnsigned = (bits: number, value: bigint) => clamp(value, 0n, asUintN(bits, -1n));
const concatenate = (bits: number, high: bigint, low: bigint): bigint => (high << BigInt(bits)) | asUintN(bits, low);
const reverseDigits = (bits: number, value: bigint, groupBits: number): bigint => {
  const groups =
    asUintN(bits, value)
      .toString(2)
      .padStart(bits, "0")
      .match(new RegExp(`.{${groupBits}}`, "g")) ?? [];
  return BigInt(`0b${groups.toReversed().join("")}`);
};

const INTEGER_FUNCTIONS: Readonly<Record<string, IntegerFunction>> = {
  smin: (_, left, right) => (left < right ? left : right),
  smax: (_, left, right) => (left > right ? left : right),
  umin: (bits, left, right) => (asUintN(bits, left) < asUintN(bits, right) ? left : right),
  umax: (bits, left, right) => (asUintN(bits, left) > asUintN(bits, right) ? left : right),
  abs: (bits, value, isMinPoison) =>
    value >= 0n ? value : isMinPoison && asIntN(bits, -value) === value ? undefined : -value,
  ctpop: (bits, value) => BigInt(countSetBits(asUintN(bits, value))),
  ctlz: (bits, value, isZeroPoison) =>
    value ? BigInt(bits - asUintN(bits, value).toString(2).length) : isZeroPoison ? undefined : BigInt(bits),
  cttz: (bits, value, isZeroPoison) =>
    value ? BigInt((value & -value).toString(2).length - 1) : isZeroPoison ? undefined : BigInt(bits),
  fshl: (bits, high, low, shift) =>
    (concatenate(bits, high, low) << (asUintN(bits, shift) % BigInt(bits))) >> BigInt(bits),
  fshr: (bits, high, low, shift) => concatenate(bits, high, low) >> (asUintN(bits, shift) % BigInt(bits)),
  bswap: (bits, value) => reverseDigits(bits, value, 8),
  bitreverse: (bits, value) => reverseDigits(bits, value, 1),
  "sadd.sat": (bits, left, right) => clampSigned(bits, left + right),
  "ssub.sat": (bits, left, right) => clampSigned(bits, left - right),
  "uadd.sat": (bits, left, right) => clampUnsigned(bits, asUintN(bits, left) + asUintN(bits, right)),
  "usub.sat": (bits, left, right) => clampUnsigned(bits, asUintN(bits, left) - asUintN(bits, right)),
  ptrmask: (_, pointer, mask) => pointer & mask,
  "amdgcn.mul.i24": (_, left, right) => asIntN(24, left) * asIntN(24, right),
  "amdgcn.mul.u24": (_, left, right) => asUintN(24, left) * asUintN(24, right),
  "amdgcn.ubfe": (bits, value, shift, width) => asUintN(Number(width & 31n), asUintN(bits, value) >> (shift & 31n)),
  "amdgcn.sbfe": (_, value, shift, width) => asIntN(Number(width & 31n), value >> (shift & 31n)),
};

const ignoreNaN = (select: (left: number, right: number) => number) => (left: number, right: number) =>
  Number.isNaN(left) ? right : Number.isNaN(right) ? left : select(left, right);
const roundToEven = (value: number): number =>
  Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
const multiplyAdd: FloatFunction = (left, right, addend) => left * right + addend;
const getExponent = (value: number): number =>
  value === 0 || !Number.isFinite(value) ? 0 : Math.floor(Math.log2(Math.abs(value))) + 1;

// oxfmt-ignore
const FLOAT_FUNCTIONS: Readonly<Record<string, FloatFunction>> = {
  fabs: Math.abs, sqrt: Math.sqrt, floor: Math.floor, ceil: Math.ceil, trunc: Math.trunc, pow: Math.pow,
  sin: Math.sin, cos: Math.cos, exp: Math.exp, log: Math.log, log2: Math.log2, log10: Math.log10,
  exp2: (value) => 2 ** value, exp10: (value) => 10 ** value, canonicalize: (value) => value,
  rint: roundToEven, nearbyint: roundToEven, roundeven: roundToEven,
  round: (value) => Math.sign(value) * Math.round(Math.abs(value)),
  copysign: (magnitude, sign) => (sign < 0 || Object.is(sign, -0) ? -1 : 1) * Math.abs(magnitude),
  minnum: ignoreNaN(Math.min), maxnum: ignoreNaN(Math.max), minimum: Math.min, maximum: Math.max,
  fma: multiplyAdd, fmuladd: multiplyAdd,
  "amdgcn.rcp": (value) => 1 / value, "amdgcn.rsq": (value) => 1 / Math.sqrt(value), "amdgcn.sqrt": Math.sqrt,
  "amdgcn.exp2": (value) => 2 ** value, "amdgcn.log": Math.log2, "amdgcn.fract": (value) => value - Math.floor(value),
  "amdgcn.sin": (turns) => Math.sin(2 * Math.PI * turns), "amdgcn.cos": (turns) => Math.cos(2 * Math.PI * turns),
  "amdgcn.frexp.mant": (value) => value / 2 ** getExponent(value),
  "amdgcn.fmed3": (first, second, third) => Math.max(Math.min(first, second), Math.min(Math.max(first, second), third)),
};

/** The index of the argument that each intrinsic returns. */
// oxfmt-ignore
const RETURNED_ARGUMENTS: Readonly<Record<string, number>> = {
  expect: 0, "expect.with.probability": 0, "ssa.copy": 0, "launder.invariant.group": 0, "strip.invariant.group": 0,
  "arithmetic.fence": 0, "amdgcn.readfirstlane": 0, "amdgcn.readlane": 0, "amdgcn.ds.swizzle": 0, "amdgcn.mov.dpp": 0,
  "amdgcn.permlane64": 0, "amdgcn.wqm": 0, "amdgcn.strict.wwm": 0, "amdgcn.set.inactive": 0,
  "amdgcn.ds.bpermute": 1, "amdgcn.ds.permute": 1, "amdgcn.update.dpp": 1, "amdgcn.permlane16": 1, "amdgcn.permlanex16": 1,
};

function createIntegerEvaluator(evaluate: IntegerFunction): Evaluator {
  return ({ module, args, type }) => {
    const bits = getLaneBits(module, type);
    return mapLanes(args, (left, right, third) => {
      const result = evaluate(bits, left, right, third);
      return result === undefined ? undefined : asIntN(bits, result);
    });
  };
}

function createFloatEvaluator(evaluate: FloatFunction): Evaluator {
  return function evaluateCall(call: IntrinsicCall): RuntimeValue {
    const { args, type, flags } = call;
    const { types } = call.module.context;
    const values: number[] = [];
    for (let index = 0; index < args.length; index++) {
      const argument = args[index];
      if (typeof argument !== "bigint")
        return mapLanes(args, (...lanes) => evaluateCall({ ...call, args: lanes }) as Scalar);
      values.push(decodeFloat(types, type, argument));
      if (violatesFastMath(flags, values[index] as number)) return undefined;
    }
    const result = evaluate(...(values as [number, number, number]));
    return violatesFastMath(flags, result) ? undefined : encodeFloat(types, type, result);
  };
}

function createOverflowEvaluator(op: Op, extend: typeof asIntN): Evaluator {
  return ({ module, args, sourceType }) => {
    const bits = getLaneBits(module, sourceType);
    const computeExact = (...lanes: bigint[]): bigint => {
      const [left = 0n, right = 0n] = lanes.map((lane) => extend(bits, lane));
      return op === Op.Add ? left + right : op === Op.Sub ? left - right : left * right;
    };
    return [
      mapLanes(args, (left, right) => asIntN(bits, computeExact(left, right))),
      mapLanes(args, (left, right) =>
        fromBoolean(extend(bits, computeExact(left, right)) !== computeExact(left, right)),
      ),
    ];
  };
}

/** `llvm.vector.reduce.*`. The floating-point sum and product have a start value before the vector. */
function createReductionEvaluator(combine: Evaluator): Evaluator {
  return (call) =>
    call.args
      .flatMap((arg) => (isComposite(arg) ? arg : [arg]))
      .reduce((left, right) => combine({ ...call, args: [left, right] }));
}

/** FPClassTest. Subnormal numbers of the narrower formats count as normal. */
function getFloatClassMask(value: number): bigint {
  if (Number.isNaN(value)) return 2n;
  const rank = value === 0 ? 0n : Number.isFinite(value) ? 2n : 3n;
  return value < 0 || Object.is(value, -0) ? 32n >> rank : 64n << rank;
}

/** Creates an evaluator for an intrinsic whose first argument is a float and whose second, if any, is an integer. */
function createMixedEvaluator(evaluate: (value: number, integer: bigint) => number | bigint): Evaluator {
  return ({ module: { context }, args, type, sourceType }) =>
    mapLanes(args, (bits, integer) => {
      const result = evaluate(decodeFloat(context.types, sourceType, bits), integer);
      return typeof result === "bigint" ? result : encodeFloat(context.types, type, result);
    });
}

const testFloatClass = createMixedEvaluator((value, mask) => fromBoolean((getFloatClassMask(value) & mask) !== 0n));
const evaluateExponent = createMixedEvaluator((value) => BigInt(getExponent(value)));

const EVALUATORS = new Map<string, Evaluator>([
  ...Object.entries(INTEGER_FUNCTIONS).map(([name, evaluate]) => [name, createIntegerEvaluator(evaluate)] as const),
  ...Object.entries(FLOAT_FUNCTIONS).map(([name, evaluate]) => [name, createFloatEvaluator(evaluate)] as const),
  ...Object.entries(RETURNED_ARGUMENTS).map(
    ([name, index]) => [name, ({ args }: IntrinsicCall) => args[index]] as const,
  ),
  ...Object.entries({ add: Op.Add, sub: Op.Sub, mul: Op.Mul }).flatMap(([name, op]) => [
    [`s${name}.with.overflow`, createOverflowEvaluator(op, asIntN)] as const,
    [`u${name}.with.overflow`, createOverflowEvaluator(op, asUintN)] as const,
  ]),
  ...Object.entries({
    add: createIntegerEvaluator((_, left, right) => left + right),
    mul: createIntegerEvaluator((_, left, right) => left * right),
    and: createIntegerEvaluator((_, left, right) => left & right),
    or: createIntegerEvaluator((_, left, right) => left | right),
    xor: createIntegerEvaluator((_, left, right) => left ^ right),
    fadd: createFloatEvaluator((left, right) => left + right),
    fmul: createFloatEvaluator((left, right) => left * right),
    ...Object.fromEntries(["smin", "smax", "umin", "umax"].map((name) => [name, delegateTo(name)])),
    fmin: delegateTo("minnum"),
    fmax: delegateTo("maxnum"),
  }).map(([name, combine]) => [`vector.reduce.${name}`, createReductionEvaluator(combine)] as const),
  ["is.fpclass", testFloatClass],
  ["amdgcn.class", testFloatClass],
  ["ldexp", createMixedEvaluator((value, exponent) => value * 2 ** Number(exponent))],
  ["powi", createMixedEvaluator((value, exponent) => value ** Number(exponent))],
  ["amdgcn.frexp.exp", evaluateExponent],
  ["frexp", (call) => [delegateTo("amdgcn.frexp.mant")({ ...call, type: call.sourceType }), evaluateExponent(call)]],
  ["amdgcn.ballot", ({ args }) => args[0]],
  [
    "amdgcn.icmp",
    ({ module, args, sourceType }) =>
      mapLanes(args, (left, right, predicate) =>
        fromBoolean(compareIntegers(Number(predicate), left, right, getLaneBits(module, sourceType))),
      ),
  ],
  [
    "amdgcn.fcmp",
    ({ module: { context }, args, sourceType }) =>
      mapLanes(args, (left, right, predicate) => {
        const decodeLane = (bits: bigint): number => decodeFloat(context.types, sourceType, bits);
        return fromBoolean(compareFloats(Number(predicate), decodeLane(left), decodeLane(right)));
      }),
  ],
]);

function delegateTo(name: string): Evaluator {
  return (call) => findIntrinsicEvaluator(name)?.(call);
}

/** Removes `llvm.` and the type suffixes from the name of an intrinsic. */
export function getIntrinsicBaseName(name: string): string {
  return name.slice("llvm.".length).replace(/(?<!mul)(\.(v\d+)?(i|f|bf|p)\d+)+$/, "");
}

export function findIntrinsicEvaluator(baseName: string): Evaluator | undefined {
  return EVALUATORS.get(baseName);
}
