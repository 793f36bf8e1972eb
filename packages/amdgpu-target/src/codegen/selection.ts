/** Finds the globals that a function still references at instruction selection, which allocates the remaining LDS. */
import {
  type Body,
  collectInstructionSymbols,
  Flag,
  getOrdering,
  getReferences,
  type Instruction,
  isAlwaysAtomic,
  isCall,
  isTerminator,
  memoizePerBody,
  Op,
  type SymbolId,
  UNORDERED,
} from "@lto-sim/ir";

/** Returns the label of each instruction's block, or -1 if the block is unreachable. */
function findReachableBlocks(body: Body): Int32Array {
  const blocks = new Int32Array(body.size).fill(-1);
  const labels = new Set([body.entry]);
  for (const label of labels) {
    let last = label;
    while (last + 1 < body.size && !isTerminator(body.op(last))) last++;
    blocks.fill(label, label, last + 1);
    for (const successor of body.successors(last)) labels.add(successor);
  }
  return blocks;
}

function hasSideEffects(body: Body, instruction: Instruction): boolean {
  const op = body.op(instruction);
  if (isCall(op)) return !body.getCallSite(instruction).bundles.some(({ tag }) => tag === "ExplicitUse");
  if (op === Op.Load)
    return (body.flags(instruction) & Flag.Volatile) !== 0 || getOrdering(body.detail(instruction)) > UNORDERED;
  return isTerminator(op) || op === Op.Store || isAlwaysAtomic(op);
}

/** Selection removes dead code within a block. Unless `optimizing`, a value used in another block stays live. */
export function findLiveInstructions(
  body: Body,
  optimizing: boolean,
  isRemovable = (_instruction: Instruction): boolean => false,
): Uint8Array {
  const { operands, size } = body;
  const blocks = findReachableBlocks(body);
  const live = new Uint8Array(size);
  const worklist: number[] = [];
  const markLive = (value: number): void => {
    if (value < 0 || live[value] === 1 || blocks[value] === -1) return;
    live[value] = 1;
    worklist.push(value);
  };
  for (let instruction = body.entry; instruction < size; instruction++) {
    if (blocks[instruction] === -1) continue;
    if (hasSideEffects(body, instruction) && !isRemovable(instruction)) markLive(instruction);
    if (optimizing) continue;
    for (let slot = body.getOperandStart(instruction), end = body.getOperandEnd(instruction); slot < end; slot++) {
      const operand = operands[slot] as number;
      if (operand >= 0 && blocks[operand] !== blocks[instruction]) markLive(operand);
    }
  }
  while (worklist.length > 0) {
    const instruction = worklist.pop() as Instruction;
    for (let slot = body.getOperandStart(instruction), end = body.getOperandEnd(instruction); slot < end; slot++) {
      markLive(operands[slot] as number);
    }
  }
  return live;
}

function findSelectedSymbols(body: Body, optimizing: boolean): ReadonlySet<SymbolId> {
  const live = findLiveInstructions(body, optimizing);
  return collectInstructionSymbols(body, (instruction) => live[instruction] === 1);
}

const getSelectedOptimized = memoizePerBody((body) => findSelectedSymbols(body, true));
const getSelectedUnoptimized = memoizePerBody((body) => findSelectedSymbols(body, false));

/** Returns the symbols in order of first use. */
export function getSelectedSymbols(body: Body, optimizing: boolean): ReadonlySet<SymbolId> {
  return optimizing ? getSelectedOptimized(body) : getSelectedUnoptimized(body);
}

export function isDroppedBySelection(body: Body, symbol: SymbolId, optimizing: boolean): boolean {
  return !getSelectedSymbols(body, optimizing).has(symbol) && getReferences(body).symbols.includes(symbol);
}
