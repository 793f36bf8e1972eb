import { Op } from "@lto-sim/ir";
import { getCastCost } from "./casts.ts";
import { getArithmeticCost, getCmpSelCost, getScalarizationOverhead, getVectorInstrCost } from "./operations.ts";
import { getShuffleKindCost } from "./shuffles.ts";
import { QUARTER_RATE, type Subtarget } from "./subtarget.ts";
import {
  getLaneCount,
  getScalarType,
  legalizeType,
  legalizeTypeOnTarget,
  type MachineType,
} from "./type-legalization.ts";

const ARITHMETIC_OPS: Readonly<Record<string, Op>> = {
  add: Op.Add,
  mul: Op.Mul,
  and: Op.And,
  or: Op.Or,
  xor: Op.Xor,
  fadd: Op.FAdd,
  fmul: Op.FMul,
};
const MIN_MAX_INTRINSICS: Readonly<Record<string, string>> = {
  fmax: "maxnum",
  fmin: "minnum",
  fmaximum: "maximum",
  fminimum: "minimum",
};

/** getTreeReductionCost: halves `vector` until its type is legal, then adds a shuffle and an operation per level. */
function getTreeReductionCost(
  subtarget: Subtarget,
  vector: MachineType,
  getStepCost: (machineType: MachineType) => number,
): number {
  const legalLength = getLaneCount(legalizeType(subtarget, vector).machineType);
  let levels = Math.floor(Math.log2(vector.length));
  let cost = 0;
  for (; vector.length > legalLength; levels--) {
    const length = Math.floor(vector.length / 2);
    const half = { ...vector, length };
    cost += getShuffleKindCost(subtarget, { name: "extract", index: length, length }, vector, []) + getStepCost(half);
    vector = half;
  }
  const levelCost = getShuffleKindCost(subtarget, { name: "one-source" }, vector, []) + getStepCost(vector);
  return cost + levels * levelCost + getVectorInstrCost(subtarget, "extract", vector, 0);
}

/** getArithmeticReductionCost and getMinMaxReductionCost, for `llvm.vector.reduce.<operation>`. */
export function getReductionCost(
  subtarget: Subtarget,
  operation: string,
  vector: MachineType,
  allowsReassociation: boolean,
  getStepIntrinsicCost: (name: string, machineType: MachineType) => number,
): number {
  const op = ARITHMETIC_OPS[operation];
  if (op !== undefined && vector.kind !== "i" && !allowsReassociation) {
    return (
      getScalarizationOverhead(subtarget, "extract", vector) +
      vector.length * getArithmeticCost(subtarget, op, getScalarType(vector))
    );
  }
  if (vector.bits === 16 && subtarget.features.has("packed-16")) {
    return legalizeTypeOnTarget(subtarget, vector).parts * (op === undefined ? QUARTER_RATE : 1);
  }
  if (op === undefined)
    return getTreeReductionCost(subtarget, vector, (machineType) =>
      getStepIntrinsicCost(MIN_MAX_INTRINSICS[operation] ?? operation, machineType),
    );
  if (vector.bits === 1 && vector.length > 1 && (op === Op.And || op === Op.Or)) {
    const word: MachineType = { kind: "i", bits: vector.length, length: 0 };
    return (
      getCastCost(subtarget, { op: Op.BitCast, from: vector, to: word }) + getCmpSelCost(subtarget, "compare", word)
    );
  }
  return getTreeReductionCost(subtarget, vector, (machineType) => getArithmeticCost(subtarget, op, machineType));
}
