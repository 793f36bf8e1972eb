// Value ranges of one function's integers, computed on demand for comparisons and calls.
import {
  type AttributeSet,
  findAttribute,
  Flag,
  getCalledFunction,
  type Instruction,
  type InstructionView,
  IntegerPredicate,
  isBinary,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import type { ControlFlowGraph } from "./cfg.ts";
import { isIntegerType } from "./constant-arithmetic.ts";
import { isUndefOrPoison } from "./constant-folding.ts";
import {
  computeBinaryRange,
  computeCastRange,
  computeConvexHull,
  evaluateICmp,
  getSignedMax,
  getSignedMin,
  intersectRanges,
  makeFullRange,
  makeSingleRange,
  type Range,
  uniteRanges,
} from "./constant-range.ts";
import { DomConditions, getBitWidth, getComparedConstant, isNonNull, NOT_NULL } from "./dom-conditions.ts";
import type { FeasibleEdges } from "./feasible-edges.ts";
import { computeKnownBits, hasConflictingBits, matchSimpleRecurrence } from "./known-bits.ts";
import { getIntrinsicFamily } from "./memory-effects.ts";
import { getConstantGepOffset } from "./pointer-analysis.ts";
import { computeRecurrenceRange } from "./recurrences.ts";

/** Bounds the recursion through a long chain of arithmetic. */
const MAX_RECURSION_DEPTH = 48;

/** The range in a `range(...)` attribute, unless it wraps. */
export function getDeclaredRange(attributes: AttributeSet | undefined): Range | undefined {
  const attribute = findAttribute(attributes, "range");
  const bounds = attribute?.kind === "ranges" ? attribute.ranges[0] : undefined;
  if (attribute?.kind !== "ranges" || !bounds) return undefined;
  const low = Number(BigInt.asIntN(attribute.bits, bounds.lower));
  const high = Number(BigInt.asIntN(attribute.bits, bounds.upper - 1n));
  return low <= high && Number.isSafeInteger(low) && Number.isSafeInteger(high) ? [[low, high]] : undefined;
}

/** The range in the `!range` attachment of `load`, if it is one interval that does not wrap. */
function getRangeMetadata(code: InstructionView, load: Instruction): Range | undefined {
  const node = code.attachment(load, "range");
  const bounds = node === undefined ? [] : code.context.metadata.getConstantOperands(node);
  const [low = 0, end = 0] = bounds.map((bound) => code.getIntegerValue(bound) ?? NaN);
  return bounds.length === 2 && low < end ? [[low, end - 1]] : undefined;
}

/** The strongest analysis that the modelled pass uses: SCCP's lattice, ValueTracking or ScalarEvolution. */
export type RangePrecision = "sccp" | "value-tracking" | "scev";

export class LazyValueInfo {
  readonly conditions: DomConditions;
  readonly #module: Module;
  readonly #code: InstructionView;
  readonly #cfg: ControlFlowGraph;
  readonly #edges: FeasibleEdges;
  readonly #precision: RangePrecision;
  /** Joins the ranges of two select or phi operands. */
  readonly #joinRanges: typeof computeConvexHull;
  /** Cached ranges. Null means overdefined. */
  readonly #ranges = new Map<Value, Range | null>();
  #depth = 0;

  constructor(
    module: Module,
    code: InstructionView,
    cfg: ControlFlowGraph,
    edges: FeasibleEdges,
    precision: RangePrecision,
  ) {
    this.conditions = new DomConditions(code, cfg);
    this.#module = module;
    this.#code = code;
    this.#cfg = cfg;
    this.#edges = edges;
    this.#precision = precision;
    this.#joinRanges = precision === "sccp" ? computeConvexHull : uniteRanges;
  }

  isInteger(value: Value): boolean {
    return isIntegerType(this.#code.context.types, this.#code.getValueType(value));
  }

  setRange(value: Instruction, range: Range | undefined): void {
    if (range) this.#ranges.set(value, range);
  }

  getRangeAt(value: Value, block: number): Range | undefined {
    if (isConstant(value)) {
      const integer = this.#code.getIntegerValue(value);
      return integer === undefined ? undefined : makeSingleRange(integer);
    }
    let range = this.#ranges.get(value);
    if (range === undefined && this.#depth < MAX_RECURSION_DEPTH) {
      this.#depth++;
      range = (this.isInteger(value) ? this.#deriveRange(value) : this.#derivePointer(value)) ?? null;
      this.#depth--;
      this.#ranges.set(value, range);
    }
    return this.conditions.narrowRange(value, range ?? undefined, block);
  }

  /** Returns the result in `block` of a scalar `comparison` with a constant, if it is known. */
  evaluateComparison(comparison: Instruction, block: number): boolean | undefined {
    const code = this.#code;
    const bound = code.type(comparison) === code.context.types.i1 ? getComparedConstant(code, comparison) : undefined;
    if (bound === undefined) return undefined;
    const left = code.operand(comparison, 0);
    const predicate = code.detail(comparison);
    if (predicate <= IntegerPredicate.ne && this.#differsFrom(left, bound)) return predicate === IntegerPredicate.ne;
    const range = this.getRangeAt(left, block);
    const mayBeExtreme = predicate > IntegerPredicate.ne && bound <= 0;
    const bits = getBitWidth(code, left);
    return range || mayBeExtreme ? evaluateICmp(predicate, range ?? makeFullRange(bits), bound, bits) : undefined;
  }

  /**
   * Computes the range of a mask or a power-of-two remainder from known bits, as in `(x | 4) & 6` and `(8 * x) % 4`.
   */
  computeLowBitsRange(value: Instruction): Range | undefined {
    const code = this.#code;
    const op = code.op(value);
    if (op !== Op.And && op !== Op.URem && op !== Op.SRem) return undefined;
    const constant = code.getIntegerValue(code.operand(value, 1)) ?? 0;
    const mask = op === Op.And ? constant : constant - 1;
    if (constant <= 0 || constant >= 2 ** 31 || (op !== Op.And && (constant & mask) !== 0)) return undefined;
    const { zeros, ones } = computeKnownBits(code, code.operand(value, 0));
    return op === Op.SRem && (~zeros & mask) !== 0 ? undefined : [[ones & mask, ~zeros & mask]];
  }

  /**
   * Whether known bits prove `value != bound`. For a phi, each input's range may prove it instead, as in jump
   * threading.
   */
  #differsFrom(value: Value, bound: number): boolean {
    const code = this.#code;
    if (isConstant(value) || code.op(value) !== Op.Phi || matchSimpleRecurrence(code, value))
      return hasConflictingBits(code, value, bound);
    for (let index = 0; index < code.getOperandCount(value); index += 2) {
      const range = this.#getIncomingRange(value, index);
      if (
        !(range && intersectRanges(range, makeSingleRange(bound)).length === 0) &&
        !hasConflictingBits(code, code.operand(value, index), bound)
      )
        return false;
    }
    return true;
  }

  #deriveRange(value: Instruction): Range | undefined {
    const code = this.#code;
    const op = code.op(value);
    const bits = getBitWidth(code, value);
    const getOperandRange = (index: number) => this.getRangeAt(code.operand(value, index), this.#cfg.getBlock(value));
    if (isBinary(op)) {
      const range = computeBinaryRange(
        op,
        getOperandRange(0),
        getOperandRange(1),
        bits,
        (code.flags(value) & Flag.NoSignedWrap) === 0,
      );
      const masked = this.computeLowBitsRange(value);
      return range && masked ? intersectRanges(range, masked) : (range ?? masked);
    }
    if (op >= Op.Trunc && op <= Op.SExt)
      return computeCastRange(op, getOperandRange(0), getBitWidth(code, code.operand(value, 0)), bits);
    if (op === Op.Select)
      return this.#joinRanges(this.#deriveSelectOperand(value, 1), this.#deriveSelectOperand(value, 2));
    if (op === Op.Load) return getRangeMetadata(code, value);
    if (op === Op.Freeze) return getOperandRange(0);
    if (op === Op.Phi) return this.#derivePhi(value);
    return op === Op.Call ? this.#deriveCall(value, bits, getOperandRange) : undefined;
  }

  /** LVI narrows an operand by the select's condition, as in `x < 16 ? x : 64`. */
  #deriveSelectOperand(select: Instruction, index: 1 | 2): Range | undefined {
    const code = this.#code;
    const value = code.operand(select, index);
    const range = this.getRangeAt(value, this.#cfg.getBlock(select));
    if (this.#precision === "sccp") return range;
    return this.conditions.narrowRangeByCondition(value, range, code.operand(select, 0), index === 1);
  }

  #derivePhi(phi: Instruction): Range | undefined {
    let range: Range | undefined = [];
    for (let index = 0; range && index < this.#code.getOperandCount(phi); index += 2)
      range = this.#joinRanges(range, this.#getIncomingRange(phi, index));
    return range?.length ? range : (this.#deriveRecurrence(phi) ?? this.#deriveCounter(phi));
  }

  #deriveRecurrence(phi: Instruction): Range | undefined {
    const [code, cfg] = [this.#code, this.#cfg];
    if (this.#precision !== "scev" || code.getOperandCount(phi) !== 4) return undefined;
    const header = cfg.getBlock(phi);
    const getSource = (index: number): number => cfg.getBlock(code.operand(phi, index + 1) as Instruction);
    const backEdge = [0, 2].find((index) => cfg.dominates(header, getSource(index)));
    if (backEdge === undefined) return undefined;
    const [start, next] = [this.#getIncomingRange(phi, 2 - backEdge), code.operand(phi, backEdge)];
    if (!start?.length || isConstant(next)) return undefined;
    const recurrence = { phi, start, next, latch: getSource(backEdge) };
    return computeRecurrenceRange(code, cfg, recurrence, (value) => this.getRangeAt(value, header));
  }

  /** Returns an empty range for an input that contributes no value, and undefined for a non-constant on a back edge. */
  #getIncomingRange(phi: Instruction, index: number): Range | undefined {
    const [code, cfg] = [this.#code, this.#cfg];
    const value = code.operand(phi, index);
    const [from, to] = [cfg.getBlock(code.operand(phi, index + 1) as Instruction), cfg.getBlock(phi)];
    if (!this.#edges.mayBeFeasible(from, to) || value === phi) return [];
    if (isConstant(value)) return isUndefOrPoison(code.context, value) ? [] : this.getRangeAt(value, from);
    if (cfg.isRetreating(from, to)) return undefined;
    return this.conditions.narrowRangeOnEdge(value, this.getRangeAt(value, from), from, to);
  }

  /** An increasing `nsw` induction variable is at least its start value. */
  #deriveCounter(phi: Instruction): Range | undefined {
    const code = this.#code;
    const recurrence = matchSimpleRecurrence(code, phi);
    if (!recurrence || (code.flags(recurrence.next) & Flag.NoSignedWrap) === 0) return undefined;
    const isIncreasing = (code.getIntegerValue(code.operand(recurrence.next, 1)) ?? -1) >= 0;
    const start = isIncreasing ? this.getRangeAt(recurrence.start, this.#cfg.getBlock(phi)) : undefined;
    return start && intersectRanges(makeFullRange(getBitWidth(code, phi)), [[getSignedMin(start), Infinity]]);
  }

  #deriveCall(
    call: Instruction,
    bits: number,
    getOperandRange: (index: number) => Range | undefined,
  ): Range | undefined {
    const code = this.#code;
    const family = getIntrinsicFamily(this.#module, code, call);
    if (family === "ctpop" || family === "ctlz" || family === "cttz") return [[0, bits]];
    if (family === "abs" && code.getIntegerValue(code.operand(call, 1)) !== 0)
      return [[0, getSignedMax(makeFullRange(bits))]];
    if (family === "umin") {
      const nonNegativeMaxima = [getOperandRange(0), getOperandRange(1)].flatMap((side) =>
        side && getSignedMin(side) >= 0 ? getSignedMax(side) : [],
      );
      return nonNegativeMaxima.length > 0 ? [[0, Math.min(...nonNegativeMaxima)]] : undefined;
    }
    if (family === "smin" || family === "smax") {
      const [left = makeFullRange(bits), right = makeFullRange(bits)] = [getOperandRange(0), getOperandRange(1)];
      const selectBound = family === "smin" ? Math.min : Math.max;
      return [
        [selectBound(getSignedMin(left), getSignedMin(right)), selectBound(getSignedMax(left), getSignedMax(right))],
      ];
    }
    const callee = getCalledFunction(this.#module, code, call);
    return getDeclaredRange(code.getCallSite(call).attributes.result) ?? getDeclaredRange(callee?.attributes.result);
  }

  /** isKnownNonZero: an alloca is non-null, and so is an inbounds GEP with a non-null base or a non-zero offset. */
  #derivePointer(value: Instruction): Range | undefined {
    const code = this.#code;
    const op = code.op(value);
    if (op !== Op.AddrSpaceCast && op !== Op.GetElementPtr) return undefined;
    const source = code.operand(value, 0);
    if (op === Op.AddrSpaceCast)
      return this.#precision !== "sccp" && !isConstant(source) && code.op(source) === Op.Alloca ? NOT_NULL : undefined;
    // Outside address space 0, null is a valid address.
    const isNullInvalid = code.context.types.getAddressSpace(code.type(value)) === 0;
    if ((code.flags(value) & (Flag.NoUnsignedWrap | (isNullInvalid ? Flag.InBounds : 0))) === 0) return undefined;
    const block = this.#cfg.getBlock(value);
    const hasOffset =
      Boolean(getConstantGepOffset(this.#module, code, value)) ||
      (code.getOperandCount(value) === 2 && isNonNull(this.getRangeAt(code.operand(value, 1), block)));
    return (hasOffset && this.#precision !== "sccp") || isNonNull(this.getRangeAt(source, block))
      ? NOT_NULL
      : undefined;
  }
}
