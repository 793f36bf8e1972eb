// Offload binaries of the new offload driver and OpenMP (llvm/lib/Object/OffloadBinary.cpp).
import type { BinaryReader } from "./binary-reader.ts";

export const OFFLOAD_BINARY_MAGIC = "\x10\xff\x10\xad";
export const OFFLOAD_SECTION = ".llvm.offloading";

const HEADER_SIZE = 32;
const ENTRY_SIZE = 40;
/** By version. Version 2 adds the size of the value. */
const STRING_ENTRY_SIZES = new Map([
  [1, 16],
  [2, 24],
]);
const KIND_OPENMP = 1;
const FLAG_NO_IMAGE = 1;
/** Bounds the work for entries that share one string table. clang writes at most 4 strings. */
const MAX_STRINGS = 256;

export interface OffloadRecord {
  readonly isOpenMp: boolean;
  readonly triple: string;
  readonly arch: string;
  readonly image: BinaryReader;
}

export function* readOffloadRecords(section: BinaryReader): Generator<OffloadRecord> {
  for (let offset = 0; offset < section.length;) {
    const header = section.slice(offset, HEADER_SIZE, "offload record header");
    if (!header.startsWith(OFFLOAD_BINARY_MAGIC)) throw section.createError("corrupt: invalid offload record magic");
    const version = header.readUint32(4);
    const stringEntrySize = STRING_ENTRY_SIZES.get(version);
    if (!stringEntrySize) throw section.createError(`unsupported offload record version ${version}; expected 1 or 2`);
    const record = section.slice(offset, header.readUint64(8), "offload record");
    if (record.length < HEADER_SIZE) throw section.createError(`corrupt: offload record of ${record.length} bytes`);
    // In version 1 the last field of the header is the size of the only entry.
    const count = version === 1 ? 1 : header.readUint64(24);
    const entries = record.slice(header.readUint64(16), count * ENTRY_SIZE, "offload record entry");
    for (let start = 0; start < entries.length; start += ENTRY_SIZE) {
      const entry = entries.slice(start, ENTRY_SIZE, "offload record entry");
      if (version === 1 || !(entry.readUint32(4) & FLAG_NO_IMAGE)) yield readRecord(record, entry, stringEntrySize);
    }
    offset += record.length;
  }
}

function readRecord(record: BinaryReader, entry: BinaryReader, stringEntrySize: number): OffloadRecord {
  const description = "offload record string";
  const count = entry.readUint64(16);
  if (count > MAX_STRINGS) throw record.createError(`corrupt: offload record has ${count} strings`);
  const table = record.slice(entry.readUint64(8), count * stringEntrySize, description);
  const strings = new Map<string, string>();
  for (let offset = 0; offset < table.length; offset += stringEntrySize) {
    const key = record.readString(table.readUint64(offset), description);
    if (key === "triple" || key === "arch")
      strings.set(key, record.readString(table.readUint64(offset + 8), description));
  }
  return {
    isOpenMp: entry.readUint16(2) === KIND_OPENMP,
    triple: strings.get("triple") ?? "",
    arch: strings.get("arch") ?? "",
    image: record.slice(entry.readUint64(24), entry.readUint64(32), "offload record image"),
  };
}
