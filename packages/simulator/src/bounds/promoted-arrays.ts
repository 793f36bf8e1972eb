// An upper bound on the LDS that AMDGPUPromoteAlloca adds, whichever calls are inlined and whichever allocas remain.
import { type Configuration, Occupancy } from "@lto-sim/amdgpu-target";
import {
  AddressSpace,
  createLazy,
  type DefinedFunction,
  findAddressTaken,
  getCalledFunction,
  getReferences,
  hasAttribute,
  type Instruction,
  isConstant,
  isDefinedFunction,
  isInterposable,
  type Module,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import { findRemainingStackObjects, type StackObject } from "@lto-sim/optimizer";

/** The number of copies of each object that inlining may create in a function. */
type ObjectCounts = ReadonlyMap<StackObject, number>;

/** Stands for the allocas of code that may be inlined any number of times, or that a pass creates. */
const ANY_OBJECTS: ObjectCounts = new Map([[{ size: Infinity, alignment: 1, mayShrink: true }, 1]]);

const MAX_CALL_DEPTH = 256;

const mayBeInlined = (fn: DefinedFunction): boolean =>
  !isInterposable(fn) && !hasAttribute(fn.attributes.function, "noinline");

export class PromotionBounds {
  readonly #module: Module;
  readonly #configuration: Configuration;
  readonly #countsByFunction = new Map<SymbolId, ObjectCounts>();
  /** Whether a function that may be the target of an indirect call can bring objects into its caller. */
  readonly #getIndirectObjects = createLazy((): ObjectCounts => {
    const targets = findAddressTaken(this.#module)
      .keys()
      .map((symbol) => this.#module.get(symbol));
    return this.#hasObjects([...targets].filter(isDefinedFunction)) ? ANY_OBJECTS : new Map();
  });
  /** The functions from which no inlinable callee has objects. */
  readonly #functionsWithoutObjects = new Set<DefinedFunction>();
  readonly #activeFunctions = new Set<DefinedFunction>();
  readonly #ownObjects = new Map<SymbolId, StackObject[]>();

  constructor(module: Module, configuration: Configuration) {
    this.#module = module;
    this.#configuration = configuration;
  }

  /**
   * Returns the maximum size of a frame that has at most `staticBytes` before promotion. `createsAllocas` is set if a
   * pass other than the inliner may add allocas to `kernel`.
   */
  computeMaxSize(kernel: DefinedFunction, staticBytes: number, createsAllocas: boolean): number {
    const { promoteAlloca, codegenOptimization, gpu } = this.#configuration;
    if (!promoteAlloca || codegenOptimization === 0 || hasAttribute(kernel.attributes.function, "optnone"))
      return staticBytes;
    const counts = createsAllocas ? ANY_OBJECTS : this.#countObjects(kernel);
    if (counts.size === 0) return staticBytes;
    const { types } = this.#module.context;
    if (types.signature(kernel.valueType).parameters.includes(types.pointer(AddressSpace.Local))) return staticBytes;

    const occupancy = new Occupancy(kernel, this.#configuration);
    const workItemCount = occupancy.workgroupSizes[1];
    const budget = Math.max(occupancy.getMaxLdsBytes(0), occupancy.getMaxLdsBytes(Math.min(staticBytes, gpu.ldsLimit)));
    const promotedBytes = sumBy(counts, ([{ size, alignment, mayShrink }, count]) =>
      mayShrink || size * workItemCount <= budget ? count * (size * workItemCount + alignment - 1) : 0,
    );
    return Math.max(staticBytes, Math.min(staticBytes + promotedBytes, budget));
  }

  /** Returns the allocas of `kernel` itself that may remain. */
  listAllocas(kernel: DefinedFunction): Instruction[] {
    return this.#getOwnObjects(kernel).flatMap(({ alloca }) => alloca ?? []);
  }

  #getOwnObjects(fn: DefinedFunction): StackObject[] {
    const { movesPassedAllocas } = this.#configuration.behaviours;
    return this.#ownObjects.getOrInsertComputed(fn.symbol, () =>
      findRemainingStackObjects(this.#module, fn, movesPassedAllocas),
    );
  }

  #listInlinableCallees(fn: DefinedFunction): DefinedFunction[] {
    return getReferences(fn.body())
      .callees.map(({ symbol }) => this.#module.get(symbol))
      .filter(isDefinedFunction)
      .filter(mayBeInlined);
  }

  /** Whether an inlinable one of `roots` has objects of its own or from its callees. */
  #hasObjects(roots: readonly DefinedFunction[]): boolean {
    const reached = new Set(roots.filter(mayBeInlined));
    for (const fn of reached) {
      if (this.#functionsWithoutObjects.has(fn)) continue;
      if (this.#getOwnObjects(fn).length > 0) return true;
      for (const callee of this.#listInlinableCallees(fn)) reached.add(callee);
    }
    for (const fn of reached) this.#functionsWithoutObjects.add(fn);
    return false;
  }

  #countObjects(fn: DefinedFunction): ObjectCounts {
    const known = this.#countsByFunction.get(fn.symbol);
    if (known) return known;
    // Recursion may be inlined an unknown number of times.
    if (this.#activeFunctions.has(fn) || this.#activeFunctions.size > MAX_CALL_DEPTH)
      return this.#hasObjects([fn]) ? ANY_OBJECTS : new Map();
    const counts = new Map(this.#getOwnObjects(fn).map((object) => [object, 1]));
    const addCounts = (added: ObjectCounts): void => {
      for (const [object, count] of added) counts.set(object, (counts.get(object) ?? 0) + count);
    };
    const body = fn.body();
    const { calls, unnamedCalls } = getReferences(body);
    if (unnamedCalls.some((call) => !isConstant(body.callee(call)))) addCounts(this.#getIndirectObjects());
    const callees = new Set(this.#listInlinableCallees(fn));
    this.#activeFunctions.add(fn);
    for (const call of callees.size > 0 ? calls : []) {
      const callee = getCalledFunction(this.#module, body, call) as DefinedFunction;
      if (callees.has(callee)) addCounts(this.#countObjects(callee));
    }
    this.#activeFunctions.delete(fn);
    this.#countsByFunction.set(fn.symbol, counts);
    return counts;
  }
}
