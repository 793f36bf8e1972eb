// One function per instruction record, following BitcodeReader::parseFunctionBody. Calls are in calls.ts.
import { isConstant } from "../../model/ids.ts";
import { ATOMIC_OPERATIONS, Flag, Op, ORDERINGS, packMemoryDetail } from "../../model/opcodes.ts";
import { AllocaBit, ATOMIC_ELEMENTWISE, MAX_ALIGN_CODE } from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import type { BodyBuilder } from "./body-builder.ts";
import {
  decodeBinaryOpcode,
  decodeCastOpcode,
  decodeCompareOpcode,
  getGepResultType,
  getShuffleResultType,
  getStructFieldIndex,
} from "./operations.ts";
import { ARRAY, FLOAT, INTEGER, POINTER, SIZED, STRUCT, type TypeInfo, VALUE, VECTOR } from "./type-info.ts";

export function checkOperands(isValid: boolean): void {
  if (!isValid) throwMalformed("invalid instruction operands");
}

export function readBinary(body: BodyBuilder): void {
  const type = body.readValueTypePair();
  body.readValue(type);
  const op = decodeBinaryOpcode(body.readField(), type);
  body.emitInstruction(op, body.readFlags(op), type, 0, 0);
}

export function readUnary(body: BodyBuilder): void {
  const type = body.readValueTypePair();
  checkOperands(body.readField() === 0 && type.hasTrait(FLOAT));
  body.emitInstruction(Op.FNeg, body.readFlags(Op.FNeg), type, 0, 0);
}

export function readFreeze(body: BodyBuilder): void {
  body.emitInstruction(Op.Freeze, 0, body.readValueTypePair(), 0, 0);
}

export function readCast(body: BodyBuilder): void {
  const from = body.readValueTypePair();
  const to = body.readType(VALUE);
  const op = decodeCastOpcode(body.readField(), from, to);
  body.emitInstruction(op, body.readFlags(op), to, 0, 0);
}

export function readCompare(body: BodyBuilder): void {
  const type = body.readValueTypePair();
  body.readValue(type);
  const predicate = body.readField();
  const op = decodeCompareOpcode(predicate, type);
  body.emitInstruction(op, body.readFlags(op), body.types.getCmpResultType(type), 0, predicate);
}

export function readSelect(body: BodyBuilder): void {
  const type = body.readValueTypePair();
  body.readValue(type);
  const condition = body.readValueTypePair();
  checkOperands(condition === body.types.i1 || condition === body.types.getCmpResultType(type));
  body.rotateOperands(2);
  body.emitInstruction(Op.Select, body.readFlags(Op.Select), type, 0, 0);
}

export function readPhi(body: BodyBuilder): void {
  const type = body.readType(VALUE);
  while (body.remaining >= 2) {
    const rotated = body.readField();
    body.addValueOperand(body.values.count + (rotated & 1 ? rotated >>> 1 : -(rotated >>> 1)), type);
    body.readLabel();
  }
  body.emitInstruction(Op.Phi, body.readFlags(Op.Phi), type, 0, 0);
}

export function readGep(body: BodyBuilder): void {
  const flags = body.readFlags(Op.GetElementPtr);
  const sourceElementType = body.readType(SIZED);
  let result = body.readValueTypePair();
  checkOperands(result.hasTrait(POINTER));
  for (let indexedType: TypeInfo | undefined; body.remaining > 0;) {
    result = getGepResultType(body.types, result, body.readValueTypePair());
    if (!indexedType) indexedType = sourceElementType;
    else
      indexedType = indexedType.getMemberType(
        indexedType.hasTrait(STRUCT) ? getStructFieldIndex(body.source.context.constants, body.getLastValue()) : 0,
      );
  }
  body.emitInstruction(Op.GetElementPtr, flags, result, sourceElementType.id, 0);
}

export function readExtractElement(body: BodyBuilder): void {
  const vector = body.readValueTypePair();
  checkOperands(body.readValueTypePair().isScalar(INTEGER) && vector.hasTrait(VECTOR));
  body.emitInstruction(Op.ExtractElement, 0, vector.inner, 0, 0);
}

export function readInsertElement(body: BodyBuilder): void {
  const vector = body.readValueTypePair();
  body.readValue(vector.inner);
  checkOperands(body.readValueTypePair().isScalar(INTEGER) && vector.hasTrait(VECTOR));
  body.emitInstruction(Op.InsertElement, 0, vector, 0, 0);
}

