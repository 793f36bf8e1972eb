// Predicts link time for each partition count. Merging, optimization and the splitter's analysis run only once.

import { buildWorkload, type Configuration, type Settings, type Workload } from "@lto-sim/amdgpu-target";
import { type DefinedFunction, sumBy, toText } from "@lto-sim/ir";
import type { LinkInput } from "@lto-sim/lto-driver";
import { findObstacle } from "../accelerate/obstacles.ts";
import { simulateEarlySplit } from "../accelerate/simulate-early-split.ts";
import { listCompiledFunctions } from "../model/compiled-functions.ts";
import { reportNonCopyableDependencies } from "../model/partitions.ts";
import type { Bench, BenchRun, CostlyItem, TimelineSpan } from "../model/report.ts";
import { SourceIndex } from "../model/source-index.ts";
import { createNameTable } from "../names/display-names.ts";
import { summarizeLink } from "../simulate/build-report.ts";
import { prepareLink, type SimulationHooks } from "../simulate/simulate.ts";
import { reportPhases } from "../time/phases.ts";
import { roundSeconds, type Schedule, scheduleLink } from "../time/schedule.ts";
import { findFloor } from "./floor.ts";
import { createSafetyChecker } from "./safety.ts";

/**
 * Counts within this factor of the fastest are equivalent; fewer partitions use less memory and duplicate less code.
 */
const SLOWDOWN_TOLERANCE = 1.03;

/** A location needs the debug information of its file to be decoded. */
const MAX_LOCATED_FUNCTIONS = 10;

const compareBySecondsDescending = (left: CostlyItem, right: CostlyItem): number => right.seconds - left.seconds;

function findSlowest<T>(items: readonly T[], getSeconds: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>(
    (slowest, item) => (slowest && getSeconds(slowest) >= getSeconds(item) ? slowest : item),
    undefined,
  );
}

function rankFunctionsAndFiles(workload: Workload, sources: SourceIndex): Pick<Bench, "functions" | "files"> {
  const all = listCompiledFunctions(workload);
  const getNames = createNameTable(
    all.filter(({ isKernel }) => isKernel),
    all,
  );
  const compiled = all.filter(({ seconds }) => seconds > 0);
  const files = [...Map.groupBy(compiled, ({ file }) => file)]
    .filter(([name]) => name !== "")
    .map(([name, fileFunctions]) => ({ name, seconds: roundSeconds(sumBy(fileFunctions, ({ seconds }) => seconds)) }));
  const functions = compiled
    .map((fn) => ({ ...fn, seconds: roundSeconds(fn.seconds) }))
    .sort(compareBySecondsDescending)
    .map(({ symbol, name, file, seconds, cause }, rank) => ({
      name,
      file,
      ...(rank < MAX_LOCATED_FUNCTIONS && sources.locateDefinition({ symbol, file })),
      seconds,
      cause,
      ...getNames(name),
    }));
  return { functions, files: files.sort(compareBySecondsDescending) };
}

function sumDuplicatedSeconds({ slots }: Schedule, { backends }: Workload): number {
  const seen = new Set<DefinedFunction>();
  const partitions = slots.slice(0, slots.length - backends.length);
  return sumBy(partitions, ({ task }) =>
    sumBy(task.functions, (fn) => (seen.size === seen.add(fn).size ? task.getSeconds(fn) : 0)),
  );
}

function buildTimeline({ serial, slots }: Schedule): TimelineSpan[] {
  const spans: TimelineSpan[] = [];
  let now = 0;
  for (const { name, seconds } of serial) {
    spans.push({ name, kind: "serial", core: 0, startSeconds: now, seconds });
    now += seconds;
  }
  for (const { task, thread: core, start, end } of slots) {
    if (task.seconds === 0) continue;
    spans.push({ name: task.name, kind: "partition", core, startSeconds: start, seconds: end - start });
    now = start;
    for (const fn of task.functions) {
      const seconds = (task.getSeconds(fn) / task.seconds) * (end - start);
      if (seconds > 0) spans.push({ name: toText(fn.name), kind: "function", core, startSeconds: now, seconds });
      now += seconds;
    }
  }
  return spans;
}

