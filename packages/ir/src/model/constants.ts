import { getElement } from "../support/errors.ts";
import { TupleTable } from "../support/tuple-table.ts";
import type { IntegerRange } from "./attributes.ts";
import type { ByteString } from "./byte-string.ts";
import { type ConstantId, type MetadataId, type SymbolId, toConstantIndex, type TypeId, type Value } from "./ids.ts";
import { Op } from "./opcodes.ts";
import type { TypeTable } from "./types.ts";

/** Has the fields of the instruction with the same opcode. */
export interface ConstantExpression {
  readonly kind: "expression";
  readonly type: TypeId;
  readonly op: Op;
  readonly flags: number;
  readonly auxType: TypeId;
  readonly detail: number;
  readonly operands: readonly ConstantId[];
  readonly inRange?: IntegerRange & { readonly bits: number };
}

export interface InlineAsm {
  readonly kind: "asm";
  readonly type: TypeId;
  readonly functionType: TypeId;
  readonly text: ByteString;
  readonly constraints: ByteString;
  /** As in bitcode: sideeffect 1, alignstack 2, inteldialect 4, unwind 8. */
  readonly flags: number;
}

export type Constant =
  /** Sign-extended, so `i1 true` is -1. A bigint only if it is not a safe integer. */
  | { readonly kind: "integer"; readonly type: TypeId; readonly value: number | bigint }
  /** The bit pattern in unsigned 32-bit words, least significant first. */
  | { readonly kind: "float"; readonly type: TypeId; readonly words: readonly number[] }
  /** `null` also represents `zeroinitializer` and `none`, but never a scalar integer or float. */
  | { readonly kind: "null" | "undef" | "poison"; readonly type: TypeId }
  /** Structs, arrays and all vectors, including splats. */
  | { readonly kind: "aggregate"; readonly type: TypeId; readonly operands: readonly ConstantId[] }
  /** An array of numbers as little-endian bytes. Not interned. */
  | { readonly kind: "data"; readonly type: TypeId; readonly bytes: Uint8Array }
  | { readonly kind: "global" | "dso_local_equivalent" | "no_cfi"; readonly type: TypeId; readonly symbol: SymbolId }
  /** `block` is the zero-based index of the basic block in the function. */
  | { readonly kind: "blockaddress"; readonly type: TypeId; readonly symbol: SymbolId; readonly block: number }
  | { readonly kind: "ptrauth"; readonly type: TypeId; readonly operands: readonly ConstantId[] }
  | { readonly kind: "metadata"; readonly type: TypeId; readonly metadata: MetadataId }
  | ConstantExpression
  | InlineAsm;

const NO_OPERANDS: readonly ConstantId[] = [];

export function getConstantOperands(constant: Constant): readonly ConstantId[] {
  return "operands" in constant ? constant.operands : NO_OPERANDS;
}

const NO_SYMBOL = -1;

/** Interns constants: equal constants have equal ids, except for `data`. An operand is added before its users. */
export class ConstantTable {
  readonly #types: TypeTable;
  readonly #constants: Constant[] = [];
  // Field reads on `Constant` are megamorphic in V8, so the fields that hot loops need are kept in separate arrays.
  readonly #constantTypes: TypeId[] = [];
  /** `#symbols` and `#referencesSymbol` are indexed by `toConstantIndex`. */
  readonly #symbols: number[] = [NO_SYMBOL];
  readonly #referencesSymbol: (0 | 1)[] = [0];
  readonly #numbers: (number | undefined)[] = [];
  readonly #depths: number[] = [];
  readonly #keys = new TupleTable();
  /** Indexed like `#keys`. */
  readonly #idsByKey: ConstantId[] = [];
  /** Numbers the parts of a key that are text. */
  readonly #keyStrings = new Map<string, number>();
  #key: Int32Array = new Int32Array(64);
  /** Indexed by type. Most constants are integers or globals, so their lookup avoids building a key. */
  readonly #integers: Map<number | bigint, ConstantId>[] = [];
  readonly #globals: Map<SymbolId, ConstantId>[] = [];
  readonly #zeros: ConstantId[] = [];
  readonly #poisons: ConstantId[] = [];

  constructor(types: TypeTable) {
    this.#types = types;
  }

  /** Ids run from -1 down to `-count`; `~id` is a dense index. */
  get count(): number {
    return this.#constants.length;
  }

  get(id: ConstantId): Constant {
    return this.#constants[~id] ?? getElement(this.#constants, ~id);
  }

  getType(id: ConstantId): TypeId {
    return this.#constantTypes[~id] as TypeId;
  }

  /** Returns the global's symbol if `value` is its address without a cast or an offset. */
  getSymbol(value: Value): SymbolId | undefined {
    const symbol = this.#symbols[toConstantIndex(value)] as SymbolId;
    return symbol >= 0 ? symbol : undefined;
  }

  /** The value of an integer constant, if it is a safe integer. */
  getIntegerValue(id: ConstantId): number | undefined {
    return this.#numbers[~id];
  }

