import type { TypeId } from "../../model/ids.ts";
import type { StructType, TypeTable } from "../../model/types.ts";
import { printName, quoteString } from "./names.ts";

export const printAddressSpace = (addressSpace: number): string =>
  addressSpace === 0 ? "" : ` addrspace(${addressSpace})`;

export class TypePrinter {
  readonly #types: TypeTable;
  readonly #spellings: (string | undefined)[] = [];

  constructor(types: TypeTable) {
    this.#types = types;
  }

  /** Sets the printed name of `struct`. Call it before printing any type that contains the struct. */
  rename(struct: TypeId, spelling: string): void {
    this.#spellings[struct] = spelling;
  }

  print(type: TypeId): string {
    return (this.#spellings[type] ??= this.#printType(type, (part) => this.print(part)));
  }

  /** Prints `type` for a message, truncated to `levels` of nesting and 80 characters. */
  printAbbreviated(type: TypeId, levels = 2): string {
    const text = this.#printType(type, (part) => (levels > 0 ? this.printAbbreviated(part, levels - 1) : "..."));
    return text.length > 80 ? `${text.slice(0, 77)}...` : text;
  }

  printBody({ elements, packed, opaque }: StructType, print = (part: TypeId) => this.print(part)): string {
    if (opaque) return "opaque";
    const body = elements.length === 0 ? "{}" : `{ ${elements.map(print).join(", ")} }`;
    return packed ? `<${body}>` : body;
  }

  #printType(id: TypeId, print: (part: TypeId) => string): string {
    const type = this.#types.get(id);
    switch (type.kind) {
      case "integer":
        return `${type.isByte ? "b" : "i"}${type.bits}`;
      case "float":
        return type.format;
      case "pointer":
        return `ptr${printAddressSpace(type.addressSpace)}`;
      case "array":
        return `[${type.length} x ${print(type.element)}]`;
      case "vector":
        return `<${type.scalable ? "vscale x " : ""}${type.length} x ${print(type.element)}>`;
      case "struct":
        if (type.name === undefined) return this.printBody(type, print);
        return `%${type.name === "" ? type.serial : printName(type.name)}`;
      case "function":
        return `${print(type.result)} (${[...type.parameters.map(print), ...(type.variadic ? ["..."] : [])].join(", ")})`;
      case "target":
        return `target(${[quoteString(type.name), ...type.types.map(print), ...type.integers].join(", ")})`;
      default:
        return type.kind;
    }
  }
}
