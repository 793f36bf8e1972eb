import { ATOMIC_OPERATIONS, type Module, Op, type TypeId } from "@lto-sim/ir";
import { findIntrinsicEvaluator } from "./intrinsics.ts";
import { evaluateOperation } from "./operations.ts";
import { getLaneBits, mapLanes, type RuntimeValue } from "./values.ts";

// oxfmt-ignore
const OPCODES: Readonly<Record<string, Op>> = {
  add: Op.Add, sub: Op.Sub, and: Op.And, or: Op.Or, xor: Op.Xor, fadd: Op.FAdd, fsub: Op.FSub,
};
// oxfmt-ignore
const INTRINSICS: Readonly<Record<string, string>> = {
  max: "smax", min: "smin", umax: "umax", umin: "umin", fmax: "maxnum", fmin: "minnum",
  fmaximum: "maximum", fminimum: "minimum", usub_sat: "usub.sat",
};

/** Returns the value that an `atomicrmw` stores. `operation` indexes `ATOMIC_OPERATIONS`. */
export function evaluateAtomicOperation(
  module: Module,
  operation: number,
  type: TypeId,
  args: readonly [stored: RuntimeValue, operand: RuntimeValue],
): RuntimeValue {
  const name = ATOMIC_OPERATIONS[operation] ?? "";
  if (name === "xchg") return args[1];
  const [op, evaluate] = [OPCODES[name], findIntrinsicEvaluator(INTRINSICS[name] ?? "")];
  if (op !== undefined) return evaluateOperation(module, { op, flags: 0, type, detail: 0, sourceType: type }, args);
  if (evaluate) return evaluate({ module, args, type, sourceType: type, flags: 0 });
  const bits = getLaneBits(module, type);
  return mapLanes(args, (stored, operand) => {
    const isBelow = BigInt.asUintN(bits, stored) < BigInt.asUintN(bits, operand);
    if (name === "nand") return ~(stored & operand);
    if (name === "uinc_wrap") return isBelow ? stored + 1n : 0n;
    if (name === "udec_wrap") return stored !== 0n && (isBelow || stored === operand) ? stored - 1n : operand;
    return name === "usub_cond" ? (isBelow ? stored : stored - operand) : undefined;
  });
}
