// The stages of a link, in order. No stage mutates its input, so a sweep over placements or partition counts reruns
// only the stages that the setting affects.

import {
  createLazy,
  type Diagnostic,
  type Global,
  type Module,
  type Pass,
  PassRecordKey,
  type SymbolId,
} from "@lto-sim/ir";
import { buildFullLtoPipeline, buildThinLtoPipeline, clearAnalyses, globalDce } from "@lto-sim/optimizer";
import { buildPartitionModules, type Split, type SplitProposal } from "@lto-sim/partitioner";
import { checkUndefinedSymbols, findEmittedSymbols, type InputKnowledge } from "./final-link.ts";
import { mergeModules } from "./full/merge.ts";
import { PassManager, type PassOptions } from "./pass-manager.ts";
import { type LinkInput, type ResolvedSymbols, resolveSymbols } from "./symbols/resolve.ts";
import { type LtoMode, SummaryIndex } from "./symbols/summary-index.ts";
import type { Target } from "./target.ts";
import { prepareThinBackends, type ThinOptions } from "./thin/backends.ts";

/** On a module that the model optimized, and on its partitions: that module before optimization. */
export const UNOPTIMIZED_MODULE = new PassRecordKey<Module>("unoptimized module");

/** On the result of an external optimizer: that tool's module after the end-of-LTO callbacks `passNames`. */
export const EXTERNAL_PRE_SPLIT_MODULE = new PassRecordKey<{
  readonly passNames: readonly string[];
  /** `simulated` provides the symbol ids of the globals that the callbacks created. */
  readonly read: (simulated: Module) => Module;
}>("external pre-split module");

/**
 * Returns the full LTO module as it is before the end-of-LTO callbacks, with the symbol ids of `merged`. The locals in
 * `merged` have the names that LLVM assigns.
 */
export type OptimizerStage = (merged: Module) => Module;

export interface StageOptions extends PassOptions {
  /** Called at the start of each step. */
  readonly progress?: (step: string) => void;
}

export interface LinkOptions extends StageOptions, ThinOptions, InputKnowledge {
  /** Overrides the LTO mode that the inputs were compiled for. */
  readonly lto?: LtoMode;
  readonly allowUndefined: boolean;
  readonly allowMultipleDefinition: boolean;
  /** Replaces the model for the full LTO module. */
  readonly externalOptimizer?: OptimizerStage;
}

export interface OptimizedProgram {
  /** The loaded inputs, in link order. */
  readonly inputs: readonly Module[];
  readonly symbols: ResolvedSymbols["symbols"];
  readonly machineCode: ResolvedSymbols["machineCode"];
  /** The merged full LTO inputs. Absent, like the later stages of that module, if all inputs are ThinLTO. */
  readonly merged?: Module;
  readonly optimized?: Module;
  /** One optimized module per ThinLTO input. */
  readonly thinModules: readonly Module[];
  readonly diagnostics: readonly Diagnostic[];
}

export interface PreSplitProgram extends OptimizedProgram {
  /** The module after the end-of-LTO callbacks, which is the splitter's input. */
  readonly finished?: Module;
  /** False if `finished` has the function sizes of the model, and not those of LLVM. */
  readonly hasExactCosts?: boolean;
  readonly split?: () => Split;
}

/** One codegen invocation: a partition or a ThinLTO module. */
export interface CodegenUnit<MachineCode> {
  readonly index: number;
  readonly kind: "partition" | "thin";
  /** The input to codegen. */
  readonly module: Module;
  /** After codegen's IR passes. */
  readonly compiled: Module;
  readonly emitted: ReadonlySet<SymbolId>;
  readonly code: MachineCode;
}

export interface Link<MachineCode> extends PreSplitProgram {
  /** Absent if the module was not split. */
  readonly plan?: SplitProposal;
  readonly units: readonly CodegenUnit<MachineCode>[];
  /** Whether a reference to `global` is an error. Set once the objects are linked. */
  readonly isUndefined?: (global: Global) => boolean;
}

export function optimizeProgram<MachineCode>(
  inputs: readonly LinkInput[],
  options: LinkOptions,
  target: Target<MachineCode>,
): OptimizedProgram {
  const manager = new PassManager(options);
  const { optimization } = options;

  options.progress?.("Merging");
  const resolved = resolveSymbols(inputs, options, manager);
  // The set of loaded inputs and each symbol's prevailing definition are final from here on.
  const index = new SummaryIndex(resolved, options.lto);
  const fullInputs = resolved.modules.filter((module) => index.getLtoMode(module) === "full");
  const thinInputs = resolved.modules.filter((module) => index.getLtoMode(module) === "thin");
  const merged = fullInputs.length > 0 ? mergeModules(fullInputs, index, manager) : undefined;
  const thinBackends = prepareThinBackends(thinInputs, index, options).map(target.applyReaderUpgrades);

  options.progress?.("Optimizing");
  const createStage =
    (buildPipeline: typeof buildFullLtoPipeline): OptimizerStage =>
    (unoptimized) => {
      const module = unoptimized.clone();
      module.passRecords.add(UNOPTIMIZED_MODULE, unoptimized);
      manager.run(buildPipeline(optimization, target.tuning, target.passes.getPasses), module);
      return module;
    };
  const optimized = merged && (options.externalOptimizer ?? createStage(buildFullLtoPipeline))(merged);
  const thinModules = thinBackends.map(createStage(buildThinLtoPipeline));
  for (const module of [merged, optimized, ...thinModules])
    for (const fn of module?.getDefinedFunctions() ?? []) clearAnalyses(fn.body());

  const { modules, symbols, machineCode } = resolved;
  return { inputs: modules, symbols, machineCode, merged, optimized, thinModules, diagnostics: manager.diagnostics };
}

