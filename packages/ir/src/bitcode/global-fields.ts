// Operand indices of the fields in each kind of global record. A name or partition uses two operands: its offset and
// size in the string table. Older releases omit trailing fields.

export interface CommonFields {
  readonly length: number;
  readonly visibility: number;
  readonly dsoLocal: number;
  readonly partition: number;
  readonly unnamedAddress?: number;
  readonly dllStorage?: number;
  readonly threadLocal?: number;
}

export interface ObjectFields extends CommonFields {
  readonly alignment: number;
  readonly section: number;
  readonly comdat: number;
}

/** Operand indices shared by all global records. */
export const GLOBAL_FIELDS = { name: 0, type: 2, linkage: 5 } as const;

/** Low bits of the `flags` operand; the higher bits hold the address space. */
export const VariableBit = { Constant: 1, ExplicitType: 2 } as const;

// oxfmt-ignore
export const VARIABLE_FIELDS = {
  flags: 3, initializer: 4, alignment: 6, section: 7, visibility: 8, threadLocal: 9, unnamedAddress: 10,
  externallyInitialized: 11, dllStorage: 12, comdat: 13, attributes: 14, dsoLocal: 15, partition: 16, sanitizer: 18,
  codeModel: 19, length: 20,
} as const;

// oxfmt-ignore
export const FUNCTION_FIELDS = {
  convention: 3, isDeclaration: 4, attributes: 6, alignment: 7, section: 8, visibility: 9, garbageCollector: 10,
  unnamedAddress: 11, prologue: 12, dllStorage: 13, comdat: 14, prefix: 15, personality: 16, dsoLocal: 17,
  addressSpace: 18, partition: 19, preferredAlignment: 21, length: 22,
} as const;

// oxfmt-ignore
export const ALIAS_FIELDS = {
  addressSpace: 3, target: 4, visibility: 6, dllStorage: 7, threadLocal: 8, unnamedAddress: 9, dsoLocal: 10,
  partition: 11, length: 13,
} as const;

/** The address space and resolver use the indices `addressSpace` and `target` of ALIAS_FIELDS. */
export const IFUNC_FIELDS = { visibility: 6, dsoLocal: 7, partition: 8, length: 10 } as const;
