// AA::getPotentiallyLoadedValues, for a load whose only potential value is defined in the same function.
import { Flag, type Instruction, isConstant, type Value } from "@lto-sim/ir";
import type { Attributor } from "./attributor.ts";
import { isTracked } from "./potential-values.ts";
import type { Access, FunctionState, Pointer } from "./program-graph.ts";

const MAX_CALL_DEPTH = 8;

/** The value that replaces the load, if any. The store is still considered needed in this run. */
export function findForwardedValue(
  attributor: Attributor,
  functionState: FunctionState,
  instruction: Instruction,
): Value | undefined {
  const { body, flow } = functionState;
  const address = body.operand(instruction, 0);
  const pointer = attributor.getPotentialValues(functionState, address);
  // A globalized local is unknown, since other threads may share it. If its address is not in LDS, it acts as an
  // alloca.
  const isOwnLocal = ({ object: { origin, owner, isStoredInLds } }: Pointer) =>
    owner === functionState && "allocation" in origin && origin.allocation.instruction === address && !isStoredInLds;
  if (!(isTracked(pointer) || pointer.pointers.some(isOwnLocal))) return undefined;
  if (pointer.pointers.some(({ object }) => object.hasEscaped)) return undefined;
  if (body.flags(instruction) & Flag.Volatile) return undefined;
  let content: Value | undefined;
  for (const { visible } of functionState.getReads(instruction)) {
    const { representative } = visible;
    if (representative === "mixed") return undefined;
    if (representative === "none") continue;
    const stored = translateStoredValue(functionState, representative);
    if (stored === undefined || (content !== undefined && content !== stored)) return undefined;
    content = stored;
  }
  if (content === undefined || isConstant(content)) return content;
  return flow.dominatesInstruction(content, instruction) && !functionState.isInCycle(content) ? content : undefined;
}

/** The value that `write` stores, as a value of `target`. A parameter maps to the argument of the only call site. */
function translateStoredValue(target: FunctionState, write: Access): Value | undefined {
  let { functionState, content } = write;
  for (let depth = 0; functionState !== target; depth++) {
    const [call, other] = functionState.callers;
    if (!call || other || functionState.hasUnknownCallers || depth === MAX_CALL_DEPTH) return undefined;
    if (content === undefined || isConstant(content) || content >= functionState.body.argumentCount) return undefined;
    ({ functionState } = call);
    content = functionState.body.operand(call.instruction, content);
  }
  return content;
}
