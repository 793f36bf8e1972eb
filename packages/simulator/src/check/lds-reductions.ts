/** Finds program changes that reduce a kernel's LDS. Each candidate is evaluated by recomputing the lowering plan. */
import type { LoweredKernel } from "@lto-sim/amdgpu-target";
import { getElement, type Global } from "@lto-sim/ir";
import {
  buildReachGraph,
  type CallEdge,
  formatGlobalName,
  type Frame,
  type FunctionUses,
  groupByReach,
  type KernelPaths,
  type LdsVariable,
  type Lowering,
  planLowering,
} from "@lto-sim/lds-pass";
import { isRuntimeName } from "@lto-sim/optimizer";
import type { LdsReduction } from "../model/report.ts";
import { SourceIndex } from "../model/source-index.ts";

/**
 * Each evaluation is linear in the program size, so the number of variables is `EVALUATION_BUDGET` divided by that
 * size, but at least this.
 */
const MIN_CANDIDATE_VARIABLES = 6;
const EVALUATION_BUDGET = 20_000;
/** On a long path, only this many direct calls at each end are candidates. */
const EDGES_PER_PATH_END = 2;

interface Candidate {
  readonly kind: LdsReduction["kind"];
  /** The global to edit. */
  readonly user: Global;
  readonly target?: Pick<Global, "name" | "symbol">;
  /** The index of the function whose uses `change` overrides. */
  readonly index: number;
  readonly change: Partial<FunctionUses>;
}

function getEdgeCandidates(functions: readonly FunctionUses[], { caller, callee, assumed }: CallEdge): Candidate[] {
  const [from, to] = [getElement(functions, caller), getElement(functions, callee)];
  if (!assumed) {
    const change = { callees: from.callees.filter((other) => other !== callee) };
    return [{ kind: "call", user: from.fn, target: to.fn, index: caller, change }];
  }
  const change = { addressTakers: to.addressTakers.slice(1) };
  return [
    { kind: "address", user: getElement(to.addressTakers, 0), target: to.fn, index: callee, change },
    { kind: "unknown-call", user: from.fn, index: caller, change: { unknownCall: undefined } },
  ];
}

function createUseCandidate(functions: readonly FunctionUses[], index: number, variable: LdsVariable): Candidate {
  const { fn, variables } = getElement(functions, index);
  const change = { variables: variables.filter((other) => other !== variable) };
  return { kind: "use", user: fn, target: variable, index, change };
}

function collectCandidates({ uses }: Lowering, kernel: number, paths: KernelPaths, variable: LdsVariable): Candidate[] {
  const edges = paths.findCallPath(variable);
  const selectedEdges = edges.filter(
    ({ assumed }, step) => assumed || step < EDGES_PER_PATH_END || step >= edges.length - EDGES_PER_PATH_END,
  );
  const users = [
    edges.at(-1)?.callee ?? [],
    getElement(uses.functions, kernel).variables.includes(variable) ? kernel : [],
  ].flat();
  return [
    ...selectedEdges.flatMap((edge) => getEdgeCandidates(uses.functions, edge)),
    ...users.map((user) => createUseCandidate(uses.functions, user, variable)),
  ];
}

function getStaticVariables(frame: Frame | undefined): LdsVariable[] {
  const fields = [frame?.moduleStruct, frame?.kernelStruct].flatMap((struct) => [...(struct?.fields.values() ?? [])]);
  return fields.map(({ variable }) => variable);
}

function replanFrame({ uses, options }: Lowering, kernel: number, { index, change }: Candidate): Frame | undefined {
  const changed = {
    ...uses,
    functions: uses.functions.with(index, { ...getElement(uses.functions, index), ...change }),
  };
  const groups = groupByReach(buildReachGraph(changed, options), uses.kernels);
  const [frame] = planLowering({ ...changed, kernels: [kernel] }, groups, options).frames.values();
  return frame;
}

/** The user can change neither OpenMP's runtime nor the code that the compiler generates to call it. */
function involvesRuntime({ user, target }: Candidate): boolean {
  return [user, target].some((global) => global && isRuntimeName(global.name));
}

/** Tie-breaker for equal `freedBytes`, least invasive first: taking an address is more often unintended than a use. */
const KIND_ORDER: readonly LdsReduction["kind"][] = ["address", "unknown-call", "call", "use"];

/** Evaluates the paths to `requestedVariables`, by default the largest variables. Sorted by descending `freedBytes`. */
export function findLdsReductions(
  { lowering, frame, index: kernel }: LoweredKernel,
  paths: KernelPaths,
  sources: SourceIndex,
  requestedVariables?: LdsVariable[],
): LdsReduction[] {
  const variables = getStaticVariables(frame);
  const programSize = lowering.uses.functions.length + lowering.plan.access.size + variables.length;
  const count = Math.max(MIN_CANDIDATE_VARIABLES, Math.floor(EVALUATION_BUDGET / programSize));
  const selectedVariables =
    requestedVariables ??
    variables
      .filter((variable) => sources.getOrigin(variable)?.kind !== "runtime")
      .sort((left, right) => right.size - left.size)
      .slice(0, count);
  const candidates = new Map(
    selectedVariables
      .flatMap((variable) => collectCandidates(lowering, kernel, paths, variable))
      .filter((candidate) => !involvesRuntime(candidate))
      .map((candidate) => [`${candidate.kind} ${candidate.user.symbol} ${candidate.target?.symbol}`, candidate]),
  );
  const reductions = Array.from(candidates.values(), (candidate): LdsReduction => {
    const { kind, user, target } = candidate;
    const after = replanFrame(lowering, kernel, candidate);
    const kept = new Set(getStaticVariables(after));
    return {
      kind,
      name: formatGlobalName(user),
      file: user.file,
      ...(target ? sources.locateUse(user, target.symbol) : sources.locateUnknownCall(user)),
      ...(target && { target: formatGlobalName(target) }),
      freedBytes: frame.size - (after?.size ?? 0),
      variables: variables.filter((variable) => !kept.has(variable)).map(formatGlobalName),
    };
  });
  return reductions
    .filter(({ freedBytes }) => freedBytes > 0)
    .sort(
      (left, right) =>
        right.freedBytes - left.freedBytes || KIND_ORDER.indexOf(left.kind) - KIND_ORDER.indexOf(right.kind),
    );
}
