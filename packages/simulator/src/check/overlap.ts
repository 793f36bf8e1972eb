import { getKernelSlots } from "@lto-sim/amdgpu-target";
import { type Diagnostic, getElement } from "@lto-sim/ir";
import { createDiagnostic, formatGlobalName, formatNameAndFile, type LdsVariable } from "@lto-sim/lds-pass";
import type { LdsAccessGraph } from "./access-graph.ts";
import { AddressChecker, getVariableOffset, type MisaddressedAccess } from "./addresses.ts";
import { formatOtherKernels, MAX_CAUSES } from "./format.ts";

/** Limits the total number of nodes that the per-kernel call graph traversals may visit. */
const MAX_VISITED_NODES = 2_000_000;

interface Finding extends MisaddressedAccess {
  readonly node: number;
  /** False if every path to the access contains a speculative indirect call edge. */
  readonly certain: boolean;
}

function findMisaddressedAccesses(accessGraph: LdsAccessGraph): Finding[] {
  const checker = new AddressChecker();
  const possible = checker.checkAllKernels(accessGraph.groupAccessesByReach("speculative"), accessGraph.kernels);
  if (possible.size === 0) return [];
  const direct = checker.checkAllKernels(accessGraph.groupAccessesByReach("definite"), accessGraph.kernels);
  let remainingTraversals = Math.ceil(MAX_VISITED_NODES / accessGraph.size);
  return [...possible].flatMap(([node, speculative]) => {
    const { kernel } = getElement(speculative, 0);
    const certain =
      direct.get(node) ??
      (remainingTraversals-- > 0 ? checker.checkKernel(kernel, accessGraph.findLikelyPaths(node).listItems()) : []);
    return (certain.length > 0 ? certain : speculative).map((finding) => ({
      ...finding,
      node,
      certain: certain.length > 0,
    }));
  });
}

function findOverlappedVariable({ kernel, access, address }: MisaddressedAccess): LdsVariable | undefined {
  if (address === undefined) return undefined;
  const end = access.variable.dynamic ? Infinity : address + access.variable.size;
  return getKernelSlots(kernel).find(
    ({ variable, offset }) =>
      variable.symbol !== access.variable.symbol &&
      offset < end &&
      (variable.dynamic ? !access.variable.dynamic : address < offset + variable.size),
  )?.variable;
}

function describeAccessLocation(finding: MisaddressedAccess, overlapped: LdsVariable | undefined): string {
  const { kernel, access, address } = finding;
  const offset = getVariableOffset(kernel, access.variable);
  const allocation = offset === undefined ? "does not allocate it" : `allocates it at offset ${offset}`;
  if (address === undefined) return `at an address from a table that has no entry for this kernel, which ${allocation}`;
  const location = overlapped
    ? `overlapping ${formatNameAndFile(overlapped)}`
    : `outside the variables of the ${kernel.ldsBytes}-byte frame`;
  return `at address ${address}, ${location}; the kernel ${allocation}`;
}

function reportCause(accessGraph: LdsAccessGraph, findings: readonly Finding[]): Diagnostic {
  const first = getElement(findings, 0);
  const { node, kernel, access, certain } = first;
  const path = accessGraph.describePath(
    certain ? accessGraph.findLikelyPaths(node) : accessGraph.findPossiblePaths(node),
    access,
  );
  const overlapped = findOverlappedVariable(first);
  const kernels = [...new Set(findings.map((finding) => finding.kernel.fn))];
  const subjects = [...kernels, path.user.global, access.variable, ...(overlapped ? [overlapped] : [])];
  return createDiagnostic(subjects, {
    code: "lds-overlap",
    ...(certain ? { silent: true } : { severity: "warning" }),
    message:
      `${certain ? "in" : "if an indirect call takes this path, then in"} the kernel ${formatGlobalName(kernel.fn)}, ` +
      `${formatGlobalName(path.user.global)} accesses ${formatNameAndFile(access.variable)} ${describeAccessLocation(first, overlapped)}. ` +
      `LLVM emits no diagnostic. Call path: ${path.text}${formatOtherKernels(kernels)}`,
  });
}

/** Reports accesses at a wrong address: one diagnostic per variable, listing all affected kernels. */
export function checkOverlaps(accessGraph: LdsAccessGraph): Diagnostic[] {
  const findings = findMisaddressedAccesses(accessGraph).sort(
    (left, right) => Number(right.certain) - Number(left.certain),
  );
  const causes = [...Map.groupBy(findings, ({ access, certain }) => `${access.variable.symbol} ${certain}`).values()];
  const reported = causes.slice(0, MAX_CAUSES).map((cause) => reportCause(accessGraph, cause));
  const omitted = causes.slice(MAX_CAUSES).flat();
  if (omitted.length === 0) return reported;
  const subjects = omitted.flatMap(({ kernel, access }) => [kernel.fn, access.variable]);
  const message = `${causes.length - reported.length} more LDS variables may be accessed at a wrong address`;
  return [...reported, createDiagnostic(subjects, { severity: "note", code: "lds-overlap", message })];
}
