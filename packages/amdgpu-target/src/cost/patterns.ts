// The cost model's queries about an instruction's operands and users.

import {
  type Body,
  type Constant,
  findReturnedParameter,
  type FloatFormat,
  getCalledFunction,
  getConstantOperands,
  type Instruction,
  isCall,
  isConstant,
  type Module,
  Op,
  ReusableBuffer,
  type TypeId,
  Users,
  type Value,
} from "@lto-sim/ir";
import type { ShuffleMask } from "./masks.ts";

/** Caches the use lists of the most recent body only, to avoid retaining a table per body. */
export class UsersCache {
  #body: Body | undefined;
  #users: Users | undefined;
  readonly #buffer = new ReusableBuffer();

  getUsers(body: Body): Users {
    if (body !== this.#body || !this.#users) this.#users = new Users(body, this.#buffer);
    this.#body = body;
    return this.#users;
  }
}

/** One step of Value::stripPointerCasts: returns the operand that `instruction` forwards unchanged. */
function stripPointerCast(module: Module, body: Body, instruction: Instruction): Value | undefined {
  const op = body.op(instruction);
  if (op === Op.AddrSpaceCast || op === Op.BitCast) return body.operand(instruction, 0);
  if (op === Op.GetElementPtr) {
    for (let position = body.getOperandCount(instruction) - 1; position > 0; position--) {
      if (body.getIntegerValue(body.operand(instruction, position)) !== 0) return undefined;
    }
    return body.operand(instruction, 0);
  }
  if (!isCall(op)) return undefined;
  for (const attributes of [
    body.getCallSite(instruction).attributes,
    getCalledFunction(module, body, instruction)?.attributes,
  ]) {
    const position = findReturnedParameter(attributes);
    if (position >= 0) return body.operand(instruction, position);
  }
  return undefined;
}

/**
 * Determines whether a pointer is a global's address after stripping casts. Memoized: cast chains can be long or
 * cyclic.
 */
export class GlobalPointerCache {
  #body: Body | undefined;
  readonly #results = new Map<Instruction, { isGlobal: boolean }>();

  has(module: Module, body: Body, pointer: Value): boolean {
    if (body !== this.#body && this.#results.size > 0) this.#results.clear();
    this.#body = body;
    let result: { isGlobal: boolean } | undefined;
    while (!isConstant(pointer)) {
      const source = stripPointerCast(module, body, pointer);
      if (source === undefined) return false;
      result ??= { isGlobal: false };
      const cached = this.#results.get(pointer);
      if (cached) return (result.isGlobal = cached.isGlobal);
      this.#results.set(pointer, result);
      pointer = source;
    }
    const isGlobal = body.context.constants.getUnderlyingSymbol(pointer) !== undefined;
    if (result) result.isGlobal = isGlobal;
    return isGlobal;
  }
}

/** Returns a scalar constant itself, or the element of a constant splat vector. */
function getSplatValue(body: Body, value: Value): Constant | undefined {
  if (!isConstant(value)) return undefined;
  const { constants } = body.context;
  const constant = constants.get(value);
  if (constant.kind !== "aggregate") return constant;
  const [first] = constant.operands;
  return first !== undefined && constant.operands.every((lane) => lane === first) ? constants.get(first) : undefined;
}

export function getSplatInteger(body: Body, value: Value): number | undefined {
  if (!isConstant(value)) return undefined;
  const scalar = body.getIntegerValue(value);
  if (scalar !== undefined) return scalar;
  const constant = getSplatValue(body, value);
  return constant?.kind === "integer" ? Number(constant.value) : constant?.kind === "null" ? 0 : undefined;
}

/** The bit patterns of 1.0. For wider formats the cost is independent of the dividend. */
const FLOAT_ONE_BITS: Partial<Record<FloatFormat, number>> = { half: 0x3c00, bfloat: 0x3f80, float: 0x3f800000 };

export function isFloatOne(body: Body, value: Value): boolean {
  const constant = getSplatValue(body, value);
  if (constant?.kind !== "float") return false;
  const type = body.context.types.get(constant.type);
  return type.kind === "float" && constant.words[0] === FLOAT_ONE_BITS[type.format];
}

/** m_LogicalAnd and m_LogicalOr, for a select of booleans: `select a, b, false` and `select a, true, b`. */
export function isLogicalSelect(body: Body, select: Instruction): boolean {
  return getSplatInteger(body, body.operand(select, 2)) === 0 || getSplatInteger(body, body.operand(select, 1)) === -1;
}

export function getShuffleMask(body: Body, mask: Value): ShuffleMask {
  const { constants, types } = body.context;
  const type = types.get(body.getValueType(mask));
  const constant = isConstant(mask) ? constants.get(mask) : undefined;
  if (constant?.kind === "aggregate")
    return getConstantOperands(constant).map((lane) => body.getIntegerValue(lane) ?? -1);
  return Array.from({ length: type.kind === "vector" ? type.length : 0 }, () => (constant?.kind === "null" ? 0 : -1));
}

/** Instruction::getAccessType. */
export function getAccessType(body: Body, user: Instruction | undefined): TypeId | undefined {
  if (user === undefined) return undefined;
  const op = body.op(user);
  if (op === Op.Load || op === Op.AtomicRmw) return body.type(user);
  return op === Op.Store || op === Op.CmpXchg
    ? body.getValueType(body.operand(user, op === Op.Store ? 0 : 2))
    : undefined;
}
