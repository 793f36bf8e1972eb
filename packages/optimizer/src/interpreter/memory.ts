// The memory of one execution. It is sparse, and unknown content is requested from the environment when first loaded.
import {
  AddressSpace,
  type Body,
  type ConstantId,
  type Instruction,
  isLocal,
  type Module,
  type TypeId,
} from "@lto-sim/ir";
import {
  getMaxObjectSize,
  getSlotBase,
  getVariableAddress,
  getVariableSlotCount,
  toFlatAddress,
  toPointer,
} from "./address-space.ts";
import type { ConstantEvaluator } from "./constants.ts";
import type { CallFrame, Environment, MemoryAccess, MemoryCell, MemoryObject } from "./environment.ts";
import {
  buildValue,
  decodeBytes,
  encodeBytes,
  getElement,
  getMembers,
  isComposite,
  requireDefined,
  type RuntimeValue,
  type Scalar,
  stopExecution,
} from "./values.ts";

const SUB_BYTE_ELEMENTS = "a vector whose elements are not whole bytes";

export const isLds = ({ global }: MemoryObject): boolean => global?.addressSpace === AddressSpace.Local;

/** Returns the initializer if an optimizer may rely on it. LDS has none, and the host may write an exported variable. */
function getKnownInitializer(object: MemoryObject): ConstantId | undefined {
  const { global } = object;
  if (global?.kind !== "variable" || global.externallyInitialized || isLds(object)) return undefined;
  return global.constant || isLocal(global) ? global.initializer : undefined;
}

/** Supplies the `size` bytes of the initial content of `object` at `offset`, except those that it already has. */
export function setInputBytes({ inputBytes }: MemoryObject, offset: number, size: number, bits: bigint): void {
  const bytes: number[] = [];
  encodeBytes(bytes, 0, size, bits);
  for (let index = 0; index < size; index++) inputBytes.getOrInsert(offset + index, bytes[index] as number);
}

export class Memory {
  /** By base address. */
  readonly objects = new Map<number, MemoryObject>();
  readonly #module: Module;
  readonly #constants: ConstantEvaluator;
  readonly #environment: Environment;
  /** The number of live stack objects. */
  stackDepth = 0;

  constructor(module: Module, constants: ConstantEvaluator, environment: Environment) {
    this.#module = module;
    this.#constants = constants;
    this.#environment = environment;
  }

  getObject(base: number): MemoryObject {
    const existing = this.objects.get(base);
    if (existing) return existing;
    const global = this.#constants.findGlobal(base);
    return global
      ? this.#addObject("global", global.name, base, this.#constants.getGlobalSize(global), global)
      : this.#addObject("external", String(base), base, Infinity);
  }

  readonly getObjectSize = (base: number): number => this.getObject(base).size;

  /** Executes the instruction `alloca`. */
  allocateVariable(body: Body, alloca: Instruction, elementCount: RuntimeValue): bigint {
    const { context, layout } = this.#module;
    const count = Number(BigInt.asUintN(32, requireDefined(elementCount, "an element count")));
    const addressSpace = context.types.getAddressSpace(body.type(alloca)) ?? 0;
    return this.allocateStack(count * layout.getAllocSize(body.getAuxType(alloca)), addressSpace);
  }

  allocateStack(size: number, addressSpace: number): bigint {
    const { Private } = AddressSpace;
    if (size > getMaxObjectSize(Private) || this.stackDepth >= getVariableSlotCount(Private))
      stopExecution("unsupported", "stack overflow");
    return toPointer(
      this.#addObject("stack", "", getVariableAddress(Private, this.stackDepth++), size).base,
      addressSpace,
    );
  }

  /** Checks an access of `size` bytes through `pointer`, whose type is `pointerType`. */
  resolveAccess(pointer: RuntimeValue, pointerType: TypeId, size: number): MemoryAccess {
    const addressSpace = this.#module.context.types.getAddressSpace(pointerType) ?? 0;
    const address = toFlatAddress(requireDefined(pointer, "an address"), addressSpace);
    if (address <= 0 || !Number.isSafeInteger(address)) stopExecution("undefined-behavior", "invalid address");
    const object = this.getObject(getSlotBase(address));
    const offset = address - object.base;
    if (object.kind !== "external" && (offset < 0 || offset + size > object.size))
      stopExecution("undefined-behavior", "out-of-bounds access");
    return { object, offset, size };
  }

