// Small programs whose LDS depends on one fold that only the link enables. Their sources are in programs/hip-folds.
import { join } from "node:path";
import type { LlvmLinkOutcome } from "@lto-sim/testing";

export const FOLD_FIXTURE_DIRECTORY = join(import.meta.dirname, "../fixtures/link-folds");
export const FOLD_EXPECTATION_FILE = `${FOLD_FIXTURE_DIRECTORY}.json`;
export const FOLD_SETTINGS = { optLevel: 3 } as const;

/** LLVM's outcome by program name. */
export type FoldExpectations = Record<string, LlvmLinkOutcome>;
