import { Buffer } from "node:buffer";
import { Body, type InstructionAnnotations, mapAnnotations, type Notes } from "../model/body.ts";
import { toText } from "../model/byte-string.ts";
import type { Context } from "../model/context.ts";
import { listDebugOperations, OPERATION_EXPRESSION } from "../model/debug-operations.ts";
import { type Global, isLocal } from "../model/globals.ts";
import type { ConstantId, Instruction, MetadataId, SymbolId, TypeId, Value } from "../model/ids.ts";
import { ANALYZED_ATTACHMENTS, type Attachment, findAttachment } from "../model/metadata.ts";
import { assignSymbol, Module, type ReadOptions } from "../model/module.ts";
import { Flag } from "../model/opcodes.ts";
import { makeAlias, makeFunction, makeVariable } from "../model/stored-global.ts";
import type { FunctionType } from "../model/types.ts";
import { createLazy } from "../support/collections.ts";
import { InputError } from "../support/errors.ts";
import { MAX_NESTING_DEPTH } from "../support/limits.ts";
import { isValidRecord, verifyBody } from "../verify/body.ts";
import { isValidConstant } from "../verify/constants.ts";
import { verifyGlobals } from "../verify/globals.ts";
import { verifyType } from "../verify/types.ts";
import { array, byteString, createUnsignedCodec, map, MessagePackError, throwInvalid, withErrorPath } from "./codec.ts";
import { decodeMessagePack } from "./decode.ts";
import { encodeFormDetail } from "./forms.ts";
import { contentsCodec, FORMAT_NAME, FORMAT_VERSION, type StoredBody } from "./schema.ts";
import { getReaderCodecs, getTableEntry, type ReaderCodecs, ReaderTables } from "./tables.ts";

/** The header of a three-element array, followed by its first element, FORMAT_NAME. */
const MAGIC = Buffer.from(`\x93${String.fromCharCode(0xa0 + FORMAT_NAME.length)}${FORMAT_NAME}`, "latin1");

export function isStoredModule(bytes: Uint8Array): boolean {
  return MAGIC.equals(bytes.subarray(0, MAGIC.length));
}

/** Function bodies are decoded and verified lazily. */
export function readStoredModule(bytes: Uint8Array, context: Context, options: ReadOptions): Module {
  return withFileContext(options.file, () => {
    const [, storedVersion, stored] = array.read(decodeMessagePack(bytes));
    const version = withErrorPath("version", () => createUnsignedCodec().read(storedVersion));
    if (version === FORMAT_VERSION) return new StoredModuleReader(context, options).read(contentsCodec.read(stored));
    throw new InputError(`unsupported module format version ${version}; expected ${FORMAT_VERSION}`, options.file);
  });
}

function withFileContext<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof MessagePackError)) throw error;
    const location = error.path.length === 0 ? "" : ` at ${error.path.join(".")}`;
    throw new InputError(`malformed MessagePack module${location}: ${error.message}`, file);
  }
}

function forEachEntry(name: string, entries: readonly unknown[], read: (stored: unknown, index: number) => void): void {
  withErrorPath(name, () => entries.forEach((stored, index) => withErrorPath(index, () => read(stored, index))));
}

type Contents = ReturnType<typeof contentsCodec.read>;

class StoredModuleReader {
  readonly #context: Context;
  readonly #options: ReadOptions;
  readonly #codecs: ReaderCodecs;
  readonly #tables = new ReaderTables();
  /** The first four fields of an instruction row, by form index. */
  readonly #forms: (readonly [number, TypeId, TypeId, number])[] = [];

  constructor(context: Context, options: ReadOptions) {
    this.#context = context;
    this.#options = options;
    this.#codecs = getReaderCodecs(context);
  }

