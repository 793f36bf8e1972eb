// Whether a rejected operation reaches instruction selection, which removes dead code and folds constants even at -O0.
import {
  type Body,
  getCalledFunction,
  getUseLists,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { findLiveInstructions } from "../codegen/selection.ts";
import type { RejectedOperation } from "./rejection.ts";

export interface SelectedOperation extends RejectedOperation {
  /** Set if codegen most likely removes the operation. */
  readonly isUnlikely?: boolean;
}

const ATOMIC_EXPANSION_ERROR = /^unsupported (atomic|cmpxchg)/;
const SIDE_EFFECTING_INTRINSIC = /atomic|rtn|counter|constrained/;

/** The name of the intrinsic that `instruction` calls, if it may be removed when its result is unused. */
function getPureIntrinsicName(module: Module, body: Body, instruction: Instruction): string | undefined {
  if (body.op(instruction) !== Op.Call || body.type(instruction) === body.context.types.void) return undefined;
  const name = getCalledFunction(module, body, instruction)?.name;
  return name?.startsWith("llvm.") && !SIDE_EFFECTING_INTRINSIC.test(name) ? name : undefined;
}

/** Returns the operands whose values could let codegen fold `instruction`. */
function getFoldableOperands(module: Module, body: Body, instruction: Instruction): Value[] {
  const op = body.op(instruction);
  if (op !== Op.Call) return op >= Op.Alloca && op <= Op.AtomicRmw ? [] : body.getOperands(instruction);
  const name = getPureIntrinsicName(module, body, instruction);
  const operands = body.getOperands(instruction).slice(0, -1);
  // Target intrinsics take flags and zero accumulators, which fold nothing.
  if (name?.startsWith("llvm.amdgcn.")) return operands.every(isConstant) ? operands : [];
  // The constant operand of an intrinsic such as llvm.frameaddress only selects an address.
  return name && body.context.types.getAddressSpace(body.type(instruction)) === undefined ? operands : [];
}

function classifyOperation(
  module: Module,
  body: Body,
  operation: RejectedOperation,
  instruction: Instruction,
): SelectedOperation {
  const operands = getFoldableOperands(module, body, instruction);
  const constantCount = operands.filter(isConstant).length;
  if (constantCount > 0)
    return {
      ...operation,
      condition: "codegen does not fold its constant operands",
      isUnlikely: constantCount === operands.length,
    };
  const hasResult = body.type(instruction) !== body.context.types.void;
  if (hasResult && operation.message === "Cannot select" && !getUseLists(body).isUsed(instruction))
    return { ...operation, condition: "the GPU also lacks the form without a result" };
  const op = body.op(instruction);
  const isFoldedIntoUsers =
    op === Op.AddrSpaceCast ||
    (op === Op.FPExt &&
      getUseLists(body)
        .get(instruction)
        .some((user) => body.op(user) !== Op.Store));
  return isFoldedIntoUsers ? { ...operation, condition: "codegen does not fold it into its users" } : operation;
}

export function selectOperations(
  module: Module,
  body: Body,
  operations: readonly RejectedOperation[],
  isOptimizing: boolean,
): SelectedOperation[] {
  if (operations.length === 0) return [];
  const isPureCall = (call: Instruction): boolean => getPureIntrinsicName(module, body, call) !== undefined;
  const live = findLiveInstructions(body, isOptimizing, isPureCall);
  const reachable = findLiveInstructions(body, isOptimizing);
  return operations.flatMap((operation): SelectedOperation[] => {
    const { instruction } = operation;
    // AtomicExpand reports its errors before unreachable blocks are removed.
    if (instruction === undefined || ATOMIC_EXPANSION_ERROR.test(operation.message ?? "")) return [operation];
    if (live[instruction] === 1) return [classifyOperation(module, body, operation, instruction)];
    const mayHaveSideEffects = reachable[instruction] === 1 && operation.operation.startsWith("llvm.amdgcn.");
    return mayHaveSideEffects
      ? [{ ...operation, condition: "codegen keeps it although its result is unused", isUnlikely: true }]
      : [];
  });
}
