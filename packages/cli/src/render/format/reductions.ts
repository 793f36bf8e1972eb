import { type ExplainedVariable, formatLocation, type LdsReduction, TEAM_LOCAL_REMEDY } from "@lto-sim/simulator";
import type { NameFormatter } from "./kernels.ts";

const VTABLE_PREFIX = "_ZTV";

export function describeReduction(
  reduction: LdsReduction,
  variables: readonly ExplainedVariable[],
  formatName: NameFormatter,
): string {
  const user = `${formatName(reduction.name)} (${formatLocation(reduction)})`;
  const target = formatName(reduction.target ?? "");
  switch (reduction.kind) {
    case "address":
      return reduction.name.startsWith(VTABLE_PREFIX)
        ? `Make ${target} non-virtual to remove its address from ${user}`
        : `Remove the address of ${target} from ${user}`;
    case "call":
      return `Remove the call to ${target} from ${user}`;
    case "unknown-call":
      return `Remove the indirect calls, inline asm and external calls from ${user}`;
    case "use": {
      const teamLocal = variables.find(
        ({ name, origin }) => name === reduction.target && origin?.kind === "team-local",
      );
      return teamLocal
        ? `Take the ${target} (${formatLocation(teamLocal)}) out of LDS: ${TEAM_LOCAL_REMEDY}`
        : `Remove the use of ${target} from ${user}`;
    }
  }
}
