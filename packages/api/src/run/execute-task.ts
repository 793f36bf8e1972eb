// Runs a task for each GPU: on worker threads if they save time or the link needs a larger heap than Node's default.
// Threads that the GPUs leave idle take the parts of a comparison.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { getHeapStatistics } from "node:v8";
import { type ComparisonPart, listComparisonParts } from "@lto-sim/simulator";
import pLimit from "p-limit";
import { createJobs, type JobList } from "../jobs/create-jobs.ts";
import type { Input } from "../options/types.ts";
import { getMachineMemory } from "../system/memory.ts";
import { tuneCompilerForLink } from "../system/v8-flags.ts";
import { mergeComparisonParts, type TaskName, type TaskOptions, type TaskResult, TASKS } from "./tasks.ts";
import type { WorkItem } from "./worker-protocol.ts";
import { createOutOfMemoryError, WorkerThread } from "./worker-thread.ts";

/** A smaller link takes less time on a thread whose code V8 has already compiled than on a new one. */
const MIN_PARALLEL_LINK_BYTES = 4 * 2 ** 20;
/** An upper estimate of the memory that a task needs for each byte of bitcode. */
const MEMORY_PER_INPUT_BYTE = 25;

/** Each worker reads the inputs itself, and only the calling thread can defer signals for child processes. */
function canUseWorkers({ inputPaths }: JobList, { optimizer, measure, onPass }: TaskOptions): boolean {
  return optimizer !== "llvm" && !measure && !onPass && inputPaths.every((path) => statSync(path).isFile());
}

/** Returns 0 to run on the calling thread. */
function chooseWorkerCount(jobs: JobList, options: TaskOptions, partCount: number): number {
  const linkMemory = jobs.maxLinkBytes * MEMORY_PER_INPUT_BYTE;
  const usefulCount = jobs.maxLinkBytes < MIN_PARALLEL_LINK_BYTES ? 1 : availableParallelism();
  const count = Math.min(
    options.workers ?? Math.min(usefulCount, Math.floor(getMachineMemory() / linkMemory)),
    jobs.gpuCount * partCount,
  );
  const requiredCount = count > 1 ? count : Number(linkMemory > getHeapStatistics().heap_size_limit);
  return requiredCount > 0 && canUseWorkers(jobs, options) ? requiredCount : 0;
}

async function runOnWorkers(workers: readonly WorkerThread[], items: readonly WorkItem[]): Promise<TaskResult[]> {
  const idle = [...workers];
  const limit = pLimit(workers.length);
  let failure: unknown;
  const runTask = async (item: WorkItem): Promise<TaskResult> => {
    if (failure) throw failure;
    const worker = idle.pop() as WorkerThread;
    const result = await worker.runTask(item).catch((error: unknown) => Promise.reject((failure = error)));
    idle.push(worker);
    return result;
  };
  const outcomes = await Promise.allSettled(items.map((item) => limit(runTask, item)));
  const isQueried = !failure && outcomes.some((outcome) => outcome.status === "fulfilled" && outcome.value.link);
  await Promise.all(workers.map(async (worker) => (isQueried ? worker.detach() : worker.terminate())));
  // Reports the error of the first GPU, whichever thread failed first.
  return outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

/** The inputs that this thread has read are released before the workers read them again. */
async function runOrPlanTask(
  name: TaskName,
  inputs: readonly Input[],
  options: TaskOptions,
  partCount: number,
): Promise<TaskResult[] | { readonly workerCount: number; readonly gpuCount: number }> {
  const jobs = await createJobs(inputs, options, { usesLlvm: options.measure });
  tuneCompilerForLink(jobs.maxLinkBytes);
  const workerCount = chooseWorkerCount(jobs, options, partCount);
  if (workerCount > 0) return { workerCount, gpuCount: jobs.gpuCount };
  return jobs.forEachGpu<TaskResult>((job) => TASKS[name](job, options, jobs));
}

async function runTaskForEachGpu(
  name: TaskName,
  inputs: readonly Input[],
  options: TaskOptions,
): Promise<TaskResult[]> {
  const parts: ComparisonPart[] = name === "compare" ? listComparisonParts(options.lto) : [];
  const plan = await runOrPlanTask(name, inputs, options, parts.length || 1);
  if (Array.isArray(plan)) return plan;

  const { workerCount, gpuCount } = plan;
  const workers = Array.from(
    { length: workerCount },
    () => new WorkerThread(name, inputs, options, getMachineMemory() / workerCount),
  );
  const gpus = Array.from({ length: gpuCount }, (_, gpuIndex) => ({ gpuIndex }));
  if (workerCount <= gpuCount) return runOnWorkers(workers, gpus);
  const items = gpus.flatMap((gpu) => parts.map((part) => ({ ...gpu, part })));
  const results = (await runOnWorkers(workers, items)) as TaskResult<"compare">[];
  return gpus.map(() => mergeComparisonParts(results.splice(0, parts.length)));
}

/** Returns one result for each GPU, in the same order and with the same content for any number of workers. */
export async function executeTask<Name extends TaskName>(
  name: Name,
  inputs: readonly Input[],
  options: TaskOptions,
): Promise<TaskResult<Name>[]> {
  try {
    return (await runTaskForEachGpu(name, inputs, options)) as TaskResult<Name>[];
  } catch (error) {
    throw error instanceof RangeError && error.message.includes("allocation failed") ? createOutOfMemoryError() : error;
  }
}
