import { Buffer, constants } from "node:buffer";
import { rejectSkippedFeatures } from "../../analysis/skipped-features.ts";
import { toByteString } from "../../model/byte-string.ts";
import { getComdat, type Global } from "../../model/globals.ts";
import { type AsmFragment, listAsmFragments } from "../../model/module-asm.ts";
import type { Module } from "../../model/module.ts";
import type { StructType } from "../../model/types.ts";
import { sumBy } from "../../support/collections.ts";
import { InputError } from "../../support/errors.ts";
import { printAlias, printVariable, type Write, writeFunction } from "./globals.ts";
import { printMetadataName, printName, quoteString } from "./names.ts";
import { createPrinter, groupGlobalsByKind, type Printer } from "./printer.ts";

/** Text is flushed to a buffer in chunks of this length, since a module can exceed the maximum string length. */
const CHUNK_LENGTH = 1 << 16;
/** A deliberate overestimate: untouched capacity uses no memory, whereas growing the buffer copies all the text. */
const ESTIMATED_LINE_LENGTH = 100;

/** Prints `heading`, followed by `module` as `llvm-dis` 22 prints it but without its summary. */
export function printModule(module: Module, heading = ""): Uint8Array {
  const instructions = sumBy(module.getDefinedFunctions(), (fn) => fn.body().size);
  let bytes = Buffer.allocUnsafe(Math.min(instructions * ESTIMATED_LINE_LENGTH, constants.MAX_LENGTH));
  let used = 0;
  let pending = heading;
  const flush = (): void => {
    const needed = used + pending.length;
    if (needed > bytes.length)
      bytes = Buffer.concat([bytes], Math.min(2 * needed, Math.max(needed, constants.MAX_LENGTH)));
    used += bytes.write(pending, used, "latin1");
    pending = "";
  };
  try {
    writeModuleText(createPrinter(module), (text) => {
      pending += text;
      if (pending.length >= CHUNK_LENGTH) flush();
    });
  } catch (error) {
    // Text repeats a shared subterm at every use, so its length can be exponential in the nesting depth.
    if (!(error instanceof RangeError && error.message === "Invalid string length")) throw error;
    throw new InputError("a type or constant is too long to write as text", module.header.file);
  }
  rejectSkippedFeatures(module);
  flush();
  return bytes.subarray(0, used);
}

/** Writes a blank line followed by `lines`, or nothing if `lines` is empty. */
function writeSection(write: Write, lines: Iterable<string>): void {
  let separator = "\n";
  for (const line of lines) {
    write(separator + line);
    separator = "";
  }
}

function writeModuleText(printer: Printer, write: Write): void {
  const { module, context, types, metadata, attributes } = printer;
  const [variables = [], aliases = [], ifuncs = [], functions = []] = groupGlobalsByKind(module);
  writeHeader(module, write);
  writeSection(
    write,
    printer.structs.map((id) => `${types.print(id)} = type ${types.printBody(context.types.get(id) as StructType)}\n`),
  );
  const comdats = new Map(
    [...functions, ...variables]
      .flatMap((global) => getComdat(global) ?? [])
      .map(({ name, selection }) => [name, selection]),
  );
  for (const [name, selection] of comdats) write(`\n$${printName(name)} = comdat ${selection}\n`);

  // Numbering order: references from variables and named metadata, then function attributes, then bodies.
  const printData = (global: Global): string =>
    global.kind === "variable"
      ? printVariable(printer, global)
      : global.kind === "function"
        ? ""
        : printAlias(printer, global);
  for (const section of [variables, aliases, ifuncs]) writeSection(write, section.map(printData));
  const named = Array.from(
    module.namedMetadata,
    ([name, nodes]) => `!${printMetadataName(name)} = !{${nodes.map((node) => metadata.print(node)).join(", ")}}\n`,
  );
  for (const fn of module.functions()) attributes.printGroupReference(fn.attributes.function);
  for (const fn of module.functions()) writeFunction(printer, fn, write);

  writeSection(
    write,
    Array.from(attributes.groups, ([text, number]) => `attributes #${number} = { ${text} }\n`),
  );
  writeSection(write, named);
  writeSection(write, metadata.printDefinitions());
}

function writeHeader({ header }: Module, write: Write): void {
  const { file, sourceFileName, dataLayout, triple } = header;
  if (file !== "" && !/[\r\n]/.test(file)) write(`; ModuleID = '${toByteString(file)}'\n`);
  if (sourceFileName !== "") write(`source_filename = ${quoteString(sourceFileName)}\n`);
  if (dataLayout !== "") write(`target datalayout = ${quoteString(dataLayout)}\n`);
  if (triple !== "") write(`target triple = ${quoteString(triple)}\n`);
  writeSection(write, listAsmFragments(header).flatMap(printAsmFragment));
}

function printAsmFragment({ text, properties }: AsmFragment): string[] {
  const list = properties.map(({ key, value }) => `${key}: ${quoteString(value)}`).join(", ");
  const lines = text.replace(/\n$/, "").split("\n");
  return lines.map((line) => `module asm${list && `(${list})`} ${quoteString(line)}\n`);
}
