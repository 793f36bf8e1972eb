// The bitstream container format of LLVM bitcode: https://llvm.org/docs/BitCodeFormat.html

/** The bytes `BC C0 DE`, as a little-endian word. */
export const MAGIC = 0xdec04342 | 0;

// Built-in abbreviation IDs, valid in every block.
export const END_BLOCK = 0;
export const ENTER_BLOCK = 1;
export const DEFINE_ABBREVIATION = 2;
export const UNABBREVIATED = 3;
export const FIRST_ABBREVIATION = 4;

export const TOP_LEVEL_ID_WIDTH = 2;
export const BLOCK_INFO = 0;
export const BLOCK_INFO_SET_BLOCK = 1;

// Abbreviation operand encodings. All except LITERAL are the values used in the stream.
export const LITERAL = 0;
export const FIXED = 1;
export const VBR = 2;
export const ARRAY = 3;
export const CHAR6 = 4;
export const BLOB = 5;

/** Two entries per field: the encoding, then the width or literal value. The first field is the record code. */
export type Abbreviation = readonly number[];

export const CHAR6_ALPHABET = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
