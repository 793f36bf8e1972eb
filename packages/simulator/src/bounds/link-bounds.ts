// The bounds of a whole link. A size is exact only if its lower and upper bound meet. Neither depends on a fold of the
// model, so a wrong fold changes the estimate and never a size that is marked exact.
import { type CodeObject, type Configuration, type KernelCode, lowersAtEndOfLto } from "@lto-sim/amdgpu-target";
import { getReferences, listSkippedFeatures, type Module } from "@lto-sim/ir";
import { SOFTWARE_LDS } from "@lto-sim/lds-pass";
import { type CodegenUnit, type Link, UNOPTIMIZED_MODULE } from "@lto-sim/lto-driver";
import { CallDepth, isOpenMpDevice, type Survival } from "@lto-sim/optimizer";
import type { KernelReport } from "../model/report.ts";
import type { LoweringVisibility } from "./certain-lds.ts";
import { ModuleBounds } from "./module-bounds.ts";

export type LdsBounds = Pick<KernelReport, "exact" | "ldsRange" | "doubts">;

type Unit = CodegenUnit<CodeObject>;

const MAX_REASONS = 5;
const UNKNOWN_FEATURE_REASON = "the inputs use a feature that lto-sim does not know";
export const ESTIMATE_MISMATCH_REASON = "the simulated optimizer disagrees with the bounds";

/** A sweep collects the evidence once for each `LoweringVisibility`, which decides what the budget is spent on. */
const boundsByModule = new WeakMap<Module, Map<string, ModuleBounds>>();

function getVisibility({ kind }: Unit, link: Link<CodeObject>, configuration: Configuration): LoweringVisibility {
  const { behaviours, importTuning, splitter } = configuration;
  if (kind === "thin")
    return {
      maxDepth: importTuning.functionsBecomeLocal ? CallDepth.Direct : CallDepth.Own,
      followsUnknownCalls: false,
    };
  const isTransitive = behaviours.ldsReachability === "transitive";
  const lowersEarly = lowersAtEndOfLto(configuration);
  const seesDeclarations = !lowersEarly && link.plan !== undefined;
  // The generic splitter may put a callee into another partition.
  if (seesDeclarations && (splitter ?? behaviours.splitter) === "generic")
    return { maxDepth: CallDepth.Own, followsUnknownCalls: false, seesDeclarations };
  return {
    // The target of an indirect call may be in another partition too.
    maxDepth: isTransitive && !seesDeclarations ? CallDepth.Indirect : CallDepth.Direct,
    followsUnknownCalls: isTransitive && lowersEarly,
    seesDeclarations,
    seesAllKernels: lowersEarly,
  };
}

/** At `-O1` full LTO only removes unreachable globals, apart from openmp-opt and the attributor that follows lowering. */
function isOptimizerApproximated(unoptimized: Module, { kind }: Unit, configuration: Configuration): boolean {
  const { optimization } = configuration;
  if (optimization !== 1) return optimization > 1;
  const hasIndirectCalls = (): boolean =>
    unoptimized.getDefinedFunctions().some((fn) => getReferences(fn.body()).unnamedCalls.length > 0);
  return kind === "thin" || isOpenMpDevice(unoptimized) || (!lowersAtEndOfLto(configuration) && hasIndirectCalls());
}

/** Returns the bytes from the end of the other variables to the end of the promoted arrays. */
function getPromotedBytes({ ownSlots, lowered }: KernelCode): number {
  const promoted = ownSlots.findLast(({ strategy }) => strategy === "promoted");
  const otherBytes = (lowered?.frame.kernelStructAddress ?? 0) + (lowered?.frame.kernelStruct?.size ?? 0);
  return promoted ? promoted.offset + promoted.variable.size - otherBytes : 0;
}

export class LinkBounds {
  /** Omits the units whose optimization is simulated exactly, or was done by LLVM. */
  readonly boundsByUnit = new Map<Unit, ModuleBounds>();
  readonly #link: Link<CodeObject>;
  readonly #configuration: Configuration;
  readonly #hasUnknownFeature: boolean;
  readonly #kernelBounds = new Map<KernelCode, LdsBounds>();

  constructor(link: Link<CodeObject>, configuration: Configuration) {
    this.#link = link;
    this.#configuration = configuration;
    this.#hasUnknownFeature = listSkippedFeatures(link.inputs).some(({ affectsCode }) => affectsCode);
    for (const unit of link.units) {
      const [unoptimized] = unit.module.passRecords.get(UNOPTIMIZED_MODULE);
      if (!unoptimized || !(this.#hasUnknownFeature || isOptimizerApproximated(unoptimized, unit, configuration)))
        continue;
      const visibility = getVisibility(unit, link, configuration);
      const createBounds = (): ModuleBounds => {
        const bounds = new ModuleBounds(unoptimized, link.inputs, configuration, unit.kind === "thin");
        bounds.proveVariables(visibility);
        return bounds;
      };
      const byVisibility = boundsByModule.getOrInsertComputed(unoptimized, () => new Map());
      this.boundsByUnit.set(unit, byVisibility.getOrInsertComputed(JSON.stringify(visibility), createBounds));
    }
  }

  getLdsBounds(unit: Unit, kernel: KernelCode): LdsBounds {
    return this.#kernelBounds.getOrInsertComputed(kernel, () => this.#computeLdsBounds(unit, kernel));
  }

  /** The evidence of what survives optimization, for each module whose optimization is approximated. */
  listSurvivals(): Survival[] {
    return Array.from(new Set(this.boundsByUnit.values()), ({ survival }) => survival);
  }

  #computeLdsBounds(unit: Unit, kernel: KernelCode): LdsBounds {
    const { ldsBytes } = kernel;
    const visibility = this.#hasUnknownFeature ? undefined : getVisibility(unit, this.#link, this.#configuration);
    const bounds = this.boundsByUnit.get(unit)?.getBounds(kernel.fn, getPromotedBytes(kernel), visibility);
    const [frameMin, frameMax] = bounds?.range ?? [ldsBytes, ldsBytes];
    // AddressSanitizer replaces all the variables of a kernel that keeps any by one pointer.
    const isSanitized = unit.compiled.passRecords.get(SOFTWARE_LDS).some(({ frames }) => frames.has(kernel.fn.symbol));
    const [min, max] = isSanitized ? [frameMin > 0 ? ldsBytes : 0, ldsBytes] : [frameMin, frameMax];
    // An estimate outside the bounds is a defect, but the report's variables are those of the estimate.
    const ldsRange = [Math.min(min, ldsBytes), Math.max(max, ldsBytes)] as const;
    if (ldsRange[0] === ldsRange[1]) return { exact: true, ldsRange };
    const reasons = [
      ...(this.#hasUnknownFeature ? [UNKNOWN_FEATURE_REASON] : []),
      ...(ldsBytes < min || ldsBytes > max ? [ESTIMATE_MISMATCH_REASON] : []),
      ...(bounds?.reasons ?? []),
    ];
    return { exact: false, ldsRange, doubts: [...new Set(reasons)].slice(0, MAX_REASONS) };
  }
}
