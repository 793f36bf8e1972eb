// Describes partitions and their constraints for the report.
import { type Module, toText } from "@lto-sim/ir";
import { formatNameAndFile } from "@lto-sim/lds-pass";
import type { Group, NonCopyableReason } from "@lto-sim/partitioner";
import type { NonCopyableDependencyReport } from "./report.ts";

/**
 * Returns the names of the functions that `module` defines. An unnamed function is listed by its slot number, as in
 * LLVM.
 */
export function listFunctionNames(module: Module): string[] {
  const functions = module.getDefinedFunctions();
  if (functions.every(({ name }) => name !== "")) return functions.map(({ name }) => toText(name));
  const unnamed = [...module.variables(), ...module.aliases(), ...module.functions()].filter(({ name }) => name === "");
  const numbers = new Map(unnamed.map(({ symbol }, number) => [symbol, number]));
  return functions.map(({ name, symbol }) => String(numbers.get(symbol) ?? toText(name)));
}

function describeNonCopyableReason(reason: NonCopyableReason): string {
  switch (reason.kind) {
    case "address-taken":
      return `its address is taken by ${formatNameAndFile(reason.takenBy)}`;
    case "exported":
      return "it is exported";
    case "kernel":
      return "it is a kernel";
    case "nobuiltin":
      return "it is marked nobuiltin";
    case "comdat":
      return "it is in a comdat with other functions";
  }
}

/** Returns the dependencies of `groups`, sorted by descending number of entry points. */
export function reportNonCopyableDependencies(groups: readonly Group[]): NonCopyableDependencyReport[] {
  const dependencies = groups.flatMap((group) => group.nonCopyableDependencies);
  return dependencies
    .sort((left, right) => right.entries.length - left.entries.length)
    .map(({ dependency: through, reason, indirectCallers = [], entries }) => {
      const [caller] = indirectCallers;
      const others =
        indirectCallers.length > 1
          ? ` and ${indirectCallers.length - 1} more ${indirectCallers.length > 2 ? "functions" : "function"}`
          : "";
      const indirectSuffix = caller ? `, so indirect calls in ${formatNameAndFile(caller)}${others} may reach it` : "";
      return {
        through: toText(through.name),
        reason: describeNonCopyableReason(reason) + indirectSuffix,
        kernels: entries.map(({ name }) => toText(name)),
      };
    });
}
