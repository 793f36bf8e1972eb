// Reinterprets the bytes of a scalar or vector value, as SROA's convertValue and GVN's VNCoercion do.
import { type BodyEditor, type Instruction, type Module, Op, type TypeId, type Value } from "@lto-sim/ir";
import { makeInteger } from "../analysis/constant-arithmetic.ts";

export function isAggregateType({ context }: Module, type: TypeId): boolean {
  const { kind } = context.types.get(type);
  return kind === "struct" || kind === "array";
}

/** DataLayout::typeSizeEqualsStoreSize: false for a type such as `i1`, whose store leaves bits unspecified. */
export function isByteSized({ layout }: Module, type: TypeId): boolean {
  return layout.getSizeInBits(type) === 8 * layout.getStoreSize(type);
}

/** Inserts its instructions before `position`. No type may be an aggregate. */
export class ValueCoercer {
  readonly #module: Module;
  readonly #editor: BodyEditor;
  readonly #position: Instruction;

  constructor(module: Module, editor: BodyEditor, position: Instruction) {
    this.#module = module;
    this.#editor = editor;
    this.#position = position;
  }

  /** Returns the value of `type` at the byte `offset` of `whole`. */
  extractValue(whole: Value, offset: number, type: TypeId): Value {
    const { layout } = this.#module;
    if (layout.getStoreSize(type) === layout.getStoreSize(this.#editor.getValueType(whole)))
      return this.convertValue(whole, type);
    const shifted = this.#emitBinary(Op.LShr, this.#convertToInteger(whole), BigInt(8 * offset));
    return this.convertValue(shifted, type);
  }

  /** Returns `whole` with `part` at the byte `offset`. */
  insertValue(whole: Value, offset: number, part: Value): Value {
    const bits = this.#convertToInteger(whole);
    const type = this.#editor.getValueType(bits);
    const [shift, width] = [8 * offset, 8 * this.#module.layout.getStoreSize(this.#editor.getValueType(part))];
    const kept = this.#emitBinary(Op.And, bits, ~(((1n << BigInt(width)) - 1n) << BigInt(shift)));
    const shifted = this.#emitBinary(Op.Shl, this.convertValue(part, type), BigInt(shift));
    const merged = this.#editor.insertBefore(this.#position, { op: Op.Or, type, operands: [kept, shifted] });
    return this.convertValue(merged, this.#editor.getValueType(whole));
  }

  /** Casts `value` to `type` through an integer, which is truncated or zero-extended if the sizes differ. */
  convertValue(value: Value, type: TypeId): Value {
    const { context, layout } = this.#module;
    const from = this.#editor.getValueType(value);
    if (from === type) return value;
    const growth = layout.getSizeInBits(type) - layout.getSizeInBits(from);
    if (growth === 0 && !this.#isPointer(from) && !this.#isPointer(type))
      return this.#emitCast(Op.BitCast, value, type);
    const integerType = context.types.integer(layout.getSizeInBits(type));
    const resized = this.#emitCast(growth > 0 ? Op.ZExt : Op.Trunc, this.#convertToInteger(value), integerType);
    if (!this.#isPointer(type)) return this.#emitCast(Op.BitCast, resized, type);
    return this.#emitCast(Op.IntToPtr, this.#emitCast(Op.BitCast, resized, this.#getIntPtrType(type)), type);
  }

  #convertToInteger(value: Value): Value {
    const type = this.#editor.getValueType(value);
    const bits = this.#isPointer(type) ? this.#emitCast(Op.PtrToInt, value, this.#getIntPtrType(type)) : value;
    return this.#emitCast(
      Op.BitCast,
      bits,
      this.#module.context.types.integer(this.#module.layout.getSizeInBits(type)),
    );
  }

  /** True also for a vector of pointers. */
  #isPointer(type: TypeId): boolean {
    const { types } = this.#module.context;
    return types.get(types.scalar(type)).kind === "pointer";
  }

  /** DataLayout::getIntPtrType */
  #getIntPtrType(pointerType: TypeId): TypeId {
    const {
      context: { types },
      layout,
    } = this.#module;
    const element = types.integer(layout.getSizeInBits(types.scalar(pointerType)));
    const type = types.get(pointerType);
    return type.kind === "vector" ? types.vector(element, type.length) : element;
  }

  #emitCast(op: Op, value: Value, type: TypeId): Value {
    if (this.#editor.getValueType(value) === type) return value;
    return this.#editor.insertBefore(this.#position, { op, type, operands: [value] });
  }

  #emitBinary(op: Op, left: Value, right: bigint): Value {
    const type = this.#editor.getValueType(left);
    const operands = [left, makeInteger(this.#module.context, type, right)];
    return this.#editor.insertBefore(this.#position, { op, type, operands });
  }
}
