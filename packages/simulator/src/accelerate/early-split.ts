// Splits the merged module before optimization, into groups that LLVM can optimize and compile independently.
import { type Configuration, createBackendCostFunction, PRINTF_FORMATS } from "@lto-sim/amdgpu-target";
import {
  collectUsedSymbols,
  type DefinedFunction,
  getUsedListMembers,
  type Global,
  isDefinedFunction,
  isKernel,
  isLocal,
  type Module,
  setUsedList,
  sumBy,
  toText,
} from "@lto-sim/ir";
import { isLdsVariable } from "@lto-sim/lds-pass";
import {
  type CostFunction,
  createStableGroups,
  findRootClusters,
  type GroupingConstraint,
  GroupModuleBuilder,
  ProgramGraph,
  type RootCluster,
} from "@lto-sim/partitioner";
import type { LinkInput, OptimizedProgram } from "@lto-sim/lto-driver";
import { containsOpenMp } from "@lto-sim/optimizer";
import { optimizeInputs } from "../simulate/simulate.ts";
import { findConstraints, findPrintfCallers } from "./constraints.ts";
import { reduceNamedMetadata } from "./named-metadata.ts";
import { OpenMpRuntime, RPC_CLIENT } from "./openmp-runtime.ts";

const MIN_DOMINANT_SECONDS = 2;

export interface EarlyGroup {
  readonly roots: readonly Global[];
  readonly functions: readonly DefinedFunction[];
  /** The predicted time to optimize and compile `functions`. */
  readonly seconds: number;
  /** Set for a group with most of the program, whose code generation is worth LLVM's own partitions. */
  readonly isDominant: boolean;
  buildModule(): Module;
}

/** Resolves symbols and merges, without optimizing. */
export function mergeInputs(inputs: readonly LinkInput[], configuration: Configuration): OptimizedProgram {
  return optimizeInputs(inputs, { ...configuration, optimization: 0 }, {});
}

/** The analysis that is independent of the group count. `findObstacle` must have accepted the program. */
export class EarlySplit {
  readonly isOpenMp: boolean;
  readonly clusters: readonly RootCluster[];
  readonly getSeconds: CostFunction;
  readonly #graph: ProgramGraph;
  readonly #inputs: readonly Module[];
  readonly #dataRoots: readonly Global[];
  readonly #internalizes: boolean;

  /** Each of `isolatedKernels` is kept with all users of everything that it reaches. */
  constructor(
    { inputs, ...program }: OptimizedProgram,
    configuration: Configuration,
    isolatedKernels: ReadonlySet<string> = new Set(),
  ) {
    const merged = program.merged as Module;
    const runtime = new OpenMpRuntime(merged);
    const graph = new ProgramGraph(merged, {
      keepsDeadCode: configuration.optimization === 0,
      getImplicitReferences: (global) => (isKernel(global) ? runtime.insertedFunctions : []),
    });
    this.#graph = graph;
    this.#inputs = inputs;
    this.#internalizes =
      configuration.internalize && configuration.optimization > 0 && configuration.behaviours.fullLinkInternalizes;
    this.isOpenMp = containsOpenMp(merged);
    const getSeconds = createBackendCostFunction(merged, configuration);
    // OpenMPOpt removes most of the runtime.
    this.getSeconds = (fn) => (runtime.contains(fn) ? 0 : getSeconds(fn));

    const isolations = graph.roots
      .filter(({ name }) => isolatedKernels.has(toText(name)))
      .map((kernel): GroupingConstraint => ({
        reason: `the LDS of ${toText(kernel.name)} depends on them`,
        reached: [...graph.findDependencies([kernel])],
      }));
    const clusters = findRootClusters(graph, [...findConstraints(graph, runtime, this.isOpenMp), ...isolations]);
    const codeUsers = graph.findUsers(graph.live.values().filter(isDefinedFunction));
    const hasCode = ({ roots }: RootCluster): boolean => roots.some((root) => codeUsers.has(root));
    this.clusters = clusters.filter(hasCode);
    this.#dataRoots = clusters.flatMap((cluster) => (hasCode(cluster) ? [] : cluster.roots));
  }

