// The metadata note of a linked AMDGPU code object (AMDGPUUsage, "Code Object V3 and Above Note Records").
import { decode } from "@msgpack/msgpack";
import { BinaryReader } from "./binary-reader.ts";
import { readElf } from "./elf.ts";

export const SECTION_NOTE = 7;
export const NOTE_AMDGPU_METADATA = 32;
const NOTE_HEADER_SIZE = 12;

export interface KernelMetadata {
  readonly ".symbol": string;
  readonly ".group_segment_fixed_size": number;
  readonly ".private_segment_fixed_size": number;
  readonly ".uses_dynamic_stack"?: boolean;
  readonly ".sgpr_count": number;
  /** Includes the AGPRs. */
  readonly ".vgpr_count": number;
  readonly ".agpr_count"?: number;
  readonly ".sgpr_spill_count"?: number;
  readonly ".vgpr_spill_count"?: number;
}

interface CodeObjectMetadata {
  readonly "amdhsa.kernels"?: readonly KernelMetadata[];
}

/** Returns the metadata by kernel name. A partitioned link has one note per partition. */
export function readKernelMetadata(codeObject: Uint8Array): Map<string, KernelMetadata> {
  const kernels = new Map<string, KernelMetadata>();
  const { sections } = readElf(new BinaryReader("the linked code object", codeObject));
  for (const section of sections.filter(({ type }) => type === SECTION_NOTE)) {
    for (const note of readMetadataNotes(section.getContents())) {
      for (const kernel of (decode(note) as CodeObjectMetadata)["amdhsa.kernels"] ?? [])
        kernels.set(kernel[".symbol"].replace(/\.kd$/, ""), kernel);
    }
  }
  return kernels;
}

/** Returns `.group_segment_fixed_size` by kernel name. */
export function readKernelLdsSizes(codeObject: Uint8Array): Map<string, number> {
  const kernels = readKernelMetadata(codeObject).entries();
  return new Map(kernels.map(([name, kernel]) => [name, kernel[".group_segment_fixed_size"]]));
}

export function* readMetadataNotes(section: BinaryReader): Generator<Uint8Array> {
  const alignToWord = (size: number) => Math.ceil(size / 4) * 4;
  for (let offset = 0; offset < section.length;) {
    const header = section.slice(offset, NOTE_HEADER_SIZE, "ELF note");
    const start = offset + NOTE_HEADER_SIZE + alignToWord(header.readUint32(0));
    const description = section.slice(start, header.readUint32(4), "ELF note");
    if (header.readUint32(8) === NOTE_AMDGPU_METADATA) yield description.bytes;
    offset = start + alignToWord(description.length);
  }
}
