// Classifies a report by its status, the LDS budget and the uncertainty of its sizes.
import type { Diagnostic } from "@lto-sim/ir";
import type { KernelReport, Report, Status } from "./report.ts";

export type Verdict = Pick<Report, "status" | "statusExact">;

/** The part of a report that its outcome depends on. */
export type CheckedLink = Pick<Report, keyof Verdict | "gpu" | "kernels" | "diagnostics">;

export type DisplaySeverity = "good" | "warning" | "bad";

export type KernelLdsUsage = Pick<KernelReport, "ldsBytes" | "ldsLimit" | "ldsRange" | "exact">;

/** Returns `bad` if all of `ldsRange` exceeds `ldsLimit`, and `warning` if only its upper bound does. */
export function getKernelSeverity({ ldsRange: [minBytes, maxBytes], ldsLimit }: KernelLdsUsage): DisplaySeverity {
  return minBytes > ldsLimit ? "bad" : maxBytes > ldsLimit ? "warning" : "good";
}

/** Ordered from best to worst. */
export const OUTCOMES = ["ok", "may fail", "over budget", "miscompiled", "fails"] as const;

export type Outcome = (typeof OUTCOMES)[number];

export const BUDGET_CODE = "lds-budget";

export function countKernels(report: CheckedLink, severity: DisplaySeverity): number {
  return report.kernels.filter((kernel) => getKernelSeverity(kernel) === severity).length;
}

/**
 * Returns the codes of the fatal errors if the link fails, and otherwise of the silent ones. Excludes `BUDGET_CODE`.
 */
export function getDecidingCodes({ diagnostics, status }: CheckedLink): string[] {
  const deciding = diagnostics.filter(
    ({ severity, code, silent = false }) =>
      severity === "error" && code !== BUDGET_CODE && !(silent && status === "failed"),
  );
  return [...new Set(deciding.map(({ code }) => code))];
}

/** Ignores `lds-budget` errors: the budget is user-defined and does not affect the actual link. */
function getStatusOfErrors(errors: readonly Diagnostic[]): Status {
  const linkErrors = errors.filter(({ code }) => code !== BUDGET_CODE);
  if (linkErrors.length === 0) return "ok";
  return linkErrors.every(({ silent }) => silent) ? "miscompiled" : "failed";
}

/** The status is exact if it is the same with none of the `uncertain` diagnostics and with all of them as errors. */
export function computeVerdict(diagnostics: readonly Diagnostic[]): Verdict {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const bestStatus = getStatusOfErrors(errors.filter(({ uncertain }) => !uncertain));
  const worstStatus = getStatusOfErrors([...errors, ...diagnostics.filter(({ uncertain }) => uncertain)]);
  return { status: getStatusOfErrors(errors), statusExact: bestStatus === worstStatus };
}

/** Refines `status` with `over budget`, and with `may fail` if the status is not exact. */
export function getOutcome({ status, statusExact, diagnostics }: CheckedLink): Outcome {
  if (status === "ok" && diagnostics.some(({ code }) => code === BUDGET_CODE)) return "over budget";
  // A link with a certain miscompilation is broken whether or not it also fails.
  const hasCertainError = diagnostics.some(
    ({ severity, code, uncertain }) => severity === "error" && code !== BUDGET_CODE && !uncertain,
  );
  if (!statusExact && !(hasCertainError && status !== "ok")) return "may fail";
  return status === "failed" ? "fails" : status;
}
