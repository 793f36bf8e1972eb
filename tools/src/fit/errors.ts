// Computes the prediction error of a set of weights against a job's measured LLVM link.
import { buildWorkload, type Task, type Weights, type Workload } from "@lto-sim/amdgpu-target";
import { sumBy } from "@lto-sim/ir";
import { reportPhases, scheduleLink } from "@lto-sim/simulator";
import { type JobProfile, sumSeconds } from "./samples.ts";

/** Partition counts at which the speedup is evaluated, with one core per partition. */
export const PARTITION_COUNTS = [4, 8];

export interface PredictionErrors {
  readonly actualSeconds: number;
  /**
   * Relative errors (predicted / actual - 1) of the unsplit link time and of the speedup at each of `PARTITION_COUNTS`.
   */
  readonly seconds: number;
  readonly speedups: readonly number[];
  /** Relative errors of the peak memory, at each measured partition count. */
  readonly peakBytes: readonly number[];
  /** Whether the largest phase of the unsplit link is the measured one. */
  readonly hasLargestPhase: boolean;
}

/** Returns `predicted` with measured times. The split time stays predicted: it was measured at other counts. */
function buildMeasuredWorkload(predicted: Workload, { timings }: JobProfile): Workload {
  const withMeasuredTime = (task: Task): Task => ({
    ...task,
    seconds: timings.toReference * sumBy(task.functions, ({ name }) => sumSeconds(timings.codegen[name])),
  });
  return {
    ...predicted,
    serial: [{ name: "optimize", seconds: timings.toReference * timings.serial, items: [] }],
    unsplitTask: predicted.unsplitTask && withMeasuredTime(predicted.unsplitTask),
    createSplitTasks(plan) {
      const { seconds, partitions } = predicted.createSplitTasks(plan);
      return { seconds, partitions: partitions.map(withMeasuredTime) };
    },
  };
}

export function computePredictionErrors(profile: JobProfile, weights: Weights): PredictionErrors {
  const { timings, prepared } = profile;
  const predicted = buildWorkload(prepared.program, prepared.configuration, weights);
  const measured = buildMeasuredWorkload(predicted, profile);
  const actualSeconds = timings.toReference * (timings.serial + sumBy(Object.values(timings.codegen), sumSeconds));
  const getUnsplitSeconds = (workload: Workload): number => scheduleLink(workload, undefined, 1).wallSeconds;
  const split = prepared.program.split?.();
  const speedups = (split ? PARTITION_COUNTS : []).map((count) => {
    const plan = split?.proposeSplit(count);
    const computeSpeedup = (workload: Workload) =>
      getUnsplitSeconds(workload) / scheduleLink(workload, plan, count).wallSeconds;
    return computeSpeedup(predicted) / computeSpeedup(measured) - 1;
  });
  const peakBytes = Object.entries(timings.peakBytes).map(([count, bytes]) => {
    const plan = count === "1" ? undefined : split?.proposeSplit(Number(count));
    return scheduleLink(predicted, plan, 1).peakBytes / bytes - 1;
  });
  const { merge, openMpOpt, inline, serial } = timings;
  const codegen = actualSeconds / timings.toReference - serial;
  const measuredPhases = Object.entries({
    merge,
    "openmp-opt": openMpOpt,
    inline,
    optimize: serial - merge - openMpOpt - inline,
    codegen,
  });
  const [largest] = measuredPhases.reduce((left, right) => (left[1] >= right[1] ? left : right));
  const { name } = reportPhases(scheduleLink(predicted, undefined, 1)).reduce((left, right) =>
    left.seconds >= right.seconds ? left : right,
  );
  return {
    actualSeconds,
    seconds: getUnsplitSeconds(predicted) / actualSeconds - 1,
    speedups,
    peakBytes,
    hasLargestPhase: name === largest,
  };
}
