// Checks that the link is correct for each partition count, by simulating it in full without building a report.

import { createAmdgpuTarget } from "@lto-sim/amdgpu-target";
import { createLazy, type Diagnostic } from "@lto-sim/ir";
import { generateCode, linkObjects } from "@lto-sim/lto-driver";
import type { SplitProposal } from "@lto-sim/partitioner";
import { BUDGET_CODE, computeVerdict } from "../model/outcome.ts";
import type { BenchRun } from "../model/report.ts";
import { checkLink } from "../simulate/build-report.ts";
import { getLinkOptions, type PreparedLink } from "../simulate/simulate.ts";

export interface SafetyResult extends Pick<BenchRun, "status" | "statusExact" | "problem"> {
  readonly plan: SplitProposal | undefined;
}

/** An `lds-trap` diagnostic is a warning only if no kernel reaches the trap, so it is safe. */
const isUnsafeWarning = ({ severity, code, uncertain = false }: Diagnostic): boolean =>
  severity === "warning" && (code !== "lds-trap" || uncertain);

/** A partition count is unsafe if its link has an error, or a warning that the unsplit link does not have. */
export function createSafetyChecker({ program, configuration }: PreparedLink): (partitions: number) => SafetyResult {
  const options = getLinkOptions(configuration, {});
  const target = createAmdgpuTarget(configuration);
  const simulatePartitions = (partitions: number) => {
    const link = linkObjects(generateCode(program, partitions, options, target), options, target);
    const { diagnostics } = checkLink(link, { ...configuration, partitions });
    return { plan: link.plan, diagnostics: diagnostics.filter(({ code }) => code !== BUDGET_CODE) };
  };
  const getUnsplitResult = createLazy(() => simulatePartitions(1));
  const isNew = ({ code }: Diagnostic): boolean =>
    !getUnsplitResult().diagnostics.some((existing) => existing.code === code);

  return (partitions) => {
    const { plan, diagnostics } = partitions > 1 && program.split ? simulatePartitions(partitions) : getUnsplitResult();
    const problem =
      diagnostics.find(({ severity }) => severity === "error") ?? diagnostics.filter(isUnsafeWarning).find(isNew);
    return { plan, ...computeVerdict(diagnostics), ...(problem && { problem: problem.message }) };
  };
}
