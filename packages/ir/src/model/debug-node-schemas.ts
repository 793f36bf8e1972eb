/**
 * The schemas of the specialized metadata nodes, used by the parser, the printer and the bitcode reader and writer.
 *
 * A node stores its references in `operands`, in LLVM's operand order (which determines node numbering in text), and
 * all other fields in `scalars`, in field order. Stored modules depend on the field names and `fallback` values.
 *
 * Three nodes have variable length: the scalars of DIExpression are its elements, GenericDINode has additional
 * operands after its header, and DIOpExpression is described in debug-operations.ts.
 */
import * as names from "./debug-names.ts";

/** A number if it is a safe integer and a bigint otherwise, so that equal values are `===`. */
export type DebugScalar = number | bigint;

export function toDebugScalar(value: bigint): DebugScalar {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

export type DebugFieldKind =
  // In `operands`:
  | "node"
  | "string" // An empty string is stored as null.
  | "text" // A string that may be empty.
  | "size" // An unsigned i64 constant, written as a bare number, or a node.
  | "bound" // A signed i64 constant, written as a bare number, or a node.
  | "expressionBound" // A node; a bare number means !DIExpression(DW_OP_consts, number).
  // In `scalars`:
  | "unsigned"
  | "signed"
  | "boolean"
  | "enumeration"
  | "flags"
  | "pointerAuthentication" // Five fields in text, packed as in DIDerivedType::PtrAuthData.
  | "wide"; // Two slots: a width in bits, then the value's bits as an unsigned number.

interface FieldDescription {
  readonly name: string;
  readonly kind: DebugFieldKind;
  /** The default value of a scalar that text or an older record omits. */
  readonly fallback: number;
  /** Printed even when it is null or has its fallback value. */
  readonly always: boolean;
  readonly names: names.Enumeration | undefined;
}

export interface DebugField extends FieldDescription {
  readonly isOperand: boolean;
  /** Its index in `operands` or in `scalars`. */
  readonly slot: number;
  /** The first release that has the field; 0 if all of them do. */
  readonly since: number;
}

export interface DebugNodeSchema {
  readonly name: string;
  /** In print order. */
  readonly fields: readonly DebugField[];
  readonly fieldsByName: ReadonlyMap<string, DebugField>;
  readonly operandCount: number;
  readonly fallbackScalars: readonly number[];
  /** The bitcode record code. */
  readonly code: number;
  /** The version bits of the record's first value. Bit 0 of that value is `distinct`. */
  readonly header: number;
  /** The header bit that marks sizes as metadata references; before LLVM 21 they were numbers. */
  readonly sizeBit: number;
  /** A boolean field that is kept in bit 1 of the header. */
  readonly headerField: DebugField | undefined;
  /** The record's fields after the header; an undefined entry is written as 0. */
  readonly record: readonly (DebugField | undefined)[];
  /** `record` as ROCm's fork writes it, with a memory space after the annotations; undefined if that is the same. */
  readonly rocmRecord: readonly (DebugField | undefined)[] | undefined;
  /** The number of `record` entries that every release reads. Later ones are written only if they are used. */
  readonly requiredFieldCount: number;
}

interface SchemaDescription {
  readonly code: number;
  readonly header?: number;
  readonly sizeBit?: number;
  readonly headerField?: string;
  /** Maps a field without its own record entry to one that was added in the same release. */
  readonly sharedFields?: Readonly<Record<string, string>>;
  readonly fields: readonly FieldDescription[];
  readonly operands: string;
  /** A release number precedes the fields that the release appended. */
  readonly record: string;
}

const OPERAND_KINDS: readonly DebugFieldKind[] = ["node", "string", "text", "size", "bound", "expressionBound"];

/** A name that ends in `!` is always printed. */
function defineField(
  kind: DebugFieldKind,
  name: string,
  fallback = 0,
  enumeration?: names.Enumeration,
): FieldDescription {
  return { name: name.replace("!", ""), kind, fallback, always: name.endsWith("!"), names: enumeration };
}

const splitWords = (list: string): string[] => list.match(/\S+/g) ?? [];
const isReleaseMarker = (word: string): boolean => word.endsWith(":");
const createFieldFactory = (kind: DebugFieldKind) => (list: string) =>
  splitWords(list).map((name) => defineField(kind, name));
const defineNodes = createFieldFactory("node");
const defineStrings = createFieldFactory("string");
const defineSizes = createFieldFactory("size");
const defineBounds = createFieldFactory("bound");
const defineNumbers = createFieldFactory("unsigned");
const defineBooleans = createFieldFactory("boolean");
const defineEnum = (name: string, values: names.Enumeration, fallback = 0) =>
  defineField("enumeration", name, fallback, values);
const defineTag = (defaultTag?: number) =>
  defineEnum(defaultTag === undefined ? "tag!" : "tag", names.DWARF_TAGS, defaultTag);
const flags = defineField("flags", "flags", 0, names.NODE_FLAGS);
const encoding = defineEnum("encoding", names.DWARF_ENCODINGS);
/** Only ROCm's fork has this field: see `rocmRecord`. */
const memorySpace = defineEnum("memorySpace", names.MEMORY_SPACES);
const fileAndLine = [...defineNodes("file"), ...defineNumbers("line")];
const sizeAndAlign = [...defineSizes("size"), ...defineNumbers("align")];
const namedInScope = [...defineStrings("name"), ...defineNodes("scope"), ...fileAndLine];

function createSchema(name: string, description: SchemaDescription): DebugNodeSchema {
  const operands = splitWords(description.operands);
  const fallbackScalars: number[] = [];
  const recordWords = splitWords(description.record);
  const getFirstRelease = (field: string): number => {
    const index = recordWords.indexOf(description.sharedFields?.[field] ?? field);
    return Number(
      recordWords
        .slice(0, index + 1)
        .findLast(isReleaseMarker)
        ?.slice(0, -1) ?? 0,
    );
  };
  const fields = description.fields.map((described): DebugField => {
    const isOperand = OPERAND_KINDS.includes(described.kind);
    const slot = isOperand ? operands.indexOf(described.name) : fallbackScalars.length;
    if (described.kind === "wide") fallbackScalars.push(1);
    if (!isOperand) fallbackScalars.push(described.fallback);
    return { ...described, isOperand, slot, since: getFirstRelease(described.name) };
  });
  const fieldsByName = new Map(fields.map((each) => [each.name, each]));
  const record = recordWords.filter((word) => !isReleaseMarker(word)).map((each) => fieldsByName.get(each));
  const memorySpaceField = fieldsByName.get(memorySpace.name);
  return {
    name,
    fields,
    fieldsByName,
    operandCount: operands.length,
    fallbackScalars,
    code: description.code,
    header: description.header ?? 0,
    sizeBit: description.sizeBit ?? 0,
    headerField: fieldsByName.get(description.headerField ?? ""),
    record,
    rocmRecord:
      memorySpaceField && record.toSpliced(record.indexOf(fieldsByName.get("annotations")) + 1, 0, memorySpaceField),
    requiredFieldCount: record.findLastIndex((field) => !field?.since) + 1,
  };
}

const SUBRANGE = "count lowerBound upperBound stride";

// oxfmt-ignore
const DESCRIPTIONS: Readonly<Record<string, SchemaDescription>> = {
  DILocation: {
    code: 7,
    fields: [...defineNumbers("line! column"), ...defineNodes("scope! inlinedAt"), ...defineBooleans("isImplicitCode"),
      ...defineNumbers("atomGroup atomRank")],
    operands: "scope inlinedAt",
    record: "line column scope inlinedAt isImplicitCode 21: atomGroup atomRank",
  },
  GenericDINode: { code: 12, fields: [defineTag(), ...defineStrings("header")], operands: "header", record: "tag 0 header" },
  DISubrange: { code: 13, header: 4, fields: defineBounds(SUBRANGE), operands: SUBRANGE, record: SUBRANGE },
  DIGenericSubrange: { code: 45, fields: createFieldFactory("expressionBound")(SUBRANGE), operands: SUBRANGE, record: SUBRANGE },
  DIEnumerator: {
    code: 14, header: 4, headerField: "isUnsigned",
    fields: [...defineStrings("name!"), defineField("wide", "value!"), ...defineBooleans("isUnsigned")],
    operands: "name",
    record: "0 name value",
  },
  DIBasicType: {
    code: 15, header: 2, sizeBit: 2,
    fields: [defineTag(0x24), ...namedInScope, ...sizeAndAlign, ...defineNumbers("dataSize"), encoding,
      ...defineNumbers("num_extra_inhabitants"), flags],
    operands: "file scope name size",
    record: "tag name size align encoding flags 20: num_extra_inhabitants 22: dataSize 23: file line scope",
  },
  DIFixedPointType: {
    code: 49, header: 2, sizeBit: 2,
    fields: [defineTag(0x24), ...defineStrings("name"), ...sizeAndAlign, encoding, flags, defineEnum("kind!", names.FIXED_POINT_KINDS),
      defineField("signed", "factor"), defineField("wide", "numerator"), defineField("wide", "denominator")],
    operands: "name size",
    record: "tag name size align encoding flags kind factor numerator denominator",
  },
  DIStringType: {
    code: 41, header: 2, sizeBit: 2,
    fields: [defineTag(0x12), ...defineStrings("name"), ...defineNodes("stringLength stringLengthExpression stringLocationExpression"),
      ...sizeAndAlign, encoding],
    operands: "name size stringLength stringLengthExpression stringLocationExpression",
    record: "tag name stringLength stringLengthExpression stringLocationExpression size align encoding",
  },
  DIDerivedType: {
    code: 17, header: 2, sizeBit: 2,
    fields: [defineTag(), ...namedInScope, ...defineNodes("baseType!"), ...sizeAndAlign, ...defineSizes("offset"), flags,
      ...defineNodes("extraData"), defineField("unsigned", "dwarfAddressSpace", -1), memorySpace, ...defineNodes("annotations"),
      defineField("pointerAuthentication", "ptrAuth")],
    operands: "file scope name size offset baseType extraData annotations",
    record: "tag name file line scope baseType size align offset flags extraData dwarfAddressSpace annotations ptrAuth",
  },
  DISubrangeType: {
    code: 48, header: 2, sizeBit: 2,
    fields: [...namedInScope, ...sizeAndAlign, flags, ...defineNodes("baseType! lowerBound upperBound stride bias")],
    operands: "file scope name size baseType lowerBound upperBound stride bias",
    record: "name file line scope size align flags baseType lowerBound upperBound stride bias",
  },
  DICompositeType: {
    code: 18, header: 6, sizeBit: 4,
    fields: [defineTag(), ...namedInScope, ...defineNodes("baseType"), ...sizeAndAlign, ...defineSizes("offset"),
      ...defineNumbers("num_extra_inhabitants"), flags, ...defineNodes("elements"), defineEnum("runtimeLang", names.DWARF_LANGUAGES),
      ...defineNodes("vtableHolder templateParams"), ...defineStrings("identifier"),
      ...defineNodes("discriminator dataLocation associated allocated"), ...defineBounds("rank"),
      ...defineNodes("annotations specification"), defineEnum("enumKind", names.ENUM_KINDS, 0xffffffff), ...defineNodes("bitStride")],
    operands: `file scope name size offset baseType elements vtableHolder templateParams identifier discriminator
      dataLocation associated allocated rank annotations specification bitStride`,
    record: `tag name file line scope baseType size align offset flags elements runtimeLang vtableHolder templateParams
      identifier discriminator dataLocation associated allocated rank annotations 20: num_extra_inhabitants specification
      21: enumKind bitStride`,
  },
  DISubroutineType: {
    code: 19, header: 2,
    fields: [flags, defineEnum("cc", names.DWARF_CONVENTIONS), ...defineNodes("types!")],
    operands: "types",
    record: "flags types cc",
  },
  DIFile: {
    code: 16,
    fields: [...defineStrings("filename! directory!"), defineEnum("checksumkind", names.CHECKSUM_KINDS), ...defineStrings("checksum"),
      defineField("text", "source")],
    operands: "filename directory checksum source",
    record: "filename directory checksumkind checksum source",
  },
  DICompileUnit: {
    code: 20, sharedFields: { sourceLanguageName: "sourceLanguageVersion" },
    fields: [defineEnum("language", names.DWARF_LANGUAGES), defineEnum("sourceLanguageName", names.DWARF_LANGUAGE_NAMES),
      ...defineNumbers("sourceLanguageVersion"), ...defineNodes("file!"), ...defineStrings("producer"), ...defineBooleans("isOptimized!"),
      ...defineStrings("flags"), ...defineNumbers("runtimeVersion!"), ...defineStrings("splitDebugFilename"),
      defineEnum("emissionKind!", names.EMISSION_KINDS), ...defineNodes("enums retainedTypes globals imports macros"),
      ...defineNumbers("dwoId"), defineField("boolean", "splitDebugInlining", 1), ...defineBooleans("debugInfoForProfiling"),
      defineEnum("nameTableKind", names.NAME_TABLE_KINDS), ...defineBooleans("rangesBaseAddress"), ...defineStrings("sysroot sdk"),
      defineEnum("dialect", names.LANGUAGE_DIALECTS)],
    operands: "file producer flags splitDebugFilename enums retainedTypes globals imports macros sysroot sdk",
    record: `language file producer isOptimized flags runtimeVersion splitDebugFilename emissionKind enums retainedTypes
      0 globals imports dwoId macros splitDebugInlining debugInfoForProfiling nameTableKind rangesBaseAddress sysroot
      sdk 22: sourceLanguageVersion 23: dialect`,
  },
  DISubprogram: {
    code: 21, header: 6,
    fields: [...defineStrings("name linkageName"), ...defineNodes("scope!"), ...fileAndLine, ...defineNodes("type"),
      ...defineNumbers("scopeLine"), ...defineNodes("containingType"), ...defineNumbers("virtualIndex"),
      defineField("signed", "thisAdjustment"), flags, defineField("flags", "spFlags!", 0, names.SUBPROGRAM_FLAGS),
      ...defineNodes("unit templateParams declaration retainedNodes thrownTypes annotations"), ...defineStrings("targetFuncName"),
      ...defineBooleans("keyInstructions")],
    operands: `file scope name linkageName type unit declaration retainedNodes containingType templateParams thrownTypes
      annotations targetFuncName`,
    record: `scope name linkageName file line type scopeLine containingType spFlags virtualIndex flags unit
      templateParams declaration retainedNodes thisAdjustment thrownTypes annotations targetFuncName 21: keyInstructions`,
  },
  DILexicalBlock: {
    code: 22,
    fields: [...defineNodes("scope!"), ...fileAndLine, ...defineNumbers("column")],
    operands: "file scope",
    record: "scope file line column",
  },
  DILexicalBlockFile: {
    code: 23,
    fields: [...defineNodes("scope! file"), ...defineNumbers("discriminator!")],
    operands: "file scope",
    record: "scope file discriminator",
  },
  DICommonBlock: {
    code: 44,
    fields: [...defineNodes("scope! declaration!"), ...defineStrings("name"), ...fileAndLine],
    operands: "scope declaration name file",
    record: "scope declaration name file line",
  },
  DINamespace: {
    code: 24, headerField: "exportSymbols",
    fields: [...defineStrings("name"), ...defineNodes("scope!"), ...defineBooleans("exportSymbols")],
    operands: "scope name",
    record: "scope name",
  },
  DIMacro: {
    code: 33,
    fields: [defineEnum("type!", names.DWARF_MACRO_TYPES), ...defineNumbers("line"), ...defineStrings("name value")],
    operands: "name value",
    record: "type line name value",
  },
  DIMacroFile: {
    code: 34,
    fields: [defineEnum("type", names.DWARF_MACRO_TYPES, 3), ...defineNumbers("line"), ...defineNodes("file! nodes")],
    operands: "file nodes",
    record: "type line file nodes",
  },
  DIModule: {
    code: 32,
    fields: [...defineNodes("scope!"), ...defineStrings("name configMacros includePath apinotes"), ...fileAndLine,
      ...defineBooleans("isDecl")],
    operands: "file scope name configMacros includePath apinotes",
    record: "file scope name configMacros includePath apinotes line isDecl",
  },
  DITemplateTypeParameter: {
    code: 25,
    fields: [...defineStrings("name"), ...defineNodes("type!"), ...defineBooleans("defaulted")],
    operands: "name type",
    record: "name type defaulted",
  },
  DITemplateValueParameter: {
    code: 26,
    fields: [defineTag(0x30), ...defineStrings("name"), ...defineNodes("type"), ...defineBooleans("defaulted"), ...defineNodes("value!")],
    operands: "name type value",
    record: "tag name type defaulted value",
  },
  DIGlobalVariable: {
    code: 27, header: 4,
    fields: [...defineStrings("name linkageName"), ...defineNodes("scope!"), ...fileAndLine, ...defineNodes("type"),
      ...defineBooleans("isLocal!"), defineField("boolean", "isDefinition!", 1), ...defineNodes("declaration templateParams"),
      memorySpace, ...defineNumbers("align"), ...defineNodes("annotations")],
    operands: "scope name file type linkageName declaration templateParams annotations",
    record: "scope name linkageName file line type isLocal isDefinition declaration templateParams align annotations",
  },
  DILocalVariable: {
    code: 28, header: 2,
    fields: [...defineStrings("name"), ...defineNumbers("arg"), ...defineNodes("scope!"), ...fileAndLine, ...defineNodes("type"), flags,
      memorySpace, ...defineNumbers("align"), ...defineNodes("annotations")],
    operands: "scope name file type annotations",
    record: "scope name file line type arg flags align annotations",
  },
  DILabel: {
    code: 40, headerField: "isArtificial", sharedFields: { isArtificial: "column" },
    fields: [...defineNodes("scope!"), ...defineStrings("name"), ...fileAndLine, ...defineNumbers("column"), ...defineBooleans("isArtificial"),
      defineField("signed", "coroSuspendIdx", -1)],
    operands: "scope name file",
    record: "scope name file line 21: column coroSuspendIdx",
  },
  DIExpression: { code: 29, header: 6, fields: [], operands: "", record: "" },
  DIOpExpression: { code: 29, header: 32, fields: [], operands: "", record: "" },
  DIGlobalVariableExpression: { code: 37, fields: defineNodes("var expr"), operands: "var expr", record: "var expr" },
  DIObjCProperty: {
    code: 30,
    fields: [...defineStrings("name"), ...fileAndLine, ...defineStrings("setter getter"), ...defineNumbers("attributes"), ...defineNodes("type")],
    operands: "name file getter setter type",
    record: "name file line setter getter attributes type",
  },
  DIImportedEntity: {
    code: 31,
    fields: [defineTag(), ...defineStrings("name"), ...defineNodes("scope! entity"), ...fileAndLine, ...defineNodes("elements")],
    operands: "scope entity name file elements",
    record: "tag scope entity line name file elements",
  },
  DIAssignID: { code: 47, fields: [], operands: "", record: "" },
};

export const DEBUG_NODE_SCHEMAS: ReadonlyMap<string, DebugNodeSchema> = new Map(
  Object.entries(DESCRIPTIONS).map(([name, description]) => [name, createSchema(name, description)]),
);

export const DEBUG_NODE_SCHEMAS_BY_CODE: ReadonlyMap<number, DebugNodeSchema> = new Map(
  // The first schema with a code wins: DIOpExpression is a version of DIExpression's record.
  Array.from(DEBUG_NODE_SCHEMAS.values(), (each) => [each.code, each] as const).reverse(),
);
