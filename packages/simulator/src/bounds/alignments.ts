// InstCombine and InferAlignment raise a variable's alignment to the preferred alignment of a type that is loaded from
// it or stored to it. The vectorizers create no access wider than 16 bytes, so wider ones are already in the input.
import {
  AddressSpace,
  findReachableSymbols,
  isDefinedFunction,
  memoizePerBody,
  type Module,
  Op,
  roundUpToPowerOfTwo,
  type SymbolId,
  type TypeId,
} from "@lto-sim/ir";

export const MAX_VECTORIZED_ALIGNMENT = 16;

/** The types that a body loads or stores through a pointer that may point to LDS, or to an alloca that is copied there. */
const getAccessedTypes = memoizePerBody((body) => {
  const { types } = body.context;
  const accessed = new Set<TypeId>();
  for (const access of body.findByOpcode(Op.Load, Op.Store)) {
    const isStore = body.op(access) === Op.Store;
    const addressSpace = types.getAddressSpace(body.getValueType(body.operand(access, isStore ? 1 : 0)));
    if (addressSpace !== AddressSpace.Global && addressSpace !== AddressSpace.Constant)
      accessed.add(isStore ? body.getValueType(body.operand(access, 0)) : body.type(access));
  }
  return accessed;
});

export function hasWideVectorType({ context: { types }, layout }: Module): boolean {
  for (let type = 0 as TypeId; type < types.count; type++)
    if (types.get(type).kind === "vector" && layout.getPreferredAlignment(type) > MAX_VECTORIZED_ALIGNMENT) return true;
  return false;
}

/** Returns the largest preferred alignment of an access of at most `size` bytes in the code that `kernels` reach. */
export function findMaxAccessAlignment(module: Module, kernels: readonly SymbolId[], size: number): number {
  let alignment = 1;
  for (const symbol of findReachableSymbols(module, kernels)) {
    const fn = module.get(symbol);
    if (!isDefinedFunction(fn)) continue;
    for (const type of getAccessedTypes(fn.body()))
      alignment = Math.max(alignment, module.layout.getPreferredAlignment(type));
  }
  return Math.min(alignment, roundUpToPowerOfTwo(size));
}
