// The sections of a Windows object file (llvm/lib/Object/COFFObjectFile.cpp).
import type { BinaryReader } from "./binary-reader.ts";

/** The `Machine` field for x86-64 and AArch64. */
const MACHINES = ["\x64\x86", "\x64\xaa"];
/** Starts both a `/bigobj` object and a member of an import library. */
const ANONYMOUS_MAGIC = "\0\0\xff\xff";
const BIG_OBJECT_VERSION = 2;
const SECTION_HEADER_SIZE = 40;

export interface CoffSection {
  readonly name: string;
  getContents(): BinaryReader;
}

export function isCoff(file: BinaryReader): boolean {
  return [...MACHINES, ANONYMOUS_MAGIC].some((magic) => file.startsWith(magic));
}

function readLayout(file: BinaryReader): { tableOffset: number; count: number; stringsOffset: number } | undefined {
  const header = file.slice(0, 20, "COFF header");
  if (!file.startsWith(ANONYMOUS_MAGIC)) {
    const stringsOffset = header.readUint32(8) + header.readUint32(12) * 18;
    return { tableOffset: header.length + header.readUint16(16), count: header.readUint16(2), stringsOffset };
  }
  if (header.readUint16(4) < BIG_OBJECT_VERSION) return undefined;
  const big = file.slice(0, 56, "COFF header");
  const stringsOffset = big.readUint32(48) + big.readUint32(52) * 20;
  return { tableOffset: big.length, count: big.readUint32(44), stringsOffset };
}

/** COFFObjectFile::getSectionName: `/` precedes a decimal offset into the string table, and `//` one in base 64. */
function parseNameOffset(field: string): number | undefined {
  if (/^\/\d+$/.test(field)) return Number(field.slice(1));
  if (!/^\/\/[A-Za-z\d+/]{6}$/.test(field)) return undefined;
  return Buffer.from(`AA${field.slice(2)}`, "base64").readUIntBE(0, 6);
}

/** Yields the sections whose name starts with one of `prefixes`. */
export function* findCoffSections(file: BinaryReader, prefixes: readonly string[]): Generator<CoffSection> {
  const layout = readLayout(file);
  if (!layout) return;
  const table = file.slice(layout.tableOffset, layout.count * SECTION_HEADER_SIZE, "COFF section table");
  const description = "COFF section name";
  for (let offset = 0; offset < table.length; offset += SECTION_HEADER_SIZE) {
    const header = table.slice(offset, SECTION_HEADER_SIZE, "COFF section");
    // Every prefix of interest is longer than the 8 bytes of the name field.
    const nameOffset = parseNameOffset(header.bytes.toString("latin1", 0, 8).replace(/\0.*/s, ""));
    if (nameOffset === undefined) continue;
    const name = file.sliceFrom(layout.stringsOffset + nameOffset, description);
    if (!prefixes.some((prefix) => name.startsWith(prefix))) continue;
    yield {
      name: name.readString(0, description),
      getContents: () => file.slice(header.readUint32(20), header.readUint32(16), "COFF section"),
    };
  }
}
