// Hints that a release lacks are dropped, which is always correct: they only permit optimizations.
import type { Attribute, AttributeList, AttributeSet } from "../model/attributes.ts";
import type { Release } from "../support/releases.ts";
import { ALL_BYTES, UNIFORM_WORKGROUP_ATTRIBUTE } from "../upgrade/attributes.ts";
import {
  DEFAULT_MODE_ATTRIBUTE,
  DENORMAL_ATTRIBUTE,
  encodeDenormalModes,
  FLOAT_MODE_ATTRIBUTE,
} from "../upgrade/denormal-modes.ts";
import { ATTRIBUTE_RELEASES, Since } from "./features.ts";

/** Gives the locations that `release` lacks the access of other memory, which includes errno in older releases. */
function convertMemoryEffects(effects: number, release: Release): number {
  if (release >= Since.TargetMemory) return effects;
  const [errno, other] = [(effects >> 4) & 3, (effects >> 6) & 3];
  if (release >= Since.ErrnoMemory) return (effects & 0xff) | (other * 0x500);
  return (effects & 0xf) | ((errno | other) * 0x550);
}

/** The inverse of `normalizeAttribute`, for the attributes whose form LLVM 23 changed. */
function toNewestForm(attribute: Attribute): Attribute[] {
  const { kind, name } = attribute;
  if (kind === "flag" && name === "dead_on_return") return [{ kind: "integer", name, value: ALL_BYTES }];
  if (kind !== "string") return [attribute];
  if (name === DEFAULT_MODE_ATTRIBUTE || name === FLOAT_MODE_ATTRIBUTE) return [];
  if (name === UNIFORM_WORKGROUP_ATTRIBUTE) return attribute.value === "false" ? [] : [{ kind, name, value: "" }];
  return [name === "nooutline" ? { kind: "flag", name } : attribute];
}

function toOlderForm(attribute: Attribute, release: Release): Attribute[] {
  const { kind, name } = attribute;
  if (kind === "string") return [attribute];
  if (kind === "integer") {
    const value = Number(attribute.value);
    if (name === "memory") return [{ kind, name, value: convertMemoryEffects(value, release) }];
    if (name === "captures" && value === 0 && release < Since.Captures) return [{ kind: "flag", name: "nocapture" }];
    if (name === "dead_on_return" && release < Since.DeadByteCount) return [];
  }
  return release < (ATTRIBUTE_RELEASES[name] ?? 0) ? [] : [attribute];
}

/** Caches its results, because the writers deduplicate sets and lists by identity first. */
export class AttributeConverter {
  readonly #release: Release;
  readonly #sets = new WeakMap<AttributeSet, AttributeSet>();
  readonly #lists = new WeakMap<AttributeList, AttributeList>();

  constructor(release: Release) {
    this.#release = release;
  }

  /** Returns `set` itself if the release accepts it as it is. */
  convertSet(set: AttributeSet): AttributeSet {
    return this.#sets.getOrInsertComputed(set, () => {
      const converted = this.#convertAttributes(set);
      const isUnchanged = converted.length === set.length && converted.every((each, index) => each === set[index]);
      return isUnchanged ? set : converted;
    });
  }

  /** Returns `list` itself if the release accepts it as it is. */
  convertList(list: AttributeList): AttributeList {
    return this.#lists.getOrInsertComputed(list, () => {
      const sets = [list.function, list.result, ...list.parameters];
      if (sets.every((set) => this.convertSet(set) === set)) return list;
      const parameters = list.parameters.map((set) => this.convertSet(set));
      return { function: this.convertSet(list.function), result: this.convertSet(list.result), parameters };
    });
  }

  #convertAttributes(set: AttributeSet): Attribute[] {
    if (this.#release < Since.DenormalAttribute)
      return set.flatMap((attribute) => toOlderForm(attribute, this.#release));
    const value = encodeDenormalModes(set);
    const converted = set.flatMap(toNewestForm);
    return value === undefined ? converted : [...converted, { kind: "integer", name: DENORMAL_ATTRIBUTE, value }];
  }
}
