import { getElement } from "../support/errors.ts";
import { BinaryReader } from "./binary-reader.ts";

export const ELF_MAGIC = "\x7fELF";

const HEADER_SIZE = 64;
const SECTION_HEADER_SIZE = 64;
const CLASS_64_LITTLE_ENDIAN = 0x0102;
const TYPE_RELOCATABLE = 1;
const MACHINE_AMDGPU = 224;
const SHN_XINDEX = 0xffff;
const SHT_SYMTAB = 2;
export const SECTION_DYNAMIC_SYMBOLS = 11;
const SYMBOL_SIZE = 24;
const MAX_NAME_OVERLAP = 16;
const STB_LOCAL = 0;
const STB_WEAK = 2;
/** Indexed by `st_other`. lld treats STV_INTERNAL as hidden. */
const VISIBILITIES = ["default", "hidden", "hidden", "protected"] as const;

export interface ElfSection {
  readonly type: number;
  /** `sh_link`: the index of a related section. */
  readonly link: number;
  /** Compares without decoding the name, which can be as long as any mangled symbol. */
  nameStartsWith(prefix: string): boolean;
  getName(): string;
  getContents(): BinaryReader;
}

export interface Elf {
  readonly isAmdgpu: boolean;
  readonly isRelocatable: boolean;
  readonly sections: readonly ElfSection[];
}

export interface ElfSymbol {
  /** A byte string. */
  readonly name: string;
  readonly isDefined: boolean;
  readonly isWeak: boolean;
  readonly visibility: (typeof VISIBILITIES)[number];
}

/** Whether `start`, the first bytes of a file, are those of an executable or a shared object. */
export function isLinkedElf(start: Uint8Array): boolean {
  const header = new BinaryReader("", start);
  return header.startsWith(ELF_MAGIC) && header.length >= HEADER_SIZE && header.readUint16(0x10) !== TYPE_RELOCATABLE;
}

/** Yields the symbols that are not local. */
export function* readElfSymbols(file: BinaryReader, tableType = SHT_SYMTAB): Generator<ElfSymbol> {
  const { sections } = readElf(file);
  const section = sections.find(({ type }) => type === tableType);
  if (!section) return;
  const names = sections[section.link]?.getContents().bytes;
  if (!names) throw file.createError(`corrupt: the symbol table's names are in section ${section.link}`);
  const table = section.getContents();
  // Names may share a suffix, but a file whose names are far larger than itself would cause unbounded work.
  let remainingBytes = file.length * MAX_NAME_OVERLAP;
  for (let offset = 0; offset < table.length; offset += SYMBOL_SIZE) {
    const symbol = table.slice(offset, SYMBOL_SIZE, "ELF symbol");
    const binding = symbol.bytes.readUInt8(4) >> 4;
    if (binding === STB_LOCAL) continue;
    const start = symbol.readUint32(0);
    const end = names.indexOf(0, start);
    remainingBytes -= end - start;
    if (end < 0 || remainingBytes < 0) throw file.createError(`corrupt: invalid ELF symbol name at offset ${start}`);
    yield {
      name: names.toString("latin1", start, end),
      isDefined: symbol.readUint16(6) !== 0,
      isWeak: binding === STB_WEAK,
      visibility: getElement(VISIBILITIES, symbol.bytes.readUInt8(5) & 3),
    };
  }
}

export function readElf(file: BinaryReader): Elf {
  const header = file.slice(0, HEADER_SIZE, "ELF header");
  if (header.readUint16(4) !== CLASS_64_LITTLE_ENDIAN)
    throw file.createError("only 64-bit little-endian ELF files are supported");
  return {
    isAmdgpu: header.readUint16(0x12) === MACHINE_AMDGPU,
    isRelocatable: header.readUint16(0x10) === TYPE_RELOCATABLE,
    sections: readSections(file, header),
  };
}

function readSections(file: BinaryReader, header: BinaryReader): ElfSection[] {
  const tableOffset = header.readUint64(0x28);
  if (tableOffset === 0) return [];
  // A section count or name table index that overflows 16 bits is stored in the first section header.
  const first = file.slice(tableOffset, SECTION_HEADER_SIZE, "ELF section table");
  const count = header.readUint16(0x3c) || first.readUint64(32);
  const namesIndex = header.readUint16(0x3e) === SHN_XINDEX ? first.readUint32(40) : header.readUint16(0x3e);
  const table = file.slice(tableOffset, count * SECTION_HEADER_SIZE, "ELF section table");

  const getSectionHeader = (index: number) =>
    table.slice(index * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE, "ELF section");
  const getSectionContents = (section: BinaryReader) =>
    file.slice(section.readUint64(24), section.readUint64(32), "ELF section");
  const names = getSectionContents(getSectionHeader(namesIndex));
  return Array.from({ length: count }, (_, index) => {
    const section = getSectionHeader(index);
    return {
      type: section.readUint32(4),
      link: section.readUint32(40),
      nameStartsWith: (prefix) => names.sliceFrom(section.readUint32(0), "ELF section name").startsWith(prefix),
      getName: () => names.readString(section.readUint32(0), "ELF section name"),
      getContents: () => getSectionContents(section),
    };
  });
}
