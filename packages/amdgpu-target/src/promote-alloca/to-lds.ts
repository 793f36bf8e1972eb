// AMDGPUPromoteAllocaImpl::collectUsesWithPtrTypes: every derived pointer must be rewritable to the LDS address space.
import { Flag, type Instruction, isConstant, Op, type Value } from "@lto-sim/ir";
import type { Configuration } from "../config/configuration.ts";
import { mayBeCaptured } from "./capture.ts";
import type { PointerUse, PrivateArray } from "./private-array.ts";

const RETYPABLE_INTRINSICS = ["memcpy", "memmove", "memset", "lifetime", "invariant", "launder", "strip", "objectsize"];
const DERIVING_OPS: readonly Op[] = [Op.GetElementPtr, Op.Select, Op.Phi, Op.ExtractElement];

export function canMoveToLds(array: PrivateArray, { behaviours, optimization }: Configuration): boolean {
  const { module, body, alloca } = array;
  const isFlatUse = ({ user, pointer }: PointerUse) =>
    behaviours.movesPassedAllocas && (body.op(user) === Op.AddrSpaceCast || body.type(pointer) !== body.type(alloca));
  const uses = array.collectUses((user) => DERIVING_OPS.includes(body.op(user)));
  const nonRetypableUses = uses.filter((use) => !isRetypable(array, use));
  return (
    nonRetypableUses.length === 0 ||
    (nonRetypableUses.every(isFlatUse) && !mayBeCaptured(module, body, alloca, optimization > 0))
  );
}

function isRetypable(array: PrivateArray, { user, pointer }: PointerUse): boolean {
  const { body } = array;
  const isVolatile = (body.flags(user) & Flag.Volatile) !== 0;
  const isOtherOperandSameAlloca = (first: number, second: number) =>
    isDerivedOrNull(array, body.operand(user, body.operand(user, first) === pointer ? second : first));
  switch (body.op(user)) {
    case Op.Load:
    case Op.AtomicRmw:
    case Op.CmpXchg:
      return !isVolatile;
    case Op.Store:
      return !isVolatile && body.operand(user, 1) === pointer;
    case Op.GetElementPtr:
      return (body.flags(user) & Flag.InBounds) !== 0;
    case Op.ICmp:
      return isOtherOperandSameAlloca(0, 1);
    case Op.Select:
      return isOtherOperandSameAlloca(1, 2);
    case Op.Phi:
      return (
        getIncomingCount(array, user) === 1 || (getIncomingCount(array, user) === 2 && isOtherOperandSameAlloca(0, 2))
      );
    case Op.ExtractElement:
      return true;
    default:
      return RETYPABLE_INTRINSICS.includes(array.getIntrinsicFamily(user) ?? "");
  }
}

function getIncomingCount({ body }: PrivateArray, phi: Instruction): number {
  return body.getOperandCount(phi) / 2;
}

function isDerivedOrNull(array: PrivateArray, pointer: Value): boolean {
  if (isConstant(pointer)) return array.module.context.constants.get(pointer).kind === "null";
  return array.tracePointer(pointer).base === array.alloca;
}
