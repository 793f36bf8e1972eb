/**
 * Version 1 of the module format in docs/module-format.md. Later releases must read these files, so keys and names must
 * never change, and the IR model's internal numbers (IDs, opcodes, flag bits) are never serialized.
 */
import type { Attribute, AttributeList, AttributeSet, IntegerRange } from "../model/attributes.ts";
import type { DebugOperand, DebugRecord, InstructionAnnotations } from "../model/body.ts";
import type { ByteString } from "../model/byte-string.ts";
import type { Constant, ConstantExpression } from "../model/constants.ts";
import type { CallSite } from "../model/context.ts";
import {
  CODE_MODELS,
  COMDAT_SELECTIONS,
  DLL_STORAGES,
  UNNAMED_ADDRESSES,
  VISIBILITIES,
} from "../model/global-keywords.ts";
import { type Comdat, type GlobalAlias, type GlobalFunction, type GlobalVariable, LINKAGES } from "../model/globals.ts";
import type { ConstantId, MetadataId, SymbolId, TypeId, Value } from "../model/ids.ts";
import type { Attachment } from "../model/metadata.ts";
import type { AsmFragment } from "../model/module-asm.ts";
import type { ModuleHeader } from "../model/module.ts";
import { FLOAT_BITS, type FloatFormat, type Type } from "../model/types.ts";
import { MAX_ADDRESS_SPACE, MAX_ALIGNMENT, MAX_INTEGER_BITS } from "../support/limits.ts";
import * as keywords from "../text/keywords.ts";
import {
  array,
  binary,
  byteString,
  type Codec,
  convertCodec,
  createEnumCodec,
  createListCodec,
  createOptionalListCodec,
  createRecordCodec,
  createUnsignedCodec,
  createVariantCodec,
  flag,
  integer,
  makeOptional,
  text,
  throwInvalid,
  unknownCodec,
  withDefault,
} from "./codec.ts";
import { flags, formFields, type InstructionForm, opcode } from "./forms.ts";

export const FORMAT_NAME = "lto-sim module";
export const FORMAT_VERSION = 1;

/** Codecs that store an IR model ID as an index into one of the file's tables. */
export interface ReferenceCodecs {
  readonly type: Codec<TypeId>;
  readonly constant: Codec<ConstantId>;
  readonly global: Codec<SymbolId>;
  readonly attributeSet: Codec<AttributeSet>;
  readonly metadata: Codec<MetadataId>;
  /** Metadata that is a tuple or a debug node. */
  readonly node: Codec<MetadataId>;
  readonly attachmentKind: Codec<ByteString>;
  readonly value: Codec<Value>;
}

export interface StoredBody {
  readonly code: readonly unknown[];
  readonly notes: readonly (InstructionAnnotations & { readonly at: number })[];
  readonly attachments: readonly Attachment[];
  readonly hasDebugInfo: boolean;
}

/** A global is identified by its table index. A body is a nested MessagePack value, decoded lazily. */
type Stored<G> = Omit<G, "symbol" | "file" | "body" | "loadLocatedBody" | "debugVariable">;
export type StoredGlobal =
  | Stored<GlobalVariable>
  | Stored<GlobalAlias>
  | (Stored<GlobalFunction> & { readonly body?: Uint8Array });

const name = withDefault(byteString, "");
const addressSpace = withDefault(createUnsignedCodec(MAX_ADDRESS_SPACE), 0);
const callingConvention = withDefault(createUnsignedCodec(1023), 0);
const bits = createUnsignedCodec(MAX_INTEGER_BITS);
const word = createUnsignedCodec(2 ** 32 - 1);
const bound = convertCodec(integer, BigInt, (value: bigint) => value);
const alignment = convertCodec(
  createUnsignedCodec(MAX_ALIGNMENT),
  (bytes) => (Number.isInteger(Math.log2(bytes)) ? bytes : throwInvalid("expected a power of two")),
  (bytes: number) => bytes,
);

