// Runs a pipeline pass by pass, and compares each result with its input in the interpreter.
import { createAmdgpuTarget, DEFAULT_DATA_LAYOUT, DEFAULT_SETTINGS } from "@lto-sim/amdgpu-target";
import { Context, findReachableSymbols, isKernel, type Module, readModule, type SymbolId } from "@lto-sim/ir";
import { buildFullLtoPipeline, buildThinLtoPipeline, checkRefinement } from "@lto-sim/optimizer";
import type { JobFile } from "@lto-sim/testing";
import { prepareLink } from "../../src/simulate/simulate.ts";

const INPUT_SEEDS = [1, 2, 3];
const STEP_LIMIT = 5000;

function reachesChange(before: Module, after: Module, kernel: SymbolId): boolean {
  return findReachableSymbols(before, [kernel])
    .values()
    .some((symbol) => before.get(symbol) !== after.get(symbol));
}

/** Both pipelines run on the merged module. Returns the number of compared executions, and the differences. */
export function checkPassRefinement(inputs: readonly JobFile[], lto: "full" | "thin") {
  const context = new Context();
  const modules = inputs.map(({ name, bytes }) => ({
    module: readModule(bytes, context, { file: name, defaultDataLayout: () => DEFAULT_DATA_LAYOUT }),
  }));
  const { program, configuration } = prepareLink(modules, { ...DEFAULT_SETTINGS, optimization: 0 });
  const target = createAmdgpuTarget({ ...configuration, optimization: 3, internalize: false });
  const buildPipeline = lto === "full" ? buildFullLtoPipeline : buildThinLtoPipeline;
  const module = (program.merged as Module).clone();
  const result = { comparedCount: 0, differences: [] as string[] };
  for (const pass of buildPipeline(3, target.tuning, target.passes.getPasses)) {
    const before = module.clone();
    pass.run(module, { report: () => {} });
    for (const { name, symbol } of module.getDefinedFunctions().filter(isKernel)) {
      if (!reachesChange(before, module, symbol)) continue;
      const { comparedCount, difference } = checkRefinement(before, module, name, INPUT_SEEDS, {
        stepLimit: STEP_LIMIT,
      });
      result.comparedCount += comparedCount;
      if (difference) result.differences.push(`${pass.name}: ${difference}`);
    }
  }
  return result;
}
