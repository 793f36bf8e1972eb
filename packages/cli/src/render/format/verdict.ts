import type { CheckedLink } from "@lto-sim/simulator";
import {
  countKernels,
  type DisplaySeverity,
  getDecidingCodes,
  getOutcome,
  type Outcome,
} from "@lto-sim/simulator/outcome";
import { findMax, formatCount, formatList, formatPercent } from "./numbers.ts";

/** The first line of a report. */
export interface Verdict {
  readonly label: string;
  readonly severity: DisplaySeverity;
  readonly sentence: string;
}

/** The verdict's description of each error code that fails or miscompiles the link. */
export const CAUSES: Record<string, string> = {
  "lds-limit": "a kernel exceeds the LDS limit",
  "lds-mixed-absolute": "LDS lowering aborts on a partially lowered module",
  "lds-initializer": "an LDS variable has an initializer",
  "lds-address-in-initializer": "an initializer contains the address of an LDS variable",
  "lds-absolute-address": "LDS lowering rejects a variable that already has an absolute address",
  "lds-misaligned": "the absolute address of an LDS variable is misaligned",
  "lds-outside-frame": "the absolute address of an LDS variable is outside a kernel's frame",
  "lds-dynamic-address": "the absolute address of dynamic LDS is not at the end of a kernel's frame",
  "lds-kernel-strategy": "the kernel strategy cannot lower a variable that several kernels reach",
  "lds-anonymous-kernel": "an anonymous kernel uses LDS",
  "lds-broken-module": "LDS lowering produces invalid IR",
  "lds-launch-limit": "static and dynamic LDS together exceed the limit",
  "stack-limit": "a kernel exceeds the stack limit",
  "unsupported-operation": "codegen rejects an operation",
  "target-mismatch": "code was compiled for another target",
  "lds-trap": "an LDS access is compiled to a trap",
  "lds-overlap": "an LDS access uses the wrong address",
  "duplicate-symbol": "a symbol is defined twice",
  "undefined-symbol": "a symbol is undefined",
  "module-flags": "the inputs' module flags conflict",
  "calling-convention": "a function has another target's calling convention",
  "codegen-crash": "LLVM's codegen crashes",
  "printf-format": "the format of a buffered printf is not a constant string",
  "printf-partitions": "buffered printf is used in several objects",
  "dropped-call-target": "an indirect call loses one of its targets",
  "split-breaks-alias": "splitting separates an alias from its aliasee",
  "analyses-not-invalidated": "a pass modifies the module but reports no change",
};

export function getOutcomeSeverity(outcome: Outcome): DisplaySeverity {
  return outcome === "ok" ? "good" : outcome === "may fail" ? "warning" : "bad";
}

function formatCauses(report: CheckedLink): string {
  const over = report.kernels.filter((kernel) => kernel.ldsBytes > kernel.ldsLimit).length;
  const overflow = `${formatCount(over, "kernel")} ${over === 1 ? "exceeds" : "exceed"} the LDS limit of ${report.gpu}`;
  const codes = getDecidingCodes(report);
  const known = codes.flatMap((code) => (code === "lds-limit" && over > 0 ? overflow : (CAUSES[code] ?? [])));
  return known.length === 0 ? "" : `: ${formatList(known, String, 2)}`;
}

const UNCERTAIN_PREDICTIONS = {
  ok: "may fail",
  failed: "probably fails",
  miscompiled: "probably generates incorrect code",
};

function formatUncertainCauses(report: CheckedLink): string {
  const codes = new Set(report.diagnostics.filter(({ uncertain }) => uncertain).map(({ code }) => code));
  const possibleCauses = [...codes].flatMap((code) => (code === "lds-limit" ? [] : (CAUSES[code] ?? [])));
  const kernelCount = countKernels(report, "warning");
  const causes = [
    ...(kernelCount > 0 ? [`the estimated LDS range of ${formatCount(kernelCount, "kernel")} crosses the limit`] : []),
    ...(possibleCauses.length > 0 ? [`it is uncertain whether ${possibleCauses[0]}`] : []),
    ...(codes.has("openmp-runtime-missing") ? ["OpenMP's device runtime was not found"] : []),
    ...(codes.has("unmodelled-feature") ? ["the inputs use a feature that is not simulated"] : []),
  ];
  return causes.length === 0 ? "" : `: ${formatList(causes, String)}`;
}

function formatMaxLdsUsage({ kernels }: CheckedLink): string {
  const maxBytes = findMax(kernels, ({ ldsBytes }) => ldsBytes);
  const largestKernel = kernels.find(({ ldsBytes }) => ldsBytes === maxBytes);
  if (largestKernel === undefined) return "No kernels are defined.";
  if (maxBytes === 0) {
    const inexactCount = kernels.filter(({ exact }) => !exact).length;
    return inexactCount === 0
      ? "No kernel uses static LDS."
      : `${formatCount(inexactCount, "kernel")} may use static LDS.`;
  }
  const percent = formatPercent(maxBytes, largestKernel.ldsLimit);
  const share = largestKernel.exact ? percent : `${percent.startsWith("<") ? "probably" : "about"} ${percent}`;
  const subject = kernels.length === 1 ? "LDS usage" : `Maximum LDS usage of ${formatCount(kernels.length, "kernel")}`;
  return `${subject}: ${share} of the limit.`;
}

function formatOutcome(report: CheckedLink, outcome: Outcome): string {
  switch (outcome) {
    case "ok":
      return `The link succeeds. ${formatMaxLdsUsage(report)}`;
    case "may fail":
      return `The link ${UNCERTAIN_PREDICTIONS[report.status]}${formatUncertainCauses(report)}.`;
    case "over budget":
      return `The link ${report.statusExact ? "succeeds, but" : "may fail, and"} exceeds the LDS budget.`;
    case "miscompiled": {
      const effect =
        getDecidingCodes(report).join() === "lds-launch-limit" ? "a launch fails" : "generates incorrect code";
      return `The link ${report.statusExact ? "succeeds, but" : "may fail, and otherwise"} ${effect}${formatCauses(report)}.`;
    }
    case "fails":
      return `The link fails${formatCauses(report)}.`;
  }
}

export function getVerdict(report: CheckedLink): Verdict {
  const outcome = getOutcome(report);
  return { label: outcome, severity: getOutcomeSeverity(outcome), sentence: formatOutcome(report, outcome) };
}
