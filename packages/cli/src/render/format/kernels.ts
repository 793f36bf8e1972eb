import type { VariableReport } from "@lto-sim/amdgpu-target";
import type { KernelReport, PathStep } from "@lto-sim/simulator";
import { getKernelSeverity, type KernelLdsUsage } from "@lto-sim/simulator/outcome";
import { formatInteger, formatList } from "./numbers.ts";

type LaunchedKernel = KernelLdsUsage & Pick<KernelReport, "dynamicLdsBytes">;

/** Orders kernels that may exceed their limit first, then by size at launch and upper bound, descending. */
export function compareLdsUsage(left: LaunchedKernel, right: LaunchedKernel): number {
  const [a, b] = [getLaunchUsage(left), getLaunchUsage(right)];
  const getRiskRank = (kernel: KernelLdsUsage): number => Number(getKernelSeverity(kernel) !== "good");
  return getRiskRank(b) - getRiskRank(a) || b.ldsBytes - a.ldsBytes || b.ldsRange[1] - a.ldsRange[1];
}

/** Prefixes an estimate with `~`. */
export function formatEstimate(value: number, isExact: boolean): string {
  return (isExact ? "" : "~") + formatInteger(value);
}

export function formatLdsSize(kernel: Pick<KernelLdsUsage, "exact" | "ldsBytes">): string {
  return formatEstimate(kernel.ldsBytes, kernel.exact);
}

/** Returns what a launch adds to the static size: `+dyn`, or the bytes that `--dynamic-lds` gives. */
export function formatDynamicLds({
  dynamicLds,
  dynamicLdsBytes,
}: Pick<KernelReport, "dynamicLds" | "dynamicLdsBytes">): string {
  return dynamicLdsBytes === undefined ? (dynamicLds ? "+dyn" : "") : `+${formatInteger(dynamicLdsBytes)}`;
}

/** Adds the bytes that `--dynamic-lds` gives to the static size and its bounds. */
export function getLaunchUsage({
  ldsBytes,
  ldsLimit,
  exact,
  ldsRange,
  dynamicLdsBytes = 0,
}: LaunchedKernel): KernelLdsUsage {
  return {
    ldsBytes: ldsBytes + dynamicLdsBytes,
    ldsLimit,
    exact,
    ldsRange: [ldsRange[0] + dynamicLdsBytes, ldsRange[1] + dynamicLdsBytes],
  };
}

export function formatLdsRange({ ldsRange: [minBytes, maxBytes] }: KernelLdsUsage): string {
  return `${formatInteger(minBytes)} to ${formatInteger(maxBytes)}`;
}

export interface FramePart<Variable> {
  readonly offset: number;
  readonly size: number;
  /** Absent for padding. */
  readonly variable?: Variable;
}

/** Covers the frame's `ldsBytes` with `variables`, which must be sorted by offset, and the padding around them. */
export function computeFrameParts<Variable extends Pick<VariableReport, "offset" | "size">>(
  variables: readonly Variable[],
  ldsBytes: number,
): FramePart<Variable>[] {
  const parts: FramePart<Variable>[] = [];
  let end = 0;
  for (const variable of variables) {
    if (variable.offset > end) parts.push({ offset: end, size: variable.offset - end });
    parts.push({ offset: variable.offset, size: variable.size, variable });
    end = Math.max(end, variable.offset + variable.size);
  }
  if (ldsBytes > end) parts.push({ offset: end, size: ldsBytes - end });
  return parts;
}

export const STRATEGY_DESCRIPTIONS: Record<VariableReport["strategy"], string> = {
  module: "in the module struct, allocated in full by every kernel that reaches any member",
  kernel: "in the per-kernel struct",
  table: "in the per-kernel struct, accessed by functions through a lookup table",
  dynamic: "sized at launch, starting at the end of the static frame",
  prelowered: "assigned an absolute address before this link",
  appended: "allocated by codegen, after the lowered structs",
  promoted: "a private array promoted to LDS by AMDGPUPromoteAlloca",
};

/** Explains why a frame contains a variable to which the kernel has no call path. */
export function describeMissingPath(strategy: VariableReport["strategy"]): string {
  return strategy === "module"
    ? "Unreachable from this kernel; allocated as a member of the module struct."
    : `The variable is ${STRATEGY_DESCRIPTIONS[strategy]}.`;
}

export interface LabelledText {
  readonly label: string;
  readonly text: string;
}

/** Formats `symbol` for use in a message. */
export type NameFormatter = (symbol: string) => string;

/** Describes the edge from the previous step of a call path to `step`. */
export function describeStepEdge(step: PathStep, formatName: NameFormatter): string {
  switch (step.via) {
    case "kernel":
      return "kernel";
    case "call":
      return "calls";
    case "inlined":
      return "inlines";
    case "indirect-call":
      return "has an indirect call, which may reach";
    case "inline-asm":
      return "has inline asm, which LLVM assumes may call";
    case "external-call":
      return `calls ${step.callee === undefined ? "a function" : formatName(step.callee)}, which is only declared and may call`;
    case "use":
      return "uses";
  }
}

export function describeAddressTaken(step: PathStep, formatName: NameFormatter, maxCount: number): string | undefined {
  const users = step.addressTakenIn ?? [];
  if (users.length === 0) return undefined;
  return `whose address is taken in ${formatList(users, ({ name, file }) => `${formatName(name)} (${file})`, maxCount)}`;
}

/** Returns `displayName` without template arguments and the details that make it distinct. */
export function getConstructName(displayName: string): string {
  return stripTemplateArguments(displayName).replace(/ (\[|in |no\. ).*/, "");
}

/** Removes the template arguments of `displayName`, which then starts with the name of its source construct. */
export function stripTemplateArguments(displayName: string): string {
  let depth = 0;
  return displayName.replace(/[<>]|[^<>]+/g, (token) => {
    depth = Math.max(0, depth + Number(token === "<") - Number(token === ">"));
    return depth === 0 && token !== ">" ? token : "";
  });
}
