import { MAX_CONTAINER_DEPTH, MAX_DECOMPRESSED_BYTES } from "../support/limits.ts";
import { isAmdgpuTriple } from "../model/triple.ts";
import { ARCHIVE_MAGIC, readArchiveMembers, THIN_ARCHIVE_MAGIC } from "./archive.ts";
import { BinaryReader } from "./binary-reader.ts";
import { BUNDLE_MAGIC, parseAmdgpuBundleId, readBundleEntries, SPIRV_TARGET } from "./bundle.ts";
import { findCoffSections, isCoff } from "./coff.ts";
import { COMPRESSED_BUNDLE_MAGIC, decompressBundle } from "./compressed-bundle.ts";
import { ELF_MAGIC, readElf } from "./elf.ts";
import { OFFLOAD_BINARY_MAGIC, OFFLOAD_SECTION, readOffloadRecords } from "./offload-binary.ts";

const WRAPPER_MAGIC = "\xde\xc0\x17\x0b";
const SPIRV_MAGIC = "\x03\x02\x23\x07";
const SHT_LLVM_OFFLOADING = 0x6fff4c0b;
/** Holds the code object of a file that was compiled without `-fgpu-rdc`. */
const FAT_BINARY_SECTION = ".hip_fatbin";

export type OffloadDriver = "hip-old" | "hip-new" | "openmp";

/** Properties of an image that its enclosing containers specify. */
export interface ImageOrigin {
  /** The GPU and its features, such as `gfx942:xnack+`. */
  readonly targetId?: string | undefined;
  readonly driver?: OffloadDriver;
  readonly inArchive?: boolean;
}

/** A payload that is not a container: a module in any format, or unrecognized data. */
export interface Image extends ImageOrigin {
  /** In linker notation, such as `libm.a(sin.o)`. */
  readonly file: string;
  readonly bytes: Uint8Array;
  /** `bytes` is a relocatable AMDGPU ELF file. */
  readonly isMachineCode?: boolean;
}

export interface UnpackResult {
  readonly images: readonly Image[];
  /** The files and archive members whose device code was built without `-fgpu-rdc`, or is already linked. */
  readonly filesWithLinkedCode: readonly string[];
  /** The relocatable ELF files for the host. */
  readonly hostObjects: readonly BinaryReader[];
}

/** Reads a member of a thin archive. */
export type MemberReader = (archive: string, member: string) => Uint8Array;

/** Extracts the AMDGPU modules from `image`. Container formats are detected by content and may nest in any order. */
export function unpackImages(image: Image, readMember: MemberReader): UnpackResult {
  const { file, bytes, ...origin } = image;
  const unpacker = new Unpacker(bytes.length, readMember);
  unpacker.openContainer(new BinaryReader(file, bytes), origin, 0);
  const { images, filesWithLinkedCode, hostObjects } = unpacker;
  return { images, filesWithLinkedCode: [...filesWithLinkedCode], hostObjects };
}

export function isCompressedBundle(bytes: Uint8Array): boolean {
  return new BinaryReader("", bytes).startsWith(COMPRESSED_BUNDLE_MAGIC);
}

class Unpacker {
  readonly images: Image[] = [];
  readonly filesWithLinkedCode = new Set<string>();
  readonly hostObjects: BinaryReader[] = [];
  readonly #readMember: MemberReader;
  /** Total size of the file, its thin archive members and all decompressed data. */
  #distinctBytes: number;
  #openedBytes = 0;
  #decompressedBytes = 0;

  constructor(size: number, readMember: MemberReader) {
    this.#distinctBytes = size;
    this.#readMember = readMember;
  }

