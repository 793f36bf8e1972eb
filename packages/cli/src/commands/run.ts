// `run -- COMMAND`: simulates the command's device links, then runs it. Only a certain failure stops the command.
import {
  ASSUMPTION_CODE,
  CommandStartError,
  linkInputs,
  type LinkResult,
  NoDeviceLinkError,
  OPTIONS,
  parseDeviceLinkCommand,
  propagateResult,
  runCommand,
  UNMODELLED_FLAG_CODE,
} from "@lto-sim/api";
import { InputError } from "@lto-sim/ir";
import type { CheckedLink, Report } from "@lto-sim/simulator";
import { BUDGET_CODE } from "@lto-sim/simulator/outcome";
import type { Arguments } from "../arguments/options.ts";
import { getVerdict } from "../render/format/verdict.ts";
import { renderLink } from "../render/terminal/link.ts";
import { getTerminalView, printError, printErrorText, printFailure, showProgress } from "../system/terminal.ts";
import { isAccelerationOption, runAccelerated } from "./accelerate.ts";
import { createPageWriter, createReportWriter } from "./documents.ts";
import { ExitStatus } from "./exit-status.ts";
import { getApiOptions } from "./request.ts";

export async function runRun(args: Arguments): Promise<number> {
  const { command, rest } = args;
  if (!command || rest.length > 0) throw new InputError("run takes options, then -- and the link command; see --help");
  const status = await (args.accelerate ? accelerateCommand(command, args) : checkLink(command, args));
  if (status !== undefined) return status;
  try {
    return propagateResult(await runCommand(command));
  } catch (error) {
    if (!(error instanceof CommandStartError)) throw error;
    printError(`lto-sim: ${error.message}`);
    return error.status;
  }
}

/** Simulates the device links of `command` and prints the verdict. Returns an exit status if the command must not run. */
async function checkLink(command: readonly string[], args: Arguments): Promise<ExitStatus | undefined> {
  const results = await simulateCommand(command, args);
  if (results.length === 0) return undefined;
  await saveResults(results, command, args).catch((error: unknown) => printFailure("the report was not saved", error));
  return printVerdict(
    results.map(({ report }) => report),
    args,
  );
}

function printVerdict(reports: readonly Report[], args: Arguments): ExitStatus | undefined {
  const failing = reports.filter((report) => isCertainToFail(report) || isOverBudget(report));
  if (failing.length === 0 || args.keepGoing) {
    printSummaries(reports);
    return undefined;
  }
  for (const report of failing) printErrorText(renderLink(report, getTerminalView(false, process.stderr)));
  printError("lto-sim: the link command was not run; pass --keep-going to run it");
  return ExitStatus.Failure;
}

/** Returns undefined if the unchanged command must run. */
async function accelerateCommand(words: readonly string[], args: Arguments): Promise<number | undefined> {
  const command = parseDeviceLinkCommand(words);
  if (!command) return undefined;
  // An accelerated link simulates the command as it is, so other options need a simulation of their own.
  const checkArgs = { ...args, partitions: undefined };
  const hasCheckOptions = Object.keys(args).some((key) => key in OPTIONS && !isAccelerationOption(key));
  const checkStatus = hasCheckOptions ? await checkLink(words, checkArgs) : undefined;
  if (checkStatus !== undefined) return checkStatus;

  const result = await runAccelerated(words, command, args);
  if (!hasCheckOptions && result.report) printSummaries([result.report]);
  const failureStatus = !hasCheckOptions && result.status === undefined ? await checkLink(words, checkArgs) : undefined;
  if (failureStatus === undefined) result.printOutcome();
  return result.status ?? failureStatus;
}

/** Returns no result if the command has no device link or cannot be simulated. */
async function simulateCommand(command: readonly string[], args: Arguments): Promise<LinkResult[]> {
  const options = getApiOptions(args);
  try {
    if (!parseDeviceLinkCommand(command)) return [];
    return await linkInputs([{ command }], options);
  } catch (error) {
    if (!(error instanceof NoDeviceLinkError)) printFailure("the link was not simulated", error);
    return [];
  } finally {
    showProgress("");
  }
}

async function saveResults(results: readonly LinkResult[], command: readonly string[], args: Arguments): Promise<void> {
  await createReportWriter(args, [{ command }])?.(results.map(({ report }) => report));
  await createPageWriter(args, [{ command }])?.(results);
}

/** A flag that is not simulated, or a setting that is assumed, may be what makes the real link succeed. */
function isCertainToFail({ status, statusExact, diagnostics }: Report): boolean {
  const isComplete = !diagnostics.some(({ code }) => code === UNMODELLED_FLAG_CODE || code === ASSUMPTION_CODE);
  return status === "failed" && statusExact && isComplete;
}

function isOverBudget({ diagnostics }: Report): boolean {
  return diagnostics.some(({ code }) => code === BUDGET_CODE);
}

function printSummaries(reports: readonly CheckedLink[]): void {
  printError(`lto-sim: ${reports.map(formatSummary).join(" ")}`);
}

function formatSummary(report: CheckedLink): string {
  const { label, sentence } = getVerdict(report);
  return `${report.gpu}: ${label.toUpperCase()}  ${sentence}`;
}
