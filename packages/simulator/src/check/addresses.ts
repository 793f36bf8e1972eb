/** Checks the address that a function computes for an LDS variable when a given kernel calls it. */
import type { KernelCode } from "@lto-sim/amdgpu-target";
import {
  type Frame,
  getAddressInFrame,
  type LdsVariable,
  type Lowering,
  type LoweringPlan,
  type ReachGroup,
} from "@lto-sim/lds-pass";

/** All uses of `variable` by the non-kernel functions that `lowering` rewrote, or that no run rewrote if undefined. */
export interface LdsAccess {
  readonly variable: LdsVariable;
  readonly lowering: Lowering | undefined;
}

export interface MisaddressedAccess {
  readonly kernel: KernelCode;
  readonly access: LdsAccess;
  /** Undefined if the address is loaded from a lookup table that has no entry for `kernel`. */
  readonly address: number | undefined;
}

/** Further findings in one kernel usually have the same cause. */
const MAX_FINDINGS_PER_KERNEL = 4;

export const isTrap = ({ variable, lowering }: LdsAccess): boolean => !lowering && !variable.dynamic;

/** Returns the variable's offset in the frame of `kernel`, or undefined if the kernel does not allocate it. */
export function getVariableOffset(kernel: KernelCode, { symbol, dynamic }: LdsVariable): number | undefined {
  if (dynamic) return kernel.ldsBytes;
  const lowered = kernel.lowered && getAddressInFrame(kernel.lowered.frame, symbol);
  return lowered ?? kernel.ownSlots.find(({ variable }) => variable.symbol === symbol)?.offset;
}

export class AddressChecker {
  readonly #kernelIds = new Map<LoweringPlan, ReadonlyMap<Frame, number>>();

  /** Returns the findings by kernel node. Kernels without a misaddressed access are omitted. */
  checkAllKernels(
    groups: readonly ReachGroup<LdsAccess>[],
    kernels: ReadonlyMap<number, KernelCode>,
  ): Map<number, MisaddressedAccess[]> {
    const findings = new Map<number, MisaddressedAccess[]>();
    for (const { roots, items } of groups) {
      // Members of a module struct that the kernel allocates always have correct addresses, so they are skipped.
      const accessesOutsideModuleStruct = new Map<Lowering | undefined, LdsAccess[]>();
      const isInModuleStruct = ({ variable, lowering }: LdsAccess, kernelLowering: Lowering): boolean =>
        lowering === kernelLowering && kernelLowering.plan.moduleStruct?.fields.has(variable.symbol) === true;
      for (const root of roots) {
        const kernel = kernels.get(root) as KernelCode;
        const kernelLowering = kernel.lowered?.frame.moduleStruct && kernel.lowered.lowering;
        const uncheckedAccesses = accessesOutsideModuleStruct.getOrInsertComputed(kernelLowering, () =>
          items.filter((access) => !isTrap(access) && !(kernelLowering && isInModuleStruct(access, kernelLowering))),
        );
        const kernelFindings = this.checkKernel(kernel, uncheckedAccesses, findings.get(root));
        if (kernelFindings.length > 0) findings.set(root, kernelFindings);
      }
    }
    return findings;
  }

  checkKernel(
    kernel: KernelCode,
    accesses: readonly LdsAccess[],
    findings: MisaddressedAccess[] = [],
  ): MisaddressedAccess[] {
    for (const access of accesses) {
      if (findings.length === MAX_FINDINGS_PER_KERNEL) break;
      if (isTrap(access)) continue;
      const address = this.#computeAddress(kernel, access);
      if (address === undefined || address !== getVariableOffset(kernel, access.variable))
        findings.push({ kernel, access, address });
    }
    return findings;
  }

  #computeAddress(kernel: KernelCode, { variable, lowering }: LdsAccess): number | undefined {
    // Unlowered dynamic LDS starts after the function's own static LDS, whose size is 0.
    if (!lowering) return 0;
    const { plan } = lowering;
    const accessPlan = plan.access.get(variable.symbol);
    if (accessPlan?.strategy === "module") return plan.moduleStruct?.fields.get(variable.symbol)?.offset;
    const frame =
      accessPlan?.strategy === "kernel"
        ? plan.frames.get(accessPlan.kernel)
        : plan.numberedKernels[this.#getKernelId(kernel)];
    if (!frame) return undefined;
    if (accessPlan?.strategy !== "dynamic") return getAddressInFrame(frame, variable.symbol);
    return frame.dynamicVariables.length > 0 ? frame.size : undefined;
  }

  /** Each lowering run numbers its kernels from 0, so an id selects a different kernel in another run's table. */
  #getKernelId({ lowered }: KernelCode): number {
    if (!lowered) return -1;
    const assignKernelIds = (plan: LoweringPlan) => new Map(plan.numberedKernels.map((frame, id) => [frame, id]));
    return this.#kernelIds.getOrInsertComputed(lowered.lowering.plan, assignKernelIds).get(lowered.frame) ?? -1;
  }
}
