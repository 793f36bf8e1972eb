// AAExecutionDomain: finds where no other thread can intervene between a write and a read. That holds in
// single-threaded code and between aligned barriers, which all threads of a team reach together.
import { type Instruction, IntegerPredicate, isConstant, type Module, Op } from "@lto-sim/ir";
import { getCalleeName } from "../analysis/memory-effects.ts";
import type { Synchronization } from "./call-properties.ts";
import { getKernelEnvironment, Mode } from "./kernel-environment.ts";
import { type Call, type FunctionState, type Site, SiteSet } from "./program-graph.ts";
import { Runtime } from "./runtime.ts";

export class ExecutionDomain {
  readonly #module: Module;
  #synchronizing = new Set<FunctionState>();
  /** Keyed by block label. */
  #multiThreadedBlocks = new SiteSet(0);
  #afterUnaligned = new SiteSet(0);
  #beforeUnaligned = new SiteSet(0);

  constructor(module: Module) {
    this.#module = module;
  }

  /** Code that became live since the last update is assumed to be aligned and single-threaded. */
  updateDomains(functionStates: readonly FunctionState[]): void {
    this.#findSynchronizingFunctions(functionStates);
    this.#findMultiThreadedBlocks(functionStates);
    this.#propagateForward(functionStates);
    this.#propagateBackward(functionStates);
  }

  isAligned({ functionState, instruction }: Site): boolean {
    return (
      !this.#afterUnaligned.has(functionState, instruction) && !this.#beforeUnaligned.has(functionState, instruction)
    );
  }

