import { type Diagnostic, getElement, InputError, sumBy } from "@lto-sim/ir";
import {
  getOutcome,
  getStableName,
  type KernelReport,
  type Outcome,
  OUTCOMES,
  type Report,
  rescheduleReport,
} from "@lto-sim/simulator";
import { pairByName } from "./pair.ts";

/** The growth in LDS and link time that does not count as a regression. */
export interface Tolerance {
  /** Allowed growth per kernel. */
  readonly ldsBytes?: number;
  readonly timePercent?: number;
}

const DEFAULT_TOLERANCE = { ldsBytes: 0, timePercent: 10 } as const;
/** A link time that grows by at most this many seconds is never a regression, regardless of `timePercent`. */
const MIN_REGRESSION_SECONDS = 1;

/** Sizes in bytes. `before` is absent for an added variable, and `after` for a removed one. */
export interface VariableChange {
  readonly name: string;
  readonly file: string;
  readonly before?: number;
  readonly after?: number;
}

export interface KernelChange {
  readonly name: string;
  readonly before: number;
  readonly after: number;
  /** False if `before` or `after` is an estimate. */
  readonly exact: boolean;
  readonly regression: boolean;
  /** Sorted by absolute change, descending. Their changes plus `paddingChange` equal `after - before`. */
  readonly variables: readonly VariableChange[];
  readonly paddingChange: number;
}

export interface TimeChange {
  readonly before: number;
  readonly after: number;
  /** False if the predictions differ in `calibrated`. Both times are for the new report's core count. */
  readonly comparable: boolean;
}

export interface GpuDiff {
  readonly gpu: string;
  readonly regressions: readonly ("outcome" | "errors" | "lds" | "time")[];
  readonly outcome: { readonly before: Outcome; readonly after: Outcome };
  readonly newErrors: readonly Diagnostic[];
  /** The kernels whose LDS size changed, sorted by growth, descending. */
  readonly kernels: readonly KernelChange[];
  readonly addedKernels: readonly Pick<KernelReport, "name" | "ldsBytes">[];
  readonly removedKernels: readonly Pick<KernelReport, "name" | "ldsBytes">[];
  readonly time: TimeChange;
  readonly settings: readonly { readonly name: string; readonly before: string; readonly after: string }[];
}

export interface Diff {
  readonly regression: boolean;
  readonly gpus: readonly GpuDiff[];
  readonly addedGpus: readonly { readonly gpu: string; readonly outcome: Outcome; readonly regression: boolean }[];
  readonly removedGpus: readonly string[];
}

export function getGrowth({ before = 0, after = 0 }: { readonly before?: number; readonly after?: number }): number {
  return after - before;
}

function diffKernel(before: KernelReport, after: KernelReport, tolerance: number): KernelChange {
  const { pairs, removed, added } = pairByName(before.variables, after.variables);
  const changes: VariableChange[] = [
    ...pairs.map((pair) => ({
      name: pair.after.name,
      file: pair.after.file,
      before: pair.before.size,
      after: pair.after.size,
    })),
    ...added.map(({ name, file, size }) => ({ name, file, after: size })),
    ...removed.map(({ name, file, size }) => ({ name, file, before: size })),
  ];
  const variables = changes
    .filter((change) => change.before !== change.after)
    .sort((a, b) => Math.abs(getGrowth(b)) - Math.abs(getGrowth(a)));
  const growth = after.ldsBytes - before.ldsBytes;
  return {
    name: after.name,
    before: before.ldsBytes,
    after: after.ldsBytes,
    exact: before.exact && after.exact,
    regression: growth > tolerance,
    variables,
    paddingChange: growth - sumBy(variables, getGrowth),
  };
}

/**
 * Returns each error with the keys that identify it across builds. Messages contain sizes and paths, so a key is the
 * code plus the first symbol; an error about several kernels has one key per kernel.
 */
function getKeyedErrors({ diagnostics, kernels }: Report): { error: Diagnostic; keys: string[] }[] {
  const kernelNames = new Set(kernels.map(({ name }) => name));
  return diagnostics
    .filter(({ severity }) => severity === "error")
    .map((error) => {
      const [first = ""] = error.symbols;
      const subjects = kernelNames.has(first) ? error.symbols.filter((name) => kernelNames.has(name)) : [first];
      return { error, keys: subjects.map((name) => `${error.code} ${getStableName(name)}`) };
    });
}

