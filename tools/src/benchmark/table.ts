import type { Measurement } from "./measure.ts";

export const TABLE_HEADER =
  "| Benchmark | Seconds | CPU | MB | Baseline | Seconds | CPU | MB | Time | Memory |\n|---|--:|--:|--:|---|--:|--:|--:|--:|--:|";

export interface NamedMeasurement extends Measurement {
  readonly name: string;
}

const formatValue = (value: number): string =>
  value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 10 ? 3 : 2);
const formatCells = ({ name, seconds, cpuSeconds, megabytes }: NamedMeasurement): string =>
  `${name} | ${formatValue(seconds)} | ${formatValue(cpuSeconds)} | ${megabytes.toFixed(0)}`;

const formatSpeedup = (ratio: number): string =>
  ratio >= 1 ? `${formatValue(ratio)}x faster` : `${formatValue(1 / ratio)}x slower`;

/** The time column is the speedup if `baselineKind` is "llvm", otherwise the time relative to `baseline`. */
export function formatTableRow(
  measured: NamedMeasurement,
  baseline: NamedMeasurement,
  baselineKind: "llvm" | "simulator",
): string {
  const time =
    baselineKind === "llvm"
      ? formatSpeedup(baseline.seconds / measured.seconds)
      : `${formatValue(measured.seconds / baseline.seconds)}x`;
  return `| ${formatCells(measured)} | ${formatCells(baseline)} | ${time} | ${formatValue(measured.megabytes / baseline.megabytes)}x |`;
}
