import { CallingConvention } from "../model/globals.ts";
import type { Module } from "../model/module.ts";

/**
 * UpgradeNVVMAnnotations: on every target, LLVM 21 and later set `ptx_kernel` on functions that `!nvvm.annotations`
 * marks as kernels. Older clang also marked OpenMP AMDGPU kernels this way. Readers do not apply this upgrade, since it
 * depends on the simulated release.
 */
export function upgradeNvvmAnnotations(input: Module): Module {
  const annotations = input.namedMetadata.get("nvvm.annotations");
  if (!annotations) return input;
  const module = input.clone();
  const { metadata, constants } = module.context;
  for (const annotation of annotations) {
    const [subject, mark] = metadata.getConstantOperands(annotation);
    const symbol = subject === undefined ? undefined : constants.getUnderlyingSymbol(subject);
    const fn = symbol === undefined ? undefined : module.get(symbol);
    if (fn?.kind !== "function" || mark === undefined || mark === constants.i32(0)) continue;
    if (metadata.getStringOperand(annotation, 1) === "kernel")
      module.set({ ...fn, callingConvention: CallingConvention.PtxKernel });
  }
  return module;
}