export function readShuffle(body: BodyBuilder): void {
  const vector = body.readValueTypePair();
  body.readValue(vector);
  const type = getShuffleResultType(body.types, vector, body.readValueTypePair());
  checkOperands(isConstant(body.getLastValue()));
  body.emitInstruction(Op.ShuffleVector, 0, type, 0, 0);
}

/** Adds the remaining record operands as indices into `aggregate` and returns the indexed type. */
function readIndices(body: BodyBuilder, aggregate: TypeInfo): TypeInfo {
  let indexedType = aggregate;
  do {
    const index = body.readField();
    checkOperands(indexedType.hasTrait(STRUCT) || (indexedType.hasTrait(ARRAY) && index >>> 0 < indexedType.length));
    indexedType = indexedType.getMemberType(index);
    body.add(body.addConstantReference(body.source.context.constants.i32(index)));
  } while (body.remaining > 0);
  return indexedType;
}

export function readExtractValue(body: BodyBuilder): void {
  body.emitInstruction(Op.ExtractValue, 0, readIndices(body, body.readValueTypePair()), 0, 0);
}

export function readInsertValue(body: BodyBuilder): void {
  const aggregate = body.readValueTypePair();
  checkOperands(body.readValueTypePair() === readIndices(body, aggregate));
  body.emitInstruction(Op.InsertValue, 0, aggregate, 0, 0);
}

export function readVaArg(body: BodyBuilder): void {
  body.readValue(body.readType(POINTER));
  body.emitInstruction(Op.Va_Arg, 0, body.readType(VALUE), 0, 0);
}

function checkAlignCode(code: number): number {
  return code >= 1 && code <= MAX_ALIGN_CODE ? code : throwMalformed(`invalid alignment code ${code}`);
}

function readOrdering(body: BodyBuilder): number {
  const ordering = body.readField();
  return ordering >= 1 && ordering < ORDERINGS.length
    ? ordering
    : throwMalformed(`invalid atomic ordering ${ordering}`);
}

function readScope(body: BodyBuilder): number {
  return body.source.syncScopes[body.readField()] ?? throwMalformed("invalid sync scope ID");
}

function readVolatile(body: BodyBuilder): number {
  return body.readField() === 0 ? 0 : Flag.Volatile;
}

function readPointer(body: BodyBuilder): void {
  checkOperands(body.readValueTypePair().isScalar(POINTER));
}

/** Reads the trailing fields common to load and store records and emits the instruction. */
function emitAccess(body: BodyBuilder, op: Op, type: TypeInfo, isAtomic: boolean): void {
  const alignCode = checkAlignCode(body.readField());
  const flags = readVolatile(body);
  body.emitInstruction(
    op,
    flags,
    type,
    0,
    isAtomic ? packMemoryDetail(alignCode, readOrdering(body), readScope(body)) : alignCode,
  );
}

export function readLoad(body: BodyBuilder, isAtomic: boolean): void {
  readPointer(body);
  emitAccess(body, Op.Load, body.readType(SIZED), isAtomic);
}

export function readStore(body: BodyBuilder, isAtomic: boolean): void {
  readPointer(body);
  checkOperands(body.readValueTypePair().hasTrait(SIZED));
  body.rotateOperands(1);
  emitAccess(body, Op.Store, body.types.void, isAtomic);
}

export function readAlloca(body: BodyBuilder): void {
  const allocated = body.readType(SIZED);
  const countType = body.readType(INTEGER);
  body.addValueOperand(body.readField(), countType);
  const bits = body.readField();
  if ((bits & AllocaBit.ExplicitType) === 0) throwUnsupported("an alloca does not state its type");
  const flags = (bits & AllocaBit.InAlloca ? Flag.InAlloca : 0) | (bits & AllocaBit.SwiftError ? Flag.SwiftError : 0);
  const alignCode = checkAlignCode((bits & 31) | ((bits >> 8) << 5));
  const type = body.types.getPointerType(body.remaining > 0 ? body.readField() : body.source.allocaAddressSpace);
  body.emitInstruction(Op.Alloca, flags, type, allocated.id, alignCode);
}

export function readFence(body: BodyBuilder): void {
  body.emitInstruction(Op.Fence, 0, body.types.void, 0, packMemoryDetail(0, readOrdering(body), readScope(body)));
}

