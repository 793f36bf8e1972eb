import type { Settings } from "@lto-sim/amdgpu-target";
import { simulateLink } from "@lto-sim/simulator";
import type { Job } from "../inputs/job.ts";
import type { LinkResult } from "../options/types.ts";
import { createLinkResult } from "./link-result.ts";

/**
 * A sweep retains only its results, so one link is simulated again for the LDS layouts and call paths of the HTML page.
 */
export function simulateLinkForPage(
  job: Job,
  overrides: Partial<Pick<Settings, "lto" | "placement" | "partitions">>,
): LinkResult {
  const settings = { ...job.settings, ...overrides };
  return createLinkResult(simulateLink(job.inputs, settings, { ...job.hooks, trace: undefined }), job);
}
