import { type Diagnostic, listSkippedFeatures, type Module } from "@lto-sim/ir";

const MAX_LISTED_FEATURES = 3;

/** Returns one note for everything in the code of `inputs` that the readers skipped. Call it after the link. */
export function checkSkippedFeatures(inputs: readonly Module[]): Diagnostic[] {
  const features = listSkippedFeatures(inputs).filter(({ affectsCode }) => affectsCode);
  if (features.length === 0) return [];
  const descriptions = [...new Set(features.map(({ description }) => description))];
  const files = [...new Set(features.map(({ file }) => file))];
  const omittedCount = descriptions.length - MAX_LISTED_FEATURES;
  const list =
    descriptions.slice(0, MAX_LISTED_FEATURES).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : "");
  const location = files.length > 1 ? `${files[0]} and ${files.length - 1} more` : files[0];
  const message = `skipped what this version of lto-sim does not know, so the sizes are estimates: ${list} (in ${location})`;
  return [{ severity: "note", code: "unmodelled-feature", message, symbols: [], files }];
}
