import {
  type Constant,
  type ConstantExpression,
  type ConstantTable,
  getConstantOperands,
} from "../../model/constants.ts";
import type { Global } from "../../model/globals.ts";
import type { ConstantId, SymbolId, TypeId } from "../../model/ids.ts";
import type { Module } from "../../model/module.ts";
import { isCast, Op } from "../../model/opcodes.ts";
import { getConstantToWrite } from "../../model/written-constant.ts";
import { growArray } from "../../support/collections.ts";
import { BlockId, ConstantCode, encodeFlags, getEncodedBinaryOpcode } from "../codes.ts";
import type { BitWriter, Operand } from "../stream/writer.ts";
import { encodeConstantRange, encodeSignRotated, encodeWideInteger } from "./integers.ts";
import type { TypeEnumerator } from "./types.ts";

type ConstantRecord = readonly [code: number, operands: ArrayLike<Operand>];

/** Numbers the globals, then all constants. Every constant is emitted once, in the module-level block. */
export class ConstantEnumerator {
  /** The next value number. */
  count: number;
  private readonly module: Module;
  private readonly table: ConstantTable;
  private readonly types: TypeEnumerator;
  private readonly globals: ReadonlyMap<SymbolId, number>;
  /** Value number plus one, indexed by `~id`. */
  numbers: Int32Array;
  private readonly enumerated: ConstantId[] = [];

  constructor(module: Module, globals: readonly Global[], types: TypeEnumerator) {
    this.module = module;
    this.table = module.context.constants;
    this.types = types;
    this.count = globals.length;
    this.globals = new Map(globals.map((global, number) => [global.symbol, number]));
    const addresses = globals.map((global) => module.getAddress(global));
    this.numbers = new Int32Array(this.table.count);
    addresses.forEach((address, number) => (this.numbers[~address] = number + 1));
  }

  getNumber(id: ConstantId): number {
    return this.numbers[~id]! - 1;
  }

  has(id: ConstantId): boolean {
    return ~id < this.numbers.length && this.numbers[~id] !== 0;
  }

  /** Numbers constant `id` after its operands, if it is unnumbered. MAX_NESTING_DEPTH bounds the recursion. */
  enumerateConstant(id: ConstantId): void {
    if (this.has(id)) return;
    if (~id >= this.numbers.length) this.numbers = growArray(this.numbers, this.table.count);
    for (const operand of getConstantOperands(this.table.get(id))) this.enumerateConstant(operand);
    this.enumerated.push(id);
    this.numbers[~id] = ++this.count;
  }

  write(out: BitWriter): void {
    if (this.enumerated.length === 0) return;
    out.emitBlock(BlockId.Constants, 2, () => {
      let type: TypeId | undefined;
      for (const id of this.enumerated) {
        const constantType = this.table.getType(id);
        if (constantType !== type) out.emitRecord(ConstantCode.SetType, [this.types.getNumber((type = constantType))]);
        const [code, operands] = this.encodeConstant(getConstantToWrite(this.module, id));
        out.emitRecord(code, operands);
      }
    });
  }

  private encodeConstant(constant: Constant): ConstantRecord {
    const { types } = this.module.context;
    switch (constant.kind) {
      case "integer": {
        const bits = types.getScalarBits(constant.type);
        const isByte = types.isByte(constant.type);
        if (bits > 64)
          return [isByte ? ConstantCode.WideByte : ConstantCode.WideInteger, encodeWideInteger(constant.value, bits)];
        return [isByte ? ConstantCode.Byte : ConstantCode.Integer, [encodeSignRotated(constant.value)]];
      }
      case "float":
        return [ConstantCode.Float, encodeFloat(constant.words)];
      case "null":
        return [ConstantCode.Null, []];
      case "undef":
        return [ConstantCode.Undef, []];
      case "poison":
        return [ConstantCode.Poison, []];
      case "aggregate":
        return [
          constant.operands.length === 0 ? ConstantCode.Null : ConstantCode.Aggregate,
          this.getNumbers(constant.operands),
        ];
      case "data":
        return encodeData(constant.bytes, types.getScalarBits(types.member(constant.type, 0)!));
      case "global":
        throw new RangeError(`symbol ${constant.symbol} is used but is not in the module`);
      case "dso_local_equivalent":
        return [ConstantCode.DsoLocalEquivalent, this.encodeTypedGlobal(constant.symbol)];
      case "no_cfi":
        return [ConstantCode.NoCfi, this.encodeTypedGlobal(constant.symbol)];
      case "blockaddress":
        return [ConstantCode.BlockAddress, [...this.encodeTypedGlobal(constant.symbol), constant.block]];
      case "ptrauth": {
        const code = constant.operands.length > 4 ? ConstantCode.SignedPointerWithSymbol : ConstantCode.SignedPointer;
        return [code, this.getNumbers(constant.operands)];
      }
      case "asm": {
        const encodeCountedString = (text: string): number[] => [text.length, ...Buffer.from(text, "latin1")];
        const { functionType, flags, text, constraints } = constant;
        return [
          ConstantCode.Asm,
          [
            this.types.getNumber(functionType),
            flags,
            ...encodeCountedString(text),
            ...encodeCountedString(constraints),
          ],
        ];
      }
      case "expression":
        return this.encodeExpression(constant);
      case "metadata":
        throw new TypeError("metadata cannot be encoded as a constant record");
    }
  }

