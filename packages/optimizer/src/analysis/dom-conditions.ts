// Constraints on values from dominating branches and assumptions.
import { type Instruction, type InstructionView, IntegerPredicate, isConstant, Op, type Value } from "@lto-sim/ir";
import type { ControlFlowGraph } from "./cfg.ts";
import { getInversePredicate } from "./constant-arithmetic.ts";
import { intersectRanges, makeExactICmpRegion, type Range } from "./constant-range.ts";

/** `value predicate bound` holds in the blocks that `block` dominates. */
interface Constraint {
  readonly block: number;
  readonly predicate: number;
  readonly bound: number;
}

/** Older constraints on a value are evicted, which keeps a long chain of comparisons linear. */
export const MAX_CONSTRAINTS = 12;
const MAX_CONDITION_DEPTH = 4;
const POINTER_BITS = 64;

/** A pointer is tracked as an integer that is either zero or non-zero. */
export const NOT_NULL = makeExactICmpRegion(IntegerPredicate.ne, 0, POINTER_BITS);

export const isNonNull = (range: Range | undefined): boolean =>
  range !== undefined && range.length > 0 && range.every(([low, high]) => low > 0 || high < 0);

export function getBitWidth(code: InstructionView, value: Value): number {
  return code.context.types.getScalarBits(code.getValueType(value)) || POINTER_BITS;
}

/** Returns the right operand of `comparison` if it is an integer constant, or 0 if it is null. */
export function getComparedConstant(code: InstructionView, comparison: Instruction): number | undefined {
  const right = code.operand(comparison, 1);
  if (!isConstant(right)) return undefined;
  return code.getIntegerValue(right) ?? (code.context.constants.get(right).kind === "null" ? 0 : undefined);
}

export class DomConditions {
  readonly #code: InstructionView;
  readonly #cfg: ControlFlowGraph;
  readonly #constraints = new Map<Value, Constraint[]>();
  /** Indexed by value. A flag array, because every operand is looked up. */
  readonly #isConstrained: Uint8Array;

  constructor(code: InstructionView, cfg: ControlFlowGraph) {
    this.#code = code;
    this.#cfg = cfg;
    this.#isConstrained = new Uint8Array(code.size);
  }

  isConstrained(value: Instruction): boolean {
    return this.#isConstrained[value] === 1;
  }

  /** Returns the constant that `value` is known to equal in `block`. */
  getKnownConstant(value: Instruction, block: number): number | undefined {
    for (const { block: from, predicate, bound } of this.#constraints.get(value) ?? []) {
      if (predicate === IntegerPredicate.eq && this.#cfg.dominates(from, block)) return bound;
    }
    return undefined;
  }

  narrowRange(value: Instruction, range: Range | undefined, block: number): Range | undefined {
    if (!this.isConstrained(value)) return range;
    for (const { block: from, predicate, bound } of this.#constraints.get(value) ?? []) {
      if (this.#cfg.dominates(from, block)) range = this.#intersectWithPredicate(value, range, predicate, bound);
    }
    return range;
  }

  /** Narrows `range` by the branch condition on the edge from block `from` to block `to`. */
  narrowRangeOnEdge(value: Value, range: Range | undefined, from: number, to: number): Range | undefined {
    const code = this.#code;
    const branch = this.#cfg.terminator(from);
    if (code.op(branch) !== Op.Br || code.getOperandCount(branch) !== 3) return range;
    const isTrueEdge = code.operand(branch, 1) === this.#cfg.label(to);
    return this.narrowRangeByCondition(value, range, code.operand(branch, 0), isTrueEdge);
  }

  /** Narrows `range`, given that `condition` equals `outcome`. */
  narrowRangeByCondition(
    value: Value,
    range: Range | undefined,
    condition: Value,
    outcome: boolean,
  ): Range | undefined {
    const code = this.#code;
    if (isConstant(condition) || code.op(condition) !== Op.ICmp || code.operand(condition, 0) !== value) return range;
    const bound = getComparedConstant(code, condition);
    if (bound === undefined) return range;
    return this.#intersectWithPredicate(
      value,
      range,
      outcome ? code.detail(condition) : getInversePredicate(code.detail(condition)),
      bound,
    );
  }

  addConstraint(value: Value, block: number, predicate: number, bound: number): void {
    if (isConstant(value)) return;
    this.#isConstrained[value] = 1;
    const constraints = this.#constraints.getOrInsertComputed(value, () => []);
    if (constraints.push({ block, predicate, bound }) > MAX_CONSTRAINTS) constraints.shift();
  }

  /** Records that `condition` equals `outcome` in all blocks that `block` dominates. */
  assumeCondition(condition: Value, outcome: boolean, block: number, depth = MAX_CONDITION_DEPTH): void {
    if (isConstant(condition) || depth === 0) return;
    const code = this.#code;
    this.addConstraint(condition, block, IntegerPredicate.eq, outcome ? -1 : 0);
    if (code.op(condition) === Op.ICmp) {
      const bound = getComparedConstant(code, condition);
      const predicate = outcome ? code.detail(condition) : getInversePredicate(code.detail(condition));
      if (bound !== undefined) this.addConstraint(code.operand(condition, 0), block, predicate, bound);
    } else
      for (const part of this.#getImpliedOperands(condition, outcome))
        this.assumeCondition(part, outcome, block, depth - 1);
  }

  #intersectWithPredicate(value: Value, range: Range | undefined, predicate: number, bound: number): Range {
    const allowed = makeExactICmpRegion(predicate, bound, getBitWidth(this.#code, value));
    return range ? intersectRanges(range, allowed) : allowed;
  }

  /** Returns both operands of a true `and` or a false `or`, including their `select` forms. */
  #getImpliedOperands(condition: Instruction, outcome: boolean): Value[] {
    const code = this.#code;
    if (code.op(condition) === (outcome ? Op.And : Op.Or)) return code.getOperands(condition);
    if (code.op(condition) !== Op.Select) return [];
    const isLogical = code.getIntegerValue(code.operand(condition, outcome ? 2 : 1)) === (outcome ? 0 : -1);
    return isLogical ? [code.operand(condition, 0), code.operand(condition, outcome ? 1 : 2)] : [];
  }
}
