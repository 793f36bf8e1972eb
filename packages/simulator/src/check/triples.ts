// Compares the GPU with the sub-architectures that LLVM 23's triples may name, as in `amdgpu9.0a-amd-amdhsa`.
import type { Configuration } from "@lto-sim/amdgpu-target";
import { type Diagnostic, isGpuInSubarchitecture, mergeTriples, type Module, toText } from "@lto-sim/ir";

/** Codegen rejects a GPU outside the triple of its module. A triple that the merge discards gives only a warning. */
export function checkTriples(inputs: readonly Module[], { gpu }: Configuration): Diagnostic[] {
  const mismatches = inputs.filter(({ header }) => !isGpuInSubarchitecture(header.triple, gpu.name));
  if (mismatches.length === 0) return [];
  const mergedTriple = mergeTriples(inputs.map(({ header }) => header.triple));
  const compiled = mismatches.find(({ header }) => header.summary === "thin" || header.triple === mergedTriple);
  const { file, triple } = (compiled ?? mismatches[0]!).header;
  const message = compiled
    ? `invalid cpu '${gpu.name}' for subarch ${toText(triple).split("-")[0]}, which ${file} was compiled for`
    : `linking two modules of different target triples: ${file} is for ${toText(triple)}, and the link for ${gpu.name}`;
  return [{ severity: compiled ? "error" : "warning", code: "target-mismatch", message, symbols: [], files: [file] }];
}