/** The third element of the file. Its tables are decoded separately, because they reference each other. */
export const contentsCodec = createRecordCodec({
  header: createRecordCodec<Omit<ModuleHeader, "file">>({
    sourceFileName: name,
    triple: name,
    dataLayout: name,
    asm: name,
    asmFragments: createOptionalListCodec(
      createRecordCodec<AsmFragment>({
        text: byteString,
        properties: createOptionalListCodec(createRecordCodec({ key: byteString, value: byteString })),
      }),
    ),
    producer: withDefault(text, ""),
    summary: withDefault(createEnumCodec(["none", "full", "thin"]), "none"),
    unified: flag,
  }),
  attachmentKinds: createListCodec(byteString),
  types: array,
  attributeSets: array,
  constants: array,
  metadata: array,
  forms: array,
  globals: array,
  namedMetadata: unknownCodec,
});

function createTypeCodec({ type }: ReferenceCodecs): Codec<Type> {
  return createVariantCodec<Type>({
    void: {},
    label: {},
    metadata: {},
    token: {},
    x86_amx: {},
    integer: { bits, isByte: makeOptional(flag) },
    float: { format: createEnumCodec(Object.keys(FLOAT_BITS) as FloatFormat[]) },
    pointer: { addressSpace },
    array: { element: type, length: createUnsignedCodec() },
    vector: { element: type, length: word, scalable: flag },
    struct: {
      elements: createOptionalListCodec(type),
      packed: flag,
      name: makeOptional(byteString),
      serial: makeOptional(createUnsignedCodec()),
      opaque: makeOptional(flag),
    },
    function: { result: type, parameters: createOptionalListCodec(type), variadic: flag },
    target: { name: byteString, types: createOptionalListCodec(type), integers: createOptionalListCodec(word) },
  });
}

function createAttributeCodec({ type }: ReferenceCodecs): Codec<Attribute> {
  const createNameCodec = (kind: keyof typeof keywords.ATTRIBUTES) =>
    createEnumCodec([...keywords.ATTRIBUTES[kind].keys()]);
  return createVariantCodec<Attribute>({
    flag: { name: createNameCodec("flag") },
    integer: { name: createNameCodec("integer"), value: integer },
    type: { name: createNameCodec("type"), type },
    ranges: {
      name: createNameCodec("ranges"),
      bits,
      ranges: createListCodec(createRecordCodec<IntegerRange>({ lower: bound, upper: bound })),
    },
    string: { name: byteString, value: name },
  });
}

function createConstantCodec({ type, constant, global: symbol, metadata }: ReferenceCodecs): Codec<Constant> {
  const operands = createListCodec(constant);
  const inRange = makeOptional(
    createRecordCodec<NonNullable<ConstantExpression["inRange"]>>({ bits, lower: bound, upper: bound }),
  );
  return createVariantCodec<Constant>({
    integer: { type, value: integer },
    float: { type, words: createListCodec(word) },
    null: { type },
    undef: { type },
    poison: { type },
    aggregate: { type, operands },
    data: { type, bytes: binary },
    global: { type, symbol },
    dso_local_equivalent: { type, symbol },
    no_cfi: { type, symbol },
    blockaddress: { type, symbol, block: word },
    ptrauth: { type, operands },
    metadata: { type, metadata },
    // Only comparisons have a nonzero `detail`, and LLVM 22 has no constant comparisons.
    expression: {
      type,
      op: opcode,
      flags,
      auxType: withDefault(type, 0 as TypeId),
      detail: withDefault(createUnsignedCodec(0), 0),
      operands,
      inRange,
    },
    asm: { type, functionType: type, text: name, constraints: name, flags: withDefault(createUnsignedCodec(15), 0) },
  });
}

