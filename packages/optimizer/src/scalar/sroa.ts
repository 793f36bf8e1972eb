// SROA's splitting phase: an alloca that is accessed only at constant offsets becomes one alloca for each partition.
import {
  type Body,
  BodyEditor,
  createLazy,
  Flag,
  getAlignment,
  getElement,
  getUseLists,
  type Instruction,
  type Module,
  Op,
  type TypeId,
  type Value,
  withAlignment,
} from "@lto-sim/ir";
import { makeSplatConstant } from "../analysis/constant-arithmetic.ts";
import { isUnorderedAccess, UNALIGNED } from "../analysis/memory-effects.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import { isAggregateType, ValueCoercer } from "../utils/value-coercion.ts";
import { findEntryAllocas, isAllocaPromotable } from "./mem2reg.ts";
import {
  type AllocaPartition,
  type AllocaSplitPlan,
  compareByStart,
  containsRange,
  getIntegerType,
  planAllocaSplit,
  type Slice,
} from "./sroa-partitions.ts";

/** A load or store of a larger aggregate is not split into its members. */
const MAX_AGGREGATE_BYTES = 256;
const IN_BOUNDS = Flag.InBounds | Flag.NoSignedWrap;

export function splitAllocas(module: Module, body: Body): Body {
  const allocas = findEntryAllocas(body);
  if (allocas.length === 0) return body;
  const users = getUseLists(body);
  const plans = allocas.flatMap((alloca) =>
    isAllocaPromotable(body, users, alloca) ? [] : (planAllocaSplit(module, body, alloca) ?? []),
  );
  if (plans.length === 0) return body;
  // Splitting one end of a copy reveals types at the other end, so allocas with untyped ranges are deferred.
  const ready = plans.some(({ guessesTypes }) => !guessesTypes)
    ? plans.filter(({ guessesTypes }) => !guessesTypes)
    : plans;
  const rewriter = new AllocaSliceRewriter(module, body);
  for (const splitPlan of ready) rewriter.applyPlan(splitPlan);
  return rewriter.editor.finish();
}

class AllocaSliceRewriter {
  readonly editor: BodyEditor;
  readonly #module: Module;

  constructor(module: Module, body: Body) {
    this.#module = module;
    this.editor = new BodyEditor(body);
  }

  /** Does nothing if one of `accesses` is a copy that was already expanded for its other alloca. */
  applyPlan({ alloca, accesses, slices, parts }: AllocaSplitPlan): void {
    const { editor } = this;
    if (accesses.some(({ user }) => !editor.isLinked(user))) return;
    const alignment = getAlignment(editor.detail(alloca));
    const newAllocas = parts.map(({ start, type }) =>
      editor.insertBefore(alloca, {
        op: Op.Alloca,
        type: editor.type(alloca),
        operands: editor.getOperands(alloca),
        auxType: type,
        detail: withAlignment(editor.detail(alloca), Math.min(alignment, start & -start || alignment)),
      }),
    );
    let first = 0;
    for (const slice of slices.toSorted(compareByStart)) {
      while (first < parts.length && getElement(parts, first).end <= slice.start) first++;
      for (let index = first; index < parts.length && getElement(parts, index).start < slice.end; index++)
        this.#rewriteSlice(slice, getElement(parts, index), getElement(newAllocas, index));
    }
    for (const { user } of accesses) editor.erase(user);
    editor.erase(alloca);
  }

