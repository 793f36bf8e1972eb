// Call costs: based on the argument count, or for an intrinsic on its lowering.

import {
  type Body,
  type DataLayout,
  Flag,
  getFunctionWithType,
  type GlobalFunction,
  type Instruction,
  isConstant,
  isIntrinsic,
  isLocal,
  type Module,
  Op,
  sumBy,
  type SymbolId,
  type TypeId,
  type TypeTable,
} from "@lto-sim/ir";
import { CostTable, UNKNOWN_COST } from "./cost-table.ts";
import { getFixedIntrinsicCost, getIntrinsicBaseName, getIntrinsicCost } from "./intrinsics.ts";
import { MATH_INTRINSICS } from "./math.ts";
import { getMaskedMemoryOpCost, getScalarizationOverhead } from "./operations.ts";
import type { Subtarget } from "./subtarget.ts";
import { getMachineType, I32_TYPE, type MachineType } from "./type-legalization.ts";

/** The library functions that isLoweredToCall expects to become a few instructions, unless they are local. */
const LOWERED_INLINE =
  /^((copysign|fabs|fmin|fmax|a?(sin|cos|tan)|atan2|(sin|cos|tan)h|sqrt|exp10|pow|exp2)[fl]?|floorf?|ceil|round|ffsl?|l{0,2}abs)$/;
const ARGUMENT_DEPENDENT_INTRINSICS = /^(powi$|fsh[lr]$|vector\.reduce\.)/;

/** Cached for a callee whose cost depends on the call site. */
const VARIABLE_COST = UNKNOWN_COST + 1;

/** The call-site-independent data of one intrinsic. */
interface IntrinsicInfo {
  readonly name: string;
  readonly machineType: MachineType;
  readonly source: MachineType;
  /** The scalarization overhead of inserting the results, and of extracting each parameter's elements. */
  readonly insertCost: number;
  readonly extractCosts: readonly number[];
  /** Keyed by the call-site properties that affect the cost. */
  readonly costs: Map<number | string, number>;
}

export class CallCostModel {
  readonly #subtarget: Subtarget;
  readonly #types: TypeTable;
  readonly #layout: DataLayout;
  /** Keyed by symbol and function type, since optimization can change a function's parameters. */
  readonly #cache = new CostTable();
  readonly #intrinsics = new Map<SymbolId, IntrinsicInfo>();

  constructor(subtarget: Subtarget, module: Module) {
    this.#subtarget = subtarget;
    this.#types = module.context.types;
    this.#layout = module.layout;
  }

  getCallCost(module: Module, body: Body, call: Instruction): number {
    const symbol = body.getCalleeSymbol(call);
    if (symbol === undefined) return 1 + body.getCallArgumentCount(call);
    const cost = this.#cache.get(Op.Call, body.getAuxType(call), symbol);
    return cost > VARIABLE_COST ? cost : this.#computeCallCost(module, body, call, symbol, cost === UNKNOWN_COST);
  }

  #computeCallCost(module: Module, body: Body, call: Instruction, symbol: SymbolId, isFirst: boolean): number {
    const type = body.getAuxType(call);
    const callee = getFunctionWithType(module, symbol, type);
    if (!callee) return 1 + body.getCallArgumentCount(call);
    const fixed = isFirst ? this.#cache.set(Op.Call, type, symbol, this.#computeFixedCost(callee)) : VARIABLE_COST;
    if (fixed !== VARIABLE_COST) return fixed;
    const intrinsic = this.#intrinsics.get(symbol);
    if (intrinsic) return this.#computeArgumentDependentCost(intrinsic, body, call);
    return isLocal(callee) ? 1 + this.#types.signature(type).parameters.length : 1;
  }

  #computeFixedCost(callee: GlobalFunction): number {
    const subtarget = this.#subtarget;
    const { parameters, result } = this.#types.signature(callee.valueType);
    if (!isIntrinsic(callee)) return LOWERED_INLINE.test(callee.name) ? VARIABLE_COST : 1 + parameters.length;
    const name = getIntrinsicBaseName(callee.name);
    const fixed = getFixedIntrinsicCost(subtarget, name);
    if (fixed !== undefined) return fixed;

    const toMachineType = (type: TypeId): MachineType | undefined => getMachineType(this.#types, this.#layout, type);
    const resultType = this.#types.get(result);
    const results = (resultType.kind === "struct" ? resultType.elements : [result]).flatMap(
      (id) => toMachineType(id) ?? [],
    );
    const operands = parameters.map((type) => toMachineType(type) ?? I32_TYPE);
    const [machineType] = results;
    if (name === "masked.load" || name === "masked.store")
      return getMaskedMemoryOpCost(
        subtarget,
        machineType ? "insert" : "extract",
        machineType ?? operands[0] ?? I32_TYPE,
      );
    if (!machineType) return 1;
    const source = operands.at(name.startsWith("vector.reduce.") ? -1 : 0) ?? machineType;
    const isPacked = results.length === 1 || subtarget.behaviours.costsExponentsByAction;
    const insertCost = sumBy(isPacked ? results : [], (member) =>
      getScalarizationOverhead(subtarget, "insert", member),
    );
    const extractCosts = operands.map((operand) => getScalarizationOverhead(subtarget, "extract", operand));
    const dependsOnFlags = subtarget.behaviours.costsMathByExpansion && MATH_INTRINSICS.test(name);
    if (!dependsOnFlags && !ARGUMENT_DEPENDENT_INTRINSICS.test(name) && extractCosts.every((cost) => cost === 0)) {
      return getIntrinsicCost(subtarget, { name, machineType, source, scalarizationCost: insertCost });
    }
    this.#intrinsics.set(callee.symbol, { name, machineType, source, insertCost, extractCosts, costs: new Map() });
    return VARIABLE_COST;
  }

  #computeArgumentDependentCost(
    { name, machineType, source, insertCost, extractCosts, costs }: IntrinsicInfo,
    body: Body,
    call: Instruction,
  ): number {
    const operands = body.getOperands(call);
    let scalarizationCost = insertCost;
    extractCosts.forEach((cost, position) => {
      const operand = body.operand(call, position);
      if (!isConstant(operand) && operands.indexOf(operand) === position) scalarizationCost += cost;
    });
    const last = body.operand(call, Math.max(0, extractCosts.length - 1));
    const allowsReassociation = (body.flags(call) & Flag.Reassoc) !== 0;
    const isApproximate = (body.flags(call) & Flag.ApproxFunc) !== 0;
    const exponent = name === "powi" ? body.getIntegerValue(last) : undefined;
    const lastIsConstant = isConstant(last);
    const isRotate = operands[0] === operands[1];
    const key =
      exponent?.toString() ??
      16 * scalarizationCost + 8 * +isApproximate + 4 * +allowsReassociation + 2 * +lastIsConstant + +isRotate;
    return costs.getOrInsertComputed(key, () =>
      getIntrinsicCost(this.#subtarget, {
        name,
        machineType,
        source,
        scalarizationCost,
        allowsReassociation,
        isApproximate,
        exponent,
        lastIsConstant,
        isRotate,
      }),
    );
  }
}
