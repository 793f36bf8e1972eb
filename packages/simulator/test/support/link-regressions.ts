// Links that the model once simulated incorrectly: one directory of .ll files each.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type JobFile, type LlvmLinkOutcome, type LlvmLinkSettings, readJob } from "@lto-sim/testing";

const FIXTURE_DIRECTORY = join(import.meta.dirname, "../fixtures/link-regressions");
export const EXPECTATION_FILE = `${FIXTURE_DIRECTORY}.json`;

/** LLVM's outcome by regression name. */
export type RegressionExpectations = Record<string, LlvmLinkOutcome>;

export const listRegressions = (): string[] => readdirSync(FIXTURE_DIRECTORY).toSorted();

export const readRegressionInputs = (name: string): JobFile[] => readJob(join(FIXTURE_DIRECTORY, name));

/** The prefix of `name` selects ThinLTO (`thin-`) or LDS lowering after the split (`late-lowering-`). */
export function getRegressionSettings(name: string): Partial<LlvmLinkSettings> {
  const settings = { optLevel: 3, partitions: 4 } as const;
  if (name.startsWith("thin-")) return { ...settings, lto: "thin" };
  return name.startsWith("late-lowering-") ? { ...settings, workaround: true, internalize: false } : settings;
}
