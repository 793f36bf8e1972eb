import type { InstructionView } from "../model/body.ts";
import type { DataLayout } from "../model/data-layout.ts";
import type { TypeId, Value } from "../model/ids.ts";

/** The byte offset of a getelementptr: `bytes` plus the sum of each variable index times its stride. */
export interface AddressOffset {
  readonly bytes: number;
  readonly strides: ReadonlyMap<Value, number>;
}

/** GEPOperator::collectOffset. `operands` belong to an instruction or a constant expression; the pointer is first. */
export function collectAddressOffset(
  view: InstructionView,
  layout: DataLayout,
  sourceType: TypeId,
  operands: readonly Value[],
): AddressOffset {
  const { types } = view.context;
  const strides = new Map<Value, number>();
  let bytes = 0;
  let type = sourceType;
  for (let position = 1; position < operands.length; position++) {
    const index = operands[position] as Value;
    const constantIndex = view.getIntegerValue(index);
    const container = type;
    if (position > 1) type = types.member(container, constantIndex ?? 0) ?? types.void;
    if (position > 1 && types.get(container).kind === "struct")
      bytes += layout.getFieldOffsets(container)[constantIndex ?? 0] ?? 0;
    else if (constantIndex !== undefined) bytes += constantIndex * layout.getAllocSize(type);
    else strides.set(index, (strides.get(index) ?? 0) + layout.getAllocSize(type));
  }
  return { bytes, strides };
}
