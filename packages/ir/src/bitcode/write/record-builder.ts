import type { Body } from "../../model/body.ts";
import type { Instruction, TypeId, Value } from "../../model/ids.ts";
import { Op } from "../../model/opcodes.ts";
import { growArray } from "../../support/collections.ts";
import { BlockId, FunctionCode } from "../codes.ts";
import { BLOCK_INFO, BLOCK_INFO_SET_BLOCK, FIRST_ABBREVIATION } from "../stream/format.ts";
import { type BitWriter, createAbbreviation, createArrayOps, createLiteralOp, createVbrOp } from "../stream/writer.ts";
import type { ValueEnumerator } from "./value-enumerator.ts";

export const FUNCTION_ID_WIDTH = 4;

/**
 * The most frequent record codes, as many as FUNCTION_ID_WIDTH allows. Each gets an abbreviation with a literal code.
 */
// oxfmt-ignore
const ABBREVIATED_CODES: readonly number[] = [
  FunctionCode.Binary, FunctionCode.Gep, FunctionCode.Call, FunctionCode.Load, FunctionCode.Cast, FunctionCode.Br,
  FunctionCode.Store, FunctionCode.Compare, FunctionCode.Phi, FunctionCode.ExtractElement, FunctionCode.Select,
  FunctionCode.LocationAgain,
];
const ABBREVIATION_BY_CODE = Int8Array.from({ length: 128 }, (_, code) => ABBREVIATED_CODES.indexOf(code));

export function writeBlockInfo(out: BitWriter): void {
  out.emitBlock(BLOCK_INFO, 2, () => {
    out.emitRecord(BLOCK_INFO_SET_BLOCK, [BlockId.Function]);
    for (const code of ABBREVIATED_CODES)
      out.emitAbbreviation(createAbbreviation(createLiteralOp(code), ...createArrayOps(createVbrOp(6))));
  });
}

/** Numbers the values of one body at a time and builds its records in a reusable buffer. */
export class RecordBuilder {
  readonly out: BitWriter;
  readonly tables: ValueEnumerator;
  body: Body;
  blockCount = 0;
  /** Value number of the current instruction. Operands are encoded relative to it. */
  currentValueNumber = 0;
  /**
   * Value number, or block number for a label, indexed by `origin + value`. Constant IDs are negative and index below
   * `origin`, so one lookup handles both constants and instructions.
   */
  private readonly numbers: Int32Array;
  private readonly origin: number;
  private operands: Int32Array = new Int32Array(16);
  private length = 0;

  constructor(out: BitWriter, tables: ValueEnumerator, first: Body) {
    this.out = out;
    this.tables = tables;
    this.body = first;
    const { numbers } = tables.constants;
    this.origin = numbers.length;
    this.numbers = new Int32Array(
      this.origin + tables.bodies.reduce((maxSize, { size }) => Math.max(maxSize, size), 0),
    );
    for (let index = 0; index < numbers.length; index++) this.numbers[this.origin + ~index] = numbers[index]! - 1;
  }

  startBody(body: Body): void {
    const { numbers, origin } = this;
    const voidType = body.context.types.void;
    let next = this.tables.constants.count;
    let blockCount = 0;
    this.body = body;
    this.currentValueNumber = next + body.argumentCount;
    for (let id = 0 as Instruction; id < body.size; id++) {
      const isLabel = Number(body.op(id) === Op.Label);
      numbers[origin + id] = isLabel ? blockCount : next;
      blockCount += isLabel;
      next += Number(body.type(id) !== voidType) - isLabel;
    }
    this.blockCount = blockCount;
  }

  getNumber(value: Value): number {
    return this.numbers[this.origin + value]!;
  }

  add(operand: number): void {
    if (this.length === this.operands.length) this.growBuffer();
    this.operands[this.length++] = operand;
  }

  private growBuffer(): void {
    this.operands = growArray(this.operands, 0);
  }

  /** Adds a trailing `operand` that is omitted when zero. */
  addUnlessZero(operand: number): void {
    if (operand !== 0) this.add(operand);
  }

  addType(type: TypeId): void {
    this.add(this.tables.types.getNumber(type));
  }

  addValue(value: Value): void {
    this.add(this.currentValueNumber - this.getNumber(value));
  }

  /** Adds `value`, followed by its type if it is a forward reference (pushValueAndType). */
  addValueAndType(value: Value): void {
    const distance = this.currentValueNumber - this.getNumber(value);
    this.add(distance);
    if (distance <= 0) this.addType(this.body.type(value as Instruction));
  }

  /** Adds the block number or absolute value number of `value`. */
  addAbsolute(value: Value): void {
    this.add(this.getNumber(value));
  }

  /** Emits the record in a function block, abbreviated if `code` has an abbreviation. */
  emitRecord(code: number): void {
    const index = ABBREVIATION_BY_CODE[code]!;
    if (index < 0) return this.emitUnabbreviated(code);
    this.out.emitAbbreviatedArray(FIRST_ABBREVIATION + index, this.operands, this.length);
    this.length = 0;
  }

  /** Emits the record without an abbreviation, which is valid in any block. */
  emitUnabbreviated(code: number): void {
    this.out.emitUnabbreviatedArray(code, this.operands, this.length);
    this.length = 0;
  }
}