export function readCmpXchg(body: BodyBuilder): void {
  readPointer(body);
  const type = body.readValueTypePair();
  checkOperands(type.hasTrait(INTEGER | POINTER));
  body.readValue(type);
  const volatile = readVolatile(body);
  const ordering = readOrdering(body);
  const scope = readScope(body);
  const failureOrdering = readOrdering(body);
  const flags = volatile | (body.readField() === 0 ? 0 : Flag.Weak);
  const detail = packMemoryDetail(checkAlignCode(body.readField()), ordering, scope, failureOrdering);
  const { table } = body.types;
  body.emitInstruction(Op.CmpXchg, flags, body.types.get(table.struct([type.id, table.i1])), 0, detail);
}

export function readAtomicRmw(body: BodyBuilder): void {
  readPointer(body);
  const type = body.readValueTypePair();
  checkOperands(type.hasTrait(INTEGER | FLOAT | POINTER));
  const bits = body.readField();
  let operation = bits & ~ATOMIC_ELEMENTWISE;
  if (operation >>> 0 >= ATOMIC_OPERATIONS.length) {
    body.source.skipFeature(`atomic operation ${operation}`);
    operation = ATOMIC_OPERATIONS.indexOf("xchg");
  }
  const flags = readVolatile(body) | (bits & ATOMIC_ELEMENTWISE ? Flag.Elementwise : 0);
  const ordering = readOrdering(body);
  const scope = readScope(body);
  body.emitInstruction(
    Op.AtomicRmw,
    flags,
    type,
    0,
    packMemoryDetail(checkAlignCode(body.readField()), ordering, scope, 0, operation),
  );
}

export function emitVoid(body: BodyBuilder, op: Op): void {
  body.emitInstruction(op, 0, body.types.void, 0, 0);
}

export function readRet(body: BodyBuilder, result: TypeInfo): void {
  checkOperands(result === (body.remaining > 0 ? body.readValueTypePair() : body.types.void));
  emitVoid(body, Op.Ret);
}

export function readBr(body: BodyBuilder): void {
  body.readBranchTarget();
  if (body.remaining > 0) {
    body.readBranchTarget();
    body.readValue(body.types.i1);
    body.rotateOperands(2);
  }
  emitVoid(body, Op.Br);
}

export function readSwitch(body: BodyBuilder): void {
  const type = body.readType(INTEGER);
  body.readValue(type);
  body.readBranchTarget();
  while (body.remaining > 0) {
    body.addValueOperand(body.readField(), type);
    const value = body.getLastValue();
    checkOperands(isConstant(value) && body.source.context.constants.get(value).kind === "integer");
    body.readBranchTarget();
  }
  emitVoid(body, Op.Switch);
}

export function readIndirectBr(body: BodyBuilder): void {
  body.readValue(body.readType(POINTER));
  while (body.remaining > 0) body.readBranchTarget();
  emitVoid(body, Op.IndirectBr);
}

export function readResume(body: BodyBuilder): void {
  body.readValueTypePair();
  emitVoid(body, Op.Resume);
}

export function readLandingPad(body: BodyBuilder): void {
  const type = body.readType(VALUE);
  const flags = body.readField() === 0 ? 0 : Flag.Cleanup;
  for (let clauses = body.readField(); clauses > 0; clauses--) {
    body.readField();
    body.readValueTypePair();
  }
  body.emitInstruction(Op.LandingPad, flags, type, 0, 0);
}

function readPad(body: BodyBuilder): TypeInfo {
  const token = body.types.intern({ kind: "token" });
  body.readValue(token);
  return token;
}

export function readPadReturn(body: BodyBuilder, op: Op): void {
  readPad(body);
  if (op === Op.CatchRet || body.remaining > 0) body.readBranchTarget();
  emitVoid(body, op);
}

export function readFuncletPad(body: BodyBuilder, op: Op): void {
  const token = readPad(body);
  for (let count = body.readField(); count > 0; count--) body.readValueTypePair();
  body.emitInstruction(op, 0, token, 0, 0);
}

export function readCatchSwitch(body: BodyBuilder): void {
  const token = readPad(body);
  const handlerCount = body.readField() >>> 0;
  for (let handler = 0; handler < handlerCount; handler++) body.readBranchTarget();
  const hasUnwindDest = body.remaining > 0;
  if (hasUnwindDest) {
    body.readBranchTarget();
    body.rotateOperands(handlerCount);
  }
  body.emitInstruction(Op.CatchSwitch, hasUnwindDest ? Flag.Unwinds : 0, token, 0, 0);
}
