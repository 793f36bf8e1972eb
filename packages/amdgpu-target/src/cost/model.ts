import {
  type Body,
  type DataLayout,
  Field,
  Flag,
  type Instruction,
  isCast,
  isConstant,
  type Module,
  Op,
  ROW_SIZE,
  type TypeId,
  type TypeTable,
  type Value,
} from "@lto-sim/ir";
import { GepCostModel } from "./addressing.ts";
import { CallCostModel } from "./calls.ts";
import { getCastCost, isFreeAddressSpaceCast } from "./casts.ts";
import { CostTable, UNKNOWN_COST } from "./cost-table.ts";
import { getArithmeticCost, getCmpSelCost, getMemoryOpCost, getVectorInstrCost, isAlwaysFused } from "./operations.ts";
import { getShuffleMask, isFloatOne, isLogicalSelect, UsersCache } from "./patterns.ts";
import { getShuffleCost } from "./shuffles.ts";
import { CONDITIONAL_BRANCH_COST, type Subtarget } from "./subtarget.ts";
import { getMachineType, I32_TYPE, type MachineType } from "./type-legalization.ts";

/**
 * TargetTransformInfo::getInstructionCost for code size, on one subtarget. Caches the costs that depend only on types.
 */
export class CostModel {
  readonly #subtarget: Subtarget;
  readonly #types: TypeTable;
  readonly #layout: DataLayout;
  readonly #machineTypes: (MachineType | undefined)[] = [];
  readonly #cache = new CostTable();
  readonly #shuffles = new Map<string, number>();
  readonly #users = new UsersCache();
  readonly #addresses: GepCostModel;
  readonly #calls: CallCostModel;

  constructor(subtarget: Subtarget, module: Module) {
    this.#subtarget = subtarget;
    this.#types = module.context.types;
    this.#layout = module.layout;
    this.#addresses = new GepCostModel(subtarget, module, this.#users);
    this.#calls = new CallCostModel(subtarget, module);
  }

  /** Returns the total cost of `body`, and stores each instruction's cost in `costs` if provided. */
  computeTotalCost(module: Module, body: Body, costs?: Int32Array): number {
    const { rows, operands, size } = body;
    let total = 0;
    let blockCount = 0;
    for (let id = body.entry, row = id * ROW_SIZE; id < size; id++, row += ROW_SIZE) {
      const op = ((rows[row + Field.Head] as number) & 0xff) as Op;
      const first = rows[row + Field.FirstOperand] as number;
      let type = rows[row + Field.Type] as TypeId;
      let variant = 0;
      // Most opcodes only set the cache key, `type` and `variant`; the cost is looked up after the switch.
      let cost = UNKNOWN_COST;
      switch (op) {
        case Op.Label:
          blockCount++;
          continue;
        case Op.Phi:
        case Op.Freeze:
        case Op.ExtractValue:
          continue;
        case Op.Br:
          cost = body.getOperandEnd(id) === first + 1 ? 1 : CONDITIONAL_BRANCH_COST;
          break;
        case Op.Switch:
          cost = (body.getOperandCount(id) >> 1) * (CONDITIONAL_BRANCH_COST + 1);
          break;
        case Op.Call:
        case Op.Invoke:
        case Op.CallBr:
          cost = this.#calls.getCallCost(module, body, id);
          break;
        case Op.Alloca:
          cost = blockCount === 1 && isConstant(operands[first] as Value) ? 0 : 1;
          break;
        case Op.GetElementPtr:
          cost = this.#addresses.getGepCost(module, body, id, first, body.getOperandEnd(id));
          break;
        case Op.Load:
          cost = this.#getLoadCost(body, id, type, body.getValueType(operands[first] as Value));
          break;
        case Op.Store:
          type = body.getValueType(operands[first] as Value);
          variant = body.getValueType(operands[first + 1] as Value);
          break;
        case Op.ICmp:
        case Op.FCmp:
          type = body.getValueType(operands[first] as Value);
          break;
        case Op.Select:
          variant = body.getValueType(operands[first] as Value);
          if (variant === type && isLogicalSelect(body, id)) cost = this.#getTypeBasedCost(Op.And, type, 0);
          break;
        case Op.FMul:
          if (this.#isFusedMultiply(body, id)) continue;
          break;
        case Op.FDiv:
        case Op.FRem:
          variant = +isFloatOne(body, operands[first] as Value) + (body.flags(id) & Flag.ApproxFunc ? 2 : 0);
          break;
        case Op.ExtractElement:
        case Op.InsertElement:
          cost = this.#getElementAccessCost(body, id);
          break;
        case Op.ShuffleVector:
          cost = this.#getShuffleVectorCost(body, id);
          break;
        default:
          if (isCast(op)) {
            const source = operands[first] as Value;
            variant = 2 * body.getValueType(source) + (!isConstant(source) && body.op(source) === Op.Load ? 1 : 0);
          } else if (op < Op.FNeg || op > Op.Xor) cost = 1;
      }
      if (cost === UNKNOWN_COST) cost = this.#getTypeBasedCost(op, type, variant);
      if (costs) costs[id] = cost;
      total += cost;
    }
    return total;
  }

  #resolveMachineType(type: TypeId): MachineType | undefined {
    return (this.#machineTypes[type] ??= getMachineType(this.#types, this.#layout, type));
  }

  #getTypeBasedCost(op: Op, type: TypeId, variant: number): number {
    const cost = this.#cache.get(op, type, variant);
    return cost === UNKNOWN_COST
      ? this.#cache.set(op, type, variant, this.#computeTypeBasedCost(op, type, variant))
      : cost;
  }

