// The transformations that OpenMPOpt applies before its analysis.
import {
  type DefinedFunction,
  getReferences,
  hasAttribute,
  isInterposable,
  isKernel,
  isLocal,
  type Module,
  type SymbolId,
  withBody,
  withLinkage,
  withoutFunctionAttribute,
} from "@lto-sim/ir";
import { isRuntimeName } from "./runtime.ts";

/** OMPInformationCache: the runtime keeps its entry points `noinline` only so that this pass can recognise them. */
export function removeRuntimeNoInline(module: Module): void {
  for (const fn of module.getDefinedFunctions()) {
    if (!isRuntimeName(fn.name) || hasAttribute(fn.attributes.function, "optnone")) continue;
    module.set({ ...fn, attributes: withoutFunctionAttribute(fn.attributes, "noinline") });
  }
}

/** Attributor::internalizeFunctions: calls to an exported function go to a private copy, whose callers are all known. */
export function internalizeFunctions(module: Module): void {
  const functions = module.getDefinedFunctions();
  const referenced = new Set(functions.flatMap((fn) => getReferences(fn.body()).symbols));
  const copies = new Map<SymbolId, DefinedFunction>();
  for (const fn of functions) {
    if (isLocal(fn) || isInterposable(fn) || isKernel(fn) || !referenced.has(fn.symbol)) continue;
    const [symbol, name] = [module.context.symbols.createUnique(), module.makeUniqueName(`${fn.name}.internalized`)];
    copies.set(fn.symbol, module.set({ ...withLinkage(fn, "private"), symbol, name, comdat: undefined }));
  }
  if (copies.size === 0) return;
  for (const fn of module.getDefinedFunctions()) {
    if (copies.has(fn.symbol)) continue;
    const body = fn.body();
    const { calls, callees } = getReferences(body);
    if (!callees.some(({ symbol }) => copies.has(symbol))) continue;
    const operands = body.operands.slice();
    for (const call of calls) {
      const symbol = body.getCalleeSymbol(call);
      const copy = symbol === undefined ? undefined : copies.get(symbol);
      if (copy) operands[body.getOperandEnd(call) - 1] = module.getAddress(copy);
    }
    module.set(withBody(fn, body.with({ operands })));
  }
}
