import type { TypeId } from "../../model/ids.ts";
import type { Type, TypeTable } from "../../model/types.ts";
import { MAX_ADDRESS_SPACE, MAX_NESTING_DEPTH } from "../../support/limits.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";

// Type trait bits. INTEGER, FLOAT and POINTER are also set for vectors of those element types.
export const INTEGER = 1;
export const FLOAT = 2;
export const POINTER = 4;
export const VECTOR = 8;
export const ARRAY = 16;
export const STRUCT = 32;
export const FUNCTION = 64;
export const SIZED = 128;
/** The type is valid for a value. */
export const VALUE = 256;
export const VARIADIC = 512;
/** Set together with INTEGER for a byte type. */
export const BYTE = 1024;

/** The type properties that decoding queries, in one V8 hidden class. Instances are uniqued per file. */
export class TypeInfo {
  readonly id: TypeId;
  traits = 0;
  /** Bit width of a scalar or of a vector element. */
  bits = 0;
  /** Element count of a vector or array. */
  length = 0;
  /** Element type of a vector or array, return type of a function, otherwise the type itself. */
  inner: TypeInfo = this;
  /** Field types of a struct or parameter types of a function. */
  members: readonly TypeInfo[] = [];
  /** Cached result type of a comparison of two values of this type. */
  comparisonType: TypeInfo | undefined = undefined;
  /** Cached results of `getWithNewElementType`. */
  vectorsByElement: Map<TypeInfo, TypeInfo> | undefined = undefined;

  constructor(id: TypeId) {
    this.id = id;
  }

  /** Whether the type has at least one of `traits`. */
  hasTrait(traits: number): boolean {
    return (this.traits & traits) !== 0;
  }

  isScalar(traits: number): boolean {
    return (this.traits & traits) !== 0 && (this.traits & VECTOR) === 0;
  }

  /** Vector element count, or 0 for a non-vector type. */
  get laneCount(): number {
    return this.traits & VECTOR ? this.length : 0;
  }

  /** Returns the type of struct field `index`, or the element type of an array or vector. */
  getMemberType(index: number): TypeInfo {
    if (this.traits & (ARRAY | VECTOR)) return this.inner;
    return (
      (this.traits & STRUCT ? this.members[index] : undefined) ?? throwMalformed(`invalid aggregate index ${index}`)
    );
  }
}

/** The types of one file. */
export class TypeInfoTable {
  readonly table: TypeTable;
  readonly void: TypeInfo;
  readonly i1: TypeInfo;
  readonly label: TypeInfo;
  readonly metadata: TypeInfo;
  /** Indexed by the file's type number. */
  readonly typeList: TypeInfo[] = [];
  private readonly infoById = new Map<TypeId, TypeInfo>();

  constructor(table: TypeTable) {
    this.table = table;
    this.void = this.get(table.void);
    this.i1 = this.get(table.i1);
    this.label = this.get(table.label);
    this.metadata = this.get(table.metadata);
  }

  at(index: number): TypeInfo {
    return this.typeList[index] ?? throwMalformed(`invalid type ID ${index}`);
  }

  /** Returns the file's type `index`, which must have one of `traits`. */
  getWithTraits(traits: number, index: number): TypeInfo {
    const info = this.at(index);
    return info.hasTrait(traits) ? info : throwMalformed(`type ${index} is invalid in this context`);
  }

  intern(type: Type): TypeInfo {
    return this.get(this.table.intern(type));
  }

  getPointerType(addressSpace: number): TypeInfo {
    if (addressSpace >>> 0 > MAX_ADDRESS_SPACE) throwMalformed(`invalid address space ${addressSpace >>> 0}`);
    return this.get(this.table.pointer(addressSpace));
  }

  /** Returns a vector of `element` with the length of `template`, or `element` if `template` is not a vector. */
  getWithNewElementType(template: TypeInfo, element: TypeInfo): TypeInfo {
    if (!template.hasTrait(VECTOR)) return element;
    return (template.vectorsByElement ??= new Map<TypeInfo, TypeInfo>()).getOrInsertComputed(element, () => {
      const type = this.table.get(template.id);
      return type.kind === "vector" ? this.intern({ ...type, element: element.id }) : element;
    });
  }

  getCmpResultType(operand: TypeInfo): TypeInfo {
    return (operand.comparisonType ??= this.getWithNewElementType(operand, this.i1));
  }

  get(id: TypeId): TypeInfo {
    let info = this.infoById.get(id);
    if (!info) this.infoById.set(id, (info = this.createInfo(id)));
    return info;
  }

  private createInfo(id: TypeId): TypeInfo {
    const type = this.table.get(id);
    const info = new TypeInfo(id);
    if (type.kind === "array" || type.kind === "vector") {
      info.inner = this.get(type.element);
      info.length = type.length;
    } else if (type.kind === "function") {
      info.inner = this.get(type.result);
      info.members = type.parameters.map((parameter) => this.get(parameter));
    } else if (type.kind === "struct") info.members = type.elements.map((element) => this.get(element));
    else if (type.kind === "target") info.members = type.types.map((parameter) => this.get(parameter));
    info.traits = computeTraits(type, info);
    info.bits = this.table.getScalarBits(id);
    if (this.table.depth(id) > MAX_NESTING_DEPTH) throwUnsupported(`type nesting depth exceeds ${MAX_NESTING_DEPTH}`);
    return info;
  }
}

function computeTraits(type: Type, { inner, members }: TypeInfo): number {
  switch (type.kind) {
    case "integer":
      return INTEGER | SIZED | VALUE | (type.isByte ? BYTE : 0);
    case "float":
      return FLOAT | SIZED | VALUE;
    case "pointer":
      return POINTER | SIZED | VALUE;
    case "vector":
      return VECTOR | inner.traits;
    case "array":
      return ARRAY | VALUE | (inner.traits & SIZED);
    case "struct":
      return STRUCT | VALUE | (!type.opaque && members.every((member) => member.hasTrait(SIZED)) ? SIZED : 0);
    case "function":
      return FUNCTION | (type.variadic ? VARIADIC : 0);
    case "target":
    case "x86_amx":
      return SIZED | VALUE;
    case "token":
      return VALUE;
    default:
      return 0;
  }
}
