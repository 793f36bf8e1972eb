import { existsSync, mkdirSync, unlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "@lto-sim/ir";
import { readText } from "./files.ts";
import { writeOutput } from "./output.ts";
import { withPathContext } from "./system-errors.ts";

/** The file contains one number: the ratio of this machine's link time to the reference machine's. */
export function getCalibrationPath(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "lto-sim", "time-scale");
}

export function loadTimeScale(): number | undefined {
  const path = getCalibrationPath();
  if (!existsSync(path)) return undefined;
  const scale = Number(readText(path));
  if (scale > 0 && Number.isFinite(scale)) return scale;
  throw new InputError(
    "invalid time scale: expected a positive number; run lto-sim calibrate, or lto-sim calibrate --reset",
    path,
  );
}

export function saveTimeScale(scale: number): Promise<void> {
  const path = getCalibrationPath();
  withPathContext(path, () => mkdirSync(dirname(path), { recursive: true }));
  return writeOutput({ path, getContents: () => `${scale}\n` }, { inputs: [], isOwnOutput: () => true });
}

export function deleteTimeScale(): void {
  const path = getCalibrationPath();
  if (existsSync(path)) withPathContext(path, () => unlinkSync(path));
}
