import type { Report } from "@lto-sim/simulator";

export const ExitStatus = {
  Success: 0,
  Failure: 1,
  BadInput: 2,
  /** Distinct from `Failure`, so that scripts do not mistake an internal error for a failing link. */
  InternalError: 70,
} as const;
export type ExitStatus = (typeof ExitStatus)[keyof typeof ExitStatus];

export function getExitStatus(reports: readonly Report[]): ExitStatus {
  const hasError = reports.some(({ diagnostics }) => diagnostics.some(({ severity }) => severity === "error"));
  return hasError ? ExitStatus.Failure : ExitStatus.Success;
}
