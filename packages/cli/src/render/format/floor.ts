// Describes what the floor of the link time consists of, and what would lower it.
import { sumBy } from "@lto-sim/ir";
import type { Bench, FloorFunction } from "@lto-sim/simulator";
import type { LabelledText, NameFormatter } from "./kernels.ts";
import { formatCount, formatList, formatSeconds } from "./numbers.ts";

const MAX_LISTED_CALLEES = 3;
/** A floor below this fraction of all codegen time does not limit a typical machine, and gets no advice. */
const SIGNIFICANT_FRACTION = 1 / 8;

const sumSeconds = (items: readonly { seconds: number }[]): number => sumBy(items, ({ seconds }) => seconds);

function describeRemedy({ floor, link, files }: Bench, slowest: FloorFunction, formatName: NameFormatter): string {
  const isMajority = (items: readonly FloorFunction[]): boolean => 2 * sumSeconds(items) > floor.seconds;
  if (isMajority([slowest])) {
    return `One thread compiles a whole function, so only less code in ${formatName(slowest.name)} lowers the floor: less inlining, unrolling or template expansion.`;
  }
  if (link.lto === "thin")
    return "ThinLTO compiles each file on one thread; move some of these functions to other files.";
  const [slowestFile] = files;
  const thinLto =
    slowestFile && 2 * slowestFile.seconds < floor.seconds
      ? ` ThinLTO would compile each file separately, the slowest in about ${formatSeconds(slowestFile.seconds)}; check with \`lto-sim compare\` that it is safe.`
      : "";
  if (isMajority(floor.functions.filter(({ via }) => via === "indirect-call"))) {
    return `An indirect call keeps every address-taken function in its kernel's partition. Replace the function table with several kernels that each call some of these functions directly.${thinLto}`;
  }
  return floor.functions.filter(({ via }) => via === "kernel").length > 1
    ? `These kernels share a function that cannot be copied; remove that dependency to separate them.${thinLto}`
    : `A kernel's callees stay in its partition. Divide the kernel into several that call different functions.${thinLto}`;
}

function describeCallees(callees: readonly FloorFunction[], formatName: NameFormatter): string {
  const indirect = callees.filter(({ via }) => via === "indirect-call");
  const indirectShare =
    indirect.length === 0
      ? ""
      : `; indirect calls reach ${indirect.length === callees.length ? "all" : indirect.length} of them (${formatSeconds(sumSeconds(indirect))})`;
  const slowest = formatList(
    callees.slice(0, MAX_LISTED_CALLEES),
    ({ name, seconds }) => `${formatName(name)} (${formatSeconds(seconds)})`,
  );
  return `${formatSeconds(sumSeconds(callees))} of the floor in ${formatCount(callees.length, "function")}${indirectShare}. Slowest: ${slowest}.`;
}

export function describeFloor(bench: Bench, formatName: NameFormatter): LabelledText[] {
  const { floor, serialSeconds, functions } = bench;
  const [slowest] = floor.functions;
  const dependencies = floor.functions.length > 1 ? " and its dependencies" : "";
  const group = floor.name === "" ? "the slowest indivisible group" : formatName(floor.name) + dependencies;
  const costliest =
    slowest && slowest.name !== floor.name
      ? `, of which ${formatName(slowest.name)} takes ${formatSeconds(slowest.seconds)}`
      : "";
  const minimum = `Minimum link time: ${formatSeconds(serialSeconds + floor.seconds)}.`;
  const limits = [
    { label: "Floor", text: `${formatSeconds(floor.seconds)} to compile ${group}${costliest}. ${minimum}` },
  ];
  if (!slowest || functions.length < 2 || floor.seconds < SIGNIFICANT_FRACTION * sumSeconds(functions)) return limits;
  const callees = floor.functions.filter(({ via }) => via !== "kernel");
  if (callees.length > 1) limits.push({ label: "Callees", text: describeCallees(callees, formatName) });
  return [...limits, { label: "Remedy", text: describeRemedy(bench, slowest, formatName) }];
}
