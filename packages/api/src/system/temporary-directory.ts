import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { withPathContext } from "./system-errors.ts";

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Defers SIGINT, SIGTERM and SIGHUP until `callback` has cleaned up: the signal aborts its `AbortSignal` and is raised
 * again afterwards. No handler is installed at other times, so Ctrl-C terminates a busy simulation immediately.
 */
export async function withDeferredSignals<T>(callback: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const onInterrupt = (name: NodeJS.Signals) => {
    received = name;
    controller.abort();
  };
  for (const name of INTERRUPTS) process.on(name, onInterrupt);
  try {
    return await callback(controller.signal);
  } finally {
    // Lets the handler run for a signal that arrived during synchronous code.
    await setImmediate();
    for (const name of INTERRUPTS) process.off(name, onInterrupt);
    if (received && process.listenerCount(received) === 0) process.kill(process.pid, received);
  }
}

/** Creates a directory in `parent` that is removed on disposal. */
export function createDisposableDirectory(parent: string): Disposable & { readonly path: string } {
  return withPathContext(parent, () => mkdtempDisposableSync(join(resolve(parent), ".lto-sim-")));
}

export interface TemporaryDirectory {
  readonly directory: string;
  readonly signal: AbortSignal;
}

export function withTemporaryDirectory<T>(callback: (temporary: TemporaryDirectory) => Promise<T>): Promise<T> {
  return withDeferredSignals(async (signal) => {
    using directory = createDisposableDirectory(tmpdir());
    return await callback({ directory: directory.path, signal });
  });
}
