import type { ConstantId } from "../../model/ids.ts";
import { MAX_NESTING_DEPTH } from "../../support/limits.ts";
import { ConstantCode } from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import { type Block, type Cursor, END } from "../stream/cursor.ts";
import { type CompoundConstant, readCompound } from "./compound-constants.ts";
import { FieldReader, readWideInteger } from "./field-reader.ts";
import type { ReaderState, ValueList } from "./reader-state.ts";
import { ARRAY, FLOAT, FUNCTION, INTEGER, POINTER, type TypeInfo, VALUE, VECTOR } from "./type-info.ts";

/** Placeholder for a constant with unresolved operands. No constant has this ID. */
const PENDING = 0 as ConstantId;

/** Appends the constants of `block` to the value list. */
export function readConstants(source: ReaderState, block: Block): void {
  const { types, values } = source;
  const cursor = source.openBlock(block);
  let compounds: Map<number, CompoundConstant> | undefined;
  let type = types.get(types.table.i32);
  for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
    if (code === ConstantCode.SetType) {
      type = types.getWithTraits(VALUE, cursor.at(0));
      continue;
    }
    let id = readSimpleConstant(source, cursor, code, type);
    if (id === PENDING) {
      const compound = readCompound(source, cursor, code, type);
      if (hasResolvedOperands(values, compound)) id = buildCompound(source, compound);
      else (compounds ??= new Map()).set(values.count, compound);
    }
    values.add(id, type);
  }
  if (compounds) buildCompounds(source, compounds);
}

function hasResolvedOperands({ ids, count }: ValueList, { operands }: CompoundConstant): boolean {
  return operands.every((operand) => operand >>> 0 < count && ids[operand]! < 0);
}

function buildCompound({ values, context }: ReaderState, compound: CompoundConstant): ConstantId {
  const ids = compound.operands.map((operand) => values.ids[operand] as ConstantId);
  const operandTypes = compound.operands.map((operand) => values.types[operand]!);
  const id = compound.build(ids, operandTypes);
  if (context.constants.depth(id) <= MAX_NESTING_DEPTH) return id;
  return throwUnsupported(`constant nesting depth exceeds ${MAX_NESTING_DEPTH}`);
}

/** Builds the `compounds` with forward references in depth-first post-order, so operands precede their users. */
function buildCompounds(source: ReaderState, compounds: ReadonlyMap<number, CompoundConstant>): void {
  const { values } = source;
  const isPending = (number: number): boolean => compounds.has(number) && values.ids[number] === PENDING;
  const visited = new Set<number>();
  const stack = [...compounds.keys()].reverse();
  for (let number = stack.at(-1); number !== undefined; number = stack.at(-1)) {
    const compound = compounds.get(number)!;
    if (!visited.has(number)) {
      visited.add(number);
      for (const operand of compound.operands) {
        if (operand >>> 0 >= values.count) throwMalformed(`invalid constant operand ${operand}`);
        if (!isPending(operand)) continue;
        if (visited.has(operand)) throwMalformed(`constant ${operand} references itself`);
        stack.push(operand);
      }
      continue;
    }
    stack.pop();
    if (!isPending(number)) continue;
    if (!hasResolvedOperands(values, compound)) throwMalformed(`constant ${number} has a non-constant operand`);
    values.ids[number] = buildCompound(source, compound);
  }
}

/** Returns the constant if it has no operands, otherwise PENDING. */
function readSimpleConstant(source: ReaderState, cursor: Cursor, code: number, type: TypeInfo): ConstantId {
  const { constants } = source.context;
  switch (code) {
    case ConstantCode.Integer:
    case ConstantCode.WideInteger:
    case ConstantCode.Byte:
    case ConstantCode.WideByte:
      if (!type.hasTrait(INTEGER)) break;
      return splatIfVector(source, type, constants.integer(type.inner.id, readInteger(cursor, type.bits)));
    case ConstantCode.Null:
      return constants.zero(type.id);
    case ConstantCode.Undef:
      return constants.intern({ kind: "undef", type: type.id });
    case ConstantCode.Poison:
      return constants.poison(type.id);
    case ConstantCode.Float:
      if (!type.hasTrait(FLOAT)) break;
      return splatIfVector(source, type, readFloat(source, cursor, 0, type.inner));
    case ConstantCode.String:
    case ConstantCode.CString:
    case ConstantCode.Data:
      if (!type.hasTrait(ARRAY | VECTOR) || cursor.length + (code === ConstantCode.CString ? 1 : 0) !== type.length)
        break;
      return readData(source, cursor, type);
    case ConstantCode.Asm:
      if (!type.isScalar(POINTER)) break;
      return readAsm(source, new FieldReader(cursor), type);
    default:
      return PENDING;
  }
  return throwMalformed(`constant record ${code} is invalid for its type`);
}

