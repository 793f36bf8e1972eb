import type { Bench, TimelineSpan } from "@lto-sim/simulator";
import type { NameFormatter } from "./format/kernels.ts";
import { createNameFormatter } from "./format/names.ts";
import { formatCount } from "./format/numbers.ts";

function toMicroseconds(seconds: number): number {
  return Math.round(seconds * 1e6);
}

function createCompleteEvent(
  { name, kind, core, startSeconds, seconds }: TimelineSpan,
  pid: number,
  formatName: NameFormatter,
): object {
  // Round the start and end times, not the duration, so that a function's span stays inside its partition's.
  const start = toMicroseconds(startSeconds);
  const named = kind === "function" ? { name: formatName(name), args: { symbol: name } } : { name };
  return {
    ph: "X",
    cat: kind,
    pid,
    tid: core,
    ts: start,
    dur: toMicroseconds(startSeconds + seconds) - start,
    ...named,
  };
}

function createEvents({ gpu, recommended, timeline, functions }: Bench, pid: number): object[] {
  const formatName = createNameFormatter(functions);
  const createMetadataEvent = (kind: string, tid: number, name: string): object => ({
    ph: "M",
    name: kind,
    pid,
    tid,
    args: { name },
  });
  return [
    createMetadataEvent("process_name", 0, `Predicted link for ${gpu}, ${formatCount(recommended, "partition")}`),
    ...Array.from(new Set(timeline.map(({ core }) => core)), (core) =>
      createMetadataEvent("thread_name", core, `thread ${core}`),
    ),
    ...timeline.map((span) => createCompleteEvent(span, pid, formatName)),
  ];
}

/** Serializes the timelines in Chrome's Trace Event Format: one process per GPU, one thread per linker thread. */
export function formatTimeTrace(benches: readonly Bench[]): string {
  const traceEvents = benches.flatMap((bench, index) => createEvents(bench, index + 1));
  return `${JSON.stringify({ otherData: { producer: "lto-sim" }, traceEvents, displayTimeUnit: "ms" })}\n`;
}
