/** getTransitiveUsesOfLDS as a graph: a kernel allocates the variables of every node that is reachable from it. */
import { getElement, isKernel } from "@lto-sim/ir";
import { type FlowGraph, PathFinder } from "./flow.ts";
import type { LdsOptions } from "./options.ts";
import type { FunctionUses, UseGraph } from "./uses.ts";
import type { LdsVariable } from "./variables.ts";

/**
 * Node `index + copy * functions.length` represents function `index`. The last node is "any address-taken function".
 */
export type ReachGraph = FlowGraph<LdsVariable>;

const getNonKernelVariables = ({ fn, variables }: FunctionUses): readonly LdsVariable[] =>
  isKernel(fn) ? [] : variables;

function listAddressTakenFunctions({ functions }: UseGraph): number[] {
  return [...functions.keys()].filter((index) => getElement(functions, index).addressTakers.length > 0);
}

function buildTransitiveGraph(uses: UseGraph): ReachGraph {
  const { functions } = uses;
  const unknown = functions.length;
  return {
    successors: [
      ...functions.map(({ callees, unknownCall }) => (unknownCall ? [...callees, unknown] : callees)),
      listAddressTakenFunctions(uses),
    ],
    items: [...functions.map(getNonKernelVariables), []],
  };
}

/**
 * Before PR 124089 an unknown call counted only in a kernel or its direct callees, and added only the variables that
 * address-taken functions use directly. So each function has two more nodes: as a kernel's direct callee, and as an
 * unknown call's target, without call edges.
 */
function buildShallowGraph(uses: UseGraph): ReachGraph {
  const { functions } = uses;
  const [asCallee, asTarget, unknown] = [functions.length, 2 * functions.length, 3 * functions.length];
  const getUnknownCallEdges = ({ unknownCall }: FunctionUses): number[] =>
    unknownCall && unknownCall.kind !== "declaration" ? [unknown] : [];
  const getCallEdges = (user: FunctionUses): readonly number[] =>
    isKernel(user.fn)
      ? [...user.callees, ...user.callees.map((callee) => asCallee + callee), ...getUnknownCallEdges(user)]
      : user.callees;
  const [own, none] = [functions.map(getNonKernelVariables), functions.map(() => [])];
  return {
    successors: [
      ...functions.map(getCallEdges),
      ...functions.map(getUnknownCallEdges),
      ...none,
      listAddressTakenFunctions(uses).map((target) => asTarget + target),
    ],
    items: [...own, ...none, ...own, []],
  };
}

export function buildReachGraph(uses: UseGraph, options: LdsOptions): ReachGraph {
  return options.ldsReachability === "shallow" ? buildShallowGraph(uses) : buildTransitiveGraph(uses);
}

/** One edge of a call path from a kernel to a variable. `caller` and `callee` index `UseGraph.functions`. */
export interface CallEdge {
  readonly caller: number;
  readonly callee: number;
  /** The caller makes an unknown call, and the callee's address is taken. */
  readonly assumed: boolean;
}

/** The call paths from one kernel to its variables. They are computed on demand: storing all would be quadratic. */
export class KernelPaths {
  readonly #finder: PathFinder<LdsVariable>;
  readonly #functionCount: number;
  readonly #unknownCalleeNode: number;

  constructor(uses: UseGraph, graph: ReachGraph, kernel: number) {
    this.#finder = new PathFinder(graph, kernel);
    this.#functionCount = uses.functions.length;
    this.#unknownCalleeNode = graph.successors.length - 1;
  }

  /** The variables that the kernel reaches through calls. */
  listVariables(): LdsVariable[] {
    return this.#finder.listItems();
  }

  /** The shortest call path to a user of `variable`. Empty if no call reaches it. */
  findCallPath(variable: LdsVariable): CallEdge[] {
    const path = this.#finder.findPath(variable);
    return path.flatMap((node, step) => {
      if (step === 0 || node === this.#unknownCalleeNode) return [];
      const assumed = path[step - 1] === this.#unknownCalleeNode;
      const caller = getElement(path, step - (assumed ? 2 : 1)) % this.#functionCount;
      return [{ caller, callee: node % this.#functionCount, assumed }];
    });
  }
}
