// PromoteMemToReg: converts allocas that are only loaded and stored with their own type to SSA values and phis.
import {
  type Body,
  BodyEditor,
  createLazy,
  getElement,
  getUseLists,
  type Instruction,
  Op,
  type Users,
  type Value,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { NO_BLOCK } from "../analysis/dominators.ts";
import { isVolatile } from "../analysis/memory-effects.ts";

/** Returns the entry block's allocas with an element count of 1. */
export function findEntryAllocas(body: Body): Instruction[] {
  const allocas: Instruction[] = [];
  for (let id = (body.entry + 1) as Instruction; id < body.size && body.op(id) !== Op.Label; id++) {
    if (body.op(id) === Op.Alloca && body.getIntegerValue(body.operand(id, 0)) === 1) allocas.push(id);
  }
  return allocas;
}

export function isAllocaPromotable(body: Body, users: Users, alloca: Instruction): boolean {
  return users.get(alloca).every((user) => {
    const op = body.op(user);
    if ((op !== Op.Load && op !== Op.Store) || isVolatile(body, user)) return false;
    if (op === Op.Load) return body.type(user) === body.getAuxType(alloca);
    return body.operand(user, 0) !== alloca && body.getValueType(body.operand(user, 0)) === body.getAuxType(alloca);
  });
}

export function computeDominanceFrontiers(cfg: ControlFlowGraph): number[][] {
  const frontiers = cfg.labels.map((): number[] => []);
  for (const block of cfg.order) {
    for (let runner of getElement(cfg.predecessors, block)) {
      for (; runner !== cfg.getImmediateDominator(block); runner = cfg.getImmediateDominator(runner)) {
        if (getElement(frontiers, runner).at(-1) === block) break;
        getElement(frontiers, runner).push(block);
      }
    }
  }
  return frontiers;
}

/** `body` must have no unreachable blocks. */
export function promoteMemToReg(body: Body): Body {
  const allocas = findEntryAllocas(body);
  if (allocas.length === 0) return body;
  const users = getUseLists(body);
  const promotable = allocas.filter((alloca) => isAllocaPromotable(body, users, alloca));
  if (promotable.length === 0) return body;
  const cfg = getCfg(body);
  const getFrontiers = createLazy(() => computeDominanceFrontiers(cfg));
  const editor = new BodyEditor(body);
  for (const alloca of promotable) promoteAlloca(editor, cfg, getFrontiers, alloca, users.get(alloca));
  return editor.finish();
}

function promoteAlloca(
  editor: BodyEditor,
  cfg: ControlFlowGraph,
  getFrontiers: () => number[][],
  alloca: Instruction,
  accesses: readonly Instruction[],
): void {
  const type = editor.getAuxType(alloca);
  const valuesAtExit = new Map<number, Value>();
  const exposedLoads: Instruction[] = [];
  for (const access of accesses) {
    const stored = valuesAtExit.get(cfg.getBlock(access));
    if (editor.op(access) === Op.Store) valuesAtExit.set(cfg.getBlock(access), editor.operand(access, 0));
    else if (stored === undefined) exposedLoads.push(access);
    else editor.replaceAllUses(access, stored);
  }

  const phiBlocks = new Set<number>();
  const definingBlocks = new Set(exposedLoads.length > 0 ? valuesAtExit.keys() : []);
  for (const block of definingBlocks) {
    for (const join of getElement(getFrontiers(), block)) {
      definingBlocks.add(join);
      phiBlocks.add(join);
    }
  }
  // Phis are created on demand and get their operands afterwards, which avoids recursion.
  const phis = new Map<number, Instruction>();
  const makePhi = (block: number): Instruction =>
    editor.insertBefore(editor.next(cfg.label(block)), { op: Op.Phi, type });
  const getValueAtEntry = (start: number): Value => {
    const traversed: number[] = [];
    let value: Value | undefined;
    for (let block = start; value === undefined;) {
      if (phiBlocks.has(block)) value = phis.getOrInsertComputed(block, makePhi);
      else {
        block = cfg.getImmediateDominator(block);
        value = block === NO_BLOCK ? editor.context.constants.intern({ kind: "undef", type }) : valuesAtExit.get(block);
        if (value === undefined) traversed.push(block);
      }
    }
    for (const block of traversed) valuesAtExit.set(block, value);
    return value;
  };
  for (const load of exposedLoads) editor.replaceAllUses(load, getValueAtEntry(cfg.getBlock(load)));
  for (const [block, phi] of phis) {
    const inputs = getElement(cfg.predecessors, block).flatMap((from) => [
      valuesAtExit.get(from) ?? getValueAtEntry(from),
      cfg.label(from),
    ]);
    editor.setOperands(phi, inputs);
  }
  for (const access of accesses) editor.erase(access);
  editor.erase(alloca);
}
