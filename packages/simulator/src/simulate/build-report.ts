import { type CodeObject, type Configuration, getFunctionCost } from "@lto-sim/amdgpu-target";
import { type Diagnostic, getElement, type Module, sumBy, type SymbolId, toText } from "@lto-sim/ir";
import type { Link } from "@lto-sim/lto-driver";
import { LinkBounds } from "../bounds/link-bounds.ts";
import { applyBoundsToDiagnostics } from "../bounds/verdict.ts";
import { checkOtherFailures, checkProgram } from "../check/index.ts";
import { reportKernelResources } from "../check/resources.ts";
import { collectSimulationDiagnostics } from "../check/simulation-diagnostics.ts";
import { computeVerdict } from "../model/outcome.ts";
import { listFunctionNames } from "../model/partitions.ts";
import type { KernelReport, LinkSummary, PartitionReport, Report } from "../model/report.ts";
import { createNameTable } from "../names/display-names.ts";
import { predictTime } from "../time/predict.ts";
import { applyExternalCode, type ExternalCode } from "./external-code.ts";

const SEVERITY_ORDER = { error: 0, warning: 1, note: 2 };

/** Merges diagnostics that several partitions or pass runs emit, taking the union of their `symbols` and `files`. */
export function deduplicateDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const duplicateGroups = Map.groupBy(diagnostics, ({ severity, code, silent = false, uncertain = false, message }) =>
    [severity, code, silent, uncertain, message].join(),
  );
  return Array.from(duplicateGroups.values(), (group) => ({
    ...getElement(group, 0),
    symbols: [...new Set(group.flatMap(({ symbols }) => symbols))],
    files: [...new Set(group.flatMap(({ files }) => files))],
  })).sort((left, right) => SEVERITY_ORDER[left.severity] - SEVERITY_ORDER[right.severity]);
}

function reportKernels(link: Link<CodeObject>, bounds: LinkBounds, configuration: Configuration): KernelReport[] {
  const getNames = createNameTable(
    link.units.flatMap(({ code }) => code.kernels.map(({ fn }) => ({ name: toText(fn.name), file: fn.file }))),
  );
  return link.units.flatMap((unit) =>
    unit.code.kernels.map((kernel) => ({
      name: toText(kernel.fn.name),
      get displayName() {
        return getNames(toText(kernel.fn.name)).displayName;
      },
      file: kernel.fn.file,
      partition: unit.index,
      ldsBytes: kernel.ldsBytes,
      ldsLimit: configuration.gpu.ldsLimit,
      dynamicLds: kernel.dynamicLds,
      ...bounds.getLdsBounds(unit, kernel),
      ...reportKernelResources(unit.code, kernel, configuration),
      // Computed lazily: thousands of kernels may each have thousands of variables.
      get variables() {
        return kernel.variables;
      },
    })),
  );
}

function reportPartitions(
  link: Link<CodeObject>,
  seconds: readonly number[],
  configuration: Configuration,
): PartitionReport[] {
  const copyCounts = new Map<SymbolId, number>();
  for (const { module } of link.units) {
    for (const { symbol } of module.getDefinedFunctions()) copyCounts.set(symbol, (copyCounts.get(symbol) ?? 0) + 1);
  }
  const computeModuleCost = (module: Module, duplicatedOnly: boolean): number =>
    sumBy(module.getDefinedFunctions(), (fn) =>
      duplicatedOnly && copyCounts.get(fn.symbol) === 1 ? 0 : getFunctionCost(module, fn, configuration),
    );
  return link.units.map(({ index, kind, module }) => ({
    index,
    ...(kind === "thin" && { file: module.header.file }),
    functions: listFunctionNames(module),
    cost: computeModuleCost(module, false),
    duplicatedCost: computeModuleCost(module, true),
    predictedSeconds: seconds[index] ?? 0,
  }));
}

export function summarizeLink(
  program: Pick<Link<CodeObject>, "inputs" | "merged" | "thinModules">,
  configuration: Configuration,
  optimizer: LinkSummary["optimizer"],
): LinkSummary {
  const { release, optimization, placement, partitions, internalize } = configuration;
  const lto = program.thinModules.length === 0 ? "full" : program.merged ? "mixed" : "thin";
  return {
    llvm: release,
    optimization,
    optimizer,
    lto,
    placement,
    partitions,
    internalize,
    inputCount: program.inputs.length,
    ...(configuration.sources && { sources: configuration.sources }),
    ...(configuration.ldsBudget !== undefined && { ldsBudget: configuration.ldsBudget }),
  };
}

/** Returns the part of the report that decides the verdict. */
export function checkLink(
  link: Link<CodeObject>,
  configuration: Configuration,
  extraDiagnostics: readonly Diagnostic[] = [],
  externalCode: ExternalCode = {},
): Pick<Report, "kernels" | "diagnostics"> {
  const bounds = new LinkBounds(link, configuration);
  const kernels = applyExternalCode(reportKernels(link, bounds, configuration), link, configuration, externalCode);
  const diagnostics = deduplicateDiagnostics([
    ...applyBoundsToDiagnostics(
      [...link.diagnostics, ...checkProgram(link, configuration)],
      link,
      bounds,
      configuration,
    ),
    ...extraDiagnostics,
    ...checkOtherFailures(link, bounds.listSurvivals(), configuration),
    ...collectSimulationDiagnostics(link.inputs, kernels, configuration),
  ]);
  return { kernels, diagnostics };
}

export function buildReport(
  link: Link<CodeObject>,
  configuration: Configuration,
  optimizer: LinkSummary["optimizer"],
  extraDiagnostics: readonly Diagnostic[],
  externalCode: ExternalCode = {},
): Report {
  const { kernels, diagnostics } = checkLink(link, configuration, extraDiagnostics, externalCode);
  const { prediction, unitSeconds } = predictTime(link, configuration);
  return {
    schema: 1,
    ...computeVerdict(diagnostics),
    partitionsExact: !link.plan || configuration.optimization === 0 || (link.hasExactCosts ?? true),
    gpu: configuration.gpu.name,
    link: summarizeLink(link, configuration, optimizer),
    diagnostics,
    kernels,
    partitions: reportPartitions(link, unitSeconds, configuration),
    predicted: prediction,
  };
}