  /** The nesting depth of `id`. Readers reject depths above `MAX_NESTING_DEPTH`, so traversals may recurse. */
  depth(id: ConstantId): number {
    return getElement(this.#depths, ~id);
  }

  /** Whether `id` or a constant nested in it references a global. */
  referencesSymbol(id: ConstantId): boolean {
    return this.#referencesSymbol[toConstantIndex(id)] === 1;
  }

  /** Appends to `slots` the index of each element of `operands` for which `referencesSymbol` is true. */
  findSymbolSlots(operands: Int32Array, slots: number[]): void {
    const referencesSymbol = this.#referencesSymbol;
    for (let slot = 0; slot < operands.length; slot++) {
      if (referencesSymbol[toConstantIndex(operands[slot] as number)] === 1) slots.push(slot);
    }
  }

  intern(constant: Constant): ConstantId {
    switch (constant.kind) {
      case "integer":
        return this.integer(constant.type, constant.value);
      case "global":
        return this.global(constant.symbol, constant.type);
      case "data":
        return this.#add(constant);
      case "float":
        return this.#internByKey(constant, NO_OPERANDS, constant.words);
      case "aggregate":
      case "ptrauth":
        return this.#internByKey(constant, NO_OPERANDS, constant.operands);
      case "expression": {
        const { op, flags, auxType, detail, operands, inRange } = constant;
        const range = inRange ? this.#internKeyString(`${inRange.lower} ${inRange.upper}`) : -1;
        return this.#internByKey(constant, [op, flags, auxType, detail, range], operands);
      }
      case "dso_local_equivalent":
      case "no_cfi":
        return this.#internByKey(constant, [constant.symbol]);
      case "blockaddress":
        return this.#internByKey(constant, [constant.symbol, constant.block]);
      case "metadata":
        return this.#internByKey(constant, [constant.metadata]);
      case "asm": {
        const texts = [constant.text, constant.constraints].map((text) => this.#internKeyString(text));
        return this.#internByKey(constant, [constant.functionType, constant.flags], texts);
      }
      default:
        return this.#internByKey(constant, NO_OPERANDS);
    }
  }

  /** `value` must already be sign-extended from the type's width. */
  integer(type: TypeId, value: number | bigint): ConstantId {
    if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) value = Number(value);
    const cache = (this.#integers[type] ??= new Map());
    let id = cache.get(value);
    if (id === undefined) cache.set(value, (id = this.#add({ kind: "integer", type, value })));
    return id;
  }

  i32(value: number): ConstantId {
    return this.integer(this.#types.i32, value | 0);
  }

  /** A global's address; `type` is the pointer type of its address space. */
  global(symbol: SymbolId, type: TypeId): ConstantId {
    const cache = (this.#globals[type] ??= new Map());
    let id = cache.get(symbol);
    if (id === undefined) cache.set(symbol, (id = this.#add({ kind: "global", type, symbol })));
    return id;
  }

  zero(type: TypeId): ConstantId {
    return (this.#zeros[type] ??= this.#makeZero(type));
  }

  #makeZero(type: TypeId): ConstantId {
    const typeInfo = this.#types.get(type);
    if (typeInfo.kind === "integer") return this.integer(type, 0);
    if (typeInfo.kind !== "float") return this.intern({ kind: "null", type });
    const words = Array.from({ length: Math.ceil(this.#types.getScalarBits(type) / 32) }, () => 0);
    return this.intern({ kind: "float", type, words });
  }

  poison(type: TypeId): ConstantId {
    return (this.#poisons[type] ??= this.intern({ kind: "poison", type }));
  }

  aggregate(type: TypeId, operands: readonly ConstantId[]): ConstantId {
    return this.intern({ kind: "aggregate", type, operands });
  }

  /** Does not fold, except that it returns `operand` if that already has the type `type`. */
  cast(op: Op, operand: ConstantId, type: TypeId): ConstantId {
    if (this.get(operand).type === type) return operand;
    return this.intern({
      kind: "expression",
      type,
      op,
      flags: 0,
      auxType: this.#types.void,
      detail: 0,
      operands: [operand],
    });
  }

  /** Strips pointer casts from `id` and returns the symbol if the result is a global. */
  getUnderlyingSymbol(id: ConstantId): SymbolId | undefined {
    let constant = this.get(id);
    while (constant.kind === "expression" && (constant.op === Op.AddrSpaceCast || constant.op === Op.BitCast)) {
      constant = this.get(getElement(constant.operands, 0));
    }
    return constant.kind === "global" ? constant.symbol : undefined;
  }

  #internKeyString(text: string): number {
    return this.#keyStrings.getOrInsert(text, this.#keyStrings.size);
  }

  /** `fields` and `elements` identify `constant` among those of its kind and type. */
  #internByKey(constant: Constant, fields: readonly number[], elements: readonly number[] = NO_OPERANDS): ConstantId {
    const capacity = 2 + fields.length + elements.length;
    if (capacity > this.#key.length) this.#key = new Int32Array(2 * capacity);
    const key = this.#key;
    let length = 0;
    key[length++] = this.#internKeyString(constant.kind);
    key[length++] = constant.type;
    for (let index = 0; index < fields.length; index++) key[length++] = fields[index] as number;
    for (let index = 0; index < elements.length; index++) key[length++] = elements[index] as number;
    return (this.#idsByKey[this.#keys.intern(key, 0, length)] ??= this.#add(constant));
  }

  #add(constant: Constant): ConstantId {
    let depth = 0;
    let referencesSymbol = "symbol" in constant;
    for (const operand of getConstantOperands(constant)) {
      depth = Math.max(depth, this.depth(operand) + 1);
      referencesSymbol ||= this.referencesSymbol(operand);
    }
    this.#depths.push(depth);
    this.#symbols.push(constant.kind === "global" ? constant.symbol : NO_SYMBOL);
    this.#referencesSymbol.push(referencesSymbol ? 1 : 0);
    this.#constantTypes.push(constant.type);
    this.#numbers.push(constant.kind === "integer" && typeof constant.value === "number" ? constant.value : undefined);
    return -this.#constants.push(constant) as ConstantId;
  }
}
