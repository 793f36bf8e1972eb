import { writeBitcode } from "./bitcode/write/write-bitcode.ts";
import { withConvertedModule, type WriteOptions } from "./downgrade/module.ts";
import type { Module } from "./model/module.ts";
import { writeStoredModule } from "./msgpack/write.ts";
import { printModule } from "./text/print/module.ts";

export type ModuleFormat = "bc" | "ll" | "msgpack";

/**
 * The output is complete if the module was read with `Context.preservesFullIr`. Only the `ll` format writes `heading`,
 * and `msgpack` is the same for every release.
 */
export function writeModule(
  module: Module,
  format: ModuleFormat,
  options: WriteOptions & { readonly heading?: string } = {},
): Uint8Array {
  if (format === "msgpack") return writeStoredModule(module);
  if (format === "bc") return writeBitcode(module, options);
  return withConvertedModule(module, options, (converted) => printModule(converted, options.heading));
}
