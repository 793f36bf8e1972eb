import { readFileSync } from "node:fs";
import { Context, readModule } from "../src/index.ts";

/** Each has LLVM 22's printing of it in `recorded`, made by tools/src/record/text.ts. */
export const TEXT_FIXTURES = ["language.ll", "debug-nodes.ll", "informal.ll"];

export const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));

export const parse = (input: string | Uint8Array, options = {}, context = new Context({ lossless: true })) =>
  readModule(Buffer.from(input), context, { file: "input", ...options });

/** Without what depends on how the module came to be: its file's name, and the order of a block's uses. */
export const comparable = (text: string | Uint8Array) =>
  (typeof text === "string" ? text : Buffer.from(text).toString("latin1"))
    .replace(/^(; ModuleID|source_filename = "(input|<stdin>)"|target datalayout).*\n/gm, "")
    .replace(/(?<=; preds = ).*/g, (blocks) => blocks.split(", ").sort().join(", "));
