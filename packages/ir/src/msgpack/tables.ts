// Maps the table indices of a stored module to IR model IDs.
import type { AttributeSet } from "../model/attributes.ts";
import type { Context } from "../model/context.ts";
import type { ConstantId, MetadataId, SymbolId, TypeId, Value } from "../model/ids.ts";
import { byteString, type Codec, throwInvalid } from "./codec.ts";
import { createMetadataCodec } from "./metadata.ts";
import { createSchema, type ReferenceCodecs } from "./schema.ts";

function createReadOnlyCodec<T>(read: (stored: unknown) => T): Codec<T> {
  return {
    read,
    write: () => {
      throw new TypeError("write called on a read-only codec");
    },
  };
}

export function getTableEntry<T>(table: readonly T[], index: unknown, description: string): T {
  return (typeof index === "number" ? table[index] : undefined) ?? throwInvalid(`expected the index of ${description}`);
}

/** IR model IDs by table index, for one file. Entries reference only earlier entries, so the tables are acyclic. */
export class ReaderTables {
  readonly types: TypeId[] = [];
  readonly attributeSets: AttributeSet[] = [];
  readonly constants: ConstantId[] = [];
  readonly symbols: SymbolId[] = [];
  metadataKinds: readonly unknown[] = [];
  firstMetadata = 0;

  getMetadataId(index: unknown, expectedKinds: readonly unknown[], description: string): MetadataId {
    if (!expectedKinds.includes(getTableEntry(this.metadataKinds, index, description)))
      throwInvalid(`expected the index of ${description}`);
    return (this.firstMetadata + Number(index)) as MetadataId;
  }

  decodeOperand(stored: unknown): Value {
    if (typeof stored !== "number" || (stored | 0) !== stored) return throwInvalid("expected an operand");
    return stored >= 0 ? (stored as Value) : getTableEntry(this.constants, ~stored, "a constant");
  }
}

const NODE_KINDS = ["tuple", "debug"];
const METADATA_KINDS = ["string", "constant", ...NODE_KINDS];

/** Shared by all files of a context, because creating the codecs takes longer than reading a small module. */
export class ReaderCodecs {
  tables = new ReaderTables();
  readonly #references: ReferenceCodecs = {
    type: createReadOnlyCodec((index) => getTableEntry(this.tables.types, index, "an earlier type")),
    constant: createReadOnlyCodec((index) => getTableEntry(this.tables.constants, index, "an earlier constant")),
    global: createReadOnlyCodec((index) => getTableEntry(this.tables.symbols, index, "a global")),
    attributeSet: createReadOnlyCodec((index) => getTableEntry(this.tables.attributeSets, index, "an attribute set")),
    metadata: createReadOnlyCodec((index) => this.tables.getMetadataId(index, METADATA_KINDS, "metadata")),
    node: createReadOnlyCodec((index) => this.tables.getMetadataId(index, NODE_KINDS, "a metadata node")),
    attachmentKind: byteString,
    value: createReadOnlyCodec((value) => this.tables.decodeOperand(value)),
  };
  readonly #schema = { ...createSchema(this.#references), metadata: createMetadataCodec(this.#references) };

  /** Returns the schema bound to `tables`. The binding is valid until the next call. */
  bindSchema(tables: ReaderTables) {
    this.tables = tables;
    return this.#schema;
  }
}

const CODECS = new WeakMap<Context, ReaderCodecs>();

export const getReaderCodecs = (context: Context): ReaderCodecs =>
  CODECS.getOrInsertComputed(context, () => new ReaderCodecs());
