import { linkInputs } from "@lto-sim/api";
import { createLazy, type Diagnostic, InputError } from "@lto-sim/ir";
import type { Report } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import { findSymbols } from "../render/format/match-symbols.ts";
import { renderExplain } from "../render/terminal/explain.ts";
import { renderSymbolExplanation } from "../render/terminal/explain-symbols.ts";
import { printError } from "../system/terminal.ts";
import { type ExitStatus, getExitStatus } from "./exit-status.ts";
import { printResults, warnOfUnmodelledFlags } from "./print-results.ts";
import { parseLinkRequest } from "./request.ts";

const INPUT_OR_FLAG = /^[-@]|\.(o|a|bc|ll)$/;

/** The links for several GPUs have the same names. */
function removeDuplicates<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [item.name, item])).values()];
}

export async function runExplain(args: Arguments): Promise<ExitStatus> {
  const [query, ...rest] = args.rest;
  if (query === undefined || INPUT_OR_FLAG.test(query) || (rest.length === 0 && !args.command)) {
    throw new InputError("explain takes a name, and then the inputs; see --help");
  }
  const { inputs, options } = parseLinkRequest({ ...args, rest });
  const results = await linkInputs(inputs, options);
  const getSymbols = createLazy(() => removeDuplicates(results.flatMap(({ listSymbols }) => listSymbols())));
  const kernels = removeDuplicates(results.flatMap(({ report }) => report.kernels));
  const names = findSymbols(kernels, getSymbols, query);
  const kernel = names.length === 1 ? kernels.find(({ name }) => name === names[0])?.name : undefined;
  if (kernel === undefined) {
    const explanations = results.map((result) => result.explainSymbols(names)).filter(({ symbols }) => symbols[0]);
    printResults(explanations, args, (explanation, view) => renderSymbolExplanation(explanation, view, getSymbols()));
  } else {
    const matchingResults = results.filter(({ report }) => report.kernels.some(({ name }) => name === kernel));
    const explanations = matchingResults.map((result) => result.explain(kernel));
    // With --all, functions get their complete names.
    const getNamed = () => getSymbols().filter(({ kind }) => !args.all || kind !== "function");
    printResults(explanations, args, (explanation, view) => renderExplain(explanation, view, getNamed()));
  }
  const reports = results.map(({ report }) => report);
  warnOfUnmodelledFlags(reports.flatMap(({ diagnostics }) => diagnostics));
  noteOtherErrors(reports, kernel);
  return getExitStatus(reports);
}

/** The exit status covers the whole link, so errors other than the LDS overflow of `kernel` get a note. */
function noteOtherErrors(reports: readonly Report[], kernel = ""): void {
  const isShown = ({ code, symbols }: Diagnostic): boolean => code === "lds-limit" && symbols.includes(kernel);
  const errors = reports.flatMap(({ diagnostics }) => diagnostics.filter(({ severity }) => severity === "error"));
  const codes = new Set(errors.filter((error) => !isShown(error)).map(({ code }) => code));
  if (codes.size > 0) printError(`note: the link has errors (${[...codes].join(", ")}); lto-sim link lists them`);
}
