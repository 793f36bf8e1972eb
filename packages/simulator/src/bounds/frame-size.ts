// Bounds on the size of a frame, over every layout that LDS lowering may give it.
import { alignTo, sumBy } from "@lto-sim/ir";
import { layOutStruct, type LdsVariable } from "@lto-sim/lds-pass";

export type ByteRange = readonly [min: number, max: number];

export interface LayoutChoices {
  readonly mayBeInModuleStruct: (variable: LdsVariable) => boolean;
  getMinAlignment(variable: LdsVariable): number;
  /** The largest alignment to which the optimizer may raise that of `variable`. */
  getMaxAlignment(variable: LdsVariable): number;
}

/** Beyond this many layouts, only the worst-case padding is computed. */
const MAX_LAYOUT_COUNT = 256;

/**
 * Returns an upper bound for any subset of `variables`, in any order and grouping, and also if GlobalOpt splits them.
 * A member that is aligned below its type can be padded twice: by the planned layout, and by the struct type.
 */
export function computeMaxSize(variables: readonly LdsVariable[], choices: LayoutChoices): number {
  const underAlignedCount = variables.filter(
    (variable) => choices.getMinAlignment(variable) < variable.typeAlignment,
  ).length;
  if (variables.length === 1 && underAlignedCount === 0) return sumBy(variables, ({ size }) => size);
  const alignment = variables.reduce(
    (max, variable) => Math.max(max, choices.getMaxAlignment(variable), variable.typeAlignment),
    1,
  );
  return (
    sumBy(variables, ({ size }) => alignTo(size, alignment)) +
    (underAlignedCount > 0 ? alignment * variables.length : 0)
  );
}

interface Placement {
  readonly variable: LdsVariable;
  readonly isInModuleStruct: boolean;
}

function listPlacements(variable: LdsVariable, choices: LayoutChoices): Placement[] {
  const placements: Placement[] = [];
  for (
    let alignment = choices.getMinAlignment(variable);
    alignment <= choices.getMaxAlignment(variable);
    alignment *= 2
  ) {
    placements.push({ variable: { ...variable, alignment }, isInModuleStruct: false });
    if (choices.mayBeInModuleStruct(variable))
      placements.push({ variable: { ...variable, alignment }, isInModuleStruct: true });
  }
  return placements;
}

function computeFrameSize(placements: readonly Placement[]): number {
  return [true, false].reduce((end, isInModuleStruct) => {
    const members = placements.filter((placement) => placement.isInModuleStruct === isInModuleStruct);
    if (members.length === 0) return end;
    const struct = layOutStruct(members.map(({ variable }) => variable));
    return alignTo(end, struct.alignment) + struct.size;
  }, 0);
}

/** Returns the range of sizes of a frame that has exactly `variables`. */
export function computeLayoutRange(variables: readonly LdsVariable[], choices: LayoutChoices): ByteRange {
  const totalSize = sumBy(variables, ({ size }) => size);
  if (variables.length < 2) return [totalSize, totalSize];
  const maxSize = computeMaxSize(variables, choices);
  if (maxSize === totalSize) return [totalSize, totalSize];
  const alternatives: Placement[][] = [];
  let layoutCount = 1;
  for (const variable of variables) {
    const placements = listPlacements(variable, choices);
    if ((layoutCount *= placements.length) > MAX_LAYOUT_COUNT) return [totalSize, maxSize];
    alternatives.push(placements);
  }
  let layouts: Placement[][] = [[]];
  for (const placements of alternatives) {
    if (placements.length === 1) for (const layout of layouts) layout.push(...placements);
    else layouts = layouts.flatMap((layout) => placements.map((placement) => [...layout, placement]));
  }
  const sizes = layouts.map(computeFrameSize);
  return [Math.min(...sizes), Math.max(...sizes)];
}
