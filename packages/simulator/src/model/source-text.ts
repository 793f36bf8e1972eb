// The wording of locations and origins, which diagnostics, the terminal and the page share.
import type { SourceLine } from "./report.ts";

/** Returns `FILE:LINE` with debug information, and otherwise the input file. */
export function formatLocation({ file, location }: { readonly file: string; readonly location?: SourceLine }): string {
  return location ? `${location.file}:${location.line}` : file;
}

/** `symbol` is that of the variable. It has the local's name only if the compiler kept value names. */
export function describeTeamLocal(symbol: string, owner: string): string {
  const localName = symbol.replace(/_shared[.\d]*$/, "");
  return `team-shared local ${localName === "" ? "" : `${localName} `}of ${owner}`;
}

export const TEAM_LOCAL_REMEDY = "shrink it, declare it inside the parallel region, or map a buffer in global memory";
