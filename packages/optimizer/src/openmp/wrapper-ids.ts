// OpenMPOpt::rewriteDeviceCodeStateMachine. A custom state machine only compares a region's wrapper with the one that
// the runtime hands it, so a unique ID can replace the address. The wrapper then has no unknown callers.
import {
  type ConstantId,
  type DefinedFunction,
  isKernel,
  isLocal,
  makeVariable,
  type Module,
  type SymbolId,
  withBody,
} from "@lto-sim/ir";
import { collectFunctionUses, type FunctionUse } from "./function-uses.ts";

export function replaceWrappersWithIds(module: Module): void {
  const uses = collectFunctionUses(module, module.getDefinedFunctions());
  const ids = new Map<ConstantId, ConstantId>();
  const replaced: FunctionUse[] = [];
  for (const [symbol, functionUses] of uses) {
    const [calls, addresses] = [functionUses.filter(isCalleeUse), functionUses.filter((use) => !isCalleeUse(use))];
    const kinds = addresses.map(({ kind }) => kind).sort();
    if (calls.length !== 1 || !["wrapper", "comparison,wrapper"].includes(kinds.join())) continue;
    if (countReachingKernels(module, uses, symbol) !== 1) continue;
    const wrapper = module.get(symbol) as DefinedFunction;
    ids.set(module.getAddress(wrapper), addIdVariable(module, wrapper));
    replaced.push(...addresses);
  }
  for (const [user, functionUses] of Map.groupBy(replaced, (use) => use.user)) {
    const body = user.body();
    const operands = body.operands.slice();
    for (const { instruction } of functionUses) {
      const end = body.getOperandEnd(instruction);
      for (let slot = end - body.getOperandCount(instruction); slot < end; slot++)
        operands[slot] = ids.get(operands[slot] as ConstantId) ?? (operands[slot] as number);
    }
    module.set(withBody(user, body.with({ operands })));
  }
}

const isCalleeUse = ({ kind }: FunctionUse): boolean => kind === "callee";

/** OpenMPOpt::getUniqueKernelFor. Infinite if `start` may have unknown callers. */
function countReachingKernels(module: Module, uses: ReadonlyMap<SymbolId, FunctionUse[]>, start: SymbolId): number {
  const reaching = new Set([start]);
  let kernelCount = 0;
  for (const symbol of reaching) {
    const [fn, functionUses] = [module.get(symbol) as DefinedFunction, uses.get(symbol)];
    if (isKernel(fn)) kernelCount++;
    else if (!functionUses || !isLocal(fn) || functionUses.some(({ kind }) => kind === "other")) return Infinity;
    else for (const { user } of functionUses) reaching.add(user.symbol);
  }
  return kernelCount;
}

function addIdVariable(module: Module, { name, file }: DefinedFunction): ConstantId {
  const { constants, symbols, types } = module.context;
  const variable = makeVariable({
    symbol: symbols.createUnique(),
    name: module.makeUniqueName(`${name}.ID`),
    file,
    valueType: types.i8,
    linkage: "private",
    constant: true,
    initializer: constants.poison(types.i8),
  });
  return module.getAddress(module.set(variable));
}
