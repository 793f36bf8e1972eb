import {
  type Body,
  BodyEditor,
  getElement,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { hasSideEffects } from "../analysis/memory-effects.ts";

/** Removes unreachable blocks, and the incoming values of phis for edges that no longer exist. */
export function removeDeadBlocks(body: Body): Body {
  const cfg = getCfg(body);
  const stale: Instruction[] = [];
  for (const block of cfg.order) {
    const operandCount = 2 * (cfg.predecessors[block] as number[]).length;
    for (let phi = cfg.firstInstruction(block); body.op(phi) === Op.Phi; phi++) {
      if (body.getOperandCount(phi) !== operandCount) stale.push(phi);
    }
  }
  if (stale.length === 0 && cfg.order.length === cfg.blockCount) return body;
  const editor = new BodyEditor(body);
  for (const phi of stale) {
    const inputs = getLiveIncomingOperands(cfg, phi);
    editor.setOperands(phi, inputs);
    if (inputs.length > 2) continue;
    editor.replaceAllUses(phi, getElement(inputs, 0));
    editor.erase(phi);
  }
  for (let block = 0; block < cfg.blockCount; block++) {
    if (cfg.isReachable(block)) continue;
    for (let instruction = cfg.label(block); instruction <= cfg.terminator(block); instruction++)
      editor.erase(instruction);
  }
  return editor.finish();
}

function getLiveIncomingOperands(cfg: ControlFlowGraph, phi: Instruction): Value[] {
  const values = getIncomingValues(cfg.body, phi);
  return getElement(cfg.predecessors, cfg.getBlock(phi)).flatMap((from) => {
    const label = cfg.label(from);
    return [values.get(label) ?? cfg.body.context.constants.poison(cfg.body.type(phi)), label];
  });
}

/** Maps each incoming label of `phi` to its value. */
function getIncomingValues(body: Body, phi: Instruction): Map<Value, Value> {
  const values = new Map<Value, Value>();
  for (let index = 0; index < body.getOperandCount(phi); index += 2) {
    values.set(body.operand(phi, index + 1), body.operand(phi, index));
  }
  return values;
}

/** Marks the instructions with side effects and their transitive operands, except those that match `isIgnored`. */
export function findLiveInstructions(
  module: Module,
  body: Body,
  isIgnored?: (instruction: Instruction) => boolean,
): Uint8Array {
  const live = new Uint8Array(body.size).fill(1, 0, body.entry);
  const pending: Instruction[] = [];
  // In reverse order, most instructions are already marked when visited, which avoids the side-effect query.
  for (let root = (body.size - 1) as Instruction; root >= body.entry; root--) {
    if (!live[root] && body.op(root) !== Op.Label && !hasSideEffects(module, body, root)) continue;
    if (isIgnored?.(root)) continue;
    live[root] = 1;
    for (let user: Instruction | undefined = root; user !== undefined; user = pending.pop()) {
      for (let slot = body.getOperandStart(user), end = body.getOperandEnd(user); slot < end; slot++) {
        const operand = body.operands[slot] as Value;
        if (isConstant(operand) || live[operand] || isIgnored?.(operand)) continue;
        live[operand] = 1;
        if (operand > root) pending.push(operand);
      }
    }
  }
  return live;
}

export function removeDeadCode(module: Module, original: Body): Body {
  const body = removeDeadBlocks(original);
  const live = findLiveInstructions(module, body);
  if (!live.includes(0)) return body;
  const editor = new BodyEditor(body);
  for (let id = live.indexOf(0); id >= 0; id = live.indexOf(0, id + 1)) editor.erase(id as Instruction);
  return editor.finish();
}
