/** Whole-program checks. LLVM compiles each partition or ThinLTO module separately and performs none of them. */
import type { CodeObject, Configuration } from "@lto-sim/amdgpu-target";
import type { Diagnostic, Module } from "@lto-sim/ir";
import { type Lowering, LOWERINGS } from "@lto-sim/lds-pass";
import type { Link } from "@lto-sim/lto-driver";
import type { Survival } from "@lto-sim/optimizer";
import { SourceIndex } from "../model/source-index.ts";
import { type AccessGraphUnit, LdsAccessGraph } from "./access-graph.ts";
import { checkLimit } from "./limit.ts";
import { checkOverlaps } from "./overlap.ts";
import { checkStackLimit } from "./stack-limit.ts";
import { checkAssemblyDuplicates, checkSanitizerRuntime } from "./generated-symbols.ts";
import { checkOperations } from "./operations.ts";
import { checkTargets } from "./target-mismatch.ts";
import { checkTraps } from "./trap.ts";

type CompiledUnit = Link<CodeObject>["units"][number];

const hasRewrittenFunctions = ({ plan }: Lowering): boolean => plan.access.size > 0;

/** Restores the bodies that the end-of-LTO lowering run analyzed, since forced inlining moves their accesses. */
function getModuleBeforeInlining({ module, compiled }: CompiledUnit): Module {
  const view = compiled.clone();
  for (const global of module.globals()) view.set(global);
  return view;
}

/**
 * Returns true if the lowering run saw all code and every kernel, and followed unknown calls transitively. Its
 * reachability is then an over-approximation, so every access that it rewrote has a valid address.
 */
function hadWholeProgramVisibility({ kind, module, code }: CompiledUnit): boolean {
  const [lowering] = module.passRecords.get(LOWERINGS);
  if (kind === "thin" || lowering?.options.ldsReachability !== "transitive") return false;
  return code.kernels.every(({ fn }) => lowering.uses.indexBySymbol.has(fn.symbol));
}

function checkEndOfLto(units: readonly CompiledUnit[]): Diagnostic[] {
  if (units.every(hadWholeProgramVisibility)) return [];
  if (!units.some(({ module }) => module.passRecords.get(LOWERINGS).some(hasRewrittenFunctions))) return [];
  const graphUnits = units.map((unit): AccessGraphUnit => ({
    module: getModuleBeforeInlining(unit),
    kernels: unit.code.kernels,
    lowerings: unit.module.passRecords.get(LOWERINGS),
    unlowered: new Map(),
  }));
  return checkOverlaps(new LdsAccessGraph(graphUnits));
}

function checkCodegen(units: readonly CompiledUnit[]): Diagnostic[] {
  const graphUnits = units.map(({ module, compiled, code }): AccessGraphUnit => ({
    module: compiled,
    kernels: code.kernels,
    lowerings: compiled.passRecords.get(LOWERINGS).slice(module.passRecords.get(LOWERINGS).length),
    unlowered: code.unlowered,
  }));
  if (!graphUnits.some(({ lowerings, unlowered }) => unlowered.size > 0 || lowerings.some(hasRewrittenFunctions)))
    return [];
  const accessGraph = new LdsAccessGraph(graphUnits);
  return [...checkTraps(accessGraph, graphUnits), ...checkOverlaps(accessGraph)];
}

/** Each object has a metadata note, and the runtime cannot merge two notes that both list printf formats. */
function checkBufferedPrintf(units: readonly CompiledUnit[]): Diagnostic[] {
  const printfUnits = units.filter(({ code }) => code.hasPrintfFormats);
  if (printfUnits.length < 2) return [];
  const isThin = printfUnits.some(({ kind }) => kind === "thin");
  return [
    {
      severity: "error",
      silent: true,
      code: "printf-partitions",
      message:
        `buffered printf: ${printfUnits.length} ${isThin ? "modules" : "partitions"} each write amdhsa.printf into the ` +
        'code object\'s metadata. A ROCm runtime that cannot merge these notes fails with "Cannot find Symbol" for ' +
        `kernels outside the first object. Use ${isThin ? "full LTO with " : ""}one partition, or -mprintf-kind=hostcall`,
      symbols: [],
      files: isThin ? printfUnits.map(({ module }) => module.header.file) : [],
    },
  ];
}

/** The causes of failure other than LDS. `survivals` is empty if the optimizer is simulated exactly. */
export function checkOtherFailures(
  link: Link<CodeObject>,
  survivals: readonly Survival[],
  configuration: Configuration,
): Diagnostic[] {
  return [
    ...checkTargets(link, configuration),
    ...checkStackLimit(link.units, survivals, configuration),
    ...checkOperations(link, survivals, configuration),
    ...checkAssemblyDuplicates(link, configuration),
    ...checkSanitizerRuntime(link, configuration),
  ];
}

export function checkProgram(link: Link<CodeObject>, configuration: Configuration): Diagnostic[] {
  const { units } = link;
  const kernels = units.flatMap(({ code }) => code.kernels);
  const overflows = checkLimit(kernels, configuration.gpu.ldsLimit, new SourceIndex(link));
  // After a fatal lowering error, the frames are synthesized for the report and their addresses are not meaningful.
  if (units.some(({ compiled }) => compiled.passRecords.get(LOWERINGS).some(({ aborted }) => aborted)))
    return overflows;
  return [...overflows, ...checkEndOfLto(units), ...checkCodegen(units), ...checkBufferedPrintf(units)];
}
