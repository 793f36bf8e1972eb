import { BinaryReader } from "./binary-reader.ts";

export const ARCHIVE_MAGIC = "!<arch>\n";
export const THIN_ARCHIVE_MAGIC = "!<thin>\n";

const HEADER_SIZE = 60;
const LONG_NAMES = "//";
const SYMBOL_INDEX = /^(\/|\/SYM64\/|\/<(ECSYMBOLS|XFGHASHMAP)>\/|__\.SYMDEF(_64)?( SORTED)?)$/;

export interface ArchiveMember {
  readonly name: string;
  /** Undefined in a thin archive, where `name` is a path relative to the archive's directory. */
  readonly bytes: Uint8Array | undefined;
}

export function isThinArchive(bytes: Uint8Array): boolean {
  return new BinaryReader("", bytes).startsWith(THIN_ARCHIVE_MAGIC);
}

/** Yields the members of a GNU, BSD, COFF or thin archive, excluding the symbol table and the long-name table. */
export function* readArchiveMembers(archive: BinaryReader): Generator<ArchiveMember> {
  const isThin = archive.startsWith(THIN_ARCHIVE_MAGIC);
  let longNames = new BinaryReader(archive.file, new Uint8Array());
  for (let offset = ARCHIVE_MAGIC.length; offset < archive.length; offset += offset % 2) {
    const { nameField, size } = readHeader(archive.slice(offset, HEADER_SIZE, "archive member header"));
    const isStored = !isThin || nameField === LONG_NAMES || SYMBOL_INDEX.test(nameField);
    const data = archive.slice(offset + HEADER_SIZE, isStored ? size : 0, "archive member");
    offset += HEADER_SIZE + data.length;
    if (nameField === LONG_NAMES) {
      longNames = data;
      continue;
    }
    const { name, contents } = resolveName(nameField, data, longNames);
    if (!SYMBOL_INDEX.test(name)) yield { name, bytes: isStored ? contents.bytes : undefined };
  }
}

function readHeader(header: BinaryReader): { nameField: string; size: number } {
  const size = /^(\d+) *`\n$/.exec(header.bytes.toString("latin1", 48))?.[1];
  if (size === undefined) throw header.createError("corrupt: invalid size field in archive member header");
  return { nameField: header.bytes.toString("utf8", 0, 16).trimEnd(), size: Number(size) };
}

function resolveName(
  field: string,
  data: BinaryReader,
  longNames: BinaryReader,
): { name: string; contents: BinaryReader } {
  const description = "archive member name";
  if (SYMBOL_INDEX.test(field)) return { name: field, contents: data };
  if (/^#1\/\d+$/.test(field)) {
    // BSD format: the data starts with the NUL-padded name.
    const length = Number(field.slice(3));
    const padded = data.slice(0, length, description).bytes.toString();
    return { name: padded.split("\0", 1).join(""), contents: data.sliceFrom(length, description) };
  }
  if (/^\/\d+$/.test(field)) {
    // The names of a COFF archive end in NUL.
    const terminator = longNames.bytes.subarray(-2).includes(0) ? "\0" : "/\n";
    return { name: longNames.readString(Number(field.slice(1)), description, terminator), contents: data };
  }
  if (field.startsWith("/")) throw data.createError(`invalid archive member name '${field}'`);
  return { name: field.replace(/\/$/, ""), contents: data };
}
