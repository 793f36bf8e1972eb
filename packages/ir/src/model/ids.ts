// Ids are numbers, so that they fit in typed arrays; the brands prevent mixing kinds. All ids except `Instruction` are
// valid in every module of one Context.

export type TypeId = number & { readonly id: "type" };

/** A global's identity. Non-local globals with the same name share it across modules; each local has its own. */
export type SymbolId = number & { readonly id: "symbol" };

export type MetadataId = number & { readonly id: "metadata" };

/** A non-negative index into one function body. Arguments and block labels also have indices. */
export type Instruction = number & { readonly id: "instruction" };

/** Always negative, so that an operand slot can hold either an instruction or a constant. */
export type ConstantId = number & { readonly id: "constant" };

export type Value = Instruction | ConstantId;

export const NO_METADATA = -1 as MetadataId;

export function isConstant(value: Value): value is ConstantId {
  return value < 0;
}

// A branch on whether an operand is a constant predicts poorly. These two functions compute a side table index without
// branching: every value of the other kind maps to index 0.

export function toInstructionIndex(value: number): number {
  return (value + 1) & ~(value >> 31);
}

export function toConstantIndex(value: number): number {
  return (~value + 1) & (value >> 31);
}
