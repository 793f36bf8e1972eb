/** Converts between specialized metadata nodes and their bitcode records, using debug-node-schemas.ts. */
import { type DebugField, type DebugNodeSchema, type DebugScalar, toDebugScalar } from "./debug-node-schemas.ts";
import { type MetadataId, NO_METADATA } from "./ids.ts";

export interface DebugNodeParts<Operand> {
  readonly distinct: boolean;
  readonly operands: readonly Operand[];
  readonly scalars: readonly DebugScalar[];
}

export interface RecordOperands<Operand> {
  /** Resolves a record's metadata reference, which is the index plus 1; 0 is null. */
  readonly reference: (positionPlusOne: number) => Operand;
  /** Wraps an i64 constant as metadata. Records before LLVM 21 store sizes as numbers. */
  readonly size: (value: DebugScalar) => Operand;
}

export interface OperandEncoders {
  /** Returns an operand's index plus 1, or 0 for null. */
  readonly reference: (operand: MetadataId) => number;
  /** Returns the value of a size that is a constant, or 0 for null. */
  readonly getSize: (operand: MetadataId) => DebugScalar | undefined;
}

/** Marks a compile unit's language as a DW_LNAME_ value. */
const VERSIONED_LANGUAGE = 1n << 63n;

/**
 * `record` holds unsigned 64-bit values without the record code, in the order of `layout`. Fields that an older release omits get their
 * `fallback`.
 */
export function decodeDebugRecord<Operand>(
  schema: DebugNodeSchema,
  record: readonly DebugScalar[],
  { reference, size }: RecordOperands<Operand>,
  layout: DebugNodeSchema["record"],
): DebugNodeParts<Operand> {
  const header = Number(record[0] ?? 0);
  const distinct = (header & 1) !== 0;
  if (schema.name === "DIExpression") return { distinct, operands: [], scalars: record.slice(1) };
  const operands = Array<Operand>(schema.operandCount).fill(reference(0));
  const scalars: DebugScalar[] = schema.fallbackScalars.slice();
  if (schema.headerField) scalars[schema.headerField.slot] = (header >> 1) & 1;
  let position = 1;
  for (const field of layout) {
    const value = record[position++];
    if (value === undefined) break;
    if (!field) continue;
    if (field.kind === "wide") position = decodeWide(schema, field, record, position - 1, scalars);
    else if (!field.isOperand) decodeScalar(field, value, scalars);
    else if (field.kind === "size" && (header & schema.sizeBit) === 0) operands[field.slot] = size(value);
    else operands[field.slot] = reference(Number(value) + (isNeverNull(schema, field) ? 1 : 0));
  }
  if (schema.name === "GenericDINode")
    for (const value of record.slice(position)) operands.push(reference(Number(value)));
  return { distinct, operands, scalars };
}

function isNeverNull(schema: DebugNodeSchema, field: DebugField): boolean {
  return schema.name === "DILocation" && field.slot === 0;
}

function decodeScalar(field: DebugField, value: DebugScalar, scalars: DebugScalar[]): void {
  if (field.kind === "signed") scalars[field.slot] = toDebugScalar(BigInt.asIntN(64, BigInt(value)));
  else if (field.kind === "boolean") scalars[field.slot] = value === 0 ? 0 : 1;
  else if (field.name === "dwarfAddressSpace") scalars[field.slot] = Number(value) - 1;
  else if (field.name === "language" && value >= VERSIONED_LANGUAGE) {
    scalars[field.slot + 1] = toDebugScalar(BigInt(value) - VERSIONED_LANGUAGE);
  } else scalars[field.slot] = value;
}

/** An enumerator's bit width is `record[1]`; any other wide integer is prefixed with its word count and bit width. */
function decodeWide(
  schema: DebugNodeSchema,
  field: DebugField,
  record: readonly DebugScalar[],
  position: number,
  scalars: DebugScalar[],
): number {
  const isEnumerator = schema.name === "DIEnumerator";
  const counts = Number(record[isEnumerator ? 1 : position]);
  const start = isEnumerator ? position : position + 1;
  const end = isEnumerator ? record.length : start + Math.floor(counts / 2 ** 32);
  const words = record.slice(start, end).map((value) => unrotateSign(BigInt(value)).toString(16).padStart(16, "0"));
  scalars[field.slot] = counts % 2 ** 32;
  scalars[field.slot + 1] = toDebugScalar(BigInt(`0x0${words.reverse().join("")}`));
  return end;
}

