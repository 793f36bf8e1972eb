// AA::isPotentiallyReachable, searching backward: the writes of a byte range that reach a read without being killed by
// another write. Sets are created on demand, and merge only at the iterated dominance frontiers.
import { allocateTemporaryArray, type Instruction } from "@lto-sim/ir";
import { coversSameBytes } from "./byte-ranges.ts";
import { type Call, type FunctionState, type Leaf, type MemoryObject, type Site, WriteSet } from "./program-graph.ts";
import { createUnion, getLeafWrite, joinSets, NO_WRITES } from "./write-set.ts";

export interface Calls {
  readonly opaqueCalls: readonly Call[];
  /** The non-kernel functions with unknown callers. The code that runs after one of them is unknown. */
  readonly callbacks: readonly FunctionState[];
}

/**
 * How a backward search continues at a function's entry. It stops in a callee that it entered through a return. LDS
 * lives for one launch, so a search that has left a kernel ignores the writes in other kernels' own bodies.
 */
const SearchMode = { StopAtEntry: 0, ToCallers: 1, ToOtherKernels: 2 } as const;
type SearchMode = (typeof SearchMode)[keyof typeof SearchMode];
const SEARCH_MODE_COUNT = 3;

const BlockFlag = { HasEvent: 1, IsJoin: 2 } as const;

/** A write, or a direct call of a function that writes. */
interface WriteEvent {
  readonly instruction: Instruction;
  readonly write: WriteSet | undefined;
  readonly callee: FunctionState | undefined;
}

function isKillingWrite(write: WriteSet): boolean {
  const { write: access, bytes } = write.leaf as Leaf;
  return access.isMustAccess && coversSameBytes(access, bytes);
}

/** The writes of one function to the byte range. */
class FunctionEffects {
  readonly functionState: FunctionState;
  /** Sorted by instruction. */
  readonly events: WriteEvent[] = [];
  /** Keyed by `instruction * SEARCH_MODE_COUNT + mode`: the writes visible immediately after an event or a label. */
  readonly after = new Map<number, WriteSet>();
  /** `BlockFlag` bits, indexed by block. */
  readonly blockFlags: Int32Array;
  /** The function writes, directly or through a callee, and this has been propagated to its callers. */
  isWriter = false;

  constructor(functionState: FunctionState) {
    this.functionState = functionState;
    this.blockFlags = allocateTemporaryArray(functionState.flow.blockCount);
  }

  add(event: WriteEvent): void {
    const { events, blockFlags, functionState } = this;
    let index = events.length;
    for (; index > 0 && (events[index - 1] as WriteEvent).instruction > event.instruction; index--)
      events[index] = events[index - 1] as WriteEvent;
    events[index] = event;
    if (this.after.size > 0) this.after.clear();

    const start = functionState.flow.getBlock(event.instruction);
    const pending = blockFlags[start] === 0 ? [start] : [];
    (blockFlags[start] as number) |= BlockFlag.HasEvent;
    for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
      for (const join of functionState.getDominanceFrontier(block)) {
        if (blockFlags[join] === 0) pending.push(join);
        (blockFlags[join] as number) |= BlockFlag.IsJoin;
      }
    }
  }

  findLastEvent(start: Instruction, end: Instruction): WriteEvent | undefined {
    const { events } = this;
    let low = 0;
    for (let high = events.length; low < high;) {
      const middle = (low + high) >> 1;
      if ((events[middle] as WriteEvent).instruction < end) low = middle + 1;
      else high = middle;
    }
    const event = low > 0 ? events[low - 1] : undefined;
    return event && event.instruction > start ? event : undefined;
  }
}

export class ReachingWrites {
  readonly #object: MemoryObject;
  readonly #calls: Calls;
  readonly #effects = new Map<FunctionState, FunctionEffects>();
  /**
   * Keyed by `functionState.index * SEARCH_MODE_COUNT + mode`: the writes at exit for `StopAtEntry`, otherwise at
   * entry.
   */
  readonly #writesAtBoundaries = new Map<number, WriteSet>();
  /** Indexed by `SearchMode`. */
  readonly #writesAtOpaqueCalls: WriteSet[] = [];
  #writesAfterCallbacks: WriteSet | undefined;
  /** Pending computations of `WriteSet.parts`. This worklist avoids deep recursion. */
  readonly #deferred: (() => void)[] = [];

  constructor(object: MemoryObject, calls: Calls, writes: readonly WriteSet[]) {
    this.#object = object;
    this.#calls = calls;
    for (const write of writes) this.add(write);
  }

  add(write: WriteSet): void {
    const { functionState, instruction } = getLeafWrite(write);
    const writerEffects = this.#getEffects(functionState);
    writerEffects.add({ instruction, write, callee: undefined });
    if (writerEffects.isWriter || functionState.isKernel) return;
    const pending = [functionState];
    for (let callee = pending.pop(); callee; callee = pending.pop()) {
      const effects = this.#getEffects(callee);
      if (effects.isWriter || callee.isKernel) continue;
      effects.isWriter = true;
      for (const call of callee.callers) {
        if (this.#isOtherKernel(call.functionState)) continue;
        if (call.properties.directCallee)
          this.#getEffects(call.functionState).add({ instruction: call.instruction, write: undefined, callee });
        pending.push(call.functionState);
      }
    }
  }

  findReachingWrites(read: Site): WriteSet {
    const set = this.#findWritesBefore(read.functionState, read.instruction, SearchMode.ToCallers);
    const callbackWrites = this.#object.isLds ? this.#findCallbackWrites(read) : NO_WRITES;
    for (let finish = this.#deferred.pop(); finish; finish = this.#deferred.pop()) finish();
    return joinSets(set, callbackWrites);
  }

  /** An object on one kernel's stack is inaccessible to other kernels. */
  #isOtherKernel(functionState: FunctionState): boolean {
    const { owner } = this.#object;
    return functionState.isKernel && owner?.isKernel === true && owner !== functionState;
  }

  #getEffects(functionState: FunctionState): FunctionEffects {
    let effects = this.#effects.get(functionState);
    if (!effects) this.#effects.set(functionState, (effects = new FunctionEffects(functionState)));
    return effects;
  }

