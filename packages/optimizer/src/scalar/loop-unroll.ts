// LoopFullUnroll, for the loops with a constant trip count whose unrolling can remove a branch or a private array, or
// leaves only a constant. Unrolling any other loop would cost time and change no use of LDS.
import {
  type Body,
  createLazy,
  type DefinedFunction,
  hasAttribute,
  type Instruction,
  isConstant,
  isTerminator,
  type Module,
  Op,
  sumBy,
  type Value,
  withBody,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { findSimpleLoops, isExiting, listLoopInstructions, type SimpleLoop } from "../analysis/loop-info.ts";
import { hasFnAttr, hasSideEffects } from "../analysis/memory-effects.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import type { OptimizerTuning, UnrollTuning } from "../analysis/target-tuning.ts";
import { computeTripCount, findConstantExits, LoopIteration } from "../analysis/trip-count.ts";
import { endsInBranch } from "../utils/cfg-simplification.ts";
import { type PeeledLoop, peelLoops } from "../utils/loop-peel.ts";

/** PragmaUnrollThreshold */
const PRAGMA_THRESHOLD = 16 * 1024;

/** What becomes constant in the copies of a loop's body. */
interface UnrollBenefits {
  /** Branches, switches and selects, without those that leave the loop. */
  readonly decisionCount: number;
  readonly indexesPrivateArray: boolean;
}

/** Returns `body` itself if it unrolls no loop. Otherwise the caller must run SROA and fold the result. */
export function unrollLoops(module: Module, fn: DefinedFunction, body: Body, tuning: OptimizerTuning): Body {
  const cfg = getCfg(body);
  const getCosts = createLazy(() => tuning.inliner.getInstructionCosts(module, withBody(fn, body)));
  const peeled: PeeledLoop[] = [];
  const peeledBlocks = new Set<number>();
  for (const loop of findSimpleLoops(cfg)) {
    const first = new LoopIteration(module, cfg, loop);
    const exits = findConstantExits(cfg, loop, first);
    if (exits.length === 0 || peeledBlocks.has(loop.predecessor)) continue;
    const instructions = listLoopInstructions(cfg, loop);
    const benefits = findBenefits(module, cfg, loop, first, tuning.unroll);
    const isPure = instructions.every((id) => isTerminator(body.op(id)) || !hasSideEffects(module, body, id));
    if (benefits.decisionCount === 0 && !benefits.indexesPrivateArray && !isPure) continue;
    if (!canDuplicate(module, cfg, loop)) continue;
    const { backEdgeCost } = tuning.unroll;
    const iterationCost = Math.max(1, sumBy(instructions, (id) => getCosts()[id] ?? 0) - backEdgeCost);
    const threshold = getThreshold(fn, getLoopOptions(cfg, loop), benefits, tuning.unroll);
    const count = computeTripCount(
      module,
      cfg,
      loop,
      exits,
      Math.max(1, (threshold - backEdgeCost - 1) / iterationCost),
    );
    if (count === undefined) continue;
    peeled.push({ loop, count });
    for (const block of loop.blocks) peeledBlocks.add(block);
  }
  return peeled.length > 0 ? peelLoops(body, peeled) : body;
}

function findBenefits(
  module: Module,
  cfg: ControlFlowGraph,
  loop: SimpleLoop,
  iteration: LoopIteration,
  { maxPrivateArrayBytes }: UnrollTuning,
): UnrollBenefits {
  const { body } = cfg;
  const pointers = new PointerAnalysis(module, body);
  const becomesConstant = (value: Value): boolean => !isConstant(value) && iteration.evaluate(value) !== undefined;
  const isDecision = (id: Instruction): boolean => {
    const op = body.op(id);
    const isInnerBranch = (op === Op.Br || op === Op.Switch) && !isExiting(cfg, loop, cfg.getBlock(id));
    return (isInnerBranch || op === Op.Select) && becomesConstant(body.operand(id, 0));
  };
  const isPrivateArrayAddress = (id: Instruction): boolean => {
    if (body.op(id) !== Op.GetElementPtr || !body.getOperands(id).some(becomesConstant)) return false;
    const { object } = pointers.decomposePointer(id);
    return pointers.isAlloca(object) && module.layout.getAllocSize(body.getAuxType(object)) <= maxPrivateArrayBytes;
  };
  const instructions = listLoopInstructions(cfg, loop);
  return {
    decisionCount: instructions.filter(isDecision).length,
    indexesPrivateArray: instructions.some(isPrivateArrayAddress),
  };
}

function canDuplicate(module: Module, cfg: ControlFlowGraph, loop: SimpleLoop): boolean {
  const { body } = cfg;
  const isNoDuplicateCall = (id: Instruction): boolean =>
    body.op(id) === Op.Call && hasFnAttr(module, body, id, "noduplicate");
  return (
    [loop.predecessor, ...loop.blocks].every((block) => endsInBranch(cfg, block)) &&
    !listLoopInstructions(cfg, loop).some(isNoDuplicateCall)
  );
}

/** Returns the names in the `!llvm.loop` attachment of `loop`, which come from pragmas and from `-O1`. */
function getLoopOptions(cfg: ControlFlowGraph, { latch }: SimpleLoop): Set<string | undefined> {
  const { metadata } = cfg.body.context;
  const node = cfg.body.attachment(cfg.terminator(latch), "llvm.loop");
  const options = node === undefined ? [] : metadata.elements(node).slice(1);
  return new Set(options.map((option) => metadata.getStringOperand(option, 0)));
}

/** gatherUnrollingPreferences: the cost that the unrolled loop must stay below. */
function getThreshold(
  fn: DefinedFunction,
  options: ReadonlySet<string | undefined>,
  { decisionCount, indexesPrivateArray }: UnrollBenefits,
  { threshold, decisionBonus, privateArrayThreshold }: UnrollTuning,
): number {
  if (options.has("llvm.loop.unroll.disable")) return 0;
  if (options.has("llvm.loop.unroll.enable") || options.has("llvm.loop.unroll.full")) return PRAGMA_THRESHOLD;
  if (hasAttribute(fn.attributes.function, "optsize")) return 0;
  return indexesPrivateArray
    ? privateArrayThreshold
    : Math.min(threshold + decisionCount * decisionBonus, privateArrayThreshold);
}
