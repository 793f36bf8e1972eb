import { getElement, type Global, type GlobalAlias, type Module, Op } from "@lto-sim/ir";

export interface ResolvedAlias {
  /** The function or variable at the end of the alias chain. Absent if the chain is cyclic or references no global. */
  readonly target?: Global;
  /** Whether the alias adds an offset to `target`. */
  readonly hasOffset: boolean;
}

/** GlobalAlias::getAliaseeObject; for an ifunc, its resolver. */
export function resolveAlias(module: Module, alias: GlobalAlias): ResolvedAlias {
  const { constants } = module.context;
  let hasOffset = false;
  let id = alias.target;
  for (let depth = 0; depth <= module.size;) {
    const constant = constants.get(id);
    if (constant.kind === "expression") {
      hasOffset ||= constant.op === Op.GetElementPtr || constant.op === Op.Add;
      id = getElement(constant.operands, 0);
      continue;
    }
    const target = "symbol" in constant ? module.get(constant.symbol) : undefined;
    if (!target || !("target" in target)) return { target, hasOffset };
    id = target.target;
    depth++;
  }
  return { hasOffset };
}
