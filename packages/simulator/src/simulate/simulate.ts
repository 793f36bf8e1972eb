// Runs the driver with the AMDGPU target.

import {
  type CodeObject,
  type Configuration,
  createAmdgpuTarget,
  resolveConfiguration,
  type Settings,
} from "@lto-sim/amdgpu-target";
import type { Diagnostic } from "@lto-sim/ir";
import {
  generateCode,
  type InputKnowledge,
  type Link,
  type LinkInput,
  linkObjects,
  type LinkOptions,
  type OptimizedProgram,
  optimizeProgram,
  type PreSplitProgram,
  runFullLtoLastPasses,
} from "@lto-sim/lto-driver";
import type { Report } from "../model/report.ts";
import { buildReport } from "./build-report.ts";
import type { ExternalCode } from "./external-code.ts";
import { withoutCodegenErrors } from "./skip-codegen.ts";

/** Caller-supplied additions to a link that do not change the simulated settings. */
export interface SimulationHooks
  extends Pick<LinkOptions, "externalOptimizer" | "trace" | "progress" | keyof InputKnowledge>, ExternalCode {
  /** As `--lto-emit-llvm`. */
  readonly skipsCodegen?: boolean | undefined;
  /** Additional diagnostics to include in the report. */
  readonly diagnostics?: readonly Diagnostic[];
}

export interface Simulation {
  readonly report: Report;
  readonly link: Link<CodeObject>;
  readonly configuration: Configuration;
}

/** A link processed up to the split, reusable for any partition count. */
export interface PreparedLink {
  readonly program: PreSplitProgram;
  readonly configuration: Configuration;
  simulatePartitions(partitions: number): Simulation;
}

const DEFAULT_IMPORT_LIMIT = 100;

export function getLinkOptions(configuration: Configuration, hooks: SimulationHooks): LinkOptions {
  const { forceImportAll, instructionLimit = DEFAULT_IMPORT_LIMIT } = configuration.importTuning;
  const keepsNonPrevailingCopies = forceImportAll && configuration.behaviours.thinKeepsLosingCopies;
  return { ...configuration, ...hooks, forceImportAll, instructionLimit, keepsNonPrevailingCopies };
}

export function configureLink(inputs: readonly LinkInput[], settings: Settings): Configuration {
  return resolveConfiguration(
    settings,
    inputs.map(({ module }) => module),
  );
}

/** Runs the placement-independent part of the link. */
export function optimizeInputs(
  inputs: readonly LinkInput[],
  configuration: Configuration,
  hooks: SimulationHooks,
): OptimizedProgram {
  return optimizeProgram(inputs, getLinkOptions(configuration, hooks), createAmdgpuTarget(configuration));
}

export function runPreSplitPasses(
  optimized: OptimizedProgram,
  configuration: Configuration,
  hooks: SimulationHooks,
): PreSplitProgram {
  return runFullLtoLastPasses(optimized, getLinkOptions(configuration, hooks), createAmdgpuTarget(configuration));
}

export function compileLink(
  program: PreSplitProgram,
  configuration: Configuration,
  hooks: SimulationHooks,
): Simulation {
  const options = getLinkOptions(configuration, hooks);
  const target = createAmdgpuTarget(configuration);
  const link = linkObjects(generateCode(program, configuration.partitions, options, target), options, target);
  const optimizer = hooks.externalOptimizer ? "llvm" : "model";
  const report = buildReport(link, configuration, optimizer, hooks.diagnostics ?? [], hooks);
  return { link, configuration, report: hooks.skipsCodegen ? withoutCodegenErrors(report, program) : report };
}

export function prepareLink(
  inputs: readonly LinkInput[],
  settings: Settings,
  hooks: SimulationHooks = {},
): PreparedLink {
  const configuration = configureLink(inputs, settings);
  const program = runPreSplitPasses(optimizeInputs(inputs, configuration, hooks), configuration, hooks);
  return {
    program,
    configuration,
    simulatePartitions: (partitions) => compileLink(program, { ...configuration, partitions }, hooks),
  };
}

export function simulateLink(
  inputs: readonly LinkInput[],
  settings: Settings,
  hooks: SimulationHooks = {},
): Simulation {
  return prepareLink(inputs, settings, hooks).simulatePartitions(settings.partitions);
}
