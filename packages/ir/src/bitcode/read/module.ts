import type { ByteString } from "../../model/byte-string.ts";
import { ANALYZED_ATTACHMENTS } from "../../model/metadata.ts";
import { type AsmFragment, joinAsmFragments } from "../../model/module-asm.ts";
import { Module, type ModuleHeader, type ReadOptions } from "../../model/module.ts";
import { createLazy } from "../../support/collections.ts";
import { upgradeDataLayout } from "../../upgrade/data-layout.ts";
import { BlockId, DEBUG_KIND, MODULE_VERSION, ModuleCode, SUMMARY_FLAGS, SUMMARY_UNIFIED } from "../codes.ts";
import { throwMalformed, throwUnsupported, withErrorContext } from "../errors.ts";
import { type Block, Cursor, END, SUB_BLOCK } from "../stream/cursor.ts";
import { BLOCK_INFO } from "../stream/format.ts";
import { type AttributeGroup, readAttributeGroups, readAttributeLists } from "./attributes.ts";
import { BodyReader } from "./bodies.ts";
import { readConstants } from "./constants.ts";
import { FieldReader } from "./field-reader.ts";
import { type BodyLoaders, type GlobalAttachments, GlobalsReader, isGlobalRecord } from "./globals.ts";
import { MetadataBlock } from "./metadata.ts";
import type { ReaderState } from "./reader-state.ts";
import type { TypeInfo } from "./type-info.ts";
import { readTypes } from "./types.ts";

/** The sync scope field of an instruction's detail is 15 bits wide, and all inputs share the IDs. */
const MAX_SYNC_SCOPES = 2 ** 15;

/** Records that LLVM computes from the rest of the module. */
const DERIVED_RECORDS: readonly number[] = [ModuleCode.NamesOffset, ModuleCode.Hash, ModuleCode.Guids];

/** Reads a module block, except for function bodies and metadata nodes, which are decoded lazily. */
export class ModuleReader {
  private readonly source: ReaderState;
  private readonly block: Block;
  private readonly options: ReadOptions;
  private readonly cursor: Cursor;
  private readonly globals: GlobalsReader;
  private readonly header: { -readonly [Key in keyof ModuleHeader]?: ModuleHeader[Key] } = {};
  private attributeGroups = new Map<number, AttributeGroup>();
  private readonly constantBlocks: Block[] = [];
  private readonly functionBlocks: Block[] = [];
  private readonly asmFragments: AsmFragment[] = [];
  /** The properties of the next fragment. */
  private readonly asmProperties: AsmFragment["properties"][number][] = [];
  private metadataBlock: Block | undefined;

  constructor(source: ReaderState, block: Block, strings: Buffer, options: ReadOptions) {
    this.source = source;
    this.block = block;
    this.options = options;
    this.cursor = new Cursor(source.stream, block);
    this.globals = new GlobalsReader(source, this.cursor, strings, options);
  }

  readModule(): Module {
    const { source, cursor } = this;
    for (let code = cursor.next(); code !== END; code = cursor.next()) {
      if (code === SUB_BLOCK) this.readSubBlock(cursor.subBlock);
      else this.readRecord(code);
    }
    for (const block of this.constantBlocks) readConstants(source, block);
    source.values.moduleCount = source.values.count;

    const module = new Module(source.context, this.buildHeader());
    source.allocaAddressSpace = Number(/(?:^|-)A(\d+)/.exec(module.header.dataLayout)?.[1] ?? 0);
    const metadata = new MetadataBlock(source, this.metadataBlock);
    for (const [name, nodes] of metadata.named) {
      if (name === "llvm.dbg.cu" && !source.context.preservesFullIr) continue;
      module.namedMetadata.set(
        name,
        Array.from(nodes, (node) => metadata.getId(node)),
      );
    }
    this.addGlobals(module, metadata);
    source.shrinkBuffers();
    return module;
  }

  private buildHeader(): Partial<ModuleHeader> {
    const { header, options } = this;
    const triple = options.triple ?? header.triple ?? "";
    const declaredLayout = header.dataLayout ?? "";
    const dataLayout =
      (declaredLayout === "" && options.defaultDataLayout?.(triple)) || upgradeDataLayout(declaredLayout, triple);
    return { ...header, ...this.source.origin, ...joinAsmFragments(this.asmFragments), triple, dataLayout };
  }

  private readRecord(code: number): void {
    const { cursor, header, globals } = this;
    if (isGlobalRecord(code)) globals.declareGlobal(code);
    else if (code === ModuleCode.Comdat) globals.readComdat();
    else if (code === ModuleCode.Section) globals.sections.push(cursor.getString());
    else if (code === ModuleCode.GarbageCollector) globals.garbageCollectors.push(cursor.getString());
    else if (code === ModuleCode.Triple) header.triple = cursor.getString();
    else if (code === ModuleCode.DataLayout) header.dataLayout = cursor.getString();
    else if (code === ModuleCode.Asm)
      this.asmFragments.push({ text: cursor.getString(), properties: this.asmProperties.splice(0) });
    else if (code === ModuleCode.AsmProperty) {
      const fields = new FieldReader(cursor);
      this.asmProperties.push({ key: fields.readCString(), value: cursor.getString(fields.position) });
    } else if (code === ModuleCode.SourceFileName) header.sourceFileName = cursor.getString();
    else if (code === ModuleCode.Version) {
      if (cursor.at(0) !== MODULE_VERSION) throwUnsupported(`module version ${cursor.at(0)} is unknown`);
    } else if (!DERIVED_RECORDS.includes(code)) this.source.skipFeature(`module record ${code}`);
  }

