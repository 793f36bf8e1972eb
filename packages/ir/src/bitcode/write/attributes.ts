import { Since } from "../../downgrade/features.ts";
import type { Release } from "../../support/releases.ts";
import type { Attribute, AttributeList, AttributeSet } from "../../model/attributes.ts";
import type { TypeId } from "../../model/ids.ts";
import {
  ATTRIBUTE_NAMES,
  AttributeCode,
  AttributeEncoding,
  BlockId,
  FUNCTION_ATTRIBUTE_INDEX,
  MEMORY_VERSION,
} from "../codes.ts";
import type { BitWriter, Operand } from "../stream/writer.ts";
import { encodeConstantRange } from "./integers.ts";
import type { TypeEnumerator } from "./types.ts";

/** Caches set keys: each input of a merged module has copies of the same few sets, and most partitions use them. */
const SET_KEYS = new WeakMap<AttributeSet, string>();

/** Cannot occur in a byte string. */
const SEPARATOR = "\u0100";

const computeSetKey = (set: AttributeSet): string => encodeAttributeSet(set, Number).join(SEPARATOR);

/** Deduplicates records and numbers them from 1. */
class RecordList {
  readonly records: (readonly Operand[])[] = [];
  private readonly numbers = new Map<string, number>();

  getNumber(record: readonly Operand[]): number {
    return this.numbers.getOrInsertComputed(record.join(), () => this.records.push(record));
  }
}

interface SetEntry {
  readonly parts: readonly (Operand | string)[];
  /** Indexed by the set's position in an attribute list: function, return value, then parameters. */
  readonly groupNumbers: number[];
}

/** Numbers attribute lists in order of first use. A list references groups: (attribute index, set) pairs. */
export class AttributeEnumerator {
  private readonly types: TypeEnumerator;
  private readonly release: Release | undefined;
  private readonly groups: [attributeIndex: number, set: SetEntry][] = [];
  private readonly lists = new RecordList();
  private readonly listNumbers = new Map<AttributeList, number>();
  private readonly sets = new Map<string, SetEntry>();

  constructor(types: TypeEnumerator, release: Release | undefined) {
    this.release = release;
    this.types = types;
  }

  /** Returns the 1-based number of `list`, or 0 if it is empty. */
  getNumber(list: AttributeList): number {
    return this.listNumbers.get(list) ?? this.add(list);
  }

  private add(list: AttributeList): number {
    const groups: number[] = [];
    [list.function, list.result, ...list.parameters].forEach((set, index) => {
      if (set.length > 0) groups.push(this.getGroupNumber(set, index));
    });
    const number = groups.length === 0 ? 0 : this.lists.getNumber(groups);
    this.listNumbers.set(list, number);
    return number;
  }

  write(out: BitWriter): void {
    if (this.lists.records.length === 0) return;
    out.emitBlock(BlockId.AttributeGroups, 3, () => {
      this.groups.forEach(([attributeIndex, set], index) => {
        out.emitStringRecord(AttributeCode.Group, [index + 1, attributeIndex, ...set.parts]);
      });
    });
    out.emitBlock(BlockId.AttributeLists, 3, () => {
      for (const groups of this.lists.records) out.emitRecord(AttributeCode.List, groups);
    });
  }

  private getGroupNumber(set: AttributeSet, index: number): number {
    const entry = this.sets.getOrInsertComputed(SET_KEYS.getOrInsertComputed(set, computeSetKey), () => ({
      parts: encodeAttributeSet(set, (type) => this.types.getNumber(type), this.release),
      groupNumbers: [],
    }));
    return (entry.groupNumbers[index] ??= this.groups.push([index + FUNCTION_ATTRIBUTE_INDEX, entry]));
  }
}

function encodeAttributeSet(
  set: AttributeSet,
  getTypeNumber: (type: TypeId) => number,
  release?: Release,
): (Operand | string)[] {
  const parts: (Operand | string)[] = [];
  // flatMap is several times slower.
  for (const attribute of set) for (const part of encodeAttribute(attribute, getTypeNumber, release)) parts.push(part);
  return parts;
}

/** The inverse of `readMemoryEffects`: omits the locations that `release` lacks. */
function encodeMemoryEffects(effects: number, release: number = Since.TargetMemory): bigint {
  if (release < Since.ErrnoMemory) return BigInt(effects & 0x3f);
  return BigInt(release < Since.TargetMemory ? effects & 0xff : effects) | (BigInt(MEMORY_VERSION) << 56n);
}

function encodeAttribute(
  attribute: Attribute,
  getTypeNumber: (type: TypeId) => number,
  release?: Release,
): (Operand | string)[] {
  if (attribute.kind === "string") {
    const { name, value } = attribute;
    return value === "" ? [AttributeEncoding.Key, name, 0] : [AttributeEncoding.KeyAndValue, name, 0, value, 0];
  }
  const code = ATTRIBUTE_NAMES.indexOf(attribute.name);
  if (code < 0) throw new RangeError(`attribute '${attribute.name}' has no bitcode encoding`);
  switch (attribute.kind) {
    case "flag":
      return [AttributeEncoding.Flag, code];
    case "integer": {
      const { name, value } = attribute;
      return [
        AttributeEncoding.Integer,
        code,
        name === "memory" ? encodeMemoryEffects(Number(value), release) : BigInt(value),
      ];
    }
    case "type":
      return [AttributeEncoding.Type, code, getTypeNumber(attribute.type)];
    case "ranges": {
      const { bits, ranges } = attribute;
      const head =
        attribute.name === "range" ? [AttributeEncoding.Range, code] : [AttributeEncoding.Ranges, code, ranges.length];
      return [...head, bits, ...ranges.flatMap((range) => encodeConstantRange(range, bits))];
    }
  }
}
