import type { MeasuredLink } from "@lto-sim/simulator";
import pLimit from "p-limit";
import type { Job } from "../inputs/job.ts";
import type { Llvm } from "./find.ts";
import { type Linker, withLinker } from "./linker.ts";

export async function timeLink(linker: Linker, partitions: number): Promise<MeasuredLink> {
  const run = await linker.link(partitions);
  return run.status === 0 ? { seconds: run.wallSeconds } : { failure: linker.createFailure(run).message };
}

/** Times the actual link at each of `counts`. */
export function measureLinks(llvm: Llvm, job: Job, counts: readonly number[]): Promise<Map<number, MeasuredLink>> {
  return withLinker(llvm, job, async (linker) => {
    // Sequential, because concurrent links would distort the times.
    const links = await pLimit(1).map(counts, async (count, index) => {
      job.options.onProgress?.(`Timing ld.lld with --lto-partitions=${count} (${index + 1} of ${counts.length})`);
      return [count, await timeLink(linker, count)] as const;
    });
    return new Map(links);
  });
}
