// The upper bound of an OpenMP kernel's LDS, from the references in the unoptimized module. It uses no result of the
// model of openmp-opt.
//
// A kernel may keep everything that it references transitively, including the runtime's state, and gain a variable for
// each globalized local. It may also reach another kernel's variables, but only if it keeps an indirect call and the
// address of some function that leads to them stays taken.
import {
  AddressSpace,
  collectSymbols,
  createLazy,
  type DefinedFunction,
  findReachableSymbols,
  findSccs,
  Flag,
  getOrdering,
  getReferencedSymbols,
  getReferences,
  type Global,
  type GlobalVariable,
  type Instruction,
  isAlwaysAtomic,
  isConstant,
  isDefinedFunction,
  isKernel,
  type Module,
  Op,
  sumBy,
  type SymbolId,
} from "@lto-sim/ir";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { type CallKind, type CallTargetOptions, CallTargets } from "./call-targets.ts";
import { CaptureSearch } from "./captured-arrays.ts";
import { describeAllocation } from "./globalization.ts";
import { findInitialMode, Mode } from "./kernel-environment.ts";
import { RegionWitnesses } from "./region-witnesses.ts";
import { findRuntimeCalls, isRuntimeName, Runtime } from "./runtime.ts";
import type { ExecutionOptions } from "./thread-runtime.ts";

/** Smaller variables are not worth the executions that prove that other kernels do not allocate them. */
const MIN_ISOLATED_BYTES = 1024;

/** `count` LDS variables that openmp-opt may create. */
export interface LdsAllocation {
  readonly size: number;
  readonly alignment: number;
  readonly count: number;
}

export interface PossibleLds {
  readonly variables: readonly GlobalVariable[];
  readonly allocations: readonly LdsAllocation[];
}

export interface PossibleLdsOptions extends CallTargetOptions, ExecutionOptions {}

interface AllocationSite extends Omit<LdsAllocation, "count"> {
  readonly owner: DefinedFunction;
  /** Undefined for the variable of a guard. */
  readonly call?: Instruction;
}

interface KernelContents {
  readonly variables: readonly GlobalVariable[];
  readonly copyCounts: ReadonlyMap<AllocationSite, number>;
}

/** Some functions with all that they reference. */
interface Closure {
  readonly roots: ReadonlySet<SymbolId>;
  readonly symbols: ReadonlySet<SymbolId>;
  /** An upper bound on the copies of each function that inlining into the roots can make. */
  readonly getCopyCounts: () => ReadonlyMap<SymbolId, number>;
}

/** `module` must not have been optimized by the link. The keys are its kernels. */
export function findPossibleOpenMpLds(module: Module, options: PossibleLdsOptions): Map<SymbolId, PossibleLds> {
  const analysis = new PossibleLdsAnalysis(module, options);
  const contents = new Map(analysis.kernels.map(({ symbol }) => [symbol, analysis.describeKernel(symbol)]));
  const sharedCounts = analysis.countSharedCopies([...contents.values()]);
  return new Map(
    Array.from(contents, ([kernel, { variables, copyCounts }]) => {
      const counts = new Map(copyCounts);
      for (const [site, count] of sharedCounts) counts.set(site, Math.max(count, counts.get(site) ?? 0));
      const allocations = Array.from(counts, ([{ size, alignment }, count]) => ({ size, alignment, count }));
      return [kernel, { variables, allocations }];
    }),
  );
}

class PossibleLdsAnalysis {
  readonly kernels: readonly DefinedFunction[];
  readonly #module: Module;
  readonly #options: PossibleLdsOptions;
  readonly #ownClosures: ReadonlyMap<SymbolId, Closure>;
  readonly #targets: CallTargets;
  readonly #callers: ReadonlyMap<CallKind, readonly DefinedFunction[]>;
  readonly #sites: ReadonlyMap<SymbolId, readonly AllocationSite[]>;
  readonly #regionWitnesses: RegionWitnesses;
  readonly #references = new Map<SymbolId, readonly SymbolId[]>();
  readonly #isolation = new Map<GlobalVariable | AllocationSite, boolean>();