  private encodeExpression({ op, flags, auxType, detail, operands, inRange }: ConstantExpression): ConstantRecord {
    const encodeTypedOperand = (id: ConstantId): number[] => [
      this.types.getNumber(this.table.getType(id)),
      this.getNumber(id),
    ];
    const encodeWithFirstType = (): number[] => [
      ...encodeTypedOperand(operands[0]!),
      ...this.getNumbers(operands.slice(1)),
    ];
    if (isCast(op)) return [ConstantCode.Cast, [op - Op.Trunc, ...encodeWithFirstType()]];
    switch (op) {
      case Op.GetElementPtr: {
        const range = inRange ? [inRange.bits, ...encodeConstantRange(inRange, inRange.bits)] : [];
        const record = [this.types.getNumber(auxType), encodeFlags(op, flags), ...range];
        for (const operand of operands)
          record.push(this.types.getNumber(this.table.getType(operand)), this.getNumber(operand));
        return [inRange ? ConstantCode.GepWithRange : ConstantCode.Gep, record];
      }
      case Op.ExtractElement:
        return [ConstantCode.ExtractElement, operands.flatMap(encodeTypedOperand)];
      case Op.InsertElement:
        return [
          ConstantCode.InsertElement,
          [...this.getNumbers(operands.slice(0, 2)), ...encodeTypedOperand(operands[2]!)],
        ];
      case Op.ShuffleVector:
        return [ConstantCode.ResizingShuffle, encodeWithFirstType()];
      case Op.ICmp:
      case Op.FCmp:
        return [ConstantCode.Compare, [...encodeWithFirstType(), detail]];
      case Op.Select:
        return [ConstantCode.Select, this.getNumbers(operands)];
      case Op.FNeg:
        return [ConstantCode.Unary, [0, ...this.getNumbers(operands)]];
      default:
        return [
          ConstantCode.Binary,
          [getEncodedBinaryOpcode(op), ...this.getNumbers(operands), encodeFlags(op, flags)],
        ];
    }
  }

  private getNumbers(ids: readonly ConstantId[]): number[] {
    return ids.map((id) => this.getNumber(id));
  }

  private encodeTypedGlobal(symbol: SymbolId): number[] {
    const global = this.module.get(symbol);
    if (!global) throw new RangeError(`symbol ${symbol} is used but is not in the module`);
    return [this.types.getNumber(this.module.context.types.pointer(global.addressSpace)), this.globals.get(symbol)!];
  }
}

function encodeFloat(words: readonly number[]): Operand[] {
  if (words.length === 1) return [words[0]!];
  const bits = words.reduceRight((high, word) => (high << 32n) | BigInt(word), 0n);
  if (words.length === 2) return [bits];
  // An x86_fp80 is encoded as its high 64 bits, then its low 16 bits.
  return words.length === 3 ? [bits >> 16n, bits & 0xffffn] : [BigInt.asUintN(64, bits), bits >> 64n];
}

function encodeData(bytes: Uint8Array, bits: number): ConstantRecord {
  if (bytes.length === 0) return [ConstantCode.Null, []];
  if (bits === 8) return [ConstantCode.String, bytes];
  const { buffer } = new Uint8Array(bytes);
  return [ConstantCode.Data, new (bits === 16 ? Uint16Array : bits === 32 ? Uint32Array : BigUint64Array)(buffer)];
}