  findFunctions(roots: readonly Global[]): DefinedFunction[] {
    return [...this.#graph.findDependencies(roots)].filter(isDefinedFunction);
  }

  /**
   * Returns the names of the globals that reach a mutable variable whose every access the whole program shows. GlobalOpt
   * may fold its loads there, but not in a group that shares it.
   */
  findUsersOfFoldableVariables(): Set<string> {
    const graph = this.#graph;
    const used = collectUsedSymbols(graph.module);
    const foldable = graph.live
      .values()
      .filter((global) => global.kind === "variable" && !global.constant && !global.externallyInitialized)
      .filter(
        (global) => !isLdsVariable(global) && !used.has(global.symbol) && (isLocal(global) || this.#internalizes),
      );
    return new Set(Array.from(graph.findUsers(foldable), ({ name }) => toText(name)));
  }

  /** The symbols that the code object exports whatever the optimizer does. */
  listRequiredExports(): Global[] {
    const used = collectUsedSymbols(this.#graph.module, ["llvm.used"]);
    const compilerUsed = collectUsedSymbols(this.#graph.module, ["llvm.compiler.used"]);
    const survivesInternalization = (global: Global): boolean =>
      isKernel(global) || used.has(global.symbol) || (global.kind === "variable" && compilerUsed.has(global.symbol));
    return this.#graph.roots
      .filter((global) => !isLocal(global) && global.visibility !== "hidden" && global.linkage !== "appending")
      .filter((global) => !isLdsVariable(global) && global.name !== RPC_CLIENT)
      .filter((global) => !this.#internalizes || survivesInternalization(global));
  }

  /** Lets LLVM drop the variables of `dataModule` that it would drop from the whole program for lack of a use. */
  releaseUnreferencedVariables(dataModule: Module, referencedNames: ReadonlySet<string>): void {
    const graph = this.#graph;
    const used = collectUsedSymbols(graph.module);
    // Internalization still sees the uses in the exported functions that it removes.
    const fromFunctions = graph.findDependencies(
      graph.roots.filter((root) => root.kind === "function" && !isKernel(root)),
    );
    const isNeeded = ({ name, symbol }: Global): boolean =>
      used.has(symbol) || referencedNames.has(name) || fromFunctions.has(graph.module.get(symbol) as Global);
    setUsedList(
      dataModule,
      "llvm.compiler.used",
      getUsedListMembers(dataModule, "llvm.compiler.used").filter(isNeeded),
    );
    const client = dataModule.getByName(RPC_CLIENT);
    if (
      client &&
      this.isOpenMp &&
      !isNeeded(client) &&
      graph.getUsers(graph.module.get(client.symbol) as Global).every(isDefinedFunction)
    )
      dataModule.delete(client.symbol);
  }

  /** Returns at most `count` groups with code, followed by one group with only variables. */
  createGroups(count?: number): EarlyGroup[] {
    const graph = this.#graph;
    const codeGroups = createStableGroups(graph, this.clusters, this.getSeconds, count).map((clusters) =>
      clusters.flatMap(({ roots }) => roots),
    );
    const builder = new GroupModuleBuilder(graph, codeGroups, this.#dataRoots, { isPerKernel: isLdsVariable });
    const [printfCaller] = this.isOpenMp ? [] : findPrintfCallers(graph);
    const hasFormats = printfCaller !== undefined || graph.module.namedMetadata.has(PRINTF_FORMATS);
    const groups = [...codeGroups, this.#dataRoots].map((roots) => {
      const functions = this.findFunctions(roots);
      return { roots, functions, seconds: sumBy(functions, this.getSeconds) };
    });
    // LLVM's splitter numbers printf formats in each partition, and mishandles aliases.
    const mayUseLlvmSplitter = !printfCaller && graph.module.aliases().length === 0;
    const totalSeconds = sumBy(groups, ({ seconds }) => seconds);
    return groups.map(({ roots, functions, seconds }, index) => {
      const definesFormats = printfCaller ? functions.some((fn) => fn === printfCaller) : index === codeGroups.length;
      const printfFormats = definesFormats ? "define" : "declare";
      return {
        roots,
        functions,
        seconds,
        isDominant: mayUseLlvmSplitter && seconds > MIN_DOMINANT_SECONDS && seconds > totalSeconds / 2,
        buildModule: () => {
          const module = builder.buildModule(index);
          reduceNamedMetadata(module, { inputs: this.#inputs, printfFormats: hasFormats ? printfFormats : "none" });
          return module;
        },
      };
    });
  }
}
