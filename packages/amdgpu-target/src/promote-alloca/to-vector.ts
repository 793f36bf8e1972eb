// AMDGPUPromoteAllocaImpl::tryPromoteAllocaToVector: an array that is promoted to a vector is never promoted to LDS.
import { Flag, getOrdering, type Instruction, type Module, Op, sumBy, type TypeId, type Value } from "@lto-sim/ir";
import type { Behaviours } from "../config/behaviours.ts";
import type { PointerUse, PrivateArray } from "./private-array.ts";

type VectorPromotionRules = Behaviours["allocaVectors"];

/** Promoted vectors may use a quarter of the 32-bit registers. */
export const VECTOR_BITS_PER_REGISTER = 32 / 4;
const MAX_FLAT_ELEMENTS = 16;
const MAX_REGISTERS = { "16-registers": 16, "32-registers": 32 };

export function canPromoteToVector(array: PrivateArray, rules: VectorPromotionRules): boolean {
  const element = getVectorElementType(array.module, array.type, rules);
  return element !== undefined && array.uses.every((use) => isSupportedUse(array, use, element, rules));
}

export function getVectorElementType(
  { context: { types }, layout }: Module,
  type: TypeId,
  rules: VectorPromotionRules,
): TypeId | undefined {
  let element = type;
  for (
    let current = types.get(element);
    current.kind === "array" || current.kind === "vector";
    current = types.get(element)
  ) {
    element = current.element;
    if (rules === "16-elements") break;
  }
  const bits = layout.getSizeInBits(element);
  if (!["integer", "float", "pointer"].includes(types.get(element).kind) || bits !== 8 * layout.getAllocSize(element)) {
    return undefined;
  }
  const count = layout.getSizeInBits(type) / bits;
  const maxCount = rules === "16-elements" ? MAX_FLAT_ELEMENTS : (MAX_REGISTERS[rules] * 32) / bits;
  return count >= 2 && count <= maxCount ? element : undefined;
}

function isSupportedUse(
  array: PrivateArray,
  { user, pointer }: PointerUse,
  element: TypeId,
  rules: VectorPromotionRules,
): boolean {
  const { body, module } = array;
  switch (body.op(user)) {
    case Op.Load:
      return isSimpleAccess(array, user) && isSupportedAccessType(array, pointer, body.type(user), element);
    case Op.Store: {
      const stored = body.operand(user, 0);
      return (
        stored !== pointer &&
        isSimpleAccess(array, user) &&
        isSupportedAccessType(array, pointer, body.getValueType(stored), element)
      );
    }
    case Op.GetElementPtr:
      return hasElementIndex(array, user, module.layout.getAllocSize(element), rules);
    default:
      return isSupportedIntrinsic(array, user, module.layout.getAllocSize(element));
  }
}

function isSimpleAccess({ body }: PrivateArray, access: Instruction): boolean {
  return (body.flags(access) & Flag.Volatile) === 0 && getOrdering(body.detail(access)) === 0;
}

/** isSupportedAccessType */
function isSupportedAccessType(array: PrivateArray, pointer: Instruction, accessed: TypeId, element: TypeId): boolean {
  const { layout, context } = array.module;
  const { kind } = context.types.get(accessed);
  if (kind === "array" || kind === "struct") return false;
  if (getConstantOffset(array, pointer) === 0 && layout.getStoreSize(accessed) === layout.getStoreSize(array.type))
    return true;
  const [bits, elementBits] = [layout.getSizeInBits(accessed), layout.getSizeInBits(element)];
  if (kind === "vector") return bits % elementBits === 0;
  const kinds = [kind, context.types.get(element).kind];
  return accessed === element || (bits === elementBits && (!kinds.includes("pointer") || kinds.includes("integer")));
}

/** GEPToVectorIndex: the address must be a constant plus at most one scaled variable, in whole elements. */
function hasElementIndex(
  array: PrivateArray,
  address: Instruction,
  elementBytes: number,
  rules: VectorPromotionRules,
): boolean {
  const { steps } = array.tracePointer(address);
  const offsets = steps.map((step) => array.getGepOffset(step));
  const isBasedOnAlloca = offsets.slice(1).every(({ bytes, strides }) => bytes === 0 && strides.size === 0);
  if (rules === "16-elements" && !isBasedOnAlloca) return false;
  const bytes = sumBy(offsets, (offset) => offset.bytes);
  const terms = offsets.flatMap(({ strides }) => [...strides]);
  if (new Set(terms.map(([index]) => index)).size > 1 || bytes % elementBytes !== 0) return false;
  if (terms.length === 0) return true;
  const stride = sumBy(terms, ([, termStride]) => termStride);
  return rules === "16-elements" ? bytes === 0 && stride === elementBytes : stride > 0 && stride % elementBytes === 0;
}

function isSupportedIntrinsic(array: PrivateArray, call: Instruction, elementBytes: number): boolean {
  const { body, module } = array;
  const family = array.getIntrinsicFamily(call);
  if (family !== "memset" && family !== "memcpy" && family !== "memmove") {
    return family === "lifetime" || family === "assume" || family === "objectsize";
  }
  const length = body.getIntegerValue(body.operand(call, 2));
  const destination = getConstantOffset(array, body.operand(call, 0));
  if (length === undefined || body.getIntegerValue(body.operand(call, 3)) !== 0) return false;
  if (family === "memset") return destination === 0 && length === module.layout.getStoreSize(array.type);
  return (
    length % elementBytes === 0 &&
    destination !== undefined &&
    getConstantOffset(array, body.operand(call, 1)) !== undefined
  );
}

/** Undefined for a pointer into another object, or one with a variable index. */
function getConstantOffset(array: PrivateArray, pointer: Value): number | undefined {
  const { base, steps } = array.tracePointer(pointer);
  const offsets = steps.map((step) => array.getGepOffset(step));
  if (base !== array.alloca || offsets.some(({ strides }) => strides.size > 0)) return undefined;
  return sumBy(offsets, ({ bytes }) => bytes);
}
