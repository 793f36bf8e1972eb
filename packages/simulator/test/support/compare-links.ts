// Compares a simulated link with LLVM's link of the same inputs.
import { DEFAULT_DATA_LAYOUT, DEFAULT_SETTINGS, type Settings } from "@lto-sim/amdgpu-target";
import { Context, readModule } from "@lto-sim/ir";
import {
  defaultLinkSettings,
  type JobFile,
  type LlvmLinkOutcome,
  type LlvmLinkSettings,
  runLlvmLink,
} from "@lto-sim/testing";
import type { Report } from "../../src/model/report.ts";
import { simulateLink, type Simulation } from "../../src/simulate/simulate.ts";
import { findOffsetMismatches } from "./compare-offsets.ts";

/** The result for one link. Each kernel counts once; a kernel that only one side has is a mismatch. */
export interface LinkComparison {
  /** LLVM crashed without a message, so only `verdict` is compared. */
  readonly skipped: boolean;
  /** Both links succeed or both fail, and the simulation reports every error and trap that LLVM does. */
  readonly verdict: boolean;
  readonly verdictExact: boolean;
  readonly partitions: boolean;
  /** The simulation reports "miscompiled" and LLVM reports no trap. Only the disassembly can confirm it. */
  readonly silentMiscompile: boolean;
  readonly kernelCount: number;
  readonly withLds: number;
  readonly flagged: number;
  readonly mismatches: readonly KernelMismatch[];
  /** The functions in which a variable's address differs from LLVM's. Only compared at -O0. */
  readonly offsetMismatches?: readonly string[];
}

export interface KernelMismatch {
  readonly kernel: string;
  readonly actual: number | undefined;
  readonly simulated: number | undefined;
  readonly flagged: boolean;
  readonly inRange: boolean;
}

/** Bitcode inputs keep the LTO mode that they were compiled for, as in LLVM's link. */
export function runSimulation(
  inputs: readonly JobFile[],
  overrides: Partial<LlvmLinkSettings>,
  settings: Partial<Settings> = {},
): Simulation {
  const { release, optLevel, partitions, lto, workaround, internalize, promoteAlloca, gpu } = {
    ...defaultLinkSettings,
    ...overrides,
  };
  const context = new Context();
  const modules = inputs.map(({ name, bytes }) => ({
    module: readModule(bytes, context, { file: name, defaultDataLayout: () => DEFAULT_DATA_LAYOUT }),
  }));
  const forcesThin = lto === "thin" && inputs.every(({ name }) => name.endsWith(".ll"));
  return simulateLink(modules, {
    ...DEFAULT_SETTINGS,
    release,
    optimization: optLevel,
    partitions,
    lto: forcesThin ? "thin" : undefined,
    placement: workaround ? "codegen" : "both",
    internalize,
    promoteAlloca,
    gpu,
    ...settings,
  });
}

export function simulateReport(inputs: readonly JobFile[], overrides: Partial<LlvmLinkSettings> = {}): Report {
  return runSimulation(inputs, overrides).report;
}

function findKernelMismatches(actual: LlvmLinkOutcome, simulated: Report): KernelMismatch[] {
  const expected = new Map(actual.kernels.map(({ name, ldsBytes }) => [name, ldsBytes]));
  const found = new Map(simulated.kernels.map((kernel) => [kernel.name, kernel]));
  const names = new Set([...expected.keys(), ...(actual.status === "ok" ? found.keys() : [])]);
  return [...names].flatMap((name) => {
    const [bytes, kernel] = [expected.get(name), found.get(name)];
    if (bytes === kernel?.ldsBytes) return [];
    const inRange =
      bytes !== undefined && kernel !== undefined && kernel.ldsRange[0] <= bytes && bytes <= kernel.ldsRange[1];
    return [{ kernel: name, actual: bytes, simulated: kernel?.ldsBytes, flagged: kernel?.exact === false, inRange }];
  });
}

function formatPartitions(partitions: LlvmLinkOutcome["partitions"]): string {
  const lists: string[] = partitions.map(({ functions }) => functions.toSorted().join()).filter(Boolean);
  return lists.sort().join(" | ");
}

export function compareOutcomes(actual: LlvmLinkOutcome, simulated: Report): LinkComparison {
  const simulatedCodes = new Set(simulated.diagnostics.map(({ code }) => code));
  if (actual.status === "crashed") {
    return {
      skipped: true,
      verdict: simulated.status === "failed",
      verdictExact: simulated.statusExact,
      partitions: true,
      silentMiscompile: false,
      kernelCount: 0,
      withLds: 0,
      flagged: 0,
      mismatches: [],
    };
  }
  const reportsAll = actual.diagnostics.every(({ code }) => code === "other" || simulatedCodes.has(code));
  const mismatches = findKernelMismatches(actual, simulated);
  const split = simulated.partitions.filter(({ file }) => file === undefined);
  return {
    skipped: false,
    verdict: reportsAll && (actual.status === "failed") === (simulated.status === "failed"),
    verdictExact: simulated.statusExact,
    partitions: actual.partitions.length === 0 || formatPartitions(actual.partitions) === formatPartitions(split),
    silentMiscompile: simulated.status === "miscompiled" && !actual.diagnostics.some(({ code }) => code === "lds-trap"),
    kernelCount: actual.kernels.length,
    withLds:
      actual.kernels.filter(({ ldsBytes }) => ldsBytes > 0).length +
      mismatches.filter(({ actual: bytes }) => !bytes).length,
    flagged: simulated.kernels.filter(({ exact }) => !exact).length,
    mismatches,
  };
}

export function compareLinkWithLlvm(
  inputs: readonly JobFile[],
  overrides: Partial<LlvmLinkSettings> = {},
): LinkComparison {
  const [actual, simulated] = [runLlvmLink(inputs, overrides), runSimulation(inputs, overrides)];
  const offsetMismatches =
    overrides.optLevel === 0 && actual.status === "ok" ? findOffsetMismatches(actual, simulated) : [];
  return { ...compareOutcomes(actual, simulated.report), offsetMismatches };
}
