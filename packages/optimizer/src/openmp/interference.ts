// The writes to LDS that other threads may execute concurrently with a read, so that no reachability argument applies.
import { getElement } from "@lto-sim/ir";
import type { ExecutionDomain } from "./execution-domain.ts";
import type { Access, FunctionState, WriteSet } from "./program-graph.ts";
import { createUnion, getLeafWrite, joinSets, NO_WRITES } from "./write-set.ts";

/** The unit of analysis. With `function`, the threads that execute other functions are unknown. */
export type Scope = "module" | "function";

export interface ThreadContext {
  readonly scope: Scope;
  readonly domain: ExecutionDomain;
}

export interface InterferingWrites {
  readonly writes: WriteSet;
  /** `writes` includes every candidate. */
  readonly isComplete: boolean;
}

/** Leaf sets, with the subset of them that interferes with each kind of read. */
class CandidateWrites {
  readonly leaves: WriteSet[] = [];
  #forAnyThread: InterferingWrites | undefined;
  #forInitialThread: InterferingWrites | undefined;

  add(leaf: WriteSet): void {
    this.leaves.push(leaf);
    this.#forAnyThread = this.#forInitialThread = undefined;
  }

  /** Without `domain`, all of them interfere. Every call must pass the same `domain`. */
  findInterfering(domain: ExecutionDomain | undefined, isInitialThreadOnly: boolean): InterferingWrites {
    return isInitialThreadOnly && domain
      ? (this.#forInitialThread ??= this.#selectUnordered(domain, true))
      : (this.#forAnyThread ??= this.#selectUnordered(domain, false));
  }

  #selectUnordered(domain: ExecutionDomain | undefined, isInitialThreadOnly: boolean): InterferingWrites {
    const selected = this.leaves.filter((leaf) => {
      const write = getLeafWrite(leaf);
      return !domain || (!domain.isAligned(write) && !(isInitialThreadOnly && domain.isInitialThreadOnly(write)));
    });
    return { writes: createUnion(selected), isComplete: selected.length === this.leaves.length };
  }
}

/** The writes to one byte range of an LDS variable. */
export class Interference {
  readonly #threadContext: ThreadContext;
  readonly #allWrites = new CandidateWrites();
  readonly #outsideKernels = new CandidateWrites();
  readonly #byFunction = new Map<FunctionState, CandidateWrites>();
  #otherFunctionWrites: Map<FunctionState, WriteSet> | undefined;

  constructor(threadContext: ThreadContext) {
    this.#threadContext = threadContext;
  }

  add(leaf: WriteSet): void {
    const { functionState } = getLeafWrite(leaf);
    let functionWrites = this.#byFunction.get(functionState);
    if (!functionWrites) this.#byFunction.set(functionState, (functionWrites = new CandidateWrites()));
    functionWrites.add(leaf);
    this.#allWrites.add(leaf);
    if (!functionState.isKernel) this.#outsideKernels.add(leaf);
    this.#otherFunctionWrites = undefined;
  }

  findInterferingWrites(read: Access): InterferingWrites {
    const { domain, scope } = this.#threadContext;
    const { functionState } = read;
    const isInitialThreadOnly = domain.isInitialThreadOnly(read);
    const crossFunctionDomain = scope === "module" ? domain : undefined;
    const functionWrites = this.#byFunction.get(functionState);
    if (!functionState.isKernel && (scope === "module" || !functionWrites))
      return this.#allWrites.findInterfering(crossFunctionDomain, isInitialThreadOnly);
    // LDS lives for one launch, so a kernel never observes the writes in another kernel's body.
    const others = functionState.isKernel
      ? this.#outsideKernels.findInterfering(crossFunctionDomain, isInitialThreadOnly)
      : {
          writes: (this.#otherFunctionWrites ??= this.#computeOtherFunctionWrites()).get(functionState) ?? NO_WRITES,
          isComplete: true,
        };
    if (!functionWrites) return others;
    const { writes, isComplete } = functionWrites.findInterfering(domain, isInitialThreadOnly);
    return { writes: joinSets(others.writes, writes), isComplete: isComplete && others.isComplete };
  }

  /** Maps each writing function to the writes of all other functions, as the union of a prefix and a suffix. */
  #computeOtherFunctionWrites(): Map<FunctionState, WriteSet> {
    const functionUnions = Array.from(this.#byFunction.values(), ({ leaves }) => createUnion(leaves));
    const computePrefixUnions = (sets: readonly WriteSet[]) => {
      let union = NO_WRITES;
      return [union, ...sets.map((set) => (union = joinSets(union, set)))];
    };
    const [prefixes, suffixes] = [
      computePrefixUnions(functionUnions),
      computePrefixUnions(functionUnions.toReversed()).reverse(),
    ];
    return new Map(
      Array.from(this.#byFunction.keys(), (functionState, index) => [
        functionState,
        joinSets(getElement(prefixes, index), getElement(suffixes, index + 1)),
      ]),
    );
  }
}