  #createDeferredSet(findParts: () => WriteSet[]): WriteSet {
    const set = new WriteSet([]);
    this.#deferred.push(() => (set.parts = findParts()));
    return set;
  }

  #findWritesBefore(functionState: FunctionState, instruction: Instruction, mode: SearchMode): WriteSet {
    const effects = this.#effects.get(functionState);
    if (!effects) return this.#findWritesAtEntry(functionState, mode);
    const { flow } = functionState;
    const { blockFlags } = effects;
    for (let block = flow.getBlock(instruction), end = instruction; ; end = flow.terminator(block)) {
      const flags = blockFlags[block] as number;
      const event = flags & BlockFlag.HasEvent ? effects.findLastEvent(flow.label(block), end) : undefined;
      if (event || flags & BlockFlag.IsJoin) {
        const key = (event ? event.instruction : flow.label(block)) * SEARCH_MODE_COUNT + mode;
        let set = effects.after.get(key);
        if (set) return set;
        set = event
          ? this.#findWritesAfterEvent(functionState, event, mode)
          : this.#findWritesAtJoin(functionState, block, mode);
        effects.after.set(key, set);
        return set;
      }
      if (block === 0) return this.#findWritesAtEntry(functionState, mode);
      do block = flow.getImmediateDominator(block);
      while (block !== 0 && blockFlags[block] === 0);
    }
  }

  #findWritesAtJoin(functionState: FunctionState, block: number, mode: SearchMode): WriteSet {
    return this.#createDeferredSet(() =>
      functionState
        .getLivePredecessors(block)
        .map((from) => this.#findWritesBefore(functionState, functionState.flow.terminator(from), mode)),
    );
  }

  /** As in LLVM, a write in a callee does not kill the writes before the call. */
  #findWritesAfterEvent(
    functionState: FunctionState,
    { instruction, write, callee }: WriteEvent,
    mode: SearchMode,
  ): WriteSet {
    const isCounted = mode !== SearchMode.ToOtherKernels || !functionState.isKernel;
    const eventWrites = callee ? this.#findWritesAtExit(callee) : write && isCounted ? write : NO_WRITES;
    return write && isKillingWrite(write)
      ? eventWrites
      : this.#createDeferredSet(() => [eventWrites, this.#findWritesBefore(functionState, instruction, mode)]);
  }

  #findWritesAtExit(functionState: FunctionState): WriteSet {
    if (!this.#effects.get(functionState)?.isWriter) return NO_WRITES;
    return this.#writesAtBoundaries.getOrInsertComputed(
      functionState.index * SEARCH_MODE_COUNT + SearchMode.StopAtEntry,
      () =>
        this.#createDeferredSet(() =>
          functionState.returns.map((exit) => this.#findWritesBefore(functionState, exit, SearchMode.StopAtEntry)),
        ),
    );
  }

  /** The writes that reach the function's call sites and, for LDS, any opaque call, which may call any function. */
  #findWritesAtEntry(functionState: FunctionState, mode: SearchMode): WriteSet {
    const { owner, isLds } = this.#object;
    const { isKernel, callers, opaqueCalls } = functionState;
    if (
      mode === SearchMode.StopAtEntry ||
      owner === functionState ||
      (isKernel && (!isLds || mode === SearchMode.ToOtherKernels))
    )
      return NO_WRITES;
    if (isKernel && !this.#effects.has(functionState))
      return this.#findWritesBeforeOpaqueCalls(SearchMode.ToOtherKernels);
    return this.#writesAtBoundaries.getOrInsertComputed(functionState.index * SEARCH_MODE_COUNT + mode, () =>
      this.#createDeferredSet(() => [
        ...this.#findWritesBeforeCalls(isKernel ? opaqueCalls : callers, mode),
        isLds ? this.#findWritesBeforeOpaqueCalls(isKernel ? SearchMode.ToOtherKernels : mode) : NO_WRITES,
      ]),
    );
  }

  #findWritesBeforeCalls(calls: readonly Call[], mode: SearchMode): WriteSet[] {
    return calls.map(({ functionState, instruction }) => this.#findWritesBefore(functionState, instruction, mode));
  }

  #findWritesBeforeOpaqueCalls(mode: SearchMode): WriteSet {
    const { opaqueCalls } = this.#calls;
    if (opaqueCalls.length === 0) return NO_WRITES;
    return (this.#writesAtOpaqueCalls[mode] ??= this.#createDeferredSet(() =>
      this.#findWritesBeforeCalls(opaqueCalls, mode),
    ));
  }

  #findCallbackWrites({ functionState, instruction }: Site): WriteSet {
    const set = (this.#writesAfterCallbacks ??= createUnion(
      this.#calls.callbacks.map((callback) => this.#findWritesAtExit(callback)),
    ));
    if (set === NO_WRITES) return set;
    const isDominatingKill = (event: WriteEvent) =>
      event.write &&
      isKillingWrite(event.write) &&
      functionState.flow.dominatesInstruction(event.instruction, instruction);
    return this.#effects.get(functionState)?.events.some(isDominatingKill) ? NO_WRITES : set;
  }
}
