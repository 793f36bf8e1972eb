import type { Body } from "../../model/body.ts";
import type { Context } from "../../model/context.ts";
import { type Global, isDefinedFunction } from "../../model/globals.ts";
import type { Instruction, SymbolId, TypeId } from "../../model/ids.ts";
import type { Module } from "../../model/module.ts";
import { getElement } from "../../support/errors.ts";
import { AttributePrinter } from "./attributes.ts";
import { ConstantPrinter } from "./constants.ts";
import { MetadataPrinter } from "./metadata.ts";
import { printName, UniqueNames } from "./names.ts";
import { findStructs } from "./struct-order.ts";
import { TypePrinter } from "./types.ts";

/** The sub-printers for one module. */
export interface Printer {
  readonly module: Module;
  readonly context: Context;
  /** The structs that need a definition, in print order. */
  readonly structs: readonly TypeId[];
  readonly types: TypePrinter;
  readonly attributes: AttributePrinter;
  readonly constants: ConstantPrinter;
  readonly metadata: MetadataPrinter;
  readonly getGlobalName: (symbol: SymbolId) => string;
}

/** Returns the variables, aliases, ifuncs and functions, in print order. */
export function groupGlobalsByKind(module: Module): Global[][] {
  const globals = [...module.globals()];
  return ["variable", "alias", "ifunc", "function"].map((kind) => globals.filter((global) => global.kind === kind));
}

/** Cached, since every function numbers its values from `%0`. */
const NUMBERED_NAMES: string[] = [];
const NUMBERED_NAMES_KEPT = 2 ** 16;

function getNumberedName(number: number): string {
  return number < NUMBERED_NAMES_KEPT ? (NUMBERED_NAMES[number] ??= `%${number}`) : `%${number}`;
}

/** Returns `%name` or `%0` for each instruction. Names are made unique, since inlining can create duplicates. */
export function computeLocalNames(body: Body): string[] {
  const unique = new UniqueNames("", 1);
  const names: string[] = [];
  for (let id = 0 as Instruction, next = 0; id < body.size; id++) {
    const name = body.notes.get(id)?.name;
    if (body.type(id) === body.context.types.void) names.push("");
    else names.push(name ? `%${printName(unique.makeUnique(name))}` : getNumberedName(next++));
  }
  return names;
}

/** Numbered structs come first. Two inputs may use one name for different structs. */
function nameStructs(module: Module, printer: TypePrinter): TypeId[] {
  const getStructName = (id: TypeId): string => {
    const type = module.context.types.get(id);
    return type.kind === "struct" ? (type.name ?? "") : "";
  };
  const structs = findStructs(module);
  const numbered = structs.filter((id) => getStructName(id) === "");
  const named = structs.filter((id) => getStructName(id) !== "");
  numbered.forEach((id, number) => printer.rename(id, `%${number}`));
  const names = new UniqueNames(".", 0);
  const owners = new Map<string, TypeId>();
  for (const id of named) if (!owners.has(getStructName(id))) owners.set(names.makeUnique(getStructName(id)), id);
  for (const id of named)
    if (owners.get(getStructName(id)) !== id) printer.rename(id, `%${printName(names.makeUnique(getStructName(id)))}`);
  return [...numbered, ...named];
}

export function createPrinter(module: Module): Printer {
  const { context } = module;
  const globalNames = new Map<SymbolId, string>();
  let next = 0;
  for (const { symbol, name } of groupGlobalsByKind(module).flat())
    globalNames.set(symbol, `@${name === "" ? next++ : printName(name)}`);
  const getGlobalName = (symbol: SymbolId): string => {
    const name = globalNames.get(symbol);
    if (name === undefined) throw new RangeError(`symbol ${symbol} is used, but is not in the module`);
    return name;
  };
  const blockNames = new Map<SymbolId, string[]>();
  const findBlockNames = (symbol: SymbolId): string[] => {
    const fn = module.get(symbol);
    if (!isDefinedFunction(fn)) return [];
    const names = computeLocalNames(fn.body());
    return fn
      .body()
      .labels()
      .map((label) => getElement(names, label));
  };

  const types = new TypePrinter(context.types);
  const structs = nameStructs(module, types);
  const constants = new ConstantPrinter(module, types, {
    printGlobal: getGlobalName,
    printBlock: (symbol, block) => blockNames.getOrInsertComputed(symbol, findBlockNames)[block] ?? "<badref>",
    printMetadata: (id) => metadata.print(id),
  });
  const metadata: MetadataPrinter = new MetadataPrinter(module, constants, types);
  return {
    module,
    context,
    structs,
    types,
    attributes: new AttributePrinter(types),
    constants,
    metadata,
    getGlobalName,
  };
}
