import { executeTask } from "@lto-sim/api";
import type { Arguments } from "../arguments/options.ts";
import { renderBench } from "../render/terminal/bench.ts";
import { createPageWriter, createTraceWriter } from "./documents.ts";
import { ExitStatus } from "./exit-status.ts";
import { printResults, warnOfUnmodelledFlags } from "./print-results.ts";
import { parseLinkRequest } from "./request.ts";

export async function runBench(args: Arguments): Promise<ExitStatus> {
  const { inputs, options } = parseLinkRequest(args);
  const writePage = createPageWriter(args, inputs);
  const writeTrace = createTraceWriter(args, inputs);
  const results = await executeTask("bench", inputs, { ...options, includesLink: writePage !== undefined });
  const pages = results.map(({ data, link }) => ({ ...data, ...link }));
  await writePage?.(pages);
  const benches = pages.map((page) => page.bench);
  await writeTrace?.(benches);
  printResults(benches, args, renderBench);
  warnOfUnmodelledFlags(pages.flatMap(({ diagnostics }) => diagnostics));
  return benches.every(({ runs }) => runs.some(({ status }) => status === "ok"))
    ? ExitStatus.Success
    : ExitStatus.Failure;
}
