// Builds instruction records, following ModuleBitcodeWriter::writeInstruction.
import { type Instruction, isConstant, type Value } from "../../model/ids.ts";
import {
  Flag,
  getAlignCode,
  getAtomicOperation,
  getFailureOrdering,
  getOrdering,
  getSyncScope,
  isBinary,
  isCall,
  isCast,
  Op,
} from "../../model/opcodes.ts";
import {
  AllocaBit,
  ATOMIC_ELEMENTWISE,
  BUNDLE_METADATA,
  CallBit,
  encodeFlags,
  FunctionCode,
  getEncodedBinaryOpcode,
  INVOKE_EXPLICIT_TYPE,
} from "../codes.ts";
import type { RecordBuilder } from "./record-builder.ts";

export function writeInstruction(record: RecordBuilder, id: Instruction): void {
  const op = record.body.op(id);
  let code: number;
  if (isBinary(op) || op >= Op.Trunc || op === Op.FNeg) code = buildComputation(record, id, op);
  else if (op >= Op.Alloca) code = buildMemoryAccess(record, id, op);
  else code = isCall(op) ? buildCall(record, id, op) : buildTerminator(record, id, op);
  record.emitRecord(code);
}

/** Adds the operands from index `first`, each with its type if it is a forward reference. */
function addTypedValues(record: RecordBuilder, id: Instruction, first: number): void {
  const { body } = record;
  for (let slot = body.getOperandStart(id) + first, end = body.getOperandEnd(id); slot < end; slot++) {
    record.addValueAndType(body.operands[slot] as Value);
  }
}

function addLabels(record: RecordBuilder, id: Instruction, first: number, end = record.body.getOperandCount(id)): void {
  for (let index = first; index < end; index++) record.addAbsolute(record.body.operand(id, index));
}

/** Adds operands `first` and `first + 1`; the type of the second is implied by the first. */
function addPair(record: RecordBuilder, id: Instruction, first: number): void {
  record.addValueAndType(record.body.operand(id, first));
  record.addValue(record.body.operand(id, first + 1));
}

function buildComputation(record: RecordBuilder, id: Instruction, op: Op): number {
  const { body } = record;
  let code: number;
  if (isBinary(op)) {
    addPair(record, id, 0);
    record.add(getEncodedBinaryOpcode(op));
    code = FunctionCode.Binary;
  } else if (isCast(op)) {
    record.addValueAndType(body.operand(id, 0));
    record.addType(body.type(id));
    record.add(op - Op.Trunc);
    code = FunctionCode.Cast;
  } else if (op === Op.ICmp || op === Op.FCmp) {
    addPair(record, id, 0);
    record.add(body.detail(id));
    code = FunctionCode.Compare;
  } else if (op === Op.Phi) code = buildPhi(record, id);
  else code = buildUncommonComputation(record, id, op);
  record.addUnlessZero(encodeFlags(op, body.flags(id)));
  return code;
}

function buildPhi(record: RecordBuilder, id: Instruction): number {
  const { body } = record;
  record.addType(body.type(id));
  for (let slot = body.getOperandStart(id), end = body.getOperandEnd(id); slot < end; slot += 2) {
    const distance = record.currentValueNumber - record.getNumber(body.operands[slot] as Value);
    record.add(distance >= 0 ? distance << 1 : (-distance << 1) | 1);
    record.addAbsolute(body.operands[slot + 1] as Value);
  }
  return FunctionCode.Phi;
}

function buildUncommonComputation(record: RecordBuilder, id: Instruction, op: Op): number {
  const { body } = record;
  switch (op) {
    case Op.ExtractElement:
    case Op.Freeze:
      addTypedValues(record, id, 0);
      return op === Op.Freeze ? FunctionCode.Freeze : FunctionCode.ExtractElement;
    case Op.InsertElement:
    case Op.ShuffleVector:
      addPair(record, id, 0);
      addTypedValues(record, id, 2);
      return op === Op.InsertElement ? FunctionCode.InsertElement : FunctionCode.Shuffle;
    case Op.Select:
      addPair(record, id, 1);
      record.addValueAndType(body.operand(id, 0));
      return FunctionCode.Select;
    case Op.FNeg:
      addTypedValues(record, id, 0);
      record.add(0);
      return FunctionCode.Unary;
    case Op.ExtractValue:
    case Op.InsertValue:
      body.getOperands(id).forEach((operand, index) => {
        if (index < (op === Op.InsertValue ? 2 : 1)) record.addValueAndType(operand);
        else record.add(body.getIntegerValue(operand)!);
      });
      return op === Op.InsertValue ? FunctionCode.InsertValue : FunctionCode.ExtractValue;
    case Op.Va_Arg:
      addTypeAndValue(record, body.operand(id, 0));
      record.addType(body.type(id));
      return FunctionCode.VaArg;
    case Op.LandingPad:
      return buildLandingPad(record, id);
    default:
      record.addValue(body.operand(id, 0));
      record.add(body.getOperandCount(id) - 1);
      addTypedValues(record, id, 1);
      return op === Op.CatchPad ? FunctionCode.CatchPad : FunctionCode.CleanupPad;
  }
}

