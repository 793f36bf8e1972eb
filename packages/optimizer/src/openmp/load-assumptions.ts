// AAPointerInfo treats `assume(load == value)` as a write of `value`, if no write lies between the load and the call.
import {
  type Body,
  type Instruction,
  IntegerPredicate,
  isAlwaysAtomic,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { getCalleeName } from "../analysis/memory-effects.ts";
import { findRuntimeCalls, isAssumeLikeIntrinsic } from "./runtime.ts";

export interface LoadAssumption {
  /** The call of `llvm.assume`. */
  readonly call: Instruction;
  readonly expected: Value;
}

/** Returns the first assumption about each load of `body` that has one. */
export function findLoadAssumptions(module: Module, body: Body): Map<Instruction, LoadAssumption> {
  const assumptions = new Map<Instruction, LoadAssumption>();
  for (const call of findRuntimeCalls(module, body, "llvm.assume")) {
    const test = body.operand(call, 0);
    if (isConstant(test) || body.op(test) !== Op.ICmp || body.detail(test) !== IntegerPredicate.eq) continue;
    for (let index = 0; index < 2; index++) {
      const load = body.operand(test, index);
      if (isConstant(load) || body.op(load) !== Op.Load || assumptions.has(load)) continue;
      if (followsWithoutWrite(module, body, load, call))
        assumptions.set(load, { call, expected: body.operand(test, 1 - index) });
    }
  }
  return assumptions;
}

/** `call` must be in the block of `load`, or in a successor whose siblings all end in `unreachable`. */
function followsWithoutWrite(module: Module, body: Body, load: Instruction, call: Instruction): boolean {
  const flow = getCfg(body);
  const from = flow.getBlock(load);
  const to = flow.getBlock(call);
  if (from === to) return isWriteFree(module, body, load, call);
  const isOnlyPath =
    flow.predecessors[to]?.length === 1 &&
    flow.predecessors[to][0] === from &&
    flow.successors[from]?.every((block) => block === to || body.op(flow.terminator(block)) === Op.Unreachable) ===
      true;
  return (
    isOnlyPath &&
    isWriteFree(module, body, load, flow.terminator(from)) &&
    isWriteFree(module, body, flow.label(to), call)
  );
}

function isWriteFree(module: Module, body: Body, first: Instruction, end: Instruction): boolean {
  for (let id = first; id < end; id++) {
    const op = body.op(id);
    if (op === Op.Store || isAlwaysAtomic(op)) return false;
    if (op === Op.Call && !isAssumeLikeIntrinsic(getCalleeName(module, body, id))) return false;
  }
  return true;
}
