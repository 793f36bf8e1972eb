import { DEFAULT_DATA_LAYOUT, DEFAULT_SETTINGS, type Settings } from "@lto-sim/amdgpu-target";
import { Context, readModule } from "@lto-sim/ir";
import { type JobFile, readJob } from "@lto-sim/testing";
import { simulateLink } from "../../src/simulate/simulate.ts";
import { listPlacementJobs } from "./placements.ts";

/** Input files, or the name of a directory among the cases or the placement fixtures. */
type Job = string | readonly JobFile[];

export function getJobFiles(job: Job): readonly JobFile[] {
  return typeof job === "string" ? readJob(listPlacementJobs().get(job)!) : job;
}

export function readInputs(job: Job, unified = false) {
  const context = new Context();
  return getJobFiles(job).map(({ name, bytes }) => {
    const module = readModule(bytes, context, { file: name, defaultDataLayout: () => DEFAULT_DATA_LAYOUT });
    if (unified) module.header = { ...module.header, unified, summary: "thin" };
    return { module };
  });
}

/** Defaults to -O0 and gfx90a. */
export function createSettings(settings: Partial<Settings>): Settings {
  return { ...DEFAULT_SETTINGS, gpu: "gfx90a", optimization: 0, ...settings };
}

export function simulateJob(job: Job, settings: Partial<Settings> = {}, unified = false) {
  return simulateLink(readInputs(job, unified), createSettings(settings));
}
