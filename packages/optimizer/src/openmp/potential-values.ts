// The lattice of potential values, after the Attributor's AAPotentialValues and AAPointerInfo.
import type { ConstantId } from "@lto-sim/ir";
import { EMPTY_VALUES, type Pointer, PotentialValues, UNKNOWN, ValueKind } from "./program-graph.ts";

/** `-attributor-max-potential-values`: a result with more integers than this becomes unknown. */
export const MAX_POTENTIAL_VALUES = 7;

export function fromConstant(constant: ConstantId | undefined): PotentialValues {
  return constant === undefined ? UNKNOWN : new PotentialValues(false, [constant], EMPTY_VALUES.pointers);
}

export function fromConstants(constants: readonly (ConstantId | undefined)[]): PotentialValues {
  if (constants.length === 1) return fromConstant(constants[0]);
  if (constants.includes(undefined)) return UNKNOWN;
  return new PotentialValues(false, [...new Set(constants as ConstantId[])], EMPTY_VALUES.pointers);
}

export function isEmptySet({ kind }: PotentialValues): boolean {
  return kind === ValueKind.Empty;
}

export function mayBeUnknown({ kind }: PotentialValues): boolean {
  return (kind & ValueKind.Unknown) !== 0;
}

/** Whether `constants` lists all potential values. */
export function isEnumerated({ kind }: PotentialValues): boolean {
  return (kind & ~ValueKind.Constants) === 0;
}

/** Whether `pointers` lists all potential values. */
export function isTracked({ kind }: PotentialValues): boolean {
  return (kind & ~ValueKind.Pointers) === 0;
}

export function getSingleConstant({ kind, constants }: PotentialValues): ConstantId | undefined {
  return kind === ValueKind.Constants && constants.length === 1 ? constants[0] : undefined;
}

/** Returns `old` itself if it already includes `added`. */
export function joinValues(old: PotentialValues, added: PotentialValues): PotentialValues {
  if (old === added || added.kind === ValueKind.Empty) return old;
  if (old.kind === ValueKind.Empty) return added;
  const kind = old.kind | added.kind;
  if ((kind & ~ValueKind.Constants) === ValueKind.Unknown) return mayBeUnknown(old) ? old : UNKNOWN;
  const isUnknown = (kind & ValueKind.Unknown) !== 0;
  const constants = isUnknown ? EMPTY_VALUES.constants : joinConstants(old.constants, added.constants);
  const pointers = joinPointers(old.pointers, added.pointers);
  const isSame =
    isUnknown === mayBeUnknown(old) && constants.length === old.constants.length && pointers === old.pointers;
  return isSame ? old : new PotentialValues(isUnknown, constants, pointers);
}

function joinConstants(old: readonly ConstantId[], added: readonly ConstantId[]): readonly ConstantId[] {
  if (added.length > MAX_POTENTIAL_VALUES) return [...new Set([...old, ...added])];
  const missing = added.filter((constant) => !old.includes(constant));
  return missing.length === 0 ? old : old.concat(missing);
}

function joinPointers(old: readonly Pointer[], added: readonly Pointer[]): readonly Pointer[] {
  let joined: Pointer[] | undefined;
  for (let position = 0; position < added.length; position++) {
    const pointer = added[position] as Pointer;
    // A set that has grown starts with the objects of its earlier state.
    const { object } = pointer;
    const index = old[position]?.object === object ? position : old.findIndex((other) => other.object === object);
    if (index < 0) {
      (joined ??= old.slice()).push(pointer);
      continue;
    }
    const { offset } = old[index] as Pointer;
    if (offset !== pointer.offset && offset !== undefined)
      (joined ??= old.slice())[index] = { object, offset: undefined };
  }
  return joined ?? old;
}
