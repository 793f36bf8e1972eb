import { Field, ROW_SIZE } from "../../model/body.ts";
import type { ConstantId, Instruction, Value } from "../../model/ids.ts";
import { Op, OP_NAMES } from "../../model/opcodes.ts";
import { growArray } from "../../support/collections.ts";
import { decodeFlags, hasUnknownFlags } from "../codes.ts";
import { throwMalformed } from "../errors.ts";
import { Cursor } from "../stream/cursor.ts";
import type { ReaderState, ValueList } from "./reader-state.ts";
import { type TypeInfo, type TypeInfoTable, VALUE } from "./type-info.ts";

/** The row of each instruction record, or -1 if it was dropped. All files share it: one body is read at a time. */
let instructionRows: Int32Array = new Int32Array(1024);

/**
 * Reads operands from function records and appends rows directly to the body's final arrays. Those are subarrays of
 * larger chunks, which avoids one allocation and copy per body.
 *
 * Operands can be forward references, so they are stored as references until `finishBody`: the file's value number, or
 * `~n` for `unnumberedValues[n]`, which holds the labels followed by constants without a value number.
 */
export class BodyBuilder {
  readonly source: ReaderState;
  readonly types: TypeInfoTable;
  readonly values: ValueList;
  readonly cursor: Cursor;
  /** Index of the next operand in the current record. */
  fieldIndex = 0;
  size = 0;
  operands: Int32Array = new Int32Array();
  operandCount = 0;
  /** The number of instruction records so far, including dropped ones. */
  instructionCount = 0;
  private rows: Int32Array = new Int32Array();
  private firstOperand = 0;
  private unnumberedValues: Value[] = [];
  private blockCount = 0;
  private startedBlockCount = 0;
  private isInBlock = false;
  /** Forward-referenced value numbers, and the types that their uses expect. */
  private forwardReferences: number[] = [];
  private forwardReferenceTypes: TypeInfo[] = [];

  constructor(source: ReaderState) {
    this.source = source;
    this.types = source.types;
    this.values = source.values;
    this.cursor = new Cursor(source.stream, source.stream.getTopLevelBlock());
  }

  startBody(parameters: readonly TypeInfo[]): void {
    ({ rows: this.rows, operands: this.operands } = this.source.context.arena.freeChunks);
    this.values.count = this.values.moduleCount;
    this.size = this.operandCount = this.firstOperand = this.instructionCount = 0;
    this.blockCount = this.startedBlockCount = 0;
    this.isInBlock = false;
    this.unnumberedValues = [];
    this.forwardReferences = [];
    this.forwardReferenceTypes = [];
    for (const type of parameters) this.values.add(this.addRow(Op.Argument, type.id, 0, 0), type);
  }

  declareBlocks(count: number): void {
    if (this.unnumberedValues.length > 0 || count < 1 || count > this.cursor.bitsLeft)
      throwMalformed(`invalid basic block count ${count}`);
    this.blockCount = count;
    for (let block = 0; block < count; block++) this.unnumberedValues.push(0 as Value);
  }

  /** Starts reading the cursor's record. The record length bounds the instruction's operand count. */
  startRecord(): void {
    this.fieldIndex = 0;
    this.reserveOperands(this.cursor.length);
  }

  reserveOperands(count: number): void {
    const requiredLength = this.operandCount + count;
    if (requiredLength > this.operands.length)
      this.operands = this.source.context.arena.growChunk(this.operands, requiredLength);
  }

  get remaining(): number {
    return this.cursor.length - this.fieldIndex;
  }

  readField(): number {
    return this.cursor.at(this.fieldIndex++);
  }

  /** Reads the next operand as the flags of an `op` instruction. A record without flags may omit it. */
  readFlags(op: Op): number {
    const bits = this.cursor.getOptional(this.fieldIndex++);
    if (bits === 0) return 0;
    if (hasUnknownFlags(op, bits)) this.source.skipFeature(`a flag of '${OP_NAMES[op]}'`);
    return decodeFlags(op, bits);
  }

  /** Reads the next operand as a type, which must have one of `traits`. */
  readType(traits: number): TypeInfo {
    return this.types.getWithTraits(traits, this.readField());
  }

  /** Adds a value operand and returns its type, which is encoded only for a forward reference (getValueTypePair). */
  readValueTypePair(): TypeInfo {
    const { values } = this;
    const number = values.count - this.readField();
    if (number >= 0 && number < values.count) {
      this.operands[this.operandCount++] = number;
      return values.types[number]!;
    }
    const type = this.readType(VALUE);
    this.addValueOperand(number, type);
    return type;
  }

  /** Adds a value operand of the known `type`. */
  readValue(type: TypeInfo): void {
    this.addValueOperand(this.values.count - this.readField(), type);
  }

  addValueOperand(number: number, type: TypeInfo): void {
    const { values } = this;
    if (number >= values.count) {
      this.forwardReferences.push(number);
      this.forwardReferenceTypes.push(type);
    } else if (number < 0 || values.types[number] !== type) throwMalformed("operand type mismatch");
    this.operands[this.operandCount++] = number;
  }

  /** Reads a block number and adds its label as an operand. */
  readLabel(): void {
    this.operands[this.operandCount++] = this.getLabelReference(this.readField());
  }

