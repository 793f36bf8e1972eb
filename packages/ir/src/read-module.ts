import { isBitcode, readBitcode } from "./bitcode/read/read-bitcode.ts";
import type { Context } from "./model/context.ts";
import type { Module, ReadOptions } from "./model/module.ts";
import { isStoredModule, readStoredModule } from "./msgpack/read.ts";
import { InputError } from "./support/errors.ts";
import { parseText } from "./text/parse/module.ts";
import type { ModuleFormat } from "./write-module.ts";

const READERS = { bc: readBitcode, msgpack: readStoredModule, ll: parseText };

/** Reads a module from bitcode, MessagePack or text. The format is detected from the content. */
export function readModule(bytes: Uint8Array, context: Context, options: ReadOptions): Module {
  if (bytes.length === 0) throw new InputError("the file is empty", options.file);
  return READERS[detectModuleFormat(bytes)](bytes, context, options);
}

/** Input without a magic number is treated as text. */
export function detectModuleFormat(bytes: Uint8Array): ModuleFormat {
  return isBitcode(bytes) ? "bc" : isStoredModule(bytes) ? "msgpack" : "ll";
}
