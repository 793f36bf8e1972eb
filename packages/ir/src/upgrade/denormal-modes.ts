// Converts between LLVM 23's `denormal_fpenv` and the two string attributes that it replaced, which the model keeps.
import { type Attribute, type AttributeSet, getStringAttribute } from "../model/attributes.ts";

export const DENORMAL_ATTRIBUTE = "denormal_fpenv";
export const DEFAULT_MODE_ATTRIBUTE = "denormal-fp-math";
export const FLOAT_MODE_ATTRIBUTE = "denormal-fp-math-f32";

/** Indexed by encoding. A mode has two bits for outputs, then two for inputs; the default mode precedes `float`'s. */
const KINDS = ["ieee", "preserve-sign", "positive-zero", "dynamic"];

const formatMode = (mode: number): string => `${KINDS[mode & 3]},${KINDS[mode >> 2]}`;

/** parseDenormalFPAttribute: the input kind defaults to the output kind. */
function parseMode(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [output, input] = text.split(",");
  const [outputKind, inputKind] = [KINDS.indexOf(output || "ieee"), KINDS.indexOf(input || output || "ieee")];
  return outputKind < 0 || inputKind < 0 ? undefined : outputKind | (inputKind << 2);
}

export function decodeDenormalModes(value: number): Attribute[] {
  const [defaultMode, floatMode] = [value & 15, (value >> 4) & 15];
  const attributes: Attribute[] = [];
  if (floatMode !== defaultMode)
    attributes.push({ kind: "string", name: FLOAT_MODE_ATTRIBUTE, value: formatMode(floatMode) });
  if (defaultMode !== 0 || floatMode === 0)
    attributes.push({ kind: "string", name: DEFAULT_MODE_ATTRIBUTE, value: formatMode(defaultMode) });
  return attributes;
}

/** Returns the value of `denormal_fpenv` for the string attributes of `set`, or undefined if it has neither. */
export function encodeDenormalModes(set: AttributeSet): number | undefined {
  const defaultMode = parseMode(getStringAttribute(set, DEFAULT_MODE_ATTRIBUTE));
  const floatMode = parseMode(getStringAttribute(set, FLOAT_MODE_ATTRIBUTE)) ?? defaultMode;
  return floatMode === undefined ? undefined : (defaultMode ?? 0) | (floatMode << 4);
}