  isInitialThreadOnly({ functionState, instruction }: Site): boolean {
    return !this.#multiThreadedBlocks.has(
      functionState,
      functionState.flow.label(functionState.flow.getBlock(instruction)),
    );
  }

  maySynchronize(functionState: FunctionState): boolean {
    return this.#synchronizing.has(functionState);
  }

  #getSynchronization({ properties: { synchronization }, targets }: Call): Synchronization {
    return synchronization === "inside" && !this.maySynchronize(targets[0] as FunctionState) ? "none" : synchronization;
  }

  /** AANoSync */
  #findSynchronizingFunctions(functionStates: readonly FunctionState[]): void {
    const isSynchronizing = ({ properties: { synchronization } }: Call): boolean =>
      synchronization === "aligned" || synchronization === "unaligned";
    const synchronizing = (this.#synchronizing = new Set(
      functionStates.filter(
        ({ isOptNone, hasOrderedAccess, calls }) =>
          isOptNone || hasOrderedAccess || calls.values().some(isSynchronizing),
      ),
    ));
    for (const { callers } of synchronizing) {
      for (const call of callers)
        if (call.properties.synchronization === "inside") synchronizing.add(call.functionState);
    }
  }

  #findMultiThreadedBlocks(functionStates: readonly FunctionState[]): void {
    this.#multiThreadedBlocks = new SiteSet(functionStates.length);
    const reached = new Set(
      functionStates.filter(({ hasUnknownCallers, isOptNone }) => hasUnknownCallers || isOptNone),
    );
    for (const functionState of reached) this.#markMultiThreadedBlocks(functionState, reached);
  }

  /** Marks the blocks that several threads reach from the entry of `functionState`, and adds their callees to `reached`. */
  #markMultiThreadedBlocks(functionState: FunctionState, reached: Set<FunctionState>): void {
    const { flow, blockCalls } = functionState;
    const flags = this.#multiThreadedBlocks.getFlags(functionState);
    const pending = [0];
    for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
      if (flags[flow.label(block)] === 1) continue;
      flags[flow.label(block)] = 1;
      for (const { targets } of blockCalls[block] as Call[]) for (const target of targets) reached.add(target);
      for (const successor of functionState.getLiveSuccessors(block))
        if (!this.#isInitialThreadOnlyEdge(functionState, block, successor)) pending.push(successor);
    }
  }

  /** AAExecutionDomainFunction::isInitialThreadOnlyEdge */
  #isInitialThreadOnlyEdge(functionState: FunctionState, from: number, to: number): boolean {
    const { body, flow } = functionState;
    const branch = flow.terminator(from);
    if (
      functionState.isOptNone ||
      body.op(branch) !== Op.Br ||
      body.getOperandCount(branch) !== 3 ||
      body.operand(branch, 1) !== flow.label(to)
    )
      return false;
    const test = body.operand(branch, 0);
    if (isConstant(test) || body.op(test) !== Op.ICmp || body.detail(test) !== IntegerPredicate.eq) return false;
    const [call, expected] = [body.operand(test, 0), body.getIntegerValue(body.operand(test, 1))];
    if (isConstant(call) || body.op(call) !== Op.Call) return false;
    const name = getCalleeName(this.#module, body, call);
    if (name !== Runtime.initializeKernel) return name === "llvm.amdgcn.workitem.id.x" && expected === 0;
    const mode = getKernelEnvironment(this.#module, body, call)?.configuration.mode ?? 0;
    return expected === -1 && (mode & Mode.generic) !== 0;
  }

  /** Marks the instructions that follow an unaligned synchronization without an intervening aligned barrier. */
  #propagateForward(functionStates: readonly FunctionState[]): void {
    const search = new SiteSearch((this.#afterUnaligned = new SiteSet(functionStates.length)));
    for (const functionState of functionStates) {
      if (functionState.isOptNone || (functionState.hasUnknownCallers && !functionState.isKernel))
        search.enqueue(functionState, functionState.body.entry);
      for (const call of functionState.calls.values())
        if (functionState.isOptNone || call.properties.synchronization === "unaligned") search.enqueueAfter(call);
    }
    for (let start = search.pending.pop(); start; start = search.pending.pop()) this.#scanForward(search, start);
  }

  /** Scans from `instruction` to the next synchronization in its block, or else to the block's end. */
  #scanForward(search: SiteSearch, { functionState, instruction }: Site): void {
    const { body, flow } = functionState;
    const block = flow.getBlock(instruction);
    for (const call of functionState.blockCalls[block] as Call[]) {
      if (call.instruction < instruction) continue;
      for (const target of call.targets) search.enqueue(target, target.body.entry);
      if (this.#getSynchronization(call) !== "none")
        return search.markRange(functionState, instruction, call.instruction);
    }
    search.markRange(functionState, instruction, flow.terminator(block));
    for (const successor of functionState.getLiveSuccessors(block))
      search.enqueue(functionState, flow.label(successor));
    if (body.op(flow.terminator(block)) !== Op.Ret) return;
    for (const caller of functionState.callers)
      if (this.#getSynchronization(caller) === "inside") search.enqueueAfter(caller);
  }

  /**
   * Marks the instructions that precede an unaligned synchronization or the kernel's end without an intervening aligned
   * barrier.
   */
  #propagateBackward(functionStates: readonly FunctionState[]): void {
    const search = new SiteSearch((this.#beforeUnaligned = new SiteSet(functionStates.length)));
    for (const functionState of functionStates) {
      if (functionState.isOptNone || functionState.hasUnknownCallers) search.enqueueReturns(functionState);
      for (const call of functionState.calls.values())
        if (functionState.isOptNone || call.properties.synchronization === "unaligned") search.enqueueBefore(call);
    }
    for (let start = search.pending.pop(); start; start = search.pending.pop()) this.#scanBackward(search, start);
  }

  /** Scans from `instruction` to the previous synchronization in its block, or else to the block's label. */
  #scanBackward(search: SiteSearch, { functionState, instruction }: Site): void {
    const { flow } = functionState;
    const block = flow.getBlock(instruction);
    const calls = functionState.blockCalls[block] as Call[];
    for (let index = calls.length - 1; index >= 0; index--) {
      const call = calls[index] as Call;
      if (call.instruction > instruction) continue;
      for (const target of call.targets) search.enqueueReturns(target);
      if (this.#getSynchronization(call) !== "none")
        return search.markRange(functionState, call.instruction, instruction);
    }
    search.markRange(functionState, flow.label(block), instruction);
    for (const predecessor of functionState.getLivePredecessors(block))
      search.enqueue(functionState, flow.terminator(predecessor));
    if (block !== 0) return;
    for (const caller of functionState.callers)
      if (this.#getSynchronization(caller) === "inside") search.enqueueBefore(caller);
  }
}

/** A worklist that marks each site in `markedSites` when it is enqueued, and ignores marked sites. */
class SiteSearch {
  readonly pending: Site[] = [];
  readonly #markedSites: SiteSet;

  constructor(markedSites: SiteSet) {
    this.#markedSites = markedSites;
  }

  enqueue(functionState: FunctionState, instruction: Instruction): void {
    const flags = this.#markedSites.getFlags(functionState);
    if (flags[instruction] !== 0) return;
    flags[instruction] = 1;
    this.pending.push({ functionState, instruction });
  }

  enqueueAfter({ functionState, instruction }: Site): void {
    this.enqueue(functionState, (instruction + 1) as Instruction);
  }

  enqueueBefore({ functionState, instruction }: Site): void {
    this.enqueue(functionState, (instruction - 1) as Instruction);
  }

  enqueueReturns(functionState: FunctionState): void {
    for (const exit of functionState.returns) this.enqueue(functionState, exit);
  }

  /** Both ends are inclusive. */
  markRange(functionState: FunctionState, first: Instruction, last: Instruction): void {
    this.#markedSites.getFlags(functionState).fill(1, first, last + 1);
  }
}
