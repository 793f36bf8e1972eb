// Schedules the threads of a link on a given number of cores.

import type { SerialPhase, Step, Task, Workload } from "@lto-sim/amdgpu-target";
import { getElement, sumBy } from "@lto-sim/ir";
import type { SplitProposal } from "@lto-sim/partitioner";
import type { Report } from "../model/report.ts";

type Timed = Pick<Step, "seconds">;

export interface TimeSlot<Work = Task> {
  readonly task: Work;
  readonly thread: number;
  readonly start: number;
  readonly end: number;
}

export interface Schedule {
  /** The steps that run sequentially at the start of the link. */
  readonly serial: readonly (Step & Partial<Pick<SerialPhase, "items">>)[];
  /** In the order of the link's units: the partitions, then the ThinLTO backends. */
  readonly slots: readonly TimeSlot[];
  readonly wallSeconds: number;
  readonly peakBytes: number;
}

/** lld starts one thread per partition regardless of `cores`, and the operating system time-slices them. */
function schedulePartitions<Work extends Timed>(
  tasks: readonly Work[],
  cores: number,
  start: number,
): TimeSlot<Work>[] {
  const slots = tasks.map((task, thread) => ({ task, thread, start, end: start }));
  let now = start;
  let completedSeconds = 0;
  slots
    .toSorted((left, right) => left.task.seconds - right.task.seconds)
    .forEach((slot, finishedCount) => {
      now += (slot.task.seconds - completedSeconds) * Math.max(1, (slots.length - finishedCount) / cores);
      completedSeconds = slot.task.seconds;
      slot.end = now;
    });
  return slots;
}

/** ThinLTO runs one thread per core, and dispatches the largest modules first (generateModulesOrdering). */
function scheduleThinBackends<Work extends Timed>(
  tasks: readonly Work[],
  cores: number,
  start: number,
): TimeSlot<Work>[] {
  const availableAt = new Float64Array(Math.min(cores, tasks.length)).fill(start);
  const slots = tasks.map((task) => ({ task, thread: 0, start, end: start }));
  for (const slot of slots.toSorted((left, right) => right.task.seconds - left.task.seconds)) {
    slot.start = availableAt.reduce((earliest, time) => Math.min(earliest, time));
    slot.thread = availableAt.indexOf(slot.start);
    slot.end = availableAt[slot.thread] = getElement(availableAt, slot.thread) + slot.task.seconds;
  }
  return slots;
}

const getEndTime = (slots: readonly TimeSlot<Timed>[], start: number): number =>
  slots.reduce((last, { end }) => Math.max(last, end), start);

function scheduleUnits<Work extends Timed>(
  partitions: readonly Work[],
  backends: readonly Work[],
  cores: number,
  start: number,
): TimeSlot<Work>[] {
  const slots = schedulePartitions(partitions, cores, start);
  return [...slots, ...scheduleThinBackends(backends, cores, getEndTime(slots, start))];
}

/** Returns the wall time that `report` would predict for another number of `cores`. */
export function rescheduleReport(
  { predicted, partitions }: Pick<Report, "predicted" | "partitions">,
  cores: number,
): number {
  if (cores === predicted.cores) return predicted.wallSeconds;
  const getUnits = (isThin: boolean): Timed[] =>
    partitions
      .filter(({ file }) => (file !== undefined) === isThin)
      .map(({ predictedSeconds }) => ({ seconds: predictedSeconds }));
  const start = predicted.serialSeconds;
  return roundSeconds(getEndTime(scheduleUnits(getUnits(false), getUnits(true), cores, start), start));
}

/** If `plan` is undefined, the module is not split. ThinLTO backends start after the full-LTO part finishes. */
export function scheduleLink(workload: Workload, plan: SplitProposal | undefined, cores: number): Schedule {
  const split = plan && workload.createSplitTasks(plan);
  const serial = split ? [...workload.serial, { name: "split", seconds: split.seconds }] : workload.serial;
  const serialEnd = sumBy(serial, ({ seconds }) => seconds);
  const partitions = split?.partitions ?? (workload.unsplitTask ? [workload.unsplitTask] : []);
  const slots = scheduleUnits(partitions, workload.backends, cores, serialEnd);
  const concurrentBackends = workload.backends.toSorted((left, right) => right.seconds - left.seconds).slice(0, cores);
  const peakBytes = Math.max(...[partitions, concurrentBackends].map((tasks) => workload.predictPeakBytes(tasks)));
  return { serial, slots, wallSeconds: getEndTime(slots, serialEnd), peakBytes: Number(peakBytes.toPrecision(3)) };
}

/** Rounds `seconds` to 4 significant digits; the model is not more precise than that. */
export function roundSeconds(seconds: number): number {
  return Number(seconds.toPrecision(4));
}