  readonly #getCallbackClosure = createLazy(() => this.#createClosure(this.#targets.callbacks));
  /** openmp-opt forwards the address of a kernel's variable through memory into the functions that load it. */
  readonly #getIndirectClosure = createLazy(() => {
    const { callbacks, addressTaken, addressReaders } = this.#targets;
    return this.#createClosure([...callbacks, ...addressTaken, ...this.#findKernelsReaching(addressReaders)]);
  });
  /** What a parallel entry that is not inlined references, and what may be forwarded into it. */
  readonly #getEntryClosures = createLazy(() => {
    const { callbacks, addressTaken, addressReaders, outlinedFunctions } = this.#targets;
    const exposedKernels = this.#findKernelsReaching(addressReaders.difference(outlinedFunctions));
    const roots = [...callbacks, ...addressTaken, ...outlinedFunctions, ...exposedKernels];
    return {
      referenced: findReachableSymbols(this.#module, roots),
      withForwarded: this.#createClosure([...roots, ...this.#findKernelsReaching(outlinedFunctions)]),
    };
  });

  constructor(module: Module, options: PossibleLdsOptions) {
    this.#module = module;
    this.#options = options;
    this.kernels = module.getDefinedFunctions().filter(isKernel);
    this.#ownClosures = new Map(this.kernels.map(({ symbol }) => [symbol, this.#createClosure([symbol])]));
    const reached = findReachableSymbols(module, this.#ownClosures.keys());
    const functions = Array.from(reached, (symbol) => module.get(symbol)).filter(isDefinedFunction);
    const targets = (this.#targets = new CallTargets(module, functions, options));
    this.#callers = Map.groupBy(functions, (fn) => targets.classifyCalls(fn));
    const hasGenericKernel = this.kernels.some((kernel) => findInitialMode(module, kernel) === Mode.generic);
    this.#sites = new Map(functions.map((fn) => [fn.symbol, findAllocationSites(module, fn, hasGenericKernel)]));
    this.#regionWitnesses = new RegionWitnesses(module, options, targets.parallelCode);
  }

  describeKernel(kernel: SymbolId): KernelContents {
    const kernelClosure = this.#ownClosures.get(kernel) as Closure;
    const makesCall = (kind: CallKind) =>
      this.#callers.get(kind)?.some(({ symbol }) => kernelClosure.symbols.has(symbol));
    const called = makesCall("unknown")
      ? this.#getIndirectClosure()
      : makesCall("callback")
        ? this.#getCallbackClosure()
        : undefined;
    if (!this.#targets.mayKeepParallelEntry) return this.#listContents(kernel, kernelClosure, called, () => false);
    const { referenced, withForwarded } = this.#getEntryClosures();
    // If the entry may also be inlined, the kernel may get what it would get then.
    const isOnlyForwarded = (symbol: SymbolId): boolean =>
      !kernelClosure.symbols.has(symbol) &&
      !referenced.has(symbol) &&
      !(this.#options.inlines && called?.symbols.has(symbol));
    return this.#listContents(kernel, kernelClosure, withForwarded, isOnlyForwarded);
  }

  /** A copy that two kernels reach may join the module struct, which a kernel allocates whole if it uses any member. */
  countSharedCopies(contents: readonly KernelContents[]): Map<AllocationSite, number> {
    const program = this.#createClosure(this.#ownClosures.keys());
    const entries = contents.flatMap(({ copyCounts }) => [...copyCounts]);
    const sharedCounts = new Map<AllocationSite, number>();
    for (const [site, siteEntries] of Map.groupBy(entries, (entry) => entry[0])) {
      if (siteEntries.length < 2) continue;
      const pairCount = Math.floor(sumBy(siteEntries, ([, count]) => count) / 2);
      sharedCounts.set(site, Math.min(pairCount, this.#countCopies(site, [program])));
    }
    return sharedCounts;
  }

  #countCopies({ owner }: AllocationSite, closures: readonly Closure[]): number {
    return this.#options.inlines ? sumBy(closures, (closure) => closure.getCopyCounts().get(owner.symbol) ?? 0) : 1;
  }

  /** `isOnlyForwarded` accepts the symbols that the kernel reaches only if the parallel entry gets their address. */
  #listContents(
    kernel: SymbolId,
    kernelClosure: Closure,
    called: Closure | undefined,
    isOnlyForwarded: (symbol: SymbolId) => boolean,
  ): KernelContents {
    const module = this.#module;
    const closures = !called ? [kernelClosure] : called.roots.has(kernel) ? [called] : [kernelClosure, called];
    const variables: GlobalVariable[] = [];
    const copyCounts = new Map<AllocationSite, number>();
    for (const symbol of called ? kernelClosure.symbols.union(called.symbols) : kernelClosure.symbols) {
      const global = module.get(symbol);
      if (isLds(global) && !(isOnlyForwarded(symbol) && this.#isIsolatedVariable(global))) variables.push(global);
      for (const site of this.#sites.get(symbol) ?? []) {
        if (!(isOnlyForwarded(symbol) && this.#isIsolatedLocal(site)))
          copyCounts.set(site, this.#countCopies(site, closures));
      }
    }
    return { variables, copyCounts };
  }

  #isIsolatedVariable(variable: GlobalVariable): boolean {
    const size = this.#module.layout.getAllocSize(variable.valueType);
    return this.#isolation.getOrInsertComputed(variable, () =>
      this.#isIsolated(variable.symbol, size, (search) => search.findForVariable(variable)),
    );
  }

  #isIsolatedLocal(site: AllocationSite): boolean {
    const { owner, call, size } = site;
    return this.#isolation.getOrInsertComputed(
      site,
      () =>
        call !== undefined && this.#isIsolated(owner.symbol, size, (search) => search.findForInstruction(owner, call)),
    );
  }

  /**
   * Whether the address of an array that belongs to `owner` stays out of the parallel entry. The entry loads each
   * captured value from its caller's list, and LLVM can replace that load by an address only if no other call passes
   * anything else at the same index. The calls in sequential code are either all inlined or all kept, unless the nesting
   * is deep or the link is thin.
   */
  #isIsolated(owner: SymbolId, size: number, findMaxIndex: (search: CaptureSearch) => number): boolean {
    const { inlines, isThin } = this.#options;
    if (size < MIN_ISOLATED_BYTES || isThin || (inlines && this.#targets.hasDeepNesting)) return false;
    const mayInlineEntry = ({ symbol }: DefinedFunction) => inlines && this.#targets.parallelCode.has(symbol);
    const maxIndex = findMaxIndex(new CaptureSearch(this.#module, mayInlineEntry));
    const passesOtherValues = (kernel: DefinedFunction): boolean =>
      !this.#ownClosures.get(kernel.symbol)?.symbols.has(owner) &&
      this.#regionWitnesses.keepsCall(kernel, maxIndex + 1);
    return maxIndex < 0 || (maxIndex < Infinity && this.kernels.some(passesOtherValues));
  }

  #findKernelsReaching(functions: ReadonlySet<SymbolId>): SymbolId[] {
    return [...this.#ownClosures]
      .filter(([, { symbols }]) => !symbols.isDisjointFrom(functions))
      .map(([kernel]) => kernel);
  }

  #createClosure(functions: Iterable<SymbolId>): Closure {
    const roots = new Set(functions);
    const symbols = findReachableSymbols(this.#module, roots);
    const getReferenceList = (symbol: SymbolId) =>
      this.#references.getOrInsertComputed(symbol, () => listReferences(this.#module, symbol));
    return { roots, symbols, getCopyCounts: createLazy(() => countCallPaths(roots, [...symbols], getReferenceList)) };
  }
}

function isLds(global: Global | undefined): global is GlobalVariable {
  return global?.kind === "variable" && global.addressSpace === AddressSpace.Local;
}

/** AAHeapToShared needs a constant size. With `mayBeGuarded`, a write that has a result needs a variable to broadcast it. */
function findAllocationSites(module: Module, fn: DefinedFunction, mayBeGuarded: boolean): AllocationSite[] {
  if (isRuntimeName(fn.name) || !isOptimizable(fn)) return [];
  const body = fn.body();
  const calls = findRuntimeCalls(module, body, Runtime.allocate);
  const locals = calls.flatMap((call) => {
    const { size, alignment } = describeAllocation(module, body, call);
    return size === undefined ? [] : [{ owner: fn, size, alignment, call }];
  });
  if (!mayBeGuarded) return locals;
  const isGuarded = (id: Instruction) =>
    isAlwaysAtomic(body.op(id)) ||
    (body.op(id) === Op.Load && ((body.flags(id) & Flag.Volatile) !== 0 || getOrdering(body.detail(id)) > 0));
  const slots = [...calls, ...body.findByOpcode(Op.Load, Op.AtomicRmw).filter(isGuarded)]
    .map((id) => body.type(id))
    .filter((type) => type !== module.context.types.void)
    .map((type) => ({
      owner: fn,
      size: module.layout.getAllocSize(type),
      alignment: module.layout.getAbiAlignment(type),
    }));
  return [...locals, ...slots];
}

/** Counts the paths from `roots` to each of `symbols`. A cycle is not expanded. */
function countCallPaths(
  roots: Iterable<SymbolId>,
  symbols: readonly SymbolId[],
  getReferenceList: (symbol: SymbolId) => readonly SymbolId[],
): Map<SymbolId, number> {
  const indices = new Map(symbols.map((symbol, index) => [symbol, index]));
  const edges = symbols.map((symbol) => getReferenceList(symbol).flatMap((target) => indices.get(target) ?? []));
  const { members, sccIndices } = findSccs(symbols.length, (node) => edges[node] ?? []);
  const counts = new Float64Array(members.length);
  for (const root of roots) counts[sccIndices[indices.get(root) as number] as number] = 1;
  for (let scc = members.length - 1; scc >= 0; scc--) {
    for (const target of (members[scc] ?? []).flatMap((node) => edges[node] ?? []))
      if (sccIndices[target] !== scc) (counts[sccIndices[target] as number] as number) += counts[scc] as number;
  }
  return new Map(symbols.map((symbol, index) => [symbol, counts[sccIndices[index] as number] as number]));
}

/** The globals that `symbol` references, with one entry for each referencing instruction. */
function listReferences(module: Module, symbol: SymbolId): readonly SymbolId[] {
  const global = module.get(symbol);
  if (!isDefinedFunction(global)) return global ? getReferencedSymbols(module, global) : [];
  const body = global.body();
  const { calls, addressUsers } = getReferences(body);
  const { constants } = module.context;
  return [...new Set([...calls, ...addressUsers])].flatMap((user) =>
    body.getOperands(user).flatMap((operand) => (isConstant(operand) ? collectSymbols(constants, operand) : [])),
  );
}
