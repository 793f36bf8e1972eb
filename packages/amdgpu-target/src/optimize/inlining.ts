// GCNTTIImpl's inliner hooks. Calls are expensive on a GPU, so the thresholds are much higher than for a CPU target.
import {
  getStringAttribute,
  type GlobalFunction,
  hasAttribute,
  isKernel,
  type Module,
  sumBy,
  type TypeId,
} from "@lto-sim/ir";
import type { InlinerTuning } from "@lto-sim/optimizer";
import type { Configuration } from "../config/configuration.ts";
import { getWavefrontSize } from "../config/function-target.ts";
import { getInstructionCosts } from "../cost/index.ts";

const THRESHOLD_MULTIPLIER = 11;
const LAST_CALL_BONUS = 15_000;
const ALLOCA_BONUS = 4000;
/** Allocas larger than this many bytes are not expected to be promoted to registers. */
const ALLOCA_CUTOFF = 256;
const ARGUMENT_REGISTERS = { scalar: 26, vector: 32 };
/** The cost of a store, a load and a wait for each register that is passed on the stack. */
const SPILLED_ARGUMENT_BONUS = 15;

function countRegisters({ context, layout }: Module, type: TypeId): number {
  return context.types.get(type).kind === "void" ? 0 : Math.ceil(layout.getStoreSize(type) / 4);
}

/** adjustInliningThresholdUsingCallee */
function countSpilledRegisters(module: Module, callee: GlobalFunction): number {
  const { parameters } = module.context.types.signature(callee.valueType);
  const countArgumentRegisters = (areScalar: boolean): number =>
    sumBy(parameters.entries(), ([index, type]) =>
      hasAttribute(callee.attributes.parameters[index], "inreg") === areScalar ? countRegisters(module, type) : 0,
    );
  return (
    Math.max(0, countArgumentRegisters(true) - ARGUMENT_REGISTERS.scalar) +
    Math.max(0, countArgumentRegisters(false) - ARGUMENT_REGISTERS.vector)
  );
}

/**
 * GCNTTIImpl::areInlineCompatible: `caller` has every feature of `callee` and the same floating-point mode. Listed
 * features are assumed to be implied by the GPU, except for those that are configurable, such as the wavefront size.
 */
function areInlineCompatible(caller: GlobalFunction, callee: GlobalFunction, { gpu }: Configuration): boolean {
  const getAttribute = (fn: GlobalFunction, name: string): string | undefined =>
    getStringAttribute(fn.attributes.function, name);
  const haveSameAttribute = (name: string, defaultValue: string): boolean =>
    (getAttribute(caller, name) ?? defaultValue) === (getAttribute(callee, name) ?? defaultValue);
  const denormals =
    getAttribute(callee, "denormal-fp-math-f32") ?? getAttribute(callee, "denormal-fp-math") ?? "ieee,ieee";
  const callerDenormals =
    getAttribute(caller, "denormal-fp-math-f32") ?? getAttribute(caller, "denormal-fp-math") ?? "ieee,ieee";
  return (
    !isKernel(callee) &&
    haveSameAttribute("target-cpu", gpu.name) &&
    haveSameAttribute("amdgpu-ieee", "true") &&
    haveSameAttribute("amdgpu-dx10-clamp", "true") &&
    getWavefrontSize(caller, gpu) === getWavefrontSize(callee, gpu) &&
    (denormals.startsWith("dynamic") || denormals.split(",")[0] === callerDenormals.split(",")[0])
  );
}

export function createInlinerTuning(configuration: Configuration): InlinerTuning {
  return {
    thresholdMultiplier: THRESHOLD_MULTIPLIER,
    lastCallBonus: LAST_CALL_BONUS * (configuration.behaviours.lastCallBonusIsScaled ? THRESHOLD_MULTIPLIER : 1),
    getThresholdBonus: (module, callee, allocaBytes) =>
      SPILLED_ARGUMENT_BONUS * countSpilledRegisters(module, callee) + (allocaBytes > 0 ? ALLOCA_BONUS : 0),
    getAllocaPenalty: (allocaBytes) => (allocaBytes > ALLOCA_CUTOFF ? ALLOCA_BONUS : 0),
    areInlineCompatible: (caller, callee) => areInlineCompatible(caller, callee, configuration),
    blockLimit: 1100,
    getInstructionCosts: (module, fn) => getInstructionCosts(module, fn, configuration),
  };
}
