import type { KernelCode } from "@lto-sim/amdgpu-target";
import { type Diagnostic, getElement, type Global, type SymbolId } from "@lto-sim/ir";
import {
  createDiagnostic,
  formatGlobalName,
  formatNameAndFile,
  type LdsVariable,
  type ReachGroup,
} from "@lto-sim/lds-pass";
import type { AccessGraphUnit, LdsAccessGraph } from "./access-graph.ts";
import { isTrap, type LdsAccess } from "./addresses.ts";
import { formatOtherKernels, formatRemainder, MAX_CAUSES } from "./format.ts";

const LLVM_WARNING = "local memory global used by non-kernel function";

interface Trap {
  readonly variable: LdsVariable;
  readonly functions: Set<Global>;
  reached?: { readonly access: LdsAccess; readonly group: ReachGroup<LdsAccess> };
}

function findTraps(accessGraph: LdsAccessGraph, units: readonly AccessGraphUnit[]): Trap[] {
  const traps = new Map<SymbolId, Trap>();
  for (const { module, unlowered } of units) {
    for (const [fn, variables] of unlowered) {
      for (const variable of variables.filter(({ dynamic }) => !dynamic)) {
        const { functions } = traps.getOrInsertComputed(variable.symbol, () => ({
          variable,
          functions: new Set<Global>(),
        }));
        functions.add(module.get(fn) as Global);
      }
    }
  }
  if (traps.size === 0) return [];
  for (const group of accessGraph.groupAccessesByReach("speculative")) {
    for (const access of group.items.filter(isTrap)) {
      (traps.get(access.variable.symbol) as Trap).reached = { access, group };
    }
  }
  return [...traps.values()];
}

function reportTrap(accessGraph: LdsAccessGraph, { variable, functions, reached }: Trap): Diagnostic {
  const users = [...functions];
  if (!reached) {
    return createDiagnostic([...users, variable], {
      severity: "warning",
      code: "lds-trap",
      message:
        `${LLVM_WARNING}: ${formatNameAndFile(variable)} has no address, so ${formatGlobalName(getElement(users, 0))} compiles to a trap. ` +
        "No kernel can reach it",
    });
  }
  const { roots } = reached.group;
  const kernels = roots.map((node) => (accessGraph.kernels.get(node) as KernelCode).fn);
  const path = accessGraph.describePath(accessGraph.findPossiblePaths(getElement(roots, 0)), reached.access);
  return createDiagnostic([...kernels, ...users, variable], {
    code: "lds-trap",
    silent: true,
    message:
      `${LLVM_WARNING}: ${formatNameAndFile(variable)} has no address, so ${formatGlobalName(path.user.global)} compiles to a trap, ` +
      `which the kernel ${formatGlobalName(getElement(kernels, 0))} can reach. Call path: ${path.text}${formatOtherKernels(kernels)}`,
  });
}

/**
 * Reports one diagnostic per trapping variable. LLVM only warns, but a trap that a kernel reaches is a miscompilation.
 */
export function checkTraps(accessGraph: LdsAccessGraph, units: readonly AccessGraphUnit[]): Diagnostic[] {
  const traps = findTraps(accessGraph, units).sort((left, right) => Number(!left.reached) - Number(!right.reached));
  const reported = traps.slice(0, MAX_CAUSES).map((trap) => reportTrap(accessGraph, trap));
  const omitted = traps.slice(MAX_CAUSES);
  if (omitted.length === 0) return reported;
  const subjects = omitted.flatMap(({ variable, functions }) => [...functions, variable]);
  const message = `${LLVM_WARNING}: no address for ${formatRemainder(omitted.length, "variable")}`;
  return [...reported, createDiagnostic(subjects, { severity: "note", code: "lds-trap", message })];
}
