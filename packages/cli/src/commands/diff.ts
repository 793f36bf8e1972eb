import { createUnknownOptionError, diffReports, parseReports, readBytes } from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import type { Arguments } from "../arguments/options.ts";
import { renderDiff } from "../render/terminal/diff.ts";
import { ExitStatus } from "./exit-status.ts";
import { printResults } from "./print-results.ts";

export async function runDiff(args: Arguments): Promise<ExitStatus> {
  const flag = args.rest.find((argument) => argument.startsWith("-"));
  if (flag !== undefined) throw createUnknownOptionError(flag, args.ownFlags);
  const [oldPath, newPath, extra] = args.rest;
  if (oldPath === undefined || newPath === undefined || extra !== undefined) {
    throw new InputError("diff takes two reports, OLD.json and NEW.json");
  }
  const readReports = (path: string) => parseReports(readBytes(path), path);
  const [before, after] = [readReports(oldPath), readReports(newPath)];
  const diff = diffReports(before, after, {
    ldsBytes: args.ldsTolerance,
    timePercent: args.timeTolerance,
  });
  const kernels = [...before, ...after].flatMap((report) => report.kernels);
  printResults([diff], args, (result, view) => renderDiff(result, view, kernels));
  return diff.regression ? ExitStatus.Failure : ExitStatus.Success;
}
