// InferAlignment, for variables only: their alignment determines the padding of an LDS struct. The compile step cannot
// raise that of a template's variable, which first becomes a strong definition in the link.
import {
  type Body,
  getAlignment,
  getReferences,
  getUseLists,
  type GlobalVariable,
  type Instruction,
  isConstant,
  isDeclarationForLinker,
  isLocal,
  isWeakForLinker,
  type Module,
  Op,
  type SymbolId,
  type TypeId,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { type ConstantAddress, getConstantAddress } from "../analysis/constant-folding-loads.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";

/** ReductionLimit */
const MIN_REDUCTION_LENGTH = 4;

/** GlobalObject::canIncreaseAlignment, for ELF. */
function canIncreaseAlignment(variable: GlobalVariable): boolean {
  if (isDeclarationForLinker(variable) || isWeakForLinker(variable)) return false;
  if (variable.section !== undefined && variable.alignment !== 0) return false;
  return variable.dsoLocal || isLocal(variable) || variable.visibility !== "default";
}

/** tryEnforceAlignment, for an access of `type` at the start of the global `symbol`. */
function enforceAlignment(module: Module, symbol: SymbolId, type: TypeId): boolean {
  const { layout } = module;
  const [variable, alignment] = [module.get(symbol), layout.getPreferredAlignment(type)];
  if (variable?.kind !== "variable" || !canIncreaseAlignment(variable)) return false;
  if (alignment <= (variable.alignment || layout.getPreferredVariableAlignment(variable.valueType))) return false;
  module.set({ ...variable, alignment });
  return true;
}

/**
 * HorizontalReduction: returns the vector that the SLP vectorizer loads for a sum of the consecutive elements from
 * `first` on. Packed arithmetic makes that profitable only for `i16`.
 */
function findReductionType(module: Module, body: Body, first: Instruction, symbol: SymbolId): TypeId | undefined {
  const { types } = module.context;
  const element = types.integer(16);
  if (body.op(first) !== Op.Load || body.type(first) !== element) return undefined;
  const cfg = getCfg(body);
  const offsets = new Set<number>();
  for (const load of getReferences(body).addressUsers) {
    if (body.op(load) !== Op.Load || body.type(load) !== element || cfg.getBlock(load) !== cfg.getBlock(first))
      continue;
    const [address, user] = [getAccessedAddress(module, body, load), getUseLists(body).getSingleUse(load)];
    if (address?.symbol === symbol && user !== undefined && body.op(user) === Op.Add) offsets.add(address.offset);
  }
  let count = 0;
  while (offsets.has(count * module.layout.getAllocSize(element))) count++;
  return count < MIN_REDUCTION_LENGTH ? undefined : types.vector(element, 2 ** Math.floor(Math.log2(count)));
}

function getAccessedAddress(module: Module, body: Body, access: Instruction): ConstantAddress | undefined {
  const pointer = body.operand(access, body.op(access) === Op.Load ? 0 : 1);
  return isConstant(pointer) ? getConstantAddress(module, pointer) : undefined;
}

export function inferAlignment(module: Module): boolean {
  let changed = false;
  for (const fn of module.getDefinedFunctions().filter(isOptimizable)) {
    const body = fn.body();
    for (const access of getReferences(body).addressUsers) {
      const op = body.op(access);
      const address = op === Op.Load || op === Op.Store ? getAccessedAddress(module, body, access) : undefined;
      if (address?.offset !== 0) continue;
      const type =
        findReductionType(module, body, access, address.symbol) ??
        body.getValueType(op === Op.Load ? access : body.operand(access, 0));
      if (module.layout.getPreferredAlignment(type) > getAlignment(body.detail(access)))
        changed = enforceAlignment(module, address.symbol, type) || changed;
    }
  }
  return changed;
}