/** Returns a splat of `element` if `type` is a vector, otherwise `element`. */
function splatIfVector({ context }: ReaderState, type: TypeInfo, element: ConstantId): ConstantId {
  if (!type.hasTrait(VECTOR)) return element;
  const vector = context.types.get(type.id);
  if (vector.kind === "vector" && vector.scalable) throwUnsupported("splat constant of scalable vector type");
  return context.constants.aggregate(type.id, Array<ConstantId>(type.length).fill(element));
}

function signExtend(value: number, bits: number): number {
  return bits >= 32 ? value : (value << (32 - bits)) >> (32 - bits);
}

function readInteger(cursor: Cursor, bits: number): number | bigint {
  const rotated = cursor.at(0);
  if (cursor.isWide || cursor.length > 1 || bits > 64 || rotated === 1)
    return readWideInteger(cursor, 0, cursor.length, bits);
  return signExtend(rotated & 1 ? -(rotated >>> 1) : rotated >>> 1, bits);
}

function readFloat({ context }: ReaderState, cursor: Cursor, index: number, type: TypeInfo): ConstantId {
  const low = cursor.at(index) >>> 0;
  const high = cursor.getHighWord(index) >>> 0;
  let words: number[];
  if (type.bits <= 32) words = [type.bits === 16 ? low & 0xffff : low];
  else if (type.bits === 64) words = [low, high];
  else if (type.bits === 128) words = [low, high, cursor.at(index + 1) >>> 0, cursor.getHighWord(index + 1) >>> 0];
  // An x86_fp80 is encoded as its high 64 bits, then its low 16 bits.
  else
    words = [((low << 16) | (cursor.at(index + 1) & 0xffff)) >>> 0, ((high << 16) | (low >>> 16)) >>> 0, high >>> 16];
  return context.constants.intern({ kind: "float", type: type.id, words });
}

function readLane(source: ReaderState, cursor: Cursor, index: number, element: TypeInfo): ConstantId {
  if (element.hasTrait(FLOAT)) return readFloat(source, cursor, index, element);
  const { id, bits } = element;
  const value = bits === 64 ? BigInt.asIntN(64, cursor.getBigInt(index)) : signExtend(cursor.at(index), bits);
  return source.context.constants.integer(id, value);
}

function readData(source: ReaderState, cursor: Cursor, type: TypeInfo): ConstantId {
  const { constants } = source.context;
  const element = type.inner;
  const { bits } = element;
  if (!element.isScalar(INTEGER | FLOAT) || (bits !== 8 && bits !== 16 && bits !== 32 && bits !== 64)) {
    throwMalformed("invalid element type in data constant: expected an 8-, 16-, 32- or 64-bit integer or float");
  }
  if (type.hasTrait(VECTOR)) {
    const lanes: ConstantId[] = [];
    for (let index = 0; index < type.length; index++) lanes.push(readLane(source, cursor, index, element));
    return constants.aggregate(type.id, lanes);
  }
  const bytes = new Uint8Array((type.length * bits) / 8);
  const low = cursor.operands.subarray(0, cursor.length);
  if (bits === 8) bytes.set(low);
  else if (bits === 16) new Uint16Array(bytes.buffer).set(low);
  else if (bits === 32) new Int32Array(bytes.buffer).set(low);
  else {
    const halves = new Int32Array(bytes.buffer);
    for (let index = 0; index < low.length; index++) {
      halves[2 * index] = low[index]!;
      halves[2 * index + 1] = cursor.getHighWord(index);
    }
  }
  return constants.intern({ kind: "data", type: type.id, bytes });
}

function readAsm({ context, types }: ReaderState, fields: FieldReader, type: TypeInfo): ConstantId {
  const functionType = types.getWithTraits(FUNCTION, fields.next()).id;
  const flags = fields.next() & 15;
  const text = fields.readCountedString();
  const constraints = fields.readCountedString();
  return context.constants.intern({ kind: "asm", type: type.id, functionType, text, constraints, flags });
}
