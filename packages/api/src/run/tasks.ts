// The work of `link`, `compare` and `bench` for one GPU. A task runs on the calling thread or on a worker thread.
import { getBehaviours, type OptionValues } from "@lto-sim/amdgpu-target";
import { type Diagnostic, RELEASES } from "@lto-sim/ir";
import {
  type Bench,
  benchLink,
  type ComparedRun,
  compareLinks,
  type Comparison,
  type ComparisonPart,
  listComparisonParts,
  simulateLink,
} from "@lto-sim/simulator";
import type { Job } from "../inputs/job.ts";
import { type JobList, withTargetId } from "../jobs/create-jobs.ts";
import { normalizeCounts } from "../jobs/resolve-settings.ts";
import { measureLinks } from "../llvm/measure.ts";
import { API_OPTIONS } from "../options/table.ts";
import type { LinkResult } from "../options/types.ts";
import { createLinkResult } from "./link-result.ts";
import { simulateLinkForPage } from "./page-link.ts";

/** One partition, and the count that HIP drivers pass. */
const DEFAULT_COMPARE_COUNTS = RELEASES.map((release) => getBehaviours(release).hipDriverPartitions);
const DEFAULT_BENCH_COUNTS = [1, 2, 4, 8, 16, 32, 64];

export interface TaskOptions extends OptionValues<typeof API_OPTIONS> {
  /** A sweep also returns one of its links, for the HTML page. */
  readonly includesLink?: boolean;
  /** Restricts `compare` to one part; see `mergeComparisonParts`. */
  readonly part?: ComparisonPart | undefined;
}

export interface TaskData {
  link: undefined;
  compare: Comparison;
  bench: { readonly bench: Bench; readonly diagnostics: readonly Diagnostic[] };
}

export type TaskName = keyof TaskData;

export interface TaskResult<Name extends TaskName = TaskName> {
  /** Must survive structured cloning. */
  readonly data: TaskData[Name];
  readonly link: LinkResult | undefined;
}

type Task<Name extends TaskName> = (job: Job, options: TaskOptions, jobs: JobList) => Promise<TaskResult<Name>>;

export const TASKS: { readonly [Name in TaskName]: Task<Name> } = {
  async link(job) {
    return { data: undefined, link: createLinkResult(simulateLink(job.inputs, job.settings, job.hooks), job) };
  },

  async compare(job, { counts: requested, includesLink, part }) {
    const { partitions: ownCount } = job.options;
    const counts = normalizeCounts(requested ?? (ownCount === undefined ? DEFAULT_COMPARE_COUNTS : [1, ownCount]));
    // The partition count of each run is the comparison's own.
    const sources = job.settings.sources && { ...job.settings.sources, partitions: "option" as const };
    const comparison = compareLinks(job.inputs, { ...job.settings, sources }, counts, job.hooks, part && [part]);
    const labelRun = (run: ComparedRun): ComparedRun => ({ ...run, report: withTargetId(run.report, job) });
    const runs = comparison.runs.map(labelRun);
    const [baseline] = part === undefined || part === listComparisonParts(job.settings.lto)[0] ? runs : [];
    const link =
      includesLink && baseline
        ? simulateLinkForPage(job, {
            lto: baseline.lto,
            placement: baseline.placement,
            partitions: baseline.partitions,
          })
        : undefined;
    return { data: { runs, ...(comparison.earlySplit && { earlySplit: labelRun(comparison.earlySplit) }) }, link };
  },

  async bench(job, { counts: requested, includesLink, measure }, jobs) {
    const counts = normalizeCounts(requested ?? [...DEFAULT_BENCH_COUNTS, job.settings.partitions]);
    const measuredLinks = measure ? await measureLinks(await jobs.findLlvm(), job, counts) : undefined;
    const bench = withTargetId(benchLink(job.inputs, job.settings, counts, job.hooks, measuredLinks), job);
    const link = includesLink ? simulateLinkForPage(job, { partitions: bench.recommended }) : undefined;
    return { data: { bench, diagnostics: job.hooks.diagnostics ?? [] }, link };
  },
};

/** `parts` are the results for one GPU, in the order of `listComparisonParts`. */
export function mergeComparisonParts(parts: readonly TaskResult<"compare">[]): TaskResult<"compare"> {
  const earlySplit = parts.at(-1)?.data.earlySplit;
  return {
    data: { runs: parts.flatMap(({ data }) => data.runs), ...(earlySplit && { earlySplit }) },
    link: parts.find(({ link }) => link)?.link,
  };
}
