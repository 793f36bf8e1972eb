import { getElement, InputError } from "../support/errors.ts";
import type { TypeId } from "./ids.ts";
import { FLOAT_BITS, type TypeTable } from "./types.ts";

export function alignTo(size: number, alignment: number): number {
  return Math.ceil(size / alignment) * alignment;
}

export function roundUpToPowerOfTwo(value: number): number {
  return value <= 1 ? 1 : 2 ** Math.ceil(Math.log2(value));
}

/** In bytes. */
interface Alignments {
  readonly abi: number;
  readonly preferred: number;
}

interface PointerSpec extends Alignments {
  readonly bits: number;
  readonly indexBits: number;
}

interface TypeLayout extends Alignments {
  readonly bits: number;
  readonly offsets?: readonly number[];
}

/** LLVM's defaults for the specifications that a layout string omits. */
const DEFAULTS = "i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64-p:64:64";

/** Sizes and alignments of types, in bytes unless the name says bits. */
export class DataLayout {
  allocaAddressSpace = 0;
  globalsAddressSpace = 0;
  programAddressSpace = 0;
  readonly #types: TypeTable;
  readonly #scalars = {
    i: new Map<number, Alignments>(),
    f: new Map<number, Alignments>(),
    v: new Map<number, Alignments>(),
  };
  readonly #pointers = new Map<number, PointerSpec>();
  #aggregateAlignments: Alignments = { abi: 1, preferred: 1 };
  readonly #layouts: (TypeLayout | undefined)[] = [];

  constructor(types: TypeTable, text: string, file?: string) {
    this.#types = types;
    for (const part of `${DEFAULTS}-${text}`.split("-")) {
      if (!this.#parseSpecification(part)) throw new InputError(`malformed "${part}" in the data layout`, file);
    }
  }

  getSizeInBits(type: TypeId): number {
    return this.#getTypeLayout(type).bits;
  }

  getStoreSize(type: TypeId): number {
    return Math.ceil(this.getSizeInBits(type) / 8);
  }

  /** The size including tail padding, which is the stride between array elements. */
  getAllocSize(type: TypeId): number {
    return alignTo(this.getStoreSize(type), this.getAbiAlignment(type));
  }

  getAbiAlignment(type: TypeId): number {
    return this.#getTypeLayout(type).abi;
  }

  getPreferredAlignment(type: TypeId): number {
    return this.#getTypeLayout(type).preferred;
  }

  getFieldOffsets(struct: TypeId): readonly number[] {
    return this.#getTypeLayout(struct).offsets ?? [];
  }

  getPointerBits(addressSpace: number): number {
    return this.#getPointerSpec(addressSpace).bits;
  }

  getIndexBits(addressSpace: number): number {
    return this.#getPointerSpec(addressSpace).indexBits;
  }

  /** DataLayout::getPreferredAlign, for a variable of `type` without an explicit alignment. */
  getPreferredVariableAlignment(type: TypeId): number {
    const { preferred, bits } = this.#getTypeLayout(type);
    return bits > 128 ? Math.max(preferred, 16) : preferred;
  }

  /** Returns false if LLVM would reject `part`. Specifications that affect no size, such as mangling, are ignored. */
  #parseSpecification(part: string): boolean {
    const letter = part.charAt(0);
    if (!/^[ifvapAGP]/.test(part)) return true;
    const [first = 0, ...rest] = part.slice(1).split(":").map(Number);
    if (![first, ...rest].every((number) => Number.isInteger(number) && number < 2 ** 24)) return false;
    if (letter === "A") this.allocaAddressSpace = first;
    else if (letter === "G") this.globalsAddressSpace = first;
    else if (letter === "P") this.programAddressSpace = first;
    else {
      const [abiBits, preferredBits = abiBits ?? 0, indexBits] = letter === "p" ? rest.slice(1) : rest;
      if (abiBits === undefined) return false;
      const alignments = { abi: Math.max(1, abiBits / 8), preferred: Math.max(1, preferredBits / 8) };
      if (Object.values(alignments).some((bytes) => bytes !== roundUpToPowerOfTwo(bytes))) return false;
      if (letter === "a") this.#aggregateAlignments = alignments;
      else if (letter === "p")
        this.#pointers.set(first, {
          ...alignments,
          bits: getElement(rest, 0),
          indexBits: indexBits ?? getElement(rest, 0),
        });
      else this.#scalars[letter as "i" | "f" | "v"].set(first, alignments);
    }
    return true;
  }

  #getPointerSpec(addressSpace: number): PointerSpec {
    return this.#pointers.get(addressSpace) ?? (this.#pointers.get(0) as PointerSpec);
  }

  #getTypeLayout(id: TypeId): TypeLayout {
    return (this.#layouts[id] ??= this.#computeTypeLayout(id));
  }

  #computeTypeLayout(id: TypeId): TypeLayout {
    const type = this.#types.get(id);
    switch (type.kind) {
      case "integer": {
        // Use the narrowest integer specification that is wide enough, or else the widest.
        const rules = [...this.#scalars.i].sort(([left], [right]) => left - right);
        const [, alignments] = rules.find(([bits]) => bits >= type.bits) ?? getElement(rules, rules.length - 1);
        return { bits: type.bits, ...alignments };
      }
      case "float":
        return this.#computeNaturalLayout("f", FLOAT_BITS[type.format]);
      case "vector":
        return this.#computeNaturalLayout("v", type.length * this.getSizeInBits(type.element));
      case "pointer":
        return this.#getPointerSpec(type.addressSpace);
      case "array": {
        const { abi, preferred } = this.#getTypeLayout(type.element);
        return { bits: type.length * this.getAllocSize(type.element) * 8, abi, preferred };
      }
      case "struct":
        return this.#computeStructLayout(type.elements, type.packed);
      case "target":
        // TargetExtType's layout type: a named barrier is <4 x i32>, and the others that have a size are pointers.
        return type.name === "amdgcn.named.barrier" ? this.#computeNaturalLayout("v", 128) : this.#getPointerSpec(0);
      default:
        return { bits: 0, abi: 1, preferred: 1 };
    }
  }

  #computeNaturalLayout(family: "f" | "v", bits: number): TypeLayout {
    const natural = roundUpToPowerOfTwo(Math.ceil(bits / 8));
    return { bits, ...(this.#scalars[family].get(bits) ?? { abi: natural, preferred: natural }) };
  }

  #computeStructLayout(elements: readonly TypeId[], packed: boolean): TypeLayout {
    let end = 0;
    let largest = 1;
    const offsets = elements.map((element) => {
      const alignment = packed ? 1 : this.getAbiAlignment(element);
      const offset = alignTo(end, alignment);
      end = offset + this.getAllocSize(element);
      largest = Math.max(largest, alignment);
      return offset;
    });
    const abi = packed ? 1 : Math.max(largest, this.#aggregateAlignments.abi);
    return {
      bits: alignTo(end, largest) * 8,
      abi,
      preferred: Math.max(largest, this.#aggregateAlignments.preferred),
      offsets,
    };
  }
}
