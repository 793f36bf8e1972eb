import type { Attribute, AttributeSet } from "../../model/attributes.ts";
import { compareNames } from "../../model/byte-string.ts";
import { MAX_UINT32 } from "../../support/limits.ts";
import { ALL_BYTES } from "../../upgrade/attributes.ts";
import * as keywords from "../keywords.ts";
import { quoteString } from "./names.ts";
import type { TypePrinter } from "./types.ts";

/** String attributes sort after all enum attributes. */
const STRING_ATTRIBUTE_RANK = 1000;

/** Returns an empty string for the C calling convention. */
export function printCallingConvention(convention: number): string {
  const width = keywords.VECTOR_LENGTH_CONVENTIONS.get(convention);
  if (width !== undefined) return `riscv_vls_cc(${width})`;
  return convention === 0 ? "" : (keywords.CALLING_CONVENTIONS.names.get(convention) ?? `cc${convention}`);
}

function getSortRank({ kind, name }: Attribute): number {
  return kind === "string" ? STRING_ATTRIBUTE_RANK : (keywords.ATTRIBUTES[kind].get(name) ?? 0);
}

function sortAttributes(set: AttributeSet): Attribute[] {
  return set.toSorted((left, right) => getSortRank(left) - getSortRank(right) || compareNames(left.name, right.name));
}

export class AttributePrinter {
  /** Maps the text of each attribute group to its number. */
  readonly groups = new Map<string, number>();
  readonly #types: TypePrinter;
  readonly #inlineTexts = new Map<AttributeSet, string>();
  readonly #references = new Map<AttributeSet, string>();

  constructor(types: TypePrinter) {
    this.#types = types;
  }

  /** Prints each attribute with a leading space. */
  printInline(set: AttributeSet | undefined): string {
    if (!set?.length) return "";
    return this.#inlineTexts.getOrInsertComputed(set, () => ` ${this.#print(set, false)}`);
  }

  /** Prints a group reference such as ` #0`. Groups are numbered in order of first reference. */
  printGroupReference(set: AttributeSet): string {
    if (set.length === 0) return "";
    return this.#references.getOrInsertComputed(
      set,
      () => ` #${this.groups.getOrInsertComputed(this.#print(set, true), () => this.groups.size)}`,
    );
  }

  /** Prints the `; Function Attrs:` line that precedes a function. */
  printComment(set: AttributeSet): string {
    const known = set.filter(({ kind }) => kind !== "string");
    return known.length === 0 ? "" : `; Function Attrs: ${this.#print(known, false)}\n`;
  }

  #print(set: AttributeSet, inGroup: boolean): string {
    return sortAttributes(set)
      .map((attribute) => this.#printAttribute(attribute, inGroup))
      .join(" ");
  }

  #printAttribute(attribute: Attribute, inGroup: boolean): string {
    const { name } = attribute;
    switch (attribute.kind) {
      case "flag":
        return name;
      case "string":
        return attribute.value === "" ? quoteString(name) : `${quoteString(name)}=${quoteString(attribute.value)}`;
      case "type":
        return `${name}(${this.#types.print(attribute.type)})`;
      case "ranges": {
        const bounds = attribute.ranges.map(({ lower, upper }) =>
          [lower, upper].map((bound) => BigInt.asIntN(attribute.bits, bound)).join(", "),
        );
        return name === "range" ? `range(i${attribute.bits} ${bounds.join()})` : `${name}((${bounds.join("), (")}))`;
      }
      default:
        if (inGroup && (name === "align" || name === "alignstack")) return `${name}=${attribute.value}`;
        if (name === "dead_on_return" && attribute.value === ALL_BYTES) return name;
        if (name === "align") return `align ${attribute.value}`;
        if (name === "uwtable") return attribute.value === 1 ? "uwtable(sync)" : name;
        return `${name}(${printIntegerValue(name, attribute.value)})`;
    }
  }
}

function printIntegerValue(name: string, value: number | bigint): string {
  const [high, low] = [BigInt(value) >> 32n, BigInt(value) & BigInt(MAX_UINT32)];
  switch (name) {
    case "memory":
      return printMemoryEffects(Number(value));
    case "captures":
      return printCaptures(Number(value));
    case "denormal_fpenv":
      return printDenormalModes(Number(value));
    case "nofpclass":
      return keywords.splitFlags(Number(value), keywords.FLOAT_CLASSES).names.join(" ");
    case "allockind":
      return `"${keywords.splitFlags(Number(value), keywords.ALLOCATION_KINDS).names.join()}"`;
    case "allocsize":
      return low === BigInt(MAX_UINT32) ? `${high}` : `${high},${low}`;
    case "vscale_range":
      return `${high},${low}`;
    default:
      return `${value}`;
  }
}

/** The access to other memory is printed as the default; only the locations that differ from it are listed. */
function printMemoryEffects(effects: number): string {
  const accesses = keywords.MEMORY_LOCATIONS.map((_, index) => keywords.MEMORY_ACCESSES[(effects >> (2 * index)) & 3]);
  const defaultAccess = accesses[keywords.MEMORY_LOCATIONS.indexOf("")];
  const exceptions = keywords.MEMORY_LOCATIONS.flatMap((location, index) =>
    accesses[index] === defaultAccess ? [] : [`${location}: ${accesses[index]}`],
  );
  return (defaultAccess === "none" && exceptions.length > 0 ? exceptions : [defaultAccess, ...exceptions]).join(", ");
}

function printDenormalModes(value: number): string {
  const printMode = (mode: number): string =>
    [...new Set([keywords.DENORMAL_KINDS[mode & 3], keywords.DENORMAL_KINDS[mode >> 2]])].join("|");
  const [defaultMode, floatMode] = [value & 15, value >> 4];
  if (floatMode === defaultMode) return printMode(defaultMode);
  return `${defaultMode === 0 ? "" : `${printMode(defaultMode)}, `}float: ${printMode(floatMode)}`;
}

function printCaptures(value: number): string {
  const [other, result] = [value >> 4, value & 15];
  const printComponents = (bits: number): string =>
    keywords.splitFlags(bits, keywords.CAPTURE_COMPONENTS).names.join(", ") || "none";
  if (other === result) return printComponents(other);
  return `${other === 0 ? "" : `${printComponents(other)}, `}ret: ${printComponents(result)}`;
}
