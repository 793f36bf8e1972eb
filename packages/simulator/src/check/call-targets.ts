/** The possible origins of a function pointer, determined within the calling function. */
import {
  type Body,
  collectSymbols,
  type Instruction,
  isCast,
  isConstant,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";

interface PointerOrigins {
  /** The globals whose address the value may be. */
  readonly globals: Set<SymbolId>;
  readonly loads: Instruction[];
  /** True if the value may also be an argument or a call result. */
  opaque: boolean;
}

export interface CalleeOrigins {
  /** Functions and aliases that the code references directly. */
  readonly directTargets: ReadonlySet<SymbolId>;
  /** Variables that the pointer is loaded from. */
  readonly tables: ReadonlySet<SymbolId>;
  readonly opaque: boolean;
}

function getPointerSources(body: Body, instruction: Instruction): Value[] | undefined {
  const op = body.op(instruction);
  const operands = body.getOperands(instruction);
  if (op === Op.Phi) return operands.filter((_, index) => index % 2 === 0);
  if (op === Op.Select) return operands.slice(1);
  return isCast(op) || op === Op.GetElementPtr || op === Op.Freeze ? operands.slice(0, 1) : undefined;
}

function tracePointerOrigins(body: Body, roots: readonly Value[]): PointerOrigins {
  const origins: PointerOrigins = { globals: new Set(), loads: [], opaque: false };
  const values = new Set(roots);
  for (const value of values) {
    if (isConstant(value)) {
      for (const symbol of collectSymbols(body.context.constants, value)) origins.globals.add(symbol);
      continue;
    }
    const sources = getPointerSources(body, value);
    if (sources) for (const source of sources) values.add(source);
    else if (body.op(value) === Op.Load) origins.loads.push(value);
    else origins.opaque = true;
  }
  return origins;
}

export function traceCallees(body: Body, calls: readonly Instruction[]): CalleeOrigins {
  const callees = tracePointerOrigins(
    body,
    calls.map((call) => body.callee(call)),
  );
  const addresses = tracePointerOrigins(
    body,
    callees.loads.map((load) => body.operand(load, 0)),
  );
  return {
    directTargets: callees.globals,
    tables: addresses.globals,
    opaque: callees.opaque || addresses.opaque || addresses.loads.length > 0,
  };
}
