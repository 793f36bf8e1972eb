// SROA's analysis: divides an alloca that is accessed only at constant offsets into partitions.
import { type Body, getElement, type Instruction, type Module, Op, type TypeId } from "@lto-sim/ir";
import { getCallMemoryEffects, MemoryEffects } from "../analysis/memory-effects.ts";
import {
  type Access,
  getPointerUses,
  isReadAccess,
  isWriteAccess,
  visitPointerUses,
} from "../analysis/ptr-use-visitor.ts";
import { isAggregateType, isByteSized } from "../utils/value-coercion.ts";

export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

export interface Slice extends ByteRange, Pick<Access, "kind" | "user"> {
  /** The accessed type of a load or store; undefined for a memory intrinsic. */
  readonly type: TypeId | undefined;
}

type TypedSlice = Slice & { readonly type: TypeId };

export interface AllocaPartition extends ByteRange {
  readonly type: TypeId;
  /** False if the accesses cannot be converted to `type`, so that the partition stays in memory. */
  readonly isPromotable: boolean;
}

export interface AllocaSplitPlan {
  readonly alloca: Instruction;
  readonly accesses: readonly Access[];
  readonly slices: readonly Slice[];
  readonly parts: readonly AllocaPartition[];
  readonly guessesTypes: boolean;
}

/** A byte range that only memory intrinsics access becomes one integer, up to this size. That models MemCpyOpt. */
const MAX_PARTITION_BYTES = 1024;
const MAX_LEGAL_INTEGER_BYTES = 8;
/** Bounds the product of memory intrinsics and partitions, since each intrinsic is expanded for every partition. */
const EXPANSION_LIMIT = 1 << 16;

export const compareByStart = (left: ByteRange, right: ByteRange): number => left.start - right.start;
export const containsRange = (outer: ByteRange, part: ByteRange): boolean =>
  outer.start <= part.start && part.end <= outer.end;
const areRangesEqual = (left: ByteRange, right: ByteRange): boolean =>
  left.start === right.start && left.end === right.end;

/** Returns undefined if `alloca` cannot be split, or is already a single partition that stays in memory. */
export function planAllocaSplit(module: Module, body: Body, alloca: Instruction): AllocaSplitPlan | undefined {
  const accesses: Access[] = [];
  for (const access of visitPointerUses(module, body, getPointerUses(body, alloca))) {
    if (access.kind === "escape" || access.kind === "compare" || access.isMerged) return undefined;
    accesses.push(access);
  }
  if (!accesses.some(isReadAccess)) return { alloca, accesses, slices: [], parts: [], guessesTypes: false };
  const slices = accesses.filter(({ kind }) => kind !== "marker").map((access) => makeSlice(module, body, access));
  if (!slices.every((slice) => slice !== undefined)) return undefined;
  const intrinsicSlices = slices.filter(({ type }) => type === undefined);
  const typedSlices = slices.filter((slice): slice is TypedSlice => slice.type !== undefined);
  if (typedSlices.some(({ type }) => isAggregateType(module, type))) return undefined;
  const typed = groupOverlappingSlices(typedSlices).map((group) => buildTypedPartition(module, group));
  if (intrinsicSlices.length * (typed.length + intrinsicSlices.length) > EXPANSION_LIMIT) return undefined;
  const whole = { start: 0, end: module.layout.getAllocSize(body.getAuxType(alloca)) };
  if (typed.some((part) => !part.isPromotable && containsRange(part, whole))) return undefined;
  const copied = findCopiedRanges(intrinsicSlices, typed);
  const copiesToItself = new Set(intrinsicSlices.map(({ user }) => user)).size < intrinsicSlices.length;
  if (copiesToItself || copied.some(({ start, end }) => end - start > MAX_PARTITION_BYTES)) return undefined;
  const isForwardedOrLegal = (range: ByteRange): boolean =>
    range.end - range.start <= MAX_LEGAL_INTEGER_BYTES ||
    canForwardCopies(
      module,
      body,
      intrinsicSlices.filter((slice) => containsRange(slice, range)),
    );
  if (!copied.every(isForwardedOrLegal)) return undefined;
  const guessed = copied.map((range) => ({ ...range, type: getIntegerType(module, range), isPromotable: true }));
  return {
    alloca,
    accesses,
    slices,
    parts: [...typed, ...guessed].sort(compareByStart),
    guessesTypes: guessed.length > 0,
  };
}

export function getIntegerType({ context }: Module, { start, end }: ByteRange): TypeId {
  return context.types.integer(8 * (end - start));
}

