// SITargetLowering::isLegalAddressingMode: a getelementptr is free if it folds into a memory instruction.

import {
  AddressSpace,
  type Body,
  type DataLayout,
  type Instruction,
  type Module,
  type TypeId,
  type TypeTable,
  type Value,
} from "@lto-sim/ir";
import { getAccessType, getSplatInteger, GlobalPointerCache, type UsersCache } from "./patterns.ts";
import type { Subtarget } from "./subtarget.ts";

/** The range of an instruction's immediate offset, and whether it also supports an unscaled index. */
interface OffsetRange {
  readonly minOffset: number;
  readonly maxOffset: number;
  readonly supportsIndex: boolean;
}

/** The offset ranges of one address space. They differ only if it uses scalar loads, which require whole words. */
interface AddressingMode {
  readonly words: OffsetRange;
  readonly narrow: OffsetRange;
  readonly unaligned: OffsetRange;
  /** True if pointers are 32 bits wide. */
  readonly wraps: boolean;
}

const createUnsignedRange = (bits: number, supportsIndex: boolean): OffsetRange => ({
  minOffset: 0,
  maxOffset: 2 ** bits - 1,
  supportsIndex,
});

function createSignedRange(bits: number, supportsIndex: boolean, mayBeNegative: boolean): OffsetRange {
  const half = 2 ** (bits - 1);
  return { minOffset: mayBeNegative ? -half : 0, maxOffset: half - 1, supportsIndex };
}

function getFlatOffsetRange({ generation, flatOffsetBug }: Subtarget, space: number): OffsetRange {
  if (generation < 9 || (space === AddressSpace.Flat && flatOffsetBug)) return createUnsignedRange(0, false);
  const mayBeNegative =
    space === AddressSpace.Flat ? generation >= 12 : space !== AddressSpace.Private || generation > 9;
  return createSignedRange(generation >= 12 ? 24 : generation === 10 ? 12 : 13, false, mayBeNegative);
}

const getBufferOffsetRange = ({ generation }: Subtarget): OffsetRange =>
  createUnsignedRange(generation >= 12 ? 23 : 12, true);

function getVectorOffsetRange(subtarget: Subtarget, space: number): OffsetRange {
  const { generation, flatScratch } = subtarget;
  if (space === AddressSpace.Local || (space === AddressSpace.Region && generation < 12))
    return createUnsignedRange(16, true);
  const usesBuffer = space === AddressSpace.Private ? !flatScratch : space !== AddressSpace.Flat && generation === 6;
  return usesBuffer ? getBufferOffsetRange(subtarget) : getFlatOffsetRange(subtarget, space);
}

function getScalarOffsetRange({ generation, behaviours }: Subtarget, space: number): OffsetRange {
  if (generation < 9) return createUnsignedRange(generation === 6 ? 10 : generation === 7 ? 34 : 20, true);
  const isConstant = space === AddressSpace.Constant || space === AddressSpace.Constant32;
  return createSignedRange(generation >= 12 ? 24 : 21, true, !(isConstant && behaviours.costsNegativeScalarOffsets));
}

function getAddressingMode(subtarget: Subtarget, space: number, wraps: boolean): AddressingMode {
  const vector = getVectorOffsetRange(subtarget, space);
  if (space < AddressSpace.Constant || space === AddressSpace.Private || space > AddressSpace.LastBuffer) {
    return { words: vector, narrow: vector, unaligned: vector, wraps };
  }
  const words = getScalarOffsetRange(subtarget, space);
  return {
    words,
    narrow: subtarget.generation < 12 ? vector : words,
    unaligned: getBufferOffsetRange(subtarget),
    wraps,
  };
}

function isLegalOffset({ minOffset, maxOffset, supportsIndex }: OffsetRange, offset: number, scale: number): boolean {
  return offset >= minOffset && offset <= maxOffset && (scale === 0 || (scale === 1 && supportsIndex));
}

/** The layout data needed to index into one type. */
interface IndexedType {
  readonly size: number;
  /** Field offsets; undefined unless the type is a struct. */
  readonly offsets: readonly number[] | undefined;
  readonly members: readonly TypeId[];
}

/** getGEPCost. */
export class GepCostModel {
  readonly #subtarget: Subtarget;
  readonly #types: TypeTable;
  readonly #layout: DataLayout;
  readonly #users: UsersCache;
  readonly #globalPointers = new GlobalPointerCache();
  /** Indexed by pointer type. */
  readonly #modes: AddressingMode[] = [];
  readonly #indexedTypes: IndexedType[] = [];

  constructor(subtarget: Subtarget, module: Module, users: UsersCache) {
    this.#subtarget = subtarget;
    this.#types = module.context.types;
    this.#layout = module.layout;
    this.#users = users;
  }

  /** The operands of `address` are `body.operands` from index `first` to `end`, exclusive. */
  getGepCost(module: Module, body: Body, address: Instruction, first: number, end: number): number {
    const { operands } = body;
    let type = body.getAuxType(address);
    let indexedType = this.#indexedTypes[type] ?? this.#addIndexedType(type);
    let offset = 0;
    let scale = 0;
    for (let slot = first + 1; slot < end; slot++) {
      const index = getSplatInteger(body, operands[slot] as Value);
      const fields = slot > first + 1 ? indexedType.offsets : undefined;
      if (slot > first + 1) {
        type = indexedType.members[fields ? (index ?? 0) : 0] ?? this.#types.void;
        indexedType = this.#indexedTypes[type] ?? this.#addIndexedType(type);
      }
      if (fields) offset += fields[index ?? 0] ?? 0;
      else if (index !== undefined) offset += index * indexedType.size;
      else if (scale !== 0 || indexedType.size > 1) return 1;
      else scale = indexedType.size;
    }
    const pointerType = body.type(address);
    const mode = this.#modes[pointerType] ?? this.#addMode(pointerType);
    if (mode.wraps) offset |= 0;
    const isAligned = (offset & 3) === 0;
    let isLegal = isLegalOffset(isAligned ? mode.words : mode.unaligned, offset, scale);
    if (isAligned && mode.narrow !== mode.words && isLegalOffset(mode.narrow, offset, scale) !== isLegal) {
      const accessed = getAccessType(body, this.#users.getUsers(body).getSingleUser(address)) ?? type;
      if (this.#layout.getStoreSize(accessed) < 4) isLegal = !isLegal;
    }
    return isLegal && !this.#globalPointers.has(module, body, operands[first] as Value) ? 0 : 1;
  }

  #addMode(pointerType: TypeId): AddressingMode {
    const space = this.#types.getAddressSpace(pointerType) ?? 0;
    return (this.#modes[pointerType] = getAddressingMode(
      this.#subtarget,
      space,
      this.#layout.getPointerBits(space) === 32,
    ));
  }

  #addIndexedType(id: TypeId): IndexedType {
    const type = this.#types.get(id);
    return (this.#indexedTypes[id] = {
      size: this.#layout.getAllocSize(id),
      offsets: type.kind === "struct" ? this.#layout.getFieldOffsets(id) : undefined,
      members: type.kind === "struct" ? type.elements : [this.#types.member(id, 0) ?? this.#types.void],
    });
  }
}
