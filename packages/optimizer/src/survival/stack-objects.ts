// Finds the allocas that may still exist, whole or in part, after any amount of inlining and SROA.
import {
  type Body,
  type DefinedFunction,
  findAttribute,
  getAlignment,
  getCalledFunction,
  type Instruction,
  isConstant,
  isDefinedFunction,
  type Module,
  Op,
  roundUpToPowerOfTwo,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { isVolatile } from "../analysis/memory-effects.ts";
import { isGepOrPointerCast } from "../analysis/pointer-analysis.ts";
import { type Access, getPointerUses, visitPointerUses } from "../analysis/ptr-use-visitor.ts";
import { wasOptimized } from "../utils/function-change-tracker.ts";

export interface StackObject {
  /** Absent for the copy of a `byval` argument. */
  readonly alloca?: Instruction | undefined;
  readonly size: number;
  /** InferAlignment may raise it to that of the widest access. */
  readonly alignment: number;
  /** Set if SROA may split it and keep only some slices. Otherwise it remains whole or not at all. */
  readonly mayShrink: boolean;
}

interface TypedAccess {
  readonly type: TypeId;
  readonly offset: number | undefined;
}

/** The uses of a pointer, including those in the functions that it is passed to. */
class PointerSummary {
  readonly accesses: TypedAccess[] = [];
  /** Some use has an offset or an effect that is unknown here, so SROA may leave the object alone. */
  isUntracked = false;
  /** A phi or select merges it with another pointer, which can block the promotion of one slice. */
  isMerged = false;
  isPassed = false;
}

/** Beyond this many calls, a pointer counts as untracked. */
const MAX_FOLLOWED_CALLS = 256;

function derivesFromPointer(body: Body, value: Value, pointer: Instruction): boolean {
  const sources = new Set([value]);
  for (const source of sources) {
    if (isConstant(source)) continue;
    const op = body.op(source);
    if (isGepOrPointerCast(op) || op === Op.Phi || op === Op.Select)
      for (const operand of body.getOperands(source)) sources.add(operand);
  }
  return sources.has(pointer);
}

function summarizePointer(module: Module, rootBody: Body, root: Instruction): PointerSummary {
  const summary = new PointerSummary();
  const pending = new Map<string, readonly [Body, Instruction, number | undefined]>([["", [rootBody, root, 0]]]);
  const followCall = (body: Body, pointer: Instruction, { user, offset }: Access): void => {
    const callee = getCalledFunction(module, body, user);
    summary.isPassed = true;
    summary.isUntracked ||= !callee || pending.size > MAX_FOLLOWED_CALLS;
    // A call to a declaration prevents any promotion for as long as it exists.
    if (!isDefinedFunction(callee) || pending.size > MAX_FOLLOWED_CALLS) return;
    for (let index = 0 as Instruction; index < callee.body().argumentCount; index++) {
      if (derivesFromPointer(body, body.operand(user, index), pointer))
        pending.getOrInsert(`${callee.symbol} ${index} ${offset}`, [callee.body(), index, offset]);
    }
  };
  for (const [body, pointer, startOffset] of pending.values()) {
    const roots = getPointerUses(body, pointer).map((use) => ({ ...use, offset: startOffset }));
    for (const access of visitPointerUses(module, body, roots)) {
      const { kind, user, offset } = access;
      if (kind === "marker") continue;
      summary.isMerged ||= access.isMerged;
      summary.isUntracked ||= offset === undefined;
      if (kind === "load") summary.accesses.push({ type: body.type(user), offset });
      else if (kind === "store") summary.accesses.push({ type: body.getValueType(body.operand(user, 0)), offset });
      else if (kind !== "escape")
        summary.isUntracked ||= kind === "compare" || body.getIntegerValue(body.operand(user, 2)) === undefined;
      else if (body.op(user) === Op.Call) followCall(body, pointer, access);
      else summary.isUntracked ||= !isVolatile(body, user);
    }
  }
  return summary;
}

/** isIntegerWideningViable: whether SROA may fail to promote a slice because of the types of overlapping accesses. */
function hasConflictingTypes({ context: { types }, layout }: Module, accesses: readonly TypedAccess[]): boolean {
  if (accesses.every(({ type }) => type === accesses[0]?.type)) return false;
  const distinct = [...new Map(accesses.map((access) => [`${access.offset} ${access.type}`, access])).values()];
  const isPlainInteger = (type: TypeId): boolean =>
    types.get(type).kind === "integer" && layout.getSizeInBits(type) % 8 === 0;
  return distinct.some(({ type, offset }) => {
    if (isPlainInteger(type)) return false;
    return distinct.some((other) => {
      if (other.type === type || types.scalar(other.type) === types.scalar(type)) return false;
      if (layout.getSizeInBits(type) % 8 !== 0) return offset === undefined || (other.offset ?? offset) === offset;
      if (offset === undefined || other.offset === undefined) return false;
      const [end, otherEnd] = [offset + layout.getStoreSize(type), other.offset + layout.getStoreSize(other.type)];
      return other.offset < end && offset < otherEnd && (other.offset < offset || otherEnd > end);
    });
  });
}

/**
 * Returns the static allocas of `fn` that may remain without being passed to a call, or also with that if
 * `includesPassed`. Inlining copies a `byval` argument to an alloca, so those count too.
 */
export function findRemainingStackObjects(module: Module, fn: DefinedFunction, includesPassed: boolean): StackObject[] {
  const body = fn.body();
  const objects: StackObject[] = [];
  for (let id = 0 as Instruction; id <= body.entry || (id < body.size && body.op(id) !== Op.Label); id++) {
    const byValue = id < body.entry ? findAttribute(fn.attributes.parameters[id], "byval") : undefined;
    if (byValue?.kind !== "type" && body.op(id) !== Op.Alloca) continue;
    const { accesses, isUntracked, isMerged, isPassed } = summarizePointer(module, body, id);
    const count = byValue ? 1 : (body.getIntegerValue(body.operand(id, 0)) ?? Infinity);
    const size = count * module.layout.getAllocSize(byValue?.kind === "type" ? byValue.type : body.getAuxType(id));
    const alignment = Math.max(getAlignment(body.detail(id)), roundUpToPowerOfTwo(size));
    const mayShrink = isMerged || count === Infinity || hasConflictingTypes(module, accesses);
    // If the compiler's SROA kept an alloca that no call receives, the link's may keep it for the same reason.
    const wasKept = !byValue && !isPassed && wasOptimized(fn);
    if (mayShrink || isUntracked || wasKept || (isPassed && includesPassed))
      objects.push({ alloca: byValue ? undefined : id, size, alignment, mayShrink });
  }
  return objects;
}