function makeSlice({ layout }: Module, body: Body, access: Access): Slice | undefined {
  const { kind, user, offset } = access;
  const type =
    kind === "load" ? body.type(user) : kind === "store" ? body.getValueType(body.operand(user, 0)) : undefined;
  const size = type === undefined ? body.getIntegerValue(body.operand(user, 2)) : layout.getStoreSize(type);
  if (offset === undefined || size === undefined || size <= 0) return undefined;
  if (kind === "fill" && body.getIntegerValue(body.operand(user, 1)) === undefined) return undefined;
  return { kind, user, type, start: offset, end: offset + size };
}

interface SliceGroup extends ByteRange {
  readonly slices: readonly TypedSlice[];
}

function groupOverlappingSlices(slices: readonly TypedSlice[]): SliceGroup[] {
  const groups: { start: number; end: number; slices: TypedSlice[] }[] = [];
  for (const slice of slices.toSorted(compareByStart)) {
    const last = groups.at(-1);
    if (!last || last.end <= slice.start) groups.push({ start: slice.start, end: slice.end, slices: [slice] });
    else {
      last.end = Math.max(last.end, slice.end);
      last.slices.push(slice);
    }
  }
  return groups;
}

/** If the ranges of the slices differ, the partition's type is an integer that spans all of them. */
function buildTypedPartition(module: Module, group: SliceGroup): AllocaPartition {
  const { start, end, slices } = group;
  const first = getElement(slices, 0);
  const hasOneRange = slices.every((slice) => areRangesEqual(slice, group));
  if (hasOneRange && slices.every(({ type }) => type === first.type))
    return { start, end, type: first.type, isPromotable: true };
  const keepsType = hasOneRange && isByteSized(module, first.type);
  const type = keepsType ? first.type : getIntegerType(module, group);
  return { start, end, type, isPromotable: canConvertAccesses(module, slices) };
}

/**
 * canConvertValue and isIntegerWideningViable, for overlapping `slices` that differ in type or range. LLVM splits
 * integer accesses at the boundaries of the others, so only the others can conflict.
 */
function canConvertAccesses(module: Module, slices: readonly TypedSlice[]): boolean {
  if (slices.some(({ type }) => !isByteSized(module, type))) return false;
  const getKind = ({ type }: TypedSlice): string => module.context.types.get(type).kind;
  const integerSlices = slices.filter((slice) => getKind(slice) === "integer");
  return groupOverlappingSlices(slices.filter((slice) => getKind(slice) !== "integer")).every((group) => {
    const kinds = new Set(group.slices.map(getKind));
    if (kinds.has("vector")) return true;
    if (!group.slices.every((slice) => areRangesEqual(slice, group))) return false;
    // A pointer and a float convert only through an integer.
    return kinds.size === 1 || integerSlices.some((slice) => containsRange(slice, group));
  });
}

/** Returns the ranges that no load or store accesses, but that one memory intrinsic writes and another reads. */
function findCopiedRanges(intrinsicSlices: readonly Slice[], typed: readonly AllocaPartition[]): ByteRange[] {
  if (!intrinsicSlices.some(isReadAccess) || !intrinsicSlices.some(isWriteAccess)) return [];
  const boundaries = [...new Set([...intrinsicSlices, ...typed].flatMap(({ start, end }) => [start, end]))].sort(
    (left, right) => left - right,
  );
  return boundaries
    .slice(1)
    .map((end, index) => ({ start: getElement(boundaries, index), end }))
    .filter((range) => {
      const covering = intrinsicSlices.filter((intrinsicSlice) => containsRange(intrinsicSlice, range));
      const isTyped = typed.some((part) => containsRange(part, range));
      return !isTyped && covering.some(isReadAccess) && covering.some(isWriteAccess);
    });
}

/** MemCpyOpt reads a copy from the source of the previous one, unless a barrier or a call in between may write it. */
function canForwardCopies(module: Module, body: Body, slices: readonly Slice[]): boolean {
  const users = slices.map(({ user }) => user).sort((left, right) => left - right);
  const externalWrites = MemoryEffects.Writes & ~(MemoryEffects.Arguments | MemoryEffects.Inaccessible);
  for (let id = getElement(users, 0); id < getElement(users, users.length - 1); id++) {
    const op = body.op(id);
    if (op === Op.Fence || (op === Op.Call && getCallMemoryEffects(module, body, id) & externalWrites)) return false;
  }
  return true;
}
