import { sumBy } from "@lto-sim/ir";
import {
  type Bench,
  type BenchRun,
  type CostlyItem,
  type NonCopyableDependencyReport,
  type PhaseReport,
  replaceSymbols,
} from "@lto-sim/simulator";
import { describeEarlySplit } from "./early-split.ts";
import { describeFloor } from "./floor.ts";
import type { LabelledText, NameFormatter } from "./kernels.ts";
import { formatCount, formatList, formatSeconds } from "./numbers.ts";
import { formatCalibrationNote, formatCommonSettings, formatLtoSettings } from "./settings.ts";
import type { Verdict } from "./verdict.ts";

/** A run with status `ok` can still have a `problem`, such as an exported symbol that the split drops. */
export function isSafe({ status, problem }: BenchRun): boolean {
  return status === "ok" && problem === undefined;
}

export function formatSafety(run: BenchRun): string {
  return !run.statusExact ? "may fail" : isSafe(run) ? "safe" : "unsafe";
}

/** Returns undefined if no partition count is safe. */
export function findRecommendedRun({ runs, recommended }: Bench): BenchRun | undefined {
  return runs.find((run) => run.partitions === recommended && isSafe(run));
}

export function getBenchVerdict(bench: Bench): Verdict {
  const [first] = bench.runs;
  const best = findRecommendedRun(bench);
  if (first === undefined || best === undefined) {
    return bench.runs.some(({ statusExact }) => !statusExact)
      ? { label: "may fail", severity: "warning", sentence: "No simulated partition count is certain to be safe." }
      : { label: "unsafe", severity: "bad", sentence: "No simulated partition count is safe." };
  }
  const time = `${formatSeconds(best.predictedSeconds)} on ${formatCount(bench.cores, "core")}`;
  const severity = best.statusExact ? "good" : "warning";
  const caveat = best.statusExact ? "" : " The link may fail; `lto-sim link` says why.";
  if (bench.link.lto === "thin") {
    return {
      label: "recommended",
      severity,
      sentence: `ThinLTO ignores --lto-partitions; the link takes about ${time}.${caveat}`,
    };
  }
  const gain = best === first ? "" : `, versus ${formatSeconds(first.predictedSeconds)} with ${first.partitions}`;
  return {
    label: "recommended",
    severity,
    sentence: `Use --lto-partitions=${best.partitions}: about ${time}${gain}.${caveat}`,
  };
}

export function formatBenchSettings({ gpu, link }: Bench): string[] {
  return [...formatCommonSettings(gpu, link), ...formatLtoSettings(link)];
}

function describePlateau({ runs, cores }: Bench, best: BenchRun): LabelledText[] {
  const larger = runs.filter(({ partitions }) => partitions > best.partitions);
  if (larger.length === 0) return [];
  if (!larger.some(isSafe)) return [{ label: "Safety", text: `No partition count above ${best.partitions} is safe.` }];
  const finding = `No significant speedup from ${larger.every(isSafe) ? "" : "safe "}partition counts above ${best.partitions}`;
  const hint =
    best.partitions >= cores ? ` on ${formatCount(cores, "core")}; use --cores to model another machine` : "";
  return [{ label: "Plateau", text: `${finding}${hint}.` }];
}

function describeUsage({ link }: Bench, { partitions }: BenchRun): LabelledText[] {
  const text = `Link with -Xoffload-linker --lto-partitions=${partitions} in hipcc or clang.`;
  return link.lto === "thin" ? [] : [{ label: "Usage", text }];
}

/** Describes what bounds the link time at the recommended partition count, and the flag that selects that count. */
export function describeLimits(bench: Bench, formatName: NameFormatter): LabelledText[] {
  const { serialSeconds } = bench;
  const best = findRecommendedRun(bench);
  const split = best?.splitSeconds ? `, and ${formatSeconds(best.splitSeconds)} to split into ${best.partitions}` : "";
  const found = [
    { label: "Serial", text: `${formatSeconds(serialSeconds)} to merge and optimize at any partition count${split}.` },
    ...describeFloor(bench, formatName),
  ];
  if (best !== undefined && best.duplicatedSeconds > 0) {
    const copies = `to compile duplicated functions, with ${formatCount(best.partitions, "partition")}.`;
    found.push({ label: "Duplicated", text: `${formatSeconds(best.duplicatedSeconds)} ${copies}` });
  }
  if (best !== undefined) found.push(...describePlateau(bench, best), ...describeUsage(bench, best));
  return [...found, ...describeEarlySplit(bench, formatName)];
}

export function formatCaveats({ calibrated }: Bench): string {
  return `${formatCalibrationNote(calibrated)} Kernel run time is not predicted.`;
}

/** A contributor below this share of its phase does not explain the phase's time. */
const MIN_CONTRIBUTOR_SHARE = 0.05;

export function formatContributors({ seconds, contributors }: PhaseReport, formatName: NameFormatter): string {
  return formatList(
    contributors.filter((contributor) => contributor.seconds >= seconds * MIN_CONTRIBUTOR_SHARE),
    (item) => `${item.function === undefined ? item.file : formatName(item.function)} (${formatSeconds(item.seconds)})`,
  );
}

export interface CostlyConstruct extends CostlyItem {
  readonly instances: number;
}

/** Sums codegen time over the instances of each function, template, functor, lambda or target region. Descending. */
export function rankConstructs({ functions }: Bench): CostlyConstruct[] {
  return Array.from(
    Map.groupBy(functions, ({ construct }) => construct),
    ([name, instances]) => ({
      name,
      seconds: sumBy(instances, ({ seconds }) => seconds),
      instances: instances.length,
    }),
  ).sort((a, b) => b.seconds - a.seconds);
}

export function formatNonCopyableDependency(
  { through, reason, kernels }: NonCopyableDependencyReport,
  formatName: NameFormatter,
  maxCount: number,
): string {
  const cause = `${formatName(through)} cannot be copied because ${replaceSymbols(reason, formatName)}`;
  return `${formatList(kernels, formatName, maxCount)} must share a partition: ${cause}.`;
}
