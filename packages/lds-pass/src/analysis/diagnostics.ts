import { type ByteString, type Diagnostic, getElement, type Global, toText } from "@lto-sim/ir";
import type { CallEdge } from "./reachability.ts";
import type { UnknownCall, UseGraph } from "./uses.ts";

/** A global, or a snapshot of a deleted one. */
export type NamedGlobal = Pick<Global, "name" | "file">;

const MAX_DISPLAYED_PATH_LENGTH = 8;

export function formatGlobalName({ name }: { readonly name: ByteString }): string {
  return name === "" ? "an unnamed global" : toText(name);
}

export function formatNameAndFile(global: NamedGlobal): string {
  return global.file === "" ? formatGlobalName(global) : `${formatGlobalName(global)} (${global.file})`;
}

export function createDiagnostic(
  subjects: readonly NamedGlobal[],
  fields: Pick<Diagnostic, "code" | "message"> & Partial<Diagnostic>,
): Diagnostic {
  const symbols = [...new Set(subjects.map(formatGlobalName))];
  const files = [...new Set(subjects.map(({ file }) => file))].filter((file) => file !== "");
  return { severity: "error", symbols, files, ...fields };
}

/** Joins `steps` with arrows, eliding the middle of a long path. */
export function formatCallPath(steps: readonly string[]): string {
  const half = MAX_DISPLAYED_PATH_LENGTH / 2;
  const hidden = steps.length - MAX_DISPLAYED_PATH_LENGTH;
  return (hidden > 1 ? [...steps.slice(0, half), `(${hidden} more)`, ...steps.slice(-half)] : steps).join(" -> ");
}

function describeUnknownCall(call: UnknownCall): string {
  if (call.kind === "declaration") return `call to the declaration ${formatGlobalName(call.callee)}`;
  return call.kind === "asm" ? "inline asm" : "indirect call";
}

/** As in `k -> f -> [indirect call] g, whose address is taken by table (b.bc) -> h`. */
export function describePath({ functions }: UseGraph, kernel: number, edges: readonly CallEdge[]): string {
  const steps = edges.map(({ caller, callee, assumed }) => {
    const { fn, addressTakers } = getElement(functions, callee);
    const { unknownCall } = getElement(functions, caller);
    if (!assumed || !unknownCall) return formatGlobalName(fn);
    const taker = formatNameAndFile(getElement(addressTakers, 0));
    return `[${describeUnknownCall(unknownCall)}] ${formatGlobalName(fn)}, whose address is taken by ${taker}`;
  });
  return formatCallPath([formatGlobalName(getElement(functions, kernel).fn), ...steps]);
}