  /** Rewrites the intersection of `slice` and `part` as an access to `newAlloca`. */
  #rewriteSlice(slice: Slice, part: AllocaPartition, newAlloca: Instruction): void {
    const { editor } = this;
    const { kind, user } = slice;
    const coercer = new ValueCoercer(this.#module, editor, user);
    const range = { start: Math.max(slice.start, part.start), end: Math.min(slice.end, part.end) };
    const coversPartition = containsRange(slice, part);
    const type = slice.type ?? (coversPartition ? part.type : getIntegerType(this.#module, range));
    const offset = range.start - part.start;
    const emitOtherPointer = (index: number): Value =>
      emitByteGep(editor, user, editor.operand(user, index), range.start - slice.start);
    const readValue = (): Value =>
      part.isPromotable
        ? coercer.extractValue(emitLoad(editor, user, part.type, newAlloca), offset, type)
        : emitLoad(editor, user, type, emitByteGep(editor, user, newAlloca, offset));
    const writeValue = (value: Value): void => {
      if (!part.isPromotable) return emitStore(editor, user, value, emitByteGep(editor, user, newAlloca, offset));
      const whole = coversPartition
        ? coercer.convertValue(value, part.type)
        : coercer.insertValue(emitLoad(editor, user, part.type, newAlloca), offset, value);
      emitStore(editor, user, whole, newAlloca);
    };
    if (kind === "load") editor.replaceAllUses(user, readValue());
    else if (kind === "store") writeValue(editor.operand(user, 0));
    else if (kind === "copy-in") writeValue(emitLoad(editor, user, type, emitOtherPointer(1)));
    else if (kind === "copy-out") emitStore(editor, user, readValue(), emitOtherPointer(0));
    else {
      const byte = editor.getIntegerValue(editor.operand(user, 1)) as number;
      const pattern = makeSplatConstant(editor.context, getIntegerType(this.#module, range), byte) as Value;
      writeValue(byte === 0 ? editor.context.constants.zero(type) : coercer.convertValue(pattern, type));
    }
  }
}

function emitByteGep(editor: BodyEditor, position: Instruction, pointer: Value, offset: number): Value {
  if (offset === 0) return pointer;
  const { constants, types } = editor.context;
  const [type, operands] = [editor.getValueType(pointer), [pointer, constants.i32(offset)]];
  return editor.insertBefore(position, { op: Op.GetElementPtr, type, operands, auxType: types.i8, flags: IN_BOUNDS });
}

function emitLoad(editor: BodyEditor, position: Instruction, type: TypeId, pointer: Value): Value {
  return editor.insertBefore(position, { op: Op.Load, type, operands: [pointer], detail: UNALIGNED });
}

function emitStore(editor: BodyEditor, position: Instruction, value: Value, pointer: Value): void {
  const type = editor.context.types.void;
  editor.insertBefore(position, { op: Op.Store, type, operands: [value, pointer], detail: UNALIGNED });
}

interface AggregateMember {
  readonly indices: readonly Value[];
  readonly offset: number;
  readonly type: TypeId;
}

/** Yields the scalars and vectors nested in `member`. */
function* iterateLeafMembers(module: Module, member: AggregateMember): Generator<AggregateMember> {
  const { context, layout } = module;
  const type = context.types.get(member.type);
  if (type.kind !== "struct" && type.kind !== "array") return yield member;
  for (let index = 0; index < (type.kind === "struct" ? type.elements : type).length; index++) {
    const element = context.types.member(member.type, index) as TypeId;
    const offset =
      type.kind === "struct"
        ? getElement(layout.getFieldOffsets(member.type), index)
        : index * layout.getAllocSize(element);
    const indices = [...member.indices, context.constants.i32(index)];
    yield* iterateLeafMembers(module, { indices, offset: member.offset + offset, type: element });
  }
}

/** AggLoadStoreRewriter: replaces each load and store of an aggregate in an alloca by accesses to its members. */
export function splitAggregateAccesses(module: Module, body: Body): Body {
  const getEditor = createLazy(() => new BodyEditor(body));
  const pointers = new PointerAnalysis(module, body);
  let changed = false;
  for (const access of body.findByOpcode(Op.Load, Op.Store)) {
    const isLoad = body.op(access) === Op.Load;
    const type = isLoad ? body.type(access) : body.getValueType(body.operand(access, 0));
    if (!isAggregateType(module, type) || !isUnorderedAccess(body, access)) continue;
    const pointerIndex = isLoad ? 0 : 1;
    if (!pointers.isAlloca(pointers.decomposePointer(body.operand(access, pointerIndex)).base)) continue;
    if (module.layout.getAllocSize(type) > MAX_AGGREGATE_BYTES) continue;
    const editor = getEditor();
    let aggregate: Value = isLoad ? module.context.constants.poison(type) : editor.operand(access, 0);
    for (const member of iterateLeafMembers(module, { indices: [], offset: 0, type })) {
      const address = emitByteGep(editor, access, editor.operand(access, pointerIndex), member.offset);
      if (isLoad) {
        const operands = [aggregate, emitLoad(editor, access, member.type, address), ...member.indices];
        aggregate = editor.insertBefore(access, { op: Op.InsertValue, type, operands });
      } else {
        const extraction = { op: Op.ExtractValue, type: member.type, operands: [aggregate, ...member.indices] };
        emitStore(editor, access, editor.insertBefore(access, extraction), address);
      }
    }
    if (isLoad) editor.replaceAllUses(access, aggregate);
    editor.erase(access);
    changed = true;
  }
  return changed ? getEditor().finish() : body;
}