function createGlobalCodec(
  references: ReferenceCodecs,
  attachments: Codec<readonly Attachment[]>,
  attributes: Codec<AttributeList>,
): Codec<StoredGlobal> {
  const constant = makeOptional(references.constant);
  const common = {
    name,
    valueType: references.type,
    addressSpace,
    linkage: withDefault(createEnumCodec(LINKAGES), "external"),
    visibility: withDefault(createEnumCodec(VISIBILITIES), "default"),
    unnamedAddress: withDefault(createEnumCodec(["none", ...UNNAMED_ADDRESSES]), "none"),
    dsoLocal: flag,
    dllStorage: makeOptional(createEnumCodec(DLL_STORAGES)),
    threadLocal: makeOptional(createEnumCodec(["generaldynamic", ...keywords.THREAD_LOCAL_MODELS])),
    partition: makeOptional(byteString),
  };
  const object = {
    ...common,
    alignment: withDefault(alignment, 0),
    section: makeOptional(byteString),
    comdat: makeOptional(
      createRecordCodec<Comdat>({ name: byteString, selection: createEnumCodec(COMDAT_SELECTIONS) }),
    ),
    attachments,
  };
  return createVariantCodec<StoredGlobal>({
    variable: {
      ...object,
      initializer: constant,
      constant: flag,
      externallyInitialized: flag,
      attributes: references.attributeSet,
      sanitizerBits: makeOptional(createUnsignedCodec(15)),
      codeModel: makeOptional(createEnumCodec(CODE_MODELS)),
    },
    function: {
      ...object,
      callingConvention,
      attributes,
      preferredAlignment: makeOptional(alignment),
      garbageCollector: makeOptional(byteString),
      personality: constant,
      prefix: constant,
      prologue: constant,
      body: makeOptional(binary),
    },
    alias: { ...common, target: references.constant },
    ifunc: { ...common, target: references.constant },
  });
}

function createBodyCodec(
  { node, value }: ReferenceCodecs,
  attachments: Codec<readonly Attachment[]>,
): Codec<StoredBody> {
  const operand = createVariantCodec<DebugOperand>({
    value: { value },
    list: { values: createListCodec(value) },
    node: { node },
  });
  const records = createListCodec(
    createRecordCodec<DebugRecord>({
      kind: createEnumCodec(keywords.DEBUG_RECORD_KINDS),
      operands: createListCodec(operand),
    }),
  );
  const notes = createRecordCodec<StoredBody["notes"][number]>({
    at: word,
    name: makeOptional(byteString),
    location: makeOptional(node),
    attachments: makeOptional(attachments),
    records: makeOptional(records),
  });
  return createRecordCodec<StoredBody>({
    code: array,
    notes: createOptionalListCodec(notes),
    attachments,
    hasDebugInfo: flag,
  });
}

/** Creates the codecs for the entries of each table. */
export function createSchema(references: ReferenceCodecs) {
  const { attributeSet, node } = references;
  const attachments = createOptionalListCodec(createRecordCodec<Attachment>({ kind: references.attachmentKind, node }));
  const attributes = createRecordCodec<AttributeList>({
    function: attributeSet,
    result: attributeSet,
    parameters: createOptionalListCodec(attributeSet),
  });
  const bundles = createOptionalListCodec(
    createRecordCodec<CallSite["bundles"][number]>({ tag: byteString, operandCount: word }),
  );
  const call = makeOptional(
    createRecordCodec<CallSite>({ callingConvention, attributes, bundles, labelCount: withDefault(word, 0) }),
  );
  return {
    type: createTypeCodec(references),
    attributeSet: createListCodec(createAttributeCodec(references)),
    constant: createConstantCodec(references),
    global: createGlobalCodec(references, attachments, attributes),
    form: createRecordCodec<InstructionForm>({
      ...formFields,
      type: references.type,
      auxType: withDefault(references.type, 0 as TypeId),
      alignment: makeOptional(alignment),
      call,
    }),
    body: createBodyCodec(references, attachments),
    namedMetadata: createListCodec(createRecordCodec({ name: byteString, nodes: createListCodec(node) })),
  };
}

export type Schema = ReturnType<typeof createSchema>;
