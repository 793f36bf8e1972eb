// Determines the link failures and dropped symbols that splitting causes, with ld.lld and with lto-sim.
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { getToolOutput, type JobFile, runLlvmLink } from "@lto-sim/testing";
import { simulateReport } from "./compare-links.ts";

export interface SplitLinkOutcome {
  /** Whether the link succeeds with four partitions. */
  readonly links: boolean;
  /** Symbols that are exported with one partition but not with four. */
  readonly lost: readonly string[];
}

const SETTINGS = { optLevel: 0, partitions: 4, internalize: false } as const;

/** Returns undefined if `input` also fails to link with one partition. */
export function getLlvmSplitOutcome(input: JobFile, release: Release): SplitLinkOutcome | undefined {
  const getExportedSymbols = (partitions: number): string[] | undefined => {
    const { status, directory } = runLlvmLink([input], { ...SETTINGS, release, partitions });
    if (status !== "ok") return undefined;
    const flags = ["--dynamic", "--defined-only", "--format=just-symbols", join(directory, "out")];
    return getToolOutput(release, "llvm-nm", flags).split("\n").filter(Boolean);
  };
  const [unsplit, split] = [getExportedSymbols(1), getExportedSymbols(SETTINGS.partitions)];
  if (!unsplit) return undefined;
  return { links: split !== undefined, lost: unsplit.filter((name) => split && !split.includes(name)).sort() };
}

export function getSimulatedSplitOutcome(input: JobFile, release: Release): SplitLinkOutcome {
  const { status, diagnostics } = simulateReport([input], { ...SETTINGS, release });
  const droppedSymbols = diagnostics.flatMap(({ code, symbols }) =>
    code === "split-drops-function" ? symbols : code === "split-drops-alias" ? symbols.slice(0, 1) : [],
  );
  return { links: status !== "failed", lost: status === "failed" ? [] : droppedSymbols.sort() };
}
