import { DEFAULT_DATA_LAYOUT } from "@lto-sim/amdgpu-target";
import {
  type Context,
  type Image,
  InputError,
  isAmdgpuTriple,
  type Module,
  OFFLOAD_SECTION,
  readModule,
  type ReadOptions,
  toText,
} from "@lto-sim/ir";

export function readImage(image: Image, context: Context, options: Omit<ReadOptions, "file"> = {}): Module {
  const defaultDataLayout = (triple: string) => (isAmdgpuTriple(triple) ? DEFAULT_DATA_LAYOUT : "");
  return readModule(image.bytes, context, { ...options, file: image.file, defaultDataLayout });
}

export function createNotAmdgpuError({ header }: Module): InputError {
  const cause = header.triple
    ? `contains no AMDGPU device code: its target is ${toText(header.triple)}`
    : "has no target triple; pass -mtriple=amdgcn-amd-amdhsa if it is AMDGPU code";
  return new InputError(cause, header.file);
}

/** With host `-flto`, the new driver keeps its offload section in a variable of the host's bitcode. */
export function findEmbeddedSections(host: Module): Uint8Array[] {
  return host.variables().flatMap(({ section, initializer }) => {
    if (section !== OFFLOAD_SECTION || initializer === undefined) return [];
    const constant = host.context.constants.get(initializer);
    return constant.kind === "data" ? [constant.bytes] : [];
  });
}
