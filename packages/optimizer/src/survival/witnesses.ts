// Searches for witnesses: complete executions that prove that LLVM keeps some code or variable.
import { type DefinedFunction, type GlobalVariable, type Module, type SymbolId } from "@lto-sim/ir";
import { getSlotBase } from "../interpreter/address-space.ts";
import type { Environment } from "../interpreter/environment.ts";
import { type Execution, Interpreter, isComplete } from "../interpreter/interpreter.ts";
import { isObservable } from "../interpreter/refinement.ts";
import { Evidence, type LoadProof, type VariableEvidence } from "./evidence.ts";
import { type FixedAssignment, InputSearch } from "./input-search.ts";
import { hasDifferentValue } from "./outputs.ts";
import { CallDepth, type LdsAccess, type Perturbation, Trace, type TraceOptions } from "./trace.ts";

export interface WitnessOptions {
  readonly wavefrontSize: number;
  /** ThinLTO simplifies and unrolls functions before its last GlobalOpt. */
  readonly unrollsBeforeGlobalOpt: boolean;
  readonly interceptCall?: Environment["interceptCall"];
  /** Returns the size of `root` with its callees, which limits the length of an execution. */
  readonly countInstructions?: (root: DefinedFunction) => number;
  /** Multiplies every budget. */
  readonly budgetScale?: number;
}

/** What is known about the LDS variables before any execution. */
export interface StaticFacts {
  /** Whether GlobalOpt certainly leaves `variable` as it is. */
  isIntact(variable: GlobalVariable): boolean;
  /** Whether all accesses to `variable` are plain loads and stores at constant offsets. */
  hasConstantOffsets(variable: GlobalVariable): boolean;
}

/** Budgets are counted in instructions and not in time, so that the same link always gets the same report. */
const Budget = {
  Execution: 20_000,
  Loops: 6000,
  Module: 150_000,
  Verdict: 30_000,
  ExecutionOverhead: 100,
} as const;

/** The limits of the search in one root. A stagnant execution enters no new block. */
const SEARCH_LIMITS = {
  shallow: { steps: 2000, stagnantExecutions: 3 },
  deep: { steps: 60_000, stagnantExecutions: 32 },
} as const;
export type SearchDepth = keyof typeof SEARCH_LIMITS;

/** Two adjacent lanes, the first of the next wave, and then others. Small integers keep the loops short. */
// oxfmt-ignore
const FIXED_ASSIGNMENTS: readonly FixedAssignment[] = [
  [0n, 1n], [1n, 2n, 1000], [64n, 1n], [0n, 2n, -1], [63n, 1n, 1e12], [64n, 256n], [0n, 256n], [-1n, 1n, -1], [0n, 0n, 0],
];

const PERTURBATION_VARIANTS = 4;
/** After this many perturbations of a variable, only an execution that enters a new block or each fourth gets one. */
const PERTURBATION_PERIOD = 4;

/** The progress of the search in one root, which a later search resumes. */
interface RootSearch {
  readonly evidence: Evidence;
  readonly inputs: InputSearch;
  readonly perturbationCounts: Map<GlobalVariable, number>;
  stepCount: number;
  /** Set if the first execution, which has the smallest inputs, reaches the step limit. */
  isTooLong?: boolean;
}

interface TracedExecution {
  readonly trace: Trace;
  readonly execution: Execution;
}

/** Compares the outputs other than memory. An inexact return value is ignored. */
function hasDifferentBehavior(first: TracedExecution, second: TracedExecution): boolean {
  const describeEffects = ({ outcome, effects }: Execution): string => `${outcome} ${effects.join()}`;
  return (
    describeEffects(first.execution) !== describeEffects(second.execution) ||
    (hasDifferentValue(first.execution.result, second.execution.result) && !first.trace.isInexact())
  );
}

export class Witnesses {
  readonly #module: Module;
  readonly #options: WitnessOptions;
  readonly #facts: StaticFacts;
  readonly #interpreter: Interpreter;
  readonly #searches = new Map<SymbolId, RootSearch>();
  /** The evidence from all roots. */
  readonly #evidenceByVariable = new Map<GlobalVariable, Set<VariableEvidence>>();
  /** The variables that LLVM may be able to analyze, so that a load can only return a value that some store wrote. */
  readonly #analyzableVariables = new Set<GlobalVariable>();
  readonly #budgetScale: number;
  #remainingSteps: number;
  /** Set once an execution has been cut short. */
  hasReachedStepLimit = false;
  searchDepth: SearchDepth = "deep";

  constructor(module: Module, options: WitnessOptions, facts: StaticFacts) {
    this.#module = module;
    this.#options = options;
    this.#facts = facts;
    this.#budgetScale = options.budgetScale ?? 1;
    this.#remainingSteps = Budget.Module * this.#budgetScale;
    this.#interpreter = new Interpreter(module, { wavefrontSize: options.wavefrontSize });
  }

  getEvidence({ symbol }: DefinedFunction): Evidence | undefined {
    return this.#searches.get(symbol)?.evidence;
  }

