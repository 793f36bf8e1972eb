import { Buffer } from "node:buffer";
import type { Constant, ConstantExpression } from "../../model/constants.ts";
import type { Context } from "../../model/context.ts";
import type { ConstantId, MetadataId, SymbolId, TypeId } from "../../model/ids.ts";
import type { Module } from "../../model/module.ts";
import { isCast, Op, OP_NAMES } from "../../model/opcodes.ts";
import { getConstantToWrite } from "../../model/written-constant.ts";
import { getElement } from "../../support/errors.ts";
import { printFloatLiteral } from "../floats.ts";
import { ASM_OPTIONS, FLAG_WORDS, splitFlags } from "../keywords.ts";
import { quoteString } from "./names.ts";
import type { TypePrinter } from "./types.ts";

/** Prints the globals, blocks and metadata that a constant references. */
export interface ReferencePrinter {
  printGlobal(symbol: SymbolId): string;
  printBlock(symbol: SymbolId, block: number): string;
  printMetadata(id: MetadataId): string;
}

/** Prints each flag with a leading space. */
export function printFlags(op: Op, flags: number): string {
  return flags === 0
    ? ""
    : splitFlags(flags, getElement(FLAG_WORDS, op)).names.reduce((text, name) => `${text} ${name}`, "");
}

export class ConstantPrinter {
  readonly #module: Module;
  readonly #context: Context;
  readonly #types: TypePrinter;
  readonly #references: ReferencePrinter;
  readonly #spellings = new Map<ConstantId, string>();
  readonly #printUncached = (id: ConstantId): string => this.#printConstant(getConstantToWrite(this.#module, id));

  constructor(module: Module, types: TypePrinter, references: ReferencePrinter) {
    this.#module = module;
    this.#context = module.context;
    this.#types = types;
    this.#references = references;
  }

  print(id: ConstantId): string {
    return this.#spellings.getOrInsertComputed(id, this.#printUncached);
  }

  printTyped(id: ConstantId): string {
    return `${this.#types.print(this.#context.constants.getType(id))} ${this.print(id)}`;
  }

  /** A shuffle's mask is never written as a splat. */
  printMask(id: ConstantId): string {
    const mask = this.#context.constants.get(id);
    if (mask.kind !== "aggregate" || !this.print(id).startsWith("splat")) return this.printTyped(id);
    return `${this.#types.print(mask.type)} <${this.#printList(mask.operands)}>`;
  }

  #printList(operands: readonly ConstantId[]): string {
    return operands.map((operand) => this.printTyped(operand)).join(", ");
  }

  #printConstant(constant: Constant): string {
    const type = this.#context.types.get(constant.type);
    switch (constant.kind) {
      case "integer":
        return constant.type === this.#context.types.i1 ? String(constant.value !== 0) : String(constant.value);
      case "float":
        return printFloatLiteral(constant.words, type.kind === "float" ? type.format : "double");
      case "null":
        return type.kind === "pointer" ? "null" : type.kind === "token" ? "none" : "zeroinitializer";
      case "undef":
      case "poison":
        return constant.kind;
      case "aggregate":
        return this.#printAggregate(constant.type, constant.operands);
      case "data":
        return this.#printData(constant.type, Buffer.from(constant.bytes));
      case "global":
        return this.#references.printGlobal(constant.symbol);
      case "dso_local_equivalent":
      case "no_cfi":
        return `${constant.kind} ${this.#references.printGlobal(constant.symbol)}`;
      case "blockaddress":
        return `blockaddress(${this.#references.printGlobal(constant.symbol)}, ${this.#references.printBlock(constant.symbol, constant.block)})`;
      case "ptrauth": {
        const lastStated = constant.operands.findLastIndex((operand) => !this.#isZero(operand));
        return `ptrauth (${this.#printList(constant.operands.slice(0, Math.max(lastStated + 1, 2)))})`;
      }
      case "metadata":
        return this.#references.printMetadata(constant.metadata);
      case "asm": {
        const options = ASM_OPTIONS.filter((_, bit) => (constant.flags >> bit) & 1);
        return `${["asm", ...options].join(" ")} ${quoteString(constant.text)}, ${quoteString(constant.constraints)}`;
      }
      default:
        return this.#printExpression(constant);
    }
  }

  #isZero(id: ConstantId): boolean {
    const { constants } = this.#context;
    return id === constants.zero(constants.get(id).type);
  }

  #isNumber(id: ConstantId): boolean {
    const { kind } = this.#context.constants.get(id);
    return kind === "integer" || kind === "float";
  }

  #printAggregate(id: TypeId, operands: readonly ConstantId[]): string {
    const type = this.#context.types.get(id);
    if (operands.every((operand) => this.#isZero(operand))) return "zeroinitializer";
    if (type.kind === "struct")
      return type.packed ? `<{ ${this.#printList(operands)} }>` : `{ ${this.#printList(operands)} }`;
    if (type.kind === "array") return `[${this.#printList(operands)}]`;
    const first = getElement(operands, 0);
    const isSplat = this.#isNumber(first) && operands.every((operand) => operand === first);
    return isSplat ? `splat (${this.printTyped(first)})` : `<${this.#printList(operands)}>`;
  }

  #printData(array: TypeId, bytes: Buffer): string {
    const { types } = this.#context;
    const element = types.member(array, 0) as TypeId;
    if (types.getScalarBits(element) === 8) return `c${quoteString(bytes.toString("latin1"))}`;
    const type = types.get(element);
    const size = types.getScalarBits(element) / 8;
    const printNumber = (offset: number): string | number | bigint => {
      if (type.kind !== "float") return size === 8 ? bytes.readBigInt64LE(offset) : bytes.readIntLE(offset, size);
      const low = bytes.readUIntLE(offset, Math.min(size, 4));
      return printFloatLiteral(size === 8 ? [low, bytes.readUInt32LE(offset + 4)] : [low], type.format);
    };
    const name = this.#types.print(element);
    return `[${Array.from({ length: bytes.length / size }, (_, index) => `${name} ${printNumber(index * size)}`).join(", ")}]`;
  }

  #printExpression({ op, flags, type, auxType, operands, inRange }: ConstantExpression): string {
    const head = `${OP_NAMES[op]}${printFlags(op, flags)}`;
    if (isCast(op)) return `${head} (${this.#printList(operands)} to ${this.#types.print(type)})`;
    if (op === Op.GetElementPtr) {
      const range = inRange ? ` inrange(${inRange.lower}, ${inRange.upper})` : "";
      return `${head}${range} (${this.#types.print(auxType)}, ${this.#printList(operands)})`;
    }
    const repeated =
      op === Op.ShuffleVector && this.#isZero(getElement(operands, 2))
        ? this.#getSplatElement(getElement(operands, 0))
        : undefined;
    return repeated === undefined ? `${head} (${this.#printList(operands)})` : `splat (${this.printTyped(repeated)})`;
  }

  /** Returns the scalar inserted at index 0 of `vector`. A scalable splat is a shufflevector of such a vector. */
  #getSplatElement(vector: ConstantId): ConstantId | undefined {
    const constant = this.#context.constants.get(vector);
    if (constant.kind !== "expression" || constant.op !== Op.InsertElement) return undefined;
    const lane = getElement(constant.operands, 1);
    return this.#isNumber(lane) && this.#isZero(getElement(constant.operands, 2)) ? lane : undefined;
  }
}