function unrotateSign(value: bigint): bigint {
  if ((value & 1n) === 0n) return value >> 1n;
  return value === 1n ? 1n << 63n : BigInt.asUintN(64, -(value >> 1n));
}

function rotateSign(word: bigint): DebugScalar {
  const signed = BigInt.asIntN(64, word);
  return toDebugScalar(BigInt.asUintN(64, signed >= 0n ? signed << 1n : (-signed << 1n) | 1n));
}

/** Whether `node` has a value other than the default in `field`. */
function isFieldUsed(field: DebugField, { operands, scalars }: DebugNodeParts<MetadataId>): boolean {
  return field.isOperand ? operands[field.slot] !== NO_METADATA : scalars[field.slot] !== field.fallback;
}

/** Returns the shortest record for `node`, which the most releases read. */
export function encodeDebugRecord(
  schema: DebugNodeSchema,
  node: DebugNodeParts<MetadataId>,
  { reference, getSize }: OperandEncoders,
): DebugScalar[] {
  const { operands, scalars } = node;
  const headerFlag = schema.headerField ? Number(scalars[schema.headerField.slot]) << 1 : 0;
  // Every release, and ROCm's fork, reads sizes that are numbers.
  const hasNumericSizes = schema.fields.every(
    ({ kind, slot }) => kind !== "size" || getSize(operands[slot]!) !== undefined,
  );
  const record: DebugScalar[] = [
    (schema.header & ~(hasNumericSizes ? schema.sizeBit : 0)) | headerFlag | Number(node.distinct),
  ];
  if (schema.name === "DIExpression") return record.concat(scalars);
  const usedFieldCount = schema.record.findLastIndex((field) => field && isFieldUsed(field, node)) + 1;
  const hasMemorySpace = schema.rocmRecord && isFieldUsed(schema.fieldsByName.get("memorySpace")!, node);
  const layout = hasMemorySpace
    ? schema.rocmRecord
    : schema.record.slice(0, Math.max(usedFieldCount, schema.requiredFieldCount));
  for (const field of layout) {
    if (!field) record.push(0);
    else if (field.kind === "size" && hasNumericSizes) record.push(getSize(operands[field.slot]!)!);
    else if (field.isOperand) record.push(reference(operands[field.slot]!) - (isNeverNull(schema, field) ? 1 : 0));
    else if (field.kind === "wide") encodeWide(schema, field, scalars, record);
    else record.push(encodeScalar(field, scalars));
  }
  if (schema.name === "GenericDINode") for (const operand of operands.slice(1)) record.push(reference(operand));
  if (schema.name === "DIFile" && record.at(-1) === 0) record.pop();
  return record;
}

function encodeScalar(field: DebugField, scalars: readonly DebugScalar[]): DebugScalar {
  const value = scalars[field.slot]!;
  if (field.name === "dwarfAddressSpace") return Number(value) + 1;
  if (field.name === "language" && scalars[field.slot + 1])
    return VERSIONED_LANGUAGE | BigInt(scalars[field.slot + 1]!);
  return value < 0 ? BigInt.asUintN(64, BigInt(value)) : value;
}

function encodeWide(
  schema: DebugNodeSchema,
  field: DebugField,
  scalars: readonly DebugScalar[],
  record: DebugScalar[],
): void {
  const width = Number(scalars[field.slot]);
  const digits = scalars[field.slot + 1]!.toString(16);
  const wordCount = Math.ceil(digits.length / 16);
  if (schema.name === "DIEnumerator") record[1] = width;
  else record.push(wordCount * 2 ** 32 + width);
  for (let end = digits.length; end > 0; end -= 16) {
    record.push(rotateSign(BigInt(`0x${digits.slice(Math.max(0, end - 16), end)}`)));
  }
}
