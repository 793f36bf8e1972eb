import { encode } from "@msgpack/msgpack";
import { hasNoDanglingReference, resolveDebugValue } from "../analysis/references.ts";
import { rejectSkippedFeatures } from "../analysis/skipped-features.ts";
import type { AttributeSet } from "../model/attributes.ts";
import { type Body, mapAnnotations } from "../model/body.ts";
import type { ByteString } from "../model/byte-string.ts";
import {
  type ConstantId,
  type Instruction,
  isConstant,
  type MetadataId,
  type SymbolId,
  type TypeId,
  type Value,
} from "../model/ids.ts";
import type { Module } from "../model/module.ts";
import { getConstantToWrite } from "../model/written-constant.ts";
import { byteString, type Codec } from "./codec.ts";
import { getInstructionForm } from "./forms.ts";
import { createMetadataCodec } from "./metadata.ts";
import {
  contentsCodec,
  createSchema,
  FORMAT_NAME,
  FORMAT_VERSION,
  type ReferenceCodecs,
  type Schema,
} from "./schema.ts";

export function writeStoredModule(module: Module): Uint8Array {
  const contents = new StoredModuleWriter(module).write();
  rejectSkippedFeatures(module);
  return encode([FORMAT_NAME, FORMAT_VERSION, contents]);
}

/** Entries are appended on first use, each after the entries that it references. */
class Table<Key> {
  readonly entries: unknown[] = [];
  readonly #indices = new Map<Key, number>();

  intern(key: Key, write: () => unknown): number {
    return this.#indices.getOrInsertComputed(key, () => {
      const entry = write();
      return this.entries.push(entry) - 1;
    });
  }
}

/** A table that deduplicates by content, for objects of which the IR model has many equal copies. */
class DeduplicatingTable<Key> {
  readonly table = new Table<string>();
  readonly #indices = new Map<Key, number>();

  intern(key: Key, write: () => unknown): number {
    return this.#indices.getOrInsertComputed(key, () => {
      const entry = write();
      return this.table.intern(JSON.stringify(entry), () => entry);
    });
  }
}

function createWriteOnlyCodec<T>(write: (value: T) => unknown): Codec<T> {
  return {
    write,
    read: () => {
      throw new TypeError("read called on a write-only codec");
    },
  };
}

class StoredModuleWriter {
  readonly #module: Module;
  readonly #references: ReferenceCodecs;
  readonly #schema: Schema;
  readonly #types = new Table<TypeId>();
  readonly #constants = new Table<ConstantId>();
  readonly #attributeSets = new DeduplicatingTable<AttributeSet>();
  readonly #forms = new DeduplicatingTable<string>();
  /** Metadata can be cyclic, so indices are assigned on first use and the nodes are encoded last. */
  readonly #metadata = new Map<MetadataId, number>();
  readonly #attachmentKinds = new Set<ByteString>();
  readonly #globals: Map<SymbolId, number>;

  constructor(module: Module) {
    const { types } = module.context;
    this.#module = module;
    this.#globals = new Map(Array.from(module.globals(), ({ symbol }, index) => [symbol, index]));
    const metadata = createWriteOnlyCodec((id: MetadataId) => this.#metadataIndex(id));
    this.#references = {
      type: createWriteOnlyCodec((id) => this.#types.intern(id, () => this.#schema.type.write(types.get(id)))),
      constant: createWriteOnlyCodec((id) => this.#constantIndex(id)),
      global: createWriteOnlyCodec((symbol) => this.#globalIndex(symbol)),
      attributeSet: createWriteOnlyCodec((set) =>
        this.#attributeSets.intern(set, () => this.#schema.attributeSet.write(set)),
      ),
      metadata,
      node: metadata,
      attachmentKind: createWriteOnlyCodec((kind) => {
        this.#attachmentKinds.add(kind);
        return byteString.write(kind);
      }),
      value: createWriteOnlyCodec((value) => this.#encodeOperand(value)),
    };
    this.#schema = createSchema(this.#references);
  }

  write(): unknown {
    const { header, namedMetadata, context } = this.#module;
    const globals = Array.from(this.#module.globals(), (global) =>
      this.#schema.global.write(
        global.kind === "function" ? { ...global, body: global.body && this.#writeBody(global.body()) } : global,
      ),
    );
    const named = this.#schema.namedMetadata.write(Array.from(namedMetadata, ([name, nodes]) => ({ name, nodes })));
    const codec = createMetadataCodec(this.#references);
    const metadata: unknown[] = [];
    for (const id of this.#metadata.keys()) metadata.push(codec.write(context.metadata.get(id)));
    const getKindIndex = (kind: ByteString): number => context.attachmentKinds.intern(kind);
    return contentsCodec.write({
      header,
      attachmentKinds: [...this.#attachmentKinds].sort((left, right) => getKindIndex(left) - getKindIndex(right)),
      types: this.#types.entries,
      attributeSets: this.#attributeSets.table.entries,
      constants: this.#constants.entries,
      metadata,
      forms: this.#forms.table.entries,
      globals,
      namedMetadata: named,
    });
  }

  #globalIndex(symbol: SymbolId): number {
    const index = this.#globals.get(symbol);
    if (index === undefined) throw new RangeError(`symbol ${symbol} is used, but is not in the module`);
    return index;
  }

  #constantIndex(id: ConstantId): number {
    return this.#constants.intern(id, () => this.#schema.constant.write(getConstantToWrite(this.#module, id)));
  }

  #metadataIndex(id: MetadataId): number | null {
    const metadata = this.#module.context.metadata.get(id);
    if (metadata.kind === "constant" && !hasNoDanglingReference(this.#module, metadata.constant)) return null;
    return this.#metadata.getOrInsertComputed(id, () => this.#metadata.size);
  }

  #encodeOperand(value: Value): number {
    return isConstant(value) ? ~this.#constantIndex(value) : value;
  }

  #writeBody(body: Body): Uint8Array {
    const code: number[] = [];
    for (let instruction = 0 as Instruction; instruction < body.size; instruction++) {
      const key = `${body.op(instruction)} ${body.flags(instruction)} ${body.type(instruction)} ${body.getAuxType(instruction)} ${body.detail(instruction)}`;
      const count = body.getOperandCount(instruction);
      code.push(
        this.#forms.intern(key, () => this.#schema.form.write(getInstructionForm(body, instruction))),
        count,
      );
      for (let index = 0; index < count; index++) code.push(this.#encodeOperand(body.operand(instruction, index)));
    }
    const notes = body.listNotes().map(([at, annotations]) => ({
      ...mapAnnotations(annotations, (value) => resolveDebugValue(this.#module, value)),
      at,
    }));
    return encode(
      this.#schema.body.write({ code, notes, attachments: body.attachments, hasDebugInfo: body.hasDebugInfo }),
    );
  }
}