/** Runs the end-of-LTO callbacks. No ThinLTO pipeline reaches that extension point. */
export function runFullLtoLastPasses<MachineCode>(
  program: OptimizedProgram,
  options: StageOptions,
  target: Target<MachineCode>,
): PreSplitProgram {
  if (!program.optimized) return program;
  const manager = new PassManager(options, program.diagnostics);
  const simulated = program.optimized.clone();
  const passes = target.passes.getPasses("full-lto-last");
  manager.run(passes, simulated);
  // The external module is valid only for the placement that it was linked with.
  const external = simulated.passRecords
    .get(EXTERNAL_PRE_SPLIT_MODULE)
    .find(({ passNames }) => passNames.join() === passes.map(({ name }) => name).join());
  const finished = external?.read(simulated) ?? simulated;
  finished.passRecords = simulated.passRecords;
  const split = createLazy(() => target.splitter(finished));
  return { ...program, finished, hasExactCosts: external !== undefined, split, diagnostics: manager.diagnostics };
}

export function generateCode<MachineCode>(
  program: PreSplitProgram,
  partitionCount: number,
  options: StageOptions,
  target: Target<MachineCode>,
): Link<MachineCode> {
  const manager = new PassManager(options, program.diagnostics);

  options.progress?.("Splitting");
  const plan = partitionCount > 1 ? program.split?.().proposeSplit(partitionCount) : undefined;
  const whole = program.finished ? [program.finished] : [];
  const partitions = plan ? buildPartitionModules(plan, manager).map(target.applyReaderUpgrades) : whole;
  // From here on no pass sees more than one partition or ThinLTO module.

  options.progress?.("Generating code");
  const units = [...partitions, ...program.thinModules].map((module, index): CodegenUnit<MachineCode> => {
    const compiled = module.clone();
    compiled.preservesFullIr = false;
    manager.runCodegen(target.passes.getPasses("codegen"), compiled);
    const emitted = findEmittedSymbols(compiled);
    const code = target.emit(compiled, emitted, manager);
    return { index, kind: index < partitions.length ? "partition" : "thin", module, compiled, emitted, code };
  });
  return { ...program, plan, units, diagnostics: manager.diagnostics };
}

/** Repeats the stages after optimization, on modules from which only the unreachable globals were removed. */
export function generateCodeWithoutFolds<MachineCode>(
  program: OptimizedProgram,
  partitionCount: number,
  target: Target<MachineCode>,
): Link<MachineCode> {
  const options = { expensiveChecks: false };
  const restoreModule = (optimized: Module, passes: readonly Pass[]): Module => {
    const module = (optimized.passRecords.get(UNOPTIMIZED_MODULE)[0] ?? optimized).clone();
    new PassManager(options).run(passes, module);
    return module;
  };
  const thinPasses = buildThinLtoPipeline(0, target.tuning, target.passes.getPasses);
  const unfolded = {
    ...program,
    optimized: program.optimized && restoreModule(program.optimized, [globalDce]),
    thinModules: program.thinModules.map((module) => restoreModule(module, thinPasses)),
  };
  return generateCode(runFullLtoLastPasses(unfolded, options, target), partitionCount, options, target);
}

export function linkObjects<MachineCode>(
  link: Link<MachineCode>,
  options: LinkOptions,
  target: Target<MachineCode>,
): Link<MachineCode> {
  const manager = new PassManager(options, link.diagnostics);
  const explainMissingDefinition = (symbol: SymbolId): string | undefined => {
    if (link.plan?.dropped.some((fn) => fn.symbol === symbol)) return "the splitter did not assign it to any partition";
    const file = link.symbols.get(symbol)?.prevailing?.module.header.file;
    return file && `${file} defines it, but the link hides or drops that definition`;
  };
  const isUndefined = checkUndefinedSymbols(
    [...link.units, ...link.machineCode.map((compiled) => ({ compiled, emitted: findEmittedSymbols(compiled) }))],
    {
      ...options,
      needsDefinition: target.needsDefinition,
      isRelocated: target.isRelocated,
      explainMissingDefinition,
    },
    manager,
  );
  return { ...link, isUndefined, diagnostics: manager.diagnostics };
}
