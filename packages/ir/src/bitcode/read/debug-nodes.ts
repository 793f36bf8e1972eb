import {
  DEBUG_NODE_SCHEMAS,
  DEBUG_NODE_SCHEMAS_BY_CODE,
  type DebugNodeSchema,
  type DebugScalar,
} from "../../model/debug-node-schemas.ts";
import {
  createOperationExpression,
  type DebugOperation,
  findDebugOperationKind,
  OPERATION_EXPRESSION,
} from "../../model/debug-operations.ts";
import { decodeDebugRecord } from "../../model/debug-records.ts";
import type { ConstantId, MetadataId } from "../../model/ids.ts";
import { type Metadata, SKIPPED_NODE } from "../../model/metadata.ts";
import { throwMalformed } from "../errors.ts";
import type { Cursor } from "../stream/cursor.ts";
import { FieldReader } from "./field-reader.ts";
import type { ReaderState } from "./reader-state.ts";
import { VALUE } from "./type-info.ts";

/** A numbered upstream release, such as `LLVM22.1.8`. ROCm's fork reports a snapshot, such as `LLVM20.0.0git`. */
const UPSTREAM_PRODUCER = /^LLVM\d+\.[1-9]/;

function skipNode(source: ReaderState, description: string): Metadata {
  source.skipFeature(description, { affectsCode: false });
  return SKIPPED_NODE;
}

function readOperandConstant(
  { types, values, context }: ReaderState,
  fields: FieldReader,
  isType: boolean,
): ConstantId {
  const type = types.getWithTraits(VALUE, fields.next()).id;
  if (isType) return context.constants.poison(type);
  const constant = values.getConstant(fields.next());
  const isData = context.constants.getType(constant) === type && !context.constants.referencesSymbol(constant);
  return isData ? constant : throwMalformed("invalid constant in DIOpConstant");
}

/** The inverse of ModuleBitcodeWriter::writeOneDIOpToRecord in ROCm's fork. */
function readOperationExpression(source: ReaderState, cursor: Cursor): Metadata {
  const operations: DebugOperation[] = [];
  for (const fields = new FieldReader(cursor, 1); fields.remaining > 0;) {
    const code = fields.next();
    const kind = findDebugOperationKind(code);
    if (!kind) return skipNode(source, `operation ${code} of a DIExpression`);
    const constant = kind.operand && readOperandConstant(source, fields, kind.operand === "type");
    operations.push({ kind, constant, numbers: Array.from({ length: kind.numberCount }, () => fields.next() >>> 0) });
  }
  return createOperationExpression(source.context.metadata, operations);
}

/** Whether `record` has nonzero fields after those of `layout`. A later release writes 0 for an unused feature. */
function hasUnknownFields(name: string, layout: DebugNodeSchema["record"], record: readonly DebugScalar[]): boolean {
  if (name === "DIExpression" || name === "GenericDINode" || layout.at(-1)?.kind === "wide") return false;
  return record.slice(layout.length + 1).some((value) => value !== 0);
}

/** Decodes the specialized node whose record `code` the cursor has just read. */
export function readDebugNode(
  source: ReaderState,
  cursor: Cursor,
  code: number,
  reference: (numberPlusOne: number) => MetadataId,
): Metadata {
  const schema = DEBUG_NODE_SCHEMAS_BY_CODE.get(code);
  if (!schema) return skipNode(source, `metadata record ${code}`);
  const { name, rocmRecord } = schema;
  if (name === "DIExpression") {
    const header = cursor.getOptional(0) & ~1;
    if (header === DEBUG_NODE_SCHEMAS.get(OPERATION_EXPRESSION)!.header) return readOperationExpression(source, cursor);
    if (header >>> 0 > schema.header) return skipNode(source, `version ${header >>> 1} of DIExpression`);
  }
  const { constants, metadata, types } = source.context;
  const record: DebugScalar[] = [];
  for (let index = 0; index < cursor.length; index++) {
    const value = cursor.getNumber(index);
    record.push(Number.isSafeInteger(value) ? value : cursor.getBigInt(index));
  }
  const isRocmRecord =
    rocmRecord && record.length > rocmRecord.length && !UPSTREAM_PRODUCER.test(source.origin.producer);
  const layout = isRocmRecord ? rocmRecord : schema.record;
  if (hasUnknownFields(name, layout, record)) source.skipFeature(`a new field of ${name}`, { affectsCode: false });
  const size = (value: DebugScalar) =>
    metadata.constant(constants.integer(types.i64, BigInt.asIntN(64, BigInt(value))));
  return { kind: "debug", name, ...decodeDebugRecord(schema, record, { reference, size }, layout) };
}
