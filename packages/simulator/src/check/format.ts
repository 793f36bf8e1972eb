import { formatGlobalName, type NamedGlobal } from "@lto-sim/lds-pass";

/** Maximum number of detailed diagnostics per code. Each requires a call graph traversal. */
export const MAX_CAUSES = 20;
export const MAX_LISTED_KERNELS = 3;

/** Lists the kernels after the first, which is the subject of the message. */
export function formatOtherKernels(kernels: readonly NamedGlobal[]): string {
  const listed = kernels.slice(1, 1 + MAX_LISTED_KERNELS).map(formatGlobalName);
  const omittedCount = kernels.length - 1 - listed.length;
  return listed.length === 0
    ? ""
    : `. Also in ${listed.join(", ")}${omittedCount > 0 ? ` and ${formatRemainder(omittedCount, "kernel")}` : ""}`;
}

/** `1 more kernel`, `2 more kernels`. */
export function formatRemainder(count: number, noun: string): string {
  return `${count} more ${noun}${count === 1 ? "" : "s"}`;
}
