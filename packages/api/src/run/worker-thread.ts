// The calling thread's side of a worker thread.
import { on } from "node:events";
import type * as WorkerThreads from "node:worker_threads";
import { InputError } from "@lto-sim/ir";
import type { Input, LinkResult } from "../options/types.ts";
import type { TaskName, TaskOptions, TaskResult } from "./tasks.ts";
import {
  type Query,
  type QueryMethod,
  type Reply,
  type TaskMessage,
  unwrapReply,
  type WorkerResult,
  type WorkerSetup,
  type WorkItem,
} from "./worker-protocol.ts";

/** A blocked thread cannot observe that the worker has died. */
const QUERY_TIMEOUT_MILLISECONDS = 600_000;

const unreferencedWorkers = new FinalizationRegistry<WorkerThreads.Worker>((worker) => void worker.terminate());

export function createOutOfMemoryError(): InputError {
  return new InputError(
    "out of memory; simulate one GPU with --mcpu, pass --workers 1, or raise the heap limit with " +
      "NODE_OPTIONS=--max-old-space-size=MEGABYTES",
  );
}

export class WorkerThread {
  /** Loaded on demand, since most links start no thread. */
  readonly #threads = process.getBuiltinModule("node:worker_threads");
  readonly #channel = new this.#threads.MessageChannel();
  readonly #answered = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  readonly #worker: WorkerThreads.Worker;
  readonly #onProgress: TaskOptions["onProgress"];

  constructor(name: TaskName, inputs: readonly Input[], { onProgress, ...options }: TaskOptions, heapBytes: number) {
    const queries = this.#channel.port2;
    this.#onProgress = onProgress;
    this.#worker = new this.#threads.Worker(`${import.meta.dirname}/worker.js`, {
      workerData: { name, inputs, options, queries, answered: this.#answered } satisfies WorkerSetup,
      transferList: [queries],
      resourceLimits: { maxOldGenerationSizeMb: heapBytes / 2 ** 20 },
      // The caller's flags, such as --input-type, may be invalid for a file.
      execArgv: [],
    });
    unreferencedWorkers.register(this, this.#worker);
  }

  async runTask(item: WorkItem): Promise<TaskResult> {
    this.#worker.postMessage(item);
    const { data, report } = await this.#receiveResult().catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ERR_WORKER_OUT_OF_MEMORY" ? createOutOfMemoryError() : error;
    });
    const createProxy = <Method extends QueryMethod>(method: Method) =>
      ((argument: unknown) => this.#query({ gpuIndex: item.gpuIndex, method, argument })) as LinkResult[Method];
    const link = report && {
      report,
      explain: createProxy("explain"),
      variablesOf: createProxy("variablesOf"),
      getLocation: createProxy("getLocation"),
      listSymbols: createProxy("listSymbols"),
      explainSymbols: createProxy("explainSymbols"),
    };
    return { data, link };
  }

  /** The thread answers queries while its results are reachable, but does not keep the process alive. */
  detach(): void {
    this.#worker.unref();
  }

  async terminate(): Promise<void> {
    await this.#worker.terminate();
  }

  async #receiveResult(): Promise<WorkerResult> {
    for await (const [message] of on(this.#worker, "message", { close: ["exit"] }) as AsyncIterable<[TaskMessage]>) {
      if ("progress" in message) this.#onProgress?.(message.progress);
      else return unwrapReply(message);
    }
    throw new Error("the worker thread exited without a result");
  }

  #query(query: Query): unknown {
    Atomics.store(this.#answered, 0, 0);
    this.#channel.port1.postMessage(query);
    Atomics.wait(this.#answered, 0, 0, QUERY_TIMEOUT_MILLISECONDS);
    const reply = this.#threads.receiveMessageOnPort(this.#channel.port1);
    if (!reply) throw createOutOfMemoryError();
    return unwrapReply(reply.message as Reply<unknown>);
  }
}
