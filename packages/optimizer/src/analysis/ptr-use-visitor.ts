// Classifies the uses of a pointer to one memory object, as GlobalStatus does for a variable and SROA for an alloca.
import { type Body, getUseLists, type Instruction, type Module, Op, type Users, type Value } from "@lto-sim/ir";
import { getIntrinsicFamily, getMemoryIntrinsicKind, isVolatile } from "./memory-effects.ts";
import { getConstantGepOffset, isGepOrPointerCast } from "./pointer-analysis.ts";

export type AccessKind = "load" | "store" | "fill" | "copy-in" | "copy-out" | "marker" | "compare" | "escape";

export interface Access {
  readonly kind: AccessKind;
  readonly user: Instruction;
  /** Byte offset from the start of the object, if constant. */
  readonly offset: number | undefined;
  /** True if the pointer passes through a phi or a select, so it may also point to another object. */
  readonly isMerged: boolean;
}

/** One instruction's use of a pointer into the object. */
export interface PointerUse extends Omit<Access, "kind"> {
  readonly pointer: Value;
}

export const isReadAccess = ({ kind }: Pick<Access, "kind">): boolean => kind === "load" || kind === "copy-out";
export const isWriteAccess = ({ kind }: Pick<Access, "kind">): boolean =>
  kind === "store" || kind === "fill" || kind === "copy-in";

export function classifyAccess(
  module: Module,
  body: Body,
  { user, pointer }: Pick<PointerUse, "user" | "pointer">,
): AccessKind {
  switch (body.op(user)) {
    case Op.Load:
      return isVolatile(body, user) ? "escape" : "load";
    case Op.Store:
      return isVolatile(body, user) || body.operand(user, 0) === pointer ? "escape" : "store";
    case Op.ICmp:
      return "compare";
    case Op.Call: {
      const intrinsic = getMemoryIntrinsicKind(module, body, user);
      if (intrinsic === undefined) return getIntrinsicFamily(module, body, user) === "lifetime" ? "marker" : "escape";
      if (body.operand(user, 0) === body.operand(user, 1)) return "escape";
      return intrinsic === "fill" ? "fill" : body.operand(user, 0) === pointer ? "copy-in" : "copy-out";
    }
    default:
      return "escape";
  }
}

/** Returns the direct uses of `pointer`, which addresses offset 0 of an object. */
export function getPointerUses(body: Body, pointer: Instruction): PointerUse[] {
  return getUseLists(body)
    .get(pointer)
    .map((user) => ({ user, pointer, offset: 0, isMerged: false }));
}

/** Follows `roots` through casts, GEPs, phis and selects, and yields every other user. Consumes `roots`. */
export function* visitPointerUses(
  module: Module,
  body: Body,
  roots: PointerUse[],
  getUsers = (): Users => getUseLists(body),
): Generator<Access> {
  const seen = new Set<Instruction>();
  for (let use = roots.pop(); use; use = roots.pop()) {
    const { user, offset } = use;
    const op = body.op(user);
    const isMerge = op === Op.Phi || op === Op.Select;
    if (!isMerge && !isGepOrPointerCast(op)) {
      yield { kind: classifyAccess(module, body, use), user, offset, isMerged: use.isMerged };
    } else if (!seen.has(user)) {
      seen.add(user);
      const step = isMerge ? undefined : op === Op.GetElementPtr ? getConstantGepOffset(module, body, user) : 0;
      const nextOffset = step === undefined || offset === undefined ? undefined : offset + step;
      const isMerged = use.isMerged || isMerge;
      for (const next of getUsers().get(user)) roots.push({ user: next, pointer: user, offset: nextOffset, isMerged });
    }
  }
}
