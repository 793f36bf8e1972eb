import { buildWorkload, type Configuration } from "@lto-sim/amdgpu-target";
import { sumBy } from "@lto-sim/ir";
import type { PreSplitProgram } from "@lto-sim/lto-driver";
import type { SplitProposal } from "@lto-sim/partitioner";
import type { Prediction } from "../model/report.ts";
import { reportPhases } from "./phases.ts";
import { roundSeconds, scheduleLink } from "./schedule.ts";

export interface LinkTime {
  readonly prediction: Prediction;
  /** The time of each unit on a dedicated core, indexed by unit. */
  readonly unitSeconds: readonly number[];
}

export function predictTime(
  link: PreSplitProgram & { readonly plan?: SplitProposal },
  configuration: Configuration,
): LinkTime {
  const { cores, timeScale } = configuration;
  const schedule = scheduleLink(buildWorkload(link, configuration), link.plan, cores);
  const { serial, slots, wallSeconds, peakBytes } = schedule;
  return {
    prediction: {
      serialSeconds: roundSeconds(sumBy(serial, ({ seconds }) => seconds)),
      wallSeconds: roundSeconds(wallSeconds),
      cores,
      calibrated: timeScale !== undefined,
      peakBytes,
      phases: reportPhases(schedule),
    },
    unitSeconds: slots.map(({ task }) => roundSeconds(task.seconds)),
  };
}
