import { createLazy } from "@lto-sim/ir";
import { createKernelQueries, explainKernel, explainSymbols, indexSymbols, type Simulation } from "@lto-sim/simulator";
import type { Job } from "../inputs/job.ts";
import { withTargetId } from "../jobs/create-jobs.ts";
import type { LinkResult } from "../options/types.ts";

export function createLinkResult(simulation: Simulation, job: Job): LinkResult {
  const getQueries = createLazy(() => createKernelQueries(simulation));
  const getRecords = createLazy(() => indexSymbols(simulation));
  return {
    variablesOf: (kernel) => getQueries().getVariables(kernel),
    getLocation: (kernel) => getQueries().getLocation(kernel),
    report: withTargetId(simulation.report, job),
    explain: (kernel) => withTargetId(explainKernel(simulation, kernel), job),
    listSymbols: () => Array.from(getRecords().values(), ({ symbol }) => symbol),
    explainSymbols: (names) => withTargetId(explainSymbols(simulation, getRecords(), names), job),
  };
}
