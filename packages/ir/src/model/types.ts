import { getElement } from "../support/errors.ts";
import type { ByteString } from "./byte-string.ts";
import type { TypeId } from "./ids.ts";

export const FLOAT_BITS = { half: 16, bfloat: 16, float: 32, double: 64, x86_fp80: 80, fp128: 128, ppc_fp128: 128 };
export type FloatFormat = keyof typeof FLOAT_BITS;

export interface StructType {
  readonly kind: "struct";
  readonly elements: readonly TypeId[];
  readonly packed: boolean;
  /** Absent for a literal struct; empty for a numbered one. Two inputs may use one name for different types. */
  readonly name?: ByteString;
  /** Distinguishes numbered structs with the same body. */
  readonly serial?: number;
  readonly opaque?: boolean;
}

export interface FunctionType {
  readonly kind: "function";
  readonly result: TypeId;
  readonly parameters: readonly TypeId[];
  readonly variadic: boolean;
}

export type Type =
  | { readonly kind: "void" | "label" | "metadata" | "token" | "x86_amx" }
  /** A byte type such as `b32` may also hold a pointer. It is laid out and simulated as the integer of its width. */
  | { readonly kind: "integer"; readonly bits: number; readonly isByte?: boolean }
  | { readonly kind: "float"; readonly format: FloatFormat }
  | { readonly kind: "pointer"; readonly addressSpace: number }
  | { readonly kind: "array"; readonly element: TypeId; readonly length: number }
  | { readonly kind: "vector"; readonly element: TypeId; readonly length: number; readonly scalable: boolean }
  | StructType
  | FunctionType
  | {
      readonly kind: "target";
      readonly name: ByteString;
      readonly types: readonly TypeId[];
      readonly integers: readonly number[];
    };

function getInternKey(type: Type): string {
  switch (type.kind) {
    case "integer":
      return `${type.isByte ? "b" : "i"}${type.bits}`;
    case "float":
      return type.format;
    case "pointer":
      return `*${type.addressSpace}`;
    case "array":
      return `[${type.length} ${type.element}`;
    case "vector":
      return `<${type.length} ${type.element} ${type.scalable}`;
    case "struct": {
      const body = type.opaque ? "opaque" : `${type.packed} ${type.elements.join()}`;
      return type.name === undefined ? `{${body}` : `%${body} ${type.serial} ${type.name}`;
    }
    case "function":
      return `(${type.result} ${type.variadic} ${type.parameters.join()}`;
    case "target":
      return `@${type.types.join()} ${type.integers.join()} ${type.name}`;
    default:
      return type.kind;
  }
}

/** Type::subtypes: the contained types of `type`, in LLVM's order. */
export function getSubtypes(type: Type): readonly TypeId[] {
  if (type.kind === "struct") return type.elements;
  if (type.kind === "function") return [type.result, ...type.parameters];
  if (type.kind === "target") return type.types;
  return "element" in type ? [type.element] : [];
}

/** Interns types. Pointers are opaque, so no type is recursive, and a subtype has a lower id than its parent. */
export class TypeTable {
  readonly #types: Type[] = [];
  readonly #depths: number[] = [];
  readonly #ids = new Map<string, TypeId>();
  readonly #pointers: TypeId[] = [];
  readonly #integers: TypeId[] = [];
  // Field reads on `Type` are megamorphic in V8, so the fields that hot loops need are kept in separate arrays.
  readonly #scalars: TypeId[] = [];
  readonly #scalarBits: number[] = [];
  readonly #addressSpaces: (number | undefined)[] = [];

  /** Id 0, so a zeroed type field reads as "none". */
  readonly void = this.intern({ kind: "void" });
  readonly label = this.intern({ kind: "label" });
  readonly metadata = this.intern({ kind: "metadata" });
  readonly i1 = this.integer(1);
  readonly i8 = this.integer(8);
  readonly i16 = this.integer(16);
  readonly i32 = this.integer(32);
  readonly i64 = this.integer(64);

  get count(): number {
    return this.#types.length;
  }

  get(id: TypeId): Type {
    return this.#types[id] ?? getElement(this.#types, id);
  }

  intern(type: Type): TypeId {
    return this.#ids.getOrInsertComputed(getInternKey(type), () => this.#add(type));
  }

  /** The nesting depth of `id`. Readers reject depths above `MAX_NESTING_DEPTH`, so traversals may recurse. */
  depth(id: TypeId): number {
    return getElement(this.#depths, id);
  }

  integer(bits: number): TypeId {
    return (this.#integers[bits] ??= this.intern({ kind: "integer", bits }));
  }

  pointer(addressSpace = 0): TypeId {
    return (this.#pointers[addressSpace] ??= this.intern({ kind: "pointer", addressSpace }));
  }

  array(element: TypeId, length: number): TypeId {
    return this.intern({ kind: "array", element, length });
  }

  vector(element: TypeId, length: number): TypeId {
    return this.intern({ kind: "vector", element, length, scalable: false });
  }

  struct(elements: readonly TypeId[], name?: ByteString): TypeId {
    return this.intern({ kind: "struct", elements, packed: false, name });
  }

  function(result: TypeId, parameters: readonly TypeId[]): TypeId {
    return this.intern({ kind: "function", result, parameters, variadic: false });
  }

  signature(id: TypeId): FunctionType {
    const type = this.get(id);
    if (type.kind !== "function") throw new TypeError(`type ${id} is a ${type.kind}, not a function`);
    return type;
  }

  /** A vector's element type, or the type itself. */
  scalar(id: TypeId): TypeId {
    return this.#scalars[id] as TypeId;
  }

  /** The bit width of an integer or float type, or of such a vector element; 0 for any other type. */
  getScalarBits(id: TypeId): number {
    return this.#scalarBits[id] as number;
  }

  /** Whether `id` is a byte type or a vector of one. */
  isByte(id: TypeId): boolean {
    const scalar = this.get(this.scalar(id));
    return scalar.kind === "integer" && scalar.isByte === true;
  }

  /** The address space of a pointer or a vector of pointers. */
  getAddressSpace(id: TypeId): number | undefined {
    return this.#addressSpaces[id];
  }

  /** The type of a struct's field, or of any element of an array or vector. */
  member(id: TypeId, index: number): TypeId | undefined {
    const type = this.get(id);
    if (type.kind === "struct") return type.elements[index];
    return type.kind === "array" || type.kind === "vector" ? type.element : undefined;
  }

  #add(type: Type): TypeId {
    const id = (this.#types.push(type) - 1) as TypeId;
    this.#depths.push(getSubtypes(type).reduce((deepest, part) => Math.max(deepest, this.depth(part) + 1), 0));
    this.#scalars.push(type.kind === "vector" ? type.element : id);
    const scalar = this.get(this.scalar(id));
    this.#scalarBits.push(
      scalar.kind === "integer" ? scalar.bits : scalar.kind === "float" ? FLOAT_BITS[scalar.format] : 0,
    );
    this.#addressSpaces.push(scalar.kind === "pointer" ? scalar.addressSpace : undefined);
    return id;
  }
}