/**
 * Returns the smallest safe count within `SLOWDOWN_TOLERANCE` of the fastest, or the smallest count if none is safe.
 */
function recommendPartitionCount(runs: readonly BenchRun[]): number {
  const safe = runs.filter(({ status, problem }) => status === "ok" && problem === undefined);
  const fastest = safe.reduce((minimum, run) => Math.min(minimum, run.predictedSeconds), Infinity);
  const candidates =
    safe.length > 0 ? safe.filter((run) => run.predictedSeconds <= fastest * SLOWDOWN_TOLERANCE) : runs;
  return candidates.reduce((minimum, run) => Math.min(minimum, run.partitions), Infinity);
}

function checkMemory({ peakBytes }: Schedule, { memoryBytes = Infinity }: Configuration): Pick<BenchRun, "problem"> {
  if (peakBytes <= memoryBytes) return {};
  const [needed, available] = [peakBytes, memoryBytes].map((bytes) => Math.round(bytes / 2 ** 20));
  return { problem: `the link needs about ${needed} MiB of memory, and ${available} MiB are available` };
}

/** The wall time of an actual link, or its error message. */
export type MeasuredLink = { readonly seconds: number } | { readonly failure: string };

function withMeasurement(run: BenchRun, measured: MeasuredLink | undefined): BenchRun {
  if (!measured) return run;
  if ("seconds" in measured) return { ...run, measuredSeconds: roundSeconds(measured.seconds) };
  return run.status === "failed" ? run : { ...run, status: "failed", problem: measured.failure };
}

/** `measuredLinks` is keyed by partition count. A count whose measured link failed is treated as unsafe. */
export function benchLink(
  inputs: readonly LinkInput[],
  settings: Settings,
  partitionCounts: readonly number[],
  hooks: SimulationHooks = {},
  measuredLinks?: ReadonlyMap<number, MeasuredLink>,
): Bench {
  const prepared = prepareLink(inputs, settings, hooks);
  const { program, configuration } = prepared;
  const { cores } = configuration;
  const workload = buildWorkload(program, configuration);
  const split = program.split?.();
  const checkSafety = createSafetyChecker(prepared);

  const schedules = new Map<number, Schedule>();
  const runs = partitionCounts.map((partitions): BenchRun => {
    hooks.progress?.(`Trying --lto-partitions=${partitions}`);
    const { plan, ...safety } = checkSafety(partitions);
    const schedule = scheduleLink(workload, plan, cores);
    schedules.set(partitions, schedule);
    const run = {
      partitions,
      predictedSeconds: roundSeconds(schedule.wallSeconds),
      peakBytes: schedule.peakBytes,
      splitSeconds: roundSeconds(sumBy(schedule.serial.slice(workload.serial.length), ({ seconds }) => seconds)),
      slowestPartitionSeconds: roundSeconds(findSlowest(schedule.slots, ({ task }) => task.seconds)?.task.seconds ?? 0),
      duplicatedSeconds: roundSeconds(sumDuplicatedSeconds(schedule, workload)),
      ...checkMemory(schedule, configuration),
      ...safety,
    };
    return withMeasurement(run, measuredLinks?.get(partitions));
  });

  const obstacle = findObstacle(program, configuration);
  const recommended = recommendPartitionCount(runs);
  const recommendedSchedule = schedules.get(recommended) ?? scheduleLink(workload, undefined, cores);
  return {
    gpu: configuration.gpu.name,
    link: summarizeLink(
      program,
      { ...configuration, partitions: recommended },
      hooks.externalOptimizer ? "llvm" : "model",
    ),
    cores,
    calibrated: configuration.timeScale !== undefined,
    runs,
    recommended,
    earlySplit: obstacle === undefined ? simulateEarlySplit(program, configuration).run : { obstacle },
    serialSeconds: roundSeconds(sumBy(workload.serial, ({ seconds }) => seconds)),
    floor: findFloor(workload, split),
    ...rankFunctionsAndFiles(workload, new SourceIndex(program)),
    welds: reportNonCopyableDependencies(split?.groups ?? []),
    phases: reportPhases(recommendedSchedule),
    timeline: buildTimeline(recommendedSchedule),
  };
}