  /** Lets the following searches run even if the earlier ones have spent the module's budget. */
  reserveVerdictBudget(): void {
    this.#remainingSteps = Math.max(this.#remainingSteps, Budget.Verdict);
  }

  /** Whether GlobalOpt certainly leaves `variable` as it is. `visited` breaks cycles of proofs that need each other. */
  isIntact(variable: GlobalVariable, visited = new Set<GlobalVariable>()): boolean {
    if (this.#facts.isIntact(variable)) return true;
    if (visited.has(variable)) return false;
    visited.add(variable);
    const evidence = this.#listEvidence(variable);
    if (evidence.some(({ isUnanalyzable }) => isUnanalyzable)) return true;
    if (evidence.every(({ storeDepth }) => storeDepth === undefined)) return false;
    const hasIndexedStore = this.#hasIndexedStore(variable);
    return evidence.some(({ loadProofs }) =>
      loadProofs.some((proof) => (hasIndexedStore || proof.preventsSplit) && this.#isValidProof(proof, visited)),
    );
  }

  /** Whether `root` certainly keeps an access to `variable`, at most `maxDepth` away, provided that it is intact. */
  keepsAccess(root: DefinedFunction, variable: GlobalVariable, maxDepth: CallDepth): boolean {
    const evidence = this.getEvidence(root)?.variables.get(variable);
    return (
      (evidence?.storeDepth ?? Infinity) <= maxDepth ||
      (evidence?.loadProofs.some((proof) => proof.depth <= maxDepth && this.#isValidProof(proof)) ?? false)
    );
  }

  /**
   * Executes `root` until `isDone` or until the budget is spent. It first assumes that LLVM knows nothing about the
   * content of the variables that it loads. Where the evidence does not confirm that, it is discarded.
   */
  search(root: DefinedFunction, isDone: () => boolean): void {
    while (!isDone() && this.#remainingSteps > 0) {
      const search = this.#searches.getOrInsertComputed(root.symbol, () => ({
        evidence: new Evidence(this.#module, this.#options.unrollsBeforeGlobalOpt),
        inputs: new InputSearch(FIXED_ASSIGNMENTS),
        perturbationCounts: new Map(),
        stepCount: 0,
      }));
      const { evidence } = search;
      const findUnconfirmed = () => [...evidence.assumedVariables].filter((variable) => !this.#isOpaque(variable));
      this.#exploreInputs(root, search, () => isDone() && findUnconfirmed().length === 0);
      const unconfirmed = findUnconfirmed();
      if (unconfirmed.length === 0) return;
      // A deep search may still confirm them.
      if (this.searchDepth === "deep") for (const variable of unconfirmed) this.#analyzableVariables.add(variable);
      for (const [variable, entry] of evidence.variables) this.#evidenceByVariable.get(variable)?.delete(entry);
      this.#searches.delete(root.symbol);
      if (this.searchDepth === "shallow") return;
    }
  }

  #listEvidence(variable: GlobalVariable): VariableEvidence[] {
    return [...(this.#evidenceByVariable.get(variable) ?? [])];
  }

  #hasIndexedStore(variable: GlobalVariable): boolean {
    return this.#listEvidence(variable).some(({ hasIndexedStore }) => hasIndexedStore);
  }

  #isValidProof({ through }: LoadProof, visited?: Set<GlobalVariable>): boolean {
    return through?.some((variable) => this.isIntact(variable, visited)) ?? true;
  }

  /** Whether LLVM cannot track the content of `variable`, so that a load may return any value. */
  #isOpaque(variable: GlobalVariable): boolean {
    const evidence = this.#listEvidence(variable);
    if (evidence.some(({ isUnanalyzable, hasIndexedStore }) => isUnanalyzable || hasIndexedStore)) return true;
    if (this.#facts.isIntact(variable)) return !this.#facts.hasConstantOffsets(variable);
    return evidence.some(({ indexedLoads }) => indexedLoads.size > 0) && this.isIntact(variable);
  }

  /** The result gives one answer for each location, even if evidence is added between its calls. */
  #createStoredValueLookup(): TraceOptions["getStoredValues"] {
    const valuesByVariable = new Map<GlobalVariable, Map<string, bigint[]> | undefined>();
    return (variable, offset, size) => {
      if (!valuesByVariable.has(variable)) {
        const isAnalyzable = this.#analyzableVariables.has(variable) || this.#facts.hasConstantOffsets(variable);
        valuesByVariable.set(variable, isAnalyzable && !this.#isOpaque(variable) ? new Map() : undefined);
      }
      return valuesByVariable.get(variable)?.getOrInsertComputed(`${offset}:${size}`, (key) => {
        const evidence = this.#listEvidence(variable);
        return [...new Set(evidence.flatMap(({ storedValues }) => storedValues.get(key) ?? []))];
      });
    };
  }

  #exploreInputs(root: DefinedFunction, search: RootSearch, isDone: () => boolean): void {
    const { evidence, inputs } = search;
    const { steps, stagnantExecutions } = SEARCH_LIMITS[this.searchDepth];
    const hasBudget = (): boolean => this.#remainingSteps > 0 && search.stepCount < steps * this.#budgetScale;
    while (!search.isTooLong && inputs.stagnantCount < stagnantExecutions && hasBudget() && !isDone()) {
      const options = {
        module: this.#module,
        assignment: inputs.chooseAssignment(),
        getStoredValues: this.#createStoredValueLookup(),
        interceptCall: this.#options.interceptCall,
      };
      const base = this.#executeRoot(root, search, options);
      const { trace, execution } = base;
      search.isTooLong ??= execution.outcome === "step-limit";
      inputs.addExecution(trace, isComplete(execution));
      // LLVM does not propagate undefined behavior back through a long-running loop, so the stores before it remain.
      if (isComplete(execution) || execution.outcome === "step-limit") this.#addTrace(evidence, trace);
      if (!isComplete(execution)) continue;
      const loads = trace.accesses.filter(({ kind }) => kind === "load");
      for (const [variable, variableLoads] of Map.groupBy(loads, (load) => load.variable)) {
        if (this.#remainingSteps <= 0 || isDone()) return;
        this.#proveLoad(search, base, variable, variableLoads, (perturbation) =>
          this.#executeRoot(root, search, { ...options, perturbation }),
        );
      }
    }
  }

  #executeRoot(root: DefinedFunction, search: RootSearch, options: TraceOptions): TracedExecution {
    const trace = new Trace(options);
    const size = this.#options.countInstructions?.(root) ?? Infinity;
    const stepLimit = Math.min(Budget.Loops + size, Budget.Execution) * this.#budgetScale;
    const execution = this.#interpreter.run(root, trace, undefined, stepLimit);
    trace.finishExecution([...execution.memory.objects.values()]);
    const cost = execution.stepCount + Budget.ExecutionOverhead;
    search.stepCount += cost;
    this.#remainingSteps -= cost;
    this.hasReachedStepLimit ||= execution.outcome === "step-limit";
    return { trace, execution };
  }

