import { createJobs, createVerification, isVerificationPassed, observeLink, withTargetId } from "@lto-sim/api";
import { simulateLink } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import { renderVerification } from "../render/terminal/verify.ts";
import { ExitStatus } from "./exit-status.ts";
import { printResults, warnOfUnmodelledFlags } from "./print-results.ts";
import { parseLinkRequest } from "./request.ts";

export async function runVerify(args: Arguments): Promise<ExitStatus> {
  const { inputs, options } = parseLinkRequest(args);
  const jobs = await createJobs(inputs, options, { usesLlvm: true });
  const llvm = await jobs.findLlvm();
  const results = await jobs.forEachGpu(async (job) => {
    const report = withTargetId(simulateLink(job.inputs, job.settings, job.hooks).report, job);
    return createVerification(report, await observeLink(llvm, job));
  });
  printResults(results, args, renderVerification);
  // The JSON includes the report and its warnings.
  if (!args.json) warnOfUnmodelledFlags(results.flatMap(({ report }) => report.diagnostics));
  return results.every(isVerificationPassed) ? ExitStatus.Success : ExitStatus.Failure;
}
