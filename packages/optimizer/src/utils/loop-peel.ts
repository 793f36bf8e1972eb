// peelLoop: runs the first iterations of a loop as copies of its body.
import {
  type Body,
  BodyEditor,
  createLazy,
  getElement,
  getUseLists,
  type Instruction,
  Op,
  type Value,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { listLoopInstructions, type SimpleLoop } from "../analysis/loop-info.ts";
import { UNALIGNED } from "../analysis/memory-effects.ts";

export interface PeeledLoop {
  readonly loop: SimpleLoop;
  readonly count: number;
}

/**
 * No loop may be entered directly from another. The result has an alloca for each value that is used after its loop,
 * which mem2reg then merges over the copies.
 */
export function peelLoops(original: Body, peeled: readonly PeeledLoop[]): Body {
  const demoting = new BodyEditor(original);
  for (const { loop } of peeled) demoteEscapingValues(demoting, getCfg(original), loop);
  // Demotion adds no block, so the block numbers of the loops stay valid.
  const cfg = getCfg(demoting.finish());
  const editor = new BodyEditor(cfg.body);
  for (const { loop, count } of peeled) peelLoop(editor, cfg, loop, count);
  return editor.finish();
}

/** DemoteRegToStack, for the uses outside `loop` other than those of a phi on an exit edge. */
function demoteEscapingValues(editor: BodyEditor, cfg: ControlFlowGraph, loop: SimpleLoop): void {
  const { body } = cfg;
  const { constants, types } = body.context;
  const detail = UNALIGNED;
  for (const value of listLoopInstructions(cfg, loop).filter((id) => body.op(id) !== Op.Label)) {
    const type = body.type(value);
    const getAlloca = createLazy(() => {
      const slot = { op: Op.Alloca, type: types.pointer(), auxType: type, operands: [constants.i32(1)], detail };
      const alloca = editor.insertBefore(editor.next(body.entry), slot);
      const store = { op: Op.Store, type: types.void, operands: [value, alloca], detail };
      editor.insertBefore(cfg.terminator(cfg.getBlock(value)), store);
      return alloca;
    });
    for (const user of new Set(getUseLists(body).get(value))) {
      if (loop.blocks.has(cfg.getBlock(user))) continue;
      // A phi must have the same value for all edges from one block.
      const loads = new Map<Instruction, Instruction>();
      const insertLoad = (position: Instruction): Instruction =>
        editor.insertBefore(position, { op: Op.Load, type, operands: [getAlloca()], detail });
      body.getOperands(user).forEach((operand, index) => {
        if (operand !== value) return;
        const position =
          body.op(user) === Op.Phi ? cfg.terminator(cfg.getBlock(body.operand(user, index + 1) as Instruction)) : user;
        if (!loop.blocks.has(cfg.getBlock(position)))
          editor.setOperand(user, index, loads.getOrInsertComputed(position, insertLoad));
      });
    }
  }
}

function peelLoop(editor: BodyEditor, cfg: ControlFlowGraph, loop: SimpleLoop, count: number): void {
  const { body } = cfg;
  const header = cfg.label(loop.header);
  const headerPhis = cfg.phis(loop.header);
  const originals = listLoopInstructions(cfg, loop).filter((id) => !headerPhis.includes(id));
  const exitBlocks = new Set([...loop.blocks].flatMap((block) => getElement(cfg.successors, block))).difference(
    loop.blocks,
  );
  const exitPhis = [...exitBlocks].flatMap((block) => cfg.phis(block));
  // The edge that enters the remaining loop, and the values of the header phis on it.
  let [enteringLabel, enteringBranch] = [cfg.label(loop.predecessor), cfg.terminator(loop.predecessor)];
  let enteringValues = headerPhis.map((phi) => cfg.getIncomingValue(phi, loop.predecessor));
  for (let iteration = 0; iteration < count; iteration++) {
    const copies = new Map<Value, Value>(headerPhis.map((phi, index) => [phi, getElement(enteringValues, index)]));
    for (const id of originals) copies.set(id, insertCopy(editor, header, id));
    const mapValue = (value: Value): Value => copies.get(value) ?? value;
    const mapInstruction = (id: Instruction): Instruction => mapValue(id) as Instruction;
    for (const id of originals) {
      const isLatchBranch = id === cfg.terminator(loop.latch);
      const mapOperand = (operand: Value): Value => (isLatchBranch && operand === header ? header : mapValue(operand));
      editor.setOperands(mapInstruction(id), body.getOperands(id).map(mapOperand));
    }
    for (const phi of exitPhis) {
      const fromLoop = body.getOperands(phi).filter((_, index, inputs) => copies.has(getElement(inputs, index | 1)));
      editor.setOperands(phi, [...editor.getOperands(phi), ...fromLoop.map(mapValue)]);
    }
    editor.setOperand(enteringBranch, editor.getOperands(enteringBranch).indexOf(header), mapValue(header));
    enteringLabel = mapInstruction(cfg.label(loop.latch));
    enteringBranch = mapInstruction(cfg.terminator(loop.latch));
    enteringValues = headerPhis.map((phi) => mapValue(cfg.getIncomingValue(phi, loop.latch)));
  }
  headerPhis.forEach((phi, index) => {
    const backEdge = [cfg.getIncomingValue(phi, loop.latch), cfg.label(loop.latch)];
    editor.setOperands(phi, [getElement(enteringValues, index), enteringLabel, ...backEdge]);
  });
}

/** The copy has no operands yet. It has no name, which would collide, and no debug records. */
function insertCopy(editor: BodyEditor, position: Instruction, id: Instruction): Instruction {
  const notes = editor.notes.get(id);
  return editor.insertBefore(position, {
    op: editor.op(id),
    type: editor.type(id),
    flags: editor.flags(id),
    auxType: editor.getAuxType(id),
    detail: editor.detail(id),
    notes: notes && { location: notes.location, attachments: notes.attachments },
  });
}
