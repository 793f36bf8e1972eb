import { type Configuration, createAmdgpuTarget } from "@lto-sim/amdgpu-target";
import { generateCode, linkObjects, type OptimizedProgram } from "@lto-sim/lto-driver";
import { type CheckedLink, computeVerdict } from "../model/outcome.ts";
import { checkLink } from "../simulate/build-report.ts";
import { getLinkOptions, runPreSplitPasses, type SimulationHooks } from "../simulate/simulate.ts";

/** Checks the result of `mergeInputs` as one partition, without the optimizer model and the time model. */
export function checkUnoptimizedProgram(
  merged: OptimizedProgram,
  requested: Configuration,
  hooks: SimulationHooks,
): CheckedLink {
  const configuration: Configuration = { ...requested, optimization: 0, partitions: 1 };
  const options = getLinkOptions(configuration, hooks);
  const target = createAmdgpuTarget(configuration);
  const program = runPreSplitPasses(merged, configuration, hooks);
  const link = linkObjects(generateCode(program, 1, options, target), options, target);
  const checked = checkLink(link, configuration, hooks.diagnostics, hooks);
  return { ...computeVerdict(checked.diagnostics), gpu: configuration.gpu.name, ...checked };
}
