// GlobalOpt: removes local variables that are never read, never written or assigned a single constant, and splits
// aggregates. Most LDS variables first become local during the link, so this pass is where LDS usage shrinks.
import {
  type ConstantId,
  getOrdering,
  getReferences,
  getSubtypes,
  getUseLists,
  type GlobalVariable,
  isConstant,
  isInterposable,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import {
  foldLoadFromConstant,
  foldLoadFromUniformValue,
  getConstantAddress,
} from "../analysis/constant-folding-loads.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import { isReadAccess, isWriteAccess } from "../analysis/ptr-use-visitor.ts";
import type { OptimizerTuning } from "../analysis/target-tuning.ts";
import type { FunctionChangeTracker } from "../utils/function-change-tracker.ts";
import { ModuleEditor } from "../utils/module-editor.ts";
import { isAggregateType } from "../utils/value-coercion.ts";
import { removeUnusedGlobals } from "./global-dce.ts";
import { splitVariable } from "./global-sra.ts";
import {
  findVariableUses,
  getAccessedValue,
  getPointerOperand,
  type VariableAccess,
  type VariableUses,
} from "./global-status.ts";

/** One deletion can enable another; longer chains are left unoptimized. */
const MAX_ITERATIONS = 12;

function isDirectAccess(module: Module, variable: GlobalVariable, access: VariableAccess): boolean {
  return (
    (access.kind === "load" || access.kind === "store") && getPointerOperand(access) === module.getAddress(variable)
  );
}

/**
 * IPSCCP's tracked globals: folds and deletes a scalar variable whose initializer and stores have at most one defined, constant
 * value.
 */
export function foldConstantVariables(module: Module, changeTracker: FunctionChangeTracker): boolean {
  const moduleEditor = new ModuleEditor(module, changeTracker);
  const previousSize = module.size;
  const isScalar = (variable: GlobalVariable): boolean =>
    !isAggregateType(module, variable.valueType) && !variable.externallyInitialized;
  for (const { variable, initializer, accesses } of findVariableUses(module, isScalar)) {
    const isFullAccess = (access: VariableAccess): boolean =>
      isDirectAccess(module, variable, access) &&
      access.fn.body().getValueType(getAccessedValue(access)) === variable.valueType;
    if (!accesses.every(isFullAccess)) continue;
    const values = [initializer, ...accesses.filter(isWriteAccess).map(getAccessedValue)];
    const [value = initializer, ...others] = new Set(
      values.filter((candidate) => !isConstant(candidate) || !isUndefOrPoison(module.context, candidate)),
    );
    if (others.length > 0 || !isConstant(value)) continue;
    for (const { fn, user, kind } of accesses) {
      if (kind === "load") moduleEditor.replaceInstruction(fn, user, value);
      else moduleEditor.eraseSideEffect(fn, user);
    }
    module.delete(variable.symbol);
  }
  return moduleEditor.commitEdits() || module.size !== previousSize;
}

/** isLeakCheckerRoot: stores to a variable that may contain a pointer are kept for leak checkers. */
export function isLeakCheckerRoot({ context: { types } }: Module, variable: GlobalVariable): boolean {
  const found = new Set([variable.valueType]);
  for (const type of found) for (const part of getSubtypes(types.get(type))) found.add(part);
  return variable.linkage !== "private" && [...found].some((type) => types.get(type).kind === "pointer");
}

function deleteWrites(module: Module, { variable, accesses }: VariableUses, moduleEditor: ModuleEditor): void {
  const isRoot = isLeakCheckerRoot(module, variable);
  for (const access of accesses) {
    const { fn, user } = access;
    if (!isWriteAccess(access) || access.isMerged) continue;
    const isConstantStore =
      access.kind === "store" && isConstant(getAccessedValue(access)) && isConstant(getPointerOperand(access));
    if (!isRoot || isConstantStore) moduleEditor.eraseSideEffect(fn, user);
  }
}

/** CleanupConstantGlobalUsers */
function makeConstant(
  module: Module,
  { variable, accesses }: VariableUses,
  initializer: ConstantId,
  moduleEditor: ModuleEditor,
): void {
  const isAtomic = ({ fn, user, kind }: VariableAccess): boolean =>
    kind === "load" && getOrdering(fn.body().detail(user)) !== 0;
  module.set({ ...variable, initializer, constant: !accesses.some(isAtomic) });
  for (const access of accesses) {
    const { fn, user, offset } = access;
    if (isWriteAccess(access)) moduleEditor.getEditor(fn).erase(user);
    // A copy from undefined memory is a no-op, which InstCombine removes later.
    if (access.kind === "copy-out" && !access.isMerged && isUndefOrPoison(module.context, initializer))
      moduleEditor.getEditor(fn).erase(user);
    if (access.kind !== "load" || access.isMerged) continue;
    const type = fn.body().type(user);
    const value =
      foldLoadFromUniformValue(module, initializer, type) ??
      (offset === undefined ? undefined : foldLoadFromConstant(module, initializer, offset, type));
    if (value !== undefined) moduleEditor.replaceInstruction(fn, user, value);
  }
}

/** Optimizes a variable whose stores all write either `value` or the initializer. */
function optimizeStoredOnceVariable(
  module: Module,
  uses: VariableUses,
  value: ConstantId,
  tuning: OptimizerTuning,
  moduleEditor: ModuleEditor,
): void {
  const { variable, initializer, accesses } = uses;
  const { constants } = module.context;
  const canBeInitializer =
    variable.addressSpace !== tuning.sharedAddressSpace && constants.get(value).type === variable.valueType;
  if (isUndefOrPoison(module.context, initializer) && canBeInitializer)
    return makeConstant(module, uses, value, moduleEditor);
  const [store, ...otherStores] = accesses.filter(isWriteAccess) as [VariableAccess, ...VariableAccess[]];
  for (const load of accesses) {
    const { fn, user } = load;
    const body = fn.body();
    if (load.kind !== "load" || body.type(user) !== constants.get(value).type) continue;
    // forwardStoredOnceStore
    const isDominatedByStore =
      otherStores.length === 0 && fn === store.fn && getCfg(body).dominatesInstruction(store.user, user);
    if (isDominatedByStore && isDirectAccess(module, variable, load)) moduleEditor.replaceInstruction(fn, user, value);
    else if (constants.get(initializer).kind === "null" && isDirectAccess(module, variable, load)) {
      // OptimizeAwayTrappingUsesOfLoads: a call through null would trap, so the callee must be `value`.
      for (const call of getUseLists(body).get(user)) {
        if (body.op(call) === Op.Call && body.callee(call) === user)
          moduleEditor.getEditor(fn).setOperand(call, body.getOperandCount(call) - 1, value);
      }
    }
  }
}

/** processInternalGlobal */
function optimizeVariable(
  module: Module,
  uses: VariableUses,
  tuning: OptimizerTuning,
  moduleEditor: ModuleEditor,
): void {
  const { variable, initializer, accesses } = uses;
  if (!accesses.some(isReadAccess)) return deleteWrites(module, uses, moduleEditor);
  // Only a store at offset 0 has a tracked value; any other write adds undefined, which means overdefined.
  const stored = new Set<Value | undefined>(
    accesses
      .filter(isWriteAccess)
      .map((access) => (access.kind === "store" && access.offset === 0 ? getAccessedValue(access) : undefined)),
  );
  stored.delete(initializer);
  if (variable.externallyInitialized) stored.add(undefined);
  if (stored.size === 0) return makeConstant(module, uses, initializer, moduleEditor);
  if (isAggregateType(module, variable.valueType) && splitVariable(module, uses, moduleEditor)) return;
  const [value] = stored;
  if (stored.size === 1 && value !== undefined && isConstant(value))
    optimizeStoredOnceVariable(module, uses, value, tuning, moduleEditor);
}

/** OptimizeGlobalAliases, for instructions only: replaces a non-interposable alias by its aliasee. */
function resolveAliases(module: Module, changeTracker: FunctionChangeTracker): boolean {
  const targets = new Map<Value, ConstantId>();
  for (const alias of module.aliases()) {
    const address = alias.kind === "alias" ? getConstantAddress(module, alias.target) : undefined;
    const target = address?.offset === 0 ? module.get(address.symbol) : undefined;
    const isDsoLocal =
      alias.dsoLocal || alias.visibility !== "default" || alias.linkage === "internal" || alias.linkage === "private";
    if (target && isDsoLocal && !isInterposable(alias) && !isInterposable(target))
      targets.set(module.getAddress(alias), alias.target);
  }
  if (targets.size === 0) return false;
  const moduleEditor = new ModuleEditor(module, changeTracker);
  for (const fn of module.getDefinedFunctions()) {
    const body = fn.body();
    if (!getReferences(body).symbols.some((symbol) => module.get(symbol)?.kind === "alias")) continue;
    for (let user = body.entry; user < body.size; user++) {
      body.getOperands(user).forEach((operand, index) => {
        const target = targets.get(operand);
        if (target !== undefined) moduleEditor.getEditor(fn).setOperand(user, index, target);
      });
    }
  }
  return moduleEditor.commitEdits();
}

export function optimizeVariables(
  module: Module,
  tuning: OptimizerTuning,
  changeTracker: FunctionChangeTracker,
): boolean {
  let changed = resolveAliases(module, changeTracker);
  for (let round = 0, hasEdits = true; hasEdits && round < MAX_ITERATIONS; round++) {
    changed = removeUnusedGlobals(module) || changed;
    const moduleEditor = new ModuleEditor(module, changeTracker);
    const candidates = findVariableUses(module);
    for (const uses of candidates) optimizeVariable(module, uses, tuning, moduleEditor);
    hasEdits = moduleEditor.commitEdits();
    changed ||= hasEdits || candidates.some(({ variable }) => module.get(variable.symbol) !== variable);
  }
  return changed;
}
