// The simulation of the unsplit link, against which the groups' code is checked. The optimizer model costs more than
// all other work of a relink, so it runs only if the optimizer can have changed the result.
import type { Configuration } from "@lto-sim/amdgpu-target";
import { InputError, readKernelLdsSizes } from "@lto-sim/ir";
import type { OptimizedProgram } from "@lto-sim/lto-driver";
import { type CheckedLink, checkUnoptimizedProgram, type EarlySplit, simulateLink } from "@lto-sim/simulator";
import type { Job } from "../inputs/job.ts";
import { withTargetId } from "../jobs/create-jobs.ts";

/** The reference has one partition, so that it has none of the defects of LLVM's splitter. */
function simulateWholeProgram(job: Job): CheckedLink {
  const { report } = simulateLink(job.inputs, { ...job.settings, partitions: 1 }, job.hooks);
  if (report.status === "ok") return withTargetId(report, job);
  const error = report.diagnostics.find(({ severity }) => severity === "error");
  throw new InputError(`the simulation reports ${error?.code}`);
}

/** Returns undefined if the link has a problem, which the optimizer may remove. */
function checkUnoptimized(job: Job, merged: OptimizedProgram, configuration: Configuration): CheckedLink | undefined {
  const checked = checkUnoptimizedProgram(merged, configuration, job.hooks);
  return checked.diagnostics.every(({ severity }) => severity === "note") ? withTargetId(checked, job) : undefined;
}

export class ReferenceLink {
  /** Whether LLVM's LDS lowering finds every variable that a kernel can reach. */
  readonly isReachabilitySound: boolean;
  /** Undefined for a link that is not simulated. */
  report: CheckedLink | undefined;
  readonly #getOptimizedReport: () => CheckedLink;
  readonly #foldableUsers: ReadonlySet<string>;
  /** Set while `report` is that of the unoptimized program. */
  #unoptimizedSizes: ReadonlyMap<string, number> | undefined;

  /** Throws an `InputError` if the simulation predicts a failure or a miscompile, as `checkGroup` does. */
  constructor(job: Job, merged: OptimizedProgram, configuration: Configuration, split: EarlySplit) {
    this.isReachabilitySound = configuration.behaviours.ldsReachability === "transitive";
    this.#getOptimizedReport = () => simulateWholeProgram(job);
    this.#foldableUsers = split.findUsersOfFoldableVariables();
    // OpenMPOpt keeps other runtime state for fewer kernels, so the whole program's LDS sizes are no reference.
    if (split.isOpenMp && this.isReachabilitySound) return;
    const unoptimized = this.isReachabilitySound ? checkUnoptimized(job, merged, configuration) : undefined;
    if (unoptimized?.kernels.every(({ name, ldsBytes }) => ldsBytes === 0 || !this.#foldableUsers.has(name))) {
      this.report = unoptimized;
      this.#unoptimizedSizes = new Map(unoptimized.kernels.map(({ name, ldsBytes }) => [name, ldsBytes]));
    } else this.report = this.#getOptimizedReport();
  }

  /** Simulates the optimizer if LLVM's changed the LDS of a kernel in `object`. Other groups compile meanwhile. */
  checkGroup(object: Uint8Array): void {
    const expected = this.#unoptimizedSizes;
    const isChanged = ([name, size]: [string, number]): boolean => size !== (expected?.get(name) ?? size);
    if (!expected || !readKernelLdsSizes(object).entries().some(isChanged)) return;
    this.#unoptimizedSizes = undefined;
    this.report = this.#getOptimizedReport();
  }

  /**
   * Returns the kernels whose LDS is outside the simulated bounds. With `expectsEstimate`, also those for which the
   * split can explain a difference from the estimate: GlobalOpt removes an LDS variable from a group that only writes
   * it, and does not fold a variable that another group defines.
   */
  findLdsMismatches(sizes: ReadonlyMap<string, number>, expectsEstimate: boolean): string[] {
    return (this.report?.kernels ?? [])
      .filter(({ name, ldsBytes, ldsRange: [minBytes, maxBytes] }) => {
        const size = sizes.get(name) ?? ldsBytes;
        const isExplained = size < ldsBytes || (size > ldsBytes && this.#foldableUsers.has(name));
        return size < minBytes || size > maxBytes || (expectsEstimate && isExplained);
      })
      .map(({ name }) => name);
  }
}