  #addTrace(evidence: Evidence, trace: Trace): void {
    evidence.addTrace(trace);
    for (const [variable, entry] of evidence.variables)
      this.#evidenceByVariable.getOrInsertComputed(variable, () => new Set()).add(entry);
    for (const value of trace.publishedValues) {
      const global = this.#interpreter.constants.findGlobal(getSlotBase(Number(value)));
      if (global) evidence.addressedGlobals.add(global.symbol);
    }
  }

  /** Whether a proof that a load of `variable` is live would add anything to the evidence for the root. */
  #needsLoadProof(evidence: Evidence, variable: GlobalVariable, preventsSplit: boolean): boolean {
    const { loadProofs, storeDepth } = evidence.getVariable(variable);
    if (this.isIntact(variable))
      return storeDepth === undefined && !loadProofs.some((proof) => this.#isValidProof(proof));
    return (
      this.#listEvidence(variable).some((entry) => entry.storeDepth !== undefined) &&
      (preventsSplit || this.#hasIndexedStore(variable))
    );
  }

  /** Repeats `base` with other content in `variable`, which it reads with `loads`. */
  #proveLoad(
    { evidence, inputs, perturbationCounts }: RootSearch,
    base: TracedExecution,
    variable: GlobalVariable,
    loads: readonly LdsAccess[],
    execute: (perturbation: Perturbation) => TracedExecution,
  ): void {
    const { loadProofs, indexedLoads } = evidence.getVariable(variable);
    // Without an indexed store, only a live indexed load prevents a split, so it must be the only one that changes.
    const sites = this.#hasIndexedStore(variable) ? [] : loads.filter(({ site }) => indexedLoads.has(site.key));
    const siteKey = inputs.drawItem(sites)?.site.key;
    const changedLoads = loads.filter(({ site }) => site.key === (siteKey ?? site.key));
    const preventsSplit =
      siteKey !== undefined || changedLoads.every(({ size }) => evidence.isWholeAccess(variable, size));
    if (!this.#needsLoadProof(evidence, variable, preventsSplit)) return;
    // Reassociation can cancel a large term, whose rounding error would look like an effect of the load.
    if (base.trace.isInexact() && !base.trace.hasOnlySmallFloats()) return;
    const count = perturbationCounts.get(variable) ?? 0;
    if (count >= PERTURBATION_PERIOD && inputs.stagnantCount % PERTURBATION_PERIOD !== 0) return;
    perturbationCounts.set(variable, count + 1);

    const perturbed = execute({ variable, siteKey, variant: count % PERTURBATION_VARIANTS });
    if (!isComplete(perturbed.execution)) return;
    this.#addTrace(evidence, perturbed.trace);
    const depth = changedLoads.reduce<number>(
      (deepest, { site }) => Math.max(deepest, site.depth),
      CallDepth.Own,
    ) as CallDepth;
    const objects = perturbed.trace.findDifferentObjects(base.trace);
    const through = objects.map(({ global }) => global as GlobalVariable).filter((other) => other !== variable);
    if (objects.some(isObservable) || hasDifferentBehavior(base, perturbed)) loadProofs.push({ depth, preventsSplit });
    else if (through.length > 0) loadProofs.push({ depth, preventsSplit, through });
  }
}