  get #schema() {
    return this.#codecs.bindSchema(this.#tables);
  }

  read(parts: Contents): Module {
    const { header, globals, namedMetadata } = parts;
    const { file, triple = header.triple, defaultDataLayout } = this.#options;
    const module = new Module(this.#context, {
      ...header,
      file,
      triple,
      dataLayout: header.dataLayout || (defaultDataLayout?.(triple) ?? ""),
    });
    this.#readTables(parts);
    forEachEntry("globals", globals, (stored, index) => {
      const global = this.#readGlobal(stored, index);
      if (module.get(global.symbol) ?? module.getByName(global.name)) throwInvalid("duplicate global name");
      module.set(global);
    });
    for (const { name, nodes } of withErrorPath("namedMetadata", () =>
      this.#schema.namedMetadata.read(namedMetadata),
    )) {
      if (name !== "llvm.dbg.cu" || this.#context.preservesFullIr) module.namedMetadata.set(name, nodes);
    }
    const error = verifyGlobals(module);
    if (error) throwInvalid(`'@${toText(error.global.name)}' ${error.predicate}`);
    forEachEntry("constants", this.#tables.constants, (_, index) => {
      const constant = this.#context.constants.get(this.#tables.constants[index] as ConstantId);
      const global = "symbol" in constant ? module.get(constant.symbol) : undefined;
      if (global && constant.type !== this.#context.types.pointer(global.addressSpace))
        throwInvalid(`expected a pointer in the global's address space ${global.addressSpace}`);
    });
    return module;
  }

  #readTables(stored: Contents): void {
    const schema = this.#schema;
    const context = this.#context;
    const { types, constants } = context;
    this.#tables.firstMetadata = context.metadata.reserve(stored.metadata.length);
    this.#tables.metadataKinds = stored.metadata.map(
      (storedEntry) => (storedEntry as { kind?: unknown } | null)?.kind ?? "",
    );
    for (const kind of stored.attachmentKinds) context.attachmentKinds.intern(kind);
    forEachEntry("globals", stored.globals, (global) => {
      const { name = "", linkage } = map.read(global);
      this.#tables.symbols.push(
        assignSymbol(context, this.#options, byteString.read(name), isLocal({ linkage } as Global)),
      );
    });
    forEachEntry("types", stored.types, (storedEntry) => {
      const type = schema.type.read(storedEntry);
      const error = verifyType(types, type);
      const id = error === undefined ? types.intern(type) : throwInvalid(error);
      this.#tables.types.push(
        types.depth(id) <= MAX_NESTING_DEPTH ? id : throwInvalid(`type nesting depth exceeds ${MAX_NESTING_DEPTH}`),
      );
    });
    forEachEntry("attributeSets", stored.attributeSets, (storedEntry) =>
      this.#tables.attributeSets.push(schema.attributeSet.read(storedEntry)),
    );
    forEachEntry("constants", stored.constants, (storedEntry) => {
      const constant = schema.constant.read(storedEntry);
      const id = isValidConstant(context, constant)
        ? constants.intern(constant)
        : throwInvalid("constant is invalid for its type");
      this.#tables.constants.push(
        constants.depth(id) <= MAX_NESTING_DEPTH
          ? id
          : throwInvalid(`constant nesting depth exceeds ${MAX_NESTING_DEPTH}`),
      );
    });
    forEachEntry("metadata", stored.metadata, (storedEntry, index) => {
      context.metadata.define((this.#tables.firstMetadata + index) as MetadataId, schema.metadata.read(storedEntry));
    });
    forEachEntry("metadata", stored.metadata, (_, index) => {
      const node = context.metadata.get((this.#tables.firstMetadata + index) as MetadataId);
      if (node.kind !== "debug" || node.name !== OPERATION_EXPRESSION) return;
      const isValid = listDebugOperations(context.metadata, node)?.every(
        ({ constant }) => constant === undefined || !constants.referencesSymbol(constant),
      );
      if (!isValid) throwInvalid("invalid operations");
    });
    forEachEntry("forms", stored.forms, (storedEntry) => {
      const form = schema.form.read(storedEntry);
      const flags = form.flags | (form.elementwise ? Flag.Elementwise : 0);
      this.#forms.push([form.op | (flags << 8), form.type, form.auxType, encodeFormDetail(context, form)]);
    });
  }

  #filterAttachments(attachments: readonly Attachment[]): readonly Attachment[] {
    return this.#context.preservesFullIr
      ? attachments
      : attachments.filter(({ kind }) => ANALYZED_ATTACHMENTS.has(kind));
  }

  #readGlobal(stored: unknown, index: number): Global {
    const { file } = this.#options;
    const symbol = this.#tables.symbols[index] as SymbolId;
    const fields = Object.assign(this.#schema.global.read(stored), { symbol, file });
    if (fields.kind === "variable") {
      const debugVariable = findAttachment(fields.attachments, "dbg");
      return makeVariable({ ...fields, attachments: this.#filterAttachments(fields.attachments), debugVariable });
    }
    if (fields.kind !== "function") return makeAlias(fields);
    const { body: bytes, valueType } = fields;
    const readBody = (code: Uint8Array, keepsAll: boolean) =>
      withErrorPath(`globals.${index}.body`, () =>
        this.#readBody(code, this.#context.types.signature(valueType), keepsAll),
      );
    const createLoader = (keepsAll: boolean) =>
      bytes && createLazy(() => withFileContext(file, () => readBody(bytes, keepsAll)));
    const body = createLoader(this.#context.preservesFullIr);
    return makeFunction({
      ...fields,
      attachments: this.#filterAttachments(fields.attachments),
      body,
      loadLocatedBody: createLoader(true),
    });
  }

  #readBody(bytes: Uint8Array, signature: FunctionType, keepsAll: boolean): Body {
    const { code, notes, attachments, hasDebugInfo } = this.#schema.body.read(decodeMessagePack(bytes));
    const rows: number[] = [];
    const operands: Value[] = [];
    for (let position = 0; position < code.length;) {
      const [head, type, auxType, detail] = getTableEntry(this.#forms, code[position++], "a form");
      const count = code[position++];
      if (typeof count !== "number" || count >>> 0 !== count) return throwInvalid("expected an operand count");
      rows.push(head, type, auxType, detail, operands.length);
      for (let index = 0; index < count; index++) operands.push(this.#tables.decodeOperand(code[position++]));
    }
    const data = {
      argumentCount: signature.parameters.length,
      rows: new Int32Array(rows),
      operands: new Int32Array(operands),
    };
    const unannotatedBody = new Body(this.#context, {
      ...data,
      attachments: keepsAll ? attachments : this.#filterAttachments(attachments),
      hasDebugInfo,
    });
    const error = verifyBody(unannotatedBody, signature);
    if (error) throwInvalid(`instruction ${error.instruction}: ${error.cause}`);
    return unannotatedBody.with({ notes: this.#readNotes(notes, unannotatedBody.size, keepsAll) });
  }

  #readNotes(stored: StoredBody["notes"], size: number, keepsAll: boolean): Notes {
    const notes = new Map<Instruction, InstructionAnnotations>();
    const checkInstructionIndex = (position: number): Instruction =>
      position < size
        ? (position as Instruction)
        : throwInvalid(`instruction index ${position} in 'notes' exceeds the maximum ${size - 1}`);
    for (const { at, ...note } of stored) {
      if (note.records?.some((record) => !isValidRecord(record))) throwInvalid("invalid debug record operands");
      const attachments = this.#filterAttachments(note.attachments ?? []);
      if (keepsAll) notes.set(checkInstructionIndex(at), mapAnnotations(note, checkInstructionIndex));
      else if (attachments.length > 0) notes.set(checkInstructionIndex(at), { attachments });
    }
    return notes;
  }
}
