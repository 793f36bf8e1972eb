// Parses the symbols of C++, Fortran and OpenMP target regions.
import { parseFlangName } from "./flang.ts";
import { createIdentifier, createNested, type Node } from "./itanium/nodes.ts";
import { type ParsedEncoding, parseItaniumName } from "./itanium/parser.ts";
import { printTree } from "./itanium/printer.ts";

/** The suffix with which clang and the linker make the local symbols of different files unique. */
const FILE_HASH = /\.(?:intern|static|anon|llvm|__uniq)\.[0-9a-f]+/g;
/** `__omp_offloading_DEVICE_INODE_FUNCTION_lLINE`, as in OffloadEntriesInfoManager::getTargetRegionEntryFnName. */
const TARGET_REGION = /^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.+)_l(\d+)([_.].*)?$/s;
/** Clang and SimplifyCFG name the constants of a function `PREFIX.FUNCTION`. */
const CONSTANT_PREFIX = String.raw`__const|__func__|__FUNCTION__|__PRETTY_FUNCTION__|switch\.table`;
const FUNCTION_CONSTANT = new RegExp(String.raw`^(${CONSTANT_PREFIX})\.(_Z.+)$`, "s");
const SYMBOL_IN_TEXT = new RegExp(
  String.raw`(?<![\w$.])(?:(?:${CONSTANT_PREFIX})\._Z|_[ZQ]|__omp_offloading_)[\p{L}\p{N}_$]+(?:\.{1,2}[\w$]+)*`,
  "gu",
);
const MAX_SYMBOL_LENGTH = 100_000;
const MAX_NAME_LENGTH = 100_000;

export interface ParsedSymbol extends ParsedEncoding {
  /** `@omp:LINE` for a target region and what is outlined from it, and otherwise empty. */
  readonly region: string;
  /** False if the symbol has no code for a lambda, which saves searching the tree. */
  readonly mayHaveLambda: boolean;
}

function parseEncoding(symbol: string): ParsedEncoding {
  if (symbol.length > MAX_SYMBOL_LENGTH) return { tree: createIdentifier(symbol), suffix: "" };
  const [, prefix, encoding = symbol] = FUNCTION_CONSTANT.exec(symbol) ?? [];
  const parsed = parseItaniumName(encoding) ?? parseFlangName(encoding);
  if (!parsed) return { tree: createIdentifier(symbol), suffix: "" };
  if (prefix === undefined) return parsed;
  return { ...parsed, tree: createNested(parsed.tree, createIdentifier(prefix)) };
}

/** The tree of a symbol that is not mangled is an identifier. */
export function parseSymbol(symbol: string): ParsedSymbol {
  const unhashed = symbol.replace(FILE_HASH, "");
  const [, parent = unhashed, line, regionSuffix = ""] = TARGET_REGION.exec(unhashed) ?? [];
  const { tree, suffix } = parseEncoding(parent);
  return {
    tree,
    mayHaveLambda: /Ul|\$_/.test(parent),
    suffix: suffix + regionSuffix,
    region: line === undefined ? "" : `@omp:${line}`,
  };
}

const omitParameters = (node: Node): Node | undefined => (node.kind === "function" ? node.name : undefined);

/**
 * Returns the complete source-level name of `symbol`, as llvm-cxxfilt prints it, but without return types, file hashes
 * and, for a static local, its function's parameters. Returns `symbol` if that name exceeds `MAX_NAME_LENGTH`.
 */
export function demangleSymbol(symbol: string): string {
  const { tree, region, suffix } = parseSymbol(symbol);
  const replace = tree.kind === "nested" ? omitParameters : undefined;
  const name = printTree(tree, { maxLength: MAX_NAME_LENGTH, omitsReturnTypes: true, replace });
  return name === undefined ? symbol : name + region + suffix;
}

/** Returns `symbol` without the hashes, line numbers and numeric suffixes that vary between builds. */
export function getStableName(symbol: string): string {
  const [, parent, , suffix = ""] = TARGET_REGION.exec(symbol) ?? [];
  const name = parent === undefined ? symbol : `${parent}@omp${suffix}`;
  return name.replace(FILE_HASH, "").replace(/(\.\d+)+$/, "");
}

/** Replaces each mangled symbol in `message` with the result of `formatName`. */
export function replaceSymbols(message: string, formatName: (symbol: string) => string): string {
  return message.replace(SYMBOL_IN_TEXT, (symbol) => formatName(symbol));
}
