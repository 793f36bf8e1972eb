// Decomposes pointers into base and offset for alias queries, as BasicAA's DecomposeGEPExpression does.
import {
  type ConstantId,
  type Instruction,
  type InstructionView,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { computeIndexedOffset, getConstantAddress } from "./constant-folding-loads.ts";

export interface DecomposedPointer {
  /** The pointer with casts and constant offsets stripped. */
  readonly base: Value;
  readonly offset: number;
  /** getUnderlyingObject: the pointer with variable offsets stripped too. */
  readonly object: Value;
}

export function hasConstantIndices(code: InstructionView, gep: Instruction): boolean {
  for (let index = code.getOperandCount(gep) - 1; index > 0; index--) {
    if (!isConstant(code.operand(gep, index))) return false;
  }
  return true;
}

/** Returns the byte offset of `gep`, if all its indices are constant integers. */
export function getConstantGepOffset(module: Module, code: InstructionView, gep: Instruction): number | undefined {
  if (!hasConstantIndices(code, gep)) return undefined;
  const source = code.getAuxType(gep);
  if (source === module.context.types.i8 && code.getOperandCount(gep) === 2)
    return code.getIntegerValue(code.operand(gep, 1));
  return computeIndexedOffset(module, source, code.getOperands(gep).slice(1) as ConstantId[]);
}

export function isGepOrPointerCast(op: Op): boolean {
  return op === Op.GetElementPtr || op === Op.AddrSpaceCast || op === Op.BitCast;
}

/** Decomposes the pointers of one function and caches the results. */
export class PointerAnalysis {
  readonly #module: Module;
  readonly #code: InstructionView;
  readonly #cache = new Map<Value, DecomposedPointer>();

  constructor(module: Module, code: InstructionView) {
    this.#module = module;
    this.#code = code;
  }

  decomposePointer(pointer: Value): DecomposedPointer {
    return this.#cache.get(pointer) ?? this.#computeDecomposition(pointer);
  }

  isAlloca(object: Value): object is Instruction {
    return !isConstant(object) && this.#code.op(object) === Op.Alloca;
  }

  #computeDecomposition(pointer: Value): DecomposedPointer {
    const code = this.#code;
    const steps: Instruction[] = [];
    let root = pointer;
    let decomposed: DecomposedPointer | undefined;
    // An instruction in unreachable code may use its own result, so the walk is bounded.
    while (!decomposed && !isConstant(root) && isGepOrPointerCast(code.op(root)) && steps.length < code.size) {
      steps.push(root);
      root = code.operand(root, 0);
      decomposed = this.#cache.get(root);
    }
    if (!decomposed) {
      decomposed = isConstant(root) ? this.#decomposeConstant(root) : { base: root, offset: 0, object: root };
      this.#cache.set(root, decomposed);
    }
    for (let step = steps.pop(); step !== undefined; step = steps.pop()) {
      const bytes = code.op(step) === Op.GetElementPtr ? getConstantGepOffset(this.#module, code, step) : 0;
      const from: DecomposedPointer = decomposed;
      const { object } = from;
      decomposed =
        bytes === undefined
          ? { base: step, offset: 0, object }
          : { base: from.base, offset: from.offset + bytes, object };
      this.#cache.set(step, decomposed);
    }
    return decomposed;
  }

  #decomposeConstant(pointer: ConstantId): DecomposedPointer {
    const address = getConstantAddress(this.#module, pointer);
    const global = address && this.#module.get(address.symbol);
    const base = global ? this.#module.getAddress(global) : pointer;
    return { base, offset: address?.offset ?? 0, object: base };
  }
}

/** Whether `left` and `right` have the same operation, types and operands. */
export function areIdentical(code: InstructionView, left: Instruction, right: Instruction): boolean {
  const count = code.getOperandCount(left);
  const haveSameShape =
    code.op(left) === code.op(right) &&
    code.type(left) === code.type(right) &&
    code.getAuxType(left) === code.getAuxType(right) &&
    (code.op(left) === Op.Call || code.detail(left) === code.detail(right)) &&
    count === code.getOperandCount(right);
  if (!haveSameShape) return false;
  for (let index = 0; index < count; index++)
    if (code.operand(left, index) !== code.operand(right, index)) return false;
  return true;
}
