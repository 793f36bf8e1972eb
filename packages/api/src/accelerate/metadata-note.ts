// Gives a set of objects one metadata note, as an unpartitioned link has. The linker only concatenates notes, and the
// printf formats and the kernels that use them would be in different ones.
import { BinaryReader, InputError, NOTE_AMDGPU_METADATA, readElf, readMetadataNotes, SECTION_NOTE } from "@lto-sim/ir";
import { decode, encode } from "@msgpack/msgpack";

const SECTION_HEADER_SIZE = 64;
const NOTE_OWNER = "AMDGPU\0";

type Metadata = Record<string, unknown>;

function padTo(bytes: Uint8Array, alignment: number): Buffer {
  return Buffer.concat([bytes], Math.ceil(bytes.length / alignment) * alignment);
}

function encodeNote(metadata: Metadata): Buffer {
  const description = encode(metadata, { sortKeys: true });
  const header = Uint32Array.of(NOTE_OWNER.length, description.length, NOTE_AMDGPU_METADATA);
  return Buffer.concat([new Uint8Array(header.buffer), padTo(Buffer.from(NOTE_OWNER), 4), padTo(description, 4)]);
}

function mergeMetadata(notes: readonly Metadata[]): Metadata {
  const merged = Object.assign({}, ...notes) as Metadata;
  for (const key of ["amdhsa.kernels", "amdhsa.printf"]) {
    if (key in merged) merged[key] = [...new Set(notes.flatMap((note) => note[key] ?? []))];
  }
  return merged;
}

function findNoteSection(object: Uint8Array): { index: number; contents: BinaryReader } {
  const { sections } = readElf(new BinaryReader("a group's object", object));
  const index = sections.findIndex((section) => section.type === SECTION_NOTE && section.getName() === ".note");
  const contents = sections[index]?.getContents();
  if (!contents) throw new InputError("a group's object has no metadata note");
  return { index, contents };
}

/** Appends `contents` to a copy of `object`, and points the section header at it. */
function replaceSection(object: Uint8Array, index: number, contents: Uint8Array): Buffer {
  const padded = padTo(object, 8);
  const header = Number(padded.readBigUInt64LE(0x28)) + index * SECTION_HEADER_SIZE;
  padded.writeBigUInt64LE(BigInt(padded.length), header + 24);
  padded.writeBigUInt64LE(BigInt(contents.length), header + 32);
  return Buffer.concat([padded, contents]);
}

/** Returns copies of `objects` in which the first has the merged note and the others have none. */
export function mergeMetadataNotes(objects: readonly Uint8Array[]): Uint8Array[] {
  const sections = objects.map((object) => ({ object, ...findNoteSection(object) }));
  const notes = sections.flatMap(({ contents }) =>
    Array.from(readMetadataNotes(contents), (note) => decode(note) as Metadata),
  );
  const merged = encodeNote(mergeMetadata(notes));
  return sections.map(({ object, index }, position) =>
    replaceSection(object, index, position === 0 ? merged : new Uint8Array()),
  );
}
