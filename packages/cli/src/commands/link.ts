import { linkInputs } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import type { Arguments } from "../arguments/options.ts";
import { renderLink } from "../render/terminal/link.ts";
import { createPageWriter } from "./documents.ts";
import { type ExitStatus, getExitStatus } from "./exit-status.ts";
import { printResults } from "./print-results.ts";
import { parseLinkRequest } from "./request.ts";

export async function runLink(args: Arguments): Promise<ExitStatus> {
  const { inputs, options } = parseLinkRequest(args);
  if (options.emitFormat && options.emit === undefined) throw new InputError("--emit-format needs --emit DIR");
  const writePage = createPageWriter(args, inputs);
  const results = await linkInputs(inputs, options);
  await writePage?.(results);
  const reports = results.map(({ report }) => report);
  printResults(reports, args, renderLink);
  return getExitStatus(reports);
}
