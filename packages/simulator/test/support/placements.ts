// Measures LLVM's outcome for the small links per placement of LDS lowering, LTO mode and release.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type Placement, PLACEMENTS } from "@lto-sim/amdgpu-target";
import type { Release } from "@lto-sim/ir";
import {
  getCachedDirectory,
  getToolOutput,
  type JobFile,
  type LlvmLinkResult,
  REFERENCE_RELEASE,
  ROOT,
  runLlvmLink,
  runTool,
} from "@lto-sim/testing";

const CASES = join(ROOT, "fixtures/cases");
const EDGE_CASES = join(import.meta.dirname, "../fixtures/placements");
export const PLACEMENTS_FILE = `${EDGE_CASES}.json`;

export interface PlacementRun {
  readonly release: Release;
  readonly optimization: 0 | 3;
  readonly placement: Placement;
  readonly lto: "full" | "thin";
  /** The inputs were compiled with `-funified-lto`. */
  readonly unified: boolean;
  readonly partitions: number;
}

export interface PlacementOutcome {
  readonly links: boolean;
  /** LLVM's errors and warnings, as the simulator's diagnostic codes. */
  readonly codes: readonly string[];
  /** For a failed link, only the kernels that overflowed. */
  readonly ldsBytes: Readonly<Record<string, number>>;
}

/** Keyed by job, then by run name. */
export type PlacementRecord = Record<string, Record<string, PlacementOutcome>>;

export function listPlacementJobs(): Map<string, string> {
  const directories = [CASES, EDGE_CASES].flatMap((parent) =>
    readdirSync(parent, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? join(parent, entry.name) : [],
    ),
  );
  return new Map(directories.map((directory) => [basename(directory), directory]));
}

export function formatRunName({ release, optimization, placement, lto, unified, partitions }: PlacementRun): string {
  return `LLVM ${release} -O${optimization} ${placement} ${unified ? "unified " : ""}${lto} x${partitions}`;
}

/** Every job runs on each release. Placement jobs also run with every combination of placement and LTO mode. */
export function listPlacementRuns(job: string): PlacementRun[] {
  const defaultRun: PlacementRun = {
    release: REFERENCE_RELEASE,
    optimization: 0,
    placement: "both",
    lto: "full",
    unified: false,
    partitions: 1,
  };
  const isCase = listPlacementJobs().get(job) === join(CASES, job);
  const modes: Partial<PlacementRun>[] = [{ partitions: 1 }, { partitions: 4 }, { lto: "thin" }];
  const unified = job.startsWith("lds-") ? [false, true] : [false];
  const placements = isCase && !job.startsWith("lds-") ? (["both", "codegen"] as const) : PLACEMENTS;
  const runs: Partial<PlacementRun>[] = [
    ...unified.flatMap((isUnified) =>
      placements.flatMap((placement) => modes.map((mode) => ({ ...mode, placement, unified: isUnified }))),
    ),
    ...([18, 19, 20, 21] as const).flatMap((release) => modes.map((mode) => ({ ...mode, release }))),
    ...(isCase ? modes.map((mode) => ({ ...mode, optimization: 3 as const })) : []),
    ...(isCase ? [] : [{ release: 19, placement: "codegen" } as const]),
    ...(job.startsWith("lds-")
      ? (["codegen", "lto-last"] as const).map((placement) => ({ release: 19 as const, placement }))
      : []),
  ];
  return runs.map((run) => ({ ...defaultRun, ...run }));
}

function toUnifiedBitcode({ name, bytes }: JobFile, release: Release): JobFile {
  const flags = ["-unified-lto", "-thinlto-split-lto-unit", "-thinlto-bc"];
  const directory = getCachedDirectory(release, [...flags, bytes], (temporaryDirectory) => {
    getToolOutput(release, "opt", [...flags, "-o", join(temporaryDirectory, "unified.bc")], bytes);
  });
  return { name: name.replace(/ll$/, "bc"), bytes: readFileSync(join(directory, "unified.bc")) };
}

export function runLlvmPlacementLink(inputs: readonly JobFile[], run: PlacementRun): LlvmLinkResult {
  const { release, optimization, placement, lto, unified, partitions } = run;
  return runLlvmLink(unified ? inputs.map((input) => toUnifiedBitcode(input, release)) : inputs, {
    release,
    optLevel: optimization,
    partitions,
    lto,
    workaround: placement === "codegen",
    linkerArguments: unified ? [`--lto=${lto}`] : [],
  });
}

/** No flag disables only the codegen run of the pass, so `llc` stops before it and restarts after it. */
function compileWithoutLowering(module: string, { release, optimization }: PlacementRun) {
  const flags = [`-O${optimization}`, "-mcpu=gfx90a", "-relocation-model=pic", "-o", "-"];
  const execSync = release >= 22 ? ["-amdgpu-enable-lower-exec-sync=false"] : [];
  const before = runTool(release, "llc", [...flags, ...execSync, "-stop-before=amdgpu-lower-module-lds", module]);
  if (before.status !== 0) return before;
  const text = before.stdout.slice(before.stdout.indexOf("\n"), before.stdout.indexOf("\n...\n"));
  return runTool(release, "llc", [...flags, "-start-after=amdgpu-lower-module-lds"], text);
}

function toPlacementOutcome({ status, diagnostics, kernels }: LlvmLinkResult): PlacementOutcome {
  return {
    links: status === "ok",
    codes: [...new Set(diagnostics.map(({ code }) => code))].filter((code) => code !== "other").sort(),
    ldsBytes: Object.fromEntries(kernels.map(({ name, ldsBytes }) => [name, ldsBytes])),
  };
}

function measureWithoutCodegenLowering(link: LlvmLinkResult, run: PlacementRun): PlacementOutcome {
  const saved = readdirSync(link.directory).filter((name) => name.endsWith(".precodegen.bc"));
  const failsAnyway = link.diagnostics.some(({ code }) => code === "undefined-symbol");
  if (saved.length === 0 || failsAnyway)
    return { ...toPlacementOutcome(link), codes: failsAnyway ? ["undefined-symbol"] : [] };
  const results = saved.map((name) => compileWithoutLowering(join(link.directory, name), run));
  const links = results.every(({ status }) => status === 0);
  const kernels = results.flatMap(({ stdout }) => [
    ...stdout.matchAll(/\.amdhsa_kernel (\S+)\s+\.amdhsa_group_segment_fixed_size (\d+)/g),
  ]);
  return {
    links,
    codes: results.some(({ stderr }) => stderr.includes("used by non-kernel function")) ? ["lds-trap"] : [],
    ldsBytes: Object.fromEntries(links ? kernels.map(([, name, bytes]) => [name, Number(bytes)]) : []),
  };
}

export function measureOutcome(inputs: readonly JobFile[], run: PlacementRun): PlacementOutcome {
  const link = runLlvmPlacementLink(inputs, run);
  const compilesAgain = run.placement === "lto-last" && link.status !== "crashed";
  return compilesAgain ? measureWithoutCodegenLowering(link, run) : toPlacementOutcome(link);
}
