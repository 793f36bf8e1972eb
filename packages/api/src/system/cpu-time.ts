// Measures child processes for the calibration, which other load on the machine must not distort.
import { getElement, InputError } from "@lto-sim/ir";
import { readText } from "./files.ts";

/** USER_HZ, the unit of /proc/PID/stat. */
const TICKS_PER_SECOND = 100;
/** A single-threaded child that waits longer than this shares its core, which also inflates its CPU time. */
const MAX_WALL_TO_CPU_RATIO = 1.4;

export interface ChildTime {
  readonly cpuSeconds: number;
  readonly wallSeconds: number;
}

/** Node has no API for the CPU time of children, so it is read from /proc. Other systems get the wall time. */
function readChildCpuSeconds(): number {
  if (process.platform !== "linux") return performance.now() / 1000;
  const stat = readText("/proc/self/stat");
  // The fields after the command name start with field 3; cutime and cstime are fields 16 and 17.
  const [user, system] = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(13, 15);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** Returns the time of the child processes that `callback` runs and waits for. */
export async function measureChildTime(callback: () => Promise<void>): Promise<ChildTime> {
  const [cpuStart, wallStart] = [readChildCpuSeconds(), performance.now()];
  await callback();
  return { cpuSeconds: readChildCpuSeconds() - cpuStart, wallSeconds: (performance.now() - wallStart) / 1000 };
}

/** Returns the minimum CPU time among the `times` that load did not distort; throws if there is none. */
export function selectUndistortedSeconds(times: readonly ChildTime[]): number {
  const undistorted = times.filter(({ cpuSeconds, wallSeconds }) => wallSeconds <= cpuSeconds * MAX_WALL_TO_CPU_RATIO);
  if (undistorted.length > 0) return Math.min(...undistorted.map(({ cpuSeconds }) => cpuSeconds));
  const { cpuSeconds, wallSeconds } = getElement(times, 0);
  throw new InputError(
    `the machine is busy: the linker took ${wallSeconds.toFixed(2)} s for ${cpuSeconds.toFixed(2)} s of CPU time, ` +
      "so no calibration was saved; run calibrate again when it is idle",
  );
}
