// Constant addresses, and constant folding of loads from them.
import {
  type ConstantId,
  Flag,
  getConstantOperands,
  getElement,
  type GlobalVariable,
  isInterposable,
  type Module,
  Op,
  type SymbolId,
  type TypeId,
} from "@lto-sim/ir";
import { getConstantBits, getIntegerValue, makeConstantFromBits } from "./constant-arithmetic.ts";

export interface ConstantAddress {
  readonly symbol: SymbolId;
  readonly offset: number;
}

/** Returns the byte offset of a GEP over type `source`, if all `indices` are integers. */
export function computeIndexedOffset(
  module: Module,
  source: TypeId,
  indices: readonly ConstantId[],
): number | undefined {
  const { context, layout } = module;
  let offset = 0;
  let type = source;
  for (const [position, id] of indices.entries()) {
    const index = Number(getIntegerValue(context, id));
    if (!Number.isSafeInteger(index)) return undefined;
    const isField = position > 0 && context.types.get(type).kind === "struct";
    const member = position === 0 ? type : context.types.member(type, index);
    if (member === undefined) return undefined;
    offset += isField ? getElement(layout.getFieldOffsets(type), index) : index * layout.getAllocSize(member);
    type = member;
  }
  return offset;
}

/** Resolves `pointer` to a global and a byte offset, looking through pointer casts and constant GEPs. */
export function getConstantAddress(module: Module, pointer: ConstantId): ConstantAddress | undefined {
  const { constants } = module.context;
  let offset = 0;
  let constant = constants.get(pointer);
  while (constant.kind === "expression") {
    if (constant.op === Op.GetElementPtr) {
      const step = computeIndexedOffset(module, constant.auxType, constant.operands.slice(1));
      if (step === undefined) return undefined;
      offset += step;
    } else if (constant.op !== Op.AddrSpaceCast && constant.op !== Op.BitCast) return undefined;
    constant = constants.get(getElement(constant.operands, 0));
  }
  return constant.kind === "global" ? { symbol: constant.symbol, offset } : undefined;
}

/** Returns the canonical constant of pointer type `type` for an address, so that equal addresses have equal ids. */
export function makeAddress(module: Module, { symbol, offset }: ConstantAddress, type: TypeId): ConstantId | undefined {
  const { constants, types } = module.context;
  const global = module.get(symbol);
  if (!global || types.get(type).kind !== "pointer") return undefined;
  return constants.cast(Op.AddrSpaceCast, makeByteGep(module, module.getAddress(global), offset), type);
}

function makeByteGep(
  { context: { constants, types }, layout }: Module,
  pointer: ConstantId,
  offset: number,
): ConstantId {
  if (offset === 0) return pointer;
  const { type } = constants.get(pointer);
  const index = constants.integer(types.integer(layout.getIndexBits(types.getAddressSpace(type) ?? 0)), offset);
  return constants.intern({
    kind: "expression",
    type,
    op: Op.GetElementPtr,
    flags: Flag.InBounds | Flag.NoSignedWrap,
    auxType: types.i8,
    detail: 0,
    operands: [pointer, index],
  });
}

/**
 * SymbolicallyEvaluateGEP. Merges nested offsets but not across a cast, which can later block store-to-load forwarding.
 */
export function addOffset(module: Module, base: ConstantId, offset: number): ConstantId | undefined {
  const { constants } = module.context;
  let root = base;
  for (
    let step = constants.get(root);
    step.kind === "expression" && step.op === Op.GetElementPtr;
    step = constants.get(root)
  )
    root = getElement(step.operands, 0);
  const [from, to] = [getConstantAddress(module, root), getConstantAddress(module, base)];
  return from && to && makeByteGep(module, root, to.offset - from.offset + offset);
}

/** Returns the initializer of `variable` if GlobalVariable::hasDefinitiveInitializer holds. */
export function getDefinitiveInitializer(variable: GlobalVariable): ConstantId | undefined {
  return isInterposable(variable) || variable.externallyInitialized ? undefined : variable.initializer;
}

/** ConstantFoldLoadFromUniformValue: folds a load at any offset if `value` is zero, undef or poison. */
export function foldLoadFromUniformValue(module: Module, value: ConstantId, type: TypeId): ConstantId | undefined {
  const { constants } = module.context;
  const { kind } = constants.get(value);
  if (kind === "undef" || kind === "poison") return constants.intern({ kind, type });
  return kind === "null" || getConstantBits(module.context, value) === 0n ? constants.zero(type) : undefined;
}

/** foldPatternedLoads: returns the element of `table` if all elements are equal and have type `type`. */
export function foldPatternedLoad(
  { context: { constants } }: Module,
  table: ConstantId,
  type: TypeId,
): ConstantId | undefined {
  const elements = getConstantOperands(constants.get(table));
  const [first] = elements;
  return first !== undefined && constants.get(first).type === type && elements.every((other) => other === first)
    ? first
    : undefined;
}

/** ConstantFoldLoadFromConst. A load that spans several elements of an aggregate is not folded. */
export function foldLoadFromConstant(
  module: Module,
  initializer: ConstantId,
  offset: number,
  type: TypeId,
): ConstantId | undefined {
  const { context, layout } = module;
  const constant = context.constants.get(initializer);
  if (offset === 0 && constant.type === type) return initializer;
  const size = layout.getStoreSize(type);
  if (offset < 0 || offset + size > layout.getAllocSize(constant.type)) return undefined;
  if (constant.kind === "data") {
    const bits = constant.bytes
      .subarray(offset, offset + size)
      .reduceRight((high, byte) => (high << 8n) | BigInt(byte), 0n);
    return makeConstantFromBits(context, type, bits);
  }
  if (constant.kind === "aggregate") {
    const [index, start] = findMemberAtOffset(module, constant.type, offset);
    const member = constant.operands[index];
    return member === undefined ? undefined : foldLoadFromConstant(module, member, offset - start, type);
  }
  const bits = getConstantBits(context, initializer);
  if (bits === undefined) return foldLoadFromUniformValue(module, initializer, type);
  return makeConstantFromBits(context, type, BigInt.asUintN(8 * size, bits >> BigInt(8 * offset)));
}

/** Returns the index and the start offset of the member of `aggregate` that contains byte `offset`. */
function findMemberAtOffset({ context, layout }: Module, aggregate: TypeId, offset: number): [number, number] {
  if (context.types.get(aggregate).kind === "struct") {
    const offsets = layout.getFieldOffsets(aggregate);
    const index = offsets.findLastIndex((start) => start <= offset);
    return [index, offsets[index] ?? 0];
  }
  const stride = layout.getAllocSize(context.types.member(aggregate, 0) as TypeId);
  const index = Math.floor(offset / stride);
  return [index, index * stride];
}

/** Returns the definitive initializer of `symbol`, if it is a constant variable. */
export function getConstantInitializer(module: Module, symbol: SymbolId): ConstantId | undefined {
  const variable = module.get(symbol);
  return variable?.kind === "variable" && variable.constant ? getDefinitiveInitializer(variable) : undefined;
}

/** ConstantFoldLoadFromConstPtr */
export function foldLoad(module: Module, pointer: ConstantId, type: TypeId): ConstantId | undefined {
  const address = getConstantAddress(module, pointer);
  const contents = address && getConstantInitializer(module, address.symbol);
  return address && contents !== undefined ? foldLoadFromConstant(module, contents, address.offset, type) : undefined;
}
