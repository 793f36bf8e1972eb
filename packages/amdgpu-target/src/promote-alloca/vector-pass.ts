// AMDGPUPromoteAllocaToVectorPass, which the optimizer runs after the inliner. It has its own register budget, so an
// array that it removes is no longer a candidate for LDS, and leaves the budget of codegen's pass to other arrays.
import {
  BodyEditor,
  type DefinedFunction,
  hasAttribute,
  type Instruction,
  isKernel,
  type Module,
  Op,
  type Pass,
  sumBy,
  type TypeId,
  type Value,
  withBody,
} from "@lto-sim/ir";
import { createModulePass, isOptimizable, runSroa, UNALIGNED, ValueCoercer } from "@lto-sim/optimizer";
import type { Configuration } from "../config/configuration.ts";
import { Occupancy } from "./occupancy.ts";
import { collectPrivateArrays, type PrivateArray, sortAllocasToPromote } from "./private-array.ts";
import { canPromoteToVector, getVectorElementType, VECTOR_BITS_PER_REGISTER } from "./to-vector.ts";

/** getMaxVGPRs: the registers that a function other than a kernel can use without saving them. */
const CALLER_SAVED_REGISTERS = 32;

export function createPromoteAllocaToVectorPass(configuration: Configuration): Pass {
  return createModulePass("amdgpu-promote-alloca-to-vector", "AMDGPUPromoteAllocaToVectorPass", (module) => {
    const functions = module.getDefinedFunctions().filter(isOptimizable);
    return functions.filter((fn) => promoteFunctionArrays(module, fn, configuration)).length > 0;
  });
}

function promoteFunctionArrays(module: Module, fn: DefinedFunction, configuration: Configuration): boolean {
  const { allocaVectors, allocasShareRegisters } = configuration.behaviours;
  const arrays = collectPrivateArrays(module, fn.body(), true).filter((array) =>
    canPromoteToVector(array, allocaVectors),
  );
  if (arrays.length === 0) return false;
  const ownsAllRegisters = isKernel(fn) || hasAttribute(fn.attributes.function, "alwaysinline");
  const registerCount = new Occupancy(fn, configuration).getMaxVectorRegisters(0);
  let vectorBits =
    Math.min(registerCount, ownsAllRegisters ? Infinity : CALLER_SAVED_REGISTERS) * VECTOR_BITS_PER_REGISTER;
  const promoted = sortAllocasToPromote(arrays).filter(({ type }) => {
    const bits = module.layout.getSizeInBits(type);
    if (bits > vectorBits) return false;
    if (allocasShareRegisters) vectorBits -= bits;
    return true;
  });
  if (promoted.length === 0) return false;
  const editor = new BodyEditor(fn.body());
  for (const array of promoted) {
    const element = getVectorElementType(module, array.type, allocaVectors) as TypeId;
    for (const { user, pointer } of array.uses)
      if (editor.op(user) === Op.Load || editor.op(user) === Op.Store)
        rewriteAccess(editor, array, element, user, pointer);
  }
  module.set(withBody(fn, runSroa(module, editor.finish())));
  return true;
}

/** Replaces the load or store `access` by one of the whole array as a vector, which SROA can promote. */
function rewriteAccess(
  editor: BodyEditor,
  array: PrivateArray,
  element: TypeId,
  access: Instruction,
  pointer: Value,
): void {
  const { module, alloca } = array;
  const {
    context: { constants, types },
    layout,
  } = module;
  const coercer = new ValueCoercer(module, editor, access);
  const emit = (op: Op, type: TypeId, ...operands: Value[]): Value =>
    editor.insertBefore(access, { op, type, operands, detail: op === Op.Load || op === Op.Store ? UNALIGNED : 0 });
  const elementBytes = layout.getAllocSize(element);
  const getVectorType = (type: TypeId): TypeId =>
    types.vector(element, Math.floor(layout.getStoreSize(type) / elementBytes));
  const offsets = array.tracePointer(pointer).steps.map((step) => array.getGepOffset(step));
  const emitIndex = (lane: number): Value => {
    const index = constants.i32(lane + sumBy(offsets, ({ bytes }) => bytes) / elementBytes);
    const terms = offsets.flatMap(({ strides }) => [...strides]);
    const variable = terms[0]?.[0];
    if (variable === undefined) return index;
    const isNarrow = layout.getSizeInBits(editor.getValueType(variable)) < 32;
    const converted = isNarrow ? emit(Op.SExt, types.i32, variable) : coercer.convertValue(variable, types.i32);
    const scale = constants.i32(sumBy(terms, ([, stride]) => stride) / elementBytes);
    return emit(Op.Add, types.i32, emit(Op.Mul, types.i32, converted, scale), index);
  };
  const isLoad = editor.op(access) === Op.Load;
  const accessedType = editor.getValueType(isLoad ? access : editor.operand(access, 0));
  const laneCount = layout.getStoreSize(accessedType) / elementBytes;
  const [wholeType, partType] = [getVectorType(array.type), laneCount === 1 ? element : getVectorType(accessedType)];
  let whole = emit(Op.Load, wholeType, alloca);
  let part = isLoad ? constants.poison(partType) : coercer.convertValue(editor.operand(access, 0), partType);
  for (let lane = 0; lane < laneCount; lane++) {
    if (isLoad) {
      const value = emit(Op.ExtractElement, element, whole, emitIndex(lane));
      part = laneCount === 1 ? value : emit(Op.InsertElement, partType, part, value, constants.i32(lane));
    } else {
      const value = laneCount === 1 ? part : emit(Op.ExtractElement, element, part, constants.i32(lane));
      whole = emit(Op.InsertElement, wholeType, whole, value, emitIndex(lane));
    }
  }
  if (isLoad) editor.replaceAllUses(access, coercer.convertValue(part, accessedType));
  else emit(Op.Store, types.void, whole, alloca);
  editor.erase(access);
}
