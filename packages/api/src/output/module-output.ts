import { join } from "node:path";
import { detectModuleFormat, isLtoSimBitcode, type Module, type Release, writeModule } from "@lto-sim/ir";
import { withAllDeclarations } from "@lto-sim/partitioner";
import { listBackingFiles } from "../inputs/images.ts";
import { MODULE_FORMATS } from "../options/table.ts";
import type { EmitFormat } from "../options/types.ts";
import { listPreviousOutputs, type OutputFile, type OverwritePolicy, writeOutputSet } from "../system/output.ts";

const PARTITION_FILE = new RegExp(`^partition-\\d+\\.(${MODULE_FORMATS.join("|")})$`);

const TEXT_MARK = Buffer.from("; Written by lto-sim\n");

export function serializeModule(module: Module, format: EmitFormat, release: Release): Uint8Array {
  return writeModule(withAllDeclarations(module), format, { release, heading: TEXT_MARK.toString() });
}

function isOwnOutput(bytes: Uint8Array): boolean {
  return (
    isLtoSimBitcode(bytes) ||
    detectModuleFormat(bytes) === "msgpack" ||
    TEXT_MARK.equals(bytes.subarray(0, TEXT_MARK.length))
  );
}

export function createModuleFile(path: string, module: Module, format: EmitFormat, release: Release): OutputFile {
  return { path, getContents: () => serializeModule(module, format, release) };
}

export function createOverwritePolicy(inputs: readonly string[]): OverwritePolicy {
  return { inputs: inputs.flatMap(listBackingFiles), isOwnOutput };
}

/** Throws immediately if `directory` contains a partition file that must not be overwritten. */
export function createPartitionWriter(directory: string, format: EmitFormat, inputs: readonly string[]) {
  const policy = createOverwritePolicy(inputs);
  const findPreviousOutputs = () => listPreviousOutputs(directory, PARTITION_FILE, policy);
  findPreviousOutputs();
  return (modules: readonly Module[], release: Release): Promise<void> => {
    const files = modules.map((module, index) =>
      createModuleFile(join(directory, `partition-${index}.${format}`), module, format, release),
    );
    return writeOutputSet(directory, files, findPreviousOutputs);
  };
}
