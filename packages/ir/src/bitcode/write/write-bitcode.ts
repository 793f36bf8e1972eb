import { rejectSkippedFeatures } from "../../analysis/skipped-features.ts";
import { withConvertedModule, type WriteOptions } from "../../downgrade/module.ts";
import type { ByteString } from "../../model/byte-string.ts";
import { listAsmFragments } from "../../model/module-asm.ts";
import type { Module } from "../../model/module.ts";
import { sumBy } from "../../support/collections.ts";
import {
  BlockId,
  ENTRY_RECORD_CODE,
  EPOCH,
  IdentificationCode,
  MetadataCode,
  MODULE_VERSION,
  ModuleCode,
} from "../codes.ts";
import { FIRST_ABBREVIATION, MAGIC } from "../stream/format.ts";
import { BitWriter, createAbbreviation, createBlobOp, createLiteralOp } from "../stream/writer.ts";
import { writeBodies } from "./bodies.ts";
import { GlobalsWriter } from "./globals.ts";
import { writeBlockInfo } from "./record-builder.ts";
import { ValueEnumerator } from "./value-enumerator.ts";

const PRODUCER = "lto-sim";
const MODULE_ID_WIDTH = 3;

/** Writes bitcode without a summary or a symbol table; the linker rebuilds the symbol table. */
export function writeBitcode(module: Module, options: WriteOptions = {}): Uint8Array {
  return withConvertedModule(module, options, (converted) => encodeModule(converted, options));
}

function encodeModule(module: Module, options: WriteOptions): Uint8Array {
  const tables = new ValueEnumerator(module, options);
  const globals = new GlobalsWriter(tables);
  const out = createWriterWithHeader();
  out.emitBlock(BlockId.Module, MODULE_ID_WIDTH, () => writeModule(out, tables, globals));
  out.emitBlock(BlockId.Strings, 3, () => {
    out.emitAbbreviation(createAbbreviation(createLiteralOp(ENTRY_RECORD_CODE), createBlobOp()));
    out.emitAbbreviationId(FIRST_ABBREVIATION);
    out.emitBlob(globals.buildStringTable());
  });
  rejectSkippedFeatures(module);
  return out.finish();
}

/** Whether `bytes` starts with the identification block that `writeBitcode` emits. */
export function isLtoSimBitcode(bytes: Uint8Array): boolean {
  return createWriterWithHeader()
    .finish()
    .every((byte, index) => byte === bytes[index]);
}

function createWriterWithHeader(): BitWriter {
  const out = new BitWriter();
  out.emitFixed(MAGIC, 32);
  out.emitBlock(BlockId.Identification, 5, () => {
    out.emitStringRecord(IdentificationCode.Producer, [PRODUCER]);
    out.emitRecord(IdentificationCode.Epoch, [EPOCH]);
  });
  return out;
}

function writeModule(out: BitWriter, tables: ValueEnumerator, globals: GlobalsWriter): void {
  // The contents are last in the file but are encoded first, because encoding enumerates the types and attributes.
  const contents = writeContents(tables);
  const { context, header } = tables.module;
  out.emitRecord(ModuleCode.Version, [MODULE_VERSION]);
  writeBlockInfo(out);
  tables.types.write(out);
  tables.attributes.write(out);
  if (header.triple !== "") out.emitStringRecord(ModuleCode.Triple, [header.triple]);
  if (header.dataLayout !== "") out.emitStringRecord(ModuleCode.DataLayout, [header.dataLayout]);
  for (const { text, properties } of listAsmFragments(header)) {
    for (const { key, value } of properties) out.emitStringRecord(ModuleCode.AsmProperty, [key, 0, value]);
    out.emitStringRecord(ModuleCode.Asm, [text]);
  }
  out.emitStringRecord(ModuleCode.SourceFileName, [header.sourceFileName]);
  globals.write(out);
  out.emitBlock(BlockId.AttachmentKinds, 3, () => {
    context.attachmentKinds.names.forEach((name, kind) => out.emitStringRecord(MetadataCode.Kind, [kind, name]));
  });
  writeNames(out, BlockId.BundleTags, tables.bundleTags.names);
  writeNames(out, BlockId.SyncScopes, context.syncScopes.names);
  out.reserve(contents.length + globals.stringsLength);
  out.appendBytes(contents);
}

function writeContents(tables: ValueEnumerator): Uint8Array {
  const out = new BitWriter(MODULE_ID_WIDTH);
  // Over-reserving is cheaper than repeated growth, because untouched pages are not committed.
  out.reserve(3 * sumBy(tables.bodies, ({ size, operands }) => size + operands.length));
  tables.constants.write(out);
  tables.metadata.write(out, tables.globals);
  writeBodies(out, tables);
  return out.finish();
}

function writeNames(out: BitWriter, block: number, names: readonly ByteString[]): void {
  out.emitBlock(block, 3, () => {
    for (const name of names) out.emitStringRecord(ENTRY_RECORD_CODE, [name]);
  });
}
