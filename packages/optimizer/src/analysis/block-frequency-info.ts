// Approximates BranchProbabilityInfo and BlockFrequencyInfo: block frequencies relative to the function entry.
import { type Body, getElement, type Instruction, IntegerPredicate, isConstant, memoizePerBody, Op } from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "./cfg.ts";
import { computeLoopDepths } from "./loop-info.ts";

/** LLVM's loop heuristic takes the back edge 31 times for each exit. */
const LOOP_TRIP_COUNT = 32;
const UNREACHABLE_WEIGHT = 2 ** -20;
const [LIKELY, UNLIKELY] = [20, 12];

/** The zero and pointer heuristics: returns the weights of the true and false edges of a branch on a comparison. */
function getComparisonWeights(body: Body, terminator: Instruction): number[] | undefined {
  const condition = body.op(terminator) === Op.Br ? body.operand(terminator, 0) : undefined;
  if (condition === undefined || isConstant(condition) || body.op(condition) !== Op.ICmp) return undefined;
  const right = body.operand(condition, 1);
  const bound =
    body.context.types.getAddressSpace(body.getValueType(right)) === undefined ? body.getIntegerValue(right) : 0;
  const { eq, ne, slt, sgt } = IntegerPredicate;
  const predicate = body.detail(condition);
  if (bound === 0 || bound === -1) {
    if (predicate === ne || predicate === sgt) return [LIKELY, UNLIKELY];
    if (predicate === eq || (predicate === slt && bound === 0)) return [UNLIKELY, LIKELY];
  }
  return bound === 1 && predicate === slt ? [UNLIKELY, LIKELY] : undefined;
}

function getEdgeWeights(cfg: ControlFlowGraph, block: number): number[] {
  const { body } = cfg;
  const terminator = cfg.terminator(block);
  const successors = getElement(cfg.successors, block);
  const profile = body.attachment(terminator, "prof");
  const profileWeights =
    profile === undefined
      ? []
      : body.context.metadata.getConstantOperands(profile).map((id) => (body.getIntegerValue(id) ?? 1) >>> 0);
  if (profileWeights.length === successors.length && profileWeights.some((weight) => weight > 0)) return profileWeights;
  const heuristicWeights = successors.length === 2 ? getComparisonWeights(body, terminator) : undefined;
  return successors.map((to, index) =>
    body.op(cfg.terminator(to)) === Op.Unreachable ? UNREACHABLE_WEIGHT : (heuristicWeights?.[index] ?? 1),
  );
}

/** Indexed by block. Propagates mass along forward edges, then multiplies by `LOOP_TRIP_COUNT` for each loop level. */
export const getBlockFrequencies: (body: Body) => Float64Array = memoizePerBody((body) => {
  const cfg = getCfg(body);
  const depths = computeLoopDepths(cfg);
  const masses = new Float64Array(cfg.blockCount).fill(1, 0, 1);
  for (const block of cfg.order) {
    const successors = getElement(cfg.successors, block);
    const weights = getEdgeWeights(cfg, block);
    const forwardEdges = successors
      .map((to, index) => ({ to, weight: getElement(weights, index) }))
      .filter(({ to }) => !cfg.isRetreating(block, to));
    const inLoopEdges = forwardEdges.filter(({ to }) => getElement(depths, to) >= getElement(depths, block));
    // Exit edges get the block's full mass, since every loop exits; so do in-loop edges, since most iterations
    // continue.
    const exitEdges = forwardEdges.filter(({ to }) => getElement(depths, to) < getElement(depths, block));
    for (const edges of [inLoopEdges, exitEdges]) {
      const total = edges.reduce((sum, { weight }) => sum + weight, 0) || 1;
      for (const { to, weight } of edges)
        masses[to] = Math.min(1, getElement(masses, to) + (getElement(masses, block) * weight) / total);
    }
  }
  return masses.map((mass, block) => mass * LOOP_TRIP_COUNT ** getElement(depths, block));
});
