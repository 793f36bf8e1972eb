// Extracts the times of phases and functions from the output of ld.lld's --time-trace.
import { sumBy } from "@lto-sim/ir";

/** Each code generation part is fitted to its own passes. `selection` includes all unassigned time. */
export const CODEGEN_PARTS = ["selection", "scheduling", "coalescing", "allocation"] as const;
export type CodegenPart = (typeof CODEGEN_PARTS)[number];

type PartTimes = Record<CodegenPart, number>;

export interface TraceTimes {
  /** The time before the first pass, and the time before code generation. */
  readonly merge: number;
  readonly serial: number;
  readonly openMpOpt: number;
  readonly inline: number;
  /** `optimize` and `codegen` are keyed by function name. */
  readonly optimize: Readonly<Record<string, number>>;
  readonly codegen: Readonly<Record<string, PartTimes>>;
}

interface TraceEvent {
  readonly name: string;
  readonly ts?: number;
  readonly dur?: number;
  readonly args?: { readonly detail?: string };
}

const PART_OF_PASS: Readonly<Record<string, CodegenPart>> = {
  "Machine Instruction Scheduler": "scheduling",
  "PostRA Machine Instruction Scheduler": "scheduling",
  // These passes scan the block for each instruction, like the schedulers.
  "CodeGen Prepare": "scheduling",
  "Code sinking": "scheduling",
  "GPU Load and Store Vectorizer": "scheduling",
  "Register Coalescer": "coalescing",
  "Greedy Register Allocator": "allocation",
};

export function parseTraceTimes(trace: string): TraceTimes {
  const { traceEvents } = JSON.parse(trace) as { traceEvents: TraceEvent[] };
  const sumDurations = (name: string): number =>
    sumBy(traceEvents, (event) => (event.name === name ? (event.dur ?? 0) : 0));
  // Per-module work, such as debug info emission, is distributed proportionally over the functions.
  const overheadFactor = sumDurations("OptModule") / sumDurations("OptFunction");

  const optimize = new Map<string, number>();
  const codegen = new Map<string, PartTimes>();
  // Events are written on completion, so a function's pass events directly precede its OptFunction event.
  let passes: (readonly [CodegenPart, number])[] = [];
  for (const { name, dur = 0, args: { detail = "" } = {} } of traceEvents) {
    const seconds = dur / 1e6;
    if (name === "PassManager<Function>") optimize.set(detail, (optimize.get(detail) ?? 0) + seconds);
    if (name === "RunPass") passes.push([PART_OF_PASS[detail] ?? "selection", seconds]);
    if (name !== "OptFunction") continue;
    const parts = codegen.getOrInsertComputed(detail, () => ({
      selection: 0,
      scheduling: 0,
      coalescing: 0,
      allocation: 0,
    }));
    parts.selection += seconds * overheadFactor;
    for (const [part, passSeconds] of passes) {
      parts[part] += passSeconds;
      parts.selection -= passSeconds;
    }
    passes = [];
  }
  const findStartSeconds = (pattern: RegExp): number =>
    traceEvents.reduce(
      (start, event) => (pattern.test(event.name) ? Math.min(start, event.ts ?? 0) : start),
      Infinity,
    ) / 1e6;
  return {
    merge: findStartSeconds(/^((?!Run)\w+Pass|OptModule)$/),
    serial: findStartSeconds(/^OptModule$/),
    openMpOpt: (sumDurations("Total OpenMPOptPass") + sumDurations("Total OpenMPOptCGSCCPass")) / 1e6,
    inline: sumDurations("Total InlinerPass") / 1e6,
    optimize: Object.fromEntries(optimize),
    codegen: Object.fromEntries(codegen),
  };
}
