// The client of probe-server.c.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { getCachedDirectory, getToolPath } from "@lto-sim/testing";

const SOURCE = join(import.meta.dirname, "probe-server.c");
const WARM_UP_REQUEST = 'Ctarget triple = "amdgcn-amd-amdhsa"\ndefine void @f() { ret void }';

export interface ProbeTarget {
  readonly release: Release;
  /** A GPU, optionally followed by `:wave64`. */
  readonly subtarget: string;
  readonly level: 0 | 2;
}

function buildServer(release: Release): string {
  const directory = getCachedDirectory(release, [readFileSync(SOURCE)], (output) => {
    execFileSync("cc", ["-O1", "-shared", "-fPIC", SOURCE, "-o", join(output, "probe-server.so")]);
  });
  return join(directory, "probe-server.so");
}

/** Returns one response for each of `requests`. Results are cached, so an interrupted recording resumes. */
export function sendRequests({ release, subtarget, level }: ProbeTarget, requests: readonly string[]): string[] {
  if (requests.length === 0) return [];
  const [gpu, wave64] = subtarget.split(":");
  const input = `${[WARM_UP_REQUEST, ...requests].join("\0")}\0`;
  const env = {
    LD_PRELOAD: buildServer(release),
    PROBE_GPU: gpu,
    PROBE_FEATURES: wave64 ? "+wavefrontsize64" : "",
    PROBE_LEVEL: String(level),
    // Returning freed memory to the system after each module doubles the time.
    MALLOC_TRIM_THRESHOLD_: String(2 ** 30),
    MALLOC_MMAP_THRESHOLD_: String(2 ** 25),
  };
  const directory = getCachedDirectory(release, [JSON.stringify(env), input], (output) => {
    const { stdout, error } = spawnSync(getToolPath(release, "llc"), { input, env, maxBuffer: Infinity });
    if (error) throw error;
    writeFileSync(join(output, "responses"), stdout);
  });
  const responses = readFileSync(join(directory, "responses"), "utf8").split("\n").slice(1, -1);
  if (responses.length !== requests.length)
    throw new Error(`llc ${release} answered ${responses.length} of ${requests.length} requests for ${subtarget}`);
  return responses;
}
