import type { Instruction } from "../../model/ids.ts";
import { Op } from "../../model/opcodes.ts";
import { BlockId, FunctionCode } from "../codes.ts";
import type { BitWriter } from "../stream/writer.ts";
import { AnnotationWriter } from "./annotations.ts";
import { writeInstruction } from "./instructions.ts";
import { FUNCTION_ID_WIDTH, RecordBuilder } from "./record-builder.ts";
import type { ValueEnumerator } from "./value-enumerator.ts";

export function writeBodies(out: BitWriter, tables: ValueEnumerator): void {
  const [first] = tables.bodies;
  if (!first) return;
  const record = new RecordBuilder(out, tables, first);
  for (const body of tables.bodies) {
    record.startBody(body);
    writeBody(record);
  }
}

function writeBody(record: RecordBuilder): void {
  const { out } = record;
  const annotationWriter = new AnnotationWriter(record);
  out.emitBlock(BlockId.Function, FUNCTION_ID_WIDTH, () => {
    out.emitRecord(FunctionCode.BlockCount, [record.blockCount]);
    annotationWriter.writeFunctionMetadata();
    writeInstructions(record, annotationWriter);
    annotationWriter.writeNames();
    annotationWriter.writeAttachments();
  });
}

function writeInstructions(record: RecordBuilder, annotationWriter: AnnotationWriter): void {
  const { body } = record;
  const voidType = body.context.types.void;
  for (let id = 0 as Instruction, position = 0; id < body.size; id++) {
    const annotations = body.notes.get(id);
    if (annotations?.name && body.type(id) !== voidType) annotationWriter.addName(id, annotations.name);
    if (body.op(id) <= Op.Label) continue;
    writeInstruction(record, id);
    record.currentValueNumber += Number(body.type(id) !== voidType);
    if (annotations) annotationWriter.writeAnnotations(position, annotations);
    position++;
  }
}
