import { type ConstantId, type Global, type Module, Op, replaceGlobals } from "@lto-sim/ir";

/**
 * Inputs may disagree on a global's address space: HIP declares `extern __device__ const int x` in address space 1 and
 * defines it in 4. As in IRMover, uses through one of `inputGlobals` become a cast of the actual address.
 */
export function castAddressSpaceMismatches(module: Module, inputGlobals: Iterable<Global>): void {
  const { constants } = module.context;
  const casts = new Map<ConstantId, ConstantId>();
  for (const inputGlobal of inputGlobals) {
    const actual = module.get(inputGlobal.symbol);
    if (!actual || actual.addressSpace === inputGlobal.addressSpace) continue;
    const declaredAddress = module.getAddress(inputGlobal);
    casts.set(
      declaredAddress,
      constants.cast(Op.AddrSpaceCast, module.getAddress(actual), constants.getType(declaredAddress)),
    );
  }
  replaceGlobals(module, casts);
}
