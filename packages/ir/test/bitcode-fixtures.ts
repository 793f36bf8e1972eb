import { readFileSync } from "node:fs";
import { Context, readBitcode, writeModule } from "../src/index.ts";
import type { Module } from "../src/index.ts";

/** Made by tools/src/record/bitcode.ts. Each `.bc` has LLVM 22's disassembly beside it. */
export const RECORDED = [
  "records-22",
  "debug-nodes-22",
  "older-15",
  "older-18",
  "phi-expression-18",
  "typed-pointers-15",
];

export const recorded = (name: string) => readFileSync(new URL(`fixtures/bitcode/recorded/${name}`, import.meta.url));

export const read = (bytes: Uint8Array, lossless = true) =>
  readBitcode(bytes, new Context({ lossless }), { file: "input.bc" });

export const printed = (module: Module) => Buffer.from(writeModule(module, "ll")).toString("latin1");
