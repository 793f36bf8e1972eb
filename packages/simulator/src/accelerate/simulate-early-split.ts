// Simulates `run --accelerate`: each group's link, then the whole-program checks on all of their objects.
import { buildWorkload, type CodeObject, type Configuration, createAmdgpuTarget } from "@lto-sim/amdgpu-target";
import { getElement, isKernel, type Module, sumBy, toText, withLinkage } from "@lto-sim/ir";
import { generateCode, type Link, linkObjects, type OptimizedProgram } from "@lto-sim/lto-driver";
import { findUnreferencedLocals } from "@lto-sim/partitioner";
import type { EarlySplitFloor, EarlySplitRun, Report } from "../model/report.ts";
import { buildReport } from "../simulate/build-report.ts";
import { getLinkOptions, optimizeInputs, runPreSplitPasses } from "../simulate/simulate.ts";
import { roundSeconds, scheduleLink } from "../time/schedule.ts";
import { EarlySplit } from "./early-split.ts";

export interface EarlySplitSimulation {
  readonly report: Report;
  readonly run: EarlySplitRun;
}

/** The simulated merge does not follow the metadata that retains unreferenced locals, but keeps hidden symbols. */
function withRetainedLocals(group: Module): Module {
  for (const global of findUnreferencedLocals(group)) {
    group.set({ ...withLinkage(global, "external"), visibility: "hidden" });
  }
  return group;
}

/** Describes the costliest set of kernels that no group count divides. */
function findFloor(split: EarlySplit): EarlySplitFloor {
  const floors = split.clusters.map(({ roots, constraints }) => {
    const kernels = roots.filter(isKernel);
    const reason = kernels.length > 1 ? constraints.at(-1)?.reason : undefined;
    return {
      name: toText((kernels[0] ?? getElement(roots, 0)).name),
      seconds: roundSeconds(sumBy(split.findFunctions(roots), split.getSeconds)),
      kernelCount: kernels.length,
      ...(reason !== undefined && { reason }),
    };
  });
  return floors.reduce((slowest, floor) => (floor.seconds > slowest.seconds ? floor : slowest), {
    name: "",
    seconds: 0,
    kernelCount: 0,
  });
}

/** `findObstacle` must have accepted `program`. */
export function simulateEarlySplit(program: OptimizedProgram, requested: Configuration): EarlySplitSimulation {
  const configuration: Configuration = { ...requested, placement: "both" };
  const options = getLinkOptions(configuration, {});
  const target = createAmdgpuTarget(configuration);
  const split = new EarlySplit(program, configuration);
  const groups = split.createGroups().map((group) => {
    const optimized = optimizeInputs([{ module: withRetainedLocals(group.buildModule()) }], configuration, {});
    const finished = runPreSplitPasses(optimized, configuration, {});
    const link = generateCode(finished, group.isDominant ? configuration.partitions : 1, options, target);
    const workload = buildWorkload(finished, configuration);
    const { wallSeconds: seconds, peakBytes } = scheduleLink(workload, link.plan, configuration.cores);
    return {
      link,
      seconds,
      peakBytes,
      functions: group.functions,
      mergeSeconds: getElement(workload.serial, 0).seconds,
    };
  });

  // The joined code object has one metadata note, so only one unit counts as listing printf formats.
  const units = groups
    .flatMap(({ link, seconds }) => link.units.map((unit) => ({ unit, seconds })))
    .map(({ unit, seconds }, index) => ({
      ...unit,
      index,
      seconds,
      code: { ...unit.code, hasPrintfFormats: unit.code.hasPrintfFormats && index === 0 },
    }));
  const joined: Link<CodeObject> = { ...program, units, diagnostics: groups.flatMap(({ link }) => link.diagnostics) };
  const report = buildReport(
    linkObjects(joined, options, target),
    { ...configuration, partitions: groups.length },
    "model",
    [],
  );

  // lto-sim merges the inputs and writes each group, which is taken to cost as much as ld.lld's reading of them.
  const serialSeconds =
    getElement(buildWorkload(program, configuration).serial, 0).seconds +
    sumBy(groups, ({ mergeSeconds }) => mergeSeconds);
  const slowestSeconds = groups.reduce((slowest, { seconds }) => Math.max(slowest, seconds), 0);
  const wallSeconds =
    serialSeconds + Math.max(slowestSeconds, sumBy(groups, ({ seconds }) => seconds) / configuration.cores);
  const floor = findFloor(split);
  const functions = groups.flatMap((group) => group.functions);
  const { timeScale = 1 } = configuration;
  const problem = report.diagnostics.find(({ severity }) => severity === "error")?.message;
  const run = {
    status: report.status,
    statusExact: report.statusExact,
    ...(problem !== undefined && { problem }),
    partitions: groups.length,
    splitSeconds: 0,
    duplicatedSeconds: roundSeconds(
      timeScale * (sumBy(functions, split.getSeconds) - sumBy(new Set(functions), split.getSeconds)),
    ),
    peakBytes: sumBy(
      groups.toSorted((left, right) => right.peakBytes - left.peakBytes).slice(0, configuration.cores),
      ({ peakBytes }) => peakBytes,
    ),
    predictedSeconds: roundSeconds(wallSeconds),
    serialSeconds: roundSeconds(serialSeconds),
    slowestPartitionSeconds: roundSeconds(slowestSeconds),
    floor: {
      ...floor,
      seconds: roundSeconds(Math.min(floor.seconds * timeScale, slowestSeconds)),
    },
  };
  return {
    run,
    report: {
      ...report,
      partitions: report.partitions.map((partition) => ({
        ...partition,
        predictedSeconds: roundSeconds(getElement(units, partition.index).seconds),
      })),
      predicted: { ...report.predicted, serialSeconds: run.serialSeconds, wallSeconds: run.predictedSeconds },
    },
  };
}
