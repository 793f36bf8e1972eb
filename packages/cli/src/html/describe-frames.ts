import type { VariableReport } from "@lto-sim/amdgpu-target";
import type { LinkResult } from "@lto-sim/api";
import {
  formatLocation,
  type KernelReport,
  type PathStep,
  replaceSymbols,
  type Report,
  type SourceLine,
} from "@lto-sim/simulator";
import {
  compareLdsUsage,
  describeAddressTaken,
  describeStepEdge,
  formatLdsRange,
  getLaunchUsage,
  type LabelledText,
  type NameFormatter,
} from "../render/format/kernels.ts";
import { withOriginNames } from "../render/format/names.ts";
import { formatCount } from "../render/format/numbers.ts";
import { describeReduction } from "../render/format/reductions.ts";
import { formatStackSize, formatWaves, SPILLS_NOTE } from "../render/format/resources.ts";
import type { PageFrames, PageKernel, PageSlot, PageStep } from "./model.ts";
import { formatFullName, limitText, MAX_LISTED_NAMES } from "./names.ts";

const MAX_STEPS_PER_END = 50;
/** Each remedy is evaluated by planning the lowering again. */
const MAX_KERNELS_WITH_REMEDIES = 25;

/** Interns items by (`symbol`, `key`). Nested maps avoid concatenating the long `symbol` with `key`. */
class InternTable<Item> {
  readonly items: Item[] = [];
  readonly #indices = new Map<string, Map<string, number>>();

  intern(symbol: string, key: string, create: () => Item): number {
    const indicesByKey = this.#indices.getOrInsertComputed(symbol, () => new Map<string, number>());
    return indicesByKey.getOrInsertComputed(key, () => this.items.push(create()) - 1);
  }
}

function describePath(path: readonly PathStep[], steps: InternTable<PageStep>, formatName: NameFormatter): number[] {
  const internStep = (step: PathStep): number =>
    steps.intern(step.name, `${step.via} ${step.callee} ${formatLocation(step)}`, () => ({
      verb: describeStepEdge(step, formatName),
      name: formatName(step.name),
      file: formatLocation(step),
      remark: describeAddressTaken(step, formatName, MAX_LISTED_NAMES),
    }));
  const skipped = path.length - 2 * MAX_STEPS_PER_END;
  if (skipped <= 1) return path.map(internStep);
  const verb = `${formatCount(skipped, "more step")} (use lto-sim explain --all to list)`;
  return [
    ...path.slice(0, MAX_STEPS_PER_END).map(internStep),
    steps.intern("", verb, () => ({ verb, name: "", file: "" })),
    ...path.slice(-MAX_STEPS_PER_END).map(internStep),
  ];
}

function describeProperties(
  kernel: KernelReport,
  location: SourceLine | undefined,
  report: Report,
  formatName: NameFormatter,
): LabelledText[] {
  const reasons = (kernel.doubts ?? []).map((reason) => limitText(replaceSymbols(reason, formatName)));
  const stackSize = formatStackSize(kernel);
  const partition = `${kernel.partition}${report.partitionsExact ? "" : " (estimated)"}`;
  return [
    ...(location ? [{ label: "Source", text: formatLocation({ file: kernel.file, location }) }] : []),
    { label: "File", text: kernel.file },
    { label: "Partition", text: partition },
    ...(kernel.ldsOccupancy === undefined
      ? []
      : [{ label: "Occupancy", text: `LDS allows ${formatWaves(kernel, kernel.ldsOccupancy)}` }]),
    ...(stackSize === undefined ? [] : [{ label: "Stack", text: `${stackSize}. ${SPILLS_NOTE}` }]),
    ...(kernel.exact ? [] : [{ label: "Estimate", text: [`${formatLdsRange(kernel)} bytes`, ...reasons].join("; ") }]),
  ];
}

export function describeFrames(
  report: Report,
  { variablesOf, explain, getLocation }: Partial<LinkResult>,
  formatName: NameFormatter,
): PageFrames {
  const { ldsBudget = Infinity } = report.link;
  const variables = new InternTable<PageFrames["variables"][number]>();
  const steps = new InternTable<PageStep>();
  const internVariable = (variable: VariableReport, formatVariable: NameFormatter): number => {
    const { name, size, strategy } = variable;
    const file = formatLocation(variable);
    return variables.intern(name, `${strategy} ${size} ${file}`, () => ({
      name: formatVariable(name),
      size,
      file,
      strategy,
    }));
  };
  const getSlots = (kernel: KernelReport): PageSlot[] => {
    if (variablesOf === undefined || (kernel.ldsBytes === 0 && !kernel.dynamicLds)) {
      return kernel.variables.map((variable) => [internVariable(variable, formatName), variable.offset]);
    }
    const explained = variablesOf(kernel.name);
    const formatVariable = withOriginNames(formatName, explained);
    return explained.map((variable) => [
      internVariable(variable, formatVariable),
      variable.offset,
      describePath(variable.path, steps, formatVariable),
    ]);
  };

  const describeRemedies = (kernel: KernelReport): string[] | undefined => {
    const allowedBytes = Math.min(kernel.ldsLimit, ldsBudget);
    const usage = getLaunchUsage(kernel);
    if (usage.ldsRange[1] <= allowedBytes) return undefined;
    const { cuts: reductions = [], variables: explained = [] } = explain?.(kernel.name) ?? {};
    const formatVariable = withOriginNames(formatName, explained);
    return reductions.slice(0, MAX_LISTED_NAMES).map((reduction) => {
      const excess = usage.ldsBytes - allowedBytes;
      const fits =
        excess > 0 && reduction.freedBytes >= excess
          ? `, and fits the ${allowedBytes < kernel.ldsLimit ? "budget" : "limit"}`
          : "";
      return `${describeReduction(reduction, explained, formatVariable)}: frees ${formatCount(reduction.freedBytes, "byte")}${fits}.`;
    });
  };

  const describeKernel = (kernel: KernelReport, rank: number): PageKernel => {
    const { name, displayName, file, partition, ldsBytes, ldsLimit, dynamicLds, exact, ldsRange } = kernel;
    return {
      displayName,
      file,
      partition,
      ldsBytes,
      ldsLimit,
      dynamicLds,
      exact,
      ldsRange,
      dynamicLdsBytes: kernel.dynamicLdsBytes,
      fullName: formatFullName(name),
      symbol: limitText(name),
      properties: describeProperties(kernel, getLocation?.(name), report, formatName),
      remedies: rank < MAX_KERNELS_WITH_REMEDIES ? describeRemedies(kernel) : undefined,
      slots: getSlots(kernel),
    };
  };
  return {
    kernels: report.kernels.toSorted(compareLdsUsage).map(describeKernel),
    variables: variables.items,
    steps: steps.items,
  };
}
