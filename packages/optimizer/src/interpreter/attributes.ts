// The promises that attributes and metadata make about a value. An execution that breaks one proves nothing.
import type { Attribute, AttributeSet, Context, MetadataId } from "@lto-sim/ir";
import { isComposite, type RuntimeValue, stopExecution } from "./values.ts";

/** ConstantRange::contains, for the possibly wrapping range from `lower` up to but excluding `upper`. */
function isInRange(value: bigint, bits: number, lower: bigint, upper: bigint): boolean {
  return lower === upper || BigInt.asUintN(bits, value - lower) < BigInt.asUintN(bits, upper - lower);
}

/** Returns `value`, or poison if it violates the parameter or result `attributes`. */
export function applyAttributes(attributes: AttributeSet | undefined, value: RuntimeValue): RuntimeValue {
  if (!attributes || attributes.length === 0 || isComposite(value)) return value;
  let result = value;
  for (let index = 0; index < attributes.length; index++) {
    const attribute = attributes[index] as Attribute;
    if (attribute.kind === "ranges" && attribute.name === "range" && value !== undefined) {
      if (!attribute.ranges.some(({ lower, upper }) => isInRange(value, attribute.bits, lower, upper)))
        result = undefined;
    } else if (value === 0n && (attribute.name === "nonnull" || attribute.name === "dereferenceable"))
      result = undefined;
  }
  if (result === undefined && attributes.some(({ name }) => name === "noundef" || name === "dereferenceable"))
    stopExecution("undefined-behavior", "a noundef value is undefined");
  return result;
}

/** Returns `value`, or poison if it is outside the `!range` metadata `node`. */
export function applyRangeMetadata(
  { constants, metadata, types }: Context,
  node: MetadataId,
  value: bigint,
): RuntimeValue {
  const bounds = metadata.getConstantOperands(node).map((id) => constants.get(id));
  const containsValue = bounds.some((lower, index) => {
    const upper = bounds[index + 1];
    if (index % 2 === 1 || lower.kind !== "integer" || upper?.kind !== "integer") return false;
    return isInRange(value, types.getScalarBits(lower.type), BigInt(lower.value), BigInt(upper.value));
  });
  return containsValue ? value : undefined;
}
