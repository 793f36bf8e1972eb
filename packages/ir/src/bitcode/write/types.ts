import type { TypeId } from "../../model/ids.ts";
import { getSubtypes, type Type, type TypeTable } from "../../model/types.ts";
import { growArray } from "../../support/collections.ts";
import { BlockId, PRIMITIVE_TYPES, TypeCode } from "../codes.ts";
import { FIRST_ABBREVIATION } from "../stream/format.ts";
import {
  type BitWriter,
  createAbbreviation,
  createArrayOps,
  createFixedOp,
  createLiteralOp,
} from "../stream/writer.ts";

const NAME_ABBREVIATION = createAbbreviation(createLiteralOp(TypeCode.Name), ...createArrayOps(createFixedOp(8)));

/** Numbers types in order of first use. LLVM's reader renames structs with duplicate names. */
export class TypeEnumerator {
  private readonly table: TypeTable;
  private readonly enumerated: TypeId[] = [];
  /** Type number plus one, indexed by type ID. */
  private numbers: Int32Array;

  constructor(table: TypeTable) {
    this.table = table;
    this.numbers = new Int32Array(table.count);
  }

  getNumber(id: TypeId): number {
    return (this.numbers[id] || this.enumerateType(id)) - 1;
  }

  write(out: BitWriter): void {
    out.emitBlock(BlockId.Types, 4, () => {
      out.emitAbbreviation(NAME_ABBREVIATION);
      out.emitRecord(TypeCode.Count, [this.enumerated.length]);
      for (const id of this.enumerated) this.writeType(out, this.table.get(id));
    });
  }

  private enumerateType(id: TypeId): number {
    if (id >= this.numbers.length) this.numbers = growArray(this.numbers, this.table.count);
    for (const part of getSubtypes(this.table.get(id))) this.getNumber(part);
    return (this.numbers[id] = this.enumerated.push(id));
  }

  private writeType(out: BitWriter, type: Type): void {
    const parts = getSubtypes(type).map((part) => this.getNumber(part));
    if ("name" in type && type.name) {
      out.emitAbbreviationId(FIRST_ABBREVIATION);
      out.emitByteArray(type.name);
    }
    switch (type.kind) {
      case "integer":
        return out.emitRecord(type.isByte ? TypeCode.Byte : TypeCode.Integer, [type.bits]);
      case "pointer":
        return out.emitRecord(TypeCode.Pointer, [type.addressSpace]);
      case "array":
        return out.emitRecord(TypeCode.Array, [type.length, ...parts]);
      case "vector":
        return out.emitRecord(TypeCode.Vector, [type.length, ...parts, Number(type.scalable)]);
      case "function":
        return out.emitRecord(TypeCode.Function, [Number(type.variadic), ...parts]);
      case "target":
        return out.emitRecord(TypeCode.Target, [parts.length, ...parts, ...type.integers]);
      case "struct": {
        const named = type.opaque ? TypeCode.Opaque : TypeCode.NamedStruct;
        return out.emitRecord(type.name === undefined ? TypeCode.LiteralStruct : named, [
          Number(type.packed),
          ...parts,
        ]);
      }
      default:
        for (const [code, primitive] of PRIMITIVE_TYPES)
          if (getPrimitiveName(primitive) === getPrimitiveName(type)) out.emitRecord(code, []);
    }
  }
}

function getPrimitiveName(type: Type): string {
  return type.kind === "float" ? type.format : type.kind;
}
