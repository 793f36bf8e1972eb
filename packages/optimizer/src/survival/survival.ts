// What certainly survives LLVM's optimizer. Every answer is derived from the module before optimization, by one of two
// kinds of evidence: a feasible path through code about which the link learns nothing, or a witness. No fold of the
// model contributes.
import {
  collectSymbols,
  collectUsedSymbols,
  createLazy,
  type DefinedFunction,
  getGlobalOperands,
  getReferencedSymbols,
  getReferences,
  getUseLists,
  type Global,
  type GlobalFunction,
  type GlobalVariable,
  type Instruction,
  isConstant,
  isDeclarationForLinker,
  isDefinedFunction,
  isDiscardableIfUnused,
  isKernel,
  isLocal,
  isUsedList,
  type Module,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import { hasSideEffects, isUnorderedAccess } from "../analysis/memory-effects.ts";
import { isReadAccess, isWriteAccess } from "../analysis/ptr-use-visitor.ts";
import { findVariableUses, type VariableUses } from "../ipo/global-status.ts";
import { isLeakCheckerRoot } from "../ipo/global-opt.ts";
import type { Evidence } from "./evidence.ts";
import { FeasiblePaths } from "./paths.ts";
import { hasReachableUses } from "./reachable-uses.ts";
import { CallDepth } from "./trace.ts";
import { findUnchangedCode, type UnchangedCode } from "./unchanged-functions.ts";
import { isLdsGlobal } from "./variables.ts";
import { type SearchDepth, Witnesses, type WitnessOptions } from "./witnesses.ts";

export interface SurvivalOptions extends WitnessOptions {
  /** False if the pipeline only removes unreachable globals, as full LTO does at `-O1`. */
  readonly transformsCode: boolean;
  /** Set if AMDGPU's internalization runs, which may remove exported globals. */
  readonly internalizes: boolean;
  /** Whether a variable already had local linkage in its input. */
  readonly wasLocal: (symbol: SymbolId) => boolean;
}

/** The number of roots that are searched for one piece of code that several of them reach. */
const MAX_SEARCHED_ROOTS = 4;
/** The same for functions that need not be roots. */
const MAX_SEARCHED_USERS = 16;

/** Returns those `instructions` of `fn` that have `global` in an operand. */
function filterUsers(fn: DefinedFunction, instructions: readonly Instruction[], global: Global): Instruction[] {
  const body = fn.body();
  const hasGlobal = (operand: Value): boolean =>
    isConstant(operand) && collectSymbols(body.context.constants, operand).includes(global.symbol);
  return instructions.filter((instruction) => body.getOperands(instruction).some(hasGlobal));
}

export class Survival {
  /** The module before optimization, without unreachable globals. */
  readonly module: Module;
  readonly #options: SurvivalOptions;
  readonly #witnesses: Witnesses;
  readonly #paths: FeasiblePaths;
  readonly #getUsedSymbols = createLazy(() => collectUsedSymbols(this.module));
  readonly #getUnchangedCode = createLazy((): UnchangedCode =>
    findUnchangedCode(
      this.module,
      this.module.getDefinedFunctions().filter((fn) => this.#isRoot(fn)),
      this.#paths,
      this.#options.wasLocal,
    ),
  );
  /** The uses of the LDS variables that GlobalOpt can analyze in the input. */
  readonly #getAnalyzableUses = createLazy(() => {
    const uses = findVariableUses(this.module, isLdsGlobal);
    return new Map<SymbolId, VariableUses>(uses.map((entry) => [entry.variable.symbol, entry]));
  });
  readonly #getUsers = createLazy(() => {
    const users = new Map<SymbolId, Global[]>();
    for (const user of this.module.globals())
      for (const symbol of getReferencedSymbols(this.module, user)) users.getOrInsert(symbol, []).push(user);
    return users;
  });

  constructor(module: Module, options: SurvivalOptions) {
    this.module = module;
    this.#options = options;
    this.#paths = new FeasiblePaths(module, options.wavefrontSize);
    this.#witnesses = new Witnesses(module, options, {
      isIntact: (variable) =>
        !options.transformsCode ||
        !isLocal(variable) ||
        this.#getUsedSymbols().has(variable.symbol) ||
        this.#getUnchangedCode().intactVariables.has(variable.symbol),
      hasConstantOffsets: ({ symbol }) =>
        this.#getAnalyzableUses()
          .get(symbol)
          ?.accesses.every(({ offset }) => offset !== undefined) ?? false,
    });
  }

  /** Limits the following searches for witnesses. A deep search resumes a shallow one. */
  setSearchDepth(depth: SearchDepth): void {
    this.#witnesses.searchDepth = depth;
  }

  reserveVerdictBudget(): void {
    this.#witnesses.reserveVerdictBudget();
  }

  /** Whether the link learns nothing about the root `fn`, which is already optimized and keeps its local LDS variables. */
  isUnchanged(fn: DefinedFunction): boolean {
    return this.#getUnchangedCode().functions.has(fn.symbol);
  }

  /** processInternalGlobal deletes a local variable that is only stored to, or that is undefined and only loaded. */
  isCertainlyRemoved(variable: GlobalVariable): boolean {
    if (this.#witnesses.isIntact(variable)) return false;
    const uses = this.#getAnalyzableUses().get(variable.symbol);
    if (!uses || uses.accesses.some(({ isMerged }) => isMerged)) return false;
    if (uses.accesses.every(isWriteAccess)) return !isLeakCheckerRoot(this.module, variable);
    return (
      !variable.externallyInitialized &&
      isUndefOrPoison(this.module.context, uses.initializer) &&
      uses.accesses.every(({ kind, fn, user }) => kind === "load" && isUnorderedAccess(fn.body(), user))
    );
  }

  /** Whether `variable` certainly keeps its size. */
  isIntact(variable: GlobalVariable): boolean {
    return this.#witnesses.isIntact(variable);
  }

  /** Whether the evidence so far shows that `root` keeps all of `variable`, by a path of at most `maxDepth`. */
  keepsVariable(root: DefinedFunction, variable: GlobalVariable, maxDepth: CallDepth): boolean {
    if (this.isUnchanged(root))
      return (
        getReferences(root.body()).addressed.includes(variable.symbol) &&
        (isLocal(variable) || hasReachableUses(this.module, this.#paths, root, [variable.symbol], []))
      );
    return this.#witnesses.keepsAccess(root, variable, maxDepth) && this.isIntact(variable);
  }

  /** Searches for evidence that `root` keeps `variables`. The arguments of `root` must stay unknown to LLVM. */
  proveVariables(root: DefinedFunction, variables: readonly GlobalVariable[], maxDepth: CallDepth): void {
    if (this.isUnchanged(root)) return;
    const goals = variables.filter((variable) => this.#canBeIntact(variable));
    this.#witnesses.search(root, () => goals.every((variable) => this.keepsVariable(root, variable, maxDepth)));
  }

  /** Whether `root` certainly keeps a call with an unknown target, inline assembly, or a call that `mayCallBack`. */
  proveUnknownCall(root: DefinedFunction, mayCallBack: (declaration: GlobalFunction) => boolean): boolean {
    const isUnknown = (symbol: SymbolId): boolean => mayCallBack(this.module.get(symbol) as GlobalFunction);
    if (this.isUnchanged(root)) {
      const body = root.body();
      const isUnknownCall = (call: Instruction): boolean => {
        const symbol = body.getCalleeSymbol(call);
        return symbol === undefined || isUnknown(symbol);
      };
      return this.#paths.reachesAny(root, getReferences(body).calls.filter(isUnknownCall));
    }
    return this.#searchRoots(
      [root],
      (evidence) => evidence.hasOpaqueCall || evidence.calledDeclarations.values().some(isUnknown),
    );
  }

  /** Whether `fn` certainly remains, and keeps one of `variables` itself or through direct calls. */
  proveAnyVariable(fn: DefinedFunction, variables: readonly GlobalVariable[]): boolean {
    if (!this.#isRoot(fn) && !this.proveAddressTaken(fn)) return false;
    this.proveVariables(fn, variables, CallDepth.Direct);
    return variables.some((variable) => this.keepsVariable(fn, variable, CallDepth.Direct));
  }

  /** Whether some function certainly keeps `variable`. */
  proveVariableUse(variable: GlobalVariable): boolean {
    const functions = this.#findUsers(variable).filter(isDefinedFunction).slice(0, MAX_SEARCHED_USERS);
    return functions.some((fn) => this.proveAnyVariable(fn, [variable]));
  }

  /** Whether `caller` certainly calls `target` both directly and through a `select` of two functions. */
  proveDirectAndSelectedCall(caller: DefinedFunction, { symbol }: DefinedFunction): boolean {
    return this.#searchRoots(
      this.#findRoots(caller),
      ({ calledDefinitions, selectedFunctions }) => calledDefinitions.has(symbol) && selectedFunctions.has(symbol),
    );
  }

  /**
   * Whether the address of `global` certainly stays in use. With `precedesInternalization`, the answer is for LDS
   * lowering at the end of full LTO, which still sees every exported variable.
   */
  proveAddressTaken(global: Global, precedesInternalization = false): boolean {
    // `global`, and the variables whose initializers lead to it.
    const holders = new Set([global]);
    for (const holder of holders) {
      for (const user of this.#getUsers().get(holder.symbol) ?? []) {
        if (isDefinedFunction(user)) {
          const users = this.isUnchanged(user)
            ? filterUsers(user, getReferences(user.body()).addressUsers, holder)
            : [];
          if (this.#paths.reachesAny(user, users)) return true;
        } else if (!isUsedList(user) && this.#holdsAddress(user, holder)) {
          if (this.#isRoot(user) || (precedesInternalization && !isDiscardableIfUnused(user))) return true;
          if (user.kind === "variable" && user.constant) holders.add(user);
        }
      }
    }
    const symbols = new Set(holders.values().map(({ symbol }) => symbol));
    return this.#searchRoots(
      this.#findRoots(global),
      ({ addressedGlobals }) => !addressedGlobals.isDisjointFrom(symbols),
    );
  }

  /** Whether one of the `instructions` of `fn` certainly reaches codegen. A witness counts only for side effects. */
  proveInstructions(fn: DefinedFunction, instructions: readonly Instruction[]): boolean {
    if (!this.#options.transformsCode) return true;
    if (this.isUnchanged(fn)) return this.#paths.reachesAny(fn, instructions);
    const body = fn.body();
    const flow = getCfg(body);
    const labels = new Set(
      instructions.filter((id) => hasSideEffects(this.module, body, id)).map((id) => flow.label(flow.getBlock(id))),
    );
    const isExecuted = ({ blocks }: Evidence): boolean => !labels.isDisjointFrom(blocks.get(body) ?? new Set());
    return labels.size > 0 && this.#searchRoots(this.#findRoots(fn), isExecuted);
  }

  /** Whether the result of `instruction` is certainly still used. In changed code, only a store of it counts. */
  proveResultUse(fn: DefinedFunction, instruction: Instruction): boolean {
    const body = fn.body();
    const users = getUseLists(body).get(instruction);
    return this.proveInstructions(
      fn,
      this.isUnchanged(fn) ? users : users.filter((user) => body.op(user) === Op.Store),
    );
  }

  /** Whether codegen certainly sees a reference to `declaration`. */
  proveReference(declaration: Global): boolean {
    const { symbol } = declaration;
    return (
      !this.#options.transformsCode ||
      this.proveAddressTaken(declaration) ||
      (this.#getUsers().get(symbol) ?? []).filter(isDefinedFunction).some((fn) => {
        const { calls, addressUsers } = getReferences(fn.body());
        return this.proveInstructions(fn, filterUsers(fn, [...calls, ...addressUsers], declaration));
      })
    );
  }

  /** Whether each of the `allocas` of the unchanged `fn` has each kind of its uses on a feasible path. */
  proveAllocas(fn: DefinedFunction, allocas: readonly Instruction[]): boolean {
    return hasReachableUses(this.module, this.#paths, fn, [], allocas);
  }

  #holdsAddress(user: Global, { symbol }: Global): boolean {
    const { constants } = this.module.context;
    return getGlobalOperands(user).some((operand) => collectSymbols(constants, operand).includes(symbol));
  }

  /** Whether `global` is emitted whatever the optimizer does. */
  #isRoot(global: Global): boolean {
    if (isDeclarationForLinker(global)) return false;
    if (isKernel(global) || this.#getUsedSymbols().has(global.symbol)) return true;
    return global.linkage === "appending" || (!isDiscardableIfUnused(global) && !this.#options.internalizes);
  }

  /** Returns `global` and the globals that reference it directly or transitively, nearest first. */
  #findUsers(global: Global): Global[] {
    const users = new Set([global]);
    for (const user of users) for (const next of this.#getUsers().get(user.symbol) ?? []) users.add(next);
    return [...users];
  }

  #findRoots(global: Global): DefinedFunction[] {
    return this.#findUsers(global)
      .filter(isDefinedFunction)
      .filter((fn) => this.#isRoot(fn))
      .slice(0, MAX_SEARCHED_ROOTS);
  }

  #searchRoots(roots: readonly DefinedFunction[], isProven: (evidence: Evidence) => boolean): boolean {
    return roots.some((root) => {
      const isDone = (): boolean => {
        const evidence = this.#witnesses.getEvidence(root);
        return evidence !== undefined && isProven(evidence);
      };
      this.#witnesses.search(root, isDone);
      return isDone();
    });
  }

  /** False if a search would be in vain, because the input already lets GlobalOpt change `variable`. */
  #canBeIntact(variable: GlobalVariable): boolean {
    const accesses = this.isIntact(variable) ? undefined : this.#getAnalyzableUses().get(variable.symbol)?.accesses;
    return !accesses || (accesses.some(isReadAccess) && accesses.some(isWriteAccess));
  }
}
