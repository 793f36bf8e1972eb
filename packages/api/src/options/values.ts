// Parses the text of an option's value. `flag` names the option in error messages.
import { type Behaviours, describeBehaviours, type OptionDescriptor } from "@lto-sim/amdgpu-target";
import { InputError } from "@lto-sim/ir";
import { formatSuggestion } from "./suggest.ts";

export function parseWholeNumber(flag: string, text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InputError(`${flag} takes a whole number, not '${text}'`);
  return Number(text);
}

function parseDecimal(flag: string, text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new InputError(`${flag} takes a number, not '${text}'`);
  return Number(text);
}

/** Bytes, or a binary multiple with a suffix such as `K`, `MB` or `GiB`. */
function parseByteCount(flag: string, text: string): number {
  const [, digits, unit] = /^(\d{1,12})(?:([kmg])(?:i?b)?)?$/i.exec(text) ?? [];
  if (digits === undefined) throw new InputError(`${flag} takes a size such as 49152 or 48K, not '${text}'`);
  return Number(digits) * (unit ? 1024 ** ("kmg".indexOf(unit.toLowerCase()) + 1) : 1);
}

export function parseChoice<Value extends string | number | boolean>(
  flag: string,
  text: string,
  values: readonly Value[],
): Value {
  const value = values.find((candidate) => String(candidate) === text);
  if (value === undefined) throw new InputError(`${flag} takes ${values.join(", ")}; not '${text}'`);
  return value;
}

/** Parses `NAME=VALUE` assignments. */
function parseBehaviourOverrides(assignments: readonly string[]): Partial<Behaviours> {
  const rows = describeBehaviours();
  const entries = assignments.map((assignment) => {
    const [name = "", value = ""] = assignment.split("=");
    const row = rows.find((candidate) => candidate.name === name);
    if (row) return [row.key, parseChoice(`--behaviour ${name}`, value, row.values)];
    const names = rows.map((known) => known.name);
    throw new InputError(
      `unknown behaviour '${name}'${formatSuggestion(name, names) || "; lto-sim behaviours lists them"}`,
    );
  });
  return Object.fromEntries(entries) as Partial<Behaviours>;
}

/** `occurrences` holds the text of each occurrence of `flag`. The last one counts, unless the option may be repeated. */
export function parseOptionValue(
  type: OptionDescriptor["type"],
  flag: string,
  occurrences: readonly string[],
): unknown {
  const text = occurrences.at(-1) ?? "";
  if (Array.isArray(type)) return parseChoice(flag, text, type);
  switch (type) {
    case "boolean":
      return parseChoice(flag, text, [true, false]);
    case "integer":
      return parseWholeNumber(flag, text);
    case "bytes":
      return parseByteCount(flag, text);
    case "decimal":
      return parseDecimal(flag, text);
    case "integers":
      return text.split(",").map((item) => parseWholeNumber(flag, item.trim()));
    case "strings":
      return text.split(",").filter(Boolean);
    case "behaviours":
      return parseBehaviourOverrides(occurrences);
    case "kernelBytes":
      return occurrences.map((occurrence) => {
        const [, kernel, bytes = ""] = /^(?:(.+)=)?(.*)$/s.exec(occurrence) ?? [];
        return { ...(kernel && { kernel }), bytes: parseByteCount(flag, bytes) };
      });
    default:
      return text;
  }
}
