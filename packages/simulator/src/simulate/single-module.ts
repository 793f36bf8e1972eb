// The equivalents of `llvm-split` and `opt`, which process one module without linking.

import { createAmdgpuTarget, resolveConfiguration, type Settings } from "@lto-sim/amdgpu-target";
import { type Diagnostic, InputError, type Module, type Pass } from "@lto-sim/ir";
import { generateCode, PassManager } from "@lto-sim/lto-driver";
import type { Report } from "../model/report.ts";
import { buildReport } from "./build-report.ts";
import { getLinkOptions, type SimulationHooks } from "./simulate.ts";

/** Splits `module` and reports on compiling the partitions. Undefined symbols are not errors. */
export function simulateSplit(
  module: Module,
  settings: Settings,
  hooks: SimulationHooks = {},
): { report: Report; modules: Module[] } {
  const configuration = resolveConfiguration(settings, [module]);
  const target = createAmdgpuTarget(configuration);
  const createSplit = () => target.splitter(module);
  const program = {
    inputs: [module],
    symbols: new Map(),
    finished: module,
    split: createSplit,
    machineCode: [],
    thinModules: [],
    diagnostics: [],
  };
  const link = generateCode(program, settings.partitions, getLinkOptions(configuration, hooks), target);
  const report = buildReport(link, configuration, "model", hooks.diagnostics ?? []);
  return { report, modules: link.units.map((unit) => unit.module) };
}

/** Runs the passes listed in `names`, modifying `module` in place. */
export function runPasses(
  module: Module,
  names: readonly string[],
  settings: Settings,
  { trace }: SimulationHooks = {},
): Diagnostic[] {
  // At -O3 and with both placements, the target registers all of its passes.
  const fullConfiguration = resolveConfiguration(
    { ...settings, optimization: 3, codegenOptimization: 3, placement: "both" },
    [module],
  );
  const passesByName = new Map(
    createAmdgpuTarget(fullConfiguration)
      .passes.getAllPasses()
      .map((pass) => [pass.name, pass]),
  );
  const passes = names.map((name): Pass => {
    const pass = passesByName.get(name);
    if (!pass)
      throw new InputError(
        `unknown pass name '${name}'; available passes: ${[...passesByName.keys()].sort().join(", ")}`,
      );
    return pass;
  });
  const manager = new PassManager({ expensiveChecks: settings.expensiveChecks, trace });
  manager.run(passes, module);
  return manager.diagnostics;
}
