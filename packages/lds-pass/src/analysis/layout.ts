import { alignTo, compareNames, getElement, type SymbolId } from "@lto-sim/ir";
import type { LdsVariable } from "./variables.ts";

export interface Field {
  readonly variable: LdsVariable;
  readonly offset: number;
  /** Index among the struct's elements, padding elements included. */
  readonly element: number;
  /** The length of the preceding `[n x i8]` padding element, or 0 if there is none. */
  readonly padding: number;
}

export interface LdsStruct {
  /** In order of address. */
  readonly fields: ReadonlyMap<SymbolId, Field>;
  readonly size: number;
  readonly alignment: number;
}

/** performOptimizedStructLayout: picks the variable that needs least padding, then by alignment, size and name. */
function orderFields(variables: readonly LdsVariable[]): { variable: LdsVariable; padding: number }[] {
  const sorted = variables.toSorted(
    (left, right) => right.alignment - left.alignment || right.size - left.size || compareNames(left.name, right.name),
  );
  let queues = Array.from(Map.groupBy(sorted, ({ alignment }) => alignment).values(), (queue) => queue.reverse());
  let end = 0;
  const getPadding = (queue: readonly LdsVariable[]): number => alignTo(end, getElement(queue, 0).alignment) - end;
  return sorted.map(() => {
    const best = queues.reduce((chosen, queue) => (getPadding(queue) < getPadding(chosen) ? queue : chosen));
    const padding = getPadding(best);
    const variable = best.pop() as LdsVariable;
    if (best.length === 0) queues = queues.filter((queue) => queue !== best);
    end += padding + variable.size;
    return { variable, padding };
  });
}

/**
 * createLDSVariableReplacement. The result is a non-packed struct type, so a variable whose alignment is below its
 * type's ABI alignment gets a higher offset than `orderFields` computed.
 */
export function layOutStruct(variables: readonly LdsVariable[]): LdsStruct {
  const ordered = orderFields(variables);
  const fields = new Map<SymbolId, Field>();
  let end = 0;
  let element = 0;
  let typeAlignment = 1;
  for (const { variable, padding } of ordered) {
    if (padding > 0) element++;
    const offset = alignTo(end + padding, variable.typeAlignment);
    fields.set(variable.symbol, { variable, offset, element: element++, padding });
    end = offset + variable.size;
    typeAlignment = Math.max(typeAlignment, variable.typeAlignment);
  }
  return { fields, size: alignTo(end, typeAlignment), alignment: getElement(ordered, 0).variable.alignment };
}
