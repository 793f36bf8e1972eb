import { InputError } from "@lto-sim/ir";
import { simulateLink } from "@lto-sim/simulator";
import { createJobs } from "../jobs/create-jobs.ts";
import type { EmitOptions, Input, LinkOptions, LinkResult } from "../options/types.ts";
import { createPartitionWriter } from "../output/module-output.ts";
import { executeTask } from "./execute-task.ts";
import { createLinkResult } from "./link-result.ts";

/** Simulates the link, once for each GPU in the inputs. A failing link is a result; only bad input rejects. */
export async function linkInputs(
  inputs: readonly Input[],
  options: LinkOptions & EmitOptions = {},
): Promise<LinkResult[]> {
  if (options.emit === undefined) return (await executeTask("link", inputs, options)).flatMap(({ link }) => link ?? []);

  const jobs = await createJobs(inputs, options, { preservesFullIr: true });
  const writePartitions = createPartitionWriter(options.emit, options.emitFormat ?? "bc", jobs.inputPaths);
  if (jobs.gpuCount > 1) throw new InputError("--emit writes one GPU's partitions; choose it with --mcpu");

  return jobs.forEachGpu(async (job) => {
    const simulation = simulateLink(job.inputs, job.settings, job.hooks);
    options.onProgress?.("Writing the partitions");
    await writePartitions(
      simulation.link.units.map(({ module }) => module),
      job.settings.release,
    );
    return createLinkResult(simulation, job);
  });
}
