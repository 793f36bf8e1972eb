import type { Diagnostic } from "@lto-sim/ir";
import { getOutcome, type Report } from "@lto-sim/simulator";
import { compareLdsUsage } from "./kernels.ts";
import { formatKernelQuery } from "./match-symbols.ts";

const SIZE_CODES = ["lds-limit", "lds-may-exceed", "lds-budget", "lds-launch-limit"];
/** The error codes that another placement, LTO mode or partition count may avoid. */
const SETTING_CODES =
  /^(lds-(mixed-absolute|trap|overlap|outside-frame|misaligned|dynamic-address)|split-.*|printf-partitions|dropped-call-target|calling-convention)$/;
const OPENMP_RUNTIME = /^(__kmpc|omp)_/;
const SLOW_SECONDS = 5;

/** Names the way to replace the estimates of `report` with the results of the installed LLVM. */
export function describeExactAlternative({ link, diagnostics }: Report): string {
  const isCodegenUncertain = diagnostics.some(({ code, uncertain }) => uncertain && code === "unmodelled-feature");
  const canUseOptimizer = link.optimizer === "model" && link.lto === "full" && link.optimization > 0;
  return canUseOptimizer && !isCodegenUncertain ? "add `--optimizer llvm`" : "run `lto-sim verify`";
}

/** Returns the action to suggest at the end of a link report, if any. */
export function suggestNextStep(report: Report): string | undefined {
  const { diagnostics, predicted } = report;
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const missing = errors.flatMap(({ code, symbols }) => (code === "undefined-symbol" ? symbols : []));
  if (missing.some((symbol) => OPENMP_RUNTIME.test(symbol))) {
    return "add OpenMP's device runtime to the inputs, as clang does: libompdevice.a, or libomptarget.devicertl.a.";
  }
  // A second clause of the message already names the cause.
  if (errors.some(({ code, message }) => code === "undefined-symbol" && !message.includes("; ")))
    return "check that the inputs include every object and library of the link.";

  // That diagnostic says what to pass.
  if (diagnostics.some(({ code }) => code === "openmp-runtime-missing")) return undefined;
  const remedy = suggestRemedy(report, errors);
  if (getOutcome(report) === "may fail")
    return `${describeExactAlternative(report)} to decide the verdict.${remedy ? ` ${remedy}` : ""}`;
  const isSlow = errors.length === 0 && predicted.wallSeconds >= SLOW_SECONDS;
  return remedy ?? (isSlow ? "`lto-sim bench INPUT...` breaks down the link time." : undefined);
}

/** Names the command that helps to remove one of `errors`. */
function suggestRemedy({ diagnostics, kernels }: Report, errors: readonly Diagnostic[]): string | undefined {
  if (diagnostics.some(({ code }) => SIZE_CODES.includes(code))) {
    const [largest] = kernels.toSorted(compareLdsUsage);
    const kernel = (largest && formatKernelQuery(largest)) ?? "KERNEL";
    return `\`lto-sim explain ${kernel} INPUT...\` lists the changes that reduce LDS usage.`;
  }
  const stackKernel = kernels.find(({ name }) =>
    errors.some(({ code, symbols }) => code === "stack-limit" && symbols[0] === name),
  );
  if (stackKernel)
    return `\`lto-sim explain ${formatKernelQuery(stackKernel) ?? "KERNEL"} INPUT...\` shows each function's stack frame.`;
  return errors.some(({ code }) => SETTING_CODES.test(code))
    ? "`lto-sim compare INPUT...` lists the safe configurations."
    : undefined;
}
