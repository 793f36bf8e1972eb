// Call paths in the program as it was written, before inlining.
import { type DefinedFunction, getElement, isKernel, type Module, type SymbolId } from "@lto-sim/ir";
import { LinkedCallGraph } from "./linked-call-graph.ts";

export class InputCallPaths {
  readonly #inputs: readonly Module[];
  readonly #graph: LinkedCallGraph;
  /** Maps each node that a kernel reaches to its predecessor on a shortest path. */
  readonly #kernelParents: ReadonlyMap<number, number | undefined>;

  constructor(inputs: readonly Module[]) {
    this.#inputs = inputs;
    this.#graph = new LinkedCallGraph(inputs);
    const { nodes } = this.#graph;
    this.#kernelParents = this.#searchPaths(
      [...nodes.keys()].filter((node) => isKernel(getElement(nodes, node).fn?.global)),
    );
  }

  /**
   * Returns the nearest function, among `start` and its transitive callees, that `matches`, with the
   * path to it from a kernel. If no kernel calls `start`, the path begins there.
   */
  findCallee(
    start: SymbolId,
    matches: (module: Module, fn: DefinedFunction) => boolean,
  ): { module: Module; path: DefinedFunction[] } | undefined {
    const unit = this.#inputs.findIndex((module) => module.get(start));
    const first = unit < 0 ? undefined : this.#graph.getNode(unit, start);
    if (first === undefined) return undefined;
    const parents = this.#searchPaths([first]);
    for (const node of parents.keys()) {
      const { fn } = getElement(this.#graph.nodes, node);
      const module = fn && getElement(this.#inputs, fn.unit);
      if (!module || !matches(module, fn.global)) continue;
      const callers = this.#tracePath(this.#kernelParents, first).slice(0, -1);
      return { module, path: [...callers, ...this.#tracePath(parents, node)] };
    }
    return undefined;
  }

  #searchPaths(roots: readonly number[]): Map<number, number | undefined> {
    const parents = new Map<number, number | undefined>(roots.map((root) => [root, undefined]));
    for (const node of parents.keys())
      for (const successor of getElement(this.#graph.nodes, node).successors) parents.getOrInsert(successor, node);
    return parents;
  }

  #tracePath(parents: ReadonlyMap<number, number | undefined>, last: number): DefinedFunction[] {
    const path: DefinedFunction[] = [];
    for (let node: number | undefined = last; node !== undefined; node = parents.get(node)) {
      const { fn } = getElement(this.#graph.nodes, node);
      if (fn) path.push(fn.global);
    }
    return path.reverse();
  }
}