  private readSubBlock(block: Block): void {
    const { source } = this;
    const cursor = source.openBlock(block);
    switch (block.id) {
      case BlockId.Function:
        this.functionBlocks.push(block);
        break;
      case BLOCK_INFO:
        cursor.readBlockInfo();
        break;
      case BlockId.Types:
        readTypes(cursor, source.types);
        break;
      case BlockId.AttributeGroups:
        this.attributeGroups = readAttributeGroups(cursor, source);
        break;
      case BlockId.AttributeLists:
        source.attributeLists = readAttributeLists(cursor, this.attributeGroups);
        break;
      case BlockId.Constants:
        this.constantBlocks.push(block);
        break;
      case BlockId.Metadata:
        if (this.metadataBlock) throwUnsupported("multiple module-level metadata blocks");
        this.metadataBlock = block;
        break;
      case BlockId.AttachmentKinds:
        this.readAttachmentKinds(cursor);
        break;
      case BlockId.BundleTags:
        source.bundleTags = readNames(cursor);
        break;
      case BlockId.SyncScopes:
        this.readSyncScopes(cursor);
        break;
      case BlockId.ThinSummary:
      case BlockId.FullSummary:
        this.header.summary = block.id === BlockId.ThinSummary ? "thin" : "full";
        this.header.unified = (readSummaryFlags(cursor) & SUMMARY_UNIFIED) !== 0;
        break;
      case BlockId.Names:
      case BlockId.UseLists:
        break;
      default:
        source.skipFeature(`block ${block.id}`);
    }
  }

  private readAttachmentKinds(cursor: Cursor): void {
    const { context, attachmentKinds } = this.source;
    while (cursor.nextRecord() !== END) {
      const name = cursor.getString(1);
      if (context.preservesFullIr) context.attachmentKinds.intern(name);
      attachmentKinds[cursor.at(0) >>> 0] =
        context.preservesFullIr || ANALYZED_ATTACHMENTS.has(name) ? name : undefined;
    }
  }

  private readSyncScopes(cursor: Cursor): void {
    const { syncScopes } = this.source.context;
    const names = readNames(cursor);
    if (syncScopes.names.length + names.length > MAX_SYNC_SCOPES)
      throwUnsupported(`sync scope count exceeds ${MAX_SYNC_SCOPES}`);
    this.source.syncScopes = names.map((name) => syncScopes.intern(name));
  }

  private addGlobals(module: Module, metadata: MetadataBlock): void {
    const { source, functionBlocks } = this;
    const { preservesFullIr } = source.context;
    const attachments = new Map<number, GlobalAttachments>();
    for (const record of metadata.globalAttachments) {
      const entry = attachments.getOrInsertComputed(record[0] ?? -1, () => ({ attachments: [] }));
      for (const attachment of metadata.readAttachments(record, 1, record.length)) entry.attachments.push(attachment);
      if (record[1] === DEBUG_KIND && record.length > 2) entry.debugVariable ??= metadata.getId(record[2]!);
    }
    const hasDebugInfo = metadata.named.some(([name]) => name === "llvm.dbg.cu");
    const getBodyReader = createLazy(() => new BodyReader(source, metadata, preservesFullIr));
    const getLocationReader = createLazy(() => new BodyReader(source, metadata, true));
    let bodyCount = 0;
    const createBodyLoader = (signature: TypeInfo): BodyLoaders => {
      const block = functionBlocks[bodyCount++] ?? throwMalformed(`missing body for function definition ${bodyCount}`);
      const createLoader = (getReader: () => BodyReader) =>
        createLazy(() => withErrorContext(source.origin, () => getReader().readBody(block, signature)));
      const body = createLoader(getBodyReader);
      if (!hasDebugInfo) return { body };
      return { body, loadLocatedBody: preservesFullIr ? body : createLoader(getLocationReader) };
    };
    const cursor = this.cursor.open(this.block);
    for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
      if (!isGlobalRecord(code)) continue;
      const global = this.globals.readGlobal(code, attachments, createBodyLoader);
      if (module.getByName(global.name)) throwMalformed("duplicate global name");
      module.set(global);
    }
    if (bodyCount < functionBlocks.length)
      throwMalformed(`${functionBlocks.length} function blocks for ${bodyCount} definitions`);
  }
}

function readNames(cursor: Cursor): ByteString[] {
  const names: ByteString[] = [];
  while (cursor.nextRecord() !== END) names.push(cursor.getString());
  return names;
}

function readSummaryFlags(cursor: Cursor): number {
  for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
    if (code === SUMMARY_FLAGS) return cursor.at(0);
  }
  return 0;
}
