// Explains a device function, a variable, or the instances of a source construct.
import { isDeclaration, sumBy } from "@lto-sim/ir";
import type { KernelReport, SourceLine } from "../model/report.ts";
import { SourceIndex } from "../model/source-index.ts";
import type { Simulation } from "../simulate/simulate.ts";
import type { LinkSymbol, SymbolRecord } from "./link-symbols.ts";

export interface ExplainedSymbol extends LinkSymbol {
  readonly location?: SourceLine;
  /** `removed`: inlined into every caller, or unused. `undefined`: only declared. */
  readonly status: "emitted" | "removed" | "undefined";
  /** The size of a variable, in bytes. */
  readonly size?: number;
  /** The partitions that compile a function. */
  readonly partitions: readonly number[];
}

export interface ReachingKernel {
  readonly kernel: KernelReport;
  /**
   * A shortest chain of references from the kernel to one of the symbols, with both ends. Empty if the kernel
   * allocates a variable for another reason, such as an indirect call.
   */
  readonly path: readonly string[];
}

export interface SymbolExplanation {
  readonly gpu: string;
  /** Sorted by descending `seconds`. */
  readonly symbols: readonly ExplainedSymbol[];
  /** The predicted time to generate code for every function of the link. */
  readonly codegenSeconds: number;
  /** `Report.partitionsExact`. */
  readonly partitionsExact: boolean;
  /** The LDS variables that `symbols` reference, directly or through other symbols. Sorted by descending `size`. */
  readonly ldsVariables: readonly { readonly name: string; readonly size: number }[];
  readonly kernels: readonly ReachingKernel[];
}

/** Maps each symbol that `start` leads to, to the one from which it was first reached. */
function searchBreadthFirst(start: readonly string[], getNext: (name: string) => readonly string[]) {
  const parents = new Map<string, string | undefined>(start.map((name) => [name, undefined]));
  for (const name of parents.keys()) for (const next of getNext(name)) parents.getOrInsert(next, name);
  return parents;
}

function findReachingKernels(
  kernels: readonly KernelReport[],
  records: ReadonlyMap<string, SymbolRecord>,
  names: readonly string[],
): ReachingKernel[] {
  const successors = searchBreadthFirst(names, (name) => records.get(name)?.symbol.users ?? []);
  const selected = new Set(names);
  return kernels.flatMap((kernel) => {
    if (!successors.has(kernel.name))
      return kernel.variables.some(({ name }) => selected.has(name)) ? { kernel, path: [] } : [];
    const path: string[] = [];
    for (let name: string | undefined = kernel.name; name !== undefined; name = successors.get(name)) path.push(name);
    return { kernel, path };
  });
}

/** Explains the symbols of `records` that are among `names`. */
export function explainSymbols(
  { report, link }: Simulation,
  records: ReadonlyMap<string, SymbolRecord>,
  names: readonly string[],
): SymbolExplanation {
  const all = Array.from(records.values(), ({ symbol }) => symbol);
  const sources = new SourceIndex(link);
  const ldsSizes = new Map<string, number>();
  for (const { variables } of report.kernels) for (const { name, size } of variables) ldsSizes.set(name, size);
  const partitionsByFunction = Map.groupBy(
    report.partitions.flatMap(({ index, functions }) => functions.map((name) => ({ name, index }))),
    ({ name }) => name,
  );
  const explainRecord = ({ symbol, source }: SymbolRecord): ExplainedSymbol => {
    const isEmitted =
      !source || ldsSizes.has(symbol.name) || link.units.some(({ emitted }) => emitted.has(source.global.symbol));
    const isDefined = !source || !isDeclaration(source.global);
    const size =
      ldsSizes.get(symbol.name) ??
      (source?.global.kind === "variable" && isDefined
        ? source.module.layout.getAllocSize(source.global.valueType)
        : undefined);
    return {
      ...symbol,
      ...(source && sources.locateDefinition(source.global)),
      status: isEmitted ? "emitted" : isDefined ? "removed" : "undefined",
      ...(size !== undefined && { size }),
      partitions: (partitionsByFunction.get(symbol.name) ?? []).map(({ index }) => index),
    };
  };

  const references = Map.groupBy(
    all.flatMap(({ name, users }) => users.map((user) => ({ user, name }))),
    ({ user }) => user,
  );
  const reached = searchBreadthFirst(names, (user) => (references.get(user) ?? []).map(({ name }) => name));
  return {
    gpu: report.gpu,
    symbols: names
      .flatMap((name) => records.get(name) ?? [])
      .map(explainRecord)
      .sort((left, right) => (right.seconds ?? 0) - (left.seconds ?? 0)),
    codegenSeconds: sumBy(all, ({ seconds = 0 }) => seconds),
    partitionsExact: report.partitionsExact,
    ldsVariables: Array.from(ldsSizes, ([name, size]) => ({ name, size }))
      .filter(({ name }) => reached.get(name) !== undefined)
      .sort((left, right) => right.size - left.size),
    kernels: findReachingKernels(report.kernels, records, names),
  };
}
