import type { Attribute, AttributeList, AttributeSet, IntegerRange } from "../../model/attributes.ts";
import type { Context } from "../../model/context.ts";
import { TupleTable } from "../../support/tuple-table.ts";
import { MAX_ALIGNMENT, MAX_PARAMETERS } from "../../support/limits.ts";
import { ALL_MEMORY, upgradeAttributes } from "../../upgrade/attributes.ts";
import {
  ATTRIBUTE_NAMES,
  AttributeCode,
  AttributeEncoding,
  FUNCTION_ATTRIBUTE_INDEX,
  MAX_MEMORY_VERSION,
  MEMORY_VERSION,
} from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import { type Cursor, END } from "../stream/cursor.ts";
import { FieldReader } from "./field-reader.ts";
import type { ReaderState } from "./reader-state.ts";

export interface AttributeGroup {
  readonly attributeIndex: number;
  readonly attributes: AttributeSet;
}

const EMPTY_SET: AttributeSet = [];
const ASYNCHRONOUS_UNWIND_TABLE = 2;
const INTEGER_NAMES =
  /^(align|alignstack|allockind|allocsize|captures|dead_on_return|denormal_fpenv|dereferenceable.*|memory|nofpclass|uwtable|vscale_range)$/;
const TYPE_NAMES = /^(byref|byval|elementtype|inalloca|preallocated|sret)$/;

function getAttributeEncoding(name: string): number {
  if (INTEGER_NAMES.test(name)) return AttributeEncoding.Integer;
  if (TYPE_NAMES.test(name)) return AttributeEncoding.Type;
  return name === "range"
    ? AttributeEncoding.Range
    : name === "initializes"
      ? AttributeEncoding.Ranges
      : AttributeEncoding.Flag;
}

/** Cache of `getAttributeEncoding`, indexed by attribute code. */
const ENCODINGS_BY_CODE: number[] = [];

export function readAttributeGroups(cursor: Cursor, source: ReaderState): Map<number, AttributeGroup> {
  const groups = new Map<number, AttributeGroup>();
  for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
    if (code !== AttributeCode.Group) continue;
    const attributeIndex = cursor.at(1);
    if (attributeIndex < FUNCTION_ATTRIBUTE_INDEX || attributeIndex > MAX_PARAMETERS) {
      throwMalformed(`attribute group has parameter index ${attributeIndex}; the maximum is ${MAX_PARAMETERS}`);
    }
    groups.set(cursor.at(0), { attributeIndex, attributes: readAttributeSet(cursor, source) });
  }
  return groups;
}

/** The files of a program mostly have the same sets. Sharing them also shares what passes cache for each set. */
const setsByContext = new WeakMap<
  Context,
  { readonly records: TupleTable; readonly sets: Map<number, AttributeSet> }
>();

function readAttributeSet(cursor: Cursor, source: ReaderState): AttributeSet {
  const { records, sets } = setsByContext.getOrInsertComputed(source.context, () => ({
    records: new TupleTable(),
    sets: new Map(),
  }));
  const recordIndex = cursor.internOperands(records, 1);
  const known = sets.get(recordIndex);
  if (known) return known;
  const attributes: Attribute[] = [];
  let isFileIndependent = true;
  for (const fields = new FieldReader(cursor, 2); fields.remaining > 0;) {
    const attribute = readAttribute(fields, source);
    if (attribute) attributes.push(attribute);
    // Each file numbers its types, and reports what it skips.
    if (!attribute || attribute.kind === "type") isFileIndependent = false;
  }
  const set = upgradeAttributes(attributes, cursor.at(1) === FUNCTION_ATTRIBUTE_INDEX);
  if (isFileIndependent) sets.set(recordIndex, set);
  return set;
}

