import { executeTask } from "@lto-sim/api";
import type { Arguments } from "../arguments/options.ts";
import { renderCompare } from "../render/terminal/compare.ts";
import { createPageWriter } from "./documents.ts";
import { type ExitStatus, getExitStatus } from "./exit-status.ts";
import { printResults, warnOfUnmodelledFlags } from "./print-results.ts";
import { parseLinkRequest } from "./request.ts";

export async function runCompare(args: Arguments): Promise<ExitStatus> {
  const { inputs, options } = parseLinkRequest(args);
  const writePage = createPageWriter(args, inputs);
  const results = await executeTask("compare", inputs, { ...options, includesLink: writePage !== undefined });
  const pages = results.map(({ data, link }) => ({ comparison: data, ...link }));
  await writePage?.(pages);
  const comparisons = pages.map(({ comparison }) => comparison);
  printResults(comparisons, args, renderCompare);
  warnOfUnmodelledFlags(comparisons.flatMap(({ runs }) => runs[0]?.report.diagnostics ?? []));
  // Most programs fail under some placement, so the exit status is that of the first run: unmodified LLVM.
  return getExitStatus(comparisons.flatMap(({ runs }) => runs[0]?.report ?? []));
}
