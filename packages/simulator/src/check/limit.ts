import { getModuleStructSlots, type KernelCode, type Slot } from "@lto-sim/amdgpu-target";
import { type Diagnostic, getElement, sumBy } from "@lto-sim/ir";
import {
  createDiagnostic,
  describePath,
  formatGlobalName,
  KernelPaths,
  type LdsStruct,
  type LdsVariable,
} from "@lto-sim/lds-pass";
import type { LdsReduction } from "../model/report.ts";
import { SourceIndex } from "../model/source-index.ts";
import { describeTeamLocal, formatLocation, TEAM_LOCAL_REMEDY } from "../model/source-text.ts";
import { formatRemainder, MAX_CAUSES } from "./format.ts";
import { findLdsReductions } from "./lds-reductions.ts";

const MAX_QUOTED_KERNELS = 3;
/** Evaluating reductions repeats the lowering plan several times. */
const MAX_CAUSES_WITH_REDUCTION = 3;

/** Returns the variables that the kernel's body references directly. */
function getDirectlyUsedVariables({ lowered }: KernelCode): readonly LdsVariable[] {
  return lowered ? getElement(lowered.lowering.uses.functions, lowered.index).variables : [];
}

const isLowered = ({ strategy }: Slot): boolean => ["module", "kernel", "table"].includes(strategy);

/** Returns the frame size without the variables reached through calls, excluding padding. */
function computeDirectBytes(kernel: KernelCode): number {
  const added = kernel.ownSlots.filter((slot) => !isLowered(slot)).map(({ variable }) => variable);
  return sumBy([...getDirectlyUsedVariables(kernel), ...added], ({ size }) => size);
}

interface OverflowCause {
  readonly slot: Slot;
  readonly throughCall: boolean;
}

function describeReduction({ kind, name, location, target, freedBytes }: LdsReduction): string {
  const removed = {
    address: `the address of ${target}`,
    call: `the call of ${target}`,
    "unknown-call": "the indirect calls, inline asm and calls to declarations",
    use: `the use of ${target}`,
  }[kind];
  return `; removing ${removed} from ${name}${location ? ` (${formatLocation({ file: "", location })})` : ""} frees ${freedBytes} bytes`;
}

function describeAllocationReason(
  kernel: KernelCode,
  { slot, throughCall }: OverflowCause,
  withReduction: boolean,
  sources: SourceIndex,
): string {
  const { fn, lowered } = kernel;
  if (slot.strategy === "promoted") return "it is a private array that codegen promoted to LDS";
  if (!lowered || !throughCall) return `${formatGlobalName(fn)} uses it`;
  const { uses, reach } = lowered.lowering;
  const paths = new KernelPaths(uses, reach, lowered.index);
  const edges = paths.findCallPath(slot.variable);
  if (edges.length === 0)
    return `${formatGlobalName(fn)} does not reach it, but allocates the module struct, which contains it`;
  const [reduction] = withReduction ? findLdsReductions(lowered, paths, sources, [slot.variable]) : [];
  return `it is reached by ${describePath(uses, lowered.index, edges)}${reduction ? describeReduction(reduction) : ""}`;
}

function reportOverflow(
  kernels: KernelCode[],
  cause: OverflowCause | undefined,
  limit: number,
  rank: number,
  sources: SourceIndex,
): Diagnostic {
  const quoted = kernels
    .slice(0, MAX_QUOTED_KERNELS)
    .map(
      ({ fn, ldsBytes }) => `local memory (${ldsBytes}) exceeds limit (${limit}) in function '${formatGlobalName(fn)}'`,
    );
  const parts =
    kernels.length > quoted.length
      ? [...quoted, `the limit is exceeded in ${formatRemainder(kernels.length - quoted.length, "kernel")}`]
      : quoted;
  if (cause) {
    const [kernel, { variable }] = [getElement(kernels, 0), cause.slot];
    if (cause.throughCall && variable.size < kernel.ldsBytes - limit) {
      parts.push(
        `callees add ${kernel.ldsBytes - computeDirectBytes(kernel)} bytes to ${formatGlobalName(kernel.fn)}, in several variables`,
      );
    }
    const origin = sources.getOrigin(variable);
    const location = formatLocation({
      file: variable.file,
      ...(rank < MAX_CAUSES && sources.locateDefinition(variable)),
    });
    const symbol = formatGlobalName(variable);
    const name = origin?.kind === "team-local" ? `the ${describeTeamLocal(symbol, origin.function)}` : symbol;
    const size = `${name}${location === "" ? "" : ` (${location})`} takes ${variable.size} bytes`;
    if (origin) parts.push(size, origin.kind === "runtime" ? "it belongs to OpenMP's runtime" : TEAM_LOCAL_REMEDY);
    else if (rank >= MAX_CAUSES) parts.push(size);
    else parts.push(`${size}: ${describeAllocationReason(kernel, cause, rank < MAX_CAUSES_WITH_REDUCTION, sources)}`);
  }
  const subjects = [...kernels.map(({ fn }) => fn), ...(cause ? [cause.slot.variable] : [])];
  return createDiagnostic(subjects, { code: "lds-limit", message: parts.join("; ") });
}

/** AMDGPUAsmPrinter's per-kernel LDS limit check. Emits one diagnostic per variable that causes an overflow. */
export function checkLimit(kernels: readonly KernelCode[], limit: number, sources: SourceIndex): Diagnostic[] {
  const largestShared = new Map<LdsStruct, Slot>();
  // OpenMP's own state is never the cause while the user has a variable to change.
  const isRuntime = ({ variable }: Slot): boolean => sources.getOrigin(variable)?.kind === "runtime";
  const compareSlots = (left: Slot, right: Slot): number =>
    Number(isRuntime(left)) - Number(isRuntime(right)) || right.variable.size - left.variable.size;
  // If the kernel's directly used variables fit in `limit`, reports the largest variable that is reached through calls.
  const findOverflowCause = (kernel: KernelCode): OverflowCause | undefined => {
    const struct = kernel.lowered?.frame.moduleStruct;
    const shared =
      struct &&
      largestShared.getOrInsertComputed(struct, () => getElement(getModuleStructSlots(struct).sort(compareSlots), 0));
    const slots = [...(shared ? [shared] : []), ...kernel.ownSlots];
    slots.sort(compareSlots);
    const directlyUsed = new Set(getDirectlyUsedVariables(kernel));
    const calleeSlot = slots.find((slot) => isLowered(slot) && !isRuntime(slot) && !directlyUsed.has(slot.variable));
    const slot = (computeDirectBytes(kernel) <= limit ? calleeSlot : undefined) ?? slots[0];
    return slot && { slot, throughCall: slot === calleeSlot };
  };
  const overflows = kernels
    .filter(({ ldsBytes }) => ldsBytes > limit)
    .sort((left, right) => right.ldsBytes - left.ldsBytes)
    .map((kernel) => ({ kernel, cause: findOverflowCause(kernel) }));
  return Array.from(Map.groupBy(overflows, ({ cause }) => cause?.slot.variable.symbol).values(), (group, rank) => {
    const members = group.map(({ kernel }) => kernel);
    return reportOverflow(members, getElement(group, 0).cause, limit, rank, sources);
  });
}
