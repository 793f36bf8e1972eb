// Compares command output with documented output, ignoring values that depend on the machine or the time model.
import type { DocumentedCommand } from "./blocks.ts";

const ANY_LINES = /^\s*\.\.\.$/m;
/** Commands for which predicted times determine the rows and their order, not only the values. */
const ORDERED_BY_TIME = /lto-sim (bench|calibrate)|--splitter[ =]balanced/;

/** Masks timings and core counts. Also collapses whitespace, since column widths and line breaks depend on them. */
function normalizeTimings(text: string): string {
  return text
    .replaceAll(/\s+/g, " ")
    .replaceAll(/<?[\d.,]+ s\b/g, "SECONDS")
    .replaceAll(/\((unchanged|\S+% (slower|faster))\)/g, "CHANGE")
    .replaceAll(/(?<=Seconds": ?)[\d.e-]+/g, "SECONDS")
    .replaceAll(/\d+ cores?|(?<="cores": ?)\d+/g, "CORES")
    .replaceAll(/ ?[█░·]+/g, "")
    .trim();
}

/** Returns the first word of each paragraph. */
function getParagraphOutline(text: string): string {
  return (text.match(/(?<=^\s*|\n\n\s*)[A-Za-z]+/g) ?? []).join(" ");
}

export function hasEllipsis({ output }: DocumentedCommand): boolean {
  return output.some((line) => ANY_LINES.test(line));
}

/** A command without documented output matches any `actualOutput`. */
export function matchesDocumentedOutput({ command, output }: DocumentedCommand, actualOutput: string): boolean {
  if (output.length === 0) return true;
  const parts = output.join("\n").split(ANY_LINES);
  // Only the first part is compared, because text after `...` may start within a paragraph.
  if (ORDERED_BY_TIME.test(command))
    return getParagraphOutline(actualOutput).startsWith(getParagraphOutline(parts[0] ?? ""));
  const escaped = parts.map((part) => RegExp.escape(normalizeTimings(part)));
  return new RegExp(`^${escaped.join(".*")}$`).test(normalizeTimings(actualOutput));
}
