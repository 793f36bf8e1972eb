/** The LDS accesses of the program at one stage of the link, and the kernels that reach each access. */
import type { KernelCode } from "@lto-sim/amdgpu-target";
import { getElement, type Module, type SymbolId } from "@lto-sim/ir";
import {
  type FlowGraph,
  formatCallPath,
  formatGlobalName,
  groupByReach,
  type LdsVariable,
  type Lowering,
  PathFinder,
  type ReachGroup,
} from "@lto-sim/lds-pass";
import type { LdsAccess } from "./addresses.ts";
import { type Definition, LinkedCallGraph } from "./linked-call-graph.ts";

export interface AccessGraphUnit {
  readonly module: Module;
  readonly kernels: readonly KernelCode[];
  /** The lowering runs that rewrote this module's functions. */
  readonly lowerings: readonly Lowering[];
  readonly unlowered: ReadonlyMap<SymbolId, readonly LdsVariable[]>;
}

export interface CallPath {
  readonly text: string;
  /** The last function on the path, which references the variable. */
  readonly user: Definition;
}

export class LdsAccessGraph {
  /** Keyed by call graph node. */
  readonly kernels = new Map<number, KernelCode>();
  readonly #callGraph: LinkedCallGraph;
  readonly #graph: FlowGraph<LdsAccess>;
  readonly #accesses = new Map<Lowering | undefined, Map<SymbolId, LdsAccess>>();

  constructor(units: readonly AccessGraphUnit[]) {
    const callGraph = (this.#callGraph = new LinkedCallGraph(units.map(({ module }) => module)));
    units.forEach(({ kernels }, unit) => {
      for (const kernel of kernels) {
        const node = callGraph.getNode(unit, kernel.fn.symbol) as number;
        // A non-prevailing copy is never executed.
        if (getElement(callGraph.nodes, node).fn?.unit === unit) this.kernels.set(node, kernel);
      }
    });
    this.#graph = {
      successors: callGraph.nodes.map(({ successors }) => successors),
      items: callGraph.nodes.map(({ fn }, node) =>
        fn && !this.kernels.has(node) ? this.#collectAccesses(getElement(units, fn.unit), fn.global.symbol) : [],
      ),
    };
  }

  get size(): number {
    return this.#callGraph.nodes.length;
  }

  /** With `"speculative"`, a pointer of unknown origin may target any address-taken function of its type. */
  groupAccessesByReach(speculation: "speculative" | "definite"): ReachGroup<LdsAccess>[] {
    const graph = speculation === "speculative" ? this.#graph : this.#filterSpeculativeEdges(() => false);
    return groupByReach(graph, [...this.kernels.keys()]);
  }

  findPossiblePaths(kernel: number): PathFinder<LdsAccess> {
    return new PathFinder(this.#graph, kernel);
  }

  /**
   * Restricts speculative edges to functions that `kernel` references transitively, such as a callback that it passes.
   */
  findLikelyPaths(kernel: number): PathFinder<LdsAccess> {
    const referenced = this.#callGraph.findReferencedFunctions(
      getElement(this.#callGraph.nodes, kernel).fn as Definition,
    );
    return new PathFinder(
      this.#filterSpeculativeEdges((target) => referenced.has(target)),
      kernel,
    );
  }

  describePath(paths: PathFinder<LdsAccess>, access: LdsAccess): CallPath {
    const nodes = paths.findPath(access).map((node) => getElement(this.#callGraph.nodes, node));
    const steps = nodes.flatMap(({ fn }, step) => {
      if (!fn) return [];
      return step > 0 && !nodes[step - 1]?.fn
        ? `[indirect call] ${formatGlobalName(fn.global)}`
        : formatGlobalName(fn.global);
    });
    return { text: formatCallPath(steps), user: getElement(nodes, nodes.length - 1).fn as Definition };
  }

  #filterSpeculativeEdges(isAllowed: (target: number) => boolean): FlowGraph<LdsAccess> {
    const successors = this.#callGraph.nodes.map((node) =>
      node.speculative ? node.successors.filter(isAllowed) : node.successors,
    );
    return { ...this.#graph, successors };
  }

  #collectAccesses({ lowerings, unlowered }: AccessGraphUnit, fn: SymbolId): LdsAccess[] {
    const internAccess = (variable: LdsVariable, lowering?: Lowering): LdsAccess => {
      const accessesByVariable = this.#accesses.getOrInsertComputed(lowering, () => new Map<SymbolId, LdsAccess>());
      return accessesByVariable.getOrInsertComputed(variable.symbol, () => ({ variable, lowering }));
    };
    const lowered = lowerings.flatMap((lowering) => {
      const { uses, plan } = lowering;
      const usedVariables = uses.functions[uses.indexBySymbol.get(fn) ?? -1]?.variables ?? [];
      return usedVariables
        .filter(({ symbol }) => plan.access.has(symbol))
        .map((variable) => internAccess(variable, lowering));
    });
    return [...lowered, ...(unlowered.get(fn) ?? []).map((variable) => internAccess(variable))];
  }
}