  load(frame: CallFrame, access: MemoryAccess, type: TypeId): RuntimeValue {
    this.#environment.onRead?.(frame, access);
    if (this.#isScalar(type)) return this.#loadScalar(frame, access.object, access.offset, type);
    return buildValue(this.#module, type, (scalarType, offset) =>
      this.#loadScalar(frame, access.object, access.offset + offset, scalarType),
    );
  }

  store(frame: CallFrame, access: MemoryAccess, type: TypeId, value: RuntimeValue): void {
    const cells: MemoryCell[] = [];
    this.#serializeValue(cells, 0, type, value);
    this.writeCells(frame, access, cells, isComposite(value) ? undefined : value);
  }

  /** Returns the result of a load of `type`, `offset` bytes into a store of `value`, whose type is `storedType`. */
  reinterpretValue(value: RuntimeValue, storedType: TypeId, offset: number, type: TypeId): RuntimeValue {
    const cells: MemoryCell[] = [];
    this.#serializeValue(cells, 0, storedType, value);
    return buildValue(this.#module, type, (scalarType, start) =>
      decodeBytes(cells, offset + start, this.#module.layout.getSizeInBits(scalarType)),
    );
  }

  /** Reads bytes for a `memcpy`. Unknown external bytes stay unchosen, since their type is not yet known. */
  readCells(frame: CallFrame, access: MemoryAccess): MemoryCell[] {
    const { object, offset, size } = access;
    const { types } = this.#module.context;
    this.#environment.onRead?.(frame, access);
    return Array.from({ length: size }, (_, index) => {
      const cell = this.#peekCell(object, offset + index);
      if (typeof cell !== "object" || cell.object.kind === "external") return cell;
      const isWord = cell.offset % 4 === 0 && index + 4 <= size;
      return this.#resolveCell(frame, cell, isWord ? 4 : 1, isWord ? types.i32 : types.i8);
    });
  }

  writeCells(frame: CallFrame, access: MemoryAccess, cells: readonly MemoryCell[], value?: bigint): void {
    const { object, offset } = access;
    if (object.global?.kind === "variable" && object.global.constant)
      stopExecution("undefined-behavior", "store to a constant");
    let isChanged = false;
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index];
      isChanged ||= cell !== undefined && cell !== this.#peekCell(object, offset + index);
      object.writtenBytes.set(offset + index, cell);
    }
    if (isChanged) this.#environment.onWrite?.(frame, access, value);
  }

  /** A barrier or fence. */
  synchronize(isWrittenByOthers: (object: MemoryObject) => boolean = () => true): void {
    this.#environment.onSynchronize?.(this.objects.values());
    if (!this.#environment.sharesLds) return;
    for (const object of this.objects.values()) {
      if (!isLds(object) || !isWrittenByOthers(object)) continue;
      object.writtenBytes.clear();
      object.inputBytes.clear();
    }
  }

  /** Returns the current value of one byte. */
  readByte(frame: CallFrame, object: MemoryObject, offset: number): number | undefined {
    return this.#resolveCell(frame, this.#peekCell(object, offset), 1, this.#module.context.types.i8);
  }

  #isScalar(type: TypeId): boolean {
    const { kind } = this.#module.context.types.get(type);
    return kind === "integer" || kind === "float" || kind === "pointer";
  }

  #serializeValue(cells: MemoryCell[], offset: number, type: TypeId, value: RuntimeValue): void {
    const { context, layout } = this.#module;
    if (!Number.isInteger(offset)) stopExecution("unsupported", SUB_BYTE_ELEMENTS);
    const members = getMembers(context.types, layout, type);
    if (members) {
      for (const [index, member] of members.entries())
        this.#serializeValue(cells, offset + member.offset, member.type, getElement(value, index));
      return;
    }
    const bitCount = layout.getSizeInBits(type);
    const size = (bitCount + 7) >> 3;
    if (typeof value === "bigint")
      encodeBytes(cells, offset, size, bitCount % 8 === 0 ? value : BigInt.asUintN(bitCount, value));
    else for (let index = 0; index < size; index++) cells[offset + index] = undefined;
  }

  #addObject(kind: MemoryObject["kind"], name: string, base: number, size: number, global?: MemoryObject["global"]) {
    const object: MemoryObject = {
      kind,
      global,
      name,
      key: global ? String(base) : name,
      base,
      size,
      writtenBytes: new Map(),
      inputBytes: new Map(),
      supplyInput: undefined,
    };
    this.objects.set(base, object);
    return object;
  }

  #peekCell(object: MemoryObject, offset: number): MemoryCell {
    const { writtenBytes } = object;
    if (object.kind === "stack" || writtenBytes.has(offset)) return writtenBytes.get(offset);
    const input = object.inputBytes.get(offset);
    if (input !== undefined) return input;
    const initializer = getKnownInitializer(object);
    return initializer === undefined ? { object, offset } : this.#constants.readByte(initializer, offset);
  }

  /** If `cell` is an unchosen input, chooses it together with the next `size - 1` bytes. */
  #resolveCell(frame: CallFrame, cell: MemoryCell, size: number, type: TypeId): number | undefined {
    if (typeof cell !== "object") return cell;
    const { object, offset } = cell;
    object.supplyInput?.(offset);
    if (!object.inputBytes.has(offset)) {
      const bits = this.#environment.readInput({ object, offset, size }, type, frame);
      if (bits === undefined) return undefined;
      setInputBytes(object, offset, size, bits);
    }
    return object.inputBytes.get(offset);
  }

  #loadScalar(frame: CallFrame, object: MemoryObject, offset: number, type: TypeId): Scalar {
    if (!Number.isInteger(offset)) stopExecution("unsupported", SUB_BYTE_ELEMENTS);
    const bitCount = this.#module.layout.getSizeInBits(type);
    const size = (bitCount + 7) >> 3;
    const bytes: MemoryCell[] = [];
    for (let index = 0; index < size; index++) {
      let cell = this.#peekCell(object, offset + index);
      if (typeof cell === "object") cell = this.#resolveCell(frame, cell, size - index, type);
      if (cell === undefined) return undefined;
      bytes.push(cell);
    }
    return decodeBytes(bytes, 0, bitCount);
  }
}
