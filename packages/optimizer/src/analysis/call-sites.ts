import {
  type Body,
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  type Instruction,
  type InstructionView,
  isDefinedFunction,
  memoizePerBody,
  type Module,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";

/** Returns the direct callee of a `call` instruction (not an invoke), if it is defined in `module`. */
export function getDefinedCallee(
  module: Module,
  code: InstructionView,
  call: Instruction,
): DefinedFunction | undefined {
  const callee = code.op(call) === Op.Call ? getCalledFunction(module, code, call) : undefined;
  return isDefinedFunction(callee) ? callee : undefined;
}

/**
 * Returns the direct calls to defined functions, whatever the call's type. Skips the scan if `body` has no such callee.
 */
export function findCallsToDefinitions(module: Module, body: Body): Instruction[] {
  const { callees, calls } = getReferences(body);
  let symbols: Set<SymbolId | undefined> | undefined;
  for (const { symbol } of callees) if (isDefinedFunction(module.get(symbol))) (symbols ??= new Set()).add(symbol);
  return symbols ? calls.filter((call) => symbols.has(body.getCalleeSymbol(call))) : [];
}

/** Returns the distinct operands of the `ret` instructions in `body`. */
export const getReturnedValues: (body: Body) => readonly Value[] = memoizePerBody((body) => {
  const terminators = [...body.labels().slice(1), body.size].map((next) => (next - 1) as Instruction);
  const returns = terminators.filter((last) => body.op(last) === Op.Ret && body.getOperandCount(last) === 1);
  return [...new Set(returns.map((last) => body.operand(last, 0)))];
});