/** Returns undefined for an attribute that is skipped. */
function readAttribute(fields: FieldReader, source: ReaderState): Attribute | undefined {
  const encoding = fields.next();
  if (encoding === AttributeEncoding.Key || encoding === AttributeEncoding.KeyAndValue) {
    const name = fields.readCString();
    return { kind: "string", name, value: encoding === AttributeEncoding.Key ? "" : fields.readCString() };
  }
  const code = fields.next();
  const name = code > 0 ? ATTRIBUTE_NAMES[code] : undefined;
  const attribute = readAttributeValue(fields, source, encoding, name ?? String(code));
  if (encoding === AttributeEncoding.Flag) {
    // These two were flags before they had a value.
    if (name === "uwtable") return { kind: "integer", name, value: ASYNCHRONOUS_UNWIND_TABLE };
    if (name === "dead_on_return") return attribute;
  }
  if (name && attribute && encoding === (ENCODINGS_BY_CODE[code] ??= getAttributeEncoding(name))) return attribute;
  source.skipFeature(name ? `a new form of the attribute '${name}'` : `attribute ${code}`);
  return undefined;
}

/** Reads the fields after an attribute's code. Returns undefined if their value is unknown. */
function readAttributeValue(
  fields: FieldReader,
  { types }: ReaderState,
  encoding: number,
  name: string,
): Attribute | undefined {
  switch (encoding) {
    case AttributeEncoding.Flag:
    case AttributeEncoding.TypeOmitted:
      return { kind: "flag", name };
    case AttributeEncoding.Integer: {
      const value = readNumber(name, fields.cursor, fields.position++);
      return value === undefined ? undefined : { kind: "integer", name, value };
    }
    case AttributeEncoding.Type:
      return { kind: "type", name, type: types.at(fields.next()).id };
    case AttributeEncoding.Range:
    case AttributeEncoding.Ranges: {
      const count = encoding === AttributeEncoding.Range ? 1 : fields.next();
      const bits = fields.readBitWidth();
      const ranges: IntegerRange[] = [];
      while (ranges.length < count) ranges.push(fields.readConstantRange(bits));
      return { kind: "ranges", name, bits, ranges };
    }
    default:
      return throwUnsupported(`attribute ${name} has unknown encoding ${encoding}`);
  }
}

function readNumber(name: string, cursor: Cursor, index: number): number | bigint | undefined {
  const value = cursor.getNumber(index);
  if (name === "memory") return readMemoryEffects(cursor.at(index), cursor.getHighWord(index) >>> 24);
  if ((name === "denormal_fpenv" || name === "captures") && value > 0xff) return undefined;
  if (name.startsWith("align") && (value > MAX_ALIGNMENT || !Number.isInteger(Math.log2(value)))) {
    throwMalformed(`invalid alignment ${value}: expected a power of two up to ${MAX_ALIGNMENT}`);
  }
  return Number.isSafeInteger(value) ? value : cursor.getBigInt(index);
}

/** Converts to LLVM 22's MemoryEffects bits, without the version. Before LLVM 21, errno was part of location Other. */
function readMemoryEffects(bits: number, version: number): number | undefined {
  if (version > MAX_MEMORY_VERSION || bits >>> 0 > ALL_MEMORY) return undefined;
  return version >= MEMORY_VERSION ? bits : (bits & 0x3f) | ((bits & 0x30) << 2);
}

export function readAttributeLists(cursor: Cursor, groups: ReadonlyMap<number, AttributeGroup>): AttributeList[] {
  const lists: AttributeList[] = [];
  for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
    if (code !== AttributeCode.List) throwUnsupported(`attribute record ${code} is unknown`);
    const list = { function: EMPTY_SET, result: EMPTY_SET, parameters: [] as AttributeSet[] };
    for (let index = 0; index < cursor.length; index++) {
      const { attributeIndex, attributes } =
        groups.get(cursor.at(index)) ?? throwMalformed(`undefined attribute group ${cursor.at(index)}`);
      if (attributeIndex === FUNCTION_ATTRIBUTE_INDEX) list.function = attributes;
      else if (attributeIndex === 0) list.result = attributes;
      else {
        while (list.parameters.length < attributeIndex) list.parameters.push(EMPTY_SET);
        list.parameters[attributeIndex - 1] = attributes;
      }
    }
    lists.push(list);
  }
  return lists;
}
