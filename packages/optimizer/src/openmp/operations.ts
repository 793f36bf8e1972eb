// Computes the potential values of an instruction without side effects.
import {
  type Body,
  collectAddressOffset,
  type ConstantId,
  getElement,
  type Instruction,
  IntegerPredicate,
  isBinary,
  type Module,
  Op,
} from "@lto-sim/ir";
import { makeBoolean } from "../analysis/constant-arithmetic.ts";
import { getConstantAddress, getConstantInitializer } from "../analysis/constant-folding-loads.ts";
import { foldInstOperands } from "../analysis/constant-folding.ts";
import {
  fromConstant,
  fromConstants,
  getSingleConstant,
  isEmptySet,
  isEnumerated,
  isTracked,
  joinValues,
  MAX_POTENTIAL_VALUES,
  mayBeUnknown,
} from "./potential-values.ts";
import { EMPTY_VALUES, type FunctionState, type Pointer, PotentialValues, UNKNOWN } from "./program-graph.ts";

const MAX_COMBINATIONS = 4096;

/** Whether the result points into the operand's object. Any other opcode except a comparison makes a pointer escape. */
export function preservesUnderlyingObject(op: Op): boolean {
  return op === Op.GetElementPtr || op === Op.AddrSpaceCast || op === Op.BitCast || op === Op.Freeze;
}

/** The integer that determines the result of `op`, whatever the other operand is. */
export function getAbsorbingElement(op: Op): number | undefined {
  return op === Op.And || op === Op.Mul ? 0 : op === Op.Or ? -1 : undefined;
}

/** AAPotentialValuesFloating::handleCmp: folds a test of a value's equality with itself. */
export function foldSelfComparison(functionState: FunctionState, test: Instruction): PotentialValues | undefined {
  const { body } = functionState;
  const predicate = body.detail(test);
  return predicate <= IntegerPredicate.ne &&
    functionState.resolveCopy(body.operand(test, 0)) === functionState.resolveCopy(body.operand(test, 1)) &&
    body.type(test) === body.context.types.i1
    ? fromConstant(makeBoolean(body.context, predicate === IntegerPredicate.eq))
    : undefined;
}

/** `operands` are the potential values of the operands of `instruction`. */
export function computePotentialValues(
  module: Module,
  body: Body,
  instruction: Instruction,
  operands: readonly PotentialValues[],
): PotentialValues {
  if (operands.some(isEmptySet)) return EMPTY_VALUES;
  const op = body.op(instruction);
  const first = operands[0] ?? UNKNOWN;
  const second = operands.length > 1 ? (operands[1] as PotentialValues) : undefined;
  if (preservesUnderlyingObject(op)) {
    const pointers = offsetPointers(module, body, instruction, first);
    return isTracked(first) ? pointers : joinValues(pointers, offsetConstants(module, body, instruction, operands));
  }
  if (op === Op.ICmp && second && (first.pointers.length > 0 || second.pointers.length > 0))
    return foldNullComparison(module, body.detail(instruction), first, second);
  const absorbing = getAbsorbingElement(op);
  if (absorbing !== undefined && second) {
    if (getSingleInteger(body, first) === absorbing) return first;
    if (getSingleInteger(body, second) === absorbing) return second;
  }
  if (operands.length > 2 || !isEnumerated(first) || (second && !isEnumerated(second))) return UNKNOWN;
  return foldCombinations(module, body, instruction, first.constants, second?.constants);
}

/** Comparisons and casts are folded over several values; arithmetic only on single ones. */
function foldCombinations(
  module: Module,
  body: Body,
  instruction: Instruction,
  lefts: readonly ConstantId[],
  rights: readonly ConstantId[] | undefined,
): PotentialValues {
  const op = body.op(instruction);
  const isEquality = op === Op.ICmp && body.detail(instruction) <= IntegerPredicate.ne;
  // A promoted indirect call has one such comparison per target, so folding them all would be quadratic.
  if (isEquality && rights && lefts.length > MAX_POTENTIAL_VALUES && lefts.includes(getElement(rights, 0)))
    return UNKNOWN;
  if (lefts.length * (rights?.length ?? 1) > (isBinary(op) ? 1 : MAX_COMBINATIONS)) return UNKNOWN;
  const results: (ConstantId | undefined)[] = [];
  for (const left of lefts) {
    if (!rights) results.push(foldInstOperands(module, body, instruction, [left]));
    else for (const right of rights) results.push(foldInstOperands(module, body, instruction, [left, right]));
  }
  const result = fromConstants(results);
  return result.constants.length > MAX_POTENTIAL_VALUES ? UNKNOWN : result;
}

function getSingleInteger(body: Body, potential: PotentialValues): number | undefined {
  const constant = getSingleConstant(potential);
  return constant === undefined ? undefined : body.getIntegerValue(constant);
}

function offsetPointers(module: Module, body: Body, instruction: Instruction, base: PotentialValues): PotentialValues {
  const { pointers } = base;
  if (pointers.length === 0) return EMPTY_VALUES;
  if (body.op(instruction) !== Op.GetElementPtr)
    return isTracked(base) ? base : new PotentialValues(false, EMPTY_VALUES.constants, pointers);
  const { bytes, strides } = collectAddressOffset(
    body,
    module.layout,
    body.getAuxType(instruction),
    body.getOperands(instruction),
  );
  const addresses = pointers.map(({ object, offset }) =>
    object.getAddress(offset === undefined || strides.size > 0 ? undefined : offset + bytes),
  );
  if (addresses.length === 1) return getElement(addresses, 0);
  const moved = addresses.map((address) => address.pointers[0] as Pointer);
  return new PotentialValues(false, EMPTY_VALUES.constants, moved);
}

/** Only addresses inside a constant are tracked, which also bounds the number of addresses that a loop generates. */
function offsetConstants(
  module: Module,
  body: Body,
  instruction: Instruction,
  [base = UNKNOWN, ...indices]: readonly PotentialValues[],
): PotentialValues {
  if (mayBeUnknown(base) || indices.some((index) => getSingleInteger(body, index) === undefined)) return UNKNOWN;
  const rest = indices.flatMap(({ constants }) => constants);
  const results = base.constants.map((pointer) => foldInstOperands(module, body, instruction, [pointer, ...rest]));
  return fromConstants(indices.length === 0 ? results : results.map((result) => filterInBoundsAddress(module, result)));
}

function filterInBoundsAddress(module: Module, pointer: ConstantId | undefined): ConstantId | undefined {
  const address = pointer === undefined ? undefined : getConstantAddress(module, pointer);
  const contents = address && getConstantInitializer(module, address.symbol);
  if (!address || contents === undefined) return undefined;
  const size = module.layout.getAllocSize(module.context.constants.get(contents).type);
  return address.offset >= 0 && address.offset < size ? pointer : undefined;
}

function foldNullComparison(
  { context }: Module,
  predicate: number,
  pointer: PotentialValues,
  other: PotentialValues,
): PotentialValues {
  const isNull =
    isEnumerated(other) && other.constants.every((constant) => context.constants.get(constant).kind === "null");
  if (!isNull || !isTracked(pointer) || predicate > IntegerPredicate.ne) return UNKNOWN;
  return fromConstant(makeBoolean(context, predicate === IntegerPredicate.ne));
}