  /**
   * `variant` is the pointer type (load, store), the condition type (select), `2 * sourceType + operandIsLoad` (cast),
   * or two flag bits (division).
   */
  #computeTypeBasedCost(op: Op, type: TypeId, variant: number): number {
    const subtarget = this.#subtarget;
    const types = this.#types;
    const machineType = this.#resolveMachineType(type);
    if (op === Op.Load || op === Op.Store)
      return getMemoryOpCost(subtarget, machineType, types.getAddressSpace(variant as TypeId) ?? 0);
    if (!machineType) return 1;
    if (op === Op.ICmp || op === Op.FCmp) return getCmpSelCost(subtarget, "compare", machineType);
    if (op === Op.Select)
      return getCmpSelCost(subtarget, variant === types.i1 ? "select" : "vector-select", machineType);
    if (op <= Op.Xor) {
      return getArithmeticCost(subtarget, op, machineType, {
        isReciprocal: (variant & 1) !== 0,
        isApproximate: variant > 1,
      });
    }
    const source = (variant >> 1) as TypeId;
    if (
      op === Op.AddrSpaceCast &&
      isFreeAddressSpaceCast(subtarget, types.getAddressSpace(source) ?? 0, types.getAddressSpace(type) ?? 0)
    ) {
      return 0;
    }
    return getCastCost(subtarget, {
      op,
      from: this.#resolveMachineType(source) ?? I32_TYPE,
      to: machineType,
      operandIsLoad: (variant & 1) !== 0,
    });
  }

  #isFusedMultiply(body: Body, product: Instruction): boolean {
    const sum = this.#users.getUsers(body).getSingleUse(product);
    if (sum === undefined || (body.op(sum) !== Op.FAdd && body.op(sum) !== Op.FSub)) return false;
    if (body.flags(product) & body.flags(sum) & Flag.Contract) return true;
    const subtarget = this.#subtarget;
    const flushesDenormals = subtarget.flushesFloatDenormals || subtarget.flushesOtherDenormals;
    return flushesDenormals && isAlwaysFused(subtarget, this.#resolveMachineType(body.type(product)) ?? I32_TYPE);
  }

  #getLoadCost(body: Body, load: Instruction, type: TypeId, pointerType: TypeId): number {
    const cost = this.#getTypeBasedCost(Op.Load, type, pointerType);
    if (cost === 1 || this.#resolveMachineType(type)?.length !== 0) return cost;
    // A load whose only use is a trunc has the cost of a load of the truncated type.
    const user = this.#users.getUsers(body).getSingleUse(load);
    return user !== undefined && body.op(user) === Op.Trunc
      ? this.#getTypeBasedCost(Op.Load, body.type(user), pointerType)
      : cost;
  }

  #getElementAccessCost(body: Body, instruction: Instruction): number {
    const index = body.getIntegerValue(body.operand(instruction, body.getOperandCount(instruction) - 1));
    const vector = this.#resolveMachineType(body.getValueType(body.operand(instruction, 0))) ?? I32_TYPE;
    const access = body.op(instruction) === Op.ExtractElement ? "extract" : "insert";
    return getVectorInstrCost(this.#subtarget, access, vector, index !== undefined && index >= 0 ? index : undefined);
  }

  #getShuffleVectorCost(body: Body, shuffle: Instruction): number {
    const type = body.getValueType(body.operand(shuffle, 0));
    const source = this.#resolveMachineType(type) ?? I32_TYPE;
    if (source.bits >= 32) return 0;
    const [right, mask] = [body.operand(shuffle, 1), body.operand(shuffle, 2)];
    const isUnary = isConstant(right) && ["undef", "poison"].includes(body.context.constants.get(right).kind);
    return this.#shuffles.getOrInsertComputed(`${type} ${mask} ${isUnary}`, () =>
      getShuffleCost(this.#subtarget, source, getShuffleMask(body, mask), isUnary),
    );
  }
}
