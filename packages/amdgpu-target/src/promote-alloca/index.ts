// The LDS effects of AMDGPUPromoteAlloca. A kernel's private array is promoted to registers if possible, and otherwise
// to LDS, with one copy per work item, if that does not reduce occupancy. The accesses are not rewritten.
import {
  AddressSpace,
  alignTo,
  type DefinedFunction,
  getAlignment,
  getReferences,
  hasAttribute,
  isKernel,
  makeVariable,
  type Module,
  type Pass,
  PassRecordKey,
  type SymbolId,
} from "@lto-sim/ir";
import { isLdsVariable, SOFTWARE_LDS } from "@lto-sim/lds-pass";
import type { Configuration } from "../config/configuration.ts";
import { Occupancy } from "./occupancy.ts";
import { collectPrivateArrays, type PrivateArray, sortAllocasToPromote } from "./private-array.ts";
import { canMoveToLds } from "./to-lds.ts";
import { canPromoteToVector, VECTOR_BITS_PER_REGISTER } from "./to-vector.ts";

/** The variables that the pass added, in the order in which they are appended to each kernel's frame. */
export const PROMOTED_ARRAYS = new PassRecordKey<{ readonly kernel: SymbolId; readonly variable: SymbolId }>(
  "promoted arrays",
);

export function createPromoteAllocaPass(configuration: Configuration): Pass {
  return {
    name: "amdgpu-promote-alloca",
    className: "AMDGPUPromoteAllocaPass",
    title: "AMDGPU Promote Alloca",
    run(module) {
      if (!configuration.promoteAlloca) return "all";
      const sizeBefore = module.size;
      for (const fn of module.getDefinedFunctions()) {
        if (isKernel(fn) && !hasAttribute(fn.attributes.function, "optnone"))
          promoteKernelAllocas(module, fn, configuration);
      }
      return module.size === sizeBefore ? "all" : "none";
    },
  };
}

function promoteKernelAllocas(module: Module, kernel: DefinedFunction, configuration: Configuration): void {
  // From `-O2`, InferAddressSpaces has run.
  const arrays = collectPrivateArrays(module, kernel.body(), configuration.optimization >= 2);
  let usedBytes = arrays.length > 0 ? getStaticLdsBytes(module, kernel) : undefined;
  if (usedBytes === undefined) return;
  const { layout } = module;
  const { allocaVectors, allocasShareRegisters, unmovableAllocasSpendLds } = configuration.behaviours;
  const occupancy = new Occupancy(kernel, configuration);
  const workItemCount = occupancy.workgroupSizes[1];
  const ldsBudget = occupancy.getMaxLdsBytes(usedBytes);
  let vectorBits = occupancy.getMaxVectorRegisters(usedBytes) * VECTOR_BITS_PER_REGISTER;
  const promoted: PrivateArray[] = [];
  for (const array of allocasShareRegisters ? sortAllocasToPromote(arrays) : arrays) {
    const bits = layout.getSizeInBits(array.type);
    if (bits <= vectorBits && canPromoteToVector(array, allocaVectors)) {
      if (allocasShareRegisters) vectorBits -= bits;
      continue;
    }
    const end: number =
      alignTo(usedBytes, getAlignment(array.body.detail(array.alloca))) +
      workItemCount * layout.getAllocSize(array.type);
    if (end > ldsBudget) continue;
    const canMove = canMoveToLds(array, configuration);
    if (canMove) promoted.push(array);
    if (canMove || unmovableAllocasSpendLds) usedBytes = end;
  }
  for (const array of promoted.sort((first, second) => first.alloca - second.alloca))
    addVariable(kernel, array, workItemCount);
}

/** AMDGPUPromoteAllocaImpl::hasSufficientLocalMem. Undefined if the launch may add any amount of LDS. */
function getStaticLdsBytes(module: Module, kernel: DefinedFunction): number | undefined {
  const { layout, context } = module;
  const { parameters } = context.types.signature(kernel.valueType);
  if (parameters.includes(context.types.pointer(AddressSpace.Local))) return undefined;
  const softwareFrame = module.passRecords.get(SOFTWARE_LDS)[0]?.frames.get(kernel.symbol);
  if (softwareFrame) return softwareFrame.dynamicVariables.length > 0 ? undefined : softwareFrame.pointer.size;
  const variables = getReferences(kernel.body())
    .symbols.map((symbol) => module.get(symbol))
    .filter(isLdsVariable);
  if (variables.some(({ linkage, valueType }) => linkage === "external" && layout.getAllocSize(valueType) === 0))
    return undefined;
  return variables
    .map(({ alignment, valueType }) => ({
      alignment: alignment || layout.getAbiAlignment(valueType),
      size: layout.getAllocSize(valueType),
    }))
    .sort((first, second) => first.alignment - second.alignment)
    .reduce((end, { alignment, size }) => alignTo(end, alignment) + size, 0);
}

function addVariable(
  kernel: DefinedFunction,
  { module, body, alloca, type }: PrivateArray,
  workItemCount: number,
): void {
  const { types, constants, symbols } = module.context;
  const valueType = types.array(type, workItemCount);
  const variable = module.set(
    makeVariable({
      symbol: symbols.createUnique(),
      name: module.makeUniqueName(`${kernel.name}.${body.notes.get(alloca)?.name ?? "private"}`),
      file: kernel.file,
      valueType,
      addressSpace: AddressSpace.Local,
      linkage: "internal",
      unnamedAddress: "unnamed_addr",
      alignment: getAlignment(body.detail(alloca)),
      initializer: constants.poison(valueType),
    }),
  );
  module.passRecords.add(PROMOTED_ARRAYS, { kernel: kernel.symbol, variable: variable.symbol });
}