  openContainer(data: BinaryReader, origin: ImageOrigin, depth: number): void {
    if (depth > MAX_CONTAINER_DEPTH) throw data.createError(`container nesting depth exceeds ${MAX_CONTAINER_DEPTH}`);
    // Each byte is opened once per depth unless entries overlap, which would let a small file cause unbounded work.
    this.#openedBytes += data.length;
    if (this.#openedBytes > this.#distinctBytes * (MAX_CONTAINER_DEPTH + 1))
      throw data.createError("corrupt: container entries overlap");
    const childDepth = depth + 1;
    if (data.startsWith(ARCHIVE_MAGIC) || data.startsWith(THIN_ARCHIVE_MAGIC))
      this.#openArchive(data, origin, childDepth);
    else if (data.startsWith(ELF_MAGIC)) this.#openElf(data, origin, childDepth);
    else if (data.startsWith(BUNDLE_MAGIC)) this.#openBundle(data, origin, childDepth);
    else if (data.startsWith(OFFLOAD_BINARY_MAGIC)) this.#openOffloadRecords(data, origin, childDepth);
    else if (data.startsWith(COMPRESSED_BUNDLE_MAGIC)) this.openContainer(this.#decompress(data), origin, childDepth);
    else if (data.startsWith(WRAPPER_MAGIC)) this.openContainer(unwrapBitcode(data), origin, childDepth);
    else if (isCoff(data)) this.#openCoff(data, origin, childDepth);
    else if (!data.startsWith(SPIRV_MAGIC)) this.images.push({ ...origin, file: data.file, bytes: data.bytes });
  }

  #decompress(bundle: BinaryReader): BinaryReader {
    const raw = decompressBundle(bundle);
    this.#distinctBytes += raw.length;
    this.#decompressedBytes += raw.length;
    if (this.#decompressedBytes > MAX_DECOMPRESSED_BYTES) {
      throw bundle.createError(`decompressed size exceeds the limit of ${MAX_DECOMPRESSED_BYTES} bytes`);
    }
    return new BinaryReader(bundle.file, raw);
  }

  #openArchive(archive: BinaryReader, origin: ImageOrigin, depth: number): void {
    // `ar` flattens nested thin archives, and one could reference itself.
    if (origin.inArchive && archive.startsWith(THIN_ARCHIVE_MAGIC))
      throw archive.createError("nested thin archives are not supported");
    for (const { name, bytes } of readArchiveMembers(archive)) {
      const member = new BinaryReader(`${archive.file}(${name})`, bytes ?? this.#readMember(archive.file, name));
      if (!bytes) this.#distinctBytes += member.length;
      this.openContainer(member, { ...origin, inArchive: true }, depth);
    }
  }

  #openElf(file: BinaryReader, origin: ImageOrigin, depth: number): void {
    const elf = readElf(file);
    if (elf.isAmdgpu) {
      if (elf.isRelocatable) this.images.push({ ...origin, file: file.file, bytes: file.bytes, isMachineCode: true });
      else this.filesWithLinkedCode.add(file.file);
      return;
    }
    if (elf.isRelocatable) this.hostObjects.push(file);
    for (const section of elf.sections) {
      // extractFromObject in OffloadBinary.cpp finds the section by type in ELF, and by name in COFF.
      if (section.type === SHT_LLVM_OFFLOADING) {
        this.#openOffloadRecords(section.getContents(), origin, depth);
      } else if (section.nameStartsWith(BUNDLE_MAGIC)) {
        this.#openBundleEntry(section.getName().slice(BUNDLE_MAGIC.length), section.getContents(), origin, depth);
      } else if (section.nameStartsWith(FAT_BINARY_SECTION)) {
        this.filesWithLinkedCode.add(file.file);
      }
    }
  }

  #openCoff(file: BinaryReader, origin: ImageOrigin, depth: number): void {
    for (const section of findCoffSections(file, [OFFLOAD_SECTION, BUNDLE_MAGIC, FAT_BINARY_SECTION])) {
      const { name } = section;
      if (name.startsWith(OFFLOAD_SECTION)) this.#openOffloadRecords(section.getContents(), origin, depth);
      else if (name.startsWith(FAT_BINARY_SECTION)) this.filesWithLinkedCode.add(file.file);
      else this.#openBundleEntry(name.slice(BUNDLE_MAGIC.length), section.getContents(), origin, depth);
    }
  }

  #openBundle(bundle: BinaryReader, origin: ImageOrigin, depth: number): void {
    for (const { id, contents } of readBundleEntries(bundle)) this.#openBundleEntry(id, contents, origin, depth);
  }

  #openBundleEntry(id: string, contents: BinaryReader, origin: ImageOrigin, depth: number): void {
    const entry = parseAmdgpuBundleId(id);
    if (!entry || contents.length === 0) return;
    this.openContainer(
      contents,
      { ...origin, targetId: entry.targetId, driver: entry.isOpenMp ? "openmp" : "hip-old" },
      depth,
    );
  }

  #openOffloadRecords(section: BinaryReader, origin: ImageOrigin, depth: number): void {
    for (const { triple, arch, isOpenMp, image } of readOffloadRecords(section)) {
      if (!isAmdgpuTriple(triple) || arch === SPIRV_TARGET) continue;
      // The arch `generic` denotes GPU-independent code, such as the OpenMP device runtime.
      const targetId = arch.startsWith("gfx") ? arch : undefined;
      this.openContainer(image, { ...origin, targetId, driver: isOpenMp ? "openmp" : "hip-new" }, depth);
    }
  }
}

function unwrapBitcode(wrapper: BinaryReader): BinaryReader {
  const header = wrapper.slice(0, 20, "bitcode wrapper header");
  return wrapper.slice(header.readUint32(8), header.readUint32(12), "wrapped bitcode");
}
