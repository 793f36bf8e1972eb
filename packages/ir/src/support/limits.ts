// Input limits. Each is far above practical use: the largest links are a few GB in many files.

/** Maximum size of one file on disk; also the limit of a single read in Node. */
export const MAX_FILE_BYTES = 2 ** 31 - 1;

/** Maximum total decompressed size of the bundles in one file. */
export const MAX_DECOMPRESSED_BYTES = 2 ** 31 - 1;

/** An archive of host objects whose sections contain wrapped bitcode has depth 3. */
export const MAX_CONTAINER_DEPTH = 8;

export const MAX_PARTITIONS = 1024;

/** Maximum nesting of types, constants and inline metadata. Compiler output stays below 50. */
export const MAX_NESTING_DEPTH = 256;

/** LLVM's own limits. */
export const MAX_INTEGER_BITS = 2 ** 23;
export const MAX_ADDRESS_SPACE = 2 ** 24 - 1;
export const MAX_ALIGNMENT = 2 ** 32;

/** Vector constants are stored per element, even if the input uses `splat`, so their length is limited. */
export const MAX_VECTOR_LENGTH = 65_536;

/** Per function. In bitcode, a parameter index determines the length of the attribute list. */
export const MAX_PARAMETERS = 65_536;

/** Per variable. Above this size, sums of sizes would lose precision. */
export const MAX_VARIABLE_BYTES = 2 ** 48;

export const MAX_UINT32 = 2 ** 32 - 1;