function addTypeAndValue(record: RecordBuilder, value: Value): void {
  record.addType(record.body.getValueType(value));
  record.addValue(value);
}

function buildLandingPad(record: RecordBuilder, id: Instruction): number {
  const { body } = record;
  record.addType(body.type(id));
  record.add(body.flags(id) & Flag.Cleanup ? 1 : 0);
  record.add(body.getOperandCount(id));
  for (const clause of body.getOperands(id)) {
    const isFilter = body.context.types.get(body.getValueType(clause)).kind === "array";
    record.add(Number(isFilter));
    record.addValueAndType(clause);
  }
  return FunctionCode.LandingPad;
}

function addOrdering(record: RecordBuilder, detail: number): void {
  record.add(getOrdering(detail));
  record.add(getSyncScope(detail));
}

function buildMemoryAccess(record: RecordBuilder, id: Instruction, op: Op): number {
  const { body } = record;
  const detail = body.detail(id);
  if (op === Op.GetElementPtr) {
    record.add(encodeFlags(op, body.flags(id)));
    record.addType(body.getAuxType(id));
    addTypedValues(record, id, 0);
    return FunctionCode.Gep;
  }
  if (op === Op.Alloca) return buildAlloca(record, id);
  if (op !== Op.Load && op !== Op.Store) return buildAtomic(record, id, op);
  if (op === Op.Store) record.addValueAndType(body.operand(id, 1));
  record.addValueAndType(body.operand(id, 0));
  if (op === Op.Load) record.addType(body.type(id));
  record.add(getAlignCode(detail));
  record.add(body.flags(id) & Flag.Volatile ? 1 : 0);
  if (getOrdering(detail) === 0) return op === Op.Load ? FunctionCode.Load : FunctionCode.Store;
  addOrdering(record, detail);
  return op === Op.Load ? FunctionCode.AtomicLoad : FunctionCode.AtomicStore;
}

function buildAlloca(record: RecordBuilder, id: Instruction): number {
  const { body } = record;
  const count = body.operand(id, 0);
  const alignCode = getAlignCode(body.detail(id));
  const flags = body.flags(id);
  const bits = (flags & Flag.InAlloca ? AllocaBit.InAlloca : 0) | (flags & Flag.SwiftError ? AllocaBit.SwiftError : 0);
  record.addType(body.getAuxType(id));
  record.addType(body.getValueType(count));
  record.addAbsolute(count);
  record.add((alignCode & 31) | ((alignCode >> 5) << 8) | AllocaBit.ExplicitType | bits);
  record.add(body.context.types.getAddressSpace(body.type(id))!);
  return FunctionCode.Alloca;
}

function buildAtomic(record: RecordBuilder, id: Instruction, op: Op): number {
  const { body } = record;
  const detail = body.detail(id);
  if (op === Op.Fence) {
    addOrdering(record, detail);
    return FunctionCode.Fence;
  }
  record.addValueAndType(body.operand(id, 0));
  record.addValueAndType(body.operand(id, 1));
  if (op === Op.CmpXchg) record.addValue(body.operand(id, 2));
  else record.add(getAtomicOperation(detail) | (body.flags(id) & Flag.Elementwise ? ATOMIC_ELEMENTWISE : 0));
  record.add(body.flags(id) & Flag.Volatile ? 1 : 0);
  addOrdering(record, detail);
  if (op === Op.CmpXchg) {
    record.add(getFailureOrdering(detail));
    record.add(body.flags(id) & Flag.Weak ? 1 : 0);
  }
  record.add(getAlignCode(detail));
  return op === Op.CmpXchg ? FunctionCode.CmpXchg : FunctionCode.AtomicRmw;
}

