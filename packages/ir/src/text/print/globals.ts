import { resolveDebugValue } from "../../analysis/references.ts";
import type { Body, DebugOperand, DebugRecord } from "../../model/body.ts";
import {
  type Global,
  type GlobalAlias,
  type GlobalFunction,
  type GlobalVariable,
  isLocal,
} from "../../model/globals.ts";
import type { ConstantId, Instruction, Value } from "../../model/ids.ts";
import type { Attachment } from "../../model/metadata.ts";
import { Op } from "../../model/opcodes.ts";
import { getElement } from "../../support/errors.ts";
import { findPredecessors } from "../../verify/body.ts";
import { SANITIZERS } from "../keywords.ts";
import { printCallingConvention } from "./attributes.ts";
import { InstructionPrinter } from "./instructions.ts";
import { printName, quoteString } from "./names.ts";
import type { Printer } from "./printer.ts";
import { printAddressSpace } from "./types.ts";

export type Write = (text: string) => void;

const COMMENT_COLUMN = 50;

/** Joins the non-empty `parts` with `separator`. */
const joinNonEmpty = (separator: string, ...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(separator);
const printStringProperty = (word: string, text: string | undefined) => text && `${word} ${quoteString(text)}`;
const printUnnamedAddress = (global: Global) => global.unnamedAddress !== "none" && global.unnamedAddress;

function printLinkage(global: Global): string {
  const { linkage, visibility, threadLocal } = global;
  const isImplicitlyLocal = isLocal(global) || (visibility !== "default" && linkage !== "extern_weak");
  return joinNonEmpty(
    " ",
    linkage !== "external" && linkage,
    global.dsoLocal && !isImplicitlyLocal && "dso_local",
    visibility !== "default" && visibility,
    global.dllStorage,
    threadLocal && (threadLocal === "generaldynamic" ? "thread_local" : `thread_local(${threadLocal})`),
  );
}

function printComdat({ comdat, name }: GlobalVariable | GlobalFunction): string | undefined {
  return comdat && (comdat.name === name ? "comdat" : `comdat($${printName(comdat.name)})`);
}

export function printVariable(
  { types, constants, metadata, attributes, getGlobalName }: Printer,
  variable: GlobalVariable,
): string {
  const { initializer, sanitizerBits = 0 } = variable;
  const head = joinNonEmpty(
    " ",
    `${getGlobalName(variable.symbol)} =`,
    initializer === undefined && variable.linkage === "external" && "external",
    printLinkage(variable),
    printUnnamedAddress(variable),
    printAddressSpace(variable.addressSpace).trimStart(),
    variable.externallyInitialized && "externally_initialized",
    variable.constant ? "constant" : "global",
    types.print(variable.valueType),
    initializer !== undefined && constants.print(initializer),
  );
  const line = joinNonEmpty(
    ", ",
    head,
    printStringProperty("section", variable.section),
    printStringProperty("partition", variable.partition),
    printStringProperty("code_model", variable.codeModel),
    ...SANITIZERS.filter((_, bit) => (sanitizerBits >> bit) & 1),
    printComdat(variable),
    variable.alignment !== 0 && `align ${variable.alignment}`,
  );
  return `${line}${metadata.printAttachments(variable.attachments, ", ")}${attributes.printGroupReference(variable.attributes)}\n`;
}

export function printAlias({ context, types, constants, getGlobalName }: Printer, alias: GlobalAlias): string {
  const head = joinNonEmpty(
    " ",
    `${getGlobalName(alias.symbol)} =`,
    printLinkage(alias),
    printUnnamedAddress(alias),
    alias.kind,
    types.print(alias.valueType),
  );
  const isExpression = context.constants.get(alias.target).kind === "expression";
  const target = isExpression ? constants.print(alias.target) : constants.printTyped(alias.target);
  return `${joinNonEmpty(", ", head, target, printStringProperty("partition", alias.partition))}\n`;
}

export function writeFunction(printer: Printer, fn: GlobalFunction, write: Write): void {
  const { context, metadata, attributes } = printer;
  const body = fn.body?.();
  write(`\n${attributes.printComment(fn.attributes.function)}`);
  if (!body) return write(`declare${metadata.printAttachments(fn.attachments, " ")} ${printHeader(printer, fn, [])}\n`);
  const instructions = new InstructionPrinter(printer, body, context.types.signature(fn.valueType).variadic);
  write(`define ${printHeader(printer, fn, instructions.names)}${metadata.printAttachments(body.attachments, " ")} {`);
  writeBlocks(printer, body, instructions, write);
  write("}\n");
}

function printHeader(
  { module, context, types, constants, attributes, getGlobalName }: Printer,
  fn: GlobalFunction,
  names: readonly string[],
): string {
  const { result, parameters, variadic } = context.types.signature(fn.valueType);
  const list = parameters.map((type, index) =>
    joinNonEmpty(" ", types.print(type) + attributes.printInline(fn.attributes.parameters[index]), names[index]),
  );
  if (variadic) list.push("...");
  const printConstantProperty = (word: string, id: ConstantId | undefined) =>
    id !== undefined && `${word} ${constants.printTyped(id)}`;
  return joinNonEmpty(
    " ",
    printLinkage(fn),
    printCallingConvention(fn.callingConvention),
    attributes.printInline(fn.attributes.result).trimStart(),
    types.print(result),
    `${getGlobalName(fn.symbol)}(${list.join(", ")})`,
    printUnnamedAddress(fn),
    (fn.addressSpace !== 0 || module.layout.programAddressSpace !== 0) && `addrspace(${fn.addressSpace})`,
    attributes.printGroupReference(fn.attributes.function).trimStart(),
    printStringProperty("section", fn.section),
    printStringProperty("partition", fn.partition),
    printComdat(fn),
    fn.alignment !== 0 && `align ${fn.alignment}`,
    fn.preferredAlignment !== undefined && `prefalign(${fn.preferredAlignment})`,
    printStringProperty("gc", fn.garbageCollector),
    printConstantProperty("prefix", fn.prefix),
    printConstantProperty("prologue", fn.prologue),
    printConstantProperty("personality", fn.personality),
  );
}

function writeBlocks(printer: Printer, body: Body, instructions: InstructionPrinter, write: Write): void {
  const { metadata } = printer;
  const { names } = instructions;
  const predecessors = findPredecessors(body);
  // Cached, since many instructions share one attachment list.
  const attachments = new Map<readonly Attachment[], string>();
  const printAttachments = (list: readonly Attachment[]): string => metadata.printAttachments(list, ", ");
  write(body.notes.get(body.entry)?.name ? `\n${getElement(names, body.entry).slice(1)}:\n` : "\n");
  for (let instruction = (body.entry + 1) as Instruction; instruction < body.size; instruction++) {
    const name = names[instruction] as string;
    if (body.op(instruction) === Op.Label) {
      // LLVM lists predecessors in use-list order, most recent first.
      const from = predecessors[instruction]?.map((block) => names[block]).reverse();
      write(
        `\n${`${name.slice(1)}: `.padEnd(COMMENT_COLUMN)}; ${from ? `preds = ${from.join(", ")}` : "No predecessors!"}\n`,
      );
      continue;
    }
    const notes = body.notes.get(instruction);
    if (notes?.records) for (const record of notes.records) write(printRecord(printer, instructions, record));
    let line = name === "" ? `  ${instructions.print(instruction)}` : `  ${name} = ${instructions.print(instruction)}`;
    if (notes?.location !== undefined) line += `, !dbg ${metadata.print(notes.location)}`;
    if (notes?.attachments) line += attachments.getOrInsertComputed(notes.attachments, printAttachments);
    write(`${line}\n`);
  }
}

function printRecord(
  { module, metadata }: Printer,
  instructions: InstructionPrinter,
  { kind, operands }: DebugRecord,
): string {
  const printValue = (value: Value): string => instructions.printTypedValue(resolveDebugValue(module, value));
  const printOperand = (operand: DebugOperand): string => {
    if (operand.kind === "node") return metadata.print(operand.node);
    return operand.kind === "value"
      ? printValue(operand.value)
      : `!DIArgList(${operand.values.map(printValue).join(", ")})`;
  };
  return `    #dbg_${kind}(${operands.map(printOperand).join(", ")})\n`;
}
