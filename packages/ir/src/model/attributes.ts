import type { ByteString } from "./byte-string.ts";
import type { TypeId } from "./ids.ts";

export interface IntegerRange {
  readonly lower: bigint;
  readonly upper: bigint;
}

/** Names use the `.ll` spelling. An `integer` attribute holds the bitcode encoding, also for `memory(...)`. */
export type Attribute =
  | { readonly kind: "flag"; readonly name: string }
  | { readonly kind: "integer"; readonly name: string; readonly value: number | bigint }
  | { readonly kind: "type"; readonly name: string; readonly type: TypeId }
  | { readonly kind: "ranges"; readonly name: string; readonly bits: number; readonly ranges: readonly IntegerRange[] }
  | { readonly kind: "string"; readonly name: ByteString; readonly value: ByteString };

/** Unordered. */
export type AttributeSet = readonly Attribute[];

export interface AttributeList {
  readonly function: AttributeSet;
  readonly result: AttributeSet;
  /** May be shorter than the parameter list. */
  readonly parameters: readonly AttributeSet[];
}

export const NO_ATTRIBUTES: AttributeList = { function: [], result: [], parameters: [] };

/** Finds the attribute `name`, ignoring string attributes. */
export function findAttribute(set: AttributeSet | undefined, name: string): Attribute | undefined {
  for (let index = 0; set && index < set.length; index++) {
    const attribute = set[index] as Attribute;
    if (attribute.kind !== "string" && attribute.name === name) return attribute;
  }
  return undefined;
}

export function hasAttribute(set: AttributeSet | undefined, name: string): boolean {
  return findAttribute(set, name) !== undefined;
}

/** The index of the parameter that has the `returned` attribute, or -1. */
export function findReturnedParameter(list: AttributeList | undefined): number {
  return list?.parameters.findIndex((set) => hasAttribute(set, "returned")) ?? -1;
}

/** The value of the string attribute `name`: empty if it has no value, undefined if it is absent. */
export function getStringAttribute(set: AttributeSet | undefined, name: ByteString): ByteString | undefined {
  for (const attribute of set ?? []) if (attribute.name === name && attribute.kind === "string") return attribute.value;
  return undefined;
}

export function withFunctionAttribute(list: AttributeList, attribute: Attribute): AttributeList {
  return { ...list, function: [...list.function.filter(({ name }) => name !== attribute.name), attribute] };
}

export function withoutFunctionAttribute(list: AttributeList, name: string): AttributeList {
  const kept = list.function.filter((attribute) => attribute.name !== name);
  return kept.length === list.function.length ? list : { ...list, function: kept };
}
