import type { Attribute, AttributeSet } from "../model/attributes.ts";
import { decodeDenormalModes, DENORMAL_ATTRIBUTE } from "./denormal-modes.ts";

// `memory(...)` has a read bit and a write bit per location: argmem, inaccessiblemem and four others.
export const ALL_MEMORY = 0xfff;
const OLD_MEMORY_ATTRIBUTES: ReadonlyMap<string, number> = new Map([
  ["readnone", 0],
  ["readonly", 0x555],
  ["writeonly", 0xaaa],
  ["argmemonly", 0x3],
  ["inaccessiblememonly", 0xc],
  ["inaccessiblemem_or_argmemonly", 0xf],
]);

/** The byte count of a `dead_on_return` that covers all memory behind the pointer. */
export const ALL_BYTES = 2n ** 64n - 1n;
export const UNIFORM_WORKGROUP_ATTRIBUTE = "uniform-work-group-size";

/** Returns the model's form of `attribute`, which is LLVM 22's wherever that release has an equivalent. */
function normalizeAttribute(attribute: Attribute): Attribute[] {
  const { kind, name } = attribute;
  if (kind === "flag" && name === "nocapture") return [{ kind: "integer", name: "captures", value: 0 }];
  if (kind === "flag" && name === "nooutline") return [{ kind: "string", name, value: "" }];
  if (kind === "integer" && name === DENORMAL_ATTRIBUTE) return decodeDenormalModes(Number(attribute.value));
  if (kind === "integer" && name === "dead_on_return" && attribute.value === ALL_BYTES) return [{ kind: "flag", name }];
  if (kind === "string" && name === UNIFORM_WORKGROUP_ATTRIBUTE && attribute.value === "")
    return [{ kind, name, value: "true" }];
  return [attribute];
}

/** Converts the attributes of any release to the model's form. Older ones are upgraded as LLVM upgrades them. */
export function upgradeAttributes(set: AttributeSet, isOnFunction: boolean): AttributeSet {
  const upgraded: Attribute[] = [];
  let memory = ALL_MEMORY;
  for (const attribute of set) {
    const isFlag = attribute.kind === "flag";
    const allowed = isFlag && isOnFunction ? OLD_MEMORY_ATTRIBUTES.get(attribute.name) : undefined;
    if (allowed !== undefined) memory &= allowed;
    else upgraded.push(...normalizeAttribute(attribute));
  }
  if (memory !== ALL_MEMORY) upgraded.push({ kind: "integer", name: "memory", value: memory });
  return upgraded;
}
