// Folds values, loads and branches in one reverse post-order traversal. Models SCCP, InstCombine,
// CorrelatedValuePropagation and GVN as far as they determine which code and calls remain.
import {
  type Body,
  type ConstantId,
  type DefinedFunction,
  getElement,
  hasAttribute,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import type { AvailableValue } from "../analysis/available-loads.ts";
import { makeBoolean } from "../analysis/constant-arithmetic.ts";
import { foldInstOperands, isUndefOrPoison } from "../analysis/constant-folding.ts";
import { NOT_NULL } from "../analysis/dom-conditions.ts";
import { moveConstantRight, simplifyByIdentity } from "../analysis/instruction-simplify.ts";
import { getDeclaredRange } from "../analysis/lazy-value-info.ts";
import { hasSideEffects } from "../analysis/memory-effects.ts";
import { removeDeadBlocks } from "../utils/local.ts";
import { isUndefinedCall, needsUnreachableAfter, simplifyCall } from "./fold-calls.ts";
import { simplifyLoad, visitStore } from "./fold-loads-stores.ts";
import { foldOpIntoSelect } from "./fold-selects.ts";
import { FoldLevel, type FoldOptions, FoldState } from "./fold-state.ts";
import { assumeEntryCondition, visitTerminator } from "./fold-terminators.ts";
import { evaluateImpliedCondition } from "./implied-conditions.ts";
import { rewriteComparison } from "./inst-combine-compares.ts";

/** Returns `body` itself if nothing folds. Removes unreachable blocks but keeps unused instructions. */
export function foldFunction(module: Module, fn: DefinedFunction, body: Body, options: FoldOptions): Body {
  const state = new FoldState(module, fn, body, options);
  const { cfg, edges, memory } = state;
  const memoryAtExit = new Map<number, readonly AvailableValue[]>();
  const crossesBlocks = options.level === FoldLevel.Gvn;
  bindParameters(state);
  for (const block of cfg.order) {
    if (!edges.mayExecute(block)) continue;
    state.block = block;
    memory.enterBlock(crossesBlocks ? computeMemoryAtEntry(state, memoryAtExit) : []);
    assumeEntryCondition(state);
    visitBlock(state);
    edges.markVisited(block);
    if (crossesBlocks) memoryAtExit.set(block, memory.leaveBlock());
  }
  if (edges.hasInfeasibleEdges) eraseUnvisitedBlocks(state);
  if (state.changed) return removeDeadBlocks(state.editor.finish());
  state.editor.discard();
  return removeDeadBlocks(body);
}

function bindParameters(state: FoldState): void {
  const { body } = state.cfg;
  for (let parameter = 0 as Instruction; parameter < body.argumentCount; parameter++) {
    const latticeValue = state.options.parameters?.[parameter];
    const attributes = state.fn.attributes.parameters[parameter];
    state.valueInfo.setRange(parameter, hasAttribute(attributes, "nonnull") ? NOT_NULL : getDeclaredRange(attributes));
    if (latticeValue) state.setLatticeValue(parameter, latticeValue);
  }
}

/** Returns the intersection of the available values over the feasible predecessors of the current block. */
function computeMemoryAtEntry(
  { cfg, edges, block }: FoldState,
  atExit: ReadonlyMap<number, readonly AvailableValue[]>,
): AvailableValue[] {
  let common: AvailableValue[] | undefined;
  for (const from of getElement(cfg.predecessors, block)) {
    if (cfg.isRetreating(from, block)) return [];
    const entries = edges.isFeasible(from, block) ? atExit.get(from) : undefined;
    if (entries) common = common ? common.filter((entry) => entries.includes(entry)) : entries.slice();
  }
  return common ?? [];
}

function visitBlock(state: FoldState): void {
  const { cfg, editor, memory, block } = state;
  const terminator = cfg.terminator(block);
  for (let instruction = cfg.firstInstruction(block); instruction < terminator; instruction++) {
    const op = editor.op(instruction);
    if (op === Op.Call && isUndefinedCall(state, instruction)) return state.changeToUnreachable(instruction);
    if (op === Op.Phi && state.level === FoldLevel.Sccp) refinePhiOperands(state, instruction);
    const simplified = op === Op.Phi ? simplifyPhi(state, instruction) : simplifyInstruction(state, instruction, op);
    if (simplified === undefined || simplified === instruction) memory.time++;
    else state.replaceInstruction(instruction, simplified);
    if (editor.op(instruction) === Op.Call && simplified === undefined && needsUnreachableAfter(state, instruction))
      return state.changeToUnreachable((instruction + 1) as Instruction);
  }
  refineOperands(state, terminator);
  visitTerminator(state, terminator);
}

function simplifyInstruction(state: FoldState, instruction: Instruction, op: Op): Value | undefined {
  const { module, editor } = state;
  const allConstant = refineOperands(state, instruction);
  if (op === Op.Load) return simplifyLoad(state, instruction);
  if (op === Op.Call) return simplifyCall(state, instruction);
  if (op === Op.Store) return visitStore(state, instruction);
  if (op === Op.Alloca) return undefined;
  if (hasSideEffects(module, editor, instruction)) {
    state.memory.invalidateAll();
    return undefined;
  }
  if (allConstant && !isOpaqueToSccp(state, instruction)) {
    const folded = foldInstOperands(module, editor, instruction, editor.getOperands(instruction) as ConstantId[]);
    if (folded !== undefined) return folded;
  }
  moveConstantRight(editor, instruction);
  const simplified = simplifyByIdentity(module, editor, instruction);
  if (simplified !== undefined) return simplified;
  const threaded = foldOpIntoSelect(state, instruction);
  if (threaded !== undefined) return threaded;
  if (op === Op.ICmp) rewriteComparison(state, instruction);
  if (state.level === FoldLevel.Cloning) {
    const implied = state.options.foldsImpliedComparisons ? evaluateImpliedCondition(state, instruction) : undefined;
    return implied === undefined ? undefined : makeBoolean(module.context, implied);
  }
  const field = op === Op.ExtractValue ? state.getExtractedLatticeValue(instruction) : undefined;
  if (field?.constant !== undefined) return field.constant;
  if (field) state.setLatticeValue(instruction, field);
  const lowBits = state.getSingleConstant(state.valueInfo.computeLowBitsRange(instruction), instruction);
  if (lowBits !== undefined) return lowBits;
  const outcome = op === Op.ICmp ? state.valueInfo.evaluateComparison(instruction, state.block) : undefined;
  return outcome === undefined ? state.expressions?.findOrAdd(instruction) : makeBoolean(module.context, outcome);
}

/** SCCP tracks the members of a struct, but not those of an array, which is how a small C++ struct is returned. */
function isOpaqueToSccp({ editor, level }: FoldState, instruction: Instruction): boolean {
  if (level !== FoldLevel.Sccp || editor.op(instruction) !== Op.ExtractValue) return false;
  return editor.context.types.get(editor.getValueType(editor.operand(instruction, 0))).kind === "array";
}

/** Replaces operands that dominating conditions make constant, and returns whether all operands are constant. */
function refineOperands(state: FoldState, instruction: Instruction): boolean {
  const { editor, valueInfo } = state;
  let allConstant = true;
  for (let index = editor.getOperandCount(instruction) - 1; index >= 0; index--) {
    const operand = editor.operand(instruction, index);
    if (isConstant(operand)) continue;
    if (!valueInfo.conditions.isConstrained(operand) || !refineOperand(state, instruction, index, state.block))
      allConstant = false;
  }
  return allConstant;
}

/** SCCP also refines the incoming values of a phi, after which later passes no longer see a single common value. */
function refinePhiOperands(state: FoldState, phi: Instruction): void {
  const { editor, cfg } = state;
  for (let index = 0; index < editor.getOperandCount(phi); index += 2) {
    refineOperand(state, phi, index, cfg.getBlock(editor.operand(phi, index + 1) as Instruction));
  }
}

function refineOperand(state: FoldState, user: Instruction, index: number, block: number): boolean {
  const { editor, valueInfo } = state;
  const operand = editor.operand(user, index);
  if (isConstant(operand)) return false;
  const value = valueInfo.conditions.getKnownConstant(operand, block);
  if (value === undefined || !valueInfo.isInteger(operand)) return false;
  state.setOperand(user, index, editor.context.constants.integer(editor.type(operand), value));
  return true;
}

/** simplifyPHINode, over the feasible incoming edges. */
function simplifyPhi({ editor, cfg, edges, block }: FoldState, phi: Instruction): Value | undefined {
  let commonValue: Value | undefined;
  let undefinedValue: Value | undefined;
  for (let index = 0; index < editor.getOperandCount(phi); index += 2) {
    const value = editor.operand(phi, index);
    if (value === phi || !edges.mayBeFeasible(cfg.getBlock(editor.operand(phi, index + 1) as Instruction), block))
      continue;
    if (isConstant(value) && isUndefOrPoison(editor.context, value)) undefinedValue = value;
    else if (commonValue === undefined) commonValue = value;
    else if (commonValue !== value) return undefined;
  }
  if (commonValue === undefined) return undefinedValue;
  return undefinedValue === undefined || isConstant(commonValue) || cfg.dominatesInstruction(commonValue, phi)
    ? commonValue
    : undefined;
}

/** Erasing in the existing editor avoids the body copy that `removeDeadBlocks` would make. */
function eraseUnvisitedBlocks({ editor, cfg, edges }: FoldState): void {
  for (let block = 0; block < cfg.blockCount; block++) {
    if (!edges.isVisited(block)) {
      for (let id = cfg.label(block); id <= cfg.terminator(block); id++) editor.erase(id);
      continue;
    }
    for (const phi of cfg.phis(block)) {
      const inputs = editor.getOperands(phi);
      const taken = inputs.filter((_, index) =>
        edges.isFeasible(cfg.getBlock(inputs[index | 1] as Instruction), block),
      );
      if (taken.length === inputs.length || !editor.isLinked(phi)) continue;
      editor.setOperands(phi, taken);
      if (taken.length !== 2 || taken[0] === phi) continue;
      editor.replaceAllUses(phi, getElement(taken, 0));
      editor.erase(phi);
    }
  }
}
