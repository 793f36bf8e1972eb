import type { Instruction } from "@lto-sim/ir";
import type { SubtargetTable } from "../config/operation-table.ts";

export interface Rejection {
  /** Text, such as `llvm.log.f64` or `inline assembly 'v_dot2_f32_f16'`. */
  readonly operation: string;
  /** LLVM's message. Undefined if the operation is recognized but not simulated. */
  readonly message: string | undefined;
  /** The fact on which the rejection depends, if it is not certain. */
  readonly condition?: string;
}

export interface RejectedOperation extends Rejection {
  /** Absent for a property of the whole function. */
  readonly instruction?: Instruction;
}

export function createRejection(operation: string, message: string, condition?: string): Rejection {
  const isDefect = /^LLVM |^illegal VGPR/.test(message);
  return { operation, message, condition: isDefect ? "this defect of LLVM occurs with these operands" : condition };
}

export function lookUpOperation(
  table: SubtargetTable,
  name: string,
  operation = name,
  condition?: string,
): Rejection | undefined {
  const message = table.getRejection(name);
  return message ? createRejection(operation, message, condition) : undefined;
}
