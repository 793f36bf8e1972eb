import type { Report } from "@lto-sim/simulator";
import type { Observation } from "./observe.ts";

export interface Difference {
  readonly kind: "verdict" | "trap" | "lds" | "partitions";
  readonly kernel?: string;
  /** Null if the kernel is missing from this result. */
  readonly predicted: string | number | null;
  readonly real: string | number | null;
  /** The report marked the value as an estimate, and the actual value is within its range. */
  readonly foreseen: boolean;
}

export interface Verification {
  readonly gpu: string;
  readonly real: Pick<Observation, "linker" | "version" | "linked" | "messages" | "wallSeconds">;
  readonly comparedKernels: number;
  /** From the actual code object. */
  readonly kernels: Observation["kernels"];
  readonly differences: readonly Difference[];
  readonly report: Report;
}

export function createVerification(report: Report, observed: Observation): Verification {
  const { ldsBytes, kernels, partitions, ...real } = observed;
  const differences = [
    ...findVerdictDifferences(report, observed),
    ...findLdsDifferences(report, observed),
    ...(partitions && report.status !== "failed" ? findPartitionDifferences(report, partitions) : []),
  ];
  return { gpu: report.gpu, real, comparedKernels: ldsBytes.size, kernels, differences, report };
}

/** Whether the actual link succeeded, every difference is within the estimates, and no silent error was found. */
export function isVerificationPassed({ real, differences, report }: Verification): boolean {
  const errors = report.diagnostics.filter(({ severity, code }) => severity === "error" && code !== "lds-limit");
  return real.linked && errors.length === 0 && differences.every(({ foreseen: isWithinEstimate }) => isWithinEstimate);
}

function findVerdictDifferences(report: Report, { linked, messages, ldsBytes }: Observation): Difference[] {
  const { status, diagnostics } = report;
  const formatVerdict = (links: boolean) => (links ? "links" : "fails");
  if (linked !== (status !== "failed")) {
    // After a failed link, only the sizes of the kernels over the limit are known.
    const isWithinEstimate = !report.statusExact && (linked || ldsBytes.size > 0);
    return [
      { kind: "verdict", predicted: formatVerdict(!linked), real: formatVerdict(linked), foreseen: isWithinEstimate },
    ];
  }
  const traps = messages.some((message) => message.includes("used by non-kernel function"));
  if (!linked || traps === diagnostics.some(({ code }) => code === "lds-trap")) return [];
  const formatTrap = (has: boolean) => (has ? "a trap" : "no trap");
  return [{ kind: "trap", predicted: formatTrap(!traps), real: formatTrap(traps), foreseen: false }];
}

function findLdsDifferences({ kernels }: Report, { linked, ldsBytes }: Observation): Difference[] {
  const predicted = new Map(kernels.map((kernel) => [kernel.name, kernel]));
  const names = new Set([...ldsBytes.keys(), ...(linked ? predicted.keys() : [])]);
  return [...names].sort().flatMap((name) => {
    const kernel = predicted.get(name);
    const real = ldsBytes.get(name) ?? null;
    if (kernel?.ldsBytes === real) return [];
    const isWithinEstimate = !!kernel && real !== null && kernel.ldsRange[0] <= real && real <= kernel.ldsRange[1];
    return [{ kind: "lds", kernel: name, predicted: kernel?.ldsBytes ?? null, real, foreseen: isWithinEstimate }];
  });
}

function findPartitionDifferences({ partitions, link }: Report, real: readonly (readonly string[])[]): Difference[] {
  const dropEmpty = (all: readonly (readonly string[])[]) => all.filter((functions) => functions.length > 0);
  const getSortedKeys = (all: readonly (readonly string[])[]) =>
    all.map((functions) => functions.toSorted().join("\0")).sort();
  const formatSizes = (all: readonly (readonly string[])[]) =>
    `${all
      .map(({ length }) => length)
      .sort((left, right) => right - left)
      .join(" + ")} functions`;
  const [simulated, actual] = [dropEmpty(partitions.map(({ functions }) => functions)), dropEmpty(real)];
  if (getSortedKeys(simulated).join("\n") === getSortedKeys(actual).join("\n")) return [];
  // Partitioning depends on function costs, which the optimizer model only estimates.
  const isWithinEstimate = link.optimization > 0 && link.optimizer === "model";
  return [
    { kind: "partitions", predicted: formatSizes(simulated), real: formatSizes(actual), foreseen: isWithinEstimate },
  ];
}
