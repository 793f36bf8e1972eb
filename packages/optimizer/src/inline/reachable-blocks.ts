// Copies the blocks of a callee that one call can reach, without visiting the others. OpenMP's parallel entry comes to
// contain every region of the program, and each call selects one, so folding the whole body for each would be quadratic.
import {
  type Body,
  type ConstantId,
  Field,
  getUseLists,
  type Instruction,
  type InstructionAnnotations,
  isConstant,
  mapAnnotations,
  type Module,
  Op,
  ROW_SIZE,
  sumBy,
  type Value,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { foldInstOperands } from "../analysis/constant-folding.ts";
import { getSuccessorIndex } from "../analysis/taken-successor.ts";

const ALL_SUCCESSORS = -1;

/**
 * Returns `body` without the blocks that a branch on a constant in `operands`, or on its comparison with another
 * constant, makes unreachable. Returns `body` itself if there is no such branch.
 */
export function copyReachableBlocks(module: Module, body: Body, operands: readonly Value[]): Body {
  const successors = findTakenSuccessors(module, getCfg(body), operands);
  return successors.values().every((taken) => taken === ALL_SUCCESSORS) ? body : copyBlocks(getCfg(body), successors);
}

/** Maps each reachable block to its only feasible successor, or to `ALL_SUCCESSORS`. */
function findTakenSuccessors(module: Module, cfg: ControlFlowGraph, operands: readonly Value[]): Map<number, number> {
  const successors = new Map([[0, ALL_SUCCESSORS]]);
  for (const block of successors.keys()) {
    let taken = foldTerminator(module, cfg, block, operands);
    if (taken !== ALL_SUCCESSORS) successors.set(block, (taken = skipComparisons(module, cfg, taken, operands)));
    for (const next of taken === ALL_SUCCESSORS ? (cfg.successors[block] as number[]) : [taken])
      if (!successors.has(next)) successors.set(next, ALL_SUCCESSORS);
  }
  return successors;
}

/** Follows a chain of blocks that only compare an argument and branch, such as those of a promoted indirect call. */
function skipComparisons(module: Module, cfg: ControlFlowGraph, start: number, operands: readonly Value[]): number {
  for (let block = start; ;) {
    const [test, branch] = [cfg.firstInstruction(block), cfg.terminator(block)];
    const isOnlyTest = test + 1 === branch && getUseLists(cfg.body).getSingleUse(test) === branch;
    if (!isOnlyTest || cfg.body.op(test) !== Op.ICmp || cfg.predecessors[block]?.length !== 1) return block;
    const taken = foldTerminator(module, cfg, block, operands);
    if (taken === ALL_SUCCESSORS || cfg.body.op(cfg.firstInstruction(taken)) === Op.Phi) return block;
    block = taken;
  }
}

function getConstantOperand(body: Body, user: Instruction, index: number, operands: readonly Value[]) {
  const operand = body.operand(user, index);
  const value = isConstant(operand) || operand >= body.argumentCount ? operand : operands[operand];
  return value !== undefined && isConstant(value) ? value : undefined;
}

function foldTerminator(module: Module, cfg: ControlFlowGraph, block: number, operands: readonly Value[]): number {
  const { body } = cfg;
  const terminator = cfg.terminator(block);
  const op = body.op(terminator);
  if (op !== Op.Switch && (op !== Op.Br || body.getOperandCount(terminator) === 1)) return ALL_SUCCESSORS;
  const condition = body.operand(terminator, 0);
  let constant: ConstantId | undefined = getConstantOperand(body, terminator, 0, operands);
  if (!isConstant(condition) && body.op(condition) === Op.ICmp) {
    const left = getConstantOperand(body, condition, 0, operands);
    const right = getConstantOperand(body, condition, 1, operands);
    if (left !== undefined && right !== undefined) constant = foldInstOperands(module, body, condition, [left, right]);
  }
  const outcome = constant === undefined ? undefined : body.getIntegerValue(constant);
  return outcome === undefined
    ? ALL_SUCCESSORS
    : (cfg.successors[block]?.[getSuccessorIndex(body, terminator, outcome)] as number);
}

function copyBlocks(cfg: ControlFlowGraph, successors: ReadonlyMap<number, number>): Body {
  const { body } = cfg;
  const blocks = [...successors.keys()].sort((left, right) => left - right);
  /** Indexed by block: the difference between the new and the old id of its instructions. */
  const shifts = new Int32Array(cfg.blockCount);
  let size = body.argumentCount;
  for (const block of blocks) {
    shifts[block] = size - cfg.label(block);
    size += cfg.terminator(block) + 1 - cfg.label(block);
  }
  const mapValue = (value: Value): Value =>
    isConstant(value) ? value : ((value + (shifts[cfg.getBlock(value)] as number)) as Instruction);

  const rows = new Int32Array(size * ROW_SIZE);
  // A folded terminator or a pruned phi only loses operands.
  const operands = new Int32Array(
    sumBy(blocks, (block) => body.getOperandEnd(cfg.terminator(block)) - body.getOperandStart(cfg.label(block))),
  );
  let operandCount = 0;
  for (const block of blocks) {
    const first = block === 0 ? (0 as Instruction) : cfg.label(block);
    const last = cfg.terminator(block);
    const shift = shifts[block] as number;
    const taken = successors.get(block) as number;
    rows.set(body.rows.subarray(first * ROW_SIZE, (last + 1) * ROW_SIZE), (first + shift) * ROW_SIZE);
    for (let id = first; id <= last; id++) {
      const row = (id + shift) * ROW_SIZE;
      rows[row + Field.FirstOperand] = operandCount;
      if (id === last && taken !== ALL_SUCCESSORS) {
        rows[row + Field.Head] = Op.Br;
        operands[operandCount++] = mapValue(cfg.label(taken));
      } else if (body.op(id) === Op.Phi) {
        for (const input of getFeasibleInputs(cfg, successors, id)) operands[operandCount++] = mapValue(input);
      } else {
        for (let slot = body.getOperandStart(id), end = body.getOperandEnd(id); slot < end; slot++)
          operands[operandCount++] = mapValue(body.operands[slot] as Value);
      }
    }
  }
  return body.with({ rows, operands: operands.subarray(0, operandCount), notes: copyNotes(cfg, successors, mapValue) });
}

function copyNotes(cfg: ControlFlowGraph, successors: ReadonlyMap<number, number>, mapValue: (value: Value) => Value) {
  const { body } = cfg;
  const mapDebugValue = (value: Value): Value =>
    isConstant(value) || successors.has(cfg.getBlock(value))
      ? mapValue(value)
      : body.context.constants.poison(body.type(value));
  const notes = new Map<Instruction, InstructionAnnotations>();
  if (body.notes.size === 0) return notes;
  for (const [block, taken] of successors) {
    for (let id = block === 0 ? (0 as Instruction) : cfg.label(block), last = cfg.terminator(block); id <= last; id++) {
      const annotations = body.notes.get(id);
      if (!annotations) continue;
      const kept = id === last && taken !== ALL_SUCCESSORS ? { ...annotations, attachments: undefined } : annotations;
      notes.set(mapValue(id) as Instruction, mapAnnotations(kept, mapDebugValue));
    }
  }
  return notes;
}

/** A folded switch keeps only one of its edges to a block. */
function getFeasibleInputs(cfg: ControlFlowGraph, successors: ReadonlyMap<number, number>, phi: Instruction): Value[] {
  const { body } = cfg;
  const inputs: Value[] = [];
  for (let index = 0; index < body.getOperandCount(phi); index += 2) {
    const label = body.operand(phi, index + 1) as Instruction;
    const taken = successors.get(cfg.getBlock(label));
    if (taken === ALL_SUCCESSORS || (taken === cfg.getBlock(phi) && !inputs.includes(label)))
      inputs.push(body.operand(phi, index), label);
  }
  return inputs;
}
