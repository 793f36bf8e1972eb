// A worker thread's side. It runs the task for each item that it receives, and keeps the simulations to answer queries.
import { createLazy, InputError } from "@lto-sim/ir";
import { createJobs } from "../jobs/create-jobs.ts";
import type { LinkResult } from "../options/types.ts";
import { TASKS } from "./tasks.ts";
import type { Query, Reply, TaskMessage, WorkerResult, WorkerSetup, WorkItem } from "./worker-protocol.ts";

async function createReply<Value>(compute: () => Promise<Value>): Promise<Reply<Value>> {
  return compute().then(
    (value) => ({ value }),
    (error: unknown) => ({ error, isInputError: error instanceof InputError }),
  );
}

export function serveTasks(): void {
  const { parentPort, workerData } = process.getBuiltinModule("node:worker_threads");
  const { name, inputs, options: requested, queries, answered } = workerData as WorkerSetup;
  const postMessage = (message: TaskMessage): void => parentPort?.postMessage(message);
  const options = { ...requested, onProgress: (progress: string) => postMessage({ progress }) };
  const getJobs = createLazy(() => createJobs(inputs, options));
  const links = new Map<number, LinkResult>();

  const runTask = async ({ gpuIndex, part }: WorkItem): Promise<WorkerResult> => {
    const jobs = await getJobs();
    const { data, link } = await TASKS[name](await jobs.readJob(gpuIndex), { ...options, part }, jobs);
    if (link) links.set(gpuIndex, link);
    return { data, report: link?.report };
  };
  parentPort?.on("message", async (item: WorkItem) => postMessage(await createReply(() => runTask(item))));

  queries.on("message", async ({ gpuIndex, method, argument }: Query) => {
    queries.postMessage(await createReply(async () => links.get(gpuIndex)?.[method](argument as never)));
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
}
