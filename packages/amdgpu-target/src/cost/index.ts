// LLVM's code-size cost. The splitters balance it, and the inliner uses it to identify free instructions.

import {
  type AttributeSet,
  type Context,
  type DefinedFunction,
  getStringAttribute,
  memoizePerBody,
  type Module,
} from "@lto-sim/ir";
import type { Behaviours } from "../config/behaviours.ts";
import type { Configuration } from "../config/configuration.ts";
import { findGpu } from "../config/gpus.ts";
import { CostModel } from "./model.ts";
import { createSubtarget } from "./subtarget.ts";

type CostTarget = Pick<Configuration, "gpu" | "behaviours">;

/**
 * The models for one data layout and default GPU. Functions share attribute sets, so most lookups build no string key.
 */
interface CostModelCache {
  readonly byAttributes: WeakMap<AttributeSet, CostModel>;
  readonly bySubtarget: Map<string, CostModel>;
}

// Bodies and types are immutable, so these caches never need invalidation. All runs of a sweep share one `Behaviours`.
const modelCaches = new WeakMap<Behaviours, WeakMap<Context, Map<string, Map<string, CostModelCache>>>>();
const getCachedTotal = memoizePerBody((): { model?: CostModel; total: number } => ({ model: undefined, total: 0 }));

function getCostModel(module: Module, fn: DefinedFunction, { gpu, behaviours }: CostTarget): CostModel {
  const byContext = modelCaches.getOrInsertComputed(
    behaviours,
    () => new WeakMap<Context, Map<string, Map<string, CostModelCache>>>(),
  );
  const byLayout = byContext.getOrInsertComputed(module.context, () => new Map<string, Map<string, CostModelCache>>());
  const byGpu = byLayout.getOrInsertComputed(module.header.dataLayout, () => new Map<string, CostModelCache>());
  const models = byGpu.getOrInsertComputed(gpu.name, (): CostModelCache => ({
    byAttributes: new WeakMap(),
    bySubtarget: new Map(),
  }));
  return models.byAttributes.getOrInsertComputed(fn.attributes.function, (attributes) => {
    const cpu = getStringAttribute(attributes, "target-cpu") ?? gpu.name;
    const otherMode = getStringAttribute(attributes, "denormal-fp-math") ?? "";
    const floatMode = getStringAttribute(attributes, "denormal-fp-math-f32") ?? otherMode;
    return models.bySubtarget.getOrInsertComputed(`${cpu} ${floatMode} ${otherMode}`, () => {
      return new CostModel(createSubtarget(findGpu(cpu, behaviours) ?? gpu, behaviours, floatMode, otherMode), module);
    });
  });
}

/**
 * Returns each instruction's cost; 0 for arguments and labels. The free instructions are also free under
 * TCK_SizeAndLatency.
 */
export function getInstructionCosts(module: Module, fn: DefinedFunction, target: CostTarget): Int32Array {
  const body = fn.body();
  const costs = new Int32Array(body.size);
  getCostModel(module, fn, target).computeTotalCost(module, body, costs);
  return costs;
}

/** calculateFunctionCosts in AMDGPUSplitModule.cpp. */
export function getFunctionCost(module: Module, fn: DefinedFunction, target: CostTarget): number {
  const model = getCostModel(module, fn, target);
  const cached = getCachedTotal(fn.body());
  if (cached.model !== model) Object.assign(cached, { model, total: model.computeTotalCost(module, fn.body()) });
  return cached.total;
}
