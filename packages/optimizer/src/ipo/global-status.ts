// GlobalStatus: collects all accesses to a module's local-linkage variables.
import {
  type Body,
  collectSymbols,
  type ConstantId,
  createLazy,
  type DefinedFunction,
  getGlobalOperands,
  getReferences,
  type GlobalVariable,
  type Instruction,
  isAlwaysAtomic,
  isConstant,
  isLocal,
  memoizePerBody,
  type Module,
  Op,
  ReusableBuffer,
  type SymbolId,
  Users,
  type Value,
} from "@lto-sim/ir";
import { getConstantAddress } from "../analysis/constant-folding-loads.ts";
import {
  type Access,
  isReadAccess,
  isWriteAccess,
  type PointerUse,
  visitPointerUses,
} from "../analysis/ptr-use-visitor.ts";

export interface VariableAccess extends Access {
  readonly fn: DefinedFunction;
}

export interface VariableUses {
  readonly variable: GlobalVariable;
  readonly initializer: ConstantId;
  readonly accesses: readonly VariableAccess[];
}

// Caches the variables that a single body makes unoptimizable. Bodies are immutable, so it needs no invalidation.
const getUnoptimizableVariables = memoizePerBody((): SymbolId[] => []);

/**
 * Returns the direct uses of each candidate variable, or "escapes" if it occurs in a constant that is not an address.
 */
export function findRootUses(
  module: Module,
  body: Body,
  isCandidate: (symbol: SymbolId) => boolean,
): Map<SymbolId, PointerUse[] | "escapes"> {
  const { constants } = module.context;
  const roots = new Map<SymbolId, PointerUse[] | "escapes">();
  const addresses = new Map<ConstantId, ReturnType<typeof getConstantAddress> | null>();
  const resolveAddress = (pointer: ConstantId) => {
    const address = getConstantAddress(module, pointer);
    if (!address)
      for (const symbol of collectSymbols(constants, pointer).filter(isCandidate)) roots.set(symbol, "escapes");
    return address && isCandidate(address.symbol) ? address : null;
  };
  for (const user of getReferences(body).addressUsers) {
    for (let slot = body.getOperandStart(user), end = body.getOperandEnd(user); slot < end; slot++) {
      const pointer = body.operands[slot] as Value;
      if (!isConstant(pointer) || !constants.referencesSymbol(pointer)) continue;
      const address = addresses.getOrInsertComputed(pointer, resolveAddress);
      const uses = address && roots.getOrInsertComputed(address.symbol, () => []);
      if (uses && uses !== "escapes") uses.push({ user, pointer, offset: address.offset, isMerged: false });
    }
  }
  return roots;
}

/** Whether `body` may hand the address of the variable `symbol` to another function. */
export function mayPassAddress(module: Module, body: Body, symbol: SymbolId): boolean {
  const roots = findRootUses(module, body, (candidate) => candidate === symbol).get(symbol) ?? [];
  if (roots === "escapes") return true;
  const isPointer = (value: Value): boolean =>
    body.context.types.getAddressSpace(body.getValueType(value)) !== undefined;
  // A volatile or atomic access also counts as an escape, but it passes the address on only if it stores a pointer.
  const isPlainAccess = (user: Instruction): boolean =>
    (body.op(user) === Op.Load || body.op(user) === Op.Store || isAlwaysAtomic(body.op(user))) &&
    body.getOperands(user).filter(isPointer).length === 1;
  return visitPointerUses(module, body, roots).some(({ kind, user }) => kind === "escape" && !isPlainAccess(user));
}

/** Returns undefined if the address escapes, or if the variable is read, written and accessed at a variable offset. */
function collectOptimizableAccesses(accesses: Iterable<Access>): Access[] | undefined {
  const found: Access[] = [];
  let [isRead, isWritten, isIndexed] = [false, false, false];
  for (const access of accesses) {
    isRead ||= isReadAccess(access);
    isWritten ||= isWriteAccess(access) && access.offset !== 0;
    isIndexed ||= access.offset === undefined;
    if (access.kind === "escape" || access.kind === "marker" || (isRead && isWritten && isIndexed)) return undefined;
    found.push(access);
  }
  return found;
}

/**
 * Returns the accesses to each local, non-constant, optimizable variable that satisfies `isCandidate`, in module order.
 */
export function findVariableUses(
  module: Module,
  isCandidate: (variable: GlobalVariable) => boolean = () => true,
): VariableUses[] {
  const candidates = new Map<SymbolId, VariableUses & { accesses: VariableAccess[] }>();
  for (const variable of module.variables()) {
    const { symbol, initializer } = variable;
    if (initializer === undefined || !isLocal(variable) || variable.constant || !isCandidate(variable)) continue;
    candidates.set(symbol, { variable, initializer, accesses: [] });
  }
  if (candidates.size === 0) return [];
  for (const global of module.globals()) {
    for (const id of getGlobalOperands(global))
      for (const symbol of collectSymbols(module.context.constants, id)) candidates.delete(symbol);
  }
  const functions = module.getDefinedFunctions();
  for (const fn of functions) for (const symbol of getUnoptimizableVariables(fn.body())) candidates.delete(symbol);
  const reusableBuffer = new ReusableBuffer();
  for (const fn of functions) {
    const body = fn.body();
    if (!getReferences(body).addressed.some((symbol) => candidates.has(symbol))) continue;
    // Bypasses the cache of use tables, which would retain one for nearly every kernel.
    const getUsers = createLazy(() => new Users(body, reusableBuffer));
    for (const [symbol, roots] of findRootUses(module, body, (symbol) => candidates.has(symbol))) {
      const accesses =
        roots === "escapes" ? undefined : collectOptimizableAccesses(visitPointerUses(module, body, roots, getUsers));
      for (const access of accesses ?? []) candidates.get(symbol)?.accesses.push({ ...access, fn });
      if (accesses) continue;
      candidates.delete(symbol);
      getUnoptimizableVariables(body).push(symbol);
    }
  }
  return [...candidates.values()];
}

/** The pointer operand of a load or a store. */
export function getPointerOperand({ fn, user }: VariableAccess): Value {
  return fn.body().operand(user, fn.body().op(user) === Op.Store ? 1 : 0);
}

/** The result of a load, or the value operand of a store. */
export function getAccessedValue({ fn, user, kind }: VariableAccess): Value {
  return kind === "store" ? fn.body().operand(user, 0) : user;
}