function buildTerminator(record: RecordBuilder, id: Instruction, op: Op): number {
  const { body } = record;
  const count = body.getOperandCount(id);
  switch (op) {
    case Op.Br:
      addLabels(record, id, count === 1 ? 0 : 1);
      if (count > 1) record.addValue(body.operand(id, 0));
      return FunctionCode.Br;
    case Op.Ret:
    case Op.Resume:
      addTypedValues(record, id, 0);
      return op === Op.Ret ? FunctionCode.Ret : FunctionCode.Resume;
    case Op.Switch:
    case Op.IndirectBr:
      addTypeAndValue(record, body.operand(id, 0));
      addLabels(record, id, 1);
      return op === Op.Switch ? FunctionCode.Switch : FunctionCode.IndirectBr;
    case Op.CleanupRet:
    case Op.CatchRet:
      record.addValue(body.operand(id, 0));
      addLabels(record, id, 1);
      return op === Op.CatchRet ? FunctionCode.CatchRet : FunctionCode.CleanupRet;
    case Op.CatchSwitch: {
      const firstHandler = body.flags(id) & Flag.Unwinds ? 2 : 1;
      record.addValue(body.operand(id, 0));
      record.add(count - firstHandler);
      addLabels(record, id, firstHandler);
      addLabels(record, id, 1, firstHandler);
      return FunctionCode.CatchSwitch;
    }
    default:
      return FunctionCode.Unreachable;
  }
}

/** Returns the number of the metadata that `operand` wraps, or -1. */
function getMetadataNumber({ body, tables }: RecordBuilder, operand: Value): number {
  const constant = isConstant(operand) ? body.context.constants.get(operand) : undefined;
  return constant?.kind === "metadata" ? tables.metadata.getNumber(constant.metadata) : -1;
}

function writeBundles(record: RecordBuilder, id: Instruction, firstOperand: number): void {
  let index = firstOperand;
  for (const { tag, operandCount } of record.body.getCallSite(id).bundles) {
    record.add(record.tables.bundleTags.getNumber(tag));
    for (const end = index + operandCount; index < end; index++) {
      const operand = record.body.operand(id, index);
      const metadata = getMetadataNumber(record, operand);
      if (metadata < 0) record.addValueAndType(operand);
      else {
        record.add(BUNDLE_METADATA);
        record.add(record.currentValueNumber - metadata);
      }
    }
    record.emitRecord(FunctionCode.Bundle);
  }
}

function buildCall(record: RecordBuilder, id: Instruction, op: Op): number {
  const { body } = record;
  const { types } = body.context;
  const site = body.getCallSite(id);
  const argumentCount = body.getCallArgumentCount(id);
  if (site.bundles.length > 0) writeBundles(record, id, argumentCount);
  record.add(record.tables.attributes.getNumber(site.attributes));
  if (op === Op.Call) addCallBits(record, site.callingConvention, body.flags(id));
  else {
    const isInvoke = op === Op.Invoke;
    const end = body.getOperandCount(id) - 1;
    const normal = end - site.labelCount;
    record.add(
      isInvoke ? site.callingConvention | INVOKE_EXPLICIT_TYPE : (site.callingConvention << 1) | CallBit.ExplicitType,
    );
    addLabels(record, id, normal, normal + 1);
    if (!isInvoke) record.add(site.labelCount - 1);
    addLabels(record, id, normal + 1, end);
  }
  record.addType(body.getAuxType(id));
  record.addValueAndType(body.callee(id));
  const { parameters } = types.signature(body.getAuxType(id));
  for (let index = 0; index < argumentCount; index++) {
    const argument = body.operand(id, index);
    if (index >= parameters.length) record.addValueAndType(argument);
    else if (parameters[index] === types.metadata)
      record.add(record.currentValueNumber - getMetadataNumber(record, argument));
    else if (parameters[index] === types.label) record.addAbsolute(argument);
    else record.addValue(argument);
  }
  return op === Op.Call ? FunctionCode.Call : op === Op.Invoke ? FunctionCode.Invoke : FunctionCode.CallBr;
}

function addCallBits(record: RecordBuilder, callingConvention: number, flags: number): void {
  const fastMath = encodeFlags(Op.Call, flags);
  let bits = (callingConvention << 1) | CallBit.ExplicitType;
  if (flags & (Flag.Tail | Flag.MustTail)) bits |= CallBit.Tail;
  if (flags & Flag.MustTail) bits |= CallBit.MustTail;
  if (flags & Flag.NoTail) bits |= CallBit.NoTail;
  record.add(fastMath === 0 ? bits : bits | CallBit.FastMath);
  record.addUnlessZero(fastMath);
}
