// What complete executions prove. LLVM must preserve each store to LDS that changes its content, and each load on whose
// value the output depends. So GlobalOpt cannot remove a variable that has both, nor split one that is also indexed.
import { type GlobalVariable, type Instruction, isConstant, type Module, Op, type SymbolId } from "@lto-sim/ir";
import { hasSideEffects } from "../analysis/memory-effects.ts";
import { type BlockSets, mergeBlocks } from "./inputs.ts";
import { CallDepth, type ExecutedCall, type LdsAccess, type Site, type Trace } from "./trace.ts";
import { isAggregateVariable } from "./variables.ts";

/** InstCombine turns a load from a select of two addresses into two loads, so two offsets prove nothing for a load. */
const MIN_OFFSET_COUNTS = { store: 2, load: 3 } as const;
const MAX_STORED_VALUES = 4;

/** A proof that the root's behavior depends on what other work-items store to a variable. */
export interface LoadProof {
  readonly depth: CallDepth;
  /** Set if the load has a variable index, or reads the whole variable. */
  readonly preventsSplit: boolean;
  /** Set if only stores to these LDS variables changed, so that the proof needs one of them to be intact. */
  readonly through?: readonly GlobalVariable[];
}

/** What the executions of one root function prove about one variable. */
export class VariableEvidence {
  /** The least depth of a store or an unanalyzable access. */
  storeDepth: CallDepth | undefined;
  isUnanalyzable = false;
  hasIndexedStore = false;
  /** The keys of the load sites that have a variable index. */
  readonly indexedLoads = new Set<string>();
  readonly loadProofs: LoadProof[] = [];
  /** By `offset:size`. */
  readonly storedValues = new Map<string, bigint[]>();
}

export class Evidence {
  readonly variables = new Map<GlobalVariable, VariableEvidence>();
  readonly blocks: BlockSets = new Map();
  readonly assumedVariables = new Set<GlobalVariable>();
  /** The declarations that are called for their side effects. */
  readonly calledDeclarations = new Set<SymbolId>();
  /** The globals whose address is published, or that share an indirect call with another target. */
  readonly addressedGlobals = new Set<SymbolId>();
  /** The functions that are called directly for their side effects. */
  readonly calledDefinitions = new Set<SymbolId>();
  /** The functions that a call has reached through a `select` whose other function it has reached too. */
  readonly selectedFunctions = new Set<SymbolId>();
  /** Set if inline assembly, or a call that cannot become direct, is executed. */
  hasOpaqueCall = false;
  readonly #module: Module;
  readonly #unrollsBeforeGlobalOpt: boolean;
  readonly #offsets = new Map<string, Set<number>>();
  readonly #targets = new Map<string, Set<SymbolId>>();

  constructor(module: Module, unrollsBeforeGlobalOpt: boolean) {
    this.#module = module;
    this.#unrollsBeforeGlobalOpt = unrollsBeforeGlobalOpt;
  }

  getVariable(variable: GlobalVariable): VariableEvidence {
    return this.variables.getOrInsertComputed(variable, () => new VariableEvidence());
  }

  /** `trace` must be of an execution without undefined behavior. */
  addTrace(trace: Trace): void {
    for (const access of trace.accesses) this.#addAccess(access);
    for (const call of trace.calls) this.#addCall(call);
    for (const variable of trace.assumedVariables) this.assumedVariables.add(variable);
    mergeBlocks(this.blocks, trace.blocks);
  }

  /** Whether SRA would leave the size of `variable` unchanged, given a live load of `size` bytes. */
  isWholeAccess(variable: GlobalVariable, size: number): boolean {
    const module = this.#module;
    return !isAggregateVariable(module, variable) || size === module.layout.getAllocSize(variable.valueType);
  }

  #addAccess({ variable, kind, site, offset, size, startOffset, value }: LdsAccess): void {
    const evidence = this.getVariable(variable);
    if (kind !== "load")
      evidence.storeDepth = Math.min(evidence.storeDepth ?? CallDepth.Indirect, site.depth) as CallDepth;
    if (kind === "unanalyzable") return void (evidence.isUnanalyzable = true);
    if (value !== undefined && !evidence.hasIndexedStore) {
      const values = evidence.storedValues.getOrInsert(`${offset}:${size}`, []);
      if (values.length < MAX_STORED_VALUES && !values.includes(value)) values.push(value);
    }
    if (evidence.hasIndexedStore || this.#countStartOffsets(variable, site, startOffset) < MIN_OFFSET_COUNTS[kind])
      return;
    if (kind === "store") evidence.hasIndexedStore = true;
    else evidence.indexedLoads.add(site.key);
  }

  #countStartOffsets({ symbol }: GlobalVariable, site: Site, offset: number): number {
    const key = `${symbol} ${this.#unrollsBeforeGlobalOpt ? site.iterationKey : site.key}`;
    return this.#offsets.getOrInsertComputed(key, () => new Set()).add(offset).size;
  }

  #addCall({ body, call, callee, site }: ExecutedCall): void {
    if (!callee?.body && hasSideEffects(this.#module, body, call)) {
      if (callee) this.calledDeclarations.add(callee.symbol);
      else this.hasOpaqueCall = true;
    }
    if (!site && callee?.body && hasSideEffects(this.#module, body, call)) this.calledDefinitions.add(callee.symbol);
    if (!site || !callee) return;
    const pointer = body.callee(call) as Instruction;
    const isSelection = body.op(pointer) === Op.Select && body.getOperands(pointer).slice(1).every(isConstant);
    if (!isSelection && body.op(pointer) !== Op.Load) return;
    const targets = this.#targets.getOrInsertComputed(site.iterationKey, () => new Set()).add(callee.symbol);
    if (targets.size < 2) return;
    // Call-site splitting and jump threading can resolve a phi or select of functions, but not a table lookup.
    this.hasOpaqueCall ||= !isSelection;
    for (const target of targets) (isSelection ? this.selectedFunctions : this.addressedGlobals).add(target);
  }
}
