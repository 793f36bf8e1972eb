// InlineCostCallAnalyzer: the cost of a callee's body after it is pruned for one call.
import {
  type Body,
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  type Instruction,
  isIntrinsic,
  type Module,
  Op,
  withBody,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { hasFnAttr } from "../analysis/memory-effects.ts";
import { hasConstantIndices } from "../analysis/pointer-analysis.ts";
import { getPointerUses, visitPointerUses } from "../analysis/ptr-use-visitor.ts";
import type { InlinerTuning } from "../analysis/target-tuning.ts";
import { isInlineViable } from "./inline-legality.ts";

export const INSTRUCTION_COST = 5;
export const CALL_PENALTY = 25;

/** Returns the instruction count of a switch lowered to a comparison tree; AMDGPU has no jump tables. */
function getSwitchSize(body: Body, terminator: Instruction): number {
  const cases = body.getOperandCount(terminator) / 2 - 1;
  return 2 * (cases <= 3 ? cases : Math.floor((3 * cases) / 2) - 1);
}

/** Returns undefined if the instruction costs `INSTRUCTION_COST` unless the target considers it free. */
function getFixedCost(module: Module, body: Body, id: Instruction, op: Op): number | undefined {
  // LLVM does not query the target's cost for arithmetic and allocas.
  if (op >= Op.FNeg && op <= Op.Alloca) return INSTRUCTION_COST;
  if (op === Op.Call) {
    const callee = getCalledFunction(module, body, id);
    if (isIntrinsic(callee)) return undefined;
    return INSTRUCTION_COST * (body.getCallArgumentCount(id) + 1) + (callee ? CALL_PENALTY : 0);
  }
  if (op === Op.Switch) return INSTRUCTION_COST * (1 + getSwitchSize(body, id));
  if (op === Op.Br) return body.getOperandCount(id) === 1 ? 0 : INSTRUCTION_COST;
  if (op === Op.Label || op === Op.Phi || op === Op.BitCast || op === Op.Unreachable) return 0;
  return op === Op.GetElementPtr && hasConstantIndices(body, id) ? 0 : undefined;
}

export class CalleeCost {
  readonly body: Body;
  readonly hasBranches: boolean;
  readonly allocaBytes: number = 0;
  /** The body contains a `noduplicate` call, so it can be inlined only at the last call site. */
  readonly hasNoDuplicateCall: boolean;
  /** The ends meet once the target has been queried. Both are `Infinity` if the body cannot be inlined. */
  #minCost = 0;
  #maxCost = 0;
  readonly #module: Module;
  readonly #callee: DefinedFunction;
  readonly #tuning: InlinerTuning;

  /** `body` is a pruned clone of `callee`. */
  constructor(module: Module, callee: DefinedFunction, body: Body, tuning: InlinerTuning) {
    this.body = body;
    this.#module = module;
    this.#callee = callee;
    this.#tuning = tuning;
    const cfg = getCfg(body);
    this.hasBranches = cfg.successors.some(
      (successors, block) =>
        body.op(cfg.terminator(block)) === Op.Switch ||
        (successors.length > 1 && body.op(cfg.terminator(block)) === Op.Br),
    );
    this.hasNoDuplicateCall = getReferences(body).calls.some((call) => hasFnAttr(module, body, call, "noduplicate"));
    let isViable = isInlineViable(module, callee, body);
    for (const alloca of body.findByOpcode(Op.Alloca)) {
      const count = cfg.getBlock(alloca) === 0 ? body.getIntegerValue(body.operand(alloca, 0)) : undefined;
      if (count === undefined) isViable = false;
      else this.allocaBytes += count * module.layout.getAllocSize(body.getAuxType(alloca));
    }
    if (isViable) this.#sumCosts(undefined);
    else this.#minCost = this.#maxCost = Infinity;
  }

  /** Most calls are far from their threshold, so that the target's costs are not needed. */
  isBelow(limit: number): boolean {
    if (this.#minCost < limit && this.#maxCost >= limit)
      this.#sumCosts(this.#tuning.getInstructionCosts(this.#module, withBody(this.#callee, this.body)));
    return this.#maxCost < limit;
  }

  /** `targetCosts` is indexed by instruction. */
  #sumCosts(targetCosts: ArrayLike<number> | undefined): void {
    const { body } = this;
    let cost = 0;
    let undecidedCount = 0;
    let hasReturn = false;
    for (let id = body.entry; id < body.size; id++) {
      const op = body.op(id);
      // One return is free.
      const fixedCost = op === Op.Ret && !hasReturn ? 0 : getFixedCost(this.#module, body, id, op);
      hasReturn ||= op === Op.Ret;
      if (fixedCost !== undefined) cost += fixedCost;
      else if (!targetCosts) undecidedCount++;
      else if (targetCosts[id] !== 0) cost += INSTRUCTION_COST;
    }
    this.#minCost = cost;
    this.#maxCost = cost + undecidedCount * INSTRUCTION_COST;
  }
}

/**
 * Returns the cost of the loads and stores through `parameter`, if SROA would remove all of them for an alloca
 * argument.
 */
export function computeSroaSavings(module: Module, body: Body, parameter: Instruction): number | undefined {
  let savings = 0;
  for (const { kind, offset } of visitPointerUses(module, body, getPointerUses(body, parameter))) {
    if (kind === "escape" || offset === undefined) return undefined;
    if (kind === "load" || kind === "store") savings += INSTRUCTION_COST;
  }
  return savings;
}
