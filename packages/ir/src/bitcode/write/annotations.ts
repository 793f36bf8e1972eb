import { resolveDebugValue } from "../../analysis/references.ts";
import type { Body, DebugOperand, InstructionAnnotations } from "../../model/body.ts";
import type { ByteString } from "../../model/byte-string.ts";
import { type Instruction, type MetadataId, NO_METADATA, type Value } from "../../model/ids.ts";
import type { Attachment } from "../../model/metadata.ts";
import { Op } from "../../model/opcodes.ts";
import { BlockId, DEBUG_RECORD_CODES, FunctionCode, getDebugOperandOrder, MetadataCode, NameCode } from "../codes.ts";
import { FIRST_ABBREVIATION } from "../stream/format.ts";
import { createAbbreviation, createArrayOps, createFixedOp, createVbrOp } from "../stream/writer.ts";
import type { RecordBuilder } from "./record-builder.ts";

const NAME_ABBREVIATION = createAbbreviation(createFixedOp(2), createVbrOp(8), ...createArrayOps(createFixedOp(8)));

/** Writes the instruction annotations of a function: names, debug locations, attachments and debug records. */
export class AnnotationWriter {
  private readonly record: RecordBuilder;
  private readonly body: Body;
  /** Function-local metadata with its indices: the values used by debug records, then their DIArgLists. */
  private readonly values = new Map<Value, number>();
  private readonly lists = new Map<readonly Value[], number>();
  /** Collected for the symbol table and attachment blocks, which follow the instructions. */
  private readonly names: [id: Instruction, name: ByteString][] = [];
  private readonly attachmentLists: (readonly Attachment[])[] = [];
  private readonly attachmentPositions: number[] = [];
  private lastLocation = NO_METADATA;

  constructor(record: RecordBuilder) {
    this.record = record;
    this.body = record.body;
    if (!record.tables.bodiesWithRecords.has(this.body)) return;
    for (const [, notes] of this.body.listNotes()) {
      if (notes.records)
        for (const { operands } of notes.records) for (const operand of operands) this.enumerateOperand(operand);
    }
  }

  writeFunctionMetadata(): void {
    const { out, tables } = this.record;
    if (this.values.size + this.lists.size === 0) return;
    out.emitBlock(BlockId.Metadata, 2, () => {
      for (const localValue of this.values.keys()) {
        const value = resolveDebugValue(tables.module, localValue);
        out.emitRecord(MetadataCode.Value, [
          tables.types.getNumber(this.body.getValueType(value)),
          this.record.getNumber(value),
        ]);
      }
      for (const list of this.lists.keys()) {
        out.emitRecord(
          MetadataCode.ArgumentList,
          list.map((value) => this.getValueNumber(value)),
        );
      }
    });
  }

  addName(id: Instruction, name: ByteString): void {
    this.names.push([id, name]);
  }

  /** Writes the records that follow the instruction at index `position`, and collects its attachments. */
  writeAnnotations(position: number, { attachments, location, records }: InstructionAnnotations): void {
    if (attachments && attachments.length > 0) {
      this.attachmentLists.push(attachments);
      this.attachmentPositions.push(position);
    }
    if (location !== undefined) this.writeLocation(location);
    if (!records) return;
    for (const { kind, operands } of records) {
      for (const index of getDebugOperandOrder(kind)) this.record.add(this.getOperandNumber(operands[index]!));
      this.record.emitRecord(DEBUG_RECORD_CODES[kind]);
    }
  }

  writeNames(): void {
    if (this.names.length === 0) return;
    const { body, record } = this;
    const { out } = record;
    out.emitBlock(BlockId.Names, 3, () => {
      out.emitAbbreviation(NAME_ABBREVIATION);
      for (const [id, name] of this.names) {
        out.emitAbbreviationId(FIRST_ABBREVIATION);
        out.emitFixed(body.op(id) === Op.Label ? NameCode.Label : NameCode.Value, 2);
        out.emitVbr(record.getNumber(id), 8);
        out.emitByteArray(name);
      }
    });
  }

  writeAttachments(): void {
    const { body, record, attachmentLists } = this;
    if (body.attachments.length + attachmentLists.length === 0) return;
    record.out.emitBlock(BlockId.Attachments, 2, () => {
      if (body.attachments.length > 0) this.emitAttachments(body.attachments);
      for (let index = 0; index < attachmentLists.length; index++) {
        record.add(this.attachmentPositions[index]!);
        this.emitAttachments(attachmentLists[index]!);
      }
    });
  }

  private emitAttachments(attachments: readonly Attachment[]): void {
    const { record } = this;
    for (const { kind, node } of attachments) {
      record.add(this.body.context.attachmentKinds.intern(kind));
      record.add(record.tables.metadata.getNumber(node));
    }
    record.emitUnabbreviated(MetadataCode.Attachment);
  }

  private writeLocation(id: MetadataId): void {
    const { record } = this;
    if (id === this.lastLocation) return record.emitRecord(FunctionCode.LocationAgain);
    const location = this.body.context.metadata.get(id);
    if (location.kind !== "debug" || location.name !== "DILocation") return;
    this.lastLocation = id;
    const [line = 0, column = 0, isImplicit = 0, ...atom] = location.scalars;
    const scopes = location.operands.map((operand) => record.tables.metadata.getNumberOrNull(operand));
    record.out.emitRecord(FunctionCode.Location, [
      line,
      column,
      ...scopes,
      isImplicit,
      ...(atom.some(Boolean) ? atom : []),
    ]);
  }

  private enumerateOperand(operand: DebugOperand): void {
    if (operand.kind === "node") return;
    if (operand.kind === "list") this.lists.getOrInsertComputed(operand.values, () => this.lists.size);
    for (const value of operand.kind === "list" ? operand.values : [operand.value]) {
      this.values.getOrInsertComputed(value, () => this.values.size);
    }
  }

  private getValueNumber(value: Value): number {
    return this.record.tables.metadata.count + this.values.get(value)!;
  }

  private getOperandNumber(operand: DebugOperand): number {
    const { metadata } = this.record.tables;
    if (operand.kind === "node") return metadata.getNumber(operand.node);
    if (operand.kind === "value") return this.getValueNumber(operand.value);
    return metadata.count + this.values.size + this.lists.get(operand.values)!;
  }
}
