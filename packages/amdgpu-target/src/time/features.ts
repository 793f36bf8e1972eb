// Per-function features of the time model. Most passes are linear in one of them; scheduling is quadratic in block
// size.

import { type Body, Field, type Instruction, isConstant, memoizePerBody, Op, OP_NAMES, ROW_SIZE } from "@lto-sim/ir";

/** The index, after the opcodes, of the counter for getelementptrs whose last index is not constant. */
const INDEXED_GEP_COUNTER = OP_NAMES.length;

type BlockSums = Record<"blocks" | "loops" | "blockSquares" | "storePairs" | "indexedPairs", number>;

function isBackwardBranch(body: Body, branch: Instruction): boolean {
  for (let slot = body.getOperandEnd(branch) - 1, first = body.getOperandStart(branch); slot >= first; slot--) {
    const target = body.operands[slot] as Instruction;
    if (target >= 0 && target < branch && body.op(target) === Op.Label) return true;
  }
  return false;
}

/** Adds the opcodes of the block at `label` to `counts`, and returns the index of its terminator. */
function countBlockOpcodes({ rows, operands }: Body, label: number, counts: Int32Array): number {
  let id = label + 1;
  for (let row = id * ROW_SIZE; ; id++, row += ROW_SIZE) {
    const op = ((rows[row + Field.Head] as number) & 0xff) as Op;
    (counts[op] as number)++;
    if (op <= Op.CallBr) return id;
    if (op !== Op.GetElementPtr) continue;
    const last = operands[(rows[row + ROW_SIZE + Field.FirstOperand] as number) - 1] as number;
    if (last >= 0) (counts[INDEXED_GEP_COUNTER] as number)++;
  }
}

/** Counts the integer divisions and remainders whose divisor is not constant. */
function countDivisions(body: Body): { divisions: number; longDivisions: number } {
  const { types } = body.context;
  const all = body
    .findByOpcode(Op.UDiv, Op.SRem)
    .filter((id) => body.op(id) !== Op.FDiv && !isConstant(body.operand(id, 1)));
  const longDivisions = all.filter((id) => types.getScalarBits(body.type(id)) > 32).length;
  return { divisions: all.length - longDivisions, longDivisions };
}

function accumulateBlockSums(body: Body, counts: Int32Array, sums: BlockSums): void {
  for (let label: number = body.entry; label < body.size;) {
    const storesBefore = counts[Op.Store] as number;
    const loadsBefore = counts[Op.Load] as number;
    counts[INDEXED_GEP_COUNTER] = 0;
    const terminator = countBlockOpcodes(body, label, counts) as Instruction;
    const stores = (counts[Op.Store] as number) - storesBefore;
    const length = terminator + 1 - label;
    sums.blocks++;
    if (body.op(terminator) === Op.Br && isBackwardBranch(body, terminator)) sums.loops++;
    sums.blockSquares += length * length;
    sums.storePairs += stores * (stores + (counts[Op.Load] as number) - loadsBefore);
    sums.indexedPairs += stores * counts[INDEXED_GEP_COUNTER];
    label += length;
  }
}

function countFeatures(body: Body) {
  const counts = new Int32Array(INDEXED_GEP_COUNTER + 1);
  const sums = { blocks: 0, loops: 0, blockSquares: 0, storePairs: 0, indexedPairs: 0 };
  accumulateBlockSums(body, counts, sums);
  const getOpCount = (op: Op): number => counts[op] as number;
  const hasDivisions = getOpCount(Op.UDiv) + getOpCount(Op.SDiv) + getOpCount(Op.URem) + getOpCount(Op.SRem) > 0;
  const { divisions, longDivisions } = hasDivisions ? countDivisions(body) : { divisions: 0, longDivisions: 0 };
  const { blocks, loops, blockSquares, storePairs, indexedPairs } = sums;
  const instructions = body.size - body.entry - blocks;
  return {
    functions: 1,
    instructions,
    debugInstructions: body.hasDebugInfo ? instructions : 0,
    blocks,
    loops,
    phis: getOpCount(Op.Phi),
    accesses: getOpCount(Op.Load) + getOpCount(Op.Store),
    atomics: getOpCount(Op.AtomicRmw) + getOpCount(Op.CmpXchg),
    calls: getOpCount(Op.Call),
    multiplications: getOpCount(Op.Mul),
    /**
     * Indicates hashes and ciphers, whose long chains of bit operations are slow to combine in instruction selection.
     */
    xors: getOpCount(Op.Xor),
    conversions: getOpCount(Op.Trunc) + getOpCount(Op.ZExt) + getOpCount(Op.SExt) + getOpCount(Op.BitCast),
    laneMoves: getOpCount(Op.ExtractElement) + getOpCount(Op.InsertElement) + getOpCount(Op.ShuffleVector),
    /** Each expands to dozens of machine instructions, and a 64-bit one to over a hundred. */
    divisions,
    longDivisions,
    floatDivisions: getOpCount(Op.FDiv) + getOpCount(Op.FRem),
    /** Summed over blocks: the squared instruction count, and the store count times the memory access count. */
    blockSquares,
    storePairs,
    /**
     * Summed over blocks: the store count times the variable-index GEPs, which alias analysis decomposes repeatedly.
     */
    indexedPairs,
  };
}

export const getFeatureCounts = memoizePerBody(countFeatures);
