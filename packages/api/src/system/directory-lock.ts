import { mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { withPathContext } from "./system-errors.ts";

/** A lock is held only while files are renamed, so an older one belongs to a process that was killed. */
const STALE_MILLISECONDS = 30_000;
const RETRY_MILLISECONDS = 20;

/** Waits for exclusive access to `directory` among lto-sim processes. */
export async function lockDirectory(directory: string, signal: AbortSignal): Promise<Disposable> {
  const path = join(directory, ".lto-sim.lock");
  const unlock = (): void => rmSync(path, { recursive: true, force: true });
  // With `recursive`, the result is undefined if the directory exists.
  while (withPathContext(directory, () => mkdirSync(path, { recursive: true })) === undefined) {
    const createdAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - createdAt > STALE_MILLISECONDS) unlock();
    await setTimeout(RETRY_MILLISECONDS, undefined, { signal });
  }
  return { [Symbol.dispose]: unlock };
}
