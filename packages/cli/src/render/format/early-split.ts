// Describes what `run --accelerate` would gain, and what prevents a finer split.
import { type Bench, type EarlySplitRun, replaceSymbols } from "@lto-sim/simulator";
import type { LabelledText, NameFormatter } from "./kernels.ts";
import { formatCount, formatSeconds } from "./numbers.ts";

export function getEarlySplitRun({ earlySplit }: Bench): EarlySplitRun | undefined {
  return earlySplit && "floor" in earlySplit ? earlySplit : undefined;
}

function describeRun(run: EarlySplitRun, formatName: NameFormatter): string {
  const { name, seconds, kernelCount, reason } = run.floor;
  if (run.problem !== undefined) return `Unsafe: ${replaceSymbols(run.problem, formatName)}.`;
  const time = `\`lto-sim run --accelerate\` takes about ${formatSeconds(run.predictedSeconds)} with an empty cache.`;
  if (name === "") return time;
  return reason === undefined
    ? `${time} The slowest group needs ${formatSeconds(seconds)} for ${formatName(name)} alone.`
    : `${time} ${formatCount(kernelCount, "kernel")} (${formatSeconds(seconds)}) must share a group: ${replaceSymbols(reason, formatName)}.`;
}

export function describeEarlySplit({ earlySplit }: Bench, formatName: NameFormatter): LabelledText[] {
  if (!earlySplit) return [];
  const text =
    "floor" in earlySplit
      ? describeRun(earlySplit, formatName)
      : `Not possible: ${replaceSymbols(earlySplit.obstacle, formatName)}.`;
  return [{ label: "Early split", text }];
}
