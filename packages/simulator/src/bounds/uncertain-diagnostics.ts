import type { Diagnostic } from "@lto-sim/ir";

/** For an error that the model predicts, and that LLVM may avoid. */
export const markUncertain = (diagnostic: Diagnostic, reason: string): Diagnostic => ({
  ...diagnostic,
  uncertain: true,
  message: `${diagnostic.message}; ${reason}`,
});

/** For an error that the model does not predict, and that the bounds do not rule out. */
export const markPossible = (diagnostic: Diagnostic, reason: string): Diagnostic => ({
  ...markUncertain(diagnostic, reason),
  severity: "warning",
});
