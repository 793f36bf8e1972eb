// The floor of a link: the slowest group of functions that no partition count divides.
import type { Task, Workload } from "@lto-sim/amdgpu-target";
import { type DefinedFunction, getElement, getReferences, isKernel, toText } from "@lto-sim/ir";
import type { Split } from "@lto-sim/partitioner";
import type { Floor, FloorFunction } from "../model/report.ts";
import { roundSeconds } from "../time/schedule.ts";

/** A splitter group or a ThinLTO backend. */
interface IndivisibleTask extends Pick<Task, "seconds" | "getSeconds"> {
  readonly entries: readonly DefinedFunction[];
  readonly listFunctions: () => readonly DefinedFunction[];
}

function listIndivisibleTasks({ unsplitTask, backends }: Workload, split: Split | undefined): IndivisibleTask[] {
  const tasks = backends.map((task) => ({ ...task, entries: task.functions, listFunctions: () => task.functions }));
  if (!unsplitTask || !split) return tasks;
  const { getSeconds } = unsplitTask;
  const groups = split.computeGroupCosts(getSeconds).map((seconds, group) => ({
    seconds,
    getSeconds,
    entries: getElement(split.groups, group).entries,
    listFunctions: () => split.listGroupFunctions(group),
  }));
  return [...tasks, ...groups];
}

/** Returns `entries` and the members of `functions` that they reach through direct calls. */
function findDirectCallees(entries: readonly DefinedFunction[], functions: readonly DefinedFunction[]) {
  const bySymbol = new Map(functions.map((fn) => [fn.symbol, fn]));
  const reached = new Set(entries.map(({ symbol }) => symbol));
  for (const symbol of reached) {
    const fn = bySymbol.get(symbol);
    for (const callee of fn ? getReferences(fn.body()).callees : []) reached.add(callee.symbol);
  }
  return reached;
}

export function findFloor(workload: Workload, split: Split | undefined): Floor {
  const [slowest] = listIndivisibleTasks(workload, split).sort((left, right) => right.seconds - left.seconds);
  if (!slowest) return { name: "", seconds: 0, functions: [] };
  const { entries, getSeconds } = slowest;
  const compareBySeconds = (left: DefinedFunction, right: DefinedFunction): number =>
    getSeconds(right) - getSeconds(left);
  const [representative] = (entries.some(isKernel) ? entries.filter(isKernel) : entries).toSorted(compareBySeconds);
  const members = slowest.listFunctions();
  const directCallees = findDirectCallees(entries, members);
  const describeFunction = (fn: DefinedFunction): FloorFunction => ({
    name: toText(fn.name),
    seconds: roundSeconds(getSeconds(fn)),
    via: isKernel(fn) ? "kernel" : directCallees.has(fn.symbol) ? "call" : "indirect-call",
  });
  return {
    name: toText(representative?.name ?? ""),
    seconds: roundSeconds(slowest.seconds),
    functions: members
      .filter((fn) => getSeconds(fn) > 0)
      .sort(compareBySeconds)
      .map(describeFunction),
  };
}
