// The addresses of a module's globals and the values of its constants. Both are shared by all executions.
import { AddressSpace, type ConstantId, Flag, type Global, type Module, Op, type TypeId } from "@lto-sim/ir";
import {
  getMaxObjectSize,
  getSlotBase,
  getVariableAddress,
  getVariableSlotCount,
  toFlatAddress,
  toPointer,
} from "./address-space.ts";
import { evaluateOperation } from "./operations.ts";
import {
  buildValue,
  getLaneBits,
  hashString,
  mapLanes,
  type RuntimeValue,
  type Scalar,
  stopExecution,
} from "./values.ts";

export class ConstantEvaluator {
  readonly #module: Module;
  readonly #values = new Map<ConstantId, RuntimeValue>();
  readonly #globalsByAddress = new Map<number, Global>();

  constructor(module: Module) {
    this.#module = module;
  }

  /** Returns the global that starts at the flat `address`. */
  findGlobal(address: number): Global | undefined {
    return this.#globalsByAddress.get(address);
  }

  /** A declaration's type may be incomplete, so its size is unknown. */
  getGlobalSize(global: Global): number {
    if (global.kind !== "variable") return 0;
    const size = this.#module.layout.getAllocSize(global.valueType);
    return global.initializer === undefined || size === 0 ? Infinity : size;
  }

  evaluate(id: ConstantId): RuntimeValue {
    let value = this.#values.get(id);
    if (value === undefined) this.#values.set(id, (value = this.#computeValue(id)));
    return value;
  }

  /** Returns the byte at `offset` in the memory representation of `id`, or undefined for padding and `undef`. */
  readByte(id: ConstantId, offset: number): number | undefined {
    const { context, layout } = this.#module;
    const constant = context.constants.get(id);
    if (constant.kind === "data") return constant.bytes[offset];
    if (constant.kind === "null") return 0;
    if (constant.kind === "undef" || constant.kind === "poison") return undefined;
    if (constant.kind !== "aggregate") {
      const value = this.evaluate(id);
      const isInside = typeof value === "bigint" && offset < layout.getStoreSize(constant.type);
      const bits = isInside ? BigInt.asUintN(layout.getSizeInBits(constant.type), value) : undefined;
      return bits === undefined ? undefined : Number((bits >> BigInt(8 * offset)) & 0xffn);
    }
    const type = context.types.get(constant.type);
    const offsets = layout.getFieldOffsets(constant.type);
    const stride = "element" in type ? layout.getAllocSize(type.element) : 0;
    const index = stride > 0 ? Math.floor(offset / stride) : offsets.findLastIndex((start) => start <= offset);
    const member = constant.operands[index];
    return member === undefined ? undefined : this.readByte(member, offset - (offsets[index] ?? index * stride));
  }

  /** `getSize` returns the size of the object at a slot's base address. */
  evaluateGep(
    sourceType: TypeId,
    resultType: TypeId,
    flags: number,
    operands: readonly RuntimeValue[],
    getSize: (base: number) => number,
  ): RuntimeValue {
    const { context, layout } = this.#module;
    if (context.types.scalar(resultType) !== resultType)
      return mapLanes(
        operands,
        (...lanes) => this.evaluateGep(sourceType, context.types.scalar(resultType), flags, lanes, getSize) as Scalar,
      );
    const pointer = operands[0];
    let offset = 0n;
    let type = sourceType;
    for (let position = 1; position < operands.length; position++) {
      const index = operands[position];
      if (typeof index !== "bigint") return undefined;
      const fieldOffset = position > 1 ? layout.getFieldOffsets(type)[Number(index)] : undefined;
      if (position > 1) type = context.types.member(type, Number(index)) ?? type;
      if (index === 0n) continue;
      const step = fieldOffset === undefined ? index * BigInt(layout.getAllocSize(type)) : BigInt(fieldOffset);
      if (flags & Flag.NoUnsignedWrap && step < 0n) return undefined;
      offset += step;
    }
    if (offset === 0n || typeof pointer !== "bigint") return pointer;
    const addressSpace = context.types.getAddressSpace(resultType) ?? 0;
    const address = toFlatAddress(pointer, addressSpace);
    // InstCombine treats an access at any offset from null as undefined behavior.
    if (address === 0) return undefined;
    if (flags & Flag.InBounds) {
      const base = getSlotBase(address);
      const size = getSize(base);
      const position = address - base + Number(offset);
      if (size !== Infinity && (position < 0 || position > size)) return undefined;
    }
    return BigInt.asIntN(layout.getPointerBits(addressSpace), pointer + offset);
  }

  /** The slot depends on the name, so that a global keeps its address when a pass removes others. */
  #allocateAddress(global: Global): bigint {
    const { addressSpace, name } = global;
    const size = this.getGlobalSize(global);
    if (addressSpace === AddressSpace.Private || (size !== Infinity && size > getMaxObjectSize(addressSpace)))
      stopExecution("unsupported", `the variable ${name}`);
    const firstSlot = hashString(name);
    for (let slot = firstSlot; slot < firstSlot + getVariableSlotCount(addressSpace); slot++) {
      const address = getVariableAddress(addressSpace, slot);
      if (this.#globalsByAddress.getOrInsert(address, global) === global) return toPointer(address, addressSpace);
    }
    return stopExecution("unsupported", `too many variables in address space ${addressSpace}`);
  }

  #computeValue(id: ConstantId): RuntimeValue {
    const module = this.#module;
    const { constants } = module.context;
    const constant = constants.get(id);
    switch (constant.kind) {
      case "integer":
        return BigInt(constant.value);
      case "float": {
        const bits = constant.words.reduceRight((high, word) => (high << 32n) | BigInt(word), 0n);
        return BigInt.asIntN(getLaneBits(module, constant.type), bits);
      }
      case "null":
        return buildValue(module, constant.type, () => 0n);
      case "aggregate":
        return constant.operands.map((operand) => this.evaluate(operand));
      case "data":
        return buildValue(module, constant.type, (type, offset) => {
          const bytes = constant.bytes.subarray(offset, offset + module.layout.getStoreSize(type));
          const bits = bytes.reduceRight((high, byte) => (high << 8n) | BigInt(byte), 0n);
          return BigInt.asIntN(getLaneBits(module, type), bits);
        });
      case "global": {
        const global = module.get(constant.symbol);
        if (global?.kind === "alias") return this.evaluate(global.target);
        return global && global.kind !== "ifunc" ? this.#allocateAddress(global) : undefined;
      }
      case "expression": {
        const { op, auxType, type, flags, operands } = constant;
        const values = operands.map((operand) => this.evaluate(operand));
        if (op === Op.GetElementPtr) return this.evaluateGep(auxType, type, flags, values, () => Infinity);
        return evaluateOperation(
          module,
          { ...constant, sourceType: constants.getType(operands[0] as ConstantId) },
          values,
        );
      }
      default:
        return undefined;
    }
  }
}