function findNewErrors(before: Report, after: Report): Diagnostic[] {
  const known = new Set(getKeyedErrors(before).flatMap(({ keys }) => keys));
  return getKeyedErrors(after).flatMap(({ error, keys }) => (keys.every((key) => known.has(key)) ? [] : error));
}

function diffSettings(before: Report, after: Report): GpuDiff["settings"] {
  const getSettings = ({
    gpu,
    link: { sources: _sources, inputCount: _inputCount, ...link },
    predicted: { cores, calibrated },
  }: Report) => new Map(Object.entries({ gpu, ...link, cores, calibrated }));
  const old = getSettings(before);
  return [...getSettings(after)]
    .filter(([name, value]) => value !== old.get(name))
    .map(([name, value]) => ({ name, before: String(old.get(name)), after: String(value) }));
}

function diffTime(before: Report, { predicted: after }: Report): TimeChange {
  const comparable = before.predicted.calibrated === after.calibrated;
  return { before: rescheduleReport(before, after.cores), after: after.wallSeconds, comparable };
}

function diffGpu(before: Report, after: Report, tolerance: Tolerance): GpuDiff {
  const { ldsBytes = DEFAULT_TOLERANCE.ldsBytes, timePercent = DEFAULT_TOLERANCE.timePercent } = tolerance;
  const { pairs, removed, added } = pairByName(before.kernels, after.kernels);
  const kernels = pairs
    .filter((pair) => pair.before.ldsBytes !== pair.after.ldsBytes)
    .map((pair) => diffKernel(pair.before, pair.after, ldsBytes))
    .sort((a, b) => getGrowth(b) - getGrowth(a));
  const outcome = { before: getOutcome(before), after: getOutcome(after) };
  const errors = findNewErrors(before, after);
  const time = diffTime(before, after);

  const regressions: GpuDiff["regressions"][number][] = [];
  if (OUTCOMES.indexOf(outcome.after) > OUTCOMES.indexOf(outcome.before)) regressions.push("outcome");
  else if (errors.length > 0) regressions.push("errors");
  if (kernels.some(({ regression }) => regression)) regressions.push("lds");
  if (time.comparable && getGrowth(time) > Math.max(MIN_REGRESSION_SECONDS, (time.before * timePercent) / 100)) {
    regressions.push("time");
  }

  const summarizeKernels = (list: readonly KernelReport[]): GpuDiff["addedKernels"] =>
    list.map(({ name, ldsBytes }) => ({ name, ldsBytes })).sort((a, b) => b.ldsBytes - a.ldsBytes);
  return {
    gpu: after.gpu,
    regressions,
    outcome,
    newErrors: errors,
    kernels,
    addedKernels: summarizeKernels(added),
    removedKernels: summarizeKernels(removed),
    time,
    settings: diffSettings(before, after),
  };
}

/** Pairs reports by GPU. If `before` and `after` each have one report, pairs those regardless of GPU. */
export function diffReports(before: readonly Report[], after: readonly Report[], tolerance: Tolerance = {}): Diff {
  const isSingle = before.length === 1 && after.length === 1;
  const findBaseline = (report: Report): Report | undefined =>
    isSingle ? getElement(before, 0) : before.find(({ gpu }) => gpu === report.gpu);
  const gpus = after.flatMap((report) => {
    const counterpart = findBaseline(report);
    return counterpart === undefined ? [] : diffGpu(counterpart, report, tolerance);
  });
  if (gpus.length === 0) {
    const formatGpus = (reports: readonly Report[]): string => reports.map(({ gpu }) => gpu).join(", ");
    throw new InputError(`the reports share no GPU: old has ${formatGpus(before)}; new has ${formatGpus(after)}`);
  }
  const addedGpus = after
    .filter((report) => findBaseline(report) === undefined)
    .map((report) => ({ gpu: report.gpu, outcome: getOutcome(report), regression: getOutcome(report) !== "ok" }));
  const baselines = new Set(after.map(findBaseline));
  return {
    regression: gpus.some(({ regressions }) => regressions.length > 0) || addedGpus.some((gpu) => gpu.regression),
    gpus,
    addedGpus,
    removedGpus: before.filter((report) => !baselines.has(report)).map(({ gpu }) => gpu),
  };
}