  /** Like `readLabel`, but rejects the entry block. */
  readBranchTarget(): void {
    this.operands[this.operandCount++] = this.getTargetReference(this.readField());
  }

  getTargetReference(block: number): number {
    return block === 0 ? throwMalformed("the entry block cannot be a branch target") : this.getLabelReference(block);
  }

  getLabelReference(block: number): number {
    return block >>> 0 < this.blockCount ? ~block : throwMalformed(`invalid basic block number ${block}`);
  }

  addConstantReference(constant: ConstantId): number {
    return -this.unnumberedValues.push(constant);
  }

  add(reference: number): void {
    this.operands[this.operandCount++] = reference;
  }

  /** Removes and returns the last operand. */
  pop(): number {
    return this.operands[--this.operandCount]!;
  }

  /** Returns the value of the last operand, or 0 if it is a forward reference. */
  getLastValue(): Value {
    const number = this.operands[this.operandCount - 1]!;
    return number < this.values.count ? this.values.ids[number]! : (0 as Value);
  }

  /** Moves the last operand before the preceding `count` operands. */
  rotateOperands(count: number): void {
    const { operands } = this;
    let slot = this.operandCount - 1;
    const last = operands[slot]!;
    for (const first = slot - count; slot > first; slot--) operands[slot] = operands[slot - 1]!;
    operands[slot] = last;
  }

  /** Appends the row of an instruction whose operands have been added. */
  emitInstruction(op: Op, flags: number, type: TypeInfo, auxType: number, detail: number): void {
    if (!this.isInBlock) this.startBlock();
    const row = this.addRow(op | (flags << 8), type.id, auxType, detail);
    this.numberInstruction(row);
    if (type !== this.types.void) this.values.add(row, type);
    if (op <= Op.CallBr) this.isInBlock = false;
    if (this.remaining > 0) this.source.skipTrailingFields(this.cursor, this.fieldIndex, `'${OP_NAMES[op]}'`);
  }

  /** Returns the row of the instruction record `index`, or -1 if it was dropped. */
  getRow(index: number): Instruction {
    if (index >>> 0 >= this.instructionCount) throwMalformed(`invalid instruction index ${index}`);
    return instructionRows[index] as Instruction;
  }

  /** Consumes an instruction index without adding a row. */
  dropInstruction(): void {
    this.numberInstruction(-1);
  }

  /** Row index of the next instruction. */
  get nextRow(): Instruction {
    return (this.isInBlock ? this.size : this.size + 1) as Instruction;
  }

  /** Resolves `reference` to a value. Valid only after the last instruction has been read. */
  resolveReference(reference: number): Value {
    if (reference >= this.values.count) throwMalformed(`use of undefined value ${reference}`);
    return reference >= 0 ? this.values.ids[reference]! : this.unnumberedValues[~reference]!;
  }

  finishBody(): { rows: Int32Array; operands: Int32Array } {
    if (this.isInBlock || this.blockCount === 0 || this.startedBlockCount < this.blockCount) {
      throwMalformed(`incomplete function body: ${this.blockCount} basic blocks declared, not all terminated`);
    }
    const { values, unnumberedValues, forwardReferences, forwardReferenceTypes } = this;
    for (let index = 0; index < forwardReferences.length; index++) {
      if (forwardReferences[index]! >= values.count)
        throwMalformed(`use of undefined value ${forwardReferences[index]}`);
      if (values.types[forwardReferences[index]!] !== forwardReferenceTypes[index])
        throwMalformed("operand type mismatch");
    }
    const operands = this.operands.subarray(0, this.operandCount);
    const rows = this.rows.subarray(0, this.size * ROW_SIZE);
    this.source.context.arena.freeChunks = {
      rows: this.rows.subarray(rows.length),
      operands: this.operands.subarray(operands.length),
    };
    const { ids } = values;
    for (let slot = 0; slot < operands.length; slot++) {
      const reference = operands[slot]!;
      operands[slot] = reference >= 0 ? ids[reference]! : unnumberedValues[~reference]!;
    }
    return { rows, operands };
  }

  private numberInstruction(row: number): void {
    if (this.instructionCount === instructionRows.length) instructionRows = growArray(instructionRows, 0);
    instructionRows[this.instructionCount++] = row;
  }

  private startBlock(): void {
    if (this.startedBlockCount === this.blockCount) throwMalformed("instruction after the last basic block");
    // The label row precedes the current instruction, whose operands have already been added.
    const { operandCount } = this;
    this.operandCount = this.firstOperand;
    this.unnumberedValues[this.startedBlockCount++] = this.addRow(Op.Label, this.types.label.id, 0, 0);
    this.operandCount = operandCount;
    this.isInBlock = true;
  }

  private addRow(head: number, type: number, auxType: number, detail: number): Instruction {
    const row = this.size * ROW_SIZE;
    if (row + ROW_SIZE > this.rows.length) this.rows = this.source.context.arena.growChunk(this.rows, ROW_SIZE);
    const { rows } = this;
    rows[row + Field.Head] = head;
    rows[row + Field.Type] = type;
    rows[row + Field.AuxType] = auxType;
    rows[row + Field.Detail] = detail;
    rows[row + Field.FirstOperand] = this.firstOperand;
    this.firstOperand = this.operandCount;
    return this.size++ as Instruction;
  }
}
