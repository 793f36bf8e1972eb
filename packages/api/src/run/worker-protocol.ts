// The messages between worker-thread.ts and serve-tasks.ts.
import type { MessagePort } from "node:worker_threads";
import { InputError } from "@lto-sim/ir";
import type { Report } from "@lto-sim/simulator";
import type { Input, LinkResult } from "../options/types.ts";
import type { TaskName, TaskOptions, TaskResult } from "./tasks.ts";

export interface WorkerSetup {
  readonly name: TaskName;
  readonly inputs: readonly Input[];
  readonly options: TaskOptions;
  /** Queries are synchronous, so they have a port of their own, and `answered[0]` becomes 1 with each answer. */
  readonly queries: MessagePort;
  readonly answered: Int32Array;
}

/** What a worker does for one message. */
export interface WorkItem extends Pick<TaskOptions, "part"> {
  readonly gpuIndex: number;
}

export type QueryMethod = Exclude<keyof LinkResult, "report">;

export interface Query {
  readonly gpuIndex: number;
  readonly method: QueryMethod;
  readonly argument: unknown;
}

/** Structured cloning does not preserve the class of an error. */
export type Reply<Value> = { readonly value: Value } | { readonly error: unknown; readonly isInputError: boolean };

export interface WorkerResult {
  readonly data: TaskResult["data"];
  readonly report: Report | undefined;
}

export type TaskMessage = { readonly progress: string } | Reply<WorkerResult>;

export function unwrapReply<Value>(reply: Reply<Value>): Value {
  if ("value" in reply) return reply.value;
  throw reply.isInputError ? new InputError((reply.error as Error).message) : reply.error;
}
