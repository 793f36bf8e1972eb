// Offload bundles of clang's old HIP driver (clang/lib/Driver/OffloadBundler.cpp).
import { isAmdgpuTriple } from "../model/triple.ts";
import type { BinaryReader } from "./binary-reader.ts";

/** Magic number of a bundle, and name prefix of each bundle entry section in a host object. */
export const BUNDLE_MAGIC = "__CLANG_OFFLOAD_BUNDLE__";

export const SPIRV_TARGET = "amdgcnspirv";

const ENTRY_HEADER_SIZE = 24;

export interface BundleEntry {
  /** Such as `hip-amdgcn-amd-amdhsa--gfx942:xnack+`. */
  readonly id: string;
  readonly contents: BinaryReader;
}

export function* readBundleEntries(bundle: BinaryReader): Generator<BundleEntry> {
  const count = bundle.slice(BUNDLE_MAGIC.length, 8, "bundle header").readUint64(0);
  let offset = BUNDLE_MAGIC.length + 8;
  for (let index = 0; index < count; index++) {
    const header = bundle.slice(offset, ENTRY_HEADER_SIZE, "bundle entry table");
    const id = bundle.slice(offset + ENTRY_HEADER_SIZE, header.readUint64(16), "bundle entry ID");
    offset += ENTRY_HEADER_SIZE + id.length;
    yield {
      id: id.bytes.toString(),
      contents: bundle.slice(header.readUint64(0), header.readUint64(8), "bundle entry"),
    };
  }
}

/** Returns undefined for host and non-AMDGPU entries. The number of triple fields in `id` varies by release. */
export function parseAmdgpuBundleId(id: string): { isOpenMp: boolean; targetId: string | undefined } | undefined {
  const [kind, architecture] = id.split("-", 2);
  if (kind === "host" || !isAmdgpuTriple(architecture ?? "")) return undefined;
  // SPIR-V may have the triple of AMDGPU in a bundle ID.
  if (id.endsWith(SPIRV_TARGET)) return undefined;
  const start = id.indexOf("-gfx");
  return { isOpenMp: kind === "openmp", targetId: start < 0 ? undefined : id.slice(start + 1) };
}
