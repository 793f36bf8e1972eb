import { type Body, type Instruction, Op } from "@lto-sim/ir";

/** The index of the successor that the conditional branch or switch `terminator` takes if its condition is `value`. */
export function getSuccessorIndex(body: Body, terminator: Instruction, value: number): number {
  if (body.op(terminator) === Op.Br) return value === 0 ? 1 : 0;
  for (let index = 2; index < body.getOperandCount(terminator); index += 2) {
    if (body.getIntegerValue(body.operand(terminator, index)) === value) return index / 2;
  }
  return 0;
}
